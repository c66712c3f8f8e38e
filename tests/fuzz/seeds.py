"""What the targets of messages.c start from. The first of each makes sense from start to end."""

import base64
import re
import struct
from pathlib import Path

CASES = Path(__file__).resolve().parent.parent / "cases"


def packets(*parts):
    return b"\n--\n".join(parts)


def number(value, width=4):
    return value.to_bytes(width, "big", signed=value < 0)


def sized(data, width=4):
    return number(len(data), width) + data


def varint(value):
    return bytes([value & 0x7F | 0x80]) + varint(value >> 7) if value > 0x7F else bytes([value])


def hiveql():
    texts = [path.read_bytes() for path in sorted(CASES.rglob("*.test"))]
    statements = {
        found
        for text in texts
        for found in re.findall(rb"^(?:statement|query).*\n(.+)", text, re.M)
    }
    return [b"SELECT a FROM t -- one", *sorted(statements)]


# Cassandra.

CQL_VALUES = {
    0x01: b"text",
    0x02: number(7, 8),
    0x04: b"\1",
    0x06: number(2) + b"\x30\x39",
    0x07: struct.pack(">d", 1.5),
    0x0B: number(1 << 40, 8),
    0x0C: bytes(16),
    0x0E: b"\1" * 9,
    0x10: bytes(4),
    0x11: number(1 << 31),
    0x12: number(1 << 40, 8),
    0x15: b"\2\4\6",
}


def cql_values():
    text, integer = number(0x0D, 2), number(0x09, 2)
    field = sized(b"a", 2) + number(0x21, 2) + text + number(0x20, 2) + integer
    entries = number(1) + sized(b"k") + sized(number(1) + sized(number(5)))
    return [
        number(0x30, 2) + sized(b"ks", 2) * 2 + number(1, 2) + field + sized(entries),
        number(0x31, 2) + number(2, 2) + text + integer + sized(b"a") + number(-1),
        number(0, 2) + sized(b"VectorType(FloatType , 2)", 2) + bytes(8),
        number(0, 2) + sized(b"VectorType(UserType(k,61,62:UTF8Type), 1)", 2) + b"\5" + sized(b"a"),
        *(number(code, 2) + value for code, value in CQL_VALUES.items()),
    ]


def cql_frame(opcode, body, flags=0):
    return struct.pack(">BBhB", 0x84, flags, 0, opcode) + sized(body)


def cql_page(*values, paging_state=b""):
    head = number(2) + number(6 if paging_state else 4) + number(len(values))
    state = sized(paging_state) if paging_state else b""
    return cql_frame(8, head + state + number(1) + b"".join(map(sized, values)))


def cql():
    tokens = number(2) + sized(b"-5") + sized(b"7")
    column = sized(b"ks", 2) + sized(b"t", 2) + sized(b"k", 2) + number(0x09, 2)
    variables = number(1) * 3 + number(0, 2) + column
    start = [
        cql_frame(3, sized(b"PasswordAuthenticator", 2)),
        cql_frame(0x10, number(4) + b"\x40" + number(-1), flags=1),
        cql_page(b"dc", tokens, b"org.apache.cassandra.dht.Murmur3Partitioner"),
        cql_page(b"dc", tokens, bytes(4), b"\x7f\0\0\2", number(9042)),
        cql_frame(8, number(4) + sized(b"id", 2) + variables + number(1) * 2 + column),
    ]
    warning = number(1, 2) + sized(b"slow", 2)
    return [
        packets(*start, cql_page(b"a", paging_state=b"more"), cql_page(b"b")),
        packets(*start, cql_frame(0, warning + number(0x2500) + sized(b"no", 2) * 2, flags=8)),
    ]


# HBase.


def message(*fields):
    """Each field is its number, and an integer or bytes."""
    return b"".join(
        varint(key << 3) + varint(value)
        if isinstance(value, int)
        else varint(key << 3 | 2) + varint(len(value)) + value
        for key, value in fields
    )


def cell(row, qualifier, value):
    key = sized(row, 2) + sized(b"info", 1) + qualifier + number(1, 8) + b"\4"
    return sized(number(len(key)) + number(len(value)) + key + value)


def hbase_reply(call, body, cells=b"", *more_header):
    header = message((1, call), *more_header)
    return sized(varint(len(header)) + header + varint(len(body)) + body + cells)


def zookeeper():
    node = b"\xff" + sized(b"id") + b"PBUF" + message((1, message((1, b"peer"), (2, 1))))
    return [sized(bytes(37)), sized(bytes(16) + sized(node))]


def hbase():
    region = cell(b"t,,1", b"regioninfo", b"PBUF" + message((1, 1), (3, b""), (4, b"")))
    start = [
        *zookeeper(),
        hbase_reply(1, message((1, 2)), region + cell(b"t,,1", b"server", b"peer:1")),
        hbase_reply(2, message((1, 1), (2, 9), (3, 1), (7, 1), (8, 1)), cell(b"a", b"x", b"1")),
    ]
    outcomes = [(1, message((1, index), (2, message((2, 1 - index))))) for index in range(2)]
    batch = message((1, message(*outcomes)))
    family = message((1, b"info"), (2, message((1, b"TTL"), (2, b"5"))))
    exception = message((1, b"a.RegionTooBusyException"), (2, b"busy\nat"), (5, 1))
    return [
        packets(
            *start,
            hbase_reply(3, message((1, 1), (1, 1)), cell(b"a", b"y", b"2") + cell(b"b", b"x", b"")),
            hbase_reply(4, batch, cell(b"a", b"x", b"1")),
            hbase_reply(5, message((1, message(*[(1, message((1, n))) for n in range(2)])))),
            *zookeeper(),
            hbase_reply(1, message((1, message((3, family))))),
        ),
        packets(*start, hbase_reply(3, b"", b"", (2, exception))),
    ]


# Thrift. A dictionary is a struct, and a tuple is a map with one entry.

THRIFT_TYPES = {int: (8, 5), bytes: (11, 8), dict: (12, 12), tuple: (13, 11), list: (15, 9)}


def binary(value):
    def code(part):
        return bytes(THRIFT_TYPES[type(part)][:1])

    match value:
        case int():
            return number(value)
        case bytes():
            return sized(value)
        case dict():
            return b"".join(code(v) + number(k, 2) + binary(v) for k, v in value.items()) + b"\0"
        case tuple():
            return code(value[0]) + code(value[1]) + number(1) + b"".join(map(binary, value))
    return code(value[0]) + number(len(value)) + b"".join(map(binary, value))


def compact(value):
    def code(part, high=0):
        return bytes([high << 4 | THRIFT_TYPES[type(part)][1]])

    match value:
        case int():
            return varint(2 * value)
        case bytes():
            return varint(len(value)) + value
        case dict():
            return b"".join(code(v) + compact(k) + compact(v) for k, v in value.items()) + b"\0"
        case tuple():
            return b"\1" + code(value[1], code(value[0])[0]) + b"".join(map(compact, value))
    return code(value[0], len(value)) + b"".join(map(compact, value))


def metastore_replies():
    columns = [{1: b"a", 2: b"map<string,struct<b:decimal(5,2),c:array<char(3)>>>", 3: b"note"}]
    serde = {2: b"SerDe", 3: (b"key", b"value")}
    storage = {1: columns, 2: b"hdfs://host:1/a/../t", 3: b"In", 4: b"Out", 6: 4, 7: serde}
    storage |= {8: [b"a"], 9: [{1: b"a", 2: 1}]}
    entries = [
        [b"group"],
        {1: b"d", 3: b"s3a://bucket/d", 4: (b"key", b"value")},
        {1: b"t", 2: b"d", 7: storage, 8: columns, 9: (b"key", b"value"), 12: b"MANAGED_TABLE"},
        {1: [b"1"], 6: storage},
        {1: b"f", 3: b"Class", 8: [{1: 1, 2: b"file:///f.jar"}]},
    ]
    return [(sequence, {0: entry}) for sequence, entry in enumerate(entries, 1)]


def metastore():
    head = b"\x80\1\0\2" + sized(b"get")
    return [packets(*(head + number(n) + binary(reply) for n, reply in metastore_replies()))]


def metastore_compact():
    replies = (b"\x82\x41" + varint(n) + b"\3get" + compact(r) for n, r in metastore_replies())
    return [packets(*map(sized, replies))]


def server():
    fields = {1: {1: {1: bytes(16), 2: bytes(16)}}, 2: b"SELECT 1", 3: (b"key", b"value")}
    call = b"\x80\1\0\1" + sized(b"ExecuteStatement") + number(1) + binary({1: fields})
    post = b"POST / HTTP/1.1\r\nAuthorization: Basic %s\r\n" % base64.b64encode(b"ann:secret")
    chunked = b"Expect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n" % len(call)
    return [
        packets(b"\1" + sized(b"PLAIN"), b"\2" + sized(b"\0ann\0secret"), sized(call)),
        packets(post + b"Content-Length: %d\r\n\r\n" % len(call), call),
        packets(post + chunked, call + b"\r\n0\r\n\r\n"),
        call,
    ]


SEEDS = {
    "hiveql": hiveql(),
    "cql": cql(),
    "cql_value": cql_values(),
    "hbase": hbase(),
    "metastore": metastore(),
    "metastore_compact": metastore_compact(),
    "server": server(),
}
