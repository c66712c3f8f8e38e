"""Timing, comparing answers and printing tables, for every benchmark."""

import math
import re
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from subprocess import PIPE

Rows = Sequence[Sequence[object]]
Engine = Callable[[list[str]], Rows]
SESSION_PROCESSES: set[int] = set()
TESTBED = Path(__file__).resolve().parent.parent / "tests" / "testbed" / "testbed"


class Options:
    """For tuning on a busy machine."""

    counts_cpu = False
    only = re.compile("")


@dataclass
class Osmia:
    program: Path
    warehouse: Path

    def command(self, script: str) -> list[str]:
        return [str(self.program), "-S", "--warehouse", str(self.warehouse), "-e", script]

    def rows(self, script: str) -> Rows:
        """Runs a whole process, as a user does."""
        output = subprocess.run(self.command(script), check=True, stdout=PIPE, text=True)
        return [line.split("\t") for line in output.stdout.splitlines()]

    @contextmanager
    def session(self) -> Iterator[Engine]:
        """One process for many statements, as a connection is for a peer."""
        end = "end of the rows"
        command = [str(self.program), "-S", "--warehouse", str(self.warehouse)]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True) as process:

            def rows(statements: list[str]) -> Rows:
                assert process.stdin and process.stdout
                print(*statements, f"SELECT '{end}';", sep=";\n", file=process.stdin, flush=True)
                found = []
                while (line := process.stdout.readline()) != f"{end}\n":
                    if not line:
                        raise SystemExit(f"Osmia failed on {statements}")
                    found.append(line[:-1].split("\t"))
                return found

            SESSION_PROCESSES.add(process.pid)
            yield rows
            SESSION_PROCESSES.remove(process.pid)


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


def clock() -> float:
    """CPU time is that of this process, its sessions and its ended children, so of no server."""
    if not Options.counts_cpu:
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    # This is how Linux numbers the CPU clock of a process.
    sessions = sum(time.clock_gettime(~process << 3 | 2) for process in SESSION_PROCESSES)
    return time.process_time() + children.ru_utime + children.ru_stime + sessions


def seconds(work: Callable[[], object]) -> float:
    start = clock()
    work()
    return clock() - start


def medians(contenders: Mapping[str, Callable[[], object]], runs: int) -> dict[str, float]:
    """The contenders take turns, so that a busy moment falls on all of them alike."""
    times: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(runs):
        for name, work in contenders.items():
            times[name].append(seconds(work))
    return {name: statistics.median(values) for name, values in times.items()}


def race(
    ours: Callable[[], Rows | None],
    peers: Mapping[str, Callable[[], Rows | None]],
    runs: int,
) -> tuple[float, dict[str, float]]:
    """A first run checks the answers, if there are any. Peers that trail far in it run no more,
    and if the fastest takes over a second, all run only once more."""
    answer = ours()
    times = {}
    for name, work in peers.items():
        start = clock()
        theirs = work()
        times[name] = clock() - start
        if answer and theirs is not None:
            check_agreement(name, theirs, answer)
    close = {name: peers[name] for name in peers if times[name] < 1.5 * min(times.values())}
    times |= medians({"Osmia": ours, **close}, 1 if times and min(times.values()) > 1 else runs)
    return times.pop("Osmia"), times


def print_race(labels: Sequence[str], ours: float, peers: Mapping[str, float]) -> None:
    theirs = ", ".join(f"{peer} {taken:.3f} s" for peer, taken in peers.items())
    print_row(*labels, f"{ours:.3f} s", theirs, f"{min(peers.values()) / ours:.2f}x")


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
