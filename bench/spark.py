"""Osmia on Spark beside Spark SQL, each with a warm application, on TPC-H as text."""

import os
import re
import statistics
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pyspark
import tpch
from measure import Osmia, Rows, check_agreement, print_heading, print_row, seconds
from pyspark.sql import SparkSession

MASTER = "local-cluster[2,1,2048]"
SCALES = ("1", "10")
SMALL_RUNS = 30
MANY_TASKS = 500
Engine = Callable[[str], Rows]


@contextmanager
def spark_home() -> Iterator[None]:
    """Executors keep their files in Spark's home, so the benchmark has one of its own."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        for name in ("bin", "jars", "python"):
            Path(home, name).symlink_to(Path(pyspark.__file__).parent / name)
        Path(home, "RELEASE").touch()
        os.environ.update(SPARK_HOME=home, SPARK_LOCAL_IP="127.0.0.1", SPARK_SCALA_VERSION="2.13")
        yield


def define(ours: Engine, peer: SparkSession, folder: Path) -> None:
    for table in tpch.TABLES:
        ours(f"DROP TABLE IF EXISTS {table}; {tpch.hive_definition(folder, table)}")
        fields = map(" ".join, tpch.columns(table, {"money": "decimal(15,2)"}).items())
        reader = peer.read.schema(", ".join(fields)).option("sep", "|").option("quote", "")
        reader.csv(str(folder / table)).createOrReplaceTempView(table)


def shuffled_bytes(ours: Engine, sql: str) -> int:
    explanation = "".join(str(row[0]) for row in ours(f"EXPLAIN ANALYZE {sql}"))
    return sum(map(int, re.findall(r"tasks: [1-9]\d*, rows: \d+, bytes: (\d+)", explanation)))


def measure_costs(ours: Engine) -> None:
    """The table has one row for each split, so the time is all Spark's and the glue's."""
    rows = f"SELECT explode(split(space({MANY_TASKS - 1}), ' '))"
    ours(f"CREATE TABLE bytes AS SELECT 1 FROM ({rows}) t")
    query = partial(ours, "SELECT count(*) FROM bytes")
    stage = statistics.median(seconds(query) for _ in range(SMALL_RUNS))
    ours("SET osmia.split.bytes=2; SET osmia.spark.task.bytes=1")
    task = min(seconds(query) for _ in range(2)) / MANY_TASKS
    ours("RESET osmia.split.bytes; RESET osmia.spark.task.bytes")
    print(f"\nA stage takes {stage * 1000:.0f} ms. On two slots, a task adds {task * 1000:.1f} ms.")


def compare(ours: Engine, peer: SparkSession, name: str) -> tuple[float, float]:
    answers: list[Rows] = []
    sql = tpch.QUERIES[name]
    our_time = seconds(lambda: answers.append(ours(sql)))
    peer_time = seconds(lambda: answers.append(peer.sql(sql).collect()))
    # Spark SQL divides decimals to fewer digits than Hive does.
    rounded = [
        [[re.sub(r"(\.\d{4})\d+", r"\1", str(v)) for v in row] for row in a] for a in answers
    ]
    check_agreement(name, rounded[1], rounded[0])
    return our_time, peer_time


def run(osmia: Osmia, folder: Path) -> None:
    """The smaller size warms both applications, and the larger is timed."""
    with spark_home(), osmia.session() as session:

        def ours(script: str) -> Rows:
            return session([script.rstrip(";")])

        ours(f"SET hive.execution.engine=spark; SET spark.master={MASTER}")
        builder = SparkSession.builder.master(MASTER).config("spark.executor.memory", "2g")
        peer = builder.config("spark.ui.showConsoleProgress", "false").getOrCreate()
        sizes: dict[str, list[int]] = {name: [] for name in tpch.QUERIES}
        for scale in SCALES:
            data = folder if scale == "1" else folder / f"scale-{scale}"
            tpch.generate(data, scale)
            define(ours, peer, data)
            for name, sql in tpch.QUERIES.items():
                sizes[name].append(shuffled_bytes(ours, sql))
                if scale != SCALES[-1]:
                    compare(ours, peer, name)
        shuffles = (f"Bytes shuffled at scale {scale}" for scale in SCALES)
        print_heading("Query", "Osmia", "Spark SQL", "Ratio", *shuffles)
        for name in tpch.QUERIES:
            our_time, peer_time = compare(ours, peer, name)
            times = (f"{our_time:.2f} s", f"{peer_time:.1f} s", f"{peer_time / our_time:.1f}x")
            print_row(name, *times, *(f"{size:,}" for size in sizes[name]))
        peer.stop()
        measure_costs(ours)
