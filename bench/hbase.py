"""Osmia as a whole process beside HBase's Java client, on the test-bed's HBase.

The Java client's times are its own account of its loop, without the start of its JVM.
"""

import statistics
import subprocess
from functools import partial
from pathlib import Path

from measure import Osmia, check_agreement, print_heading, print_row, seconds

TESTBED = Path(__file__).resolve().parent.parent / "tests" / "testbed" / "testbed"
ROW_COUNT = 2_000_000
SPLITS = "000500000 001000000 001500000"
CELLS = {
    "customer": "int",
    "city": "string",
    "status": "string",
    "quantity": "int",
    "price": "decimal(5,2)",
    "note": "string",
}
TOTALS = "SELECT count(*), sum(quantity), sum(price), sum(length(note)), max(k) FROM"
JOIN = """
    SELECT c_mktsegment, count(*), sum(price) FROM {} JOIN customer ON customer = c_custkey
    GROUP BY c_mktsegment ORDER BY c_mktsegment"""


def shell(*commands: str) -> str:
    arguments = [str(TESTBED), "run", "hbase", *commands]
    return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout


def java_seconds(command: str) -> float:
    rows, _, _, time, _ = shell(command).split()
    check_agreement(command, [[ROW_COUNT]], [[rows]])
    return float(time)


def define(osmia: Osmia, name: str) -> None:
    shell(f"drop {name}", f"create {name} d {SPLITS}")
    fields = ", ".join(f"{cell} {kind}" for cell, kind in CELLS.items())
    mapping = ",".join(f"d:{cell}" for cell in CELLS)
    osmia.rows(
        f"CREATE EXTERNAL TABLE {name} (k string, {fields})"
        " STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'"
        f" WITH SERDEPROPERTIES ('hbase.columns.mapping' = ':key,{mapping}')"
    )


def report(work: str, osmia_seconds: float, java: float) -> None:
    print_row(work, f"{osmia_seconds:.2f} s", f"{java:.2f} s", f"{java / osmia_seconds:.1f}x")


def run(osmia: Osmia, runs: int) -> None:
    """Needs the table `customer`, which the text benchmark defines."""
    define(osmia, "bench_orders")
    java_write = java_seconds(f"fill bench_orders {ROW_COUNT}")
    shell("flush bench_orders")
    osmia.rows("CREATE TABLE file_orders AS SELECT * FROM bench_orders")
    join = JOIN.format("bench_orders")
    check_agreement("join", osmia.rows(JOIN.format("file_orders")), osmia.rows(join))

    print_heading("Work on 2M rows", "Osmia", "Java client", "Ratio")
    reads = {
        "SELECT *, beside a bare scan": "SELECT * FROM bench_orders",
        "join to a file, beside a bare scan": join,
    }
    for work, sql in reads.items():
        query = partial(subprocess.run, osmia.command(sql), check=True, stdout=subprocess.DEVNULL)
        pairs = [(seconds(query), java_seconds("drain bench_orders")) for _ in range(runs)]
        report(work, *map(statistics.median, zip(*pairs, strict=True)))

    define(osmia, "bench_copy")
    write = seconds(lambda: osmia.rows("INSERT INTO bench_copy SELECT * FROM file_orders"))
    report("INSERT from a file, beside buffered puts", write, java_write)
    check_agreement(
        "copy", osmia.rows(f"{TOTALS} bench_orders"), osmia.rows(f"{TOTALS} bench_copy")
    )
    java_seconds("drain bench_copy")
    shell("drop bench_orders", "drop bench_copy")
