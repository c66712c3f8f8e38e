"""What is particular to DynamoDB. A proxy shows the calls, and throttles as dynalite never does."""

import gzip
import http.server
import json
import random
import threading
import time

import pytest
from stores import (
    DYNAMODB,
    answers,
    check_like_file,
    dynamo_create,
    dynamo_ddl,
    dynamo_exchange,
    dynamo_items,
    key_schema,
    numbers,
    random_condition,
    received,
    serve_tls,
)

pytestmark = pytest.mark.needs("dynamodb")
WHOLE = "item map<string,string>"
EXPORT = "ROW FORMAT SERDE 'org.apache.hadoop.hive.dynamodb.DynamoDBExportSerDe'"
ITEM = {
    "k": {"S": "a"},
    "n": {"N": "12345678901234567890.12"},
    "b": {"B": "AP8="},
    "flag": {"BOOL": True},
    "none": {"NULL": True},
    "l": {"L": [{"S": "a"}, {"S": 'line\nbreak\t"\x01é'}]},
    "m": {"M": {"a": {"N": "1"}}},
    "st": {"M": {"x": {"L": [{"BOOL": False}]}}},
    "ss": {"SS": ["p", "q"]},
    "ns": {"NS": ["1.5", "2"]},
    "bs": {"BS": ["QQ=="]},
}


class Relay(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def do_POST(self):
        target = self.headers["X-Amz-Target"]
        operation = target.split(".")[1]
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.authorization = self.headers["Authorization"]
        self.server.token = self.headers["X-Amz-Security-Token"]
        reply = None
        if operation != "DescribeTable":
            self.server.calls.append((operation, request))
            reply = self.server.fault(operation, request)
        status, body = reply or dynamo_exchange(target, json.dumps(request))
        self.close_connection = not status
        if status:
            self.answer(status, json.dumps(body))

    def do_GET(self):
        """The endpoints that give out the keys of a role."""
        keys = {
            "AccessKeyId": self.path.split("/")[-1],
            "SecretAccessKey": "s",
            "Token": "passing",
            "Expiration": "2100-01-01T00:00:00Z",
        }
        self.answer(
            200, "of-instance" if self.path.endswith("security-credentials/") else json.dumps(keys)
        )

    def do_PUT(self):
        self.answer(200, "token")

    def log_message(self, *_):
        pass


class Proxy(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Relay)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.calls = []
        self.fault = lambda *_: None

    def handle_error(self, *_):
        """Osmia may hang up on calls that it no longer needs."""

    def operations(self, osmia, statement):
        self.calls.clear()
        osmia.rows(statement)
        return [operation for operation, _ in self.calls]


@pytest.fixture
def proxy(osmia):
    with Proxy() as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        osmia.environment["AWS_ENDPOINT_URL_DYNAMODB"] = server.url
        yield server
        server.shutdown()


def refusal(name, status=400):
    return status, {"__type": f"com.amazonaws.dynamodb.v20120810#{name}", "message": "on test"}


def capacity(units):
    return {"ProvisionedThroughput": {"ReadCapacityUnits": units, "WriteCapacityUnits": units}}


def test_every_kind_of_attribute_both_ways(osmia):
    columns = """k string, n decimal(22,2), b binary, flag boolean, `none` string, l array<string>,
        m map<string,int>,
        st struct<x:array<boolean>>, ss array<string>, ns array<double>, bs array<binary>"""
    source, copy = dynamo_create("k:S", [ITEM]), dynamo_create("k:S")
    options = {
        "type_mapping": "ss:SS,ns:NS,bs:BS",
        "column_mapping": ",".join(f"{name}:{name}" for name in ITEM),
    }
    osmia.rows(f"""{dynamo_ddl("t", columns, source, **options)}
        {dynamo_ddl("copy", columns, copy, null_serialization="true", **options)}
        INSERT INTO copy SELECT * FROM t""")
    assert osmia.rows("SELECT n, hex(b), flag, `none`, l[0], m, st, ss, ns FROM t") == [
        '12345678901234567890.12\t00FF\ttrue\tNULL\ta\t{"a":1}\t{"x":[false]}\t["p","q"]\t[1.5,2.0]'
    ]
    assert dynamo_items(copy) == [ITEM]
    result = osmia.run(
        "-e", f"{dynamo_ddl('wrong', 'k string, n int, flag string', source)} SELECT * FROM wrong"
    )
    assert result.stdout == "a\tNULL\tNULL\n" and "12345678901234567890.12" in result.stderr


def test_writes_keep_unmapped_attributes(osmia):
    stored = dynamo_create(
        "h:S r:N",
        [
            {"h": {"S": name}, "r": {"N": "1"}, "v": {"S": "old"}, "other": {"N": "7"}}
            for name in "abcd"
        ],
    )
    columns = "h string, r int, v string"
    osmia.rows(f"""{dynamo_ddl("t", columns, stored)}
        {dynamo_ddl("replacing", columns, stored, replace_items="true")}
        {dynamo_ddl("deleting", columns, stored, deletion_mode="true")}
        INSERT INTO t VALUES ('a', 1, 'new'), ('e', 1, NULL);
        INSERT INTO replacing VALUES ('b', 1, 'first'), ('b', 1, 'new');
        UPDATE t SET v = NULL WHERE h = 'c'; INSERT INTO deleting VALUES ('d', 1, NULL)""")
    found = {
        item.pop("h")["S"]: {name: value for name, value in item.items() if name != "r"}
        for item in dynamo_items(stored)
    }
    assert found == {
        "a": {"v": {"S": "new"}, "other": {"N": "7"}},
        "b": {"v": {"S": "new"}},
        "c": {"other": {"N": "7"}},
        "e": {},
    }
    assert "only UTF-8" in osmia.error("INSERT INTO t SELECT 'f', 1, cast(unhex('FF') AS string)")
    assert "0 were written, 0 may have been" in osmia.error("INSERT INTO t VALUES ('', 1, 'x')")


def test_bad_definitions(osmia):
    stored = dynamo_create("k:N")
    assert 'column "c" is not in dynamodb.column.mapping' in osmia.error(
        dynamo_ddl("t", "k int, b int, c int", stored, column_mapping="k:k,b:b")
    )
    assert "declare it as BIGINT" in osmia.error(dynamo_ddl("t", "k string", stored))
    assert "there is no DynamoDB table absent" in osmia.error(dynamo_ddl("t", "k int", "absent"))
    assert "must be external" in osmia.error(f"CREATE TABLE t ({WHOLE}) {DYNAMODB}")
    assert (
        "did you mean dynamodb.region?"
        in osmia.run("-e", dynamo_ddl("t", "k int", stored, regoin="x")).stderr
    )


def test_keys_and_indexes_choose_the_call(osmia, proxy):
    everything = {"ProjectionType": "ALL"}
    stored = dynamo_create(
        "h:N r:N",
        indexed="g:S l:N",
        GlobalSecondaryIndexes=[
            {
                "IndexName": "by_g",
                "KeySchema": key_schema("g"),
                "Projection": {"ProjectionType": "KEYS_ONLY"},
            }
        ],
        LocalSecondaryIndexes=[
            {"IndexName": "by_l", "KeySchema": key_schema("h l"), "Projection": everything}
        ],
    )
    osmia.rows(f"""{dynamo_ddl("t", "h int, r decimal(4,1), g string, l int, v string", stored)}
        INSERT INTO t SELECT n % 5, n DIV 5, elt(n % 4, 'a', 'b'), if(n % 3 = 0, NULL, n), elt(n %
        7, 'x', 'y') FROM {numbers(50)}""")
    for query, operations, index, rows in (
        ("* FROM t WHERE h = 1 AND r = 2", ["GetItem"], None, 1),
        ("* FROM t WHERE h IN (1, 3) AND r IN (2, 4)", ["BatchGetItem"], None, 4),
        ("* FROM t WHERE h IN (1, 2) AND r > 5", ["Query", "Query"], None, 8),
        ("* FROM t WHERE h = 1 AND l > 40", ["Query"], "by_l", 2),
        ("h FROM t WHERE g = 'a'", ["Query"], "by_g", 13),
        (
            "v FROM t JOIN (SELECT explode(array(1, 2, 4)) AS id) ids ON id = h",
            ["Query"] * 3,
            None,
            30,
        ),
    ):
        assert proxy.operations(osmia, f"SELECT {query}") == operations
        assert proxy.calls[0][1].get("IndexName") == index
        assert received(osmia.rows(f"EXPLAIN ANALYZE SELECT {query}"))[0] == rows
    assert set(proxy.operations(osmia, "SELECT v FROM t WHERE g = 'a' AND v = 'x'")) == {"Scan"}
    assert all(
        "FilterExpression" in request
        and "ProjectionExpression" in request
        and request["ConsistentRead"]
        for _, request in proxy.calls
    )
    assert len({request["Segment"] for _, request in proxy.calls}) > 1

    osmia.environment["AWS_ENDPOINT_URL_DYNAMODB"] = "http://127.0.0.1:4567"
    values = {
        "h": ["0", "1", "2", "9"],
        "r": ["0", "2", "2.5", "2.55", "9"],
        "g": ["'a'", "'b'", "''"],
        "l": ["1", "20", "41"],
        "v": ["'x'", "''"],
    }
    generator = random.Random(3)
    check_like_file(
        osmia,
        [
            f"{generator.choice(['true', 'h = 1', 'h IN (0, 1, 4)'])} AND "
            f"{random_condition(generator, values)}"
            for _ in range(80)
        ],
    )


def test_explain_has_the_cost_and_the_pace(osmia):
    provisioned, on_demand = dynamo_create("k:S", **capacity(1000)), dynamo_create("k:S")
    for number, (stored, options, pace) in enumerate(
        [
            (provisioned, {}, 500),
            (provisioned, {"throughput_read_percent": 1.2}, 1200),
            (on_demand, {}, 20000),
            (on_demand, {"throughput_read": 80000}, 40000),
        ]
    ):
        plan = "\n".join(
            osmia.rows(
                f"{dynamo_ddl(f't{number}', 'k string', stored, **options)} "
                f"EXPLAIN SELECT * FROM t{number}"
            )
        )
        assert "bytes: " in plan and f"units, at up to {pace} a second" in plan


def test_throttling_and_unprocessed_items_are_retried(osmia, proxy):
    stored = dynamo_create("k:N")
    osmia.rows(
        dynamo_ddl("t", "k int, v string", stored)
        + dynamo_ddl("puts", "k int, v string", stored, replace_items="true")
    )
    trouble = [
        refusal("ProvisionedThroughputExceededException"),
        refusal("RequestLimitExceeded"),
        refusal("ThrottlingException"),
        refusal("InternalServerError", 500),
        (0, None),
    ]

    def leave_half(operation, request):
        if faults:
            return faults.pop()
        asked = request.get("RequestItems", {}).get(stored, [])
        entries = asked["Keys"] if operation == "BatchGetItem" else asked
        if len(entries) < 8:
            return None
        rest = entries[len(entries) // 2 :]
        del entries[len(entries) // 2 :]
        _, reply = dynamo_exchange(f"DynamoDB_20120810.{operation}", json.dumps(request))
        left = (
            {"UnprocessedKeys": {stored: {**asked, "Keys": rest}}}
            if operation == "BatchGetItem"
            else {"UnprocessedItems": {stored: rest}}
        )
        return 200, {**reply, **left}

    proxy.fault = leave_half
    totals = "SELECT count(*), sum(k) FROM t"
    for statement, expected in (
        (f"INSERT INTO t SELECT n, 'x' FROM {numbers(50)}", []),
        (f"INSERT INTO puts SELECT n + 50, 'x' FROM {numbers(150)}", []),
        (f"{totals} WHERE k BETWEEN 0 AND 300", ["200\t19900"]),
        ("DELETE FROM t WHERE k >= 100", []),
        (totals, ["100\t4950"]),
    ):
        faults = trouble.copy()
        assert osmia.rows(statement) == expected
    proxy.fault = lambda *_: refusal("InternalServerError", 500)
    message = osmia.error("SET dynamodb.retry.seconds=0; INSERT INTO t VALUES (1, 'y')")
    assert "InternalServerError" in message and "0 were written, 1 may have been" in message


def test_the_share_holds_over_all_workers(osmia):
    """Only the least time is checked, which a busy machine cannot fail."""
    index = {"KeySchema": key_schema("v"), "Projection": {"ProjectionType": "ALL"}, **capacity(100)}
    indexes = [{"IndexName": name, **index} for name in ("first", "second")]
    stored = dynamo_create("k:N", indexed="v:S", GlobalSecondaryIndexes=indexes, **capacity(100))
    for part in range(8):
        osmia.write(f"source/{part}", "".join(f"{part * 15 + n}\n" for n in range(15)))
    options = {"throughput_write_percent": 1, "throughput_read_percent": 1, "scan_segments": 8}
    osmia.rows(f"""{dynamo_ddl("t", "k int, v string", stored, **options)}
        CREATE EXTERNAL TABLE source (k int) LOCATION 'source'""")
    for statement in (
        "INSERT INTO t SELECT k, 'x' FROM source",
        "SELECT * FROM t WHERE k BETWEEN 0 AND 219",
    ):
        start = time.monotonic()
        osmia.rows(f"SET osmia.threads=8; {statement}")
        assert time.monotonic() - start > 1
    assert len(dynamo_items(stored)) == 120


def test_a_scan_keeps_to_its_cap(osmia):
    """dynalite charges a scan half a unit for each of these items."""
    stored = dynamo_create(
        "k:N", [{"k": {"N": str(n)}, "v": {"S": "x" * 4000}} for n in range(300)]
    )
    osmia.rows(
        dynamo_ddl(
            "t",
            "k int, v string",
            stored,
            throughput_read=100,
            throughput_read_percent=1,
            scan_segments=8,
        )
    )
    start = time.monotonic()
    assert osmia.rows("SET osmia.threads=8; SELECT sum(length(v)) FROM t") == ["1200000"]
    assert time.monotonic() - start > 1


def test_where_keys_and_the_region_come_from(osmia, proxy):
    stored = dynamo_create("k:S")
    osmia.rows(
        dynamo_ddl("t", "k string", stored)
        + dynamo_ddl(
            "own",
            "k string",
            stored,
            awsAccessKeyId="of-table",
            awsSecretAccessKey="very-secret",
            region="eu-west-1",
        )
    )
    assert "very-secret" not in "".join(osmia.rows("SHOW CREATE TABLE own; DESCRIBE FORMATTED own"))

    def signer(table, **variables):
        osmia.rows(f"SELECT * FROM {table}", env=variables)
        key, _, region, *_ = proxy.authorization.split("Credential=")[1].split("/")
        return key, region, proxy.token

    assert signer("own") == ("of-table", "eu-west-1", None)
    assert signer("t", AWS_SESSION_TOKEN="brief") == ("testbed", "us-east-1", "brief")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"):
        del osmia.environment[name]
    assert "found no AWS credentials" in osmia.error("SELECT * FROM t")
    assert signer("t", AWS_CONTAINER_CREDENTIALS_FULL_URI=f"{proxy.url}/of-container") == (
        "of-container",
        "us-east-1",
        "passing",
    )
    assert (
        signer("t", AWS_EC2_METADATA_DISABLED="false", AWS_EC2_METADATA_SERVICE_ENDPOINT=proxy.url)[
            0
        ]
        == "of-instance"
    )
    osmia.write(
        "home/.aws/config", "[default]\nregion = ap-south-1\n[profile work]\nregion=sa-east-1\r\n"
    )
    osmia.write(
        "home/.aws/credentials",
        "".join(
            f"[{name}]\naws_access_key_id = {name}\naws_secret_access_key = s\n"
            for name in ("default", "work")
        ),
    )
    assert signer("t") == ("default", "ap-south-1", None)
    assert signer("t", AWS_PROFILE="work") == ("work", "sa-east-1", None)


def test_https_verifies_the_certificate(osmia, proxy):
    certificate = serve_tls(proxy, osmia.folder)
    endpoint = proxy.url.replace("http:", "https:")
    script = (
        dynamo_ddl("t", "k string", dynamo_create("k:S", [ITEM]), endpoint=endpoint)
        + "SELECT * FROM t"
    )
    assert "certificate" in osmia.error(script)
    assert osmia.rows(script, env={"AWS_CA_BUNDLE": certificate}) == ["a"]


@pytest.mark.parametrize("layout", ["", EXPORT])
def test_backup_and_restore(osmia, layout):
    items = [ITEM, {"k": {"S": "b"}, "odd name.é": {"L": []}}]
    source, copy = dynamo_create("k:S", items), dynamo_create("k:S")
    osmia.rows(f"""{dynamo_ddl("t", WHOLE, source)} {dynamo_ddl("copy", WHOLE, copy)}
        CREATE EXTERNAL TABLE backup ({WHOLE}) {layout} LOCATION 'backup';
        INSERT OVERWRITE TABLE backup SELECT * FROM t; INSERT OVERWRITE TABLE copy SELECT *
        FROM backup""")
    assert dynamo_items(copy) == dynamo_items(source)


def test_exports_of_emr_and_of_dynamodb(osmia):
    osmia.write(
        "export/emr", 'k\x03{"s":"a"}\x02n\x03{"nS":["1"]}\n\n{"k":{"s":"b"},"f":{"bOOL":true}}\r\n'
    )
    osmia.write(
        "export/own.json.gz",
        gzip.compress(json.dumps({"Item": ITEM | {"k": {"S": "c"}}}).encode() + b"\n"),
    )
    osmia.rows(f"""CREATE EXTERNAL TABLE items ({WHOLE}) {EXPORT} LOCATION 'export';
        CREATE EXTERNAL TABLE mapped (id string, f boolean) {EXPORT}
        WITH SERDEPROPERTIES ('dynamodb.column.mapping' = 'id:k,f:f') LOCATION 'export'""")
    assert answers(osmia, ["SELECT size(item), item['n'] FROM items", "SELECT * FROM mapped"]) == [
        ['11\t{"N":"12345678901234567890.12"}', "2\tNULL", '2\t{"NS":["1"]}'],
        ["a\tNULL", "b\ttrue", "c\tNULL"],
    ]
    osmia.write("export/cut", '{"k":{"s":')
    assert "export/cut" in osmia.error("SELECT * FROM items")
