"""What `make install` puts in place works with the checkout gone."""

import re
import subprocess

from conftest import PROGRAM, ROOT
from manual import example

JOIN = """SET osmia.execution.direct=false;
    CREATE TABLE t (k int, v string); INSERT INTO t VALUES (1, 'a'), (2, 'b'), (2, 'c');
    SELECT x.v, y.v FROM t x JOIN t y ON x.k = y.k + 1 ORDER BY x.v DESC"""


def run_installed(osmia, prefix, *command):
    """Returns the output, having checked that the loader looked nowhere in the checkout."""
    environment = {**osmia.environment, "LD_DEBUG": "libs", "LD_LIBRARY_PATH": ""}
    done = subprocess.run(
        command, env=environment, cwd=osmia.folder, capture_output=True, text=True, check=True
    )
    (engine,) = re.findall(r"calling init: (.*libduckdb.so)", done.stderr)
    assert engine.startswith(str(prefix))
    assert str(ROOT) not in done.stderr
    assert str(PROGRAM.parent) not in done.stderr
    return done.stdout


def test_the_program_joins_and_sorts(osmia, prefix):
    assert not [path for path in prefix.rglob("*") if prefix not in path.resolve().parents]
    command = [prefix / "bin" / "osmia", "-S", "--warehouse", osmia.warehouse, "-e", JOIN]
    assert run_installed(osmia, prefix, *command) == "c\ta\nb\ta\n"


def test_the_manuals_example_builds_against_the_library(osmia, prefix):
    query = "SELECT sum(a) OVER (ORDER BY a) FROM (SELECT explode(array(2, 1)) AS a) t ORDER BY 1"
    source = osmia.write(
        "example.c", re.sub(r'"SELECT .*"', f'"{query}"', example("library.md", 0))
    )
    program = osmia.folder / "example"
    flags = [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib", "-losmia"]
    subprocess.run(["cc", "-Wall", "-Wextra", "-Werror", source, "-o", program, *flags], check=True)
    assert run_installed(osmia, prefix, program) == "1\n3\n"
