"""Statements are all or nothing: beside other processes, under Ctrl-C, and when calls fail."""

import itertools
import random
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from faults import SCALE, copy_of, run_with_fault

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
WRITING_CALLS = ["write", "pwrite64", "mkdir", "unlinkat", "ftruncate"]
MANY_ROWS = "SELECT pos, pos % 40, 1 FROM (SELECT posexplode(split(space(999), ' '))) numbers"
MORE_STATEMENTS = [
    f"INSERT OVERWRITE TABLE d.t {MANY_ROWS}",
    "LOAD DATA LOCAL INPATH 'in' INTO TABLE d.t PARTITION (p = 3, q = 3)",
    "UPDATE d.t SET a = a + 1",
    "DELETE FROM d.t WHERE a = 1",
    "ALTER TABLE d.t PARTITION (p = 1, q = 1) RENAME TO PARTITION (p = 3, q = 3)",
    "ALTER TABLE d.t ADD COLUMNS (b int) CASCADE",
    "DROP TABLE d.t PURGE",
]


def state(osmia):
    return osmia.run("-S", "-e", LOOK).stdout, osmia.files(), osmia.files("in")


@pytest.fixture
def model(osmia):
    osmia.rows(SET_UP)
    osmia.write("in/a", "6\n")
    osmia.write("in/b", "7\n")
    return osmia


def states_around(model, statement):
    finished = copy_of(model, model.folder / "finished")
    finished.rows(statement)
    before, after = state(model), state(finished)
    shutil.rmtree(finished.folder)
    assert before != after
    return before, after


def check_each_fault(model, statement, calls, fault):
    before, after = states_around(model, statement)
    fault_count = 0
    for call in calls:
        for number in itertools.count(1):
            osmia = copy_of(model, model.folder / f"{call}-{number}")
            result = run_with_fault(osmia, call, number, fault, "-e", statement)
            if result is None:
                break
            fault_count += 1
            allowed = {0: [after], 1: [before], -signal.SIGKILL: [before, after]}[result.returncode]
            assert state(osmia) in allowed, f"{call} {number}: {result.stderr}"
            assert result.returncode != 1 or result.stderr.startswith("FAILED: cannot ")
    assert fault_count >= 3


@pytest.mark.parametrize("fault", ["signal=KILL", "error=EIO"])
@pytest.mark.parametrize("statement", STATEMENTS + (MORE_STATEMENTS[1:] if SCALE > 1 else []))
def test_a_fault_at_any_moment_leaves_the_old_state_or_the_new(model, statement, fault):
    check_each_fault(model, statement, CALLS, fault)


@pytest.mark.parametrize(
    "statement", STATEMENTS + MORE_STATEMENTS[1:] if SCALE > 1 else STATEMENTS[1:2]
)
def test_a_write_that_fails_leaves_the_old_state(model, statement):
    check_each_fault(model, statement, WRITING_CALLS, "error=ENOSPC")


def run_for(osmia, statement, seconds):
    """Kills it so long after it got the statement, or lets it end. Returns how long that was."""
    with osmia.start("-S") as process:
        print("SELECT 1;", file=process.stdin, flush=True)
        process.stdout.readline()
        start = time.monotonic()
        print(statement, file=process.stdin)
        process.stdin.close()
        if seconds is not None:
            time.sleep(seconds)
            process.kill()
    return time.monotonic() - start


@pytest.mark.parametrize("statement", STATEMENTS + MORE_STATEMENTS)
def test_a_kill_at_a_random_moment_leaves_the_old_state_or_the_new(model, statement):
    generator = random.Random(statement)
    if "TABLE d.t SELECT" in statement:
        model.rows(f"INSERT INTO d.t {MANY_ROWS} WHERE pos < 30")
    states = states_around(model, statement)
    duration = run_for(copy_of(model, model.folder / "timed"), statement, None)
    for _ in range(2 * SCALE):
        osmia = copy_of(model, model.folder / "killed")
        run_for(osmia, statement, generator.uniform(0, duration))
        assert state(osmia) in states
        osmia.rows("INSERT INTO u VALUES (1)")
        assert not list((osmia.warehouse / ".osmia/staging").iterdir())
        assert not (osmia.warehouse / ".osmia/journal").exists()
        shutil.rmtree(osmia.folder)


@pytest.fixture
def small_disk(osmia):
    """The warehouse is a disk of 512 KiB that only some processes see. Gives how to become one."""
    osmia.warehouse.mkdir()
    script = f"mount -t tmpfs -o size=512k none {osmia.warehouse} && echo && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-rm", "sh", "-c", script], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("this machine does not let a user mount a disk")
        yield ["nsenter", "-U", "-m", "--preserve-credentials", f"--target={holder.pid}"]


def test_a_full_disk_gives_an_error_and_loses_nothing(osmia, small_disk):
    filler = osmia.warehouse / "filler"
    osmia.rows(SET_UP, wrapper=small_disk)
    before = osmia.run("-S", "-e", LOOK, wrapper=small_disk).stdout
    for free_pages in itertools.count():
        fill = f"cat /dev/zero >{filler}; truncate -s -{4096 * free_pages} {filler}"
        subprocess.run([*small_disk, "sh", "-c", fill], capture_output=True, check=True)
        result = osmia.run("-S", "-e", STATEMENTS[1], wrapper=small_disk)
        if result.returncode == 0:
            break
        assert "No space left" in result.stderr or "disk is full" in result.stderr
        assert osmia.run("-S", "-e", LOOK, wrapper=small_disk).stdout == before
    assert free_pages > 2
    assert osmia.rows("SELECT a FROM d.t ORDER BY a", wrapper=small_disk) == ["2", "4", "5"]


def test_a_limit_on_the_size_of_files_gives_an_error(model):
    before = state(model)
    statement = (
        "INSERT OVERWRITE TABLE u SELECT pos FROM (SELECT posexplode(split(space(99999), ' '))) n"
    )
    assert "File too large" in model.error(statement, wrapper=["prlimit", "--fsize=200000"])
    assert state(model) == before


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
            for n in range(8)
        ],
    )
    assert osmia.rows("SELECT count(*), sum(a), count(DISTINCT p) FROM d.t") == ["80\t280\t3"]


def test_no_update_is_lost(osmia):
    osmia.rows("CREATE TABLE t AS SELECT 0 AS a")
    in_parallel(osmia, ["INSERT OVERWRITE TABLE t SELECT a + 1 FROM t;" * 5 * SCALE] * 8)
    assert osmia.rows("SELECT * FROM t") == [str(40 * SCALE)]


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


def test_readers_see_no_mixture_beside_writers_that_are_killed(osmia):
    generator = random.Random(1)
    overwrite = "INSERT OVERWRITE TABLE t SELECT a + 1, p FROM t;"
    rows = ", ".join(f"(0, {p})" for p in range(8))
    osmia.rows(f"CREATE TABLE t (a int) PARTITIONED BY (p int); INSERT INTO t VALUES {rows}")
    duration = run_for(osmia, overwrite, None)

    def write():
        for _ in range(10 * SCALE):
            run_for(osmia, overwrite * 3, generator.uniform(0, 2 * duration))

    with ThreadPoolExecutor() as pool:
        writing = pool.submit(write)
        while not writing.done():
            assert set(osmia.rows("SELECT count(*), max(a) - min(a) FROM t;" * 20)) == {"8\t0"}
        writing.result()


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
