"""Java functions, SerDes and formats, compiled against real Hive and compared with it."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from conftest import ROOT, SANITIZED, testbed

SOURCES = sorted((ROOT / "tests" / "program" / "java" / "example").glob("*.java"))
CLASSES = {
    "overloaded": "Simple$Overloaded",
    "gather": "Simple$Gather",
    "my_rank": "Simple$Rank",
    "sequence": "Simple$Sequence",
    "misbehave": "Simple$Misbehave",
    "mean": "Simple$Mean",
    "wrap": "Generic$Wrap",
    "setting": "Generic$Setting",
    "words": "Generic$Words",
    "chain": "Generic$Chain",
    "whole_chain": "Generic$WholeChain",
    "quiet_chain": "Generic$QuietChain",
    "tails": "Generic$Tails",
}
TABLES = """
    CREATE TABLE visits (k string, n int, x decimal(5,2), t timestamp);
    INSERT INTO visits VALUES ('a b', 1, 1.5, '2020-01-05 10:00:00.5'), ('c', 2, NULL, NULL),
        ('a b', 3, -7, '1500-03-01 00:00:00'), (NULL, NULL, 0, '1970-01-01 00:00:00');
"""
FUNCTIONS = """
    SELECT overloaded(n), overloaded(k), overloaded(bigint(n)), overloaded(tinyint(n)),
        overloaded(array(k, k), map('a', n)), gather(k, 'x', 'y') FROM visits;
    SELECT wrap(x, 'price'), wrap(t, 'at'), wrap(date(t), 'day'), wrap(binary(k), 'b').b,
        wrap(map('m', array(named_struct('n', n))), 'deep'), wrap(cast(k AS varchar(2)), 'v'),
        wrap(n > 1, 'is'), wrap(float(n), 'f'), wrap(2.5, 'constant') FROM visits;
    SELECT sequence(), n FROM visits;
    SET hive.remove.orderby.in.subquery=false;
    SELECT k, n, my_rank(k) FROM
        (SELECT k, n FROM visits WHERE n > 0 DISTRIBUTE BY k SORT BY k, n DESC) sorted;
    SELECT k, mean(n), mean(x), chain(n) FROM visits GROUP BY k ORDER BY k;
    SELECT mean(n), chain(n) FROM visits WHERE n > 9;
    SELECT n, mean(n) OVER (ORDER BY n ROWS 1 PRECEDING) FROM visits WHERE n > 0 ORDER BY n;
    SELECT n, whole_chain(n) OVER w, quiet_chain(n) OVER w FROM visits WHERE n > 0
        WINDOW w AS (ORDER BY n ROWS 1 PRECEDING) ORDER BY n;
    SET hive.map.aggr=false;
    SELECT k, mean(n), whole_chain(k) FROM visits WHERE n > 0 GROUP BY k ORDER BY k;
    SET hive.map.aggr=true;
    SELECT words(k) FROM visits;
    SELECT tails(array(1, 2)) FROM visits WHERE n = 1;
    SELECT tails(split(k, ' ')) FROM visits WHERE n = 1;
    SELECT wrap(map('a', array(1)), 'constant'), wrap(n * -1000000007L, 'long'), wrap(-n, 'int'),
        wrap(n / 3, 'double'), overloaded(repeat(k, 50)) FROM visits;
    SELECT reflect('java.lang.Math', 'max', n, 2), java_method('java.lang.String', 'valueOf', n),
        reflect2(k, 'length') FROM visits WHERE n > 0;
"""
STORAGE = """
    CREATE TABLE tallies ROW FORMAT SERDE 'example.Storage$Tally'
        WITH SERDEPROPERTIES ('tally.mark' = '|');
    INSERT INTO tallies SELECT k, n FROM visits WHERE n > 0;
    SELECT name, `count` + 1 FROM tallies;
    CREATE TABLE tildes (k string, n int) STORED AS
        INPUTFORMAT 'example.Storage$TildeInput' OUTPUTFORMAT 'example.Storage$TildeOutput';
    INSERT INTO tildes SELECT k, n FROM visits;
    SELECT * FROM tildes;
"""


def build_jar(folder, class_path, sources):
    compiler = ["javac", "--release", "8", "-nowarn", "-proc:none", "-cp", class_path]
    subprocess.run([*compiler, "-d", folder / "classes", *sources], check=True)
    subprocess.run(["jar", "cf", folder / "example.jar", "-C", folder / "classes", "."], check=True)
    return folder / "example.jar"


def declare(jar):
    return f"ADD JAR {jar};" + "".join(
        f"CREATE TEMPORARY FUNCTION {name} AS 'example.{class_name}';"
        for name, class_name in CLASSES.items()
    )


@pytest.fixture(scope="module")
def jar(java, tmp_path_factory):
    return build_jar(tmp_path_factory.mktemp("jar"), f"{java['HIVE_HOME']}/lib/*", SOURCES)


@pytest.fixture
def osmia(osmia, java):
    osmia.environment.update(java)
    return osmia


@pytest.fixture(scope="module")
def hives_rows(jar, service):
    service("hive")
    database = f"java_{os.getpid()}"
    script = f"CREATE DATABASE {database}; USE {database};" + declare(jar) + TABLES
    ending = f"DROP DATABASE {database} CASCADE"
    return testbed("run", "hive", "-e", script + FUNCTIONS + STORAGE + ending).splitlines()


@pytest.mark.parametrize("setting", ["osmia.execution.direct=false", "osmia.plan.serialize=true"])
def test_the_rows_are_hives(osmia, jar, hives_rows, setting):
    script = declare(jar) + TABLES + FUNCTIONS + STORAGE
    assert osmia.rows(script, "--hiveconf", setting) == hives_rows
    assert osmia.files()["tallies/000000_0"] == b"a b:|\nc:||\na b:|||\n"
    assert osmia.files()["tildes/000000_0"].startswith(b"a b\x011~c\x012~")


def test_the_rows_are_hives_sanitized(osmia, jar, hives_rows):
    osmia.program = SANITIZED
    assert osmia.rows(declare(jar) + TABLES + FUNCTIONS + STORAGE) == hives_rows


@pytest.mark.needs("hive3")
def test_a_jar_and_classes_of_hive_3(osmia, tmp_path, hives_rows):
    library = Path(testbed("run", "hive3", "classpath").split(":")[0]).parent
    jar = build_jar(
        tmp_path, f"{library}/*", [path for path in SOURCES if path.stem in ("Simple", "Generic")]
    )
    (tmp_path / "hive3").mkdir()
    (tmp_path / "hive3" / "lib").symlink_to(library)
    for home in ({}, {"HIVE_HOME": str(tmp_path / "hive3")}):
        rows = osmia.rows("DROP TABLE visits;" + declare(jar) + TABLES + FUNCTIONS, env=home)
        assert rows == hives_rows[: len(rows)]
        assert len(rows) == len(hives_rows) - 7


def test_a_thrift_table_takes_its_columns_from_its_class(osmia, jar):
    osmia.rows(f"""ADD JAR {jar};
        CREATE TABLE t ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.thrift.ThriftDeserializer'
            WITH SERDEPROPERTIES (
                'serialization.class' = 'org.apache.hadoop.hive.serde2.thrift.test.SetIntString',
                'serialization.format' = 'org.apache.thrift.protocol.TBinaryProtocol')
            STORED AS SEQUENCEFILE""")
    assert osmia.rows("DESCRIBE t; SELECT * FROM t", env={"JAVA_HOME": "/nonexistent"}) == [
        "sintstring\tarray<struct<myint:int,mystring:string,underscore_int:int>>\t",
        "astring\tstring\t",
    ]


@pytest.mark.needs("hbase")
def test_a_key_factory(osmia, jar):
    name = f"swapped_{os.getpid()}"
    table = f"""STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'
        WITH SERDEPROPERTIES ('hbase.columns.mapping' = ':key,cf:v',
            'hbase.table.name' = '{name}'"""
    assert osmia.rows(f"""ADD JAR {jar};
        CREATE TABLE t (key struct<a:string,b:string>, v int) {table},
            'hbase.composite.key.factory' = 'example.SwappedKey');
        CREATE EXTERNAL TABLE raw (key string, v int) {table});
        INSERT INTO t SELECT named_struct('a', 'x', 'b', string(n)), n
            FROM (SELECT explode(array(1, 2)) n) s;
        SELECT * FROM raw;
        SELECT * FROM t WHERE key.a = 'x' AND key.b > '1';
        DROP TABLE t""") == ["1--x\t1", "2--x\t2", '{"a":"x","b":"2"}\t2']


def test_many_rows_on_several_threads(osmia, jar):
    count = 200_000
    osmia.write("numbers/rows", "".join(f"{n}\n" for n in range(count)))
    rows = osmia.rows(f"""{declare(jar)} SET osmia.split.bytes=50000; SET osmia.threads=3;
        CREATE EXTERNAL TABLE n (k int) LOCATION 'numbers';
        SELECT count(DISTINCT overloaded(k)), mean(k) FROM n;
        SELECT count(*) FROM (SELECT k % 5000 g, mean(k) m FROM n GROUP BY k % 5000) t
            WHERE m = g + 97500;
        SELECT count(*) FROM (SELECT sequence() s, k FROM n) t WHERE s = k + 1;
        SELECT count(*), min(k) FROM (SELECT k, my_rank(g) r FROM
            (SELECT string(k % 100) g, k FROM n DISTRIBUTE BY g SORT BY g, k DESC) s) t
            WHERE r <= 2;
        SELECT chain(k) FROM (SELECT k FROM n WHERE k % 50000 = 0 ORDER BY k DESC) t""")
    assert rows == ["200000\t99999.5", "5000", "200000", "200\t199800", "150000>100000>50000>0"]


def test_a_lateral_view_has_the_rows_that_its_function_closes_with(osmia, jar):
    query = "SELECT n, word FROM visits LATERAL VIEW words(k) w WHERE n > 1 AND place > 2"
    assert osmia.rows(declare(jar) + TABLES + query) == ["2\tc", "3\ta", "3\tb"]
    query = """SELECT max(struct(place, n)) FROM (SELECT DISTINCT k, n FROM visits WHERE n = 3) v
        LATERAL VIEW words(k) w WHERE word = 'total'"""
    assert osmia.rows(declare(jar) + query) == ['{"col1":2,"col2":3}']


def test_files_settings_and_what_is_printed(osmia, jar):
    osmia.write("word", "bee\n")
    result = osmia.run(
        input=f"""{declare(jar)} ADD FILE word; SET example.setting=7;
        SELECT misbehave('./word'), setting()"""
    )
    assert result.stdout == "bee\t7\n"
    assert "Java: about to ./word" in result.stderr


def test_failures_name_the_function_and_the_script_can_go_on(osmia, jar):
    result = osmia.run(
        "-S",
        input=f"""{declare(jar)} SET hive.cli.errors.ignore=true;
        SELECT misbehave('throw');
        SELECT misbehave('exit');
        SELECT overloaded(1, 2, 3);
        SELECT wrap(1, string(rand()));
        CREATE TEMPORARY FUNCTION f AS 'example.Missing';
        CREATE TEMPORARY FUNCTION f AS 'java.lang.String';
        SELECT misbehave('rest')""",
    )
    failures = [line for line in result.stderr.splitlines() if line.startswith("FAILED")]
    causes = [
        "function misbehave: java.lang.IllegalStateException: no such visitor (at example.Simple",
        "function misbehave: Java exited with status 7",
        "function overloaded: org.apache.hadoop.hive.ql.exec.NoMatchingMethodException",
        "the name must be a constant",
        "ClassNotFoundException: example.Missing",
        "is not a UDF",
    ]
    assert [cause in failure for cause, failure in zip(causes, failures, strict=True)] == [True] * 6
    assert result.stdout == "rest\n"


def test_cancelling_ends_a_function_that_never_returns(osmia, jar):
    started = osmia.folder / "started"
    process = osmia.start("-e", f"{declare(jar)} SELECT misbehave('{started}')")
    while not started.exists():
        assert process.poll() is None
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    assert "cancelled" in process.communicate(timeout=20)[1]


def test_a_stored_function(osmia, jar):
    create = f"CREATE FUNCTION d.f AS 'example.Simple$Overloaded' USING JAR '{jar}';"
    osmia.rows(f"CREATE DATABASE d; {create} USE d; CREATE VIEW v AS SELECT f(1) c")
    assert osmia.rows("SELECT d.f('x'), c FROM d.v; SHOW FUNCTIONS LIKE 'd.*'") == [
        "text x\tint 1",
        "d.f",
    ]
    assert "already exists" in osmia.error(create)
    assert "still has functions" in osmia.error("DROP VIEW d.v; DROP DATABASE d")
    assert 'no function "d.f"' in osmia.error("DROP FUNCTION d.f; SELECT d.f(1)")
    script = f"{create} DROP DATABASE d CASCADE; CREATE DATABASE d; SHOW FUNCTIONS LIKE 'd.*'"
    assert osmia.rows(script) == []


def test_java_is_needed_only_when_a_function_is_called(osmia, jar):
    without_java = {"JAVA_HOME": "/nonexistent"}
    script = f"{declare(jar)} DROP TEMPORARY FUNCTION wrap; SELECT 1"
    assert osmia.rows(script, env=without_java) == ["1"]
    call = f"{declare(jar)} SELECT gather('a')"
    assert "needs a JDK" in osmia.error(call, env=without_java)
    assert "osmia fetch-hive" in osmia.error(call, env={"HIVE_HOME": ""})
