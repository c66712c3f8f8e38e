"""Large statements are ordinary input, those past a limit are refused, and memory stays bounded."""

import pytest

TABLE = "CREATE TABLE t (k int, v string); INSERT INTO t VALUES (7, 'a'), (49999, 'b'), (-1, 'c');"
TERMS = range(50_000)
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
    assert osmia.rows(TABLE + query, "--hiveconf", way) == ["a", "b"]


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
    assert "deep" in osmia.error(statement)


def test_views_cannot_multiply_without_bound(osmia):
    doublings = ", ".join(
        f"t{n + 1} AS (SELECT * FROM t{n} UNION ALL SELECT * FROM t{n})" for n in range(60)
    )
    assert "200000 columns" in osmia.error(
        f"WITH t0 AS (SELECT 1 a), {doublings} SELECT count(*) FROM t60"
    )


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
