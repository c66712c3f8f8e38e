"""A snapshot, read from its files, gives what a scan of the live table gave."""

import os
import random
import struct
import time

import pytest
from conftest import SANITIZED
from hbase_tools import (
    CODECS,
    ENCODINGS,
    ON_CLUSTER,
    SMALL_BLOCKS,
    Proxy,
    answers,
    cluster,
    hbase,
    root_folder,
    run_folder,
    table,
    word,
)

SEED = int(os.environ.get("OSMIA_SEED", "1"))
HOUR_MS = 3_600_000
RULES = [
    "VERSIONS=3",
    "VERSIONS=1",
    "VERSIONS=3:TTL=36000",
    "VERSIONS=3:TTL=36000:MIN_VERSIONS=1",
    "VERSIONS=9:KEEP_DELETED_CELLS=TRUE",
]

on_hbase = pytest.mark.needs("hbase")


def random_changes(rng, name, keys, moments, count):
    """Every kind of marker, cells with a TTL of their own, and repeated timestamps."""
    for _ in range(count):
        place = f"{name} {rng.choice(keys)} f{rng.randrange(len(CODECS))}"
        qualifier = rng.choice(["", "a", "a", "ab", "b", "long_qualifier"])
        moment = rng.choice(moments)
        value = word(rng.choice(["same", "", "x" * rng.randrange(60), str(rng.random())]))
        life = rng.choice(["", "", "", "1", str(1000 * HOUR_MS), str(rng.randrange(10**9, 10**10))])
        yield rng.choice(
            [f"put {place}:{qualifier} {value} {moment} {life}"] * 12
            + [
                f"delete {place}{part} {moment} {only}"
                for part in ("", f":{qualifier}")
                for only in ("", "only")
            ]
        )


@pytest.mark.needs("hdfs", "hbase-cluster")
def test_random_histories(osmia):
    """On HDFS. Compactions are off, so markers, references and links stay in the files."""
    rng = random.Random(SEED)
    now = int(time.time() * 1000)
    moments = [now - hours * HOUR_MS for hours in (1, 2, 3, 4, 20, 30)]
    keys = [word(f"{rng.randrange(100):02}{'k' * rng.randrange(4)}") for _ in range(40)]
    families = [
        f"f{i}:COMPRESSION={codec}:DATA_BLOCK_ENCODING={ENCODINGS[(i + SEED) % len(ENCODINGS)]}"
        f":BLOCKSIZE=300:{RULES[(i + SEED // 5) % len(RULES)]}"
        for i, codec in enumerate(CODECS)
    ]
    options = (
        "@COMPACTION_ENABLED=false,@hfile.index.block.max.size=200,@hfile.index.block.min.entries=2"
    )
    cluster(
        "drop test_clone",
        "drop test_history",
        f"create test_history {','.join(families)},{SMALL_BLOCKS},{options}",
    )
    for _ in range(2):
        cluster(*random_changes(rng, "test_history", keys, moments, 700), "flush test_history")
    cluster("split test_history 50", *random_changes(rng, "test_history", keys, moments, 300))
    cluster("snapshot test_history test_history", "clone test_clone test_history")
    cluster(
        *random_changes(rng, "test_clone", keys, moments, 200), "snapshot test_clone test_clone"
    )

    maps = [f"m{i}" for i in range(len(CODECS))]
    columns = "k string, ts bigint, " + ", ".join(f"{name} map<string,string>" for name in maps)
    mapping = ":key,:timestamp," + ",".join(f"f{name[1:]}:" for name in maps)
    queries = [
        "SELECT * FROM whole",
        "SELECT k FROM whole",
        "SELECT k, m2 FROM whole WHERE k >= '3' AND k < '7' OR k > '9'",
        "SELECT count(*) FROM some",
        "SELECT k, a FROM some",
        "SELECT k, p FROM some",
        f"SET hbase.scan.as.of={moments[2]}; SELECT * FROM whole",
        "SET hbase.scan.as.of=; SET hbase.scan.versions=all; SELECT * FROM whole",
    ]
    asked = {"test_history": queries[-1:], "test_clone": queries}
    live = {}
    for name in asked:
        some = "k string, a string, b string, p map<string,string>"
        setup = f"{ON_CLUSTER} CREATE DATABASE {name}; USE {name};"
        setup += table("whole", columns, mapping, name) + table(
            "some", some, ":key,f0:a,f0:b,f1:a.*", name
        )
        live[name] = answers(osmia, asked[name], setup)
        assert len(live[name][-1]) > 100

    # This moves the first table's files to the archive.
    purged = table(
        "t", "k int, v int", ":key,f0:v", "test_history", {"external.table.purge": "true"}
    )
    osmia.rows(f"{ON_CLUSTER} {purged} DROP TABLE t")
    osmia.environment["HBASE_CONF_DIR"] = str(run_folder("hbase-cluster") / "conf")
    for name in asked:
        found = answers(osmia, asked[name], f"USE {name}; SET hive.hbase.snapshot.name={name};")
        for query, rows, right in zip(asked[name], found, live[name], strict=True):
            assert rows == right, f"{name} {query}"
        osmia.program = SANITIZED if SANITIZED.exists() else osmia.program


@pytest.fixture(scope="module")
def pair(service):
    service("hbase")
    hbase("drop test_other", "create test_other cf", "put test_other live cf:v 1")
    hbase("drop test_frozen", "create test_frozen cf,big:IS_MOB=true:MOB_THRESHOLD=1")
    hbase("put test_frozen a cf:v 1", "put test_frozen b cf:v 2", "put test_frozen b big:v large")
    hbase("snapshot test_frozen test_frozen", "put test_frozen c cf:v 3")
    return "".join(
        table(name, "k string, v int", ":key,cf:v", f"test_{name}") for name in ("frozen", "other")
    )


@on_hbase
def test_a_snapshot_takes_no_scan_and_applies_to_its_own_table(osmia, pair):
    osmia.rows(pair)
    named = "SET hive.hbase.snapshot.name=test_frozen;"
    with Proxy() as proxy:
        rows = osmia.rows(
            f"{proxy.setup} {named} SELECT * FROM frozen; SELECT count(*) FROM frozen"
        )
    assert rows == ["a\t1", "b\t2", "2"]
    assert not {"Scan", "Multi"} & set(proxy.calls)
    assert osmia.rows(f"{named} SELECT k FROM other") == ["live"]
    assert "shows its past" in osmia.error(f"{named} DELETE FROM frozen")
    assert 'no snapshot "nope"' in osmia.error(
        "SET hive.hbase.snapshot.name=nope; SELECT * FROM frozen"
    )
    mob = table("t", "k string, v string", ":key,big:v", "test_frozen")
    assert "uses MOB" in osmia.error(f"{mob} {named} SELECT * FROM t")


@on_hbase
def test_an_export_takes_and_deletes_its_own_snapshot(osmia, pair):
    osmia.rows(pair)
    export = "CREATE TABLE export STORED AS PARQUET AS "
    export += "SELECT a.k, b.v FROM frozen a JOIN frozen b ON a.k = b.k"
    with Proxy() as proxy:
        osmia.rows(f"{proxy.setup} SET osmia.hbase.snapshot.auto=true; {export}")
    assert not {"Scan", "Multi"} & set(proxy.calls)
    assert osmia.rows("SELECT * FROM export") == ["a\t1", "b\t2", "c\t3"]
    assert hbase("snapshots test_frozen") == ["test_frozen"]


@on_hbase
def test_version_2_and_damaged_files(osmia):
    """HBase 2 writes only version 3, so a file without tags is given the older trailer."""
    hbase("drop test_old", "create test_old cf")
    script = table("t", "k string, v int", ":key,cf:v", "test_old")
    script += f"SET hive.hbase.generatehfiles=true; SET hfile.family.path={osmia.folder}/old/cf;"
    osmia.rows(script + "INSERT INTO t VALUES ('a', 1), ('b', 2)")
    [(name, data)] = osmia.files("old").items()
    old = data[: -4096 + 208] + struct.pack(">I", 3 << 24 | 2)
    osmia.write(f"old/{name}", old)
    assert (
        len(
            hbase(
                f"load test_old {osmia.folder}/old", "snapshot test_old test_old", "scan test_old"
            )
        )
        == 2
    )

    # With a copy of the root folder, no server is needed.
    root = root_folder()
    [stored] = root.glob("data/default/test_old/*/cf/[0-9a-f]*")
    for path in root.glob(".hbase-snapshot/test_old/*"):
        osmia.write(f"root/{path.relative_to(root)}", path.read_bytes())
    query = f"SET hbase.rootdir={osmia.folder}/root; SET hbase.zookeeper.quorum=;"
    query += "SET hive.hbase.snapshot.name=test_old; SELECT * FROM t"
    assert "neither in" in osmia.error(query)
    copy = osmia.write(f"root/archive/{stored.relative_to(root)}", old)
    assert osmia.rows(query) == ["a\t1", "b\t2"]
    keys = table("u", "k string, v map<string,string>", ":key,cf:", "test_old")
    assert osmia.rows(query.replace("SELECT * FROM t", f"{keys} SELECT k FROM u")) == ["a", "b"]
    copy.write_bytes(old[:40] + b"\xff" + old[41:])
    assert "checksum is wrong" in osmia.error(query)
    copy.write_bytes(old[:-10])
    assert "not an HFile" in osmia.error(query)
