"""Statements are all or nothing: beside other processes, under Ctrl-C, and when calls fail."""

import itertools
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import Osmia

SET_UP = """CREATE DATABASE d; CREATE TABLE d.t (a int) PARTITIONED BY (p int, q int);
    INSERT INTO d.t VALUES (1, 1, 1), (2, 2, 1); CREATE TABLE u AS SELECT 3 AS a"""
LOOK = """SET hive.cli.errors.ignore=true; SHOW DATABASES; SHOW TABLES; SHOW PARTITIONS d.t;
    SELECT * FROM d.t; SELECT * FROM u; SELECT * FROM new"""
STATEMENTS = [
    "INSERT OVERWRITE TABLE u VALUES (4)",
    "INSERT OVERWRITE TABLE d.t VALUES (4, 1, 1), (5, 3, 1)",
    "FROM u INSERT INTO d.t SELECT a, 1, 1 INSERT OVERWRITE TABLE u SELECT a + 1",
    "LOAD DATA INPATH 'in' OVERWRITE INTO TABLE u",
    "CREATE TABLE new AS SELECT * FROM u",
    "ALTER TABLE d.t RENAME TO new",
    "ALTER TABLE d.t DROP PARTITION (q = 1)",
    "TRUNCATE TABLE d.t",
    "DROP DATABASE d CASCADE",
]
# Every moment of a commit is just before one of these calls.
CALLS = ["renameat2", "fsync", "fdatasync"]


def fresh(model, folder):
    copy = Osmia(folder)
    for name in ("warehouse", "in"):
        shutil.copytree(model.folder / name, folder / name)
    return copy


def state(osmia):
    return osmia.run("-S", "-e", LOOK).stdout, osmia.files(), osmia.files("in")


def run_with_fault(osmia, call, number, fault, *arguments):
    """Has strace make the main thread's `number`th call fail or kill. None if there were fewer."""
    log = osmia.folder / "calls"
    wrapper = [
        "strace",
        "-o",
        log,
        "-e",
        f"trace={call}",
        "-e",
        f"inject={call}:{fault}:when={number}",
    ]
    result = osmia.run("-S", *arguments, wrapper=wrapper, env={"ASAN_OPTIONS": "detect_leaks=0"})
    return result if log.read_text().count(f"{call}(") >= number else None


@pytest.fixture
def model(osmia):
    osmia.rows(SET_UP)
    osmia.write("in/a", "6\n")
    osmia.write("in/b", "7\n")
    return osmia


@pytest.mark.parametrize("fault", ["signal=KILL", "error=EIO"])
@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_fault_at_any_moment_leaves_the_old_state_or_the_new(model, statement, fault):
    finished = fresh(model, model.folder / "finished")
    finished.rows(statement)
    before, after = state(model), state(finished)
    assert before != after
    fault_count = 0
    for call in CALLS:
        for number in itertools.count(1):
            osmia = fresh(model, model.folder / f"{call}-{number}")
            result = run_with_fault(osmia, call, number, fault, "-e", statement)
            if result is None:
                break
            fault_count += 1
            allowed = {0: [after], 1: [before], -signal.SIGKILL: [before, after]}[result.returncode]
            assert state(osmia) in allowed, f"{call} {number}: {result.stderr}"
    assert fault_count >= 3


def test_recovery_can_itself_be_killed(model):
    before = state(model)
    assert run_with_fault(model, "renameat2", 5, "signal=KILL", "-e", STATEMENTS[3])
    assert (model.warehouse / ".osmia/journal").exists()
    while run_with_fault(model, "renameat2", 2, "signal=KILL", "-e", "SHOW TABLES"):
        pass
    assert state(model) == before
    model.rows("INSERT INTO u VALUES (1)")
    assert not list((model.warehouse / ".osmia/staging").iterdir())
    assert not list(model.temporary.iterdir())


def test_a_file_system_without_exchange(model):
    assert (
        run_with_fault(model, "renameat2", 1, "error=EINVAL", "-e", STATEMENTS[0]).returncode == 0
    )
    assert model.rows("SELECT * FROM u") == ["4"]


def in_parallel(osmia, scripts):
    with ThreadPoolExecutor(len(scripts)) as pool:
        return list(pool.map(osmia.rows, scripts))


def test_many_processes_make_and_fill_one_warehouse(osmia):
    create = """CREATE DATABASE IF NOT EXISTS d;
        CREATE TABLE IF NOT EXISTS d.t (a int) PARTITIONED BY (p int);"""
    in_parallel(
        osmia,
        [
            create + "".join(f"INSERT INTO d.t VALUES ({n}, {p % 3});" for p in range(10))
            for n in range(6)
        ],
    )
    assert osmia.rows("SELECT count(*), sum(a), count(DISTINCT p) FROM d.t") == ["60\t150\t3"]


def test_no_update_is_lost(osmia):
    osmia.rows("CREATE TABLE t AS SELECT 0 AS a")
    in_parallel(osmia, ["INSERT OVERWRITE TABLE t SELECT a + 1 FROM t;" * 10] * 4)
    assert osmia.rows("SELECT * FROM t") == ["40"]


def test_readers_never_see_a_mixture(osmia):
    def overwrite(value):
        return (
            "INSERT OVERWRITE TABLE t VALUES "
            + ", ".join(f"({value}, {p})" for p in range(8))
            + ";"
        )

    osmia.rows("CREATE TABLE t (a int) PARTITIONED BY (p int);" + overwrite(0))
    read = "SELECT count(*), max(a) - min(a) FROM t;" * 150
    _, *readers = in_parallel(osmia, ["".join(map(overwrite, range(40))), read, read])
    assert {row for rows in readers for row in rows} == {"8\t0"}


@pytest.mark.parametrize(
    "change", ["INSERT OVERWRITE TABLE t VALUES ('new')", "DROP TABLE t", "DROP TABLE t PURGE"]
)
def test_a_slow_reader_keeps_its_files_or_fails(osmia, change):
    line = "x" * 99 + "\n"
    for number in range(100):
        osmia.write(f"warehouse/t/{number:06}_0", line * 2000)
    osmia.rows("CREATE TABLE t (a string)")
    with osmia.start("-S", "-e", "SET osmia.threads=1; SELECT * FROM t") as reader:
        assert reader.stdout.readline() == line
        osmia.rows(change)
        lines, error = reader.stdout.readlines(), reader.stderr.read()
    assert set(lines) == {line}
    if "PURGE" in change:
        assert "was removed or replaced while the statement ran" in error
    else:
        assert (reader.returncode, len(lines) + 1) == (0, 200000)


@pytest.fixture
def endless_insert(osmia):
    osmia.write("numbers/a", "".join(f"{n}\n" for n in range(100000)))
    osmia.rows(
        "CREATE EXTERNAL TABLE n (a bigint) LOCATION 'numbers'; CREATE TABLE t AS SELECT 1L AS a"
    )
    script = """SET hive.cli.errors.ignore=true;
        INSERT OVERWRITE TABLE t SELECT sum(x.a * y.a % z.a) FROM n x, n y, n z; DROP TABLE t"""
    with osmia.start("-S", "-e", script) as process:
        while not list((osmia.warehouse / ".osmia/staging").iterdir()):
            assert process.poll() is None
            time.sleep(0.01)
        yield process
        process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_cancels_and_leaves_the_table_whole(osmia, endless_insert, number):
    time.sleep(0.3)
    endless_insert.send_signal(number)
    assert endless_insert.wait(30) == -number
    assert endless_insert.stderr.read().startswith("FAILED: the statement was cancelled")
    assert not list((osmia.warehouse / ".osmia/staging").iterdir())
    assert not list(osmia.temporary.iterdir())
    assert osmia.rows("SELECT * FROM t") == ["1"]


def test_a_writer_holds_up_only_those_who_would_change_its_table(osmia, endless_insert):
    assert osmia.rows(
        "SELECT * FROM t; CREATE TABLE IF NOT EXISTS t (a int); CREATE TABLE other (a int)"
    ) == ["1"]
    assert 'table "default.t" locked' in osmia.error(
        "SET osmia.lock.timeout.seconds=0; DROP TABLE t"
    )
    endless_insert.kill()
    osmia.rows("DROP TABLE t")
