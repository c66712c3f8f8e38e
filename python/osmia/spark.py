"""Osmia's tables as a data source for PySpark 4.1 or later."""

import dataclasses
import datetime
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow
from pyspark import TaskContext
from pyspark.sql import SparkSession, datasource
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from osmia import _tasks
from osmia._connection import Connection, connect
from osmia._dbapi import NotSupportedError, ProgrammingError
from osmia._parameters import literal

ROWS = "osmia_data_frame"
USUAL_SLOT_COUNT = 16
CONDITIONS = {
    datasource.EqualTo: "{0} = {1}",
    datasource.EqualNullSafe: "{0} <=> {1}",
    datasource.GreaterThan: "{0} > {1}",
    datasource.GreaterThanOrEqual: "{0} >= {1}",
    datasource.LessThan: "{0} < {1}",
    datasource.LessThanOrEqual: "{0} <= {1}",
    datasource.In: "{0} IN ({1})",
    datasource.IsNull: "{0} IS NULL",
    datasource.IsNotNull: "{0} IS NOT NULL",
    datasource.StringStartsWith: "{0} LIKE {2}",
    datasource.StringEndsWith: "{0} LIKE concat('%', {3})",
    datasource.StringContains: "{0} LIKE concat('%', {2})",
}


def register(spark: SparkSession) -> None:
    """Makes format("osmia") known to the session."""
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    spark.dataSource.register(OsmiaDataSource)
    spark.sql(f"ADD JAR '{build_jar(spark)}'")


def build_jar(spark: SparkSession) -> Path:
    """Compiles DefaultSource.java in the driver's JVM, and so against its own Spark."""
    gateway: Any = spark.sparkContext._gateway
    folder = Path(tempfile.mkdtemp(dir=spark.sparkContext._temp_dir))
    words = ["-nowarn", "-proc:none", "-d", folder, Path(__file__).with_name("DefaultSource.java")]
    arguments = gateway.new_array(gateway.jvm.java.lang.String, len(words))
    arguments[:] = list(map(str, words))
    if gateway.jvm.com.sun.tools.javac.Main.compile(arguments) != 0:
        raise NotSupportedError("the data source cannot be compiled for this Spark")
    archive = shutil.make_archive(str(folder / folder.name), "zip", folder, "osmia")
    return Path(archive).rename(Path(archive).with_suffix(".jar"))


def quote(*parts: str) -> str:
    return ".".join(f"`{part.replace('`', '``')}`" for part in parts)


def condition_of(given: datasource.Filter) -> str | None:
    if isinstance(given, datasource.Not):
        inner = condition_of(given.child)
        return inner and f"NOT ({inner})"
    value = getattr(given, "value", None)
    values = given.value if isinstance(given, datasource.In) else (value,)
    # Spark gives an instant in its worker's zone, and does not say which that is.
    if type(given) not in CONDITIONS or any(isinstance(v, datetime.datetime) for v in values):
        return None
    escaped = str(value).translate({ord(mark): f"\\{mark}" for mark in "\\%_"})
    return CONDITIONS[type(given)].format(
        quote(*getattr(given, "attribute", ())),
        ", ".join(map(literal, values)),
        literal(f"{escaped}%"),
        literal(escaped),
    )


@dataclasses.dataclass
class Options:
    given: Mapping[str, str]

    def connect(self) -> Connection:
        lines = (line.partition("=") for line in self.given.get("settings", "").splitlines())
        settings = {name.strip(): value.strip() for name, _, value in lines if name.strip()}
        return connect(self.given.get("warehouse"), settings=settings)

    def table(self) -> str:
        name = self.given.get("table", self.given.get("path"))
        if not name:
            raise ProgrammingError('the option "table" is missing')
        return quote(*name.split("."))

    def query(self) -> str:
        query = self.given.get("query")
        return f"SELECT * FROM {f'({query}{chr(10)}) query' if query else self.table()}"

    def slot_count(self) -> int:
        return int(self.given.get("slots", USUAL_SLOT_COUNT))


class OsmiaDataSource(datasource.DataSource):
    @classmethod
    def name(cls) -> str:
        return "osmia_tasks"

    def schema(self) -> StructType:
        options = Options(self.options)
        with options.connect() as connection:
            schema = connection.execute(f"{options.query()} LIMIT 0").arrow().schema
        return from_arrow_schema(schema, prefer_timestamp_ntz=True)

    def reader(self, schema: StructType) -> "Reader":
        return Reader(Options(self.options), schema)

    def writer(self, schema: StructType, overwrite: bool) -> "Writer":
        return Writer(Options(self.options), schema, overwrite)


class Reader(datasource.DataSourceReader):
    def __init__(self, options: Options, schema: StructType) -> None:
        self.options = options
        self.schema = schema
        self.conditions = ["true"]

    def pushFilters(self, filters: list[datasource.Filter]) -> Iterable[datasource.Filter]:
        """Spark checks them all again. It sees a CHAR with its padding, so those stay with it."""
        with self.options.connect() as connection:
            columns = connection.execute(self.options.query()).description or []
        padded = [quote(name) for name, kind, *_ in columns if "char(" in kind.replace("varc", "")]
        for condition in filter(None, map(condition_of, filters)):
            if not any(name in condition for name in padded):
                self.conditions.append(f"({condition})")
        return filters

    def partitions(self) -> Sequence[datasource.InputPartition]:
        columns = ", ".join(map(quote, self.schema.names))
        source = self.options.query().replace("*", columns, 1)
        statement = f"{source} WHERE {' AND '.join(self.conditions)}"
        with self.options.connect() as connection:
            job, tasks = _tasks.plan(connection, statement, self.options.slot_count())
        return [datasource.InputPartition((job, task)) for task in tasks]

    def read(self, partition: datasource.InputPartition) -> Iterator[pyarrow.RecordBatch]:
        schema = to_arrow_schema(self.schema)
        with connect() as connection:
            for batch in _tasks.read(connection, *partition.value):
                yield batch.rename_columns(schema.names).cast(schema)


@dataclasses.dataclass
class Receipt(datasource.WriterCommitMessage):
    data: bytes


class Writer(datasource.DataSourceArrowWriter):
    """The data frame's columns go to the table's by name."""

    def __init__(self, options: Options, schema: StructType, overwrite: bool) -> None:
        self.options = options
        self.schema = to_arrow_schema(schema)
        verb = "OVERWRITE TABLE" if overwrite else "INTO"
        columns = ", ".join(map(quote, schema.names))
        self.statement = f"INSERT {verb} {options.table()} ({columns}) SELECT * FROM {ROWS}"
        with self.connect() as connection:
            self.job, (self.task,) = _tasks.plan(connection, self.statement, options.slot_count())

    def connect(self) -> Connection:
        connection = self.options.connect()
        connection.register(ROWS, self.schema.empty_table())
        return connection

    def write(self, iterator: Iterator[pyarrow.RecordBatch]) -> Receipt:
        context = TaskContext.get()
        number = context.partitionId() if context else 0
        batches = (batch.rename_columns(self.schema.names).cast(self.schema) for batch in iterator)
        rows = pyarrow.Table.from_batches(batches, self.schema).to_reader()
        with connect() as connection:
            return Receipt(_tasks.write(connection, self.job, self.task, number, rows))

    def commit(self, messages: list[datasource.WriterCommitMessage | None]) -> None:
        receipts = [message.data for message in messages if isinstance(message, Receipt)]
        with self.connect() as connection:
            _tasks.end(connection, self.statement, self.job, receipts)

    def abort(self, messages: list[datasource.WriterCommitMessage | None]) -> None:
        with self.options.connect() as connection:
            _tasks.end(connection, self.statement, self.job, None)
