"""The example plug-ins, built against the installed headers."""

import re
import struct
import subprocess

import pytest
from conftest import ROOT

EXAMPLES = ROOT / "examples" / "plugins"


def build(source, library, prefix):
    flags = ["-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", f"-I{prefix}/include"]
    subprocess.run(["cc", *flags, source, "-o", library], check=True)
    return f"ADD PLUGIN '{library}';"


@pytest.fixture
def add(osmia, prefix):
    osmia.program = prefix / "bin" / "osmia"
    return lambda name: build(EXAMPLES / f"{name}.c", osmia.folder / f"lib{name}.so", prefix)


def test_function(osmia, add):
    plugin = add("function")
    query = "SELECT count_byte('banana', 'a'), count_byte(1011, 1), count_byte(NULL, 'a')"
    assert osmia.rows(plugin + plugin + query) == ["3\t3\tNULL"]
    assert "one byte, not 2" in osmia.error(plugin + "SELECT count_byte('banana', 'an')")
    assert "How often" in osmia.rows(plugin + "DESCRIBE FUNCTION count_byte")[0]


@pytest.mark.parametrize("direct", ["true", "false"])
def test_aggregate(osmia, add, direct):
    assert osmia.rows(f"""{add("aggregate")} SET osmia.execution.direct={direct};
        CREATE TABLE t (k int, v int); INSERT INTO t VALUES (1, 2), (1, 3), (1, NULL), (2, NULL);
        SELECT k, product(v) FROM t GROUP BY k ORDER BY k;
        SELECT product(v) OVER (ORDER BY v) p FROM t WHERE v > 0 ORDER BY p
        """) == ["1\t6.0", "2\tNULL", "2.0", "6.0"]


def test_table_function(osmia, add):
    query = (
        "SELECT n, divisor FROM (SELECT explode(array(4, NULL, 3)) n) t LATERAL VIEW divisors(n) d"
    )
    assert osmia.rows(add("table_function") + query) == ["4\t1", "4\t2", "4\t4", "3\t1", "3\t3"]


def test_serde(osmia, add):
    osmia.write("log/lines", "user=ann status=200\nstatus=404 path=/x\n")
    assert osmia.rows(f"""{add("serde")}
        CREATE EXTERNAL TABLE log (status int, user string) ROW FORMAT SERDE 'example.Pairs'
            LOCATION 'log';
        SELECT * FROM log""") == ["200\tann", "404\tNULL"]


def test_format(osmia, add):
    assert osmia.rows(f"""{add("format")} SET osmia.split.bytes=5;
        CREATE TABLE t (x double) STORED AS DOUBLES; INSERT INTO t VALUES (1.5), (NULL), (-2);
        SELECT x, BLOCK__OFFSET__INSIDE__FILE FROM t""") == ["1.5\t0", "NULL\t8", "-2.0\t16"]
    assert osmia.files()["t/000000_0"][:8] == struct.pack("d", 1.5)


def test_handler(osmia, add):
    plugin = add("handler")
    osmia.rows(
        plugin + "CREATE EXTERNAL TABLE s (n bigint, square bigint) STORED BY 'example.Squares'"
    )
    query = "SELECT square FROM s WHERE n IN (3, 70000) OR n > 999999998"
    assert osmia.rows(plugin + query) == ["9", "4900000000", "999999998000000001"]
    assert "from 70000 to 70000" in "".join(osmia.rows(f"{plugin} EXPLAIN {query}"))
    assert "cannot write to" in osmia.error(plugin + "INSERT INTO s VALUES (1, 1)")
    assert "example.Squares" in osmia.error(query)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("{OSMIA_PLUGIN_VERSION", "{999", "built for version 999"),
        ('"count_byte"', '"length"', 'the name "length" is taken'),
        ("osmia_plugin", "other", "does not define osmia_plugin"),
    ],
)
def test_refusals(osmia, prefix, old, new, cause):
    source = osmia.write("changed.c", (EXAMPLES / "function.c").read_text().replace(old, new))
    assert cause in osmia.error(build(source, osmia.folder / "libchanged.so", prefix))


def test_every_function_in_the_headers_is_exported(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include").rglob("*.h"))
    declared = set(re.findall(r"redefine_extname \w+ (\w+)", headers))
    assert "osmia_registry_add" in declared
    for binary in ("bin/osmia", "lib/libosmia.so"):
        symbols = subprocess.check_output(
            ["nm", "-D", "--defined-only", prefix / binary], text=True
        )
        assert declared <= set(symbols.split())
        assert "registry_add" not in symbols.split()
