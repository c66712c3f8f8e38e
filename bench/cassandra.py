"""Osmia as a whole process beside Cassandra's Java driver, on the test-bed's Cassandra.

The driver's times are its own account of its loop, without the start of its JVM.
"""

import statistics
import subprocess

from measure import TESTBED, Osmia, check_agreement, print_heading, print_row, seconds

ROW_COUNT = 1_000_000
HANDLER = "STORED BY 'org.apache.hadoop.hive.cassandra.cql3.CqlStorageHandler'"
COLUMNS = (
    "k string, city string, customer int, note string, price double, quantity int, status string"
)
TOTALS = "SELECT count(*), sum(quantity), sum(price), sum(length(note)), max(k) FROM"
SIMPLE = "{'class': 'SimpleStrategy', 'replication_factor': 1}"


def shell(*commands: str) -> str:
    arguments = [str(TESTBED), "run", "cassandra", *commands]
    return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout


def java_seconds(command: str) -> float:
    rows, _, _, time, _ = shell(command).split()
    check_agreement(command, [[ROW_COUNT]], [[rows]])
    return float(time)


def round_of_times(osmia: Osmia) -> tuple[float, ...]:
    """Each side writes a new table and then reads it, so neither meets a fuller server."""
    java_write = java_seconds(f"fill bench.orders {ROW_COUNT}")
    osmia.rows(f"CREATE EXTERNAL TABLE bench.orders {HANDLER}")
    totals = osmia.rows(f"{TOTALS} bench.orders")
    java_read = java_seconds("drain bench.orders")
    read = seconds(lambda: osmia.rows("CREATE TABLE bench.in_file AS SELECT * FROM bench.orders"))
    shell("DROP TABLE bench.orders")
    osmia.rows(f"CREATE TABLE bench.copy ({COLUMNS}) {HANDLER}")
    write = seconds(lambda: osmia.rows("INSERT INTO bench.copy SELECT * FROM bench.in_file"))
    check_agreement("copy", totals, osmia.rows(f"{TOTALS} bench.copy"))
    osmia.rows("DROP TABLE bench.orders; DROP TABLE bench.copy; DROP TABLE bench.in_file PURGE")
    return write, java_write, read, java_read


def run(osmia: Osmia, runs: int) -> None:
    shell("DROP KEYSPACE IF EXISTS bench", f"CREATE KEYSPACE bench WITH replication = {SIMPLE}")
    osmia.rows("CREATE DATABASE bench")
    rounds = [round_of_times(osmia) for _ in range(runs)]
    write, java_write, read, java_read = map(statistics.median, zip(*rounds, strict=True))
    print_heading("Cassandra, 1M rows", "Osmia", "Java driver", "Ratio")
    for work, own, java in (
        ("INSERT from a file, beside 512 prepared inserts in flight", write, java_write),
        ("CTAS to a file, beside a bare scan of token ranges", read, java_read),
    ):
        print_row(work, f"{own:.2f} s", f"{java:.2f} s", f"{java / own:.1f}x")
    osmia.rows("DROP DATABASE bench")
    shell("DROP KEYSPACE bench")
