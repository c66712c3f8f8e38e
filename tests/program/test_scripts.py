"""TRANSFORM, with the files and archives that are added for it."""

import signal
import tarfile
import time
import zipfile
from pathlib import Path

import pytest

ROWS = 300_000
COUNT_RUNS = """#!/usr/bin/env python3
import itertools, sys
rows = (tuple(map(int, line.split())) for line in sys.stdin)
for key, run in itertools.groupby(rows, lambda row: row[0]):
    values = [value for _, value in run]
    print(key, len(values), values == sorted(values, reverse=True), sep="\\t")
"""


@pytest.fixture
def osmia(osmia):
    osmia.write("numbers/rows", "".join(f"{n}\n" for n in range(ROWS)))
    osmia.rows("CREATE EXTERNAL TABLE n (k int) LOCATION 'numbers'")
    return osmia


def through(osmia, script, select="count(*)"):
    osmia.write("script.sh", f"#!/bin/sh\n{script}\n")
    return f"""SET osmia.split.bytes=100000; ADD FILE script.sh;
        SELECT {select} FROM (SELECT TRANSFORM (k) USING 'script.sh' AS (k int) FROM n) t"""


@pytest.mark.parametrize(
    ("script", "count"),
    [
        pytest.param("cat", ROWS, id="streams"),
        pytest.param("sort", ROWS, id="reads everything first"),
        pytest.param("cat >/dev/null", 0, id="prints nothing"),
        pytest.param("sed 'p;p;p;p;p;p;p;p;p'", 10 * ROWS, id="prints more"),
        pytest.param("tee /dev/stderr", ROWS, id="floods stderr"),
    ],
)
def test_no_script_deadlocks(osmia, script, count):
    assert osmia.rows(through(osmia, script)) == [str(count)]


def test_memory_stays_flat(osmia):
    script = through(osmia, "cat >/dev/null; yes 1234567 | head -n 30000000", "max(k)")
    output, peak_megabytes = osmia.measure(f"SET osmia.threads=1; {script}")
    assert output == "1234567\n"
    assert peak_megabytes < 60


@pytest.mark.parametrize("clauses", ["DISTRIBUTE BY g SORT BY g, k DESC", "ORDER BY g, k DESC"])
def test_a_key_reaches_one_process_whole_and_in_order(osmia, clauses):
    osmia.write("count_runs.py", COUNT_RUNS)
    rows = osmia.rows(f"""SET osmia.split.bytes=100000; ADD FILE count_runs.py;
        FROM (SELECT k % 100 AS g, k FROM n {clauses}) s
        REDUCE g, k USING 'count_runs.py' AS g, length, is_sorted""")
    assert sorted(rows) == sorted(f"{key}\t{ROWS // 100}\tTrue" for key in range(100))


def test_stderr_reaches_the_user(osmia):
    result = osmia.run(input=through(osmia, "echo mind the gap >&2; cat"))
    assert (result.returncode, result.stdout) == (0, f"{ROWS}\n")
    assert "script.sh: mind the gap" in result.stderr


def test_a_failure_shows_the_last_lines_and_writes_nothing(osmia):
    osmia.write("fail.sh", "cat; seq 5000 >&2; echo no such visitor >&2; exit 3")
    error = osmia.error("""ADD FILE fail.sh;
        CREATE TABLE copy AS SELECT TRANSFORM (k) USING 'fail.sh' AS k FROM n""")
    assert "exited with status 3" in error
    assert "5000\nno such visitor" in error
    assert osmia.rows("SHOW TABLES") == ["n"]


def test_a_script_must_read_its_rows_unless_allowed_not_to(osmia):
    script = "SET osmia.threads=1;" + through(osmia, "head -n 3")
    assert "before it had read all its rows" in osmia.error(script)
    assert osmia.rows(f"SET hive.exec.script.allow.partial.consumption=true; {script}") == ["3"]


def test_cancelling_ends_the_script_and_its_children(osmia):
    record = osmia.folder / "child"
    script = through(osmia, f"sleep 100 & echo $! >{record}.new; mv {record}.new {record}; wait")
    process = osmia.start("-e", f"SET osmia.threads=1; {script}")
    while not record.exists():
        time.sleep(0.01)
    process.send_signal(signal.SIGINT)
    assert "cancelled" in process.communicate(timeout=20)[1]
    status = Path(f"/proc/{record.read_text().strip()}/stat")
    deadline = time.monotonic() + 10
    while status.exists() and status.read_text().split()[2] != "Z":
        assert time.monotonic() < deadline


@pytest.mark.parametrize("name", ["words.zip", "words.tar.gz"])
def test_an_archive_is_unpacked_under_its_name(osmia, name):
    word = osmia.write("word", "bee\n")
    if name.endswith("zip"):
        with zipfile.ZipFile(osmia.folder / name, "w") as archive:
            archive.write(word, "inner/word")
    else:
        with tarfile.open(osmia.folder / name, "w:gz") as archive:
            archive.add(word, "inner/word")
    query = f"ADD ARCHIVE {name}; SELECT TRANSFORM (1) USING 'cat {name}/inner/word -' AS w"
    assert osmia.rows(query) == ["bee", "1"]


def test_the_environment_has_settings_and_no_secrets(osmia):
    lines = osmia.rows("""SET my.cut.off=7; SET my.password=hunter2;
        SELECT TRANSFORM (1) USING 'sh -c "cat; env"' AS line""")
    assert "my_cut_off=7" in lines
    assert any(line.startswith("HIVE_SCRIPT_OPERATOR_ID=") for line in lines)
    assert not [line for line in lines if "hunter2" in line or "testbed-secret" in line]


def test_a_value_with_a_tab_is_refused_or_escaped(osmia):
    query = r"SELECT hex(a), b FROM (SELECT TRANSFORM ('\t\n', 'b') USING 'cat' AS a, b) t"
    assert "hive.transform.escape.input" in osmia.error(query)
    assert osmia.rows(f"SET hive.transform.escape.input=true; {query}") == ["090A\tb"]


def test_nulls_default_columns_and_the_case_of_aliases(osmia):
    assert osmia.rows(r"""
        SELECT TRANSFORM (NULL) USING 'tr N M' AS a;
        SELECT a IS NULL FROM (SELECT TRANSFORM (NULL) USING 'cat' AS a) t;
        SELECT TRANSFORM (NULL) ROW FORMAT DELIMITED NULL DEFINED AS 'none' USING 'cat' AS a;
        SELECT key, hex(value) FROM (SELECT TRANSFORM (1, 2, 3) USING 'cat') t;
        SELECT foo FROM (SELECT TRANSFORM (1) USING 'cat' AS (Foo)) t
        """) == [r"\M", "true", "none", "1\t320933", "1"]
