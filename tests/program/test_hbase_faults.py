"""A scan gives each row whole and once, and a write loses nothing, whatever happens meanwhile."""

import random
import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import testbed
from hbase_tools import ON_CLUSTER, Proxy, cluster, hbase, numbers, table, traffic

ROW_COUNT = 6000
COLUMNS = "k string, a int, b string"
ROWS = f"SELECT lpad(n, 5, '0'), n, repeat('x', 100) FROM {numbers(ROW_COUNT)}"
EXPECTED = [f"{n:05}\t{n}\t{'x' * 100}" for n in range(ROW_COUNT)]
FAULTS = [
    "cut",
    "RegionTooBusyException",
    "CallQueueTooBigException",
    "NotServingRegionException",
    "UnknownScannerException",
    "quotas.RpcThrottlingException",
]

on_hbase = pytest.mark.needs("hbase")
on_cluster = pytest.mark.needs("hdfs", "hbase-cluster")


@pytest.fixture(scope="module")
def faulty(service):
    service("hbase")
    hbase("drop test_faults", "create test_faults a,b 02000 04000")
    return table("t", COLUMNS, ":key,a:a,b:b", "test_faults")


@on_hbase
def test_cuts_and_refusals_lose_and_repeat_nothing(osmia, faulty):
    rng = random.Random(1)
    osmia.rows(faulty)
    script = "SET hbase.scan.cache=300;"
    with Proxy(lambda number, _: rng.choice(FAULTS) if number % 2 else None) as proxy:
        osmia.rows(f"{proxy.setup} INSERT INTO t {ROWS}")
        assert osmia.rows(f"{proxy.setup} {script} SELECT * FROM t") == EXPECTED
        keys = ", ".join(f"'{n:05}'" for n in range(0, ROW_COUNT, 10))
        assert osmia.rows(f"{proxy.setup} SELECT * FROM t WHERE k IN ({keys})") == EXPECTED[::10]
    assert len(proxy.calls) > 40


@on_hbase
def test_a_row_larger_than_a_page_comes_whole(osmia, faulty):
    wide = table("t", "k string, m map<string,string>", ":key,b:wide.*", "test_faults")
    entries = f"SELECT concat('wide', n, ':', repeat('x', 20000)) AS entry FROM {numbers(300)}"
    osmia.rows(
        f"{wide} INSERT INTO t SELECT k, m FROM (SELECT str_to_map(concat_ws(',',"
        f" collect_list(entry))) AS m FROM ({entries}) e) s"
        " LATERAL VIEW explode(array('v', 'w')) l AS k"
    )
    with Proxy(lambda number, _: "cut" if number in (4, 8) else None) as proxy:
        assert osmia.rows(f"{proxy.setup} SELECT k, size(m) FROM t") == ["v\t300", "w\t300"]
    assert len(proxy.calls) > 8


@on_hbase
def test_a_retry_writes_no_second_version(osmia):
    hbase("drop test_retry", "create test_retry cf:VERSIONS=5")
    osmia.rows(table("t", "k string, v int", ":key,cf:v", "test_retry"))
    with Proxy(lambda number, _: {1: "cut", 2: "mute"}.get(number)) as proxy:
        osmia.rows(f"{proxy.setup} SET hbase.rpc.timeout=1000; INSERT INTO t VALUES ('a', 1)")
    assert len(proxy.calls) >= 3
    assert len(hbase("versions test_retry")) == 1


@on_hbase
def test_retries_end_and_say_what_was_written(osmia, faulty):
    osmia.rows(faulty)
    with Proxy(lambda number, _: "cut" if number > 1 else None) as proxy:
        patience = "SET hbase.client.operation.timeout=300;"
        error = osmia.error(f"{proxy.setup} {patience} INSERT INTO t {ROWS}")
    assert f"localhost:{proxy.server_port}" in error
    assert "gave up after" in error
    assert re.search(r"4000 were written, 2000 may have been", error)


@on_hbase
def test_a_silent_cluster_fails_soon(osmia, faulty):
    osmia.rows(faulty)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        settings = f"SET hbase.zookeeper.quorum={address}; SET osmia.hbase.connect.timeout=200;"
        assert f"{address} did not answer" in osmia.error(settings + "SELECT * FROM t")


@on_hbase
def test_the_byte_rate_and_the_scanners_are_limited(osmia, faulty):
    osmia.rows(f"{faulty} INSERT INTO t {ROWS}")
    byte_count = traffic(osmia, "SELECT * FROM t").bytes
    start = time.monotonic()
    rate = f"SET osmia.hbase.bytes.per.second={byte_count * 2};"
    assert osmia.rows(rate + "SELECT * FROM t") == EXPECTED
    assert time.monotonic() - start > 0.45
    with Proxy() as proxy:
        script = (
            "SET osmia.threads=3; SET osmia.hbase.scanners.per.server=1; SET hbase.scan.cache=99;"
        )
        assert osmia.rows(f"{proxy.setup} {script} SELECT * FROM t") == EXPECTED
    assert proxy.most_at_once == 1


@pytest.fixture(scope="module")
def moving(service):
    service("hdfs")
    service("hbase-cluster")
    cluster(
        "drop test_moving",
        "create test_moving a,b 03000",
        "drop test_copy",
        "create test_copy a,b 03000",
    )
    return (
        ON_CLUSTER
        + table("t", COLUMNS, ":key,a:a,b:b", "test_moving", {"hbase.scan.cache": 100})
        + table("copy", COLUMNS, ":key,a:a,b:b", "test_copy")
        + f"INSERT INTO t {ROWS};"
    )


def read_around(osmia, *disturbances):
    """The rows of a scan whose output is stalled while each disturbance runs."""
    script = f"{ON_CLUSTER} SET osmia.threads=1; SELECT * FROM t WHERE k < '02500' OR k >= '02500'"
    with osmia.start("-S", "-e", script) as process:
        rows = []
        for disturb in disturbances:
            rows += [process.stdout.readline() for _ in range(ROW_COUNT // 8)]
            disturb()
        rows += process.stdout.readlines()
        assert (process.wait(), process.stderr.read()) == (0, "")
    return [row[:-1] for row in rows]


def crash():
    testbed("run", "hbase-cluster", "crash")


@on_cluster
def test_a_scan_outlasts_its_lease_and_its_regions(osmia, moving):
    osmia.rows(moving)
    disturbances = [
        lambda: time.sleep(2),
        lambda: cluster("merge test_moving"),
        lambda: cluster("split test_moving 05000"),
        lambda: cluster("move test_moving 16021", "move test_moving 16031"),
    ]
    assert read_around(osmia, *disturbances) == EXPECTED


@on_cluster
def test_a_scan_and_a_write_outlast_a_restart(osmia, moving):
    osmia.rows(moving)
    cluster("move test_moving 16031", "move test_copy 16031")
    slowly = "SET osmia.hbase.bytes.per.second=400000;"
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(osmia.rows, f"{ON_CLUSTER} {slowly} INSERT INTO copy {ROWS}")
        while not cluster("get test_copy 00000") and not writing.done():
            time.sleep(0.02)
        assert read_around(osmia, crash) == EXPECTED
        writing.result()
    assert osmia.rows(ON_CLUSTER + "SELECT * FROM copy") == EXPECTED


@on_cluster
def test_a_write_outlasts_its_regions(osmia, moving):
    osmia.rows(moving)
    script = f"{ON_CLUSTER} SET osmia.hbase.bytes.per.second=300000; INSERT INTO copy"
    with ThreadPoolExecutor() as pool:
        writing = pool.submit(osmia.rows, f"{script} SELECT k, a + 1, b FROM t")
        cluster("merge test_copy", "move test_copy 16021", "split test_copy 05500")
        writing.result()
    assert osmia.rows(ON_CLUSTER + "SELECT count(*) FROM copy WHERE a = k + 1") == [str(ROW_COUNT)]


@on_cluster
def test_a_quota_slows_a_scan_down(osmia):
    cluster("drop test_quota", "create test_quota cf", "throttle test_quota 5")
    script = table("t", "k int, v int", ":key#b,cf:v", "test_quota", {"hbase.scan.cache": 1})
    osmia.rows(f"{ON_CLUSTER} {script} INSERT INTO t VALUES (1, 1), (2, 2), (3, 3), (4, 4)")
    seconds = 0
    for _ in range(100):
        start = time.monotonic()
        assert osmia.rows(ON_CLUSTER + "SELECT sum(v) FROM t;" * 3) == ["10"] * 3
        if (seconds := time.monotonic() - start) > 1:
            break
        time.sleep(0.1)
    assert seconds > 1
