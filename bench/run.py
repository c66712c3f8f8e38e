"""Runs the benchmarks, checks that the engines' answers agree, and prints Markdown tables."""

import argparse
import contextlib
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import cassandra
import dynamodb
import hbase
import hbase_bulk
import shapes
import testbench
import text
import tpch
import user_code
from measure import Options, Osmia, serving

import formats
import functions
import server
import spark

SOAK_SECONDS_PER_RUN = 200


def run_hbase(osmia: Osmia, folder: Path, runs: int) -> None:
    tpch.generate(folder)
    osmia.rows("DROP TABLE IF EXISTS customer;" + tpch.hive_definition(folder, "customer"))
    hbase.run(osmia, runs)


# The server that each part needs, and what it does with Osmia, the data's folder and a count.
PARTS: dict[str, tuple[str | None, Callable[[Osmia, Path, int], None]]] = {
    "text": (None, text.run),
    "formats": ("hive", formats.run),
    "shapes": (None, shapes.run),
    "functions": (None, functions.run),
    "hbase": ("phoenix", run_hbase),
    "hbase-bulk": ("phoenix", lambda osmia, _, runs: hbase_bulk.run(osmia, runs)),
    "cassandra": ("cassandra", lambda osmia, _, runs: cassandra.run(osmia, runs)),
    "dynamodb": ("dynamodb", lambda osmia, _, runs: dynamodb.run(osmia, runs)),
    "user-code": ("hive", lambda osmia, _, runs: user_code.run(osmia, runs)),
    "plug-in": (None, lambda osmia, _, runs: user_code.run_plugin(osmia, runs)),
    "server": ("hive", lambda osmia, _, runs: server.run(osmia, runs)),
    "spark": (None, lambda osmia, folder, _: spark.run(osmia, folder)),
    "soak": (None, lambda osmia, _, runs: server.soak(osmia, SOAK_SECONDS_PER_RUN * runs)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("data", type=Path, help="where the generated tables are kept")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--parts", nargs="+", choices=[*PARTS, "testbench"], default=PARTS)
    parser.add_argument("--testbench", type=Path, help="a checkout of hortonworks/hive-testbench")
    parser.add_argument("--scale", default="1", help="the scale factor of the testbench's data")
    parser.add_argument("--cpu", action="store_true", help="count CPU time, not the clock's")
    parser.add_argument("--only", default="", help="a pattern for the names of the jobs to run")
    options = parser.parse_args()
    Options.counts_cpu = options.cpu
    Options.only = re.compile(options.only)
    if "testbench" in options.parts and not options.testbench:
        parser.error("the testbench part needs --testbench")
    with tempfile.TemporaryDirectory() as warehouse:
        osmia = Osmia(options.program.resolve(), Path(warehouse))
        if "testbench" in options.parts:
            testbench.run(osmia, options.data.resolve(), options.testbench, options.scale)
        for service, run in (PARTS[part] for part in options.parts if part in PARTS):
            with serving(service) if service else contextlib.nullcontext():
                run(osmia, options.data.resolve(), options.runs)


if __name__ == "__main__":
    main()
