"""Bulk loads give the cells that puts give, and HBase's own client reads them."""

import signal
import threading

import pytest
from conftest import ROOT
from hbase_tools import (
    CODECS,
    ENCODINGS,
    ON_CLUSTER,
    SMALL_BLOCKS,
    Proxy,
    cluster,
    hbase,
    listed,
    numbers,
    root_folder,
    table,
)

pytestmark = pytest.mark.needs("hbase")

BULK = "SET hive.hbase.bulk=true;"
COLUMNS = "k string, v int"
ROWS = f"SELECT lpad(n * 7 % 1000, 3, '0'), n FROM {numbers(1000)}"
CELLS = sorted(f"{n * 7 % 1000:03}\tcf:v\t{n}" for n in range(1000))


def fresh(name, families="cf", splits=""):
    hbase(f"drop {name}", f"create {name} {families} {splits}")
    return table("t", COLUMNS, ":key,cf:v", name)


def staged(name):
    return list((root_folder() / "staging").glob(f"*__{name}__*"))


def test_the_example(osmia):
    assert osmia.rows("SOURCE load.hql", cwd=ROOT / "examples/events") == [
        '2024-03-01_0007_login\t["web","eu"]\t3',
        '2024-03-01_0007_search\t["web"]\t9',
        '2024-03-01_0012_login\t["phone","us"]\tNULL',
        '2024-03-02_0012_purchase\t["phone","us","gift"]\t5',
    ]


@pytest.mark.needs("hdfs", "hbase-cluster")
def test_every_encoding_and_codec_gives_the_cells_of_puts(osmia):
    """On HDFS, with sparse rows, maps, versions, repeated keys and a sort that spills."""
    families = [
        f"f{i}:COMPRESSION={codec}:DATA_BLOCK_ENCODING={ENCODINGS[i % len(ENCODINGS)]}"
        f":BLOOMFILTER={['ROW', 'ROWCOL', 'NONE'][i % 3]}:BLOCKSIZE=512:VERSIONS=3"
        for i, codec in enumerate(CODECS)
    ]
    maps = ", ".join(f"m{i} map<string,string>" for i in range(1, len(CODECS)))
    mapping = ":key,:timestamp,f0:a,f0:b," + ",".join(f"f{i}:" for i in range(1, len(CODECS)))
    entries = "map(concat('q', n % 3), repeat('x', n % 40 + 1), 'é', if(n % 5 = 0, NULL, n % 2))"
    rows = (
        f"SELECT concat(hash(n % 700) * 7919 % 100000, repeat('é', n % 700 % 3)), n % 4 * 300,"
        f" n, if(n % 2 = 0, NULL, repeat('y', 1500)){f', {entries}' * (len(CODECS) - 1)}"
        f" FROM {numbers(1500)}"
    )
    script = f"{ON_CLUSTER} SET osmia.memory.limit=16MB; SET osmia.threads=4;"
    for name, setting in (("test_by_puts", ""), ("test_in_bulk", BULK)):
        cluster(f"drop {name}", f"create {name} {','.join(families)},{SMALL_BLOCKS} 5")
        script += table(name, f"k string, ts bigint, a int, b string, {maps}", mapping, name)
        script += f"{setting} INSERT INTO {name} {rows};"
    osmia.rows(script)
    cells = cluster("versions test_by_puts")
    assert len(cells) > 9000
    assert cluster("versions test_in_bulk") == cells
    gets = [
        f"{cell.split()[0]} {column}" for cell in cells[::400] for column in ("", cell.split()[1])
    ]
    assert cluster(*(f"get test_in_bulk {get}" for get in gets)) == cluster(
        *(f"get test_by_puts {get}" for get in gets)
    )
    last = "SELECT * FROM {} ORDER BY k DESC LIMIT 300"
    assert osmia.rows(ON_CLUSTER + last.format("test_in_bulk")) == osmia.rows(
        ON_CLUSTER + last.format("test_by_puts")
    )
    assert cluster("compact test_in_bulk", "versions test_in_bulk") == cells


def test_a_file_with_index_leaves_and_bloom_chunks(osmia):
    script = fresh("test_large", f"cf:BLOCKSIZE=256,{SMALL_BLOCKS}") + BULK
    osmia.rows(f"{script} INSERT INTO t SELECT reverse(lpad(n, 6, '0')), n FROM {numbers(120000)}")
    keys = {f"{n:06}"[::-1]: n for n in range(0, 120000, 2999)}
    assert hbase(*(f"get test_large {key}" for key in keys)) == [
        f"{key}\tcf:v\t{n}" for key, n in keys.items()
    ]
    hbase("snapshot test_large test_large")
    query = "SELECT count(*), sum(v) FROM t WHERE k BETWEEN '3' AND '7' OR k = '999911';"
    live, stored = osmia.rows(f"{query} SET hive.hbase.snapshot.name=test_large; {query}")
    assert live == stored
    assert live.startswith("48001\t")


def test_a_new_table_of_packed_rows_and_a_load_over_old_cells(osmia):
    hbase("drop test_packed")
    properties = {
        "rowkey.columns": "n,s",
        "rowkey.column.lengths": "2,1",
        "column.families": "a:(v,w); b:=m",
        "hbase.table.name": "test_packed",
        "hbase.put.timestamp": 5,
    }
    script = f"{BULK} CREATE TABLE t STORED AS HBASETABLE TBLPROPERTIES ({listed(properties)}) AS"
    script += " SELECT stack(2, 7, 'z', 1, 2, map('p', 'q'), -1, 'a', 3, 4, map('r', 's'))"
    script += " AS (n, s, v, w, m);"
    script += "SET hive.hbase.bulk=false; INSERT INTO t SELECT 7, 'z', 0, 0, map('old', 'x');"
    osmia.rows(f"{script} {BULK} INSERT INTO t (n, s, v) VALUES (7, 'z', 8)")
    assert hbase("scan test_packed") == [
        "-9a\ta:\t3\\x014",
        "-9a\tb:r\ts",
        "07z\ta:\t8\\x01\\x5CN",
        "07z\tb:old\tx",
        "07z\tb:p\tq",
    ]


def test_a_split_and_a_lost_answer_meanwhile(osmia):
    osmia.rows(fresh("test_recut"))
    hbase("put test_recut 000 cf:v old", "flush test_recut")
    loads = []

    def meddle(_, method):
        loads.extend([method] if method == "BulkLoadHFile" else [])
        if loads == [method]:
            hbase("split test_recut 500")
        return "cut" if method == "BulkLoadHFile" and len(loads) == 2 else None

    with Proxy(meddle) as proxy:
        osmia.rows(f"{proxy.setup} {BULK} INSERT INTO t {ROWS}")
    assert len(loads) >= 4
    assert "Multi" not in proxy.calls
    assert hbase("scan test_recut") == CELLS
    assert not staged("test_recut")


def test_a_failed_or_killed_load_can_be_run_again(osmia):
    osmia.rows(fresh("test_again", splits="500"))
    statement = f"{BULK} SET osmia.threads=1; INSERT INTO t {ROWS}"
    with Proxy(lambda number, _: "DoNotRetryIOException" if number == 3 else None) as proxy:
        assert "500 were written, 0 may have been" in osmia.error(proxy.setup + statement)
    assert not staged("test_again")

    is_loading = threading.Event()

    def stall(_, method):
        if method == "BulkLoadHFile":
            is_loading.set()
            return "RegionTooBusyException"
        return None

    with Proxy(stall) as proxy, osmia.start("-e", proxy.setup + statement) as process:
        assert is_loading.wait(60)
        process.send_signal(signal.SIGKILL)
    assert staged("test_again")
    osmia.rows(statement)
    assert hbase("scan test_again") == CELLS
    assert not staged("test_again")


def test_bad_rows_fail_a_load_or_are_kept(osmia):
    osmia.rows(fresh("test_rejects"))
    insert = "INSERT INTO t VALUES ('a', 1), (NULL, 2), ('', 3), ('d', NULL), (NULL, 5)"
    assert 'in the row "NULL\t2"' in osmia.error(BULK + insert)
    allowed = (
        f"{BULK} SET osmia.hbase.bulk.rejected.file=bad.txt; SET osmia.hbase.bulk.max.rejected="
    )
    assert "more than 3 rows are bad" in osmia.error(f"{allowed}3; {insert}")
    assert hbase("scan test_rejects") == []
    report = osmia.run("-e", f"{allowed}4; {insert}").stderr
    assert "5 rows read, 1 written, 4 rejected" in report
    assert '2 had a NULL key, such as "NULL\t2"' in report
    assert '1 had nothing but a key, such as "d\tNULL"' in report
    assert (osmia.folder / "bad.txt").read_text() == "NULL\t2\n\t3\nd\tNULL\nNULL\t5\n"
    assert hbase("scan test_rejects") == ["a\tcf:v\t1"]


def test_a_replicated_family_is_refused(osmia):
    script = fresh("test_replicated", "cf:REPLICATION_SCOPE=1") + BULK
    assert "is replicated" in osmia.error(f"{script} INSERT INTO t {ROWS}")


def test_hives_two_ways_give_files_that_hbase_loads(osmia):
    script = fresh("test_generated", splits="500") + "SET hive.hbase.generatehfiles=true;"
    assert "hfile.family.path" in osmia.error(f"{script} INSERT INTO t {ROWS}")
    script = f"SET hive.hbase.generatehfiles=true; SET hfile.family.path={osmia.folder}/one/cf;"
    osmia.rows(f"{script} INSERT OVERWRITE TABLE t {ROWS}")
    assert [name[:3] for name in osmia.files("one")] == ["cf/", "cf/"]
    assert hbase("scan test_generated") == []
    assert hbase(f"load test_generated {osmia.folder}/one", "scan test_generated") == CELLS

    osmia.rows(
        "CREATE TABLE sorted (k string, w string) STORED AS"
        " INPUTFORMAT 'org.apache.hadoop.mapred.TextInputFormat'"
        " OUTPUTFORMAT 'org.apache.hadoop.hive.hbase.HiveHFileOutputFormat'"
        f" TBLPROPERTIES ('hfile.family.path' = '{osmia.folder}/other/cf');"
        "SET hfile.compression=gz;"
        "INSERT OVERWRITE TABLE sorted VALUES ('z', 'last'), ('0', 'first')"
    )
    cells = hbase(f"load test_generated {osmia.folder}/other", "scan test_generated")
    assert cells == ["0\tcf:w\tfirst", *CELLS, "z\tcf:w\tlast"]
