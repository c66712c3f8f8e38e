"""Bulk loads beside HBase's Java client, and snapshots beside a warm Phoenix on the live table."""

import os
import re
import statistics
import subprocess
import time
from pathlib import Path

from hbase import (
    CELLS,
    ROW_COUNT,
    SCANS,
    TOTALS,
    Contest,
    contest,
    define,
    fill_orders,
    for_phoenix,
    report,
    shell,
)
from measure import Osmia, check_agreement, print_heading, print_row, seconds

LOAD = "SET hive.hbase.bulk=true; INSERT INTO bench_copy SELECT * FROM"
QUERIES = ["count(*)", "200 groups", "a 1% value filter", "SELECT *"]
COPIES = [3, 9, 0, 6, 1, 8, 4, 7, 2, 5]


def time_usual(match: Contest, java_write: float) -> None:
    osmia = match.osmia
    print_heading("Work on 2M rows in HBase", "Osmia", "Java client or Phoenix", "Ratio")
    loads = []
    for _ in range(match.runs):
        define(osmia, "bench_copy")
        loads.append(seconds(lambda: osmia.rows(f"{LOAD} file_orders")))
    check_agreement("load", osmia.rows(f"{TOTALS} file_orders"), osmia.rows(f"{TOTALS} bench_copy"))
    report("bulk load from text, beside puts", statistics.median(loads), java_write)
    match.make_view("bench_orders")
    shell("drop bench_copy", "snapshot bench_orders bench_snapshot")
    for work in QUERIES:
        match.compare(
            f"{work}, over a snapshot",
            [SCANS[work]],
            "SET hive.hbase.snapshot.name=bench_snapshot",
            warm_ups=2 if work == QUERIES[0] else 1,
        )
    shell("drop bench_orders")


def run_limited(osmia: Osmia, script: str, output: Path) -> tuple[float, str, str]:
    """Its time, CPU time and peak memory. The rusage would count the parent in the peak."""
    command = osmia.command(f"SET osmia.memory.limit=1GB; {script}")
    before = os.times()
    start = time.perf_counter()
    peak_kilobytes = 0
    with output.open("w") as file, subprocess.Popen(command, stdout=file) as process:
        while process.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak_kilobytes = int(found[1]) if found else peak_kilobytes
            time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    after = os.times()
    user = after.children_user - before.children_user
    system = after.children_system - before.children_system
    return time.perf_counter() - start, f"{user:.1f} + {system:.1f} s", f"{peak_kilobytes >> 10} MB"


def time_large(match: Contest) -> None:
    """Ten times the rows, in no order of their keys. Phoenix would take minutes to print them."""
    osmia = match.osmia
    define(osmia, "bench_copy", len(COPIES) * ROW_COUNT)
    totals = osmia.rows(
        f"CREATE TABLE file_large AS SELECT lpad(cast(k AS int) + copy * {ROW_COUNT}, 9, '0') AS k,"
        f" {', '.join(CELLS)} FROM file_orders"
        f" LATERAL VIEW explode(array({', '.join(map(str, COPIES))})) copies AS copy;"
        f" {TOTALS} file_large"
    )
    print_heading(
        "Work on 20M rows, with osmia.memory.limit=1GB",
        "Osmia",
        "CPU, user + system",
        "Peak memory",
        "Phoenix",
        "Ratio",
    )
    nowhere = Path(os.devnull)
    ours, *costs = run_limited(osmia, f"{LOAD} file_large", nowhere)
    print_row("bulk load from text", f"{ours:.2f} s", *costs, "", "")
    osmia.rows("DROP TABLE file_large PURGE")
    shell("snapshot bench_copy bench_large")
    match.make_view("bench_copy")
    snapshot = "SET hive.hbase.snapshot.name=bench_large;"
    check_agreement("large load", totals, osmia.rows(f"{snapshot} {TOTALS} bench_copy"))
    for work in QUERIES:
        statement = SCANS[work].replace("orders", "copy")
        has_peer = work != "SELECT *"
        output = match.folder / "osmia" if has_peer else nowhere
        ours, *costs = run_limited(osmia, snapshot + statement, output)
        beside = ["", ""]
        if has_peer:
            peer = match.phoenix_seconds([for_phoenix(statement)])
            match.check_answers(work)
            beside = [f"{peer:.2f} s", f"{peer / ours:.1f}x"]
        print_row(f"{work}, over a snapshot", f"{ours:.2f} s", *costs, *beside)


def run(osmia: Osmia, runs: int) -> None:
    """Needs the service phoenix."""
    java_write = fill_orders(osmia)
    with contest(osmia, min(runs, 2)) as match:
        time_usual(match, java_write)
        time_large(match)
    shell("drop bench_copy")
