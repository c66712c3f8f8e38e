"""The engines that Osmia is measured beside, each open in this process and reading the same files.

They read money as doubles, which is their faster way. Osmia reads exact decimals, as Hive would.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import chdb.session
import duckdb
import polars
from measure import Rows
from tpch import TABLES, columns, path_of

Peer = Callable[[str], Rows]


def open_polars(folder: Path, engine: Literal["in-memory", "streaming"]) -> Peer:
    types = {
        "bigint": "Int64",
        "int": "Int32",
        "money": "Float64",
        "string": "String",
        "date": "Date",
    }
    frames = {}
    for table in TABLES:
        names = {**columns(table, types), f"{table}_end": "String"}
        schema = {name: getattr(polars, kind) for name, kind in names.items()}
        frames[table] = polars.scan_csv(
            path_of(folder, table), separator="|", has_header=False, quote_char=None, schema=schema
        )
    context = polars.SQLContext(frames)
    return lambda sql: context.execute(sql).collect(engine=engine).rows()


def open_duckdb(folder: Path) -> Peer:
    connection = duckdb.connect()
    for table in TABLES:
        schema = {**columns(table, {"money": "double"}), f"{table}_end": "string"}
        connection.execute(
            f"CREATE VIEW {table} AS FROM read_csv('{path_of(folder, table)}', delim = '|',"
            f" header = false, quote = '', auto_detect = false, columns = {schema})"
        )
    return lambda sql: connection.execute(sql).fetchall()


def open_clickhouse(folder: Path) -> Peer:
    session = chdb.session.Session()
    session.query("SET format_csv_delimiter = '|', precise_float_parsing = 1")
    session.query("SET input_format_csv_trim_whitespaces = 0")
    types = {
        "bigint": "Int64",
        "int": "Int32",
        "money": "Float64",
        "string": "String",
        "date": "Date",
    }
    for table in TABLES:
        fields = ", ".join(map(" ".join, columns(table, types).items()))
        source = f"file('{path_of(folder, table)}', CSV, '{fields}, {table}_end String')"
        session.query(f"CREATE VIEW {table} AS SELECT * FROM {source}")
    return lambda sql: json.loads(session.query(sql, "JSONCompact").bytes())["data"]


def open_peers(folder: Path) -> dict[str, Peer]:
    return {
        "Polars": open_polars(folder, "in-memory"),
        "Polars streaming": open_polars(folder, "streaming"),
        "DuckDB": open_duckdb(folder),
        "ClickHouse": open_clickhouse(folder),
    }
