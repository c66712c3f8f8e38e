"""`osmia serve` beside HiveServer2, through the same clients; and many clients at once."""

import concurrent.futures
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from measure import TESTBED, Osmia, Rows, check_agreement, print_heading, print_row, seconds
from pyhive import hive

HIVE_PORT = 10000
PASSWORD = "hive"
WARMING_RUNS = 3
CLIENT_COUNT = 64
QUERIES = {
    "a small query": "SELECT k % 3 g, count(*) FROM few GROUP BY k % 3 ORDER BY g",
    "fetching 1M rows": "SELECT * FROM many",
}


@contextmanager
def started(osmia: Osmia, folder: Path) -> Iterator[tuple[int, int]]:
    """Gives the server's port and process."""
    options = ["--port", "0", "--warehouse", str(osmia.warehouse), "--allow-path", str(folder)]
    with subprocess.Popen(
        [osmia.program, "serve", *options],
        env={**os.environ, "OSMIA_PASSWORD": PASSWORD},
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        assert server.stderr
        try:
            yield int(server.stderr.readline().split(":")[-1]), server.pid
        finally:
            server.terminate()


def connect(port: int) -> Any:
    return hive.connect("127.0.0.1", port, username="hive", auth="CUSTOM", password=PASSWORD)


def fetch(connection: Any, statement: str) -> Rows:
    cursor = connection.cursor(arraysize=10_000)
    cursor.execute(statement)
    rows: Rows = cursor.fetchall() if cursor.description else []
    cursor.close()
    return rows


def declare(folder: Path, name: str, row_count: int) -> str:
    (folder / name).mkdir()
    with (folder / name / "0").open("w") as file:
        file.writelines(f"{n}\x01user{n * 7919 % 1000003}\x01{n / 8}\n" for n in range(row_count))
    return f"""CREATE TEMPORARY EXTERNAL TABLE {name} (k int, s string, x double)
        LOCATION 'file://{folder / name}'"""


class Timing(NamedTuple):
    seconds: float
    client_seconds: float  # of CPU, in the thread that fetches


def median_timing(timings: list[Timing]) -> Timing:
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


def time_fetch(connection: Any, query: str) -> Timing:
    start = time.thread_time()
    return Timing(seconds(partial(fetch, connection, query)), time.thread_time() - start)


def time_pyhive(ports: list[int], tables: list[str], query: str, runs: int) -> list[Timing]:
    with connect(ports[0]) as ours, connect(ports[1]) as theirs:
        for table in tables:
            fetch(ours, table)
            fetch(theirs, table)
        check_agreement(query, fetch(theirs, query), fetch(ours, query))
        turns = [[time_fetch(ours, query), time_fetch(theirs, query)] for _ in range(runs)]
        return [median_timing(list(timings)) for timings in zip(*turns, strict=True)]


def time_jdbc(ports: list[int], tables: list[str], query: str, runs: int) -> list[Timing]:
    """The first runs warm the client's JVM."""
    class_path = subprocess.check_output([TESTBED, "run", "hive", "classpath"], text=True).strip()
    program = ["java", "-cp", class_path, str(Path(__file__).with_name("Fetch.java"))]
    statements = [*tables, *[query] * (runs + WARMING_RUNS)]
    timings, digests = [], set()
    for port in ports:
        command = [*program, f"jdbc:hive2://127.0.0.1:{port}/", PASSWORD, *statements]
        done = subprocess.run(command, check=True, capture_output=True, text=True)
        lines = [line.split() for line in done.stdout.splitlines()[-runs:]]
        timings.append(median_timing([Timing(float(line[0]), float(line[1])) for line in lines]))
        digests |= {line[2] for line in lines}
    if len(digests) > 1:
        raise SystemExit(f"{query}: the answers differ")
    return timings


def run(osmia: Osmia, runs: int) -> None:
    with tempfile.TemporaryDirectory() as name, started(osmia, Path(name)) as (port, _):
        tables = [declare(Path(name), "few", 1000), declare(Path(name), "many", 1_000_000)]
        print_heading(
            "Through a server", "Osmia", "HiveServer2", "Ratio", "The client's CPU", "Best possible"
        )
        for client, measure in (("PyHive", time_pyhive), ("JDBC", time_jdbc)):
            for work, query in QUERIES.items():
                ours, theirs = measure([port, HIVE_PORT], tables, query, runs)
                print_row(
                    f"{client}, {work}",
                    f"{ours.seconds:.3f} s",
                    f"{theirs.seconds:.3f} s",
                    f"{theirs.seconds / ours.seconds:.1f}x",
                    f"{ours.client_seconds:.3f} s",
                    f"{theirs.seconds / ours.client_seconds:.1f}x",
                )


def read_and_write(port: int, deadline: float, client: int) -> int:
    """Returns how many statements it ran."""
    count = 0
    with connect(port) as connection:
        while time.monotonic() < deadline:
            count += 1
            fetch(
                connection, f"INSERT OVERWRITE TABLE soak PARTITION (c={client}) VALUES ({count})"
            )
            check_agreement(
                "soak", [[count]], fetch(connection, f"SELECT n FROM soak WHERE c = {client}")
            )
            fetch(connection, "SELECT count(*), max(n) FROM soak")
    return 3 * count


def memory_megabytes(server: int) -> int:
    """Of the server and its sessions, with each shared page counted once."""
    tasks = Path(f"/proc/{server}/task").iterdir()
    children = [child for task in tasks for child in (task / "children").read_text().split()]
    reports = [Path(f"/proc/{each}/smaps_rollup").read_text() for each in [server, *children]]
    return sum(int(report.split("Pss:")[1].split()[0]) for report in reports) // 1024


def soak(osmia: Osmia, duration: int) -> None:
    osmia.rows("CREATE TABLE soak (n int) PARTITIONED BY (c int)")
    with (
        started(osmia, osmia.warehouse) as (port, server),
        concurrent.futures.ThreadPoolExecutor(CLIENT_COUNT) as clients,
    ):
        work = partial(read_and_write, port, time.monotonic() + duration)
        counts = clients.map(work, range(CLIENT_COUNT))
        samples = []
        for _ in range(9):
            time.sleep(duration / 10)
            samples.append(memory_megabytes(server))
        print_heading("Clients", "Seconds", "Statements", "MB of memory at each tenth")
        print_row(CLIENT_COUNT, duration, sum(counts), ", ".join(map(str, samples)))
