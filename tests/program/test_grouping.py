"""Groups that are many enough to be given up early, dealt among threads and rolled up."""

from collections import Counter

import pytest

ROW_COUNT = 200_000


@pytest.fixture
def rows(osmia):
    """Defines the table t, and gives its rows. Few rows share their column `many`."""
    rows = [
        (
            number * 7919 % 190_000,
            None if number % 11 == 0 else f"a long word {number % 300}",
            number,
        )
        for number in range(ROW_COUNT)
    ]
    lines = ("\x01".join("\\N" if cell is None else str(cell) for cell in row) for row in rows)
    path = osmia.write("t/rows", "".join(f"{line}\n" for line in lines))
    osmia.rows(f"CREATE EXTERNAL TABLE t (many int, word string, n int) LOCATION '{path.parent}'")
    return rows


def answer(osmia, query, threads):
    return sorted(osmia.rows(f"SET osmia.threads={threads}; SET osmia.split.bytes=300000; {query}"))


def lines(totals):
    return sorted(
        "\t".join("NULL" if cell is None else str(cell) for cell in (*keys, total))
        for keys, total in totals.items()
    )


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("total", ["sum(n)", "sum(DISTINCT n)"])
def test_many_groups(osmia, rows, total, threads):
    totals = Counter()
    for many, word, number in rows:
        totals[many, word] += number
    query = f"SELECT many, word, {total} FROM t GROUP BY many, word"
    assert answer(osmia, query, threads) == lines(totals)


def test_many_groups_keep_the_order_of_their_rows(osmia, rows):
    firsts = {(many,): number for many, _, number in reversed(rows)}
    query = "SELECT many, collect_list(n)[0] FROM t GROUP BY many"
    assert answer(osmia, query, 3) == lines(firsts)


def test_cube(osmia, rows):
    totals = Counter()
    for many, word, number in rows:
        for keys in (many, word, 0), (many, None, 1), (None, word, 2), (None, None, 3):
            totals[keys] += number
    query = "SELECT many, word, grouping__id, sum(n) FROM t GROUP BY CUBE (many, word)"
    assert answer(osmia, query, 3) == lines(totals)


def test_keys_of_a_join_filter_each_branch_of_a_union(osmia, rows):
    query = """SELECT u.k, count(*)
        FROM (SELECT n, many AS k FROM t UNION ALL SELECT many, n FROM t) u
        JOIN (SELECT explode(array(5, 7919, 195000, -1)) AS k) wanted ON u.k = wanted.k
        GROUP BY u.k"""
    keys = (key for many, _, number in rows for key in (many, number))
    assert answer(osmia, query, 3) == lines(
        Counter((key,) for key in keys if key in (5, 7919, 195000))
    )
