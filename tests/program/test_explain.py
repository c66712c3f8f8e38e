"""EXPLAIN shows what was pruned and pushed down."""

import pytest


@pytest.fixture
def explain(osmia):
    osmia.rows("""
        CREATE TABLE visits (url string, bytes int, agent string) PARTITIONED BY (day date);
        INSERT INTO visits VALUES ('a', 1, 'x', '2020-01-05'), ('b', 2, 'y', '2020-01-06'),
                                  ('c', 3, 'z', '2020-02-01');
        CREATE TABLE pages (url string, title string)""")
    return lambda statement: [line.strip() for line in osmia.rows(f"EXPLAIN {statement}")]


def test_columns_and_partitions_are_pruned(explain):
    lines = explain("SELECT url FROM visits WHERE month(day) = 1 AND bytes > 1")
    assert "columns: url, bytes, day" in lines
    assert "partitions: 2 of 3" in lines
    assert "Filter: bytes > 1" in lines


def test_a_filter_goes_below_a_join_and_to_its_other_side(explain):
    lines = explain("SELECT title FROM visits v JOIN pages p ON v.url = p.url WHERE p.url = 'a'")
    operators = [line.split()[0].rstrip(":") for line in lines if line[0].isupper()]
    assert operators == ["Join", "Filter", "Scan", "Filter", "Scan"]


def test_an_aggregate_is_split(explain):
    lines = explain("SELECT url, max(bytes) FROM visits GROUP BY url")
    assert [line.split(" by ")[0] for line in lines[:3]] == [
        "Aggregate",
        "Exchange",
        "Aggregate (partial)",
    ]


def test_only_analyze_runs_the_statement(osmia, explain):
    failing = "SELECT assert_true(bytes < 0) FROM visits"
    assert explain(failing)
    assert "assert" in osmia.error(f"EXPLAIN ANALYZE {failing}").lower()
    assert explain("INSERT INTO pages SELECT url, agent FROM visits")
    assert osmia.rows("SELECT count(*) FROM pages") == ["0"]
