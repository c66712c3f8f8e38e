"""osmia serve, through the clients that people use."""

import base64
import collections
import concurrent.futures
import contextlib
import datetime
import decimal
import random
import signal
import socket
import subprocess
import time
from pathlib import Path

import impala.dbapi
import pytest
import sqlalchemy
from conftest import ENDLESS, SANITIZED, TESTBED, testbed
from faults import SCALE
from pyhive import hive
from TCLIService import ttypes
from TCLIService.ttypes import TOperationState
from thrift.Thrift import TType
from thrift.transport.TTransport import TTransportException

PASSWORD = "open-sesame"
ALL_TYPES = """SELECT true, 1Y, 2S, 3, 4L, float(0.1), 2.5D, 1.50, 'bée', cast('a' AS char(3)),
    binary('b'), DATE '2020-01-05', TIMESTAMP '2020-01-05 10:00:00.5', array(1, NULL),
    map('k', named_struct('n', 1)), NULL, int(NULL)"""
MANY = "SELECT pos, repeat('x', pos % 900) FROM (SELECT posexplode(split(space({}), ' '))) t"


class Server:
    def __init__(self, osmia, *options, password=PASSWORD):
        command = [osmia.program, "serve", "--port", "0", "--warehouse", osmia.warehouse, *options]
        environment = {**osmia.environment, "OSMIA_PASSWORD": password, "PRIVATE": "hunter2"}
        self.log = osmia.folder / "server.log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=environment, cwd=osmia.folder, stderr=log)
        wait_until(lambda: "Listening" in self.log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log.read_text()
        self.port = int(self.log.read_text().split(":")[-1])

    def connect(self, password=PASSWORD, **options):
        return hive.connect(
            "127.0.0.1", self.port, username="ann", auth="CUSTOM", password=password, **options
        )

    def sessions(self):
        tasks = Path(f"/proc/{self.process.pid}/task")
        with contextlib.suppress(OSError):
            return [
                child
                for task in tasks.iterdir()
                for child in (task / "children").read_text().split()
            ]
        return self.sessions()


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def rows(connection, statement):
    cursor = connection.cursor()
    cursor.execute(statement)
    return cursor.fetchall() if cursor.description else None


def refusal(connection, statement):
    with pytest.raises(hive.OperationalError) as caught:
        rows(connection, statement)
    return caught.value.args[0].status.errorMessage


@pytest.fixture
def serve(osmia):
    servers = []

    def start(*options, **more):
        servers.append(Server(osmia, "--drain-seconds", "0", *options, **more))
        return servers[-1]

    yield start
    for server in servers:
        server.process.terminate()
        assert server.process.wait(timeout=30) == 0
        assert "Sanitizer" not in server.log.read_text()
    assert not list(osmia.temporary.iterdir())


@pytest.fixture
def certificate(tmp_path):
    path = tmp_path / "server.pem"
    request = (
        "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost"
    )
    subprocess.run(
        ["openssl", *request.split(), "-keyout", path, "-out", path],
        check=True,
        capture_output=True,
    )
    return path


@pytest.mark.parametrize("build", ["release", "sanitized"])
def test_pyhive(osmia, serve, build):
    osmia.program = SANITIZED if build == "sanitized" else osmia.program
    server = serve()
    with server.connect(
        configuration={"hivevar:n": "7", "hive.local.time.zone": "Asia/Tokyo"}
    ) as one:
        assert rows(one, ALL_TYPES) == [
            (True, 1, 2, 3, 4, 0.1, 2.5, decimal.Decimal("1.5"), "bée", "a  ", b"b", "2020-01-05",
             datetime.datetime(2020, 1, 5, 10, 0, 0, 500000), "[1,null]", '{"k":{"n":1}}',
             None, None)
        ]  # fmt: skip
        rows(one, "CREATE DATABASE d")
        rows(one, "CREATE TABLE d.t AS SELECT ${n} AS n")
        with server.connect(database="d") as other:
            assert rows(other, "SELECT n, '${n}' FROM t") == [(7, "${n}")]
        assert "did you mean" in refusal(one, "SELECT * FROM d.tt")
        many = rows(one, MANY.format(30000))
        assert many == [(n, "x" * (n % 900)) for n in range(30001)]


def test_several_results_of_a_session_can_be_open(serve):
    with serve().connect() as connection:
        first, second = connection.cursor(), connection.cursor()
        first.execute(MANY.format(60000))
        start = first.fetchmany(1500)
        second.execute("SELECT 1")
        assert [row[0] for row in start + first.fetchall()] == list(range(60001))
        assert second.fetchall() == [(1,)]


def test_progress_logs_and_cancelling(osmia, serve):
    osmia.write("warehouse/t/rows", "1\nx\n")
    with serve().connect() as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE t (n int)")
        cursor.execute(f"INSERT INTO t {ENDLESS}", async_=True)
        status = cursor.poll()
        assert status.operationState == TOperationState.RUNNING_STATE
        assert "rows" in status.progressUpdateResponse.footerSummary
        cursor.cancel()
        assert cursor.poll().operationState == TOperationState.CANCELED_STATE
        cursor.execute("SELECT n FROM t", async_=True)
        assert cursor.fetchall() == [(1,), (None,)]
        assert 'such as "x"' in "".join(cursor.fetch_logs())


def test_sqlalchemy(serve):
    address = f"hive://ann:{PASSWORD}@127.0.0.1:{serve().port}/default?auth=CUSTOM"
    engine = sqlalchemy.create_engine(address)
    with engine.connect() as connection:
        connection.exec_driver_sql("CREATE TABLE t (k int, v string) PARTITIONED BY (day date)")
        connection.exec_driver_sql(
            "INSERT INTO t VALUES (1, 'a', '2020-01-05'), (2, 'b', '2020-01-06')"
        )
        inspector = sqlalchemy.inspect(connection)
        assert (inspector.has_table("t"), inspector.has_table("u")) == (True, False)
        table = sqlalchemy.Table("t", sqlalchemy.MetaData(), autoload_with=connection)
        query = sqlalchemy.select(table).where(table.c.v == "b")
        assert connection.execute(query).all() == [(2, "b", datetime.date(2020, 1, 6))]
    engine.dispose()


@pytest.mark.parametrize("over_http", [False, True])
@pytest.mark.parametrize("with_tls", [False, True])
def test_impyla(serve, certificate, over_http, with_tls):
    server = serve(*(["--tls-certificate", certificate] if with_tls else []))
    tls = {"use_ssl": True, "ca_cert": str(certificate)} if with_tls else {}
    with impala.dbapi.connect(
        "localhost", server.port, auth_mechanism="PLAIN", user="ann", password=PASSWORD,
        use_http_transport=over_http, http_path="cliservice", **tls,
    ) as connection, connection.cursor() as cursor:  # fmt: skip
        cursor.execute("CREATE TABLE t (k int, v decimal(5,2))")
        cursor.execute("INSERT INTO t VALUES (1, NULL), (NULL, 2.5)")
        cursor.execute(
            "SELECT * FROM t", configuration={"hive.resultset.use.unique.column.names": "false"}
        )
        assert [column[:2] for column in cursor.description] == [("k", "INT"), ("v", "DECIMAL")]
        assert cursor.fetchall() == [(1, None), (None, decimal.Decimal("2.50"))]
        cursor.execute("SELECT * FROM t")
        assert cursor.description[0][0] == "t.k"
        assert cursor.get_table_schema("t") == [("k", "INT"), ("v", "DECIMAL(5,2)")]
        cursor.execute(MANY.format(30000))
        assert len(cursor.fetchall()) == 30001


@pytest.mark.needs("hive")
def test_jdbc_gets_what_hive_gives_it(serve, certificate, tmp_path):
    store = tmp_path / "trust.jks"
    keytool = f"-importcert -noprompt -storetype jks -storepass secret -keystore {store} -file"
    public = subprocess.check_output(["openssl", "x509", "-in", certificate])
    subprocess.run(
        ["keytool", *keytool.split()[:-1]], input=public, check=True, capture_output=True
    )
    port = serve("--tls-certificate", certificate).port
    address = f"jdbc:hive2://localhost:{port}/;user=ann;password={PASSWORD};ssl=true;sslTrustStore={store};trustStorePassword=secret"
    expected = testbed("run", "hive", "-e", ALL_TYPES)
    for transport in ("", ";transportMode=http;httpPath=cliservice"):
        assert testbed("run", "hive", "-u", address + transport, "-e", ALL_TYPES) == expected


@pytest.mark.needs("hive")
def test_beeline(osmia, serve):
    script = osmia.write(
        "script",
        """CREATE TABLE visits (n int COMMENT 'how many', v varchar(9)) COMMENT 'all of them';
CREATE VIEW few AS SELECT 1 AS one;
INSERT INTO visits VALUES (1, 'a');
SELECT * FROM visits;
!tables
!columns visits
!typeinfo
!primarykeys visits
SELECT * FROM vists;
""",
    )
    address = f"jdbc:hive2://127.0.0.1:{serve().port}/default"
    options = ["-u", address, "-n", "ann", "-p", PASSWORD, "--outputformat=csv2", "-f", script]
    done = subprocess.run(
        [TESTBED, "run", "hive", "beeline", *options], capture_output=True, text=True
    )
    for line in (
        "visits.n,visits.v\n1,a\n",
        ",default,few,VIEW,",
        ",default,visits,TABLE,all of them,",
        ",default,visits,n,4,INT,10,NULL,0,10,1,how many,",
        ",default,visits,v,12,VARCHAR(9),9,",
        "BIGINT,-5,19,",
    ):
        assert line in done.stdout, done.stderr
    assert done.stderr.count("Error") == 1
    assert 'did you mean "visits"? (state=42S02,code=10001)' in done.stderr


def test_a_password_is_needed(osmia, serve):
    server = serve(password="")
    file = osmia.warehouse / ".osmia" / "password"
    assert file.stat().st_mode & 0o777 == 0o600
    assert file.read_text().strip() not in server.log.read_text()
    server.connect(file.read_text().strip()).close()
    with pytest.raises(TTransportException, match="password is wrong"):
        server.connect("guess")
    with pytest.raises(hive.OperationalError, match="needs a password"):
        hive.connect("127.0.0.1", server.port, auth="NOSASL")
    for header in (b"", b"Authorization: Basic " + base64.b64encode(b"ann:guess") + b"\r\n"):
        with socket.create_connection(("127.0.0.1", server.port)) as client:
            client.sendall(b"POST / HTTP/1.1\r\nContent-Length: 0\r\n" + header + b"\r\n")
            assert client.recv(100).startswith(b"HTTP/1.1 401")
    assert not server.sessions()


def test_another_address_needs_tls(osmia):
    command = [osmia.program, "serve", "--host", "0.0.0.0", "--warehouse", osmia.warehouse]
    done = subprocess.run(
        command, env=osmia.environment, capture_output=True, text=True, timeout=30
    )
    assert done.returncode == 1
    assert "need TLS" in done.stderr


def test_a_client_is_a_guest(osmia, serve):
    osmia.write("outside/rows", "private\n")
    (osmia.warehouse).mkdir()
    (osmia.warehouse / "link").symlink_to(osmia.folder / "outside")
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setblocking(False)
    start = osmia.write("start", "SET cassandra.password=hunter2; SET system:password=hunter2")
    server = serve("--hiveconf", "fs.s3a.secret.key=hunter2", "-d", "token=hunter2", "-i", start)
    with listener, server.connect() as connection:
        rows(connection, "CREATE TABLE t (line string)")
        for statement in (
            "SELECT TRANSFORM (1) USING 'cat'",
            "SELECT reflect('java.lang.System', 'getenv')",
            "ADD JAR outside/rows",
            "ADD PLUGIN outside/rows",
            "CREATE TEMPORARY FUNCTION f AS 'F'",
            "CREATE EXTERNAL TABLE u (line string) LOCATION 'outside'",
            "CREATE EXTERNAL TABLE u (line string) LOCATION 'warehouse/link'",
            "LOAD DATA LOCAL INPATH 'warehouse/../outside/rows' INTO TABLE t",
            "LOAD DATA LOCAL INPATH 'warehouse/.osmia/catalog.db' INTO TABLE t",
            "INSERT OVERWRITE DIRECTORY 'outside' SELECT 1",
            "dfs -cat outside/rows",
            "dfs -touch warehouse/.osmia/journal",
            "SELECT '${env:PRIVATE}'",
            "SET env:PRIVATE",
            "SELECT '${hiveconf:fs.s3a.secret.key}'",
            "SELECT '${hiveconf:cassandra.password}'",
            "SELECT '${system:password}'",
            "SELECT '${token}'",
            "SET osmia.memory.limit=100GB",
            f"""CREATE EXTERNAL TABLE u (k string) STORED BY
                'org.apache.hadoop.hive.dynamodb.DynamoDBStorageHandler' TBLPROPERTIES (
                'dynamodb.table.name' = 'u', 'dynamodb.column.mapping' = 'k:k',
                'dynamodb.endpoint' = 'http://127.0.0.1:{listener.getsockname()[1]}')""",
        ):
            assert "server" in refusal(connection, statement), statement
        assert "hunter2" not in str(rows(connection, "SET -v"))
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_operator_can_allow_more(osmia, serve):
    osmia.write("outside/rows", "shared\n")
    server = serve("--allow-path", "outside", "--allow-code", "--allow-environment")
    with server.connect() as connection:
        rows(connection, "CREATE EXTERNAL TABLE t (line string) LOCATION 'outside'")
        query = "SELECT TRANSFORM (line, '${env:PRIVATE}') USING 'cat' FROM t"
        assert rows(connection, query) == [("shared", "hunter2")]
        assert rows(connection, "SELECT '${env:OSMIA_PASSWORD}'") == [("${env:OSMIA_PASSWORD}",)]


def test_each_limit_has_its_refusal(serve):
    server = serve("--max-connections", "2", "--max-message", "100KB", "--session-memory", "512MB")
    with server.connect() as connection:
        greedy = server.connect()
        with pytest.raises(TTransportException, match="limit of 2 connections"):
            server.connect()
        assert "limit of 102400 bytes" in refusal(connection, f"SELECT '{'x' * 200_000}'")
        assert "more memory" in refusal(greedy, "SELECT length(space(1000000000))")
        assert rows(connection, "SELECT 1") == [(1,)]


def send_raw(connection, message):
    connection._transport.write(message)
    connection._transport.flush()


def test_a_message_of_many_values_costs_the_server_little(serve):
    server = serve()
    count = 8_000_000
    start = b"\x80\1\0\1\0\0\0\7GetInfo\0\0\0\1" + b"\x0f\0\1\2" + count.to_bytes(4, "big")
    send_raw(server.connect(), start + bytes(count + 1))
    wait_until(lambda: "not a call" in server.log.read_text())
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) < 100_000


def random_request(generator, kind, handles):
    """Any fields may be missing, or have values that no client would send."""
    numbers = [0, 1, 2, 4, 17, -1, 1000, 2**31 - 1, -(2**31)]
    texts = ["", "%", "_", "\\", "`", "'", "t", "default", "\0", "SELECT 1", MANY.format(3000)]
    choices = {
        TType.BOOL: [False, True],
        TType.I16: [0, 1, -1],
        TType.STRING: texts,
        TType.LIST: [[], texts],
        TType.MAP: [{}, {generator.choice(texts): generator.choice(texts)}],
    }
    request = kind()
    request.validate = lambda: None
    for _, wire, name, *_ in filter(None, kind.thrift_spec):
        values = handles.get(name) or choices.get(wire, numbers)
        setattr(request, name, generator.choice(values) if generator.random() < 0.9 else None)
    return request


@pytest.mark.parametrize("build", ["release", "sanitized"])
def test_no_call_ends_a_session(osmia, serve, build):
    osmia.program = SANITIZED if build == "sanitized" else osmia.program
    generator = random.Random(1)
    calls = """ExecuteStatement ExecuteStatement FetchResults FetchResults GetResultSetMetadata
        GetOperationStatus CancelOperation CloseOperation GetInfo GetTables GetColumns GetSchemas
        GetFunctions GetTypeInfo GetPrimaryKeys GetCrossReference"""
    with serve().connect() as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE t (n int)")
        recent = collections.deque([cursor._operationHandle], 3)
        handles = {"sessionHandle": [connection.sessionHandle], "operationHandle": recent}
        for call in generator.choices(calls.split(), k=300 * SCALE):
            request = random_request(generator, getattr(ttypes, f"T{call}Req"), handles)
            reply = getattr(connection.client, call)(request)
            if getattr(reply, "operationHandle", None):
                recent.append(reply.operationHandle)
        assert rows(connection, "SELECT 1") == [(1,)]


def test_an_idle_session_ends(serve):
    server = serve("--idle-seconds", "1")
    connection = server.connect()
    wait_until(lambda: not server.sessions())
    assert "idle for more than 1 seconds" in refusal(connection, "SELECT 1")


def test_a_client_that_vanishes_frees_what_it_held(osmia, serve):
    server = serve()
    connection = server.connect()
    rows(connection, "CREATE TABLE t (n bigint)")
    cursor = connection.cursor()
    cursor.execute(f"INSERT OVERWRITE TABLE t {ENDLESS}", async_=True)
    connection._transport.close()
    wait_until(lambda: not server.sessions())
    assert osmia.rows("SET osmia.lock.timeout.seconds=0; DROP TABLE t; SHOW TABLES") == []


def test_sigterm_drains(serve):
    server = serve("--drain-seconds", "60")
    reader, late = server.connect().cursor(), server.connect()
    reader.execute(MANY.format(30000))
    server.process.send_signal(signal.SIGTERM)
    wait_until(lambda: "Stopping" in server.log.read_text())
    wait_until(lambda: len(server.sessions()) == 1)
    assert "stopping" in refusal(late, "SELECT 1")
    assert len(reader.fetchall()) == 30001
    assert server.process.wait(timeout=30) == 0


def test_many_clients_read_and_write(serve):
    server = serve()

    def work(number):
        with server.connect() as connection:
            rows(connection, "CREATE TABLE IF NOT EXISTS t (n int)")
            for done in range(3):
                assert rows(connection, f"SELECT count(*) FROM t WHERE n = {number}") == [(done,)]
                rows(connection, f"INSERT INTO t VALUES ({number})")

    with concurrent.futures.ThreadPoolExecutor(16) as pool:
        list(pool.map(work, range(32)))
    wait_until(lambda: not server.sessions())


def test_a_session_gives_back_what_its_statements_needed(serve):
    server = serve()

    def kilobytes():
        (session,) = server.sessions()
        report = Path(f"/proc/{session}/smaps_rollup").read_text()
        return int(report.split("Anonymous:")[1].split()[0])

    def work(count):
        for number in range(count):
            cursor.execute(f"INSERT OVERWRITE TABLE t PARTITION (p={number % 20}) VALUES (1)")
            cursor.execute("SELECT count(*), max(n) FROM t")
            assert cursor.fetchall()[0][1] == 1
        return kilobytes()

    with server.connect() as connection:
        cursor = connection.cursor()
        cursor.execute("CREATE TABLE t (n int) PARTITIONED BY (p int)")
        before = work(20)
        for size in (20000, 2000):
            rows(connection, f"SELECT max(n) FROM t WHERE n IN ({','.join(map(str, range(size)))})")
            rows(connection, MANY.format(size))
        assert work(60) < before + 600


def test_a_result_can_be_cancelled_while_the_server_works_ahead(serve):
    with serve("--allow-code").connect() as connection:
        cursor = connection.cursor(arraysize=5000)
        cursor.execute("""SELECT TRANSFORM (1) USING 'sh -c "seq -f %0900g 9000; sleep 20"'""")
        assert len(cursor.fetchmany(5000)) == 5000
        assert cursor.poll().operationState == TOperationState.FINISHED_STATE
        cursor.cancel()
        assert cursor.poll().operationState == TOperationState.CANCELED_STATE
        assert rows(connection, "SELECT 1") == [(1,)]
