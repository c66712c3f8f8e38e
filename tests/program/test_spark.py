"""Statements on a real Spark, whose executors are processes of their own."""

import os
import re
import runpy
import shutil
import signal
import subprocess
import time
from pathlib import Path

import engines
import pytest
import test_java
from conftest import PROGRAM, ROOT, Osmia, testbed
from hbase_tools import Proxy, hbase, numbers, run_folder, table
from spark_tools import SPREAD, Session, spark_environment
from stores import cassandra_ddl, cql, dynamo_create, dynamo_ddl, dynamo_items, new_name
from test_cases import FOLDERS
from test_plugins import build
from test_random_queries import prepare

COUNT = 20000
SUM = COUNT * (COUNT - 1) // 2
# Eight splits.
NUMBERS = f"""CREATE TABLE numbers AS SELECT n, n % 7 AS g, concat('v', n % 1000) AS s
    FROM {numbers(COUNT)}; SET osmia.split.bytes=32000;"""


@pytest.fixture(scope="module")
def session(tmp_path_factory, java):
    osmia = Osmia(tmp_path_factory.mktemp("spark"))
    osmia.environment |= {
        **spark_environment(osmia.folder),
        **java,
        "KRB5_CONFIG": str(osmia.folder / "krb5.conf"),
        "KRB5CCNAME": f"FILE:{osmia.folder}/tickets",
    }
    session = Session(osmia)
    yield session
    session.close()


@pytest.fixture
def spark(session):
    """In a new database with the table `numbers`."""
    name = new_name()
    session.rows(f"RESET; CREATE DATABASE {name}; USE {name}; {NUMBERS} {session.setup} {SPREAD}")
    return session


def stages(spark, statement):
    return [line for line in spark.rows(f"EXPLAIN {statement}") if not line.startswith("   ")]


def test_without_spark(osmia):
    bare = {"PATH": str(osmia.folder), "SPARK_HOME": ""}
    query = "SELECT count(*) FROM numbers"
    assert osmia.rows(f"{NUMBERS} SET hive.execution.engine=tez; {query}", env=bare) == [f"{COUNT}"]
    chosen = "SET hive.execution.engine=spark;"
    assert "no spark-submit" in osmia.error(chosen + query, env=bare)
    assert "/nowhere" in osmia.error(chosen + query, env={"SPARK_HOME": "/nowhere"})
    assert "Stage 1, in tasks" in osmia.rows(f"{chosen} EXPLAIN {query}", env=bare)
    assert "mr,tez,spark" in osmia.error("SET hive.execution.engine=sparc")


@pytest.mark.parametrize("folder", FOLDERS)
def test_cases(session, folder, monkeypatch):
    """OSMIA_SPREAD=1 gives every stage several tasks, which takes some minutes."""
    cases = runpy.run_path(ROOT / "tests/tools/cases")
    setup = f"RESET; {session.setup} {SPREAD if 'OSMIA_SPREAD' in os.environ else ''}"

    def run(_, statements, __):
        session.rows(setup)
        texts = ("".join(f"{line}\n" for line in session.lines(each)) for each in statements)
        return [engines.parse(text) for text in texts]

    monkeypatch.setattr(engines, "run", run)
    assert cases["check"]("", sorted((ROOT / "tests/cases" / folder).rglob("*.test"))) == 0


@pytest.mark.parametrize(("seed", "broadcast_bytes"), [(100, 0), (101, 400)])
def test_random_queries(spark, seed, broadcast_bytes):
    script, answers = prepare(seed + 2 * int(os.environ.get("OSMIA_SEEDS", "0")))
    spark.rows(f"{script} SET osmia.split.bytes=1200; SET mapreduce.job.reduces=3;")
    spark.rows(f"SET osmia.spark.broadcast.bytes={broadcast_bytes}")
    for query in list(answers)[: None if "OSMIA_SEEDS" in os.environ else 15]:
        assert sorted(spark.rows(query)) == sorted(answers[query]), query


def test_tpch(spark, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bench")
    import tpch

    tpch.generate(tmp_path, "0.02")
    spark.rows("".join(tpch.hive_definition(tmp_path, name) for name in tpch.TABLES))
    spark.rows("SET osmia.split.bytes=4000000; SET osmia.spark.broadcast.bytes=50000")
    for query in tpch.QUERIES.values():
        assert spark.rows(query) == spark.local(query) != []


@pytest.mark.parametrize(
    "query",
    [
        "SELECT s, n FROM numbers ORDER BY nullif(s, 'v5') DESC NULLS FIRST, n",
        "SELECT n, g FROM numbers",
        "SELECT n FROM numbers ORDER BY s, n LIMIT 5 OFFSET 100",
        "SELECT g, s, count(*), grouping(s) FROM numbers GROUP BY g, s GROUPING SETS ((g), (g, s))"
        " ORDER BY 1, 2",
        "SELECT n, rank() OVER (PARTITION BY g ORDER BY s), sum(n) OVER (PARTITION BY s),"
        " lag(n) OVER (ORDER BY n) FROM numbers ORDER BY n",
        "SELECT g, hash(collect_list(n)) FROM"
        " (SELECT * FROM numbers DISTRIBUTE BY s SORT BY n DESC) sorted GROUP BY g ORDER BY g",
        "SELECT count(a.n), count(b.n), sum(a.g * b.g) FROM numbers a"
        " FULL JOIN numbers b ON a.n = b.n * 3 AND a.g < 5",
        "SELECT count(*), count(b.n) FROM numbers a LEFT JOIN"
        " (SELECT * FROM numbers WHERE n < 9) b ON a.n < b.n",
        "SELECT n FROM numbers a WHERE n < 50 AND"
        " g > (SELECT avg(g) FROM numbers b WHERE b.n < a.n) ORDER BY n",
        "SELECT n, if(g = 0, NULL, named_struct('m', map(s, array(n, NULL)), 't',"
        " timestamp '0001-01-01 00:00:00.123456789', 'd', n / 7.0BD, 'v', NULL)) FROM numbers"
        " ORDER BY -n",
    ],
)
def test_the_rows_are_the_local_ones_in_their_order(spark, query):
    assert spark.rows(query) == spark.local(query) != []


def test_explain_shows_the_stages(spark):
    join = "SELECT a.s, count(*) FROM numbers a JOIN numbers b ON a.n = b.n GROUP BY a.s"
    shuffled = [line for line in stages(spark, join) if line.startswith(("Stage", "Result"))]
    assert shuffled == [
        *(f"Stage {number}, shuffled by hash, in tasks" for number in (1, 2, 3)),
        "Stage 4, in tasks",
        "Result, here",
    ]
    window = "SELECT row_number() OVER (ORDER BY n) FROM numbers"
    assert "Stage 2, in one task" in stages(spark, window)
    spark.rows("SET osmia.spark.broadcast.bytes=1000000")
    analyzed = stages(spark, f"ANALYZE {join}")
    assert "  broadcast: stage 1" in analyzed
    assert any(re.match(rf"  tasks: 8, rows: {COUNT}, bytes: \d+", line) for line in analyzed)


def test_a_join_that_would_multiply_rows_waits(spark):
    query = """SELECT count(*) FROM numbers a JOIN numbers b ON a.g = b.g
        JOIN numbers c ON a.n = c.n AND b.n = c.n"""
    counts = re.findall(r"tasks: \d+, rows: (\d+)", "".join(spark.rows(f"EXPLAIN ANALYZE {query}")))
    assert max(map(int, counts)) == COUNT
    assert spark.rows(query) == [str(COUNT)]


def test_a_result_larger_than_one_fetch(spark):
    spark.rows("SET osmia.spark.task.bytes=1000000000; SET osmia.memory.limit=64MB")
    rows = "SELECT n, rpad(s, 4000, n) AS padded FROM numbers"
    spark.local(f"CREATE TABLE wide AS {rows}")
    spark.rows("SET osmia.split.bytes=1000000000")
    assert spark.rows("SELECT * FROM wide") == spark.local(rows)


def test_scripts_get_each_key_whole_and_in_order(spark):
    script = spark.osmia.write(
        "runs.sh",
        "#!/bin/sh\nawk '$1 != key { if (n) print key, n, sorted; key = $1; n = 0; sorted = 1 }\n"
        "n && $2 > last { sorted = 0 } { last = $2; n++ } END { print key, n, sorted }'\n",
    )
    rows = spark.rows(f"""ADD FILE {script}; FROM (SELECT s, n FROM numbers
        DISTRIBUTE BY s SORT BY s, n DESC) sorted SELECT TRANSFORM(s, n) USING 'runs.sh' AS line""")
    assert sorted(rows) == sorted(f"v{key} 20 1" for key in range(1000))
    error = spark.error(
        "SELECT TRANSFORM(n) USING 'sh -c \"echo broken >&2; exit 3\"' FROM numbers"
    )
    assert "broken" in error


def test_java_functions(spark, java):
    class_path = f"{java['HIVE_HOME']}/lib/*"
    jar = test_java.build_jar(spark.osmia.folder, class_path, test_java.SOURCES)
    spark.rows(f"""ADD JAR {jar}; CREATE TEMPORARY FUNCTION mean AS 'example.Simple$Mean';
        CREATE TEMPORARY FUNCTION sequence AS 'example.Simple$Sequence'""")
    assert spark.rows("SELECT mean(n) FROM numbers") == [str(SUM / COUNT)]
    query = "SELECT count(DISTINCT number) FROM (SELECT sequence() AS number FROM numbers) t"
    assert spark.rows(query) == [str(COUNT)]
    spark.rows("DROP TEMPORARY FUNCTION mean; DROP TEMPORARY FUNCTION sequence; DELETE JARS")


def test_writes_to_files(spark):
    spark.rows("""CREATE TABLE parted (n int) PARTITIONED BY (g int) CLUSTERED BY (n) SORTED BY (n)
        INTO 3 BUCKETS; INSERT INTO parted SELECT n, g FROM numbers;
        CREATE TABLE twin LIKE parted; CREATE TABLE sorted AS SELECT n FROM numbers ORDER BY -n""")
    spark.local("INSERT INTO twin SELECT n, g FROM numbers")
    database = spark.osmia.warehouse / f"{spark.rows('SELECT current_database()')[0]}.db"
    assert spark.osmia.files(database / "parted") == spark.osmia.files(database / "twin")
    assert len(spark.osmia.files(database / "sorted")) > 1
    assert spark.local("SELECT * FROM sorted") == [str(n) for n in reversed(range(COUNT))]
    failing = "SELECT n FROM numbers WHERE assert_true(n < 19999) IS NULL"
    assert "assert" in spark.error(f"INSERT OVERWRITE TABLE sorted {failing}").lower()
    spark.rows("DELETE FROM sorted WHERE n >= 10")
    assert spark.rows("SELECT sum(n) FROM sorted") == ["45"]


@pytest.fixture
def killer(spark, tmp_path):
    """Gives an expression for n that kills an executor once, and checks that it has."""
    library = spark.osmia.folder / "libkill.so"
    if not library.exists():
        spark.rows(build(Path(__file__).parent / "kill_executor.c", library, PROGRAM.parent))
    yield lambda value: f"kill_executor({value}, {COUNT - 5}, '{tmp_path}/killed')"
    assert (tmp_path / "killed").exists()


def test_an_executor_dies_during_an_aggregate(spark, killer):
    """It dies in the second stage, and takes part of the first one's shuffle with it."""
    groups = "SELECT n, count(*) AS c FROM numbers GROUP BY n"
    rows = spark.rows(f"SELECT sum({killer('int(n * c)')}), sum(c) FROM ({groups}) t")
    assert rows == [f"{SUM}\t{COUNT}"]


@pytest.mark.parametrize("key", ["s", "rand()"])
def test_an_executor_dies_during_an_insert(spark, killer, key):
    spark.rows(f"""CREATE TABLE copy (n int) PARTITIONED BY (g int); INSERT INTO copy
        SELECT {killer("n")}, g FROM (SELECT * FROM numbers DISTRIBUTE BY {key}) t""")
    assert spark.local("SELECT count(*), count(DISTINCT n) FROM copy") == [f"{COUNT}\t{COUNT}"]


@pytest.mark.needs("hbase")
def test_an_executor_dies_during_puts(spark, killer):
    hbase("drop test_spark_puts", "create test_spark_puts cf:VERSIONS=3 3 6")
    spark.rows(table("t", "k string, v int", ":key,cf:v", "test_spark_puts"))
    spark.rows(f"INSERT INTO t SELECT n, {killer('n')} FROM numbers")
    assert len(hbase("versions test_spark_puts")) == COUNT
    spark.rows("UPDATE t SET v = v + 1")
    assert spark.rows("SELECT sum(v) FROM t WHERE v > 0") == [str(SUM + COUNT)]
    join = "SELECT sum(v) FROM numbers LEFT JOIN t ON k = string(n) WHERE n < 3"
    spark.rows("SET osmia.spark.broadcast.bytes=1000")
    assert spark.rows(join) == ["6"]
    assert any("looked up by 3 keys" in line for line in spark.rows(f"EXPLAIN ANALYZE {join}"))
    spark.rows("SET osmia.hbase.snapshot.auto=true")
    assert spark.rows("SELECT count(*), sum(v) FROM t") == [f"{COUNT}\t{SUM + COUNT}"]


@pytest.mark.needs("hbase")
def test_a_bulk_load_with_bad_rows_and_a_split(spark, tmp_path):
    hbase("drop test_spark_bulk", "create test_spark_bulk cf,other 3 6")
    hbase("put test_spark_bulk 1 cf:v old", "flush test_spark_bulk")
    spark.rows(table("t", "k string, v int, s string", ":key,cf:v,other:s", "test_spark_bulk"))
    load = """SET hive.hbase.bulk=true;
        INSERT INTO t SELECT if(n IN (5, 19000), NULL, n), n, s FROM numbers"""
    assert "max.rejected" in spark.error(load)
    assert hbase("scan test_spark_bulk") == ["1\tcf:v\told"]
    loads = []

    def meddle(_, method):
        loads.extend([method] if method == "BulkLoadHFile" else [])
        if loads == [method]:
            hbase("split test_spark_bulk 15")

    spark.rows(f"""SET osmia.hbase.bulk.max.rejected=2; SET osmia.threads=1;
        SET osmia.hbase.bulk.rejected.file={tmp_path}/rejected""")
    with Proxy(meddle) as proxy:
        spark.rows(proxy.setup + load)
    assert "Multi" not in proxy.calls
    assert len(loads) > 3
    assert (tmp_path / "rejected").read_text() == "NULL\t5\tv5\nNULL\t19000\tv0\n"
    kept = [n for n in range(COUNT) if n not in (5, 19000)]
    cells = [cell for n in kept for cell in (f"{n}\tcf:v\t{n}", f"{n}\tother:s\tv{n % 1000}")]
    assert hbase("scan test_spark_bulk") == sorted(cells)


@pytest.mark.needs("cassandra")
def test_cassandra(spark):
    name = new_name()
    cql(f"CREATE TABLE {name} (k int PRIMARY KEY, s text)")
    spark.rows(cassandra_ddl("t", "k int, s string", name))
    spark.rows("INSERT INTO t SELECT n, s FROM numbers WHERE n % 10 = 0")
    assert cql(f"SELECT count(*) FROM {name}") == [str(COUNT // 10)]
    assert spark.rows("SELECT count(DISTINCT s), max(k) FROM t") == ["100\t19990"]


@pytest.mark.needs("dynamodb")
def test_dynamodbs_share_holds_over_all_tasks(spark):
    """Only the least time is checked, which a busy machine cannot fail."""
    stored = dynamo_create("k:N")
    options = {"throughput_write": 100, "scan_segments": 4}
    spark.rows(dynamo_ddl("t", "k int, s string", stored, **options))
    start = time.monotonic()
    spark.rows("INSERT INTO t SELECT n, s FROM numbers WHERE n % 100 = 0")
    assert time.monotonic() - start > 3
    assert len(dynamo_items(stored)) == 200
    assert spark.rows("SELECT count(s), max(k) FROM t") == ["200\t19900"]


@pytest.mark.needs("s3")
def test_s3_with_keys_that_only_the_driver_has(spark):
    bucket = new_name()
    signed = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "testbed:testbed-secret"]
    subprocess.run(["curl", "-sf", *signed, "-XPUT", f"http://127.0.0.1:9000/{bucket}"], check=True)
    spark.rows(f"CREATE TABLE t STORED AS ORC LOCATION 's3://{bucket}/t' AS SELECT * FROM numbers")
    assert spark.rows("SELECT sum(n) FROM t") == [str(SUM)]
    assert "testbed-secret" not in spark.all_logs()


def sign_in(spark, settings):
    shutil.copy(f"{settings}/krb5.conf", spark.osmia.folder)
    command = ["kinit", "-kt", f"{settings}/user.keytab", "user"]
    subprocess.run(command, env=spark.osmia.environment, check=True)


@pytest.mark.needs("hdfs-secure")
def test_tasks_reach_hdfs_with_a_token(spark):
    sign_in(spark, testbed("run", "hdfs-secure").strip())
    location = f"webhdfs://localhost:9880/{new_name()}"
    spark.rows(f"CREATE TABLE t LOCATION '{location}' AS SELECT * FROM numbers WHERE n < 5000")
    assert spark.rows("SELECT count(*), max(n) FROM t") == ["5000\t4999"]
    assert "delegation=" not in spark.all_logs()


@pytest.mark.needs("hbase-secure")
@pytest.mark.parametrize("protection", ["authentication", "integrity", "privacy"])
def test_tasks_reach_hbase_with_a_token(spark, protection):
    sign_in(spark, run_folder("hbase-secure") / "conf")
    spark.rows(f"""SET hbase.zookeeper.property.clientPort=2183;
        SET hbase.security.authentication=kerberos; SET hbase.rpc.protection={protection};
        SET hbase.regionserver.kerberos.principal=hbase/localhost@TESTBED;
        {table("t", "k int, v string", ":key#b,cf:v", "test_spark_secure")}
        INSERT INTO t SELECT n, repeat('{protection}', 10) FROM numbers WHERE n < 3000""")
    assert spark.rows("SELECT count(*), min(v) FROM t") == [f"3000\t{protection * 10}"]


def test_secrets_stay_out_of_sparks_logs(spark):
    error = spark.error("""SET my.password=swordfish;
        SELECT TRANSFORM(n) USING 'sh -c "echo swordfish >&2; exit 1"' FROM numbers""")
    assert "*********" in error
    assert "*********" in spark.all_logs()
    assert "swordfish" not in spark.all_logs()


def test_one_application_has_served_them_all(spark):
    assert spark.rows("SELECT sum(n) FROM numbers") == [str(SUM)]
    assert spark.log.read_text().count("Submitted application: Osmia") == 1


def test_cancelling_ends_the_tasks_and_the_application(spark, tmp_path):
    """This ends the process, so it comes last."""
    script = f'sh -c "echo $$ >>{tmp_path}/started; exec sleep 600"'
    statement = f"CREATE TABLE never AS SELECT TRANSFORM(n) USING '{script}' FROM numbers;"
    print(statement, file=spark.process.stdin, flush=True)
    while not (tmp_path / "started").exists() or not (tmp_path / "started").read_text():
        time.sleep(0.1)
    spark.process.send_signal(signal.SIGINT)
    assert spark.process.wait(60) == -signal.SIGINT
    assert not any(Path("/proc", id).exists() for id in (tmp_path / "started").read_text().split())
    assert not list(spark.osmia.warehouse.rglob("never"))
    deadline = time.monotonic() + 60
    while "Successfully stopped SparkContext" not in spark.log.read_text():
        assert time.monotonic() < deadline
        time.sleep(0.2)
