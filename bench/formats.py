"""Reading and writing each file format beside its peers, on a narrow table and a wide one.

No file that is read is Osmia's own: a peer or Hive writes it once, and it is kept. A read sums two
columns, or every column: a string's length in characters, and a date's year. A write converts a
plain Parquet file. Only Osmia waits until the disk has what it wrote.
"""

import json
import subprocess
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import chdb.session
import duckdb
import polars
import pyarrow.compute
import pyarrow.orc
import pyarrow.parquet
from measure import (
    TESTBED,
    Options,
    Osmia,
    Rows,
    check_agreement,
    print_heading,
    print_race,
    race,
)

# Each kind of column: its type in ClickHouse and Polars, and its values in DuckDB.
KINDS = {
    "bigint": ("Int64", "Int64", "(hash(i, {0}) % 100000000)::bigint"),
    "double": ("Float64", "Float64", "(hash(i, {0}) % 10000000) / 100"),
    "string": (
        "String",
        "String",
        "['pending', 'shipped', 'on hold, by request'][(hash(i, {0}) % 3)::int + 1] ||"
        " if({0} % 2, '', ' ' || hash(i) % 1000000)",
    ),
    "date": ("Date32", "Date", "DATE '2015-01-01' + (hash(i, {0}) % 3000)::int"),
    "int": ("Int32", "Int32", "(hash(i, {0}) % 1000)::int"),
}
SHAPES = {"narrow": (5, 2_000_000), "wide": (100, 100_000)}
SERDES = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2"
COMPRESS = (
    "SET hive.exec.compress.output=true; SET"
    " mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.GzipCodec;"
)


@dataclass
class Format:
    file: str
    clause: str
    peers: tuple[str, ...]  # with none, Hive is the peer
    duckdb_options: str = ""
    clickhouse_name: str = ""
    settings: str = ""
    is_from_hive: bool = False


HIVE_FILE = "000000_0"
TEXT_PEERS = ("Polars", "DuckDB", "ClickHouse")
FORMATS = {
    "CSV": Format(
        "rows.csv",
        f"{SERDES}.OpenCSVSerde' WITH SERDEPROPERTIES ('applyQuotesToAll'='false')",
        TEXT_PEERS,
        "HEADER false",
        "CSV",
    ),
    "JSON": Format("rows.json", "STORED AS JSONFILE", TEXT_PEERS, "FORMAT json", "JSONEachRow"),
    "gzip text": Format(
        "rows.tsv.gz",
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'",
        TEXT_PEERS,
        "HEADER false, DELIMITER '\t'",
        "TSV",
        COMPRESS,
    ),
    "ORC": Format("rows.orc", "STORED AS ORC", ("ClickHouse", "pyarrow"), clickhouse_name="ORC"),
    "Parquet": Format(
        "rows.parquet",
        "STORED AS PARQUET",
        ("DuckDB",),
        "FORMAT parquet",
        settings="SET parquet.compression=SNAPPY;",
    ),
    "plain Parquet": Format(
        "rows.parquet", "STORED AS PARQUET", ("DuckDB",), "FORMAT parquet, COMPRESSION uncompressed"
    ),
    "SequenceFile": Format(HIVE_FILE, "STORED AS SEQUENCEFILE", (), is_from_hive=True),
    "RCFile": Format(HIVE_FILE, "STORED AS RCFILE", (), is_from_hive=True),
    "regex log": Format("rows.log", "", (), "HEADER false, DELIMITER '|'"),
}
FORMATS |= {
    f"{kind} by Hive": replace(FORMATS[kind], file=HIVE_FILE, is_from_hive=True)
    for kind in ("ORC", "Parquet")
}


@dataclass
class Table:
    shape: str
    kind: str
    folder: Path

    @property
    def format(self) -> Format:
        return FORMATS[self.kind]

    @property
    def name(self) -> str:
        return f"{self.shape}_{self.kind.replace(' ', '_').lower()}"

    @property
    def columns(self) -> dict[str, str]:
        return {f"c{i}": list(KINDS)[i % len(KINDS)] for i in range(SHAPES[self.shape][0])}

    @property
    def path(self) -> Path:
        return self.folder / self.name / self.format.file

    @property
    def source(self) -> "Table":
        return Table(self.shape, "plain Parquet", self.folder)

    @property
    def reads(self) -> dict[str, list[str]]:
        few = {"read 2 columns": ["c1", "c4"]} if self.format.peers else {}
        return few | {"read all": list(self.columns)}

    @property
    def is_written(self) -> bool:
        return bool(self.format.clause) and not self.kind.endswith("by Hive")

    def fill(self, name: str) -> str:
        """Statements that write the rows to the table of that name."""
        return (
            f"{self.format.settings} INSERT OVERWRITE TABLE {name} SELECT * FROM {self.source.name}"
        )

    def definitions(self, scratch: Path) -> str:
        """Of this table, its source, and a table `written` of its kind."""
        return (
            self.source.definition(self.source.name, self.source.path.parent)
            + self.definition(self.name, self.path.parent)
            + self.definition("written", scratch / "written")
        )

    def definition(self, name: str, location: Path) -> str:
        pattern = "\\\\|".join("([^|]*)" for _ in self.columns)
        clause = (
            self.format.clause
            or f"{SERDES}.RegexSerDe' WITH SERDEPROPERTIES ('input.regex'='{pattern}')"
        )
        fields = ", ".join(map(" ".join, self.columns.items()))
        return (
            f"DROP TABLE IF EXISTS {name};"
            f" CREATE EXTERNAL TABLE {name} ({fields}) {clause} LOCATION '{location}';"
        )

    def query(
        self, names: list[str], source: str, length: str = "length", casts: bool = False
    ) -> str:
        def number(name: str) -> str:
            kind = self.columns[name]
            value = f"CAST({name} AS {kind})" if casts else name
            return {"string": f"{length}({name})", "date": f"year({value})"}.get(kind, value)

        return (
            f"SELECT {', '.join(f'sum({number(name)}) AS s_{name}' for name in names)} FROM"
            f" {source}"
        )


def generate(table: Table) -> None:
    if table.path.exists():
        return
    table.path.parent.mkdir(parents=True, exist_ok=True)
    if table.format.is_from_hive:
        hive(table, ["SET tez.grouping.split-count=1", table.fill(table.name)])
        return
    if table.kind == "ORC":
        pyarrow.orc.write_table(
            pyarrow.parquet.read_table(table.source.path),
            table.path,
            compression="zlib",
            stripe_size=8 << 20,
            dictionary_key_size_threshold=0.8,
        )
        return
    values = ", ".join(
        f"{KINDS[kind][2].format(i)} AS {name}"
        for i, (name, kind) in enumerate(table.columns.items())
    )
    duckdb.sql(
        f"COPY (SELECT {values} FROM range({SHAPES[table.shape][1]}) t(i)) TO"
        f" '{table.path}' ({table.format.duckdb_options})"
    )


class DuckDB:
    def read(self, table: Table, names: list[str]) -> Rows:
        separator = "," if table.kind == "CSV" else "\t"
        sources = {
            "Parquet": f"read_parquet('{table.path}')",
            "JSON": f"read_ndjson('{table.path}', columns = {table.columns})",
        }
        text = (
            f"read_csv('{table.path}', header = false, delim = '{separator}', auto_detect ="
            f" false, columns = {table.columns})"
        )
        source = sources.get("Parquet" if "Parquet" in table.kind else table.kind, text)
        rows: Rows = duckdb.sql(table.query(names, source)).fetchall()
        return rows

    def write(self, table: Table, path: Path) -> None:
        duckdb.sql(f"COPY (FROM '{table.source.path}') TO '{path}' ({table.format.duckdb_options})")


class Polars:
    def read(self, table: Table, names: list[str]) -> Rows:
        schema = {name: getattr(polars, KINDS[kind][1]) for name, kind in table.columns.items()}
        if table.kind == "JSON":
            frame = polars.scan_ndjson(table.path, schema=schema)
        else:
            frame = polars.scan_csv(
                table.path,
                has_header=False,
                schema=schema,
                separator="," if table.kind == "CSV" else "\t",
            )
        numbers = {
            "string": lambda column: column.str.len_chars(),
            "date": lambda column: column.dt.year(),
        }
        sums = (
            numbers.get(table.columns[name], lambda column: column)(polars.col(name))
            .cast(polars.Float64)
            .sum()
            for name in names
        )
        rows: Rows = frame.select(sums).collect(engine="streaming").rows()
        return rows

    def write(self, table: Table, path: Path) -> None:
        frame = polars.scan_parquet(table.source.path)
        if table.kind == "JSON":
            frame.sink_ndjson(path)
        elif table.kind == "CSV":
            frame.sink_csv(path, include_header=False)
        else:
            frame.sink_csv(
                path, include_header=False, separator="\t", compression="gzip", compression_level=1
            )


class ClickHouse:
    def __init__(self) -> None:
        self.session = chdb.session.Session()
        self.session.query(
            "SET precise_float_parsing = 1, engine_file_truncate_on_insert = 1,"
            " output_format_orc_compression_method = 'zlib',"
            " output_format_compression_level = 1"
        )

    def read(self, table: Table, names: list[str]) -> Rows:
        fields = ", ".join(f"{name} {KINDS[kind][0]}" for name, kind in table.columns.items())
        sql = table.query(
            names, f"file('{table.path}', {table.format.clickhouse_name}, '{fields}')", "lengthUTF8"
        )
        rows: Rows = json.loads(self.session.query(sql, "JSONCompact").bytes())["data"]
        return rows

    def write(self, table: Table, path: Path) -> None:
        self.session.query(
            f"INSERT INTO FUNCTION file('{path}', {table.format.clickhouse_name}) SELECT *"
            f" FROM file('{table.source.path}')"
        )


class Arrow:
    def read(self, table: Table, names: list[str]) -> Rows:
        columns = pyarrow.orc.read_table(table.path, columns=names)
        numbers = {"string": pyarrow.compute.utf8_length, "date": pyarrow.compute.year}
        return [
            [
                pyarrow.compute.sum(
                    numbers.get(table.columns[name], lambda column: column)(columns[name])
                ).as_py()
                for name in names
            ]
        ]

    def write(self, table: Table, path: Path) -> None:
        pyarrow.orc.write_table(
            pyarrow.parquet.read_table(table.source.path), path, compression="zlib"
        )


def hive(table: Table, statements: list[str]) -> tuple[Rows, list[float]]:
    """Their rows and times, in a session that has already run a task."""
    with tempfile.TemporaryDirectory() as scratch:
        script = (
            "CREATE DATABASE IF NOT EXISTS bench_formats; USE bench_formats;"
            " SET hive.stats.autogather=false; SET hive.stats.column.autogather=false;"
            f" SET hive.compute.query.using.stats=false; {table.definitions(Path(scratch))}"
            f" SELECT max(x) FROM (SELECT explode(array('a')) AS x) warm; {';'.join(statements)};"
            " DROP DATABASE bench_formats CASCADE"
        )
        command = [str(TESTBED), "run", "hive", "--time", "-e", script]
        result = subprocess.run(command, check=True, capture_output=True, text=True)
    times = [float(line) for line in result.stderr.splitlines()[-len(statements) - 1 : -1]]
    return [line.split("\t") for line in result.stdout.splitlines()[1:]], times


Engine = DuckDB | Polars | ClickHouse | Arrow


def measure(osmia: Osmia, table: Table, peers: dict[str, Engine], runs: int) -> None:
    scripts = {
        job: table.query(names, table.name, casts=table.kind == "CSV")
        for job, names in table.reads.items()
    }
    if table.is_written:
        scripts["write"] = table.fill("written")
    hive_rows, hive_times = ([], []) if peers else hive(table, list(scripts.values()))
    with tempfile.TemporaryDirectory() as scratch:
        osmia.rows(table.definitions(Path(scratch)))
        for index, (job, script) in enumerate(scripts.items()):
            theirs = {
                name: partial(peer.write, table, Path(scratch) / table.format.file)
                if job == "write"
                else partial(peer.read, table, table.reads[job])
                for name, peer in peers.items()
            }
            work = partial(osmia.rows, f"SET fs.trash.interval=0; {script}")
            ours, times = race(work, theirs, runs)
            print_race([table.kind, table.shape, job], ours, times or {"Hive": hive_times[index]})
        answer = osmia.rows(scripts["read all"])
        if hive_rows:
            check_agreement(f"{table.name} on Hive", hive_rows, answer)
        if table.is_written:
            written = scripts["read all"].replace(table.name, "written")
            check_agreement(f"{table.name} as written", answer, osmia.rows(written))


def run(
    osmia: Osmia,
    folder: Path,
    runs: int,
) -> None:
    engines: dict[str, Engine] = {
        "Polars": Polars(),
        "DuckDB": DuckDB(),
        "ClickHouse": ClickHouse(),
        "pyarrow": Arrow(),
    }
    print_heading("Format", "Table", "Job", "Osmia", "Peers", "Ratio to the fastest")
    for table in (Table(shape, kind, folder / "formats") for kind in FORMATS for shape in SHAPES):
        if not Options.only.search(f"{table.kind}, {table.shape}"):
            continue
        generate(table.source)
        generate(table)
        measure(osmia, table, {name: engines[name] for name in table.format.peers}, runs)
