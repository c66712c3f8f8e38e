"""Tables, loads and dfs commands on HDFS and S3, and commits there that are cut short."""

import getpass
import gzip
import http.client
import http.server
import itertools
import json
import random
import re
import socket
import subprocess
import threading
import urllib.parse
import urllib.request
from xml.etree import ElementTree

import pytest
from conftest import testbed
from stores import dynamo_create, dynamo_ddl, dynamo_items, new_name, numbers

BUCKET = "osmia-tests"
REMOTE = [pytest.param(name, marks=pytest.mark.needs(name)) for name in ("hdfs", "s3")]


def s3(method, path, body=b""):
    signing = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", "testbed:testbed-secret"]
    options = ["-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--noproxy", "*", "-X", method]
    sending = ["--data-binary", "@-"] if method == "PUT" else []
    command = ["curl", "-s", *signing, *options, *sending, f"http://127.0.0.1:9000/{BUCKET}{path}"]
    return subprocess.run(command, input=body, capture_output=True, check=True).stdout


def webhdfs(path, operation):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(
        f"http://127.0.0.1:9870/webhdfs/v1{urllib.parse.quote(path)}?op={operation}&user.name={getpass.getuser()}"
    ) as reply:
        return reply.read()


class Place:
    """A new folder, and its files as the server's own interface gives them."""

    def __init__(self, kind, osmia):
        self.kind = kind
        self.path = f"/{new_name()}"
        self.url = {
            "hdfs": "hdfs://127.0.0.1:8020",
            "s3": f"s3://{BUCKET}",
            "local": str(osmia.folder),
        }[kind] + self.path
        if kind == "s3":
            s3("PUT", "")

    def names(self, folder):
        if self.kind == "s3":
            listing = ElementTree.fromstring(s3("GET", f"?list-type=2&prefix={self.path[1:]}"))
            keys = [key.text[len(self.path) :] for key in listing.findall(".//{*}Key")]
            return [key for key in keys if key and not key.endswith("/")]
        names = []
        for entry in json.loads(webhdfs(f"{self.path}/{folder}", "LISTSTATUS"))["FileStatuses"][
            "FileStatus"
        ]:
            name = folder + entry["pathSuffix"]
            names += [name] if entry["type"] == "FILE" else self.names(f"{name}/")
        return names

    def read(self, name):
        path = f"{self.path}/{name}"
        return s3("GET", urllib.parse.quote(path)) if self.kind == "s3" else webhdfs(path, "OPEN")

    def files(self):
        return {name: self.read(name) for name in self.names("") if ".osmia-trash" not in name}


@pytest.fixture(params=REMOTE)
def place(request, osmia):
    return Place(request.param, osmia)


def test_tables_partitions_and_directories(osmia, place):
    odd = "a b+c%d;e=é:?#&"
    osmia.write("local.txt", "7\n")
    assert osmia.rows(f"""CREATE DATABASE d LOCATION '{place.url}/d'; USE d;
        CREATE TABLE t (n int) PARTITIONED BY (p string);
        INSERT INTO t VALUES (1, 'x'), (2, '{odd}'); INSERT INTO t VALUES (3, 'x');
        INSERT OVERWRITE TABLE t SELECT n + 10, p FROM t WHERE p <> 'x';
        LOAD DATA LOCAL INPATH 'local.txt' INTO TABLE t PARTITION (p = 'y');
        INSERT OVERWRITE DIRECTORY '{place.url}/out' SELECT 8;
        INSERT OVERWRITE DIRECTORY '{place.url}/out' SELECT 9;
        LOAD DATA INPATH '{place.url}/out/0*' OVERWRITE INTO TABLE t PARTITION (p = 'z');
        UPDATE t SET n = 4 WHERE n = 3;
        CREATE TABLE gone AS SELECT * FROM t; DROP TABLE gone;
        CREATE TABLE emptied AS SELECT 1; TRUNCATE TABLE emptied;
        ALTER TABLE emptied RENAME TO renamed;
        CREATE EXTERNAL TABLE found (n int) PARTITIONED BY (p string) LOCATION '{place.url}/d/t';
        MSCK REPAIR TABLE found; SELECT * FROM renamed; SELECT * FROM found ORDER BY n""")[-5:] == [
        "1\tx",
        "4\tx",
        "7\ty",
        "9\tz",
        f"12\t{odd}",
    ]
    files = place.files()
    assert sorted(files.values()) == [b"1\n", b"12\n", b"4\n", b"7\n", b"9\n"]
    assert files["d/t/p=a b+c%25d;e%3Dé%3A%3F%23&/000000_0"] == b"12\n"
    assert osmia.rows("SELECT input__file__name FROM d.t WHERE n = 7") == [
        f"{place.url}/d/t/p=y/local.txt"
    ]
    assert b"8\n" in [place.read(name) for name in place.names("") if ".osmia-trash" in name]


def test_large_files_go_in_parts_and_come_in_ranges(osmia, place):
    generator = random.Random(1)
    lines = [f"{n}\x01{generator.randbytes(300).hex()}\n" for n in range(45000)]
    content = "".join(lines).encode()
    osmia.write("big.txt", content)
    osmia.rows(f"""CREATE EXTERNAL TABLE t (n int, s string) LOCATION '{place.url}/t';
        LOAD DATA LOCAL INPATH 'big.txt' INTO TABLE t; dfs -get {place.url}/t/big.txt back.txt""")
    assert place.files() == {"t/big.txt": content}
    assert (osmia.folder / "back.txt").read_bytes() == content
    totals = "SELECT count(*), sum(n), sum(length(s)) FROM"
    script = f"""{totals} t; SET osmia.split.bytes=3000000; {totals} t;
        CREATE TABLE packed STORED AS SEQUENCEFILE LOCATION '{place.url}/packed' AS SELECT *
        FROM t; {totals} packed"""
    assert osmia.rows(script) == ["45000\t1012477500\t27000000"] * 3


def test_a_query_keeps_the_files_that_it_listed(osmia, place):
    osmia.rows(
        f"CREATE TABLE t (n int, s string) LOCATION '{place.url}/t'; INSERT INTO t "
        f"SELECT n, repeat('x', 100) FROM {numbers(50000)}"
    )
    query = osmia.start(
        "-S", "-e", "SET osmia.threads=1; SET osmia.split.bytes=200000; SELECT * FROM t"
    )
    assert query.stdout.readline().startswith("0\t")
    osmia.rows("INSERT OVERWRITE TABLE t VALUES (1, 'new')")
    assert len(query.stdout.readlines()) == 49999
    assert query.wait() == 0


@pytest.mark.parametrize("kind", ["local", *REMOTE])
def test_dfs(osmia, kind):
    url = Place(kind, osmia).url
    for name, content in {
        "in/a.txt": "a\n",
        "in/deep/b c.txt": "b\nc",
        "in/z.gz": gzip.compress(b"z\n"),
    }.items():
        osmia.write(name, content)
    assert osmia.rows(f"""dfs -mkdir -p {url}/one/empty; dfs -put in {url}/one;
            dfs -cp {url}/one/in {url}/two;
        dfs -mv {url}/two/deep {url}/one/in/a.txt {url}/one/empty; dfs -touchz {url}/two/nothing;
        dfs -put -f in/a.txt {url}/two/z.gz; dfs -rm {url}/two/a.*; dfs -rm -f {url}/absent;
        dfs -test -d {url}/two;
        dfs -ls -R -C {url}; dfs -cat {url}/two/z.gz "{url}/one/empty/deep/b c.txt";
        dfs -text {url}/*/in/*.gz;
        dfs -du -s {url}/one/empty; dfs -count {url}/two; dfs -getmerge -nl {url}/two merged;
        dfs -get {url}/one/empty got;
        dfs -rm -r -skipTrash {url}/one/in; dfs -rmr {url}/one/*; dfs -rmdir {url}/one;
        dfs -ls -C {url}""") == [
        *(
            f"{url}/{name}"
            for name in [
                "one",
                "one/empty",
                "one/empty/a.txt",
                "one/empty/deep",
                "one/empty/deep/b c.txt",
                "one/in",
                "one/in/deep",
                "one/in/deep/b c.txt",
                "one/in/z.gz",
                "two",
                "two/nothing",
                "two/z.gz",
            ]
        ),
        *[
            "a",
            "b",
            "c",
            "z",
            f"5  5  {url}/one/empty",
            f"{1:12} {2:12} {2:18} {url}/two",
            f"{url}/two",
        ],
    ]
    assert (osmia.folder / "merged").read_bytes() == b"\na\n\n"
    assert osmia.files("got") == {"a.txt": b"a\n", "deep/b c.txt": b"b\nc"}
    heading, _, line = osmia.rows(
        f"dfs -chmod -R 750 {url}/two; dfs -chmod g-r,o+w {url}/two/z.gz; dfs -ls {url}/two"
    )
    assert heading == "Found 2 items"
    mode = "-rw-rw-rw-" if kind == "s3" else "-rwx--x-w-"
    assert re.fullmatch(rf"{mode}   1 \S+ \S+ +2 20\d\d-\d\d-\d\d \d\d:\d\d {url}/two/z.gz", line)
    for command, cause in (
        (f"-put in/a.txt {url}/two/z.gz", "is already there"),
        (f"-cp {url}/two {url}/two/inner", "into itself"),
        (f"-rm {url}/two", "add -r"),
        (f"-rmdir {url}/two", "not an empty folder"),
        (f"-cat {url}/absent", "there is no file"),
        ("-rm -r warehouse", "holds the warehouse"),
        ("-lss", "did you mean -ls?"),
        ("-rm -x y", "has no option -x"),
    ):
        assert cause in osmia.error(f"dfs {command}")


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))

        def forward():
            connection = http.client.HTTPConnection("127.0.0.1", self.server.target)
            connection.request(self.command, self.path, body, dict(self.headers))
            reply = connection.getresponse()
            return reply.status, reply.getheaders(), reply.read()

        status, headers, content = self.server.handle_call(self, forward)
        self.send_response(status)
        for name, value in headers:
            if name.lower() not in ("transfer-encoding", "connection", "content-length"):
                self.send_header(name, value)
        self.send_header(
            "Content-Length",
            dict(headers).get("Content-Length", 0) if self.command == "HEAD" else len(content),
        )
        self.end_headers()
        self.wfile.write(content * (self.command != "HEAD"))

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), Relay)
        self.target = target
        self.address = f"127.0.0.1:{self.server_port}"
        self.mend()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def mend(self):
        self.handle_call = lambda _, forward: forward()

    def handle_error(self, *_):
        """The caller may have been killed."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


@pytest.fixture
def proxy(osmia, place):
    with Proxy(9000 if place.kind == "s3" else 9870) as server:
        if place.kind == "s3":
            osmia.environment["AWS_ENDPOINT_URL_S3"] = f"http://{server.address}"
        else:
            place.url = f"webhdfs://{server.address}{place.path}"
        yield server


def moves_data(call):
    return (
        "op=RENAME" in call.path
        or "x-amz-copy-source" in call.headers
        or (call.command == "DELETE" and call.path.endswith("_0"))
    )


def cut_short(osmia, proxy, statement, count, kills):
    """Lets `count` moves through, the last without its reply. False if there are fewer."""
    seen, lock = itertools.count(1), threading.Lock()
    is_cut = threading.Event()

    def handle_call(call, forward):
        with lock:
            reply = None if is_cut.is_set() else forward()
            if moves_data(call) and next(seen) == count:
                is_cut.set()
                if kills:
                    process.kill()
            return (503, [], b"") if is_cut.is_set() else reply

    proxy.handle_call = handle_call
    process = osmia.start("-S")
    process.communicate(f"SET osmia.fs.retry.seconds=0; {statement}")
    assert (process.returncode != 0) == is_cut.is_set()
    return is_cut.is_set()


def test_a_commit_that_is_cut_short_loses_nothing(osmia, place, proxy):
    """The new files have the names and sizes of the old ones. Each undo is cut short too."""
    osmia.rows(f"""CREATE TABLE t (n int) PARTITIONED BY (p int) LOCATION '{place.url}/t';
        INSERT INTO t VALUES (1, 1), (2, 2)""")
    query = "SELECT * FROM t ORDER BY n"
    overwrite = "INSERT OVERWRITE TABLE t VALUES (3, 1), (4, 2), (5, 3)"
    count = 1
    while cut_short(osmia, proxy, overwrite, count, kills=count % 2):
        cut_short(osmia, proxy, query, count // 2 + 1, kills=True)
        proxy.mend()
        assert osmia.run("-e", query).stdout == "1\t1\n2\t2\n"
        count += 1
    assert count > 5
    proxy.mend()
    assert osmia.rows(query) == ["3\t1", "4\t2", "5\t3"]
    assert place.files() == {f"t/p={p}/000000_0": f"{p + 2}\n".encode() for p in (1, 2, 3)}
    osmia.error("INSERT OVERWRITE TABLE t SELECT if(assert_true(n < 5) IS NULL, 0, 1), p FROM t")
    assert len(place.files()) == 3


def test_passing_failures_are_retried(osmia, place, proxy):
    seen = set()

    def fail_once(call, forward):
        kind = (call.command, moves_data(call), *re.findall(r"op=\w+|list-type|delete", call.path))
        if kind in seen:
            return forward()
        seen.add(kind)
        if moves_data(call):
            forward()
        return (
            (200 if "x-amz-copy-source" in call.headers else 503),
            [],
            b"<Error><Code>SlowDown</Code></Error>",
        )

    proxy.handle_call = fail_once
    script = (
        f"CREATE TABLE t LOCATION '{place.url}/t' AS SELECT 1; "
        "INSERT OVERWRITE TABLE t SELECT 2; SELECT * FROM t"
    )
    assert osmia.rows(script) == ["2"]
    assert place.files() == {"t/000000_0": b"2\n"}


@pytest.mark.needs("s3")
def test_s3_pages_schemes_and_keys(osmia):
    place = Place("s3", osmia)
    s3("PUT", f"{place.path}/t/[1-1100]", b"1\n")
    s3("PUT", f"{place.path}/t/p_%24folder%24")
    for number, scheme in enumerate(["s3a", "s3n"]):
        assert osmia.rows(
            f"CREATE EXTERNAL TABLE t{number} (n int) LOCATION "
            f"'{scheme}{place.url[2:]}/t/'; SELECT sum(n) FROM t{number}"
        ) == ["1100"]
    wrong = {"AWS_SECRET_ACCESS_KEY": "not-that"}
    assert "SignatureDoesNotMatch" in osmia.error("SELECT * FROM t0", env=wrong)
    keys = "SET fs.s3a.access.key=testbed; SET fs.s3a.secret.key=testbed-secret;"
    assert osmia.rows(
        f"{keys} dfs -rm -r -skipTrash {place.url}/t; SELECT count(*) FROM t0", env=wrong
    ) == ["0"]
    assert "NoSuchBucket" in osmia.error(
        "CREATE EXTERNAL TABLE u (n int) LOCATION 's3://absent-bucket/x'"
    )
    message = osmia.error(
        "CREATE EXTERNAL TABLE u (n int) LOCATION 's3n://id:very/secret@bucket/x'"
    )
    assert "cannot hold a user or a key" in message and "very" not in message


@pytest.mark.needs("s3", "dynamodb")
def test_dynamodb_is_backed_up_to_s3_and_restored(osmia):
    items = [
        {"k": {"N": str(n)}, f"a{n % 3}": {"L": [{"S": "x\ny"}, {"BS": ["AP8="]}, {"NULL": True}]}}
        for n in range(20)
    ]
    source, copy = dynamo_create("k:N", items), dynamo_create("k:N")
    whole = "item map<string,string>"
    osmia.rows(f"""{dynamo_ddl("t", whole, source)} {dynamo_ddl("copy", whole, copy)}
        CREATE EXTERNAL TABLE backup ({whole})
        ROW FORMAT SERDE 'org.apache.hadoop.hive.dynamodb.DynamoDBExportSerDe'
        LOCATION '{Place("s3", osmia).url}'; SET hive.exec.compress.output=true;
        INSERT OVERWRITE TABLE backup SELECT * FROM t; INSERT OVERWRITE TABLE copy SELECT *
        FROM backup""")
    assert dynamo_items(copy) == dynamo_items(source)


def site(properties):
    entries = (
        f"<property><name>{name}</name><value>{value}</value></property>"
        for name, value in properties.items()
    )
    return f"<configuration>{''.join(entries)}</configuration>"


@pytest.mark.needs("hdfs")
def test_hadoop_settings_and_failover(osmia):
    path = Place("hdfs", osmia).path
    standby = json.dumps(
        {"RemoteException": {"exception": "StandbyException", "message": "not now"}}
    )
    with Proxy(9870) as waiting, socket.socket() as dead:
        waiting.handle_call = lambda *_: (403, [], standby.encode())
        dead.bind(("127.0.0.1", 0))
        nodes = {
            "a": f"127.0.0.1:{dead.getsockname()[1]}",
            "b": waiting.address,
            "c": "127.0.0.1:9870",
        }
        addresses = {
            f"dfs.namenode.http-address.pair.{name}": value for name, value in nodes.items()
        }
        osmia.write("conf/hdfs-site.xml", site({"dfs.ha.namenodes.pair": "a, b, c", **addresses}))
        osmia.write("conf/core-site.xml", site({"fs.defaultFS": "hdfs://pair"}))
        osmia.environment["HADOOP_CONF_DIR"] = str(osmia.folder / "conf")
        assert osmia.rows(f"""INSERT OVERWRITE DIRECTORY '{path}' SELECT 1;
            INSERT OVERWRITE LOCAL DIRECTORY 'here' SELECT 2;
            CREATE EXTERNAL TABLE t (n int) LOCATION 'hdfs://{path}'; SELECT n, input__file__name
            FROM t;
            dfs -chmod 700 {path}; dfs -ls -C {path}/0*""") == [
            f"1\thdfs://pair{path}/000000_0",
            f"{path}/000000_0",
        ]
        assert "Permission denied" in osmia.error(
            "SELECT * FROM t", env={"HADOOP_USER_NAME": "nobody"}
        )
    assert osmia.files("here") == {"000000_0": b"2\n"}
    assert testbed("run", "hdfs", "-cat", f"{path}/*") == "1\n"


@pytest.mark.needs("hdfs-secure")
def test_kerberos(osmia):
    settings = testbed("run", "hdfs-secure").strip()
    osmia.environment |= {
        "KRB5_CONFIG": f"{settings}/krb5.conf",
        "KRB5CCNAME": f"FILE:{osmia.folder}/tickets",
    }
    url = f"webhdfs://localhost:9880/{new_name()}"
    assert "kinit" in osmia.error(f"dfs -mkdir {url}")
    subprocess.run(
        ["kinit", "-kt", f"{settings}/user.keytab", "user"], env=osmia.environment, check=True
    )
    script = (
        f"CREATE TABLE t LOCATION '{url}' AS SELECT n, repeat('x', 600) "
        f"FROM {numbers(10000)}; SELECT sum(n) FROM t"
    )
    assert osmia.rows(script) == ["49995000"]
    (line,) = osmia.rows(f"dfs -ls -d {url.split('9880')[1]}", env={"HADOOP_CONF_DIR": settings})
    assert line.split()[2] == "user"
