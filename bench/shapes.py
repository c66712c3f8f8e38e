"""Data of unusual shapes and very small jobs, beside warm peers. DuckDB writes the files once."""

import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import chdb.session
import duckdb
import polars
from interfaces import Interface, open_interfaces
from measure import (
    Options,
    Osmia,
    Rows,
    check_agreement,
    medians,
    print_heading,
    print_race,
    print_row,
    race,
)

MANY = 10_000
# Each type's name in ClickHouse and in Polars.
TYPES = {
    "bigint": ("Nullable(Int64)", "Int64"),
    "double": ("Nullable(Float64)", "Float64"),
    "string": ("Nullable(String)", "String"),
}
STORAGE = {
    "tsv": "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'",
    "parquet": "STORED AS PARQUET",
    "json": "STORED AS JSONFILE",
}
TEXT_OPTIONS = "header false, delim '\t', nullstr '\\N'"


@dataclass
class Shape:
    name: str
    kind: str  # of file
    row_count: int
    columns: dict[str, tuple[str, str]]  # the type in Hive, and the value of row i in DuckDB
    query: str  # of the table t
    spellings: dict[str, str] = field(default_factory=dict)  # if set, only these peers run
    spread: str = ""  # over "files" or "partitions", by the column p

    @property
    def title(self) -> str:
        return f"{self.name}, {self.kind}"

    def folder(self, root: Path) -> Path:
        return root / f"{self.name.replace(' ', '_').replace(',', '')}_{self.kind}"

    def pattern(self, root: Path) -> str:
        return f"{self.folder(root)}/{'*/' if self.spread == 'partitions' else ''}*"

    def generate(self, root: Path) -> None:
        if self.folder(root).exists():
            return
        with tempfile.TemporaryDirectory(dir=root) as scratch:
            made = Path(scratch) / "made"
            values = [f"{value} AS {name}" for name, (_, value) in self.columns.items()]
            options = f"FORMAT csv, {TEXT_OPTIONS}" if self.kind == "tsv" else f"FORMAT {self.kind}"
            if self.spread:
                values.append(f"i * {MANY} // {self.row_count} AS p")
                options += ", PARTITION_BY p"
            else:
                made.mkdir()
            duckdb.sql(
                f"COPY (SELECT {', '.join(values)} FROM range({self.row_count}) t(i))"
                f" TO '{made if self.spread else made / 'rows'}' ({options})"
            )
            for part in list(made.iterdir()) if self.spread == "files" else []:
                next(part.iterdir()).rename(made / part.name.replace("p=", "part"))
                part.rmdir()
            made.rename(self.folder(root))

    def definition(self, root: Path) -> str:
        fields = ", ".join(f"{name} {kind}" for name, (kind, _) in self.columns.items())
        is_partitioned = self.spread == "partitions"
        return (
            f"DROP TABLE IF EXISTS t; CREATE EXTERNAL TABLE t ({fields})"
            f" {'PARTITIONED BY (p bigint)' if is_partitioned else ''} {STORAGE[self.kind]}"
            f" LOCATION '{self.folder(root)}'; {'MSCK REPAIR TABLE t' if is_partitioned else ''}"
        )

    def on_duckdb(self, root: Path) -> Rows:
        source = f"read_{self.kind}('{self.pattern(root)}')"
        if self.kind == "tsv":
            types = {name: kind for name, (kind, _) in self.columns.items()}
            source = (
                f"read_csv('{self.pattern(root)}', header = false, delim = '\t', nullstr = '\\N',"
                f" auto_detect = false, columns = {types})"
            )
        query = self.spellings.get("DuckDB", self.query)
        rows: Rows = duckdb.sql(query.replace("FROM t", f"FROM {source}")).fetchall()
        return rows

    def on_clickhouse(self, root: Path, session: chdb.session.Session) -> Rows:
        layout = {"parquet": "Parquet", "json": "JSONEachRow"}.get(self.kind)
        if not layout:
            fields = (f"{name} {TYPES[kind][0]}" for name, (kind, _) in self.columns.items())
            layout = f"TSV, '{', '.join(fields)}'"
        query = self.spellings.get("ClickHouse", self.query)
        query = query.replace("FROM t", f"FROM file('{self.pattern(root)}', {layout})")
        rows: Rows = json.loads(session.query(query, "JSONCompact").bytes())["data"]
        return rows

    def on_polars(self, root: Path) -> Rows:
        if self.kind == "parquet":
            frame = polars.scan_parquet(self.pattern(root), hive_partitioning=True)
        else:
            schema = {
                name: getattr(polars, TYPES[kind][1]) for name, (kind, _) in self.columns.items()
            }
            frame = polars.scan_csv(
                self.pattern(root),
                has_header=False,
                separator="\t",
                null_values="\\N",
                schema=schema,
            )
        query = polars.SQLContext(t=frame).execute(self.query)
        rows: Rows = query.collect(engine="streaming").rows()
        return rows


def number(seed: int) -> tuple[str, str]:
    return "bigint", f"(hash(i, {seed}) % 100000)::bigint"


def sparse(seed: int) -> tuple[str, str]:
    kind, value = number(seed) if seed % 2 else ("string", f"'value ' || hash(i, {seed}) % 1000000")
    return kind, f"if(hash(i + {seed} * 7919) % 100 < 80, NULL, {value})"


def totals(template: str, seeds: range) -> str:
    return ", ".join(f"{template.format(f'c{seed}')} AS s{seed}" for seed in seeds)


WORDS = "list_transform(range(1000), lambda j: left(md5((i * 1000 + j)::text), 3 + j % 5))"
ITEMS = (
    "list_transform(range(i % 7), lambda j: {'sku': 'sku' || hash(i, j) % 5000, 'n': j + i % 3})"
)
SMALL = {"a": number(0), "b": ("string", "'name ' || i % 977")}
SMALL_QUERY = "SELECT count(*) AS n, sum(a) AS total, max(b) AS name FROM t WHERE a > 10"
SHAPES = [
    *(
        shape
        for kind in ("tsv", "parquet")
        for shape in (
            Shape(
                "2,000 columns",
                kind,
                5000,
                {f"c{seed}": number(seed) for seed in range(2000)},
                f"SELECT {totals('sum({})', range(0, 2000, 4))} FROM t",
            ),
            Shape(
                "strings of 6 KB",
                kind,
                15_000,
                {"body": ("string", f"array_to_string({WORDS}, ' ')")},
                "SELECT count(*) AS n, sum(length(replace(upper(body), 'AB', ''))) AS letters"
                " FROM t WHERE body LIKE '%abcd%'",
            ),
            Shape(
                "four fifths NULL",
                kind,
                1_000_000,
                {f"c{seed}": sparse(seed) for seed in range(20)},
                f"SELECT {totals('sum({})', range(1, 20, 2))},"
                f" {totals('max({})', range(0, 20, 2))} FROM t",
            ),
            Shape("10,000 files", kind, 500_000, SMALL, SMALL_QUERY, spread="files"),
        )
    ),
    *(
        Shape(
            "lists of structs",
            kind,
            1_000_000,
            {
                "who": ("struct<id:bigint,city:string>", "{'id': i, 'city': 'city' || i % 50}"),
                "items": ("array<struct<sku:string,n:bigint>>", ITEMS),
            },
            "SELECT who.city, sum(item.n), max(item.sku) FROM t"
            " LATERAL VIEW explode(items) e AS item GROUP BY who.city ORDER BY 1",
            {
                "DuckDB": "SELECT who.city, sum(item.n), max(item.sku)"
                " FROM (SELECT who, unnest(items) AS item FROM t) GROUP BY 1 ORDER BY 1",
                "ClickHouse": "SELECT who.city, sum(item.n), max(item.sku) FROM t"
                " ARRAY JOIN items AS item GROUP BY 1 ORDER BY 1",
            },
        )
        for kind in ("json", "parquet")
    ),
    Shape(
        "10,000 partitions",
        "parquet",
        500_000,
        SMALL,
        "SELECT count(*) AS n, sum(a) AS total FROM t WHERE p % 10 <> 3",
        spread="partitions",
    ),
    Shape("10M rows", "tsv", 10_000_000, SMALL, SMALL_QUERY),
    Shape("10 rows", "tsv", 10, SMALL, SMALL_QUERY),
]


@dataclass
class Contest:
    osmia: Osmia
    root: Path
    runs: int
    interfaces: dict[str, Interface]
    session: chdb.session.Session = field(default_factory=chdb.session.Session)

    def read(self, shape: Shape) -> None:
        shape.generate(self.root)
        self.osmia.rows(shape.definition(self.root))
        peers: dict[str, Callable[[], Rows]] = {
            "DuckDB": partial(shape.on_duckdb, self.root),
            "ClickHouse": partial(shape.on_clickhouse, self.root, self.session),
            "Polars": partial(shape.on_polars, self.root),
        }
        peers = {name: peers[name] for name in shape.spellings or peers}
        times = race(partial(self.osmia.rows, shape.query), peers, self.runs)
        answer = self.osmia.rows(shape.query)
        others = {name: partial(run, shape.query) for name, run in self.interfaces.items()}
        for name, work in others.items():
            check_agreement(name, answer, work())
        print_race(
            [shape.title, *map("{:.4f} s".format, medians(others, self.runs).values())], *times
        )

    def run_script(self, scratch: Path) -> None:
        """Of the last shape's table."""
        queries = [f"SELECT count(*), {i} FROM t WHERE a > {i * 10}" for i in range(MANY)]
        (scratch / "script").write_text(";\n".join(queries))
        duckdb.sql(
            f"CREATE TEMPORARY VIEW t AS FROM read_csv('{SHAPES[-1].pattern(self.root)}',"
            " header = false, delim = '\t', auto_detect = false, columns = {a: bigint, b: string})"
        )
        ours: list[Sequence[object]] = []
        theirs: list[Sequence[object]] = []
        times = medians(
            {
                "Osmia": lambda: ours.extend(self.osmia.rows(f"SOURCE {scratch / 'script'}")),
                "DuckDB": lambda: theirs.extend(
                    duckdb.execute(each).fetchall()[0] for each in queries
                ),
            },
            1,
        )
        check_agreement("the script", theirs, ours)
        self.print_once("a script of 10,000 queries", times)

    def print_once(self, title: str, times: dict[str, float]) -> None:
        """For what only the command line runs."""
        print_race([title, *("" for _ in self.interfaces)], times.pop("Osmia"), times)

    def write_partitions(self, scratch: Path) -> None:
        """Only Osmia waits until the disk has the files."""
        rows = f"SELECT i AS a, i % {MANY} AS p FROM range({50 * MANY}) t(i) ORDER BY p"
        (scratch / "source").mkdir()
        duckdb.sql(f"COPY ({rows}) TO '{scratch}/source/rows' (FORMAT parquet)")
        self.osmia.rows(
            "CREATE EXTERNAL TABLE source (a bigint, p bigint) STORED AS PARQUET"
            f" LOCATION '{scratch}/source'; CREATE TABLE parts (a bigint) PARTITIONED BY (p bigint)"
        )
        copy = f"COPY (FROM read_parquet('{scratch}/source/rows')) TO '{scratch}/parts'"
        writers: dict[str, Callable[[], object]] = {
            "Osmia": partial(self.osmia.rows, "INSERT INTO parts SELECT * FROM source"),
            "DuckDB": partial(duckdb.sql, f"{copy} (FORMAT csv, PARTITION_BY p)"),
        }
        self.print_once("writing 10,000 partitions", medians(writers, 1))
        shutil.rmtree(scratch / "parts")

    def start(self) -> None:
        print_heading("A statement that needs no engine", "Osmia, the whole process")
        statements = ("SELECT 1", "SHOW TABLES", "DESCRIBE t", "SELECT * FROM t")
        works = {statement: partial(self.osmia.rows, statement) for statement in statements}
        for statement, taken in medians(works, 10 * self.runs).items():
            print_row(f"`{statement}`", f"{taken * 1000:.1f} ms")


def run(osmia: Osmia, folder: Path, runs: int) -> None:
    root = folder / "shapes"
    root.mkdir(parents=True, exist_ok=True)
    with open_interfaces(osmia, root) as interfaces, tempfile.TemporaryDirectory() as scratch:
        contest = Contest(osmia, root, runs, interfaces)
        print_heading("Shape", *interfaces, "Command line", "Peers", "Its ratio to the fastest")
        for shape in SHAPES:
            if shape is SHAPES[-1] or Options.only.search(shape.title):
                contest.read(shape)
        for name, work in (("script", contest.run_script), ("writing", contest.write_partitions)):
            if Options.only.search(name):
                work(Path(scratch))
        contest.start()
