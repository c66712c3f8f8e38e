"""Random predicates over random keys and mappings give the same rows whatever is pushed down."""

import os
import random
import struct

import pytest
from conftest import SANITIZED
from hbase_tools import ON_CLUSTER, answers, cluster, listed, table, traffic, word

pytestmark = pytest.mark.needs("hdfs", "hbase-cluster")

SEED = int(os.environ.get("OSMIA_SEED", "1"))
QUERY_COUNT = int(os.environ.get("OSMIA_QUERIES", "60"))
STRINGS = ["", "a", "a ", "a~", "a~b", "ab", "abc", "abcd", "b", "B", "x", "x\x01", "é", "~", "\\N"]
INTEGERS = [-300, -100, -11, -10, -2, -1, 0, 1, 2, 3, 9, 10, 11, 20, 99, 100, 127, 128, 1000]
REALS = [-2.5, -1.0, -0.0, 0.0, 0.5, 0.999, 1.0, 2.5, 10.0, 99.5]
DAYS = ["1999-12-31", "2020-01-05", "2020-01-10", "2020-02-01", "2020-10-01", "2021-03-04"]
LITERALS = {
    "string": ["'" + text.replace("\\", "\\\\") + "'" for text in STRINGS],
    "int": [*map(str, INTEGERS), "2.5", "3000000000"],
    "real": [*map(str, REALS), "cast('NaN' AS double)"],
    "decimal": ["-2.5", "-1", "0", "0.5", "1", "1.00", "2.5", "10", "99.5"],
    "boolean": ["true", "false"],
    "date": [f"DATE '{day}'" for day in DAYS],
    "timestamp": [f"TIMESTAMP '{day} {time}'" for day in DAYS for time in ("00:00:00", "01:02:03")],
    "moment": ["0", "10", "20", "25", "30", "40", "50"],
}
KINDS = {
    "string": "string",
    "varchar(2)": "string",
    "char(3)": "string",
    "tinyint": "int",
    "int": "int",
    "bigint": "int",
    "double": "real",
    "float": "real",
    "decimal(4,1)": "decimal",
    "boolean": "boolean",
    "date": "date",
    "timestamp": "timestamp",
}
PACKINGS = {"tinyint": ">b", "int": ">i", "bigint": ">q", "double": ">d", "float": ">f"}


def spelled_number(rng):
    number = rng.choice(INTEGERS)
    spellings = ["{}", "{}", "{}", "{:03}", "{:+}", "{}.0", "{}.96", "{:025}", " {}", "{}e1", "{}x"]
    return rng.choice([rng.choice(spellings).format(number)] * 9 + ["-.5", ".5", "-0", "NaN"])


def spelled_time(rng):
    day = rng.choice(DAYS)
    day = rng.choice([day, day, day.replace("-0", "-"), day.replace("-0", "-", 1), f" {day}"])
    return day + rng.choice(["", "", " 01:02:03", " 00:00:00.0", "T01:02:03", "9"])


def stored_bytes(rng):
    """Something that one of the types can read, and the others can be fooled by."""
    kind = rng.randrange(10)
    if kind < 3:
        return spelled_number(rng).encode()
    if kind < 5:
        return rng.choice([*STRINGS, "true", "FALSE"]).encode()
    if kind < 6:
        return spelled_time(rng).encode()
    if kind < 7:
        return struct.pack(rng.choice([">d", ">f"]), rng.choice([*REALS, float("nan")]))
    packing = rng.choice([">b", ">i", ">q", ">q"])
    return struct.pack(packing, rng.choice(INTEGERS[1:-2] if packing == ">b" else INTEGERS))


def stored_key(rng):
    if rng.random() < 0.3:
        parts = [rng.choice([rng.choice(STRINGS), spelled_number(rng)]) for _ in range(3)]
        return "~".join(parts[: rng.randint(1, 3)]).encode() or b"~"
    return stored_bytes(rng) or b"\xff"


@pytest.fixture(scope="module", autouse=True)
def stored(service):
    service("hdfs")
    service("hbase-cluster")
    rng = random.Random(SEED)
    coprocessor = "@coprocessor$1=|org.apache.hadoop.hbase.coprocessor.AggregateImplementation||"
    cluster("drop test_random", f"create test_random a:VERSIONS=3,b,{coprocessor} 1 a~")
    keys = [word(stored_key(rng)) for _ in range(400)]
    places = ["a:x", "a:x", "a:y", "a:m_a", "a:m_b", "a:unmapped", "b:x", "b:a"]
    for _ in range(2):
        cluster("flush test_random")
        cluster(
            *(
                f"put test_random {rng.choice(keys)} {rng.choice(places)}"
                f" {word(stored_bytes(rng))} {rng.choice([10, 20, 30, 40])}"
                for _ in range(500)
            ),
            *(f"delete test_random {rng.choice(keys)} a:x 20" for _ in range(20)),
        )


def condition(rng, subjects, depth=0):
    if depth < 3 and rng.random() < 0.5 - 0.1 * depth:
        parts = [condition(rng, subjects, depth + 1) for _ in range(rng.randint(2, 3))]
        return rng.choice(["", "", "", "NOT "]) + f"({rng.choice([' AND ', ' OR ']).join(parts)})"
    subject, kind = rng.choice(subjects)
    one, other, third = (rng.choice(LITERALS[kind]) for _ in range(3))
    tests = [f"{rng.choice(['<', '<=', '>', '>=', '<>', '=', '='])} {one}"] * 5
    tests += [f"IN ({one}, {other}, {third})", f"BETWEEN {one} AND {other}"]
    tests += [rng.choice(["IS NULL", "IS NOT NULL"])]
    tests += [f"LIKE concat({one}, '%')"] if kind == "string" else []
    return f"{subject} {rng.choice(tests)}"


def query(rng, columns, subjects, key):
    where = f"WHERE {condition(rng, subjects)}" if rng.random() < 0.9 else ""
    shape = rng.randrange(10)
    if shape == 0:
        order = rng.choice(["", "DESC"]) + rng.choice(["", " NULLS FIRST", " NULLS LAST"])
        return f"SELECT {key} FROM {{}} {where} ORDER BY {key} {order} LIMIT {rng.randint(1, 9)}"
    if shape == 1:
        return f"SELECT min({key}), max({key}) FROM {{}} {where}"
    if shape == 2:
        totals = ["count(*)", f"count({rng.choice(subjects)[0]})"]
        return f"SELECT {rng.choice(totals)} FROM {{}} {where}"
    return f"SELECT {', '.join(rng.sample(columns, rng.randint(1, 3)))} FROM {{}} {where}"


def compare(osmia, queries):
    """The copy in a file is right if a plain scan of every column is."""
    osmia.rows(ON_CLUSTER + "CREATE TABLE copy STORED AS ORC AS SELECT * FROM t")
    expected = answers(osmia, [text.format("copy") for text in queries])
    assert sum(map(bool, expected)) > len(queries) / 2
    ways = ["", "SET hive.optimize.ppd.storage=false;", "SET osmia.plan.serialize=true;"]
    for way in ways:
        if "serialize" in way and SANITIZED.exists():
            osmia.program = SANITIZED
        found = answers(osmia, [text.format("t") for text in queries], ON_CLUSTER + way)
        for text, rows, right in zip(queries, found, expected, strict=True):
            # Zeros of either sign are equal, so either may come first.
            assert sorted(row.replace("-0.0", "0.0") for row in rows) == sorted(
                row.replace("-0.0", "0.0") for row in right
            ), f"{way} {text}"


def suffix(rng, column_type):
    return "#b" if column_type in PACKINGS and rng.random() < 0.5 else ""


@pytest.mark.parametrize(
    "key",
    ["string", "varchar(2)", "int", "int#b", "bigint#b", "double#b", "date", "decimal(4,1)"]
    + ["struct<p:string,q:int,r:string>", "struct<p:int,q:string>"],
)
def test_mapped_tables(osmia, key):
    rng = random.Random(f"{SEED} {key}")
    key_type = key.removesuffix("#b")
    x, y, z, entry = (rng.choice(list(KINDS)) for _ in range(4))
    columns = f"k {key_type}, x {x}, y {y}, z {z}, m map<string,{entry}>, ts bigint"
    mapping = f":key{key[len(key_type) :]},a:x{suffix(rng, x)},a:y{suffix(rng, y)},"
    mapping += f"b:x{suffix(rng, z)},{rng.choice(['a:m_.*', 'b:'])},:timestamp"
    properties = {"hbase.columns.mapping.prefix.hide": "true", "hbase.scan.cache": 50}
    delimited = "ROW FORMAT DELIMITED COLLECTION ITEMS TERMINATED BY '~'"
    osmia.rows(
        ON_CLUSTER + table("t", columns, mapping, "test_random", properties, row_format=delimited)
    )
    keys = [("k", KINDS.get(key_type))]
    if key.startswith("struct"):
        keys = [(f"k.{part[0]}", part[2:]) for part in key[len("struct<") : -1].split(",")]
    subjects = keys * (6 // len(keys)) + [("x", KINDS[x]), ("y", KINDS[y]), ("z", KINDS[z])]
    subjects += [("m['a']", KINDS[entry]), ("ts", "moment")]
    names = ["k", "x", "y", "z", "m", "ts"]
    compare(osmia, [query(rng, names, subjects, keys[0][0]) for _ in range(QUERY_COUNT)])


@pytest.mark.parametrize(
    "layout",
    [
        {"rowkey.column.lengths": "5,5,6,10"},
        {
            "rowkey.column.lengths": "5,5,6,10",
            "rowkey.column.delimiter": ",",
            "hbase.salt.buckets": 3,
        },
        {"rowkey.column.delimiter": "|"},
    ],
    ids=["padded", "salted", "delimited"],
)
def test_keys_of_several_columns(osmia, layout):
    rng = random.Random(f"{SEED} {layout}")
    cluster("drop test_parts")
    properties = {"rowkey.columns": "n,s,d,day", "column.families": "cf:(v)", **layout}
    subjects = [("n", "int"), ("s", "string"), ("d", "decimal"), ("day", "date"), ("v", "int")]
    values = {**LITERALS, "string": LITERALS["string"][:-1], "int": LITERALS["int"][:-2]}
    rows = [", ".join(rng.choice(values[kind]) for _, kind in subjects) for _ in range(1500)]
    osmia.rows(
        f"{ON_CLUSTER} CREATE TABLE t (n int, s string, d decimal(4,1), day date, v int) STORED AS"
        f" HBASETABLE TBLPROPERTIES ('hbase.table.name' = 'test_parts', {listed(properties)});"
        f"INSERT INTO t VALUES ({'), ('.join(rows)})"
    )
    names = [name for name, _ in subjects]
    compare(osmia, [query(rng, names, subjects, "n") for _ in range(QUERY_COUNT)])


def test_the_coprocessor_is_exact_and_moves_no_rows(osmia):
    rng = random.Random(SEED)
    columns = "k string, x bigint, y string"
    osmia.rows(ON_CLUSTER + table("t", columns, ":key,a:x#b,b:x", "test_random"))
    totals = "count(*), sum(x), min(x), max(x)"
    assert traffic(osmia, f"SELECT {totals} FROM t WHERE k > 'A' AND x < 100", ON_CLUSTER).rows == 0
    assert traffic(osmia, "SELECT count(y) FROM t WHERE x < 100", ON_CLUSTER).rows == 0
    subjects = [("k", "string"), ("x", "int"), ("y", "string")]
    compare(
        osmia,
        [
            f"SELECT {rng.choice([totals, 'count(k), count(y)'])} FROM {{}}"
            f" WHERE {condition(rng, subjects)}"
            for _ in range(QUERY_COUNT)
        ],
    )
