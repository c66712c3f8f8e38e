"""Runs the benchmarks, checks that the engines' answers agree, and prints Markdown tables."""

import argparse
import tempfile
from pathlib import Path

import cassandra
import dynamodb
import hbase
import text
from measure import Osmia, serving

import formats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("data", type=Path, help="where the generated tables are kept")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--no-hbase", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as warehouse:
        osmia = Osmia(options.program.resolve(), Path(warehouse))
        text.run(osmia, options.data.resolve(), options.runs)
        formats.run(osmia, options.data.resolve(), min(options.runs, 3))
        if not options.no_hbase:
            with serving("phoenix"):
                hbase.run(osmia, options.runs)
        for name, store in (("cassandra", cassandra), ("dynamodb", dynamodb)):
            with serving(name):
                store.run(osmia, min(options.runs, 3))


if __name__ == "__main__":
    main()
