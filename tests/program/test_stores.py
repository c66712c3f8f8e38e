"""What every store's handler must do."""

import os
import random
import subprocess

import pytest
from conftest import PROGRAM, ROOT
from stores import answers, check_like_file, new_table, numbers, random_condition, received

STORES = ["hbase", "cassandra", "dynamodb"]
COLUMNS = """k string, flag boolean, tiny tinyint, small smallint, whole int, big bigint,
    single float, wide double, exact decimal(38,10), words string, brief varchar(5), padded char(4),
    raw binary, on_day date, moment timestamp, many array<int>, pairs map<string,bigint>,
    parts struct<a:int,b:string>, deep array<struct<a:array<string>,b:map<int,double>>>"""
VALUES = """
    SELECT 'least', false, -128, -32768, -2147483648, -9223372036854775807L - 1, -1.5E-7, -1.0E100,
        -9999999999999999999999999999.9999999999BD, '', 'a', 'b', unhex('00'), date '0001-01-01',
        timestamp '1900-01-01 00:00:00.001', array(1), map('', 0L), named_struct('a', 0, 'b', ''),
        array(named_struct('a', array('x'), 'b', map(1, 0.5D)))
    UNION ALL SELECT 'most é', true, 127Y, 32767S, 2147483647, 9223372036854775807L, 3.4E38, 0.1D,
        0.0000000001BD, 'it\\'s "中文" \\\\ 😀', 'abcde', 'wxyz', unhex('FF00FE'),
        date '9999-12-31',
        timestamp '2038-01-19 03:14:08.123', array(3, 1, 1), map('a', -1L),
        named_struct('a', 1, 'b', cast(NULL AS string)),
        array(named_struct('a', array('y', 'z'), 'b', map(2, 1.0D)))"""
FILL = f"""CREATE TABLE original ({COLUMNS}); INSERT INTO original {VALUES};
    INSERT INTO original (k, flag) VALUES ('nulls', true);"""


@pytest.fixture(params=[pytest.param(name, marks=pytest.mark.needs(name)) for name in STORES])
def store(request):
    return request.param


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.needs(name)) for name in STORES[1:]]
)
def test_cases(osmia, name):
    command = [ROOT / "tests/tools/cases", "check", PROGRAM, ROOT / "tests/cases" / name]
    done = subprocess.run(
        command,
        capture_output=True,
        text=True,
        check=False,
        env=osmia.environment | {"HOME": os.environ["HOME"]},
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_type_and_null(osmia, store):
    osmia.rows(f"{FILL} {new_table(store, 't', COLUMNS)} INSERT INTO t SELECT * FROM original")
    stored, original = answers(osmia, ["SELECT * FROM t", "SELECT * FROM original"])
    assert stored == original
    assert len(stored) == 3


@pytest.mark.needs(*STORES)
def test_copy_through_all_stores_and_join_them(osmia):
    script = FILL
    for source, target in zip(["original", *STORES], STORES, strict=False):
        script += (
            f"{new_table(target, target, COLUMNS)} INSERT INTO {target} SELECT * FROM {source};"
        )
    osmia.rows(f"{script} CREATE TABLE returned AS SELECT * FROM dynamodb")
    join = """SELECT f.k, h.tiny, c.small, d.whole FROM original f
        JOIN hbase h ON f.k = h.k JOIN cassandra c ON c.k = h.k JOIN dynamodb d ON d.k = c.k"""
    queries = [
        "SELECT * FROM returned",
        join,
        "SELECT * FROM original",
        "SELECT k, tiny, small, whole FROM original",
    ]
    found = answers(osmia, queries)
    assert found[:2] == found[2:]


def test_empty_table_and_writes(osmia, store):
    osmia.rows(new_table(store, "t", "k string, a int, b string"))
    steps = {
        "INSERT INTO t SELECT * FROM t": [],
        "DELETE FROM t": [],
        "INSERT INTO t VALUES ('p', 1, 'x'), ('q', 2, 'y'), ('r', 3, NULL)": [
            "p 1 x",
            "q 2 y",
            "r 3 NULL",
        ],
        "INSERT OVERWRITE TABLE t VALUES ('p', NULL, 'z')": ["p 1 z", "q 2 y", "r 3 NULL"],
        "UPDATE t SET a = a * 10, b = NULL WHERE k >= 'q'": ["p 1 z", "q 20 NULL", "r 30 NULL"],
        "DELETE FROM t WHERE a = 20": ["p 1 z", "r 30 NULL"],
        "INSERT INTO t SELECT concat(k, k), a + 1, b FROM t": [
            "p 1 z",
            "pp 2 z",
            "r 30 NULL",
            "rr 31 NULL",
        ],
        """MERGE INTO t USING (SELECT stack(3, 'p', 'pp', 's') AS (k)) s ON t.k = s.k
            WHEN MATCHED AND a = 1 THEN DELETE WHEN MATCHED THEN UPDATE SET b = 'm'
            WHEN NOT MATCHED THEN INSERT VALUES (s.k, 0, 'n')""": [
            "pp 2 m",
            "r 30 NULL",
            "rr 31 NULL",
            "s 0 n",
        ],
        "DELETE FROM t WHERE k IN ('r', 'rr', 'pp', 'absent')": ["s 0 n"],
        "INSERT INTO t VALUES ('s', 9, 'z'), ('s', 5, 'a')": ["s 5 a"],
    }
    found = answers(osmia, [f"{step}; SELECT * FROM t" for step in steps])
    assert (
        dict(zip(steps, ([row.replace("\t", " ") for row in rows] for rows in found), strict=True))
        == steps
    )
    assert "NULL" in osmia.error("INSERT INTO t VALUES (NULL, 1, 'x')")
    assert "part of the key" in osmia.error("UPDATE t SET k = 'x'")


def test_pages_limits_and_lookups(osmia, store):
    osmia.rows(f"""{new_table(store, "t", "k string, n int, padding string")}
        INSERT INTO t SELECT concat('k', n), n, repeat('x', 3000) FROM {numbers(1200)};
        CREATE TABLE few AS SELECT explode(array('k5', 'k700', 'k700', 'absent', NULL)) AS id""")
    totals = "SELECT count(*), count(DISTINCT k), sum(n), sum(length(padding)) FROM t"
    expected = [["1200\t1200\t719400\t3600000"], ["1200"], ["k1199"], []]
    queries = [
        totals,
        "SELECT count(*) FROM t",
        "SELECT k FROM t WHERE n = 1199 LIMIT 1",
        "SELECT k FROM t WHERE n < 0",
    ]
    for setting in ("osmia.threads=1", "osmia.execution.direct=false", "osmia.plan.serialize=true"):
        assert answers(osmia, queries, f"SET {setting};") == expected
    assert len(osmia.rows("SELECT k FROM t LIMIT 1100")) == 1100
    assert received(osmia.rows("EXPLAIN ANALYZE SELECT * FROM t LIMIT 3"))[0] < 10
    assert (
        received(osmia.rows("EXPLAIN ANALYZE SELECT * FROM t WHERE k IN ('k1', 'k2', 'no')"))[0]
        == 2
    )
    for kind, rows in (
        ("JOIN", ["5", "700", "700"]),
        ("LEFT JOIN", ["5", "700", "700", "NULL", "NULL"]),
    ):
        join = f"SELECT n FROM few {kind} t ON k = id"
        assert sorted(osmia.rows(join)) == rows
        assert received(osmia.rows(f"EXPLAIN ANALYZE {join}"))[0] == 2


def test_pushdown_changes_no_answer(osmia, store):
    osmia.rows(f"""{new_table(store, "t", "k int, s string, d double, m decimal(5,2), b boolean")}
        INSERT INTO t SELECT n - 20, elt(n % 7 + 1, '', 'a', 'ab', 'b', 'é', 'B'),
            if(n % 5 = 0, NULL, n % 9 / 4 - 1), (n - 9) / 4, n % 3 = 0 FROM {numbers(60)}""")
    values = {
        "k": ["-21", "-20", "-1", "0", "1", "2", "3", "10", "2.5", "3000000000"],
        "s": ["''", "'a'", "'ab'", "'b'", "'é'", "'z'"],
        "d": ["-1", "0", "0.25", "1e200"],
        "m": ["-2.25", "0", "0.255", "1.5"],
        "b": ["true", "false"],
    }
    generator = random.Random(5)
    check_like_file(osmia, [random_condition(generator, values) for _ in range(60)])
