"""TPC-H and TPC-DS as a checkout of hortonworks/hive-testbench spells them, beside DuckDB."""

import math
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
from measure import Engine, Options, Osmia, Rows, clock, print_heading, print_row

SUITES = {"tpch": "ddl-tpch/bin_flat/alltables.sql", "tpcds": "ddl-tpcds/text/alltables.sql"}
TABLE = re.compile(r"create external table (?:if not exists )?(\w+)\s*\((.*?)\)\s*row format", re.S)

# What DuckDB spells otherwise.
RESPELLINGS = [
    (r"`", '"'),
    (r"([-+])\s*(\d+) days", r"\1 \2"),
    (r"\bjoin (q11_sum_tmp_cached|\(\s*select\s+cntrycode)", r"cross join \1"),
    (r"\b(year)\((\w+date)\)", r"\1(\2::date)"),
    # Summed twice on several threads, these doubles would not always equal their own maximum.
    (r"view ((?:if exists )?revenue_cached)", r"table \1"),
    (r"drop (view|table) (?!if)", r"drop \1 if exists "),
    (r" stored as orc", ""),
    (r"\)\s+at,", ') "at",'),
]


@dataclass
class Suite:
    name: str
    testbench: Path
    data: Path

    def tables(self) -> dict[str, dict[str, str]]:
        text = (self.testbench / SUITES[self.name]).read_text().lower()
        return {
            table: dict(re.findall(r"(\w+)\s+(\w+(?:\([\d, ]+\))?)", columns))
            for table, columns in TABLE.findall(text)
        }

    def queries(self) -> dict[int, list[str]]:
        """The statements of each query, by its number."""
        queries = {}
        for path in (self.testbench / f"sample-queries-{self.name}").glob("*query*.sql"):
            statements = re.sub(r"--.*", "", path.read_text()).split(";")
            number = int(path.stem.rpartition("query")[2])
            queries[number] = [each.strip() for each in statements if each.strip()]
        return dict(sorted(queries.items()))

    def duckdb_source(self, form: str, table: str) -> str:
        files = self.data / form / table / "*"
        if form == "parquet":
            return f"read_parquet('{files}')"
        columns = {**self.tables()[table], "line_end": "string"}
        return (
            f"(SELECT * EXCLUDE (line_end) FROM read_csv('{files}', delim = '|', header = false,"
            f" quote = '', auto_detect = false, columns = {columns}))"
        )

    def hive_definition(self, form: str, table: str) -> str:
        columns = ", ".join(map(" ".join, self.tables()[table].items()))
        storage = "ROW FORMAT DELIMITED FIELDS TERMINATED BY '|' NULL DEFINED AS ''"
        return (
            f"CREATE EXTERNAL TABLE {table} ({columns})"
            f" {storage if form == 'text' else 'STORED AS PARQUET'}"
            f" LOCATION '{self.data / form / table}'"
        )


def generate(suite: Suite, scale: str) -> None:
    """The Parquet files are DuckDB's own copies of the text."""
    generator = shutil.which("tpcgen-cli", path=Path(sys.executable).parent) or "tpcgen-cli"
    for table in suite.tables():
        parquet = suite.data / "parquet" / table / f"{table}.parquet"
        if parquet.exists():
            continue
        options = ["-s", scale, "--tables", table, "--overwrite", "--quiet"]
        subprocess.run(
            [generator, suite.name, *options, "-o", suite.data / "text" / table], check=True
        )
        parquet.parent.mkdir(parents=True, exist_ok=True)
        duckdb.execute(f"COPY (FROM {suite.duckdb_source('text', table)}) TO '{parquet}'")


def define_tables(osmia: Engine, suite: Suite, form: str) -> None:
    database = f"{suite.name}_{form}"
    definitions = [suite.hive_definition(form, table) for table in suite.tables()]
    osmia([f"CREATE DATABASE {database}", f"USE {database}", *definitions])


def open_duckdb(suite: Suite, form: str) -> Engine:
    connection = duckdb.connect()
    connection.execute("SET default_null_order = 'nulls_last_on_asc_first_on_desc'")
    for table in suite.tables():
        connection.execute(f"CREATE VIEW {table} AS FROM {suite.duckdb_source(form, table)}")

    def rows(statements: list[str]) -> Rows:
        result: list[tuple[object, ...]] = []
        with connection.cursor() as cursor:
            for statement in statements:
                for pattern, replacement in RESPELLINGS:
                    statement = re.sub(pattern, replacement, statement, flags=re.I)
                fetched = cursor.execute(statement).fetchall()
                result += [] if statement.lower().startswith(("create", "drop")) else fetched
        return result

    return rows


def values_agree(expected: object, actual: str) -> bool:
    """Hive rounds a quotient of decimals to its type's scale, where DuckDB gives a double."""
    if isinstance(expected, float) and actual != "NULL":
        last_place = 10.0 ** -max(len(actual.partition(".")[2]), 2)
        return math.isclose(expected, float(actual), rel_tol=1e-6, abs_tol=last_place)
    if expected is None or (isinstance(expected, float) and not math.isfinite(expected)):
        return actual == "NULL"
    return str(expected).rstrip() == actual.rstrip()


def sort_key(row: list[object]) -> list[str]:
    """Leaves out fractions, which the engines print differently, until the rest is equal."""
    texts = ["NULL" if value is None else str(value).rstrip() for value in row]
    fractions = [re.fullmatch(r"-?\d+\.\d+([eE][-+]?\d+)?", text) for text in texts]
    return [text for text, match in zip(texts, fractions, strict=True) if not match] + [
        f"{float(match[0]):020.1f}" for match in fractions if match
    ]


def rows_agree(expected: Rows, actual: Rows) -> bool:
    return len(expected) == len(actual) and all(
        len(left) == len(right) and all(map(values_agree, left, map(str, right)))
        for left, right in zip(expected, actual, strict=True)
    )


def agree_without_limit(statements: list[str], peer: Engine, osmia: Engine) -> bool:
    """Rows that tie under ORDER BY may come in any order, and either side of a LIMIT."""
    unlimited = [re.sub(r"limit \d+$", "", each, flags=re.I) for each in statements]
    expected, actual = (sorted(map(list, each(unlimited)), key=sort_key) for each in (peer, osmia))
    return rows_agree(expected, actual)


def timed(engine: Engine, statements: list[str]) -> tuple[Rows, float]:
    start = clock()
    return engine(statements), clock() - start


def run_suite(suite: Suite, form: str, ours: Engine, peer: Engine) -> tuple[float, float]:
    our_total = peer_total = 0.0
    for number, statements in suite.queries().items():
        name = f"{suite.name} {number} over {form}"
        if not Options.only.search(name):
            continue
        actual, our_time = timed(ours, statements)
        expected, peer_time = timed(peer, statements)
        print(f"{name}: {our_time:.2f} s, DuckDB {peer_time:.2f} s", file=sys.stderr)
        if not rows_agree(expected, actual) and not agree_without_limit(statements, peer, ours):
            raise SystemExit(f"{name}: the answers differ\n{expected[:5]}\n{actual[:5]}")
        our_total += our_time
        peer_total += peer_time
    return our_total, peer_total


def run(osmia: Osmia, folder: Path, testbench: Path, scale: str) -> None:
    """Each query runs once on each engine: the totals are of too many to need a median."""
    print_heading("Queries", "Files", "Osmia", "DuckDB", "Speed-up")
    for name in SUITES:
        suite = Suite(name, testbench, folder / f"testbench-{scale}" / name)
        generate(suite, scale)
        for form in ("text", "parquet"):
            with osmia.session() as engine:
                define_tables(engine, suite, form)
                ours, peer = run_suite(suite, form, engine, open_duckdb(suite, form))
            if ours:
                print_row(name, form, f"{ours:.1f} s", f"{peer:.1f} s", f"{peer / ours:.2f}x")
