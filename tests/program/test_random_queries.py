"""Seeded random queries, whose answers must be SQLite's however the plan is run.

The queries keep to what both dialects mean alike: small integers, ASCII strings and NULLs.
"""

import os
import random
import sqlite3

import pytest
from conftest import SANITIZED

SEEDS = range(int(os.environ.get("OSMIA_SEEDS", "3")))
QUERY_COUNT = 120
TABLE_SIZES = {"empty": 0, "tiny": 5, "small": 40, "medium": 300}
WORDS = ["", "a", "ab", "b", "a rather long string", "a rather long strand"]
MARK = "@@"


class Queries:
    """Every relation has the columns a and b, which are integers, and s, which is a string."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.alias_count = 0

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def rows(self, count):
        def maybe(value):
            return None if self.random.random() < 0.15 else value

        return [
            (
                maybe(self.random.randint(-3, 3 + count // 4)),
                maybe(self.random.randint(0, 5)),
                maybe(self.random.choice(WORDS)),
            )
            for _ in range(count)
        ]

    def number(self, aliases, depth=2):
        column = f"{self.pick(*aliases)}.{self.pick('a', 'b')}"
        if not depth or self.random.random() < 0.6:
            return column
        other = self.number(aliases, depth - 1)
        return self.pick(
            f"({column} {self.pick('+', '-', '*')} {other})",
            f"({other} + {self.random.randint(1, 3)})",
            f"coalesce({column}, {other}, 0)",
            f"length({self.pick(*aliases)}.s)",
            lambda: f"CASE WHEN {self.condition(aliases, 0)} THEN {other} END",
        )

    def condition(self, aliases, depth=2):
        value = self.number(aliases, depth)
        text = f"{self.pick(*aliases)}.s"
        operator = self.pick("=", "=", "<", "<=", ">", ">=", "<>")
        constant = self.random.randint(-1, 5)
        if depth and self.random.random() < 0.4:
            left, right = (self.condition(aliases, depth - 1) for _ in range(2))
            return self.pick(f"({left} AND {right})", f"({left} OR {right})", f"(NOT ({left}))")
        return self.pick(
            f"{value} {operator} {constant}",
            f"{value} {operator} {self.number(aliases, 0)}",
            f"{value} IS {self.pick('', 'NOT ')}NULL",
            f"{value} {self.pick('', 'NOT ')}IN ({constant}, 2{self.pick('', ', NULL')})",
            f"{value} BETWEEN {constant} AND 4",
            f"{text} {operator} '{self.pick(*WORDS)}'",
            f"{text} LIKE '{self.pick('a%', '%b', '%long%', '_')}'",
        )

    def subquery_condition(self, aliases, depth):
        inner, source = self.source(depth - 1)
        where = self.pick(
            self.condition([inner], 1), f"{inner}.b = {self.number(aliases, 0)}", "1 = 1"
        )
        rest = f"FROM {source} WHERE {where}"
        value = self.number(aliases, 1)
        negation = self.pick("", "", "NOT ")
        return self.pick(
            f"{value} {negation}IN (SELECT {self.number([inner], 1)} {rest})",
            f"{negation}EXISTS (SELECT 1 {rest})",
            f"{value} > (SELECT {self.pick('min', 'max', 'count')}({inner}.b) {rest})",
        )

    def source(self, depth):
        self.alias_count += 1
        alias = f"t{self.alias_count}"
        if depth > 0 and self.random.random() < 0.4:
            return alias, f"({self.query(depth - 1)}) {alias}"
        return alias, f"{self.pick(*TABLE_SIZES, 'small', 'tiny', 'medium')} {alias}"

    def joined(self, depth):
        alias, text = self.source(depth)
        aliases = [alias]
        for _ in range(self.pick(0, 0, 1, 1, 2)):
            alias, source = self.source(depth)
            on = f"{self.pick(*aliases)}.a = {self.pick(f'{alias}.a', self.number([alias], 1))}"
            aliases.append(alias)
            on += self.pick("", "", f" AND {aliases[0]}.s = {alias}.s")
            on += self.pick("", "", f" AND {self.condition(aliases, 1)}")
            text += f" {self.pick('', '', 'LEFT', 'LEFT', 'RIGHT', 'FULL')} JOIN {source} ON {on}"
        conditions = [self.condition(aliases) for _ in range(self.pick(0, 1, 1))]
        if depth > 0 and self.random.random() < 0.3:
            conditions.append(self.subquery_condition(aliases, depth))
        return aliases, f"FROM {text} WHERE {' AND '.join(conditions) or '1 = 1'}"

    def aggregate(self, aliases):
        name = self.pick("sum", "min", "max", "count")
        return f"{name}({self.pick('', '', 'DISTINCT ')}{self.number(aliases, 1)})"

    def window(self, aliases):
        call = self.pick("rank()", "dense_rank()", f"sum({self.number(aliases, 0)})", "count(*)")
        return f"{call} OVER (PARTITION BY {aliases[0]}.b ORDER BY {aliases[-1]}.a NULLS LAST)"

    def select(self, depth):
        aliases, rest = self.joined(depth)
        a, b, s = self.number(aliases), self.number(aliases), f"{self.pick(*aliases)}.s"
        total = self.aggregate(aliases)
        having = self.pick("", f" HAVING {self.aggregate(aliases)} > 1")
        return self.pick(
            f"SELECT {a} AS a, {b} AS b, {s} AS s {rest}",
            f"SELECT DISTINCT {a} AS a, {b} AS b, {s} AS s {rest}",
            f"SELECT {a} AS a, {total} AS b, {s} AS s {rest} GROUP BY {a}, {s}{having}",
            f"SELECT {a} AS a, {total} AS b, min({s}) AS s {rest} GROUP BY {a}",
            f"SELECT count(*) AS a, {total} AS b, max({s}) AS s {rest}",
            f"SELECT {a} AS a, {self.window(aliases)} AS b, {s} AS s {rest}",
        )

    def query(self, depth):
        query = self.select(depth)
        if self.random.random() < 0.2:
            operator = self.pick("UNION ALL", "UNION", "INTERSECT", "EXCEPT")
            query += f" {operator} {self.select(depth - 1)}"
        if self.random.random() < 0.2:
            order = f"1 {self.pick('', 'DESC')} NULLS FIRST, 2 NULLS LAST, 3 NULLS LAST"
            query += f" ORDER BY {order} LIMIT {self.pick(1, 7, 50)} OFFSET {self.pick(0, 0, 2)}"
        return query


def literal(value):
    return "NULL" if value is None else repr(value)


def prepare(seed):
    """Returns a script that makes the tables, and the queries with SQLite's answers."""
    queries = Queries(seed)
    reference = sqlite3.connect(":memory:")
    script = ""
    for name, count in TABLE_SIZES.items():
        script += f"CREATE TABLE {name} (a bigint, b bigint, s varchar(99));\n"
        rows = ", ".join(f"({', '.join(map(literal, row))})" for row in queries.rows(count))
        script += f"INSERT INTO {name} VALUES {rows};\n" if count else ""
    reference.executescript(script)
    answers = {}
    for _ in range(QUERY_COUNT):
        query = queries.query(2)
        rows = reference.execute(query).fetchall()
        answers[query] = ["\t".join("NULL" if v is None else str(v) for v in row) for row in rows]
    return script, answers


def compare(osmia, seed, settings):
    script, answers = prepare(seed)
    script += "".join(f"SET {setting};" for setting in settings)
    lines = iter(osmia.rows(script + "".join(f"{query};SELECT '{MARK}';" for query in answers)))
    for query, expected in answers.items():
        assert sorted(iter(lines.__next__, MARK)) == sorted(expected), query


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "settings",
    [[], ["osmia.execution.direct=false", "osmia.plan.serialize=true"], ["osmia.split.bytes=500"]],
    ids=["default", "engine", "splits"],
)
def test_answers_are_sqlites(osmia, seed, settings):
    compare(osmia, seed, settings)


def test_answers_sanitized(osmia):
    osmia.program = SANITIZED
    compare(osmia, len(SEEDS), ["osmia.split.bytes=500"])
