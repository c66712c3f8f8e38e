"""Every example in the manual runs."""

import re
import socket
import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, TESTBED, testbed
from hbase_tools import hbase
from manual import BLOCKS, example
from pyhive import hive
from stores import cql, dynamo_create, dynamo_items, new_name
from test_file_systems import BUCKET, s3


@pytest.fixture
def shell(osmia, prefix):
    """Runs commands as a user who has installed Osmia, and gives the lines that they print."""
    (osmia.home / ".local").mkdir()
    (osmia.home / ".local" / "include").symlink_to(prefix / "include")
    osmia.environment["PATH"] = f"{prefix}/bin:{osmia.environment['PATH']}"

    def run(commands, folder=osmia.folder):
        options = {"input": "SELECT 'typed'", "capture_output": True, "text": True}
        done = subprocess.run(
            ["bash", "-ec", commands], env=osmia.environment, cwd=folder, **options
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.splitlines()

    return run


def test_none_is_left_out():
    tests = "".join(path.read_text() for path in Path(__file__).parent.glob("*.py"))
    used = set(re.findall(r'example\(\s*"([\w.-]+)",\s*(\d+)', tests))
    assert used == {(page, str(n)) for page, blocks in BLOCKS.items() for n in range(len(blocks))}


def test_the_commands_of_make(shell):
    """The demo runs. The others would start these tests again, or need a clone of Hive."""
    options = {
        "make demo": f"make -s -o all demo BUILD={PROGRAM.parent}",
        "make test": "make -n -o test test",
    }
    assert len(shell(example("README.md", 0, options), ROOT)) > 5
    assert "qtest" in "".join(
        shell(example("compatibility.md", 0, {"make": "make -n -o all"}), ROOT)
    )
    assert shell(example("CONTRIBUTING.md", 0, {"make": "make -n -o test -o all"}), ROOT)


def test_the_command_line(osmia, shell):
    osmia.write("report.hql", "SELECT current_database(), '${day}'")
    osmia.write("jobs/daily.hql", "SELECT '${day}'")
    shell("osmia -e 'CREATE DATABASE logs; CREATE TABLE shown (n int)'")
    assert shell(example("command-line.md", 0)) == ["shown"]
    assert (osmia.folder / "report.tsv").read_text() == "logs\t2020-01-05\n"
    assert shell(example("moving-from-hive.md", 1)) == ["0 of 1 statements would fail."]
    serving = {"osmia serve": "timeout --preserve-status 1 osmia serve --port 0"}
    assert shell(example("README.md", 1, serving)) == ["default\t${day}", "typed"]


@pytest.mark.needs("hive")
def test_the_metastore(osmia, shell):
    uris = "<name>hive.metastore.uris</name><value>thrift://127.0.0.1:9083</value>"
    osmia.write(
        "hive/conf/hive-site.xml", f"<configuration><property>{uris}</property></configuration>"
    )
    assert "default" in shell(example("moving-from-hive.md", 0, {"/etc": osmia.folder}))
    places = {"/etc": osmia.folder, "//metastore": "//127.0.0.1"}
    assert shell(example("metastore.md", 0, places))[-1] == "typed"


@pytest.mark.needs("hive")
def test_the_server(osmia, shell):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    osmia.environment["OSMIA_PASSWORD"] = "sesame"
    places = {
        "...": "sesame exec",
        "/data/warehouse": f"{osmia.warehouse} --port {port}",
        "10000": port,
    }
    serve, beeline = example("server.md", 0, places).splitlines()
    options = {"env": osmia.environment, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(["bash", "-c", serve], **options) as server:
        try:
            assert any("Listening" in line for line in server.stderr)
            command = f"HOME={Path.home()} USER=ann; {TESTBED} run hive {beeline} -e 'SELECT 6 * 7'"
            assert "42" in "".join(shell(command))
            call = example("server.md", 1, {"pyhive.": "", '"localhost"': f'"localhost", {port}'})
            eval(call, {"hive": hive, "password": "sesame"}).close()
        finally:
            server.terminate()


def test_a_script(osmia):
    osmia.write("cut_visits.py", "#!/bin/sh\nawk '{ print $1 \"\\t\" NR }'\n")
    hits = "CREATE TABLE hits AS SELECT stack(2, 'bo', 5, 'al', 9) AS (`user`, `time`);"
    assert osmia.rows(hits + example("extending.md", 0)) == ["al\t1", "bo\t2"]


def test_a_java_function(osmia, shell, java):
    """The fixture has run the first example."""
    assert example("extending.md", 1).startswith("osmia fetch-hive ")
    osmia.environment |= java
    osmia.write("Shout.java", example("extending.md", 2))
    assert shell(example("extending.md", 3, {"$HOME/.local/share/osmia/hive": "$HIVE_HOME"})) == [
        "HELLO!"
    ]


def test_plugins(osmia, shell):
    osmia.write("function.c", example("extending.md", 4))
    assert shell(example("extending.md", 5, {"make install PREFIX=$HOME/.local": ""})) == ["3"]
    squares = shell(example("extending.md", 6, {"examples/": f"{ROOT}/examples/"}))
    assert squares == ["11\t121", "12\t144", "13\t169"]


def test_text_and_other_formats(osmia):
    osmia.write("visits/rows", "heading\n05/01/2020 10:30,a\\,b,x|y,k:1\n")
    assert osmia.rows(
        example("text-tables.md", 0, {"/data": osmia.folder}) + "SELECT * FROM visits"
    ) == ['2020-01-05 10:30:00\ta,b\t["x","y"]\t{"k":1}']
    osmia.write("clicks/rows", '{"id": 7, "tags": ["a"]}\n')
    script = "CREATE TABLE raw_events AS SELECT 1;" + example(
        "formats.md", 0, {"s3://logs": osmia.folder}
    )
    assert osmia.rows(script + "SELECT * FROM events, clicks") == ['1\t7\t["a"]']
    osmia.write("people.thrift", "namespace java example\nstruct Person { 1: string name }")
    script = example("formats.md", 1, {"/schemas": osmia.folder, "/data": osmia.folder})
    script += example("formats.md", 2) + "INSERT INTO people VALUES ('al'); SELECT name FROM people"
    assert osmia.rows(script) == ["al"]
    assert b"GzipCodec" in osmia.files("people")["000000_0"]


@pytest.mark.needs("s3", "hdfs")
def test_file_systems(osmia):
    name = new_name()
    s3("PUT", "")
    s3("PUT", f"/{name}/logs/first", b"a line\n")
    places = {"bucket": f"{BUCKET}/{name}", "namenode:8020": f"127.0.0.1:8020/{name}"}
    osmia.rows(example("file-systems.md", 0, places))
    assert testbed("run", "hdfs", "-cat", f"/{name}/out/*") == "a line\n"


@pytest.mark.needs("hbase")
def test_hbase(osmia):
    name = new_name()
    hbase(f"create {name}.orders d,t", f"put {name}.orders 2024-1 d:city Oslo")
    osmia.rows(f"CREATE DATABASE {name}")

    def rows(script):
        return osmia.rows(script, "--database", name)

    assert rows(example("hbase.md", 0, {"zk1,zk2,zk3": "127.0.0.1"})) == ["Oslo\tNULL"]
    visit = "INSERT INTO visits SELECT 'a', '2020-01-05', 1, 'b', map('c', 'd');"
    assert rows(example("hbase.md", 1) + visit + "SELECT n, agent FROM visits") == ["1\tb"]
    hbase(f"snapshot {name}.orders {name}")
    files = "CREATE TABLE order_files AS SELECT '2', 'Rome', 1.5, map('a', 'b');"
    rows(files + example("hbase-bulk.md", 0))
    assert rows(example("hbase-bulk.md", 1, {"orders_monday": name})) == ["Oslo\t1"]
    assert rows("SELECT count(*) FROM export") == ["2"]


@pytest.mark.needs("cassandra")
def test_cassandra(osmia):
    name = new_name()
    cql(
        f"CREATE TABLE {name} (customer int PRIMARY KEY, city text, price double)",
        f"INSERT INTO {name} (customer, city, price) VALUES (7, 'Oslo', 1.5)",
    )
    places = {"db1,db2": "127.0.0.1", "'shop'": f"'osmia_tests', 'cassandra.cf.name' = '{name}'"}
    assert osmia.rows(example("cassandra.md", 0, places)) == ["Oslo\t1.5"]


@pytest.mark.needs("dynamodb", "s3")
def test_dynamodb(osmia):
    item = {"Symbol": {"S": "IBM"}, "YMD": {"S": "2010-02-03"}, "Close": {"N": "1.5"}}
    name = dynamo_create("Symbol:S YMD:S", [item])
    assert osmia.rows(example("dynamodb.md", 0, {"Stocks": name})) == ["IBM\t2010-02-03\t1.50"]
    s3("PUT", "")
    backup = example("dynamodb.md", 1, {"Stocks": name, "bucket": f"{BUCKET}/{name}"})
    assert osmia.rows(backup + "SELECT count(*) FROM backup") == ["1"]
    assert dynamo_items(name) == [item]


def test_sparks_settings(osmia):
    script = example("spark.md", 0) + "CREATE TABLE t AS SELECT 1; EXPLAIN SELECT * FROM t"
    assert osmia.rows(script)[0] == "Stage 1, in tasks"
