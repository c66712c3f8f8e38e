"""Timing, comparing answers and printing tables, for every benchmark."""

import math
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

Rows = Sequence[Sequence[object]]
TESTBED = Path(__file__).resolve().parent.parent / "tests" / "testbed" / "testbed"


@dataclass
class Osmia:
    program: Path
    warehouse: Path

    def command(self, script: str) -> list[str]:
        return [str(self.program), "-S", "--warehouse", str(self.warehouse), "-e", script]

    def rows(self, script: str) -> Rows:
        """Runs a whole process, as a user does."""
        output = subprocess.run(self.command(script), check=True, stdout=subprocess.PIPE, text=True)
        return [line.split("\t") for line in output.stdout.splitlines()]


@contextmanager
def serving(service: str) -> Iterator[None]:
    """Starts a server of the test-bed, and stops it afterwards unless it was up already."""
    was_up = subprocess.check_output([TESTBED, "status", service], text=True).strip() == "up"
    subprocess.run([TESTBED, "up", service], check=True, stdout=subprocess.DEVNULL)
    try:
        yield
    finally:
        if not was_up:
            subprocess.run([TESTBED, "down", service], check=True)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def medians(contenders: dict[str, Callable[[], object]], runs: int) -> dict[str, float]:
    """The contenders take turns, so that a busy moment falls on all of them alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(runs):
        for name, work in contenders.items():
            times[name].append(seconds(work))
    return {name: statistics.median(values) for name, values in times.items()}


def values_agree(left: object, right: object) -> bool:
    try:
        return math.isclose(float(str(left)), float(str(right)), rel_tol=1e-9, abs_tol=1e-6)
    except ValueError:
        return str(left) == str(right)


def check_agreement(what: str, expected: Rows, actual: Rows) -> None:
    agree = len(expected) == len(actual) and all(
        len(left) == len(right) and all(map(values_agree, left, right))
        for left, right in zip(expected, actual, strict=True)
    )
    if not agree or not expected:
        raise SystemExit(f"{what}: the answers differ\n{expected[:5]}\n{actual[:5]}")


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")
