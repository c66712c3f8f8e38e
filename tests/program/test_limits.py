"""Large statements are ordinary input, those past a limit are refused, and memory stays bounded."""

import contextlib
import socket
import threading

import pytest
from hbase_tools import table
from stores import cassandra_ddl

TABLE = "CREATE TABLE t (k int, v string); INSERT INTO t VALUES (7, 'a'), (49999, 'b'), (-1, 'c');"
TERMS = range(50_000)
MEMORY_CAP = ["prlimit", f"--data={700 << 20}"]
WAYS = ["osmia.execution.direct=true", "osmia.execution.direct=false"]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    "condition",
    [
        pytest.param(" OR ".join(f"k = {n}" for n in TERMS), id="or"),
        pytest.param(" OR ".join(f"(k = {n} AND v <> 'x{n}')" for n in TERMS), id="or of ands"),
        pytest.param(" AND ".join(f"k <> {-n - 1}" for n in TERMS), id="and"),
        pytest.param(f"k IN ({', '.join(map(str, TERMS))})", id="in"),
        pytest.param(f"CASE k {' '.join(f'WHEN {n} THEN 1' for n in TERMS)} END = 1", id="case"),
    ],
)
def test_a_generated_condition(osmia, condition, way):
    query = f"SELECT v FROM t WHERE {condition} ORDER BY v"
    assert osmia.rows(
        "SET osmia.threads=2;" + TABLE + query, "--hiveconf", way, wrapper=MEMORY_CAP
    ) == ["a", "b"]


def test_a_generated_list_of_rows(osmia):
    rows = ", ".join(f"({n}, 'v{n}')" for n in TERMS)
    script = f"CREATE TABLE t (k int, v string); INSERT INTO t VALUES {rows};"
    assert osmia.rows(script + "SELECT count(*), max(v) FROM t") == ["50000\tv9999"]


@pytest.mark.parametrize(
    "statement",
    [
        pytest.param("SELECT " + "(" * 100_000 + "1" + ")" * 100_000, id="parentheses"),
        pytest.param("SELECT " + "NOT " * 100_000 + "true", id="not"),
        pytest.param("SELECT " + "1 + " * 100_000 + "1", id="sum"),
        pytest.param("SELECT * FROM (" * 100_000 + "SELECT 1" + ") t" * 100_000, id="subqueries"),
        pytest.param(f"CREATE TABLE t (a {'array<' * 100_000}int{'>' * 100_000})", id="type"),
    ],
)
def test_deep_nesting_is_refused(osmia, statement):
    assert "deep" in osmia.error(statement, wrapper=MEMORY_CAP)


def test_views_cannot_multiply_without_bound(osmia):
    doublings = ", ".join(
        f"t{n + 1} AS (SELECT * FROM t{n} UNION ALL SELECT * FROM t{n})" for n in range(60)
    )
    assert "200000 columns" in osmia.error(
        f"WITH t0 AS (SELECT 1 a), {doublings} SELECT count(*) FROM t60", wrapper=MEMORY_CAP
    )


def doubling(first, step, last):
    return first + "".join(step.format(n, n + 1) for n in range(40)) + last


# Each makes its statement only when it runs, since some are large.
PAST_A_LIMIT = {
    "statement": (lambda: f"SELECT '{'x' * (65 << 20)}'", "64 MiB"),
    "variables": (
        lambda: doubling("SET hivevar:v0=x;", "SET hivevar:v{1}=${{v{0}}}${{v{0}}};", "SELECT 1"),
        "64 MiB",
    ),
    "macros": (
        lambda: doubling(
            "CREATE TEMPORARY MACRO m0(x double) x + rand();",
            "CREATE TEMPORARY MACRO m{1}(x double) m{0}(x) + m{0}(x + 1);",
            "SELECT m40(1)",
        ),
        "20000000 parts",
    ),
    "columns": (
        lambda: f"CREATE TABLE t ({', '.join(f'c{n} int' for n in TERMS)})",
        "20000",
    ),
    "inserts": (lambda: TABLE + "FROM t" + " INSERT INTO t SELECT *" * 1001, "1000"),
    "cube": (
        lambda: (
            TABLE + f"SELECT 1 FROM t GROUP BY CUBE ({', '.join(f'k + {n}' for n in range(30))})"
        ),
        "12",
    ),
    "repeat": (lambda: "SELECT repeat('abc', 1000000000)", "limit of 1073741824 bytes"),
    "space": (lambda: "SELECT space(2000000000)", "limit of 1073741824 bytes"),
    "pad": (lambda: "SELECT lpad('a', 2000000000, 'b')", "limit of 1073741824 bytes"),
    "match": (lambda: "SELECT concat(repeat('a', 60), '!b') RLIKE '^(a|aa)+b'", "too much work"),
    "source": (lambda: "SOURCE itself", "32"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused_within_little_memory(osmia, name):
    make_statement, cause = PAST_A_LIMIT[name]
    osmia.write("itself", "SOURCE itself")
    assert cause in osmia.error("SET osmia.threads=2;" + make_statement(), wrapper=MEMORY_CAP)


@pytest.mark.parametrize(
    ("script", "reply", "cause"),
    [
        (cassandra_ddl("t", "k int", "t", host="127.0.0.1", port="{}"), b"\x84\0\0\0\2", "limit"),
        (
            "SET hbase.zookeeper.quorum=127.0.0.1:{}; SET osmia.hbase.connect.timeout=200;"
            + table("t", "k int, v int", ":key,f:v", "t"),
            b"",
            "is not ZooKeeper",
        ),
        (
            "SET hive.metastore.uris=thrift://127.0.0.1:{};"
            " SET hive.metastore.thrift.framed.transport.enabled=true; SHOW TABLES",
            b"",
            "does not answer as",
        ),
    ],
    ids=["cassandra", "zookeeper", "metastore"],
)
def test_a_reply_that_is_too_long_is_refused(osmia, script, reply, cause):
    def answer():
        with contextlib.suppress(OSError):
            while client := listener.accept()[0]:
                client.recv(1000)
                client.sendall(reply + (2 << 30).to_bytes(4, "big"))

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        assert cause in osmia.error(script.format(listener.getsockname()[1]), wrapper=MEMORY_CAP)
        listener.shutdown(socket.SHUT_RDWR)


ROWS = 2_000_000


@pytest.fixture(scope="module")
def numbers(tmp_path_factory):
    """About 220 MB, in which every key is distinct."""
    folder = tmp_path_factory.mktemp("numbers")
    with (folder / "rows").open("w") as file:
        file.writelines(f"{n}\x01{n * 7919 % ROWS:0100}\n" for n in range(ROWS))
    yield f"CREATE EXTERNAL TABLE n (k bigint, v string) LOCATION '{folder}';"
    (folder / "rows").unlink()


@pytest.mark.parametrize(
    ("query", "answer", "most_megabytes"),
    [
        ("SELECT sum(length(v)) FROM n WHERE k >= 0", f"{ROWS * 100}", 60),
        ("SELECT count(*) FROM (SELECT v, count(*) c FROM n GROUP BY v) g WHERE c = 1", ROWS, 300),
        ("SELECT count(*), max(a.k - b.k) FROM n a JOIN n b ON a.v = b.v", f"{ROWS}\t0", 300),
        (f"SELECT int(v) FROM n ORDER BY v LIMIT {ROWS - 1}, 5", ROWS - 1, 300),
    ],
    ids=["scan", "group", "join", "sort"],
)
def test_work_larger_than_memory(osmia, numbers, query, answer, most_megabytes):
    settings = "SET osmia.threads=2; SET osmia.memory.limit=150MB;"
    output, peak_megabytes = osmia.measure(settings + numbers + query)
    assert output == f"{answer}\n"
    assert peak_megabytes < most_megabytes
    assert not list(osmia.temporary.iterdir())


def test_work_spills_before_it_meets_a_cap_on_memory(osmia, numbers):
    query = "SELECT count(*) FROM n a JOIN (SELECT DISTINCT v FROM n) b ON a.v = b.v"
    cap = ["prlimit", f"--data={400 << 20}"]
    assert osmia.rows(f"SET osmia.threads=2; {numbers} {query}", wrapper=cap) == [str(ROWS)]
