"""A script and Java functions over ten million rows, beside Hive 4 with the same ones."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from measure import Osmia, Rows, check_agreement, print_heading, print_row, seconds

ROOT = Path(__file__).resolve().parents[1]
TESTBED = ROOT / "tests" / "testbed" / "testbed"
ROW_COUNT = 10_000_000
QUERIES = {
    "`TRANSFORM ... USING 'cat'`": """SELECT count(b)
        FROM (SELECT TRANSFORM (k, s) USING 'cat' AS a, b FROM t) x""",
    "a Java UDF": "SELECT max(overloaded(s)) FROM t",
    "a Java UDAF": "SELECT mean(k) FROM t",
}


def hive(*arguments: str) -> subprocess.CompletedProcess[str]:
    command = [str(TESTBED), "run", "hive", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True)


def prepare(folder: Path) -> str:
    """Makes the rows and the jar, and returns the statements that declare them."""
    (folder / "rows").mkdir()
    with (folder / "rows" / "0").open("w") as file:
        file.writelines(f"{n}\x01user{n * 7919 % 1000003}\n" for n in range(ROW_COUNT))
    source = ROOT / "tests/program/java/example/Simple.java"
    compiler = ["javac", "--release", "8", "-proc:none", "-cp", hive("classpath").stdout.strip()]
    subprocess.run([*compiler, "-d", folder, source], check=True)
    subprocess.run(["jar", "cf", "example.jar", "example"], cwd=folder, check=True)
    return f"""ADD JAR {folder}/example.jar;
        CREATE TEMPORARY FUNCTION overloaded AS 'example.Simple$Overloaded';
        CREATE TEMPORARY FUNCTION mean AS 'example.Simple$Mean';
        CREATE TEMPORARY EXTERNAL TABLE t (k int, s string) LOCATION 'file://{folder}/rows';"""


def time_hive(declarations: str, query: str) -> tuple[Rows, float]:
    """The statement alone, the second time that a warm server runs it."""
    done = hive("--time", "-e", f"{declarations} {query}; {query}")
    return [[done.stdout.splitlines()[-1]]], float(done.stderr.split()[-1])


def run(osmia: Osmia, runs: int) -> None:
    subprocess.run([osmia.program, "fetch-hive"], check=True, stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as folder:
        declarations = prepare(Path(folder))
        print_heading("10M rows through", "Osmia", "Hive 4", "Ratio")
        for name, query in QUERIES.items():
            answer, hives_time = time_hive(declarations, query)
            check_agreement(name, answer, osmia.rows(declarations + query))
            own_time = sorted(
                seconds(partial(osmia.rows, declarations + query)) for _ in range(runs)
            )[runs // 2]
            print_row(
                name, f"{own_time:.2f} s", f"{hives_time:.1f} s", f"{hives_time / own_time:.1f}x"
            )
