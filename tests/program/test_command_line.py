"""Flags, scripts, output, errors and settings."""

import os
import pty
import signal
import subprocess

import pytest
from conftest import PROGRAM


def test_statements_come_from_each_source(osmia):
    script = osmia.write("script.hql", "SELECT ${n};\nSELECT 'b'")
    start = osmia.write("start.hql", "SET hivevar:n=1;")
    assert osmia.rows("", "-i", start, "-f", script) == ["1", "b"]
    assert osmia.rows("", "--hivevar", "n=2", "-e", "SELECT ${n}", "-e", f"SOURCE {script};") == [
        "2",
        "2",
        "b",
    ]
    assert osmia.rows(
        "SELECT '${hiveconf:a}', '${env:B}'", "-hiveconf", "a=x=y", env={"B": "z"}
    ) == ["x=y\tz"]
    assert osmia.rows("SELECT 1; quit; SELECT 2") == ["1"]


def test_a_query_without_tables_makes_no_files(osmia):
    osmia.rows("SELECT 1")
    assert not osmia.warehouse.exists()
    assert not list(osmia.temporary.iterdir())


def test_the_warehouse_comes_from_the_flag_the_setting_or_the_home(osmia):
    def create(*arguments):
        command = [PROGRAM, *arguments, "-S", "-e", "CREATE TABLE t (a int)"]
        subprocess.run(command, check=True, env=osmia.environment, cwd=osmia.folder)

    create()
    create("--hiveconf", "hive.metastore.warehouse.dir=set")
    create("--hiveconf", "hive.metastore.warehouse.dir=set", "--warehouse", "flag")
    for folder in ("home/.local/share/osmia/warehouse", "set", "flag"):
        assert (osmia.folder / folder / "t").is_dir()


def test_database_flag(osmia):
    osmia.rows("CREATE DATABASE sales; CREATE TABLE sales.t (a int)")
    assert osmia.rows("SHOW TABLES", "--database", "Sales") == ["t"]
    assert 'did you mean "sales"?' in osmia.error("SHOW TABLES", "--database", "salez")


@pytest.mark.parametrize(
    "arguments", [["--nonsense"], ["-e"], ["x.hql"], ["--hivevar", "x"], ["-e", "", "-f", "x"]]
)
def test_wrong_arguments(osmia, arguments):
    result = osmia.run(*arguments)
    assert result.returncode == 2
    assert result.stderr.startswith("FAILED: ")


def test_semicolons_in_quotes_and_comments(osmia):
    script = """-- it's; a comment
        SELECT 'a;b', "c\\";d" /* ; ' */, 1 AS `x;y`;;
        SET path=/data/*/a\\;b; -- don't
        SET path;
        SELECT '\\;' -- the end"""
    assert osmia.rows(script) == ['a;b\tc";d\t1', "path=/data/*/a;b", ";"]


def test_a_script_saved_on_windows(osmia):
    script = osmia.write(
        "script.hql", "\ufeffSET hivevar:a=x;\r\nSELECT '${a}', hex('\r\n');\r\n-- end\r\n"
    )
    assert osmia.rows("", "-f", script) == ["x\t0A"]
    assert "UTF-16" in osmia.error("", "-f", osmia.write("wide.hql", "SELECT 1".encode("utf-16")))


def test_rows_are_flushed_after_each_statement(osmia):
    with osmia.start("-S") as process:
        for number in range(3):
            process.stdin.write(f"SELECT {number};")
            process.stdin.flush()
            assert process.stdout.readline() == f"{number}\n"
    assert process.returncode == 0


def test_an_error_shows_its_place_and_stops_the_script(osmia):
    osmia.write("script.hql", "SELECT 1;\n\nSELECT 2,\n '中文' FROM missing;\nSELECT 3")
    result = osmia.run("-S", "-f", "script.hql")
    assert (result.returncode, result.stdout) == (1, "1\n")
    assert result.stderr.splitlines() == [
        'FAILED: table "missing" does not exist in database "default"',
        "At script.hql, line 4:",
        "   '中文' FROM missing",
        "               ^",
    ]


def test_errors_can_be_ignored(osmia):
    result = osmia.run(
        "-S", "-e", "SET hive.cli.errors.ignore=true; SELEC 1; SOURCE missing; SELECT 2"
    )
    assert (result.returncode, result.stdout, result.stderr.count("FAILED: ")) == (1, "2\n", 2)


def test_header_and_time_zone(osmia):
    osmia.rows("CREATE TABLE t (k int)")
    assert osmia.rows("SET hive.cli.print.header=true; SELECT *, 1 AS one FROM t") == ["t.k\tone"]
    query = "SELECT from_unixtime(0)"
    assert osmia.rows(query, env={"TZ": "Asia/Shanghai"}) == ["1970-01-01 08:00:00"]
    assert osmia.rows(f"SET hive.local.time.zone=GMT-2; {query}; RESET; {query}") == [
        "1969-12-31 22:00:00",
        "1970-01-01 00:00:00",
    ]


def test_timing_and_warnings_go_to_stderr_unless_silent(osmia):
    osmia.write("data/a", "1\nx\n")
    osmia.rows("CREATE EXTERNAL TABLE t (k int) LOCATION 'data'")
    result = osmia.run("-e", "SELECT * FROM t")
    assert result.stdout == "1\nNULL\n"
    assert 'Warning: 1 value of column "k"' in result.stderr
    assert "Fetched: 2 row(s)" in result.stderr
    assert osmia.rows("SELECT * FROM t") == ["1", "NULL"]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("SET hive.datetime.formatter=SIMPLE", "would change results"),
        ("SET osmia.thread=2", "did you mean osmia.threads?"),
        ("SET hive.exec.dynamic.partition=perhaps", "must be true or false"),
        ("SET osmia.memory.limit=lots", "must be a size"),
        ("SET hive.local.time.zone=Mars/Olympus", "time zone"),
        ("SET hivevar:a=x${a}; SELECT '${a}'", "refers to itself"),
        ("SET hivevar:a=${a}${a}${a}${a}; SELECT '${a}'", "longer than 64 MiB"),
        ("SELECT ${missing}", "this variable has no value"),
        ("dfs -ls /absent/*", "there is no file"),
        (
            "CREATE TABLE t (a int) LOCATION 'ftp://host/a'",
            'the file system "ftp" is not supported',
        ),
        ("CREATE TABLE t (a int) STORED BY 'x.Handler'", "not a known storage handler"),
        ("SELECT 'open", "never closed"),
        ("SOURCE loop.hql", "does a script source itself?"),
    ],
)
def test_refusals_name_the_cause(osmia, statement, cause):
    osmia.write("loop.hql", "SOURCE loop.hql")
    assert cause in osmia.error(statement)


def test_an_endless_statement_is_refused(osmia):
    assert "longer than 64 MiB" in osmia.error("SELECT '" + "x;" * (33 << 20))


def test_secrets_stay_hidden(osmia):
    result = osmia.run(
        "--hiveconf",
        "hive.cli.errors.ignore=true",
        "--hivevar",
        "db_password=hunter2",
        input="""SET fs.s3a.secret.key=hunter2; SET; SET fs.s3a.secret.key;
        CREATE TABLE t (a int) TBLPROPERTIES ('cassandra.password' = 'hunter3');
        SHOW CREATE TABLE t; DESCRIBE FORMATTED t; SHOW TBLPROPERTIES t;
        CREATE TABLE u (a int) TBLPROPERTIES ('cassandra.password' = 'hunter4' oops);
        CREATE TABLE u (a int) TBLPROPERTIES ('cassandra.password' = hunter5);
        CREATE TABLE u (a int) LOCATION 's3a://key:hunter6@bucket/a';
        SELECT ${db_password};""",
    )
    assert result.stderr.count("FAILED: ") == 4
    assert "fs.s3a.secret.key=***" in result.stdout
    assert "hunter" not in result.stdout + result.stderr


def test_a_closed_pipe_ends_the_script_quietly(osmia):
    script = "SELECT explode(split(repeat('x,', 200000), ',')); CREATE TABLE late (a int)"
    with osmia.start("-S", "-e", script) as process:
        assert process.stdout.readline() == "x\n"
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == -signal.SIGPIPE
    assert osmia.rows("SHOW TABLES") == []
    assert not list(osmia.temporary.iterdir())


def test_a_stalled_reader_does_not_hold_up_a_signal(osmia):
    with osmia.start("-S", "-e", "SELECT explode(split(repeat('x,', 200000), ','))") as process:
        assert process.stdout.readline() == "x\n"
        process.terminate()
        assert process.wait(30) == -signal.SIGTERM


def test_a_full_disk_is_an_error(osmia):
    with open("/dev/full", "w") as full:
        assert "No space left on device" in osmia.error("SELECT 1", stdout=full)


def test_the_prompt_outlives_errors_and_interrupts(osmia):
    keyboard, terminal = pty.openpty()

    def read_until(text):
        seen = b""
        while not seen.endswith(text):
            seen += os.read(keyboard, 1)
        return seen

    with osmia.start("-S", stdin=terminal, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        read_until(b"osmia> ")
        os.write(keyboard, b"SELEC;\n")
        assert b"FAILED: " in read_until(b"osmia> ")
        os.write(keyboard, b"SELECT 'dropped\n")
        read_until(b"     > ")
        process.send_signal(signal.SIGINT)
        read_until(b"osmia> ")
        os.write(keyboard, b"SELECT 6 * 7;\n")
        assert "│  42 │".encode() in read_until(b"\nosmia> ")
        os.write(keyboard, b"\x04")
    os.close(keyboard)
    assert process.returncode == 0


def test_libraries_in_the_current_folder_are_not_loaded(osmia):
    osmia.write("libsqlite3.so.0", "not a library")
    assert osmia.rows("SELECT 1") == ["1"]
