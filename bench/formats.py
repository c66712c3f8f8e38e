"""Reading and writing each file format beside its peers, on a narrow table and a wide one.

The peers write the files that all read, except those that only Hive and Osmia have. A read sums
two columns, or every column: a string's length, and a date's year. A write converts a Parquet file.
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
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
    Osmia,
    Rows,
    check_agreement,
    medians,
    print_heading,
    print_row,
    serving,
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
SHAPES = {"narrow": (5, 4_000_000), "wide": (100, 200_000)}
SERDES = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2"
COMPRESS = (
    "SET hive.exec.compress.output=true; SET"
    " mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.GzipCodec;"
)


@dataclass
class Format:
    file: str
    clause: str
    peers: tuple[str, ...]
    duckdb_options: str = ""
    clickhouse_name: str = ""
    settings: str = ""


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
    "SequenceFile": Format("", "STORED AS SEQUENCEFILE", ("Hive",)),
    "RCFile": Format("", "STORED AS RCFILE", ("Hive",)),
    "Avro": Format("", "STORED AS AVRO", ("Hive",)),
    "regex log": Format("rows.log", "", ("Hive",), "HEADER false, DELIMITER '|'"),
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
        return f"{self.shape}_{self.kind.split()[0].lower()}"

    @property
    def columns(self) -> dict[str, str]:
        return {f"c{i}": list(KINDS)[i % len(KINDS)] for i in range(SHAPES[self.shape][0])}

    @property
    def path(self) -> Path:
        return self.folder / self.name / self.format.file

    @property
    def source(self) -> "Table":
        return Table(self.shape, "Parquet", self.folder)

    def definition(self, name: str, location: Path) -> str:
        pattern = "\\\\|".join("([^|]*)" for _ in self.columns)
        clause = (
            self.format.clause
            or f"{SERDES}.RegexSerDe' WITH SERDEPROPERTIES ('input.regex'='{pattern}')"
        )
        fields = ", ".join(map(" ".join, self.columns.items()))
        return f"CREATE EXTERNAL TABLE {name} ({fields}) {clause} LOCATION '{location}';"

    def query(self, names: list[str], source: str, casts: bool = False) -> str:
        def number(name: str) -> str:
            kind = self.columns[name]
            value = f"CAST({name} AS {kind})" if casts else name
            return {"string": f"length({name})", "date": f"year({value})"}.get(kind, value)

        return (
            f"SELECT {', '.join(f'sum({number(name)}) AS s_{name}' for name in names)} FROM"
            f" {source}"
        )


def generate(table: Table) -> None:
    if table.path.exists() or not table.format.file:
        return
    table.path.parent.mkdir(parents=True)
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
            "Parquet": f"'{table.path}'",
            "JSON": f"read_ndjson('{table.path}', columns = {table.columns})",
        }
        text = (
            f"read_csv('{table.path}', header = false, delim = '{separator}', auto_detect ="
            f" false, columns = {table.columns})"
        )
        rows: Rows = duckdb.sql(table.query(names, sources.get(table.kind, text))).fetchall()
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
            "string": lambda column: column.str.len_bytes(),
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
            names, f"file('{table.path}', {table.format.clickhouse_name}, '{fields}')"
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
        numbers = {"string": pyarrow.compute.binary_length, "date": pyarrow.compute.year}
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


def hive(script: str) -> tuple[Rows, float]:
    """The rows of the last statement, and its time in the warm server."""
    printed = subprocess.check_output(
        [TESTBED, "run", "hive", "--time", "-e", script], text=True, stderr=subprocess.STDOUT
    )
    lines = printed.splitlines()
    return [line.split("\t") for line in lines if "\t" in line], float(lines[-1])


def report(table: Table, job: str, times: dict[str, float]) -> None:
    ours = times.pop("Osmia")
    peers = ", ".join(f"{peer} {time:.2f} s" for peer, time in times.items())
    print_row(
        table.kind, table.shape, job, f"{ours:.3f} s", peers, f"{min(times.values()) / ours:.1f}x"
    )


def measure(
    osmia: Osmia, table: Table, peers: dict[str, DuckDB | Polars | ClickHouse | Arrow], runs: int
) -> None:
    source = table.source
    location = table.folder / table.name
    fill = f"{table.format.settings} INSERT OVERWRITE TABLE {{}} SELECT * FROM {source.name}"
    definitions = "".join(
        each.definition(each.name, table.folder / each.name).replace(
            "TABLE", "TABLE IF NOT EXISTS", 1
        )
        for each in (source, table)
    )
    osmia.rows(definitions + ("" if location.exists() else fill.format(table.name)))
    in_hive = (
        "CREATE DATABASE IF NOT EXISTS bench_formats; USE bench_formats;"
        " SET hive.stats.autogather=false; SET hive.compute.query.using.stats=false;"
        f" {definitions}"
    )
    for job, names in (("read 2 columns", ["c1", "c4"]), ("read all", list(table.columns))):
        sql = table.query(names, table.name, casts=table.kind == "CSV")
        contenders: dict[str, Callable[[], Rows]] = {
            name: partial(peer.read, table, names) for name, peer in peers.items()
        }
        answer = osmia.rows(sql)
        for name, read in contenders.items():
            check_agreement(f"{table.name} on {name}", read(), answer)
        times = medians({"Osmia": partial(osmia.rows, sql), **contenders}, runs)
        if not peers:
            rows, times["Hive"] = hive(f"{in_hive} {sql}")
            check_agreement(f"{table.name} on Hive", rows, answer)
        report(table, job, times)
    if not table.format.clause:
        return
    with tempfile.TemporaryDirectory() as scratch:
        target = (
            "DROP TABLE IF EXISTS written;"
            f" {table.definition('written', Path(scratch) / 'written')}"
        )
        osmia.rows(target)
        writers = {
            name: partial(peer.write, table, Path(scratch) / table.format.file)
            for name, peer in peers.items()
        }
        times = medians(
            {
                "Osmia": partial(osmia.rows, f"SET fs.trash.interval=0; {fill.format('written')}"),
                **writers,
            },
            runs,
        )
        if not peers:
            times["Hive"] = hive(f"{in_hive} {target} {fill.format('written')}")[1]
        report(table, "write", times)


def run(osmia: Osmia, folder: Path, runs: int, kinds: list[str] | None = None) -> None:
    engines: dict[str, DuckDB | Polars | ClickHouse | Arrow] = {
        "Polars": Polars(),
        "DuckDB": DuckDB(),
        "ClickHouse": ClickHouse(),
        "pyarrow": Arrow(),
    }
    print_heading("Format", "Table", "Job", "Osmia", "Peers", "Ratio to the fastest")
    for table in (
        Table(shape, kind, folder / "formats") for kind in kinds or FORMATS for shape in SHAPES
    ):
        generate(table.source)
        generate(table)
        peers = {name: engines[name] for name in table.format.peers if name in engines}
        if peers:
            measure(osmia, table, peers, runs)
            continue
        with serving("hive"):
            measure(osmia, table, peers, runs)
            hive("DROP DATABASE bench_formats CASCADE")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("data", type=Path, help="where the generated tables are kept")
    parser.add_argument("formats", nargs="*", help=", ".join(FORMATS))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as warehouse:
        run(
            Osmia(options.program.resolve(), Path(warehouse)),
            options.data.resolve(),
            options.runs,
            options.formats,
        )


if __name__ == "__main__":
    main()
