"""HBase tables: the case files, and what users of other tools ran into."""

import json
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import PROGRAM, ROOT, SANITIZED
from hbase_tools import HANDLER, answers, hbase, listed, numbers, table, traffic, varint, word

pytestmark = pytest.mark.needs("hbase")

LETTERS = table("t", "k string, v string", ":key,cf:v", "test_letters")
THOUSAND = table("t", "k string, v string, n int", ":key,cf:v,cf:n", "test_thousand")


@pytest.fixture(scope="module", autouse=True)
def tables(service):
    """Each test that writes to test_scratch keeps to its own qualifiers."""
    service("hbase")
    hbase("drop test_letters", "create test_letters cf c n")
    pairs = ["ax", "by", "cz", "dx", "ey", "mw", "zw"]
    hbase(*(f"put test_letters {key} cf:v {value}" for key, value in pairs))
    hbase("drop test_thousand", "create test_thousand cf 0250 0500")
    hbase(*(f"put test_thousand {n:04} cf:v {'x' if n == 700 else 'y'}" for n in range(1000)))
    hbase(*(f"put test_thousand {n:04} cf:n {n}" for n in range(1000)))
    hbase("drop test_scratch", "create test_scratch cf:VERSIONS=5,other,whole")


def scratch(columns, mapping, properties=None, name="t", row_format=""):
    return table(name, columns, mapping, "test_scratch", properties, row_format=row_format)


def cells(prefix, command="scan"):
    lines = hbase(f"{command} test_scratch")
    return [line for line in lines if line.split("\t")[1].startswith(prefix)]


@pytest.mark.parametrize("program", [PROGRAM, SANITIZED], ids=["release", "sanitized"])
def test_cases(program):
    def check(path):
        command = [ROOT / "tests/tools/cases", "check", program, path]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    with ThreadPoolExecutor(3) as pool:
        for done in pool.map(check, sorted((ROOT / "tests/cases/hbase").glob("*.test"))):
            assert done.returncode == 0, done.stdout + done.stderr


def test_demo(osmia):
    rows = osmia.rows("SOURCE hbase.hql", cwd=ROOT / "examples/weblog")
    assert rows[0] == "hits\tbytes\tplan"
    assert len(rows) > 2
    assert hbase("exists osmia_demo_accounts") == ["false"]


def test_a_down_cluster_fails_soon_and_is_named(osmia):
    osmia.rows(LETTERS)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        start = time.monotonic()
        assert address in osmia.error(f"SET hbase.zookeeper.quorum={address}; SELECT * FROM t")
    assert time.monotonic() - start < 10


def test_a_missing_or_disabled_table_is_named(osmia):
    hbase("drop test_gone")
    created = osmia.run("-e", table("t", "k string, v string", ":key,cf:v", "test_gone"))
    assert 'HBase had no table "test_gone", so it was created' in created.stderr
    hbase("disable test_gone")
    assert '"test_gone" is disabled' in osmia.error("SELECT * FROM t")
    hbase("drop test_gone")
    assert 'HBase has no table "test_gone"' in osmia.error("SELECT * FROM t")


def test_key_predicates(osmia):
    expected = {
        "k = 'a'": "a",
        "'m' < k": "z",
        "k > 'a' AND k < 'z' AND k = 'm'": "m",
        "(k >= 'b' AND k <= 'c') OR (k >= 'a' AND k <= 'd')": "abcd",
        "NOT (k BETWEEN 'b' AND 'm')": "az",
        "v IN ('x', 'z')": "acd",
    }
    queries = [f"SELECT k FROM t WHERE {condition}" for condition in expected]
    found = answers(osmia, queries, LETTERS + "SET hive.optimize.index.filter=true;")
    assert ["".join(rows) for rows in found] == list(expected.values())


def test_only_what_is_wanted_crosses_the_wire(osmia):
    osmia.rows(THOUSAND)
    within = traffic(osmia, "SELECT * FROM t WHERE k >= '0300' AND k < '0310'")
    assert (within.rows, within.regions, within.calls) == (10, 1, 1)
    most_rows = {
        "* FROM t WHERE v = 'x'": 1,
        "* FROM t WHERE n BETWEEN 95 AND 104 OR v = 'x'": 11,
        "* FROM t WHERE k IN ('0001', '0999') OR k LIKE '060%'": 12,
        "* FROM t LIMIT 3": 3,
        "* FROM t WHERE n > 500 ORDER BY k DESC LIMIT 2": 2,
        "min(k), max(k) FROM t": 2,
    }
    assert {query: traffic(osmia, f"SELECT {query}").rows for query in most_rows} == most_rows
    assert osmia.rows("SELECT min(k), max(k) FROM t") == ["0000\t0999"]
    whole = traffic(osmia, "SELECT * FROM t WHERE v = 'x'", "SET hive.optimize.ppd.storage=false;")
    assert (whole.rows, whole.regions) == (1000, 3)
    assert traffic(osmia, "SELECT count(*) FROM t").bytes < whole.bytes / 1.8


def test_only_the_wanted_cells_are_read(osmia):
    osmia.rows(THOUSAND)
    hbase("flush test_thousand")
    one, both = (
        traffic(osmia, f"SELECT {cells} FROM t WHERE k > '025'") for cells in ("v", "v, n")
    )
    assert one.rows == both.rows == 750
    assert one.bytes < 0.9 * both.bytes


def test_explain_shows_ranges_cells_and_filters(osmia):
    plan = osmia.rows(f"{LETTERS} EXPLAIN SELECT k FROM t WHERE k LIKE 'ab%' AND v <= 'x'")
    assert {'ranges: ["ab", "ac")', "cells: cf:v", "regions: 1"} <= {line.strip() for line in plan}
    assert any(line.strip().startswith('filter: cf:v <= "x"') for line in plan)


@pytest.mark.parametrize(
    "query",
    [
        "SELECT n FROM t JOIN few ON t.k = few.k",
        "SELECT n FROM few JOIN t ON t.k = few.k",
        "SELECT n FROM few LEFT JOIN t ON t.k = few.k WHERE n IS NOT NULL",
        "SELECT n FROM t WHERE k IN (SELECT k FROM few)",
        "SELECT n FROM t LEFT SEMI JOIN few ON t.k = few.k",
    ],
)
def test_a_small_side_of_a_join_becomes_gets(osmia, query):
    osmia.rows(THOUSAND + "CREATE TABLE few AS SELECT explode(array('0007', '0900', 'none')) AS k")
    assert sorted(osmia.rows(query)) == ["7", "900"]
    assert traffic(osmia, query).rows == 2


def test_a_get_does_not_start_the_engine(osmia):
    script = LETTERS + "SELECT v FROM t WHERE k = 'a'; SELECT k FROM t WHERE k > 'm'"
    done = osmia.run("-S", "-e", script, env={"LD_DEBUG": "files"})
    assert done.stdout == "x\nz\n"
    assert "libc.so" in done.stderr
    assert "duckdb" not in done.stderr


def test_binary_keys_around_zero(osmia):
    script = scratch("k int, v boolean", ":key#b,cf:signed") + (
        "INSERT INTO t VALUES (-2, true), (1, false), (7, true);"
    )
    queries = ["WHERE k BETWEEN -3 AND 3", "WHERE k < 5", "WHERE v", "ORDER BY k LIMIT 2"]
    found = answers(osmia, [f"SELECT k FROM t {query}" for query in queries], script)
    assert [sorted(rows) for rows in found] == [["-2", "1"], ["-2", "1"], ["-2", "7"], ["-2", "1"]]
    plan = osmia.rows("EXPLAIN SELECT k FROM t WHERE k BETWEEN -3 AND 3")
    assert sum(line.count('["') for line in plan) == 2


def test_a_row_exists_by_any_mapped_cell(osmia):
    hbase("put test_scratch r1 cf:exists_b 1 200", "put test_scratch r2 cf:exists_a 2 100")
    hbase("put test_scratch r2 cf:exists_b 3 200", "put test_scratch r3 cf:unmapped 4")
    script = scratch("k string, a int, b int, ts bigint", ":key,cf:exists_a,cf:exists_b,:timestamp")
    queries = ["k", "a", "count(*), count(k)", "ts"]
    assert answers(osmia, [f"SELECT {query} FROM t" for query in queries], script) == [
        ["r1", "r2"],
        ["NULL", "2"],
        ["2\t2"],
        ["200", "200"],
    ]


def test_values_read_back(osmia):
    script = scratch(
        "k string, a decimal(5,2), b decimal(5,2), c binary, d binary, m map<string,string>",
        ":key,cf:back_a,cf:back_b#b,cf:back_c,cf:back_d#b,other:t_.*",
        {"hbase.columns.mapping.prefix.hide": "true"},
        row_format="ROW FORMAT SERDE 'org.apache.hadoop.hive.hbase.HBaseSerDe'",
    )
    script += "INSERT INTO t SELECT 'r', 1.25, -1.5, unhex('00FF'), unhex('00FF'),"
    script += " map('a', NULL, 'b', '1'); SELECT a, b, hex(c), hex(d), m FROM t"
    assert osmia.rows(script) == ['1.25\t-1.50\t00FF\t00FF\t{"b":"1"}']
    assert cells("other:t_") == ["r\tother:t_b\t1"]
    assert cells("cf:back_b") == ["r\tcf:back_b\t\\x01\\x01\\xF1"]
    assert "nothing but its key" in osmia.error("INSERT INTO t (k) VALUES ('empty')")
    assert "must have from 1" in osmia.error("INSERT INTO t (k, a) VALUES ('', 1)")


def test_delimited_keys(osmia):
    keys = ["p~1", "p~6", "q~7", "r~9", "x~1", "x~2", "x~2~more", "x~20", "xy~1"]
    hbase(*(f"put test_scratch {key} cf:parts 1" for key in keys))
    delimited = "ROW FORMAT DELIMITED COLLECTION ITEMS TERMINATED BY '~'"
    osmia.rows(scratch("k struct<a:string,b:string>, v int", ":key,cf:parts", row_format=delimited))
    counts = {"k.a = 'x'": 4, "k.a = 'x' AND k.b = '2'": 2, "k.a IN ('p', 'q') AND k.b >= '5'": 2}
    for condition, count in counts.items():
        query = f"SELECT * FROM t WHERE {condition}"
        assert len(osmia.rows(query)) == count
        assert (traffic(osmia, query).rows, traffic(osmia, query).calls) == (count, 1)


def test_keys_of_several_columns_get_and_skip(osmia):
    hbase("drop test_skip")
    properties = {
        "rowkey.columns": "site,n",
        "rowkey.column.lengths": "4,5",
        "column.families": "cf:(v)",
        "hbase.table.name": "test_skip",
    }
    osmia.rows(
        "CREATE TABLE t (n long, site string, v string) STORED AS HBASETABLE"
        f" TBLPROPERTIES ({listed(properties)});"
        f"INSERT INTO t SELECT n DIV 3 - 10, concat('s', n % 3), 'v' FROM {numbers(15000)}"
    )
    assert hbase("get test_skip s0\\x00\\x00-9999") == ["s0\\x00\\x00-9999\tcf:\tv"]
    plan = osmia.rows("EXPLAIN SELECT * FROM t WHERE site = 's1' AND n = 7")
    assert 'gets: "s1\\x00\\x0000007"' in map(str.strip, plan)
    query = "SELECT site, n FROM t WHERE n BETWEEN -1 AND 0"
    assert osmia.rows(query) == [f"s{site}\t{n}" for site in range(3) for n in (-1, 0)]
    assert any("skips" in line for line in osmia.rows(f"EXPLAIN {query}"))
    assert traffic(osmia, query).calls <= 10
    assert "does not fit" in osmia.error("INSERT INTO t VALUES (100000, 's', 'v')")
    osmia.rows("DROP TABLE t")


def test_versions_and_time(osmia):
    hbase("put test_scratch a cf:when x 1", "put test_scratch a cf:when y 2")
    hbase("put test_scratch a cf:when_too old 1", "put test_scratch b cf:when z 20")
    osmia.rows(
        scratch("k string, v string, w string, ts bigint", ":key,cf:when,cf:when_too,:timestamp")
    )
    assert osmia.rows("SET hbase.scan.versions=all; SELECT * FROM t") == [
        "a\ty\tNULL\t2",
        "a\tx\told\t1",
        "b\tz\tNULL\t20",
    ]
    assert osmia.rows("SET hbase.scan.as.of=1; SELECT * FROM t") == ["a\tx\told\t1"]
    assert osmia.rows("SELECT * FROM t WHERE ts BETWEEN 1 AND 2") == ["a\ty\told\t2"]
    assert osmia.rows("SELECT * FROM t WHERE ts = 1") == []
    assert osmia.rows("SELECT k FROM t WHERE ts >= 15") == ["b"]
    assert traffic(osmia, "SELECT k FROM t WHERE ts >= 15").rows == 1
    assert "shows its past" in osmia.error("SET hbase.scan.as.of=1; DELETE FROM t")


def test_salt_is_hidden_and_ranges_fan_out(osmia):
    hbase("drop test_salt")
    script = table("t", "k string, v int", ":key,cf:v", "test_salt", {"hbase.salt.buckets": 4}, "")
    script += "INSERT INTO t VALUES ('a', 1), ('b', 2), ('c', 3);"
    assert sorted(osmia.rows(script + "SELECT k FROM t WHERE k >= 'b'")) == ["b", "c"]
    assert traffic(osmia, "SELECT k FROM t WHERE k >= 'b'").regions == 4
    assert traffic(osmia, "SELECT k FROM t WHERE k = 'b'").regions == 1
    assert hbase("scan test_salt") == ["\\x00a\tcf:v\t1", "\\x01b\tcf:v\t2", "\\x02c\tcf:v\t3"]
    hbase("put test_salt \\x03a cf:v 1")
    assert "does not start with the salt" in osmia.error("SELECT * FROM t")
    osmia.rows("DROP TABLE t")


def test_changes_reach_the_very_row(osmia):
    hbase("put test_scratch 007 cf:change 1 9000000000000", "put test_scratch 007 whole:old 1")
    hbase("put test_scratch 007 whole:kept 2", "put test_scratch +8 cf:change 2 9000000000000")
    osmia.rows(
        scratch("k int, v int, m map<string,int>", ":key,cf:change,whole:")
        + "UPDATE t SET v = v + 10, m = map('kept', m['kept'] + 1, 'new', 5) WHERE k = 7;"
        + "DELETE FROM t WHERE k = 8"
    )
    assert cells("cf:change") == ["007\tcf:change\t11"]
    assert cells("whole:") == ["007\twhole:kept\t3", "007\twhole:new\t5"]


def test_an_update_keeps_the_rest_of_a_packed_cell(osmia):
    properties = {
        "rowkey.columns": "k,j",
        "rowkey.column.delimiter": "|",
        "column.families": "other:(a,b)",
        "column.family.other.delimiter": ",",
        "hbase.table.name": "test_scratch",
    }
    script = (
        "CREATE EXTERNAL TABLE t (k string, j int, a string, b int) STORED AS HBASETABLE"
        f" TBLPROPERTIES ({listed(properties)}); INSERT INTO t VALUES ('p', 1, 'x,y', 2);"
    )
    assert osmia.rows(script + "UPDATE t SET b = b + 1; SELECT * FROM t") == ["p\t1\tx,y\t3"]
    assert "holds rowkey.column.delimiter" in osmia.error("INSERT INTO t VALUES ('|', 1, 'a', 1)")


def test_avro_cells(osmia):
    inner = {"type": "long", "logicalType": "timestamp-millis"}
    record = {"type": "record", "name": "a", "fields": [{"name": "ts", "type": inner}]}
    schema = json.dumps(
        {"type": "record", "name": "cell", "fields": [{"name": "a", "type": record}]}
    )
    header = b"Obj\1\2\x16avro.schema" + varint(2 * len(schema)) + schema.encode() + b"\0"
    in_a_file = header + b"s" * 16 + b"\2\2\0" + b"s" * 16
    hbase(
        f"put test_scratch bare cf:avro {word(varint(2000))}", "put test_scratch cut cf:avro \\x80"
    )
    hbase(f"put test_scratch file cf:avro {word(in_a_file)}")
    properties = {"cf.avro.serialization.type": "avro", "cf.avro.avro.schema.literal": schema}
    script = scratch("k string, v struct<a:struct<ts:timestamp>>", ":key,cf:avro", properties)
    script += "INSERT INTO t SELECT 'own', v FROM t WHERE k = 'bare'; SELECT * FROM t"
    assert osmia.rows(script) == [
        'bare\t{"a":{"ts":"1970-01-01 00:00:01"}}',
        "cut\tNULL",
        'file\t{"a":{"ts":"1970-01-01 00:00:00"}}',
        'own\t{"a":{"ts":"1970-01-01 00:00:01"}}',
    ]


def test_a_table_that_reads_itself_sees_no_new_row(osmia):
    script = scratch("k int, v int", ":key#b,cf:itself", {"hbase.scan.cache": 100})
    script += f"INSERT INTO t SELECT n + 100, 1 FROM {numbers(5000)};"
    script += "INSERT INTO t SELECT k + 5000, v + 1 FROM t; SELECT count(*), max(v) FROM t"
    assert osmia.rows(script) == ["10000\t2"]


def test_a_long_scan_stays_right_where_its_rows_change_shape(osmia):
    """It goes on with whole families, or with one short cell, after what its first rows showed."""
    hbase("drop test_long", "create test_long cf")
    script = table("t", "k int, a int, b int", ":key#b,cf:a,cf:b", "test_long")
    script += "SET hive.hbase.bulk=true;"
    script += f"INSERT INTO t SELECT n, if(n < 99990, 1, NULL), 1 FROM {numbers(100000)}"
    osmia.rows(script)
    hbase("put test_long \\x01\\x00\\x00\\x00 cf:unmapped 1")
    assert osmia.rows("SELECT count(*) FROM t; SELECT count(*), sum(a), sum(b) FROM t") == [
        "100000",
        "100000\t99990\t100000",
    ]
    assert osmia.rows("SELECT count(*), count(a) FROM t") == ["100000\t99990"]
    one, both = (
        traffic(osmia, f"SELECT {cells} FROM t WHERE k BETWEEN 0 AND 90000")
        for cells in ("a", "a, b")
    )
    assert one.bytes < 0.6 * both.bytes


def test_create_takes_splits_and_family_options(osmia):
    hbase("drop test_options")
    options = {
        "hbase.table.splits": "100, -5",
        "hbase.family.compression": "gz",
        "hbase.family.b.encoding": "fast_diff",
        "hbase.family.b.versions": 3,
        "hbase.family.a.ttl": 86400,
    }
    create = table("t", "k int, a int, b int", ":key#b,a:x,b:x", "test_options", options, "")
    osmia.rows(create + "INSERT INTO t VALUES (1, 2, 3)")
    assert hbase("regions test_options") == ["", "\\x00\\x00\\x00d", "\\xFF\\xFF\\xFF\\xFB"]
    _, first, second = hbase("describe test_options")[0].split("{NAME")
    assert all(part in first for part in ("'GZ'", "TTL => '86400", "VERSIONS => '1'"))
    assert all(part in second for part in ("'GZ'", "'FAST_DIFF'", " VERSIONS => '3'"))
    assert "already exists" in osmia.error(create)
    assert osmia.rows("SELECT * FROM t") == ["1\t2\t3"]

    renamed = "ALTER TABLE t SET TBLPROPERTIES ('hbase.table.name' = 'test_letters'); DROP TABLE t"
    assert "was kept" in osmia.run("-e", renamed).stderr
    purged = table(
        "t", "k int, a int", ":key,a:x", "test_options", {"external.table.purge": "true"}
    )
    osmia.rows(purged + "DROP TABLE t")
    assert hbase("exists test_letters", "exists test_options") == ["true", "false"]


@pytest.mark.parametrize(
    ("mapping", "properties", "message"),
    [
        (":key", {}, 'add an entry such as "cf:v" for column "v"'),
        (":key,cf", {}, 'column "v" cannot be mapped to "cf"'),
        (":key,cf:", {}, "must be a MAP"),
        (":key,cf:v#x", {}, "wrong suffix"),
        (":key,:timestamp", {}, "must be a BIGINT or a TIMESTAMP"),
        (":key,nope:v", {}, 'has no column family "nope"'),
        (":key,cf:v", {"hbase.family.compression": "rar"}, "must be one of"),
    ],
)
def test_a_wrong_definition_is_refused(osmia, mapping, properties, message):
    assert message in osmia.error(
        table("t", "k int, v string", mapping, "test_letters", properties)
    )


def test_a_misspelt_property_is_noticed(osmia):
    create = table("t", "k int, v string", ":key,cf:v", "test_letters", {"hbase.scan.cahce": 1})
    assert "did you mean hbase.scan.cache?" in osmia.run("-e", create).stderr


def test_columns_are_proposed_from_a_sample(osmia):
    hbase("drop test_sample", "create test_sample cf,tags m")
    values = {"Age": "31", "price": "1.25", "zip": "007", "day": "2020-01-05", "raw": "\\x00" * 8}
    hbase(*(f"put test_sample a cf:{name} {value}" for name, value in values.items()))
    hbase("put test_sample z cf:price 10", "put test_sample z tags:a,b x")
    create = f"CREATE EXTERNAL TABLE test_sample STORED BY '{HANDLER}';"
    described = osmia.rows(create + "DESCRIBE test_sample")
    assert [line.split()[:2] for line in described] == [
        ["key", "string"],
        ["age", "bigint"],
        ["day", "date"],
        ["price", "decimal(38,2)"],
        ["raw", "bigint"],
        ["zip", "string"],
        ["tags", "map<string,string>"],
    ]
    assert osmia.rows("SELECT * FROM test_sample")[0] == "a\t31\t2020-01-05\t1.25\t0\t007\t{}"
