"""The Python package, as pip builds and installs it."""

import datetime
import decimal
import importlib
import math
import os
import signal
import subprocess
import sys
import threading

import pandas
import polars
import pyarrow
import pytest
from conftest import ENDLESS, PROGRAM, ROOT
from hbase_tools import hbase, table
from manual import example
from spark_tools import spark_environment

NUMBERS = "SELECT pos FROM (SELECT posexplode(split(space(?), ' '))) t"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", folder]
    subprocess.run([*install, ROOT], env={**os.environ, "BUILD": str(PROGRAM.parent)}, check=True)
    return folder


@pytest.fixture(scope="module")
def package(site):
    sys.path.insert(0, str(site))
    yield importlib.import_module("osmia")
    sys.path.remove(str(site))


@pytest.fixture
def connection(package, tmp_path):
    with package.connect(
        tmp_path / "warehouse", settings={"hive.local.time.zone": "UTC"}
    ) as opened:
        yield opened


def test_the_command_is_installed(osmia, site):
    osmia.program = site / "bin" / "osmia"
    query = "SET osmia.execution.direct=false; SELECT max(a) FROM (SELECT explode(array(1, 2)) a) t"
    assert osmia.rows(query, env={"PYTHONPATH": str(site)}) == ["2"]
    assert (site / "osmia" / "py.typed").exists()


@pytest.mark.parametrize(
    "value",
    [
        None, True, -7, -(2**63), 0.1, 1e300, -math.inf, decimal.Decimal("-12.50"), b"\x00\xff", "",
        "'; DROP TABLE t; -- \\' \\% \\u0041 ${env:HOME} ? \x00\n蜂", datetime.date(1, 1, 1),
        datetime.datetime(9999, 12, 31, 1, 2, 3, 4), [[1], [2, None]], {"a": [1.5]},
        datetime.datetime(2020, 1, 5, tzinfo=datetime.timezone(datetime.timedelta(hours=9))),
    ],
    ids=ascii,
)  # fmt: skip
def test_a_parameter_comes_back_as_it_went(connection, value):
    row = connection.execute("SELECT '?', /* ? */ ? -- ?", [value]).fetchone()
    assert row == ("?", value)


def test_cursors(package, connection):
    cursor = connection.cursor()
    cursor.execute("CREATE TABLE t (k int, v decimal(5,2))")
    assert cursor.description is None
    cursor.executemany("INSERT INTO t VALUES (?, ?)", [(n, None) for n in range(5000)])
    cursor.execute("SELECT k, v FROM t WHERE k-?>0 ORDER BY k LIMIT ?", (-1, 4000))
    assert [column[:2] for column in cursor.description] == [("k", "int"), ("v", "decimal(5,2)")]
    assert cursor.description[1][1] == package.NUMBER != cursor.description[1][0]
    assert cursor.fetchone() == (0, None)
    assert cursor.fetchmany(2) == [(1, None), (2, None)]
    assert connection.execute("SELECT count(DISTINCT INPUT__FILE__NAME) FROM t").fetchall() == [
        (1,)
    ]
    assert cursor.arrow()["k"].to_pylist() == list(range(3, 4000))
    assert (cursor.fetchone(), cursor.fetchall()) == (None, [])


def test_errors_and_warnings(package, connection, tmp_path):
    with pytest.raises(package.ProgrammingError, match='did you mean "length"'):
        connection.execute("SELECT lenght('a')")
    with pytest.raises(package.ProgrammingError, match=r"has 1 \?, but 2"):
        connection.execute("SELECT ?", (1, 2))
    cursor = connection.execute(f"SELECT assert_true(pos < 90000) FROM ({NUMBERS}) n", [100_000])
    for _ in range(2):
        with pytest.raises(package.OperationalError):
            cursor.fetchall()
    connection.execute("CREATE TABLE t (n int)")
    (tmp_path / "warehouse" / "t" / "rows").write_text("x\n")
    with pytest.warns(package.Warning, match="became NULL"):
        connection.execute("SELECT n FROM t").fetchall()
    reader = package.connect(tmp_path / "warehouse", read_only=True)
    with pytest.raises(package.OperationalError, match="read-only"):
        reader.execute("DROP TABLE t")
    reader.close()
    with pytest.raises(package.InterfaceError):
        reader.execute("SELECT 1")


def test_frames_share_the_arrow_memory(connection):
    before = pyarrow.total_allocated_bytes()
    frames = [
        getattr(connection.execute(NUMBERS, [99_999]), kind)() for kind in ("pandas", "polars")
    ]
    assert [list(frame["pos"]) for frame in frames] == [list(range(100_000))] * 2
    assert pyarrow.total_allocated_bytes() - before < 100_000


def test_frames_as_tables(connection):
    table = pyarrow.table({
        "Id": pyarrow.array([0, 1, None, 2**64 - 1], pyarrow.uint64()),
        "word": pyarrow.array(["", "a long word for a view", None, "b"]).dictionary_encode(),
        "at": pyarrow.array([0, 1500, None, -1], pyarrow.timestamp("ms")),
        "items": [[{"x": 0.0, "y": True}], [None, {"x": 1.5, "y": None}], None, []],
        "tags": pyarrow.array([[], [("k", b"v")], None, []],
                              pyarrow.map_(pyarrow.string(), pyarrow.binary())),
        "price": pyarrow.array([0, decimal.Decimal("-1.25"), None, 3], pyarrow.decimal128(5, 2)),
    }).slice(1)  # fmt: skip
    expected = [tuple(row.values()) for row in table.to_pylist(maps_as_pydicts="strict")]
    for frame in (table, table.to_pandas(types_mapper=pandas.ArrowDtype)):
        connection.register("frame", frame)
        assert connection.execute("SELECT * FROM frame").fetchall() == expected
    count = 200_000
    connection.register(
        "big",
        polars.DataFrame({"id": range(count)}).with_columns(
            s=polars.format("the number is {}", "id")
        ),
    )
    query = "SELECT s, word FROM big JOIN frame USING (id) UNION ALL SELECT max(s), NULL FROM big"
    assert connection.execute(query).fetchall() == [
        ("the number is 1", "a long word for a view"),
        ("the number is 99999", None),
    ]
    with pytest.raises(Exception, match='no type for "t"'):
        connection.register("times", pyarrow.table({"t": [datetime.time(1)]}))


def test_other_threads_run_and_ctrl_c_cancels(connection):
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        connection.execute(ENDLESS).fetchall()
    assert connection.execute("SELECT 1").fetchall() == [(1,)]


def test_the_manuals_example(package, tmp_path):
    with package.connect(tmp_path) as connection:
        connection.execute("CREATE TABLE hits AS SELECT '/' AS page, '2020-01-05' AS day")
    names = {}
    exec(example("python.md", 0, {'"warehouse"': repr(str(tmp_path))}), names)
    assert names["frame"].rows() == [("/", 1)]


@pytest.mark.needs("hbase")
def test_the_spark_data_source(site, osmia):
    hbase("drop test_spark_source")
    stored = table("stored", "k string, v int", ":key,cf:v", "test_spark_source").rstrip(";")
    environment = {
        **osmia.environment,
        **spark_environment(osmia.folder),
        "PYTHONPATH": f"{site}:{ROOT}/tests/tools",
        "PYSPARK_PYTHON": sys.executable,
        "JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    }
    command = [sys.executable, ROOT / "tests/program/spark_source.py", osmia.warehouse, stored]
    done = subprocess.run(
        command, env=environment, cwd=osmia.folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-3000:]
