"""Osmia as a whole process beside a warm Phoenix and HBase's Java client, on one HBase table.

The peers' times are their own account of their loops, without the start of a JVM.
"""

import random
import statistics
import subprocess
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from measure import TESTBED, Osmia, Rows, check_agreement, print_heading, print_row, seconds

PORT = "'hbase.zookeeper.property.clientPort' = '2184'"
ROW_COUNT = 2_000_000
CELLS = {
    "customer": "int",
    "city": "string",
    "status": "string",
    "quantity": "int",
    "price": "decimal(5,2)",
    "note": "string",
}
FIELDS = ", ".join(f"{cell} {kind}" for cell, kind in CELLS.items())
TOTALS = "SELECT count(*), sum(quantity), sum(price), sum(length(note)), max(k) FROM"
FILE_JOIN = """
    SELECT c_mktsegment, count(*), sum(price) FROM {} JOIN customer ON customer = c_custkey
    GROUP BY c_mktsegment ORDER BY c_mktsegment"""
SCANS = {
    "SELECT *": "SELECT * FROM bench_orders",
    "100,000 groups": "SELECT customer, count(*) FROM bench_orders GROUP BY customer",
    "count(*)": "SELECT count(*) FROM bench_orders",
    "200 groups": "SELECT city, count(*) FROM bench_orders GROUP BY city",
    "a 1% value filter": "SELECT k, city FROM bench_orders WHERE status = 'lost'",
}


def phoenix_command(*arguments: str) -> list[str]:
    return [str(TESTBED), "run", "phoenix", *arguments]


def shell(*commands: str) -> str:
    arguments = phoenix_command("--shell", *commands)
    return subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout


def java_seconds(command: str) -> float:
    rows, _, _, taken, _ = shell(command).split()
    check_agreement(command, [[ROW_COUNT]], [[rows]])
    return float(taken)


def summary(path: Path) -> Rows:
    """How many lines it has, and a digest that does not depend on their order."""
    with path.open("rb") as lines:
        sums = [zlib.crc32(line) for line in lines]
    return [[len(sums), f"digest {sum(sums)}"]]


def for_phoenix(statement: str) -> str:
    """It takes a name that is not in quotes to be in upper case."""
    for name in ("bench_orders", "bench_copy", *CELLS):
        statement = statement.replace(name, f'"{name}"')
    return statement


@dataclass
class Contest:
    osmia: Osmia
    phoenix: "subprocess.Popen[str]"
    folder: Path
    runs: int

    def phoenix_seconds(self, statements: Sequence[str]) -> float:
        assert self.phoenix.stdin and self.phoenix.stdout
        print(self.folder / "phoenix", *statements, sep="\t", file=self.phoenix.stdin, flush=True)
        return float(self.phoenix.stdout.readline())

    def osmia_seconds(self, statements: Sequence[str]) -> float:
        script = self.folder / "script"
        script.write_text(";\n".join(statements))
        with (self.folder / "osmia").open("w") as output:
            command = self.osmia.command(f"SOURCE {script}")
            return seconds(lambda: subprocess.run(command, check=True, stdout=output))

    def make_view(self, table: str) -> None:
        cells = ", ".join(f'"d"."{cell}" VARCHAR' for cell in CELLS)
        self.phoenix_seconds(
            [
                f'DROP VIEW IF EXISTS "{table}"',
                f'CREATE VIEW "{table}" (k VARCHAR PRIMARY KEY, {cells})',
            ]
        )

    def check_answers(self, work: str) -> None:
        check_agreement(work, summary(self.folder / "phoenix"), summary(self.folder / "osmia"))

    def compare(
        self, work: str, statements: Sequence[str], *settings: str, warm_ups: int = 3
    ) -> None:
        theirs = [for_phoenix(statement) for statement in statements]
        for _ in range(warm_ups):
            self.phoenix_seconds(theirs)
        pairs = [
            (self.osmia_seconds([*settings, *statements]), self.phoenix_seconds(theirs))
            for _ in range(self.runs)
        ]
        self.check_answers(work)
        ours, peer = (
            statistics.median(times) / len(statements) for times in zip(*pairs, strict=True)
        )
        report(work, ours, peer)


@contextmanager
def contest(osmia: Osmia, runs: int) -> Iterator[Contest]:
    pipe = subprocess.PIPE
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(phoenix_command(), stdin=pipe, stdout=pipe, text=True) as phoenix,
    ):
        yield Contest(osmia, phoenix, Path(folder), runs)


def report(work: str, ours: float, peer: float) -> None:
    times = [f"{each:.2f} s" if each >= 0.1 else f"{each * 1000:.2f} ms" for each in (ours, peer)]
    print_row(work, *times, f"{peer / ours:.1f}x")


def define(osmia: Osmia, name: str, row_count: int = ROW_COUNT) -> None:
    splits = " ".join(f"{row_count * quarter // 4:09}" for quarter in (1, 2, 3))
    shell(f"drop {name}", f"create {name} d {splits}")
    mapping = ",".join(f"d:{cell}" for cell in CELLS)
    osmia.rows(
        f"DROP TABLE {name}; CREATE EXTERNAL TABLE {name} (k string, {FIELDS})"
        " STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'"
        f" WITH SERDEPROPERTIES ('hbase.columns.mapping' = ':key,{mapping}', {PORT})"
    )


def random_keys(rng: random.Random) -> list[str]:
    return [f"'{key:09}'" for key in rng.sample(range(ROW_COUNT), 1000)]


def small_queries(rng: random.Random) -> dict[str, list[str]]:
    select = "SELECT k, city, price FROM bench_orders"
    starts = [rng.randrange(ROW_COUNT - 10_000) for _ in range(40)]
    return {
        "a get by key": [f"{select} WHERE k = {key}" for key in random_keys(rng)],
        "IN of 1,000 keys": [
            f"{select} WHERE k IN ({', '.join(random_keys(rng))})" for _ in range(20)
        ],
        "two ranges of 11,000 rows in all": [
            f"{select} WHERE (k >= '{one:09}' AND k < '{one + 10_000:09}')"
            f" OR (k >= '{other:09}' AND k < '{other + 1000:09}')"
            for one, other in zip(starts[::2], starts[1::2], strict=True)
        ],
        "join to 1,000 keys": [f"{select} JOIN bench_keys ON k = wanted"] * 20,
    }


def prepare_queries(match: Contest, rng: random.Random) -> None:
    keys = random_keys(rng)
    match.osmia.rows(
        f"CREATE TABLE bench_keys AS SELECT explode(array({','.join(keys)})) AS wanted"
    )
    match.make_view("bench_orders")
    match.phoenix_seconds(
        [
            "DROP TABLE IF EXISTS bench_keys",
            "CREATE TABLE bench_keys (wanted VARCHAR PRIMARY KEY)",
            *(f"UPSERT INTO bench_keys VALUES ({key})" for key in keys),
        ]
    )


def time_queries(match: Contest) -> None:
    rng = random.Random(1)
    prepare_queries(match, rng)
    print_heading("Work on 2M rows in HBase", "Osmia", "Phoenix", "Ratio")
    for work, statements in small_queries(rng).items():
        match.compare(work, statements)
    for work, statement in SCANS.items():
        match.compare(work, [statement])


def time_copy(osmia: Osmia, setting: str) -> float:
    define(osmia, "bench_copy")
    taken = seconds(
        lambda: osmia.rows(f"{setting}; INSERT INTO bench_copy SELECT * FROM file_orders")
    )
    check_agreement("copy", osmia.rows(f"{TOTALS} file_orders"), osmia.rows(f"{TOTALS} bench_copy"))
    java_seconds("drain bench_copy")
    return taken


def time_beside_java(osmia: Osmia, runs: int) -> None:
    join = FILE_JOIN.format("bench_orders")
    check_agreement("join", osmia.rows(FILE_JOIN.format("file_orders")), osmia.rows(join))
    print_heading("Work on 2M rows in HBase", "Osmia", "Java client", "Ratio")
    pairs = [
        (seconds(lambda: osmia.rows(join)), java_seconds("drain bench_orders")) for _ in range(runs)
    ]
    report("join to a file, beside a bare scan", *map(statistics.median, zip(*pairs, strict=True)))
    define(osmia, "bench_copy")
    java_write = java_seconds(f"fill bench_copy {ROW_COUNT}")
    report("insert by puts", time_copy(osmia, "SET hive.hbase.bulk=false"), java_write)


def fill_orders(osmia: Osmia) -> float:
    """Gives the time of the Java client, which writes them. `file_orders` gets a copy as text."""
    define(osmia, "bench_orders")
    taken = java_seconds(f"fill bench_orders {ROW_COUNT}")
    shell("compact bench_orders")
    osmia.rows("DROP TABLE file_orders; CREATE TABLE file_orders AS SELECT * FROM bench_orders")
    return taken


def run(osmia: Osmia, runs: int) -> None:
    """Needs the service phoenix, and the table `customer`, which the text benchmark defines."""
    fill_orders(osmia)
    time_beside_java(osmia, runs)
    shell("drop bench_copy")
    with contest(osmia, runs) as match:
        time_queries(match)
    shell("drop bench_orders", "drop bench_copy")
