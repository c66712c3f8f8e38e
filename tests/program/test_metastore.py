"""Hive's metastore as the catalog, with Hive on the other side."""

import contextlib
import select
import socket
import socketserver
import subprocess
import threading

import pytest
from conftest import Osmia, testbed
from stores import HBASE, answers, new_name, serve_tls

URIS = {"hive": "thrift://127.0.0.1:9083", "hive3": "thrift://127.0.0.1:9084"}
HIVES = [
    pytest.param("hive", marks=pytest.mark.needs("hive")),
    pytest.param("hive3", marks=pytest.mark.needs("hbase", "hive3", "metastore")),
]


def configure(osmia, uris, **more):
    settings = {"hive.metastore.uris": uris, **more}
    entries = (
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in settings.items()
    )
    osmia.write("conf/hive-site.xml", f"<configuration>{''.join(entries)}</configuration>")
    osmia.environment["HIVE_CONF_DIR"] = str(osmia.folder / "conf")


def in_hive(name, script):
    return testbed(
        "run", name, "-e", f"SET hive.metastore.uris={URIS[name]}; {script}"
    ).splitlines()


@pytest.fixture
def database():
    return new_name()


@pytest.mark.parametrize("hive", HIVES)
def test_what_either_side_makes_works_from_the_other(osmia, hive, database):
    configure(osmia, URIS[hive])
    rows = osmia.write("rows.txt", "1\x01a\x02b\n2\x01c\n")
    in_hive(
        hive,
        f"""CREATE DATABASE {database} COMMENT 'by Hive'; USE {database};
        CREATE TABLE h (n int COMMENT 'note', s struct<One:string,two:varchar(3)>) PARTITIONED BY
        (p string) SKEWED BY (n) ON (1);
        LOAD DATA LOCAL INPATH '{rows}' INTO TABLE h PARTITION (p = 'a/b:é');
        CREATE VIEW hv (number, first) AS SELECT n + 1, s.one FROM h WHERE n > 1;
        CREATE VIEW hw AS SELECT * FROM hv JOIN h ON number = n + 1;
        CREATE TABLE counted (n int NOT NULL, d int DEFAULT 5, c int CHECK (c < 9));
        CREATE TABLE parts (n int) PARTITIONED BY (p int);
        ALTER TABLE parts ADD PARTITION (p = 1);
        CREATE FUNCTION shout AS 'org.apache.hadoop.hive.ql.udf.generic.GenericUDFUpper'""",
    )
    use = f"USE {database};"
    assert answers(
        osmia,
        ["SHOW TABLES", "SELECT * FROM h", "SELECT * FROM hv", "SELECT number, p FROM hw"],
        use,
    ) == [
        ["counted", "h", "hv", "hw", "parts"],
        ['1\t{"one":"a","two":"b"}\ta/b:é', '2\t{"one":"c","two":null}\ta/b:é'],
        ["3\tc"],
        ["3\ta/b:é"],
    ]
    assert f"{database}.shout" in osmia.rows("SHOW FUNCTIONS")
    osmia.rows(f"""{use} INSERT INTO counted (n) VALUES (1), (2);
        INSERT INTO parts VALUES (5, 1), (6, 2), (7, 3);
        ALTER TABLE parts DROP PARTITION (p = 3); ALTER TABLE h ADD COLUMNS (later date) CASCADE;
        ALTER TABLE h SET TBLPROPERTIES ('colour' = 'blue');
        ALTER DATABASE {database} SET DBPROPERTIES ('a' = 'b');
        CREATE TABLE made PARTITIONED BY (p) STORED AS ORC AS SELECT n, map('k', 1.5) AS m, p
        FROM h;
        ALTER TABLE made RENAME TO o; CREATE VIEW ov (twice) AS WITH c AS (SELECT n FROM o)
        SELECT n * 2 FROM c;
        CREATE VIEW ow AS SELECT * FROM ov; CREATE TABLE gone AS SELECT 1; DROP TABLE gone;
        DROP VIEW hw; DROP FUNCTION shout""")
    found = in_hive(
        hive,
        f"""SELECT * FROM {database}.ow; {use} SELECT * FROM o; SELECT count(*) FROM counted;
        SELECT count(*) FROM parts WHERE p = 1; SHOW PARTITIONS parts; SELECT n, later FROM h;
        SHOW TABLES; SHOW CREATE TABLE h""",
    )
    assert found[:17] == [
        "2",
        "4",
        '1\t{"k":1.5}\ta/b:é',
        '2\t{"k":1.5}\ta/b:é',
        "2",
        "1",
        "p=1",
        "p=2",
        "1\tNULL",
        "2\tNULL",
        "counted",
        "h",
        "hv",
        "o",
        "ov",
        "ow",
        "parts",
    ]
    assert all(
        part in "".join(found[17:]) for part in ("SKEWED BY", "'colour'='blue'", "COMMENT 'note'")
    )
    assert osmia.rows(
        f"{use} SELECT sum(twice) FROM ow; SELECT DISTINCT "
        "input__file__name LIKE '%.db/o/p=%' FROM o"
    ) == ["6", "true"]
    assert osmia.rows(f"{use} SELECT sum(d) FROM counted") == ["10"]
    for value in ("NULL, 1, 1", "1, 1, 9"):
        assert "breaks the constraint" in osmia.error(f"{use} INSERT INTO counted VALUES ({value})")
    assert "cannot make the transactional table" in osmia.error(
        f"{use} CREATE TABLE acid (n int) STORED AS ORC TBLPROPERTIES ('transactional' = 'true')"
    )
    assert database not in osmia.rows(f"DROP DATABASE {database} CASCADE; SHOW DATABASES")


@pytest.mark.needs("hbase", "hive3", "metastore")
def test_hbase_tables_and_transactional_tables(osmia, database):
    configure(osmia, URIS["hive3"])
    layout = (
        f"(k string, v int) {HBASE} WITH SERDEPROPERTIES ('hbase.columns.mapping' = ':key,d:v')"
    )
    osmia.rows(
        f"CREATE DATABASE {database}; CREATE EXTERNAL TABLE {database}.o {layout} "
        f"TBLPROPERTIES ('hbase.table.name' = '{database}'); "
        f"INSERT INTO {database}.o VALUES ('a', 1)"
    )
    assert in_hive(
        "hive3",
        f"""USE {database}; SELECT * FROM o;
        CREATE EXTERNAL TABLE h {layout} TBLPROPERTIES ('hbase.table.name' = '{database}');
        SET hive.support.concurrency=true; SET
        hive.txn.manager=org.apache.hadoop.hive.ql.lockmgr.DbTxnManager;
        CREATE TABLE acid (n int) STORED AS ORC
        TBLPROPERTIES ('transactional' = 'true', 'transactional_properties' = 'insert_only')""",
    ) == ["a\t1"]
    assert osmia.rows(
        f"USE {database}; INSERT INTO h VALUES ('b', 2); SELECT * FROM h; DESCRIBE acid"
    ) == ["a\t1", "b\t2", "n\tint\t"]
    for statement in (
        "INSERT INTO acid VALUES (1)",
        "DELETE FROM acid",
        "SELECT * FROM acid",
        "TRUNCATE TABLE acid",
        "DROP TABLE acid",
    ):
        assert 'the transactional table "acid"' in osmia.error(f"USE {database}; {statement}")


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        address = ("127.0.0.1", self.server.metastore_port)
        with socket.create_connection(address) as server, contextlib.suppress(OSError):
            while True:
                source = select.select([self.request, server], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                if source is server:
                    self.server.replies.append(data)
                    self.request.sendall(data)
                else:
                    self.server.before_request(data)
                    server.sendall(data)


@pytest.fixture
def proxy(osmia):
    with (
        socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server,
        socket.socket() as dead,
    ):
        server.daemon_threads, server.replies, server.before_request = True, [], lambda _: None
        server.metastore_port = 9084
        dead.bind(("127.0.0.1", 0))
        configure(
            osmia,
            f"thrift://127.0.0.1:{dead.getsockname()[1]}, "
            f"thrift://127.0.0.1:{server.server_address[1]}",
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.needs("metastore")
def test_a_query_fetches_only_the_partitions_that_it_needs(osmia, proxy, database):
    for number in range(400):
        osmia.write(f"t/p={number}/rows", f"{number}\n")
    osmia.rows(
        f"CREATE EXTERNAL TABLE {database} (n int) PARTITIONED BY (p int) "
        f"LOCATION 't'; MSCK REPAIR TABLE {database}"
    )
    proxy.replies.clear()
    assert osmia.rows(f"SELECT sum(n) FROM {database} WHERE p % 100 = 7") == ["628"]
    assert b"".join(proxy.replies).count(b"/t/p=") == 4
    assert osmia.rows(f"SELECT sum(n) FROM {database}; DROP TABLE {database}") == ["79800"]


@pytest.mark.parametrize(
    "port",
    [
        pytest.param(9084, marks=pytest.mark.needs("metastore"), id="hive3"),
        pytest.param(9086, marks=pytest.mark.needs("metastore4"), id="hive4"),
    ],
)
def test_a_write_holds_the_lock_and_a_killed_one_is_undone(osmia, proxy, database, tmp_path, port):
    proxy.metastore_port = port
    osmia.rows(
        f"CREATE TABLE {database} (n int) PARTITIONED BY (p int); "
        f"INSERT INTO {database} VALUES (1, 1)"
    )
    elsewhere = Osmia(tmp_path / "elsewhere")
    configure(elsewhere, f"thrift://127.0.0.1:{port}")
    has_moved_files, may_go_on = threading.Event(), threading.Event()

    def hold(request):
        if b"add_partitions" in request:
            has_moved_files.set()
            may_go_on.wait()
            raise OSError

    proxy.before_request = hold
    writer = osmia.start("-e", f"INSERT OVERWRITE TABLE {database} VALUES (2, 1), (3, 2)")
    assert has_moved_files.wait(60)
    message = elsewhere.error(
        f"SET osmia.lock.timeout.seconds=0; INSERT INTO {database} VALUES (9, 9)"
    )
    assert "locked in Hive's metastore" in message
    writer.kill()
    writer.wait()
    may_go_on.set()
    proxy.before_request = lambda _: None
    assert osmia.rows(
        f"INSERT INTO {database} VALUES (4, 1); SELECT * FROM {database} ORDER BY n"
    ) == ["1\t1", "4\t1"]
    writers = [osmia.start("-e", f"INSERT INTO {database} VALUES (5, {n})") for n in range(6)]
    assert [writer.wait(60) for writer in writers] == [0] * 6
    assert elsewhere.rows(f"SELECT count(*) FROM {database}; DROP TABLE {database}") == ["8"]


@pytest.mark.needs("metastore")
def test_a_location_that_two_tables_have_outlasts_one(osmia, database):
    configure(osmia, URIS["hive3"])
    rows = osmia.rows(f"""CREATE DATABASE {database}; USE {database};
        CREATE TABLE one LOCATION 'data' AS SELECT 1; CREATE TABLE other (n int) LOCATION 'data';
        DROP TABLE one; SELECT * FROM other; DROP DATABASE {database} CASCADE""")
    assert (rows, osmia.files("data")) == (["1"], {})


@pytest.mark.needs("metastore")
def test_kerberos(osmia, database):
    settings = testbed("run", "metastore").strip()
    osmia.environment |= {
        "KRB5_CONFIG": f"{settings}/krb5.conf",
        "KRB5CCNAME": f"FILE:{osmia.folder}/tickets",
    }
    configure(
        osmia,
        "thrift://localhost:9085",
        **{
            "hive.metastore.sasl.enabled": "true",
            "hive.metastore.kerberos.principal": "hive/_HOST@TESTBED",
        },
    )
    assert "kinit" in osmia.error("SHOW TABLES")
    assert "hive.metastore.sasl.enabled" in osmia.error(
        "SET hive.metastore.sasl.enabled=false; SHOW TABLES"
    )
    subprocess.run(
        ["kinit", "-kt", f"{settings}/user.keytab", "user"], env=osmia.environment, check=True
    )
    columns = ", ".join(f"c{number} int COMMENT '{'x' * 200}'" for number in range(400))
    for protection in ("authentication", "privacy"):
        script = (
            f"SET hadoop.rpc.protection={protection}; CREATE TABLE {database} ({columns}); "
            f"DESCRIBE {database}; DROP TABLE {database}"
        )
        assert len(osmia.rows(script)) == 400


@pytest.mark.needs("metastore")
def test_tls(osmia, proxy):
    trust = f"SET osmia.metastore.ca.file={serve_tls(proxy, osmia.folder)};"
    script = "SET hive.metastore.use.SSL=true; SHOW DATABASES LIKE 'default'"
    assert "is not trusted" in osmia.error(script)
    assert osmia.rows(trust + script) == ["default"]
