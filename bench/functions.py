"""Each built-in function over a million rows of Parquet, beside DuckDB's equivalent."""

import re
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import duckdb
from measure import Options, Osmia, Rows, medians, print_heading, print_row, values_agree

ROW_COUNT = 1_000_000
CALLS = Path(__file__).with_name("functions.txt")
WORD = "['Alpha', 'bravo', 'charlie', 'Delta', 'echo', 'foxtrot', 'golf'][1 + n // {} % 7]"
# Each column's type in Hive, and its value in DuckDB for the scrambled row number n.
COLUMNS = {
    "i": ("int", "(n % 1000003)::int"),
    "j": ("int", "(1 + n % 19)::int"),
    "l": ("bigint", "n"),
    "x": ("double", "(1 + n % 1000003) / 1000004"),
    "y": ("double", "(1 + n % 999983) / 7"),
    "m": ("decimal(12,4)", "(n % 10000019 / 1000)::decimal(12,4)"),
    "b": ("boolean", "CASE WHEN n % 5 > 0 THEN n % 3 = 0 END"),
    "w": ("string", f"{WORD.format(1)} || n % 100003"),
    "s": ("string", f"concat_ws(' ', {WORD.format(1)}, n, {WORD.format(7)}, {WORD.format(49)})"),
    "digits": ("string", "(n % 1000003)::varchar"),
    "d": ("date", "DATE '1990-01-01' + (n % 14009)::int"),
    "t": ("timestamp", "TIMESTAMP '1990-01-01' + to_seconds(n % 1200000041)"),
    "stamp": ("string", "(TIMESTAMP '1990-01-01' + to_seconds(n % 1200000041))::varchar"),
    "url": ("string", "'https://host' || n % 997 || '.example/path/' || n || '?a=1&k=' || n % 13"),
    "js": ("string", """'{"id":' || n || ',"who":{"name":"n' || n % 997 || '"},"tags":[1,2]}'"""),
    "xml": ("string", "'<a><b>' || n % 997 || '</b><c>x</c></a>'"),
    "a": ("array<int>", "[n % 11, n % 7, n % 1009, n % 5]::int[]"),
    "words": ("array<string>", f"[{WORD.format(1)}, {WORD.format(7)}, {WORD.format(49)}]"),
}


def generate(folder: Path) -> None:
    if (folder / "rows.parquet").exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    values = ", ".join(f"{value} AS {name}" for name, (_, value) in COLUMNS.items())
    numbers = f"SELECT range * 2654435761 % 4294967291 AS n FROM range({ROW_COUNT})"
    duckdb.execute(
        f"COPY (SELECT {values} FROM ({numbers})) TO '{folder}/rows.parquet'"
        " (COMPRESSION uncompressed)"
    )


def listed_calls() -> Iterator[tuple[str, str, bool]]:
    """Our spelling, DuckDB's if it has one, and whether their answers must agree."""
    for line in CALLS.read_text().splitlines():
        if line and not line.startswith("#"):
            ours, *rest = re.split(r" +(==>|~~>) *", line)
            yield ours, rest[1] if rest else ours, "~~>" not in rest


def query(call: str) -> str:
    if call.startswith("SELECT"):
        return call
    if call.startswith("ALL "):
        return f"SELECT {call[4:]} FROM t"
    return f"SELECT max(v) FROM (SELECT {call} AS v FROM t) q"


def check_answer(call: str, expected: Rows, actual: Rows) -> None:
    theirs = expected[0][0]
    if not values_agree(str(theirs).lower() if isinstance(theirs, bool) else theirs, actual[0][0]):
        raise SystemExit(f"{call}: the answers differ\n{expected}\n{actual}")


def run(osmia: Osmia, folder: Path, runs: int) -> None:
    """The times include reading the arguments, and taking the greatest result."""
    data = folder / "functions"
    generate(data)
    peer = duckdb.connect()
    peer.execute(f"SET TimeZone = 'UTC'; CREATE VIEW t AS FROM '{data}/rows.parquet'")
    columns = ", ".join(f"{name} {kind}" for name, (kind, _) in COLUMNS.items())
    definition = (
        f"CREATE TEMPORARY EXTERNAL TABLE t ({columns}) STORED AS PARQUET LOCATION '{data}'"
    )
    speed_ups = []

    def peer_rows(text: str) -> Rows:
        return list(peer.execute(text).fetchall())

    print_heading("Call", "Osmia", "DuckDB", "Speed-up")
    with osmia.session() as rows:
        rows(["SET hive.local.time.zone=UTC", definition])
        for ours, theirs, must_agree in listed_calls():
            if not Options.only.search(ours):
                continue
            contenders = {"Osmia": partial(rows, [query(ours)])}
            if theirs:
                contenders["DuckDB"] = partial(peer_rows, query(theirs))
            if must_agree:
                check_answer(ours, contenders["DuckDB"](), contenders["Osmia"]())
            times = medians(contenders, runs)
            cells = [f"{1000 * taken:.0f} ms" for taken in times.values()]
            if theirs:
                speed_ups.append(times["DuckDB"] / times["Osmia"])
            label = f"`{ours}`".replace("|", "\\|")
            print_row(label, *cells, *([f"{speed_ups[-1]:.2f}x"] if theirs else ["", ""]))
    if speed_ups:
        print_row("geometric mean", "", "", f"{statistics.geometric_mean(speed_ups):.2f}x")
