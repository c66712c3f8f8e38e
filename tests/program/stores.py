"""The stores as other programs see them, and tables of Osmia's over each."""

import functools
import http.client
import json
import re
import ssl
import subprocess
import uuid

import pytest
from conftest import TESTBED

CASSANDRA = "STORED BY 'org.apache.hadoop.hive.cassandra.cql3.CqlStorageHandler'"
DYNAMODB = "STORED BY 'org.apache.hadoop.hive.dynamodb.DynamoDBStorageHandler'"
HBASE = "STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'"
KEYSPACE = "osmia_tests"
UNCHECKED_SIGNATURE = {
    "Content-Type": "application/x-amz-json-1.0",
    "X-Amz-Date": "20270101T000000Z",
    "Authorization": "AWS4-HMAC-SHA256 Credential=testbed, SignedHeaders=host, Signature=unchecked",
}


def new_name():
    return f"t{uuid.uuid4().hex[:12]}"


def properties(values):
    return "TBLPROPERTIES (" + ", ".join(f"{k!r} = {str(v)!r}" for k, v in values.items()) + ")"


def column_names(columns):
    while (flatter := re.sub(r"<[^<>]*>|\([^()]*\)", "", columns)) != columns:
        columns = flatter
    return [column.split()[0] for column in columns.split(",")]


def received(lines):
    """The rows and calls of the one scan of a store in the output of EXPLAIN ANALYZE."""
    ((rows, calls),) = re.findall(r"received: (\d+) rows, .* in (\d+) calls", "\n".join(lines))
    return int(rows), int(calls)


def answers(osmia, queries, before=""):
    """The sorted rows of each query, from one process."""
    lines = osmia.rows(before + "".join(f"{query}; SELECT '@@';\n" for query in queries))
    return [sorted(part.split("\n")[:-1]) for part in "\n".join(lines + [""]).split("@@\n")[:-1]]


@functools.cache
def cql_shell():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    shell = subprocess.Popen([TESTBED, "run", "cassandra"], **pipes)
    replication = "{'class': 'SimpleStrategy', 'replication_factor': 1}"
    print(
        f"CREATE KEYSPACE IF NOT EXISTS {KEYSPACE} WITH replication = {replication}",
        file=shell.stdin,
    )
    print(f"USE {KEYSPACE}", file=shell.stdin)
    return shell


def cql(*statements):
    """Runs statements through Cassandra's own driver, and returns the rows."""
    shell = cql_shell()
    print(
        *(" ".join(text.split()) for text in statements),
        "echo @@",
        sep="\n",
        file=shell.stdin,
        flush=True,
    )
    lines = []
    while (line := shell.stdout.readline()) not in ("@@\n", ""):
        lines.append(line[:-1])
    if not line:
        cql_shell.cache_clear()
        pytest.fail("Cassandra's driver failed")
    return lines


def cassandra_ddl(name, columns, stored, **more):
    options = {"cassandra.ks.name": KEYSPACE, "cassandra.cf.name": stored}
    options.update({f"cassandra.{key.replace('_', '.')}": value for key, value in more.items()})
    return (
        f"CREATE EXTERNAL TABLE {name} {f'({columns})' if columns else ''} "
        f"{CASSANDRA} {properties(options)};"
    )


def dynamo_exchange(target, body):
    connection = http.client.HTTPConnection("127.0.0.1", 4567)
    connection.request("POST", "/", body, {**UNCHECKED_SIGNATURE, "X-Amz-Target": target})
    response = connection.getresponse()
    reply = json.load(response)
    connection.close()
    return response.status, reply


def dynamo(operation, **request):
    status, reply = dynamo_exchange(f"DynamoDB_20120810.{operation}", json.dumps(request))
    assert status == 200, reply
    return reply


def key_schema(keys):
    roles = zip(keys.split(), ("HASH", "RANGE"), strict=False)
    return [{"AttributeName": key.split(":")[0], "KeyType": role} for key, role in roles]


def dynamo_create(keys, items=(), indexed="", **more):
    """`keys` is like "h:S r:N", and `indexed` has the other attributes that indexes use."""
    name = new_name()
    kinds = [key.split(":") for key in f"{keys} {indexed}".split()]
    billing = {} if "ProvisionedThroughput" in more else {"BillingMode": "PAY_PER_REQUEST"}
    definitions = [{"AttributeName": key, "AttributeType": kind} for key, kind in kinds]
    dynamo(
        "CreateTable",
        TableName=name,
        AttributeDefinitions=definitions,
        KeySchema=key_schema(keys),
        **billing,
        **more,
    )
    while dynamo("DescribeTable", TableName=name)["Table"]["TableStatus"] != "ACTIVE":
        pass
    for item in items:
        dynamo("PutItem", TableName=name, Item=item)
    return name


def dynamo_items(table):
    page = dynamo("Scan", TableName=table)
    items = page["Items"]
    while "LastEvaluatedKey" in page:
        page = dynamo("Scan", TableName=table, ExclusiveStartKey=page["LastEvaluatedKey"])
        items += page["Items"]
    return sorted(items, key=lambda item: json.dumps(item, sort_keys=True))


def dynamo_ddl(name, columns, stored, **more):
    mapping = ",".join(f"{column}:{column}" for column in column_names(columns) if column != "item")
    options = {"dynamodb.table.name": stored, "dynamodb.column.mapping": mapping}
    options.update({f"dynamodb.{key.replace('_', '.')}": value for key, value in more.items()})
    return f"CREATE EXTERNAL TABLE {name} ({columns}) {DYNAMODB} {properties(options)};"


def new_table(store, name, columns):
    """The DDL of an empty table whose key is its first column, a STRING or an INT."""
    key, *others = column_names(columns)
    if store == "cassandra":
        return cassandra_ddl(name, columns, new_name())
    if store == "dynamodb":
        return dynamo_ddl(
            name,
            columns,
            dynamo_create(f"{key}:{'S' if columns.startswith(f'{key} string') else 'N'}"),
        )
    mapping = ",".join([":key", *(f"d:{column}" for column in others)])
    options = {"hbase.columns.mapping": mapping, "hbase.table.name": new_name()}
    return f"CREATE EXTERNAL TABLE {name} ({columns}) {HBASE} {properties(options)};"


def numbers(count):
    """A source with a column `n` from 0."""
    return (
        f"(SELECT n FROM (SELECT posexplode(split(space({count - 1}), "
        "' ')) AS (n, blank)) counted) numbers"
    )


def random_condition(generator, values, depth=2):
    """`values` has some literals for each column."""
    if depth and generator.random() < 0.7:
        word = generator.choice(["AND", "AND", "AND", "OR"])
        parts = [random_condition(generator, values, depth - 1) for _ in range(2)]
        return f"{'NOT ' * (generator.random() < 0.1)}({parts[0]} {word} {parts[1]})"
    column = generator.choice(list(values))
    first, second, third = generator.choices(values[column], k=3)
    forms = [f"{sign} {first}" for sign in ("=", "=", "=", "<>", "<", "<=", ">", ">=")]
    forms += [
        f"IN ({first}, {second}, {third})",
        f"BETWEEN {first} AND {second}",
        "IS NULL",
        "IS NOT NULL",
    ]
    if first.startswith("'"):
        forms.append(f"LIKE {first[:-1]}%'")
    return f"{column} {generator.choice(forms)}"


def check_like_file(osmia, conditions):
    """Table `t` must answer as a copy of it in a file does, with pushdown on and off."""
    osmia.rows("CREATE TABLE twin AS SELECT * FROM t")
    queries = [f"SELECT * FROM {{}} WHERE {condition}" for condition in conditions]
    expected = answers(osmia, [query.format("twin") for query in queries])
    assert sum(map(bool, expected)) > len(expected) / 3
    for before, count in (("", len(queries)), ("SET hive.optimize.ppd.storage=false;", 5)):
        found = answers(osmia, [query.format("t") for query in queries[:count]], before)
        assert dict(zip(conditions, found, strict=False)) == dict(
            zip(conditions, expected[:count], strict=False)
        )


def serve_tls(server, folder):
    """Makes a loopback server speak TLS, and returns the file of its certificate."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-out", certificate, "-keyout", key],
        check=True,
        capture_output=True,
    )
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    accept = server.get_request

    def accept_with_tls():
        connection, address = accept()
        return context.wrap_socket(connection, server_side=True), address

    server.get_request = accept_with_tls
    return str(certificate)
