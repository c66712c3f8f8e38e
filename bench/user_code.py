"""A script and Java functions over ten million rows, beside Hive 4 with the same ones;
and a plug-in's function beside a built-in one."""

import subprocess
import tempfile
from functools import partial
from pathlib import Path

from measure import Osmia, Rows, check_agreement, medians, print_heading, print_row, seconds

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


def make_rows(folder: Path) -> str:
    """Returns the statement that declares them."""
    (folder / "rows").mkdir()
    with (folder / "rows" / "0").open("w") as file:
        file.writelines(f"{n}\x01user{n * 7919 % 1000003}\n" for n in range(ROW_COUNT))
    return f"CREATE TEMPORARY EXTERNAL TABLE t (k int, s string) LOCATION 'file://{folder}/rows';"


def make_jar(folder: Path) -> str:
    """Returns the statements that declare its functions."""
    source = ROOT / "tests/program/java/example/Simple.java"
    compiler = ["javac", "--release", "8", "-proc:none", "-cp", hive("classpath").stdout.strip()]
    subprocess.run([*compiler, "-d", folder, source], check=True)
    subprocess.run(["jar", "cf", "example.jar", "example"], cwd=folder, check=True)
    return f"""ADD JAR {folder}/example.jar;
        CREATE TEMPORARY FUNCTION overloaded AS 'example.Simple$Overloaded';
        CREATE TEMPORARY FUNCTION mean AS 'example.Simple$Mean';"""


def time_hive(declarations: str, query: str) -> tuple[Rows, float]:
    """The statement alone, the second time that a warm server runs it."""
    done = hive("--time", "-e", f"{declarations} {query}; {query}")
    return [[done.stdout.splitlines()[-1]]], float(done.stderr.split()[-1])


def run(osmia: Osmia, runs: int) -> None:
    subprocess.run([osmia.program, "fetch-hive"], check=True, stdout=subprocess.DEVNULL)
    with tempfile.TemporaryDirectory() as folder:
        declarations = make_rows(Path(folder)) + make_jar(Path(folder))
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


def run_plugin(osmia: Osmia, runs: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, library = Path(__file__).with_name("plugin.c"), f"{folder}/libplugin.so"
        compiler = ["cc", "-O3", "-shared", "-fPIC", f"-I{osmia.program.parent}/include"]
        subprocess.run([*compiler, source, "-o", library], check=True)
        table = make_rows(Path(folder))
        built_in = partial(osmia.rows, f"{table} SELECT sum(ascii(s)) FROM t")
        added = partial(
            osmia.rows, f"ADD PLUGIN '{library}'; {table} SELECT sum(first_byte(s)) FROM t"
        )
        check_agreement("the plug-in", built_in(), added())
        ours, theirs = medians({"added": added, "built in": built_in}, 5 * runs).values()
        print_heading("10M rows through", "In a plug-in", "Built in", "Ratio")
        print_row("`ascii`", f"{ours:.3f} s", f"{theirs:.3f} s", f"{theirs / ours:.2f}x")
