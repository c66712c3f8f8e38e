"""What each SerDe makes of the files that people really have."""

import csv
import io
import json
import random
import struct

import pytest
from file_layouts import SEQUENCE, serde

CSV = "serde2.OpenCSVSerde"
JSON = "serde2.JsonSerDe"


def table(osmia, content, columns, clause):
    osmia.write("t/rows", content)
    return (
        f"DROP TABLE IF EXISTS t; CREATE EXTERNAL TABLE t ({columns}) {clause} LOCATION"
        f" '{osmia.folder}/t';"
    )


def read(osmia, content, columns, clause):
    return osmia.rows(table(osmia, content, columns, clause) + "SELECT * FROM t")


def sequence_file(records):
    name = b"\x22org.apache.hadoop.io.BytesWritable"
    pairs = (struct.pack(">4i", len(record) + 8, 4, 0, len(record)) + record for record in records)
    return b"SEQ\6" + name + name + bytes(6) + b"s" * 16 + b"".join(pairs)


def sequence_records(content):
    content = content[4 + 2 * 35 + 6 + 16 :]
    while content:
        size = int.from_bytes(content[:4], "big")
        yield content[16 : 8 + size]
        content = content[8 + size :]


@pytest.mark.parametrize(
    ("content", "properties", "expected"),
    [
        ('1,"a\nb"\n2,c', {}, ["1\ta", "b", "2\tc"]),
        ('\ufeff"1","a"\r\n"2","b,""c"""\r\n', {}, ["1\ta", '2\tb,"c"']),
        (
            '1,\\N\n2,"\\N"\n',
            {"serialization_null_format": "\\\\N", "escapeChar": ""},
            ["1\tNULL", "2\t\\N"],
        ),
        ("1,\\N\n", {"serialization_null_format": "\\\\N"}, ["1\tNULL"]),
        ("1,C:\\tmp\n", {"escapeChar": ""}, ["1\tC:\\tmp"]),
        ('1,"a\\"b\\\\"\n', {}, ['1\ta"b\\']),
        ('1,5" pipe\n2,7" pipe\n', {}, ['1\t5" pipe', '2\t7" pipe']),
        ("1\n\n2,\n3,b,c\n", {}, ["1\tNULL", "NULL\tNULL", "2\t", "3\tb"]),
        ("1;'a;b'\n", {"separatorChar": "\\;", "quoteChar": "\\'"}, ["1\ta;b"]),
        ('1,"a\n', {"quoteChar": ""}, ['1\t"a']),
        ('1,"衆\n,"\n'.encode("gbk"), {"serialization_encoding": "GBK"}, ["1\t衆", ","]),
    ],
)
def test_csv(osmia, content, properties, expected):
    assert read(osmia, content, "a string, b string", serde(CSV, **properties)) == expected


@pytest.mark.parametrize("share", [0.002, 0.5])
@pytest.mark.parametrize("simd", ["auto", "portable"])
def test_csv_with_quoted_line_breaks_is_split_rightly(osmia, share, simd):
    chance = random.Random(share)
    pieces = ['"', ",", "\n", "\r\n", '","', '"\n"', "x" * 70]

    def value():
        return "".join(
            chance.choices(
                pieces if chance.random() < share else ["a", ",", '"', "b" * 30],
                k=chance.randrange(4),
            )
        )

    rows = [(str(i), value(), value()) for i in range(6000)]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    script = (
        table(osmia, text.getvalue(), "a string, b string, c string", serde(CSV))
        + f"SET osmia.simd={simd};"
    )
    expected = [f"{a}\t{b.encode().hex().upper()}\t{c.encode().hex().upper()}" for a, b, c in rows]
    for size in (50, 997, 1 << 22):
        assert osmia.rows(
            f"{script} SET osmia.split.bytes={size}; SELECT a, hex(b), hex(c) FROM t ORDER"
            " BY int(a); SELECT count(*) FROM t"
        ) == [*expected, "6000"]


@pytest.mark.parametrize("line", ["3;c", '3;"c""d"', "3,c,d", "a title", ""])
def test_csv_warns_of_records_with_other_fields(osmia, line):
    definition = table(osmia, f"1,a\n{line}\n2,b\n", "a string, b string", serde(CSV))
    warning = osmia.run("-e", f"{definition} SELECT max(a) FROM t").stderr
    assert ("had more fields" if line == "3,c,d" else "too few fields") in warning


def test_csv_that_ends_inside_quotes_fails(osmia):
    error = osmia.error(
        table(osmia, '1,a\n2,"b\n3,c\n', "a string, b string", serde(CSV))
        + "SELECT count(*) FROM t"
    )
    assert "t/rows" in error and "record at byte 4 has a quote that is not closed" in error


def test_csv_is_written_with_or_without_needless_quotes(osmia):
    values = r"""SELECT 'a' a, 'b,c' b, 'd"\\' c, string(NULL) d, 1 e"""
    osmia.rows(
        f"CREATE TABLE t {serde(CSV)} AS {values};"
        f" CREATE TABLE u {serde(CSV, applyQuotesToAll='false')} AS {values}"
    )
    assert osmia.files() == {
        "t/000000_0": b'"a","b,c","d""\\\\",,"1"\n',
        "u/000000_0": b'a,"b,c","d""\\\\",,1\n',
    }
    assert osmia.rows("SELECT c, e + 1 FROM t") == ['d"\\\t2.0']


@pytest.mark.parametrize(
    ("content", "columns", "expected"),
    [
        ('\ufeff{"a":1}\r\n\r\n  \n { "a" : 2 } ,', "a int", ["1", "2"]),
        ('{"A":1,"a":2}\n{"\\u0041":3}\n{"_col0":4}', "a int", ["2", "3", "4"]),
        ('{"v":"abcd","c":"abcd"}', "v varchar(2), c char(3)", ["ab\tabc"]),
        (
            '{"d":12345678901234567890.12,"e":1e3}',
            "d decimal(22,2), e double",
            ["12345678901234567890.12\t1000.0"],
        ),
        (
            '{"i":"7","s":{"x":["\\n"]},"b":1}',
            "i int, s string, b boolean",
            ['7\t{"x":["\\n"]}\ttrue'],
        ),
        ('{"s":"\\ud83d\\ude00\\/\\"","n":"null"}', "s string, n string", ['😀/"\tnull']),
        (
            '{"m":{"1":[{"X":null}],"2":null}}',
            "m map<int,array<struct<x:int>>>",
            ['{1:[{"x":null}],2:null}'],
        ),
        (
            '{"t":"2020-01-02T03:04:05.6","x":"YWI="}',
            "t timestamp, x binary",
            ["2020-01-02 03:04:05.6\tab"],
        ),
    ],
)
def test_json(osmia, content, columns, expected):
    assert read(osmia, content, columns, serde(JSON)) == expected


def test_json_agrees_with_another_parser(osmia):
    chance = random.Random(2)

    def value(depth=0):
        kinds = [
            None,
            True,
            chance.randint(-99, 99),
            chance.random() * 1e30,
            "".join(chance.choices('a"\\}é\t😀', k=chance.randrange(20))),
        ]
        if depth < 3 and chance.random() < 0.4:
            items = [value(depth + 1) for _ in range(chance.randrange(3))]
            return chance.choice([items, {f"s{i}": item for i, item in enumerate(items)}])
        return chance.choice(kinds)

    rows = []
    for i in range(3000):
        members = [
            ("i", i),
            ("s", str(value(3))),
            *(
                (f"other{'x' * chance.choice([0, 20, 60])}{n}", value())
                for n in range(chance.randrange(3))
            ),
        ]
        rows.append(dict(chance.sample(members, len(members))))
    text = "".join(
        json.dumps(
            row,
            ensure_ascii=chance.random() < 0.5,
            separators=chance.choice([(",", ":"), (" , ", " : ")]),
        )
        + "\n"
        for row in rows
    )
    assert osmia.rows(
        table(osmia, text, "i int, s string", serde(JSON)) + "SELECT i, hex(s) FROM t ORDER BY i"
    ) == [f"{row['i']}\t{row['s'].encode().hex().upper()}" for row in rows]


@pytest.mark.parametrize(
    "line",
    [
        '{"a":',
        '{"a":1',
        '{"a":"1}',
        '{"a":1,}',
        '{"a":1}{"a":2}',
        '{"a":tru}',
        '{"b":[1}}',
        "[1]",
        "text",
        '{"b":' + "[" * 5000,
    ],
)
def test_a_malformed_json_line_is_named_or_counted(osmia, line):
    content = f'{{"a":1}}\n{line}\n{{"a":3}}\n'
    assert 't/rows" of table "t": line 2, at byte 8' in osmia.error(
        table(osmia, content, "a int", serde(JSON)) + "SELECT count(*) FROM t"
    )
    result = osmia.run(
        input=table(osmia, content, "a int", serde(JSON, ignore_malformed_json="true"))
        + "SELECT * FROM t"
    )
    assert result.stdout == "1\n3\n"
    assert '1 line of table "t" had malformed JSON and got skipped' in result.stderr


def test_openx_maps_keys_and_keeps_malformed_lines_as_nulls(osmia):
    clause = serde(
        "org.openx.data.jsonserde.JsonSerDe", mapping_ts="@timestamp", ignore_malformed_json="true"
    )
    assert read(osmia, '{"@timestamp":1}\n{\n', "ts int", clause) == ["1", "NULL"]


def test_regex_counts_the_lines_that_do_not_match(osmia):
    script = table(
        osmia,
        "1 a\nx\n2 b!\n",
        "a int, b string",
        serde("serde2.RegexSerDe", input_regex=r"(\\d+) (\\w+)"),
    )
    result = osmia.run(input=script + "SELECT * FROM t")
    assert result.stdout == "1\ta\nNULL\tNULL\nNULL\tNULL\n"
    assert (
        '2 lines of table "t" did not match input.regex and became NULL, such as "x"'
        in result.stderr
    )
    assert "has 2 groups, but the table has 3 columns" in osmia.error(
        "ALTER TABLE t ADD COLUMNS (c int); SELECT * FROM t"
    )


def test_contrib_regex_writes_by_its_format(osmia):
    osmia.rows(
        "CREATE TABLE t"
        f" {serde('contrib.serde2.RegexSerDe', output_format_string='%2$-3s|%1$3s%%')}"
        " AS SELECT 'a' a, 'b' b"
    )
    assert osmia.files() == {"t/000000_0": b"b  |  a%\n"}


def test_multi_delimit_has_character_sets_and_drops_extra_fields(osmia):
    clause = serde(
        "serde2.MultiDelimitSerDe", field_delim="::", serialization_encoding="ISO-8859-1"
    )
    assert read(osmia, b"a::\xe9::c\n", "a string, b string", clause) == ["a\té"]


@pytest.mark.parametrize(
    ("encoding", "start", "python"),
    [
        ("UTF-16", "\ufeff", "utf-16-le"),
        ("UTF-16", "\ufeff", "utf-16-be"),
        ("UTF-16LE", "\ufeff", "utf-16-le"),
        ("UTF-32", "", "utf-32-be"),
        ("GB18030", "", "gb18030"),
    ],
)
def test_character_sets(osmia, encoding, start, python):
    # The bytes of these characters include those of a line break and of the separator.
    rows = [f"{i}\t上不😀丨" for i in range(9000)]
    content = (start + "\r\n".join(rows).replace("\t", "|")).encode(python)
    assert (
        read(
            osmia,
            content,
            "a int, b string",
            serde("serde2.lazy.LazySimpleSerDe", field_delim="|", serialization_encoding=encoding),
        )
        == rows
    )


@pytest.mark.parametrize(
    ("order", "nulls", "sort"),
    [("+", "a", "ASC NULLS FIRST"), ("-", "z", "DESC NULLS LAST"), ("-", "a", "DESC NULLS FIRST")],
)
@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("int", "-2147483648, -1, 0, 255, 256"),
        ("double", "'-Infinity', '-1.5', '1e-300', '2', 'Infinity', 'NaN'"),
        ("decimal(20,3)", "-1000, -1.25, -1.2, -0.001, 0, 0.05, 1, 1.001, 10"),
        ("string", r"'', '\000', '\001', '\002', 'a', 'a\000', 'é'"),
        ("timestamp", "'0001-01-01 00:00:00', '1969-12-31 23:59:59.9', '1970-01-01 00:00:00'"),
    ],
)
def test_binary_sortable_bytes_sort_as_their_values(osmia, order, nulls, sort, kind, values):
    clause = serde(
        "serde2.binarysortable.BinarySortableSerDe",
        serialization_sort_order=order,
        serialization_sort_order_null=nulls,
    )
    osmia.rows(
        f"CREATE TABLE t {clause}{SEQUENCE} AS SELECT CAST(v AS {kind}) a FROM (SELECT"
        f" explode(array({values}, NULL)) v) n ORDER BY a {sort}"
    )
    records = list(sequence_records(osmia.files()["t/000000_0"]))
    assert len(records) == values.count(",") + 2
    assert records == sorted(set(records))


IDL = """
namespace java example.people  // a comment
include "other.thrift"
const map<string, i32> LIMITS = {"struct": 1}
enum Kind { PERSON = 1, ROBOT }
typedef set<string> Tags
/* struct Person {} */
struct Place { 1: double height = 1.5 (note = "x") }
struct Person {
  1: required i32 id,
  5: optional string Name;
  20: Tags tags
  21: map<i16, Place> places,
  22: bool alive
  23: Kind kind
}
"""
PERSON = '-2\tAl\t["x"]\t{3:{"height":2.0}}\ttrue\tNULL'
BINARY_PERSON = bytes.fromhex(
    "080001fffffffe 0b000500000002416c 0e00140b000000010000000178"
    " 0d0015060c000000010003 0400014000000000000000 00 02001601 00"
)
COMPACT_PERSON = bytes.fromhex("1503 4802416c fa180178 1b014c06 170000000000000040 00 11 00")


@pytest.mark.parametrize(
    ("protocol", "record"),
    [
        ("com.facebook.thrift.protocol.TBinaryProtocol", BINARY_PERSON),
        ("org.apache.thrift.protocol.TCompactProtocol", COMPACT_PERSON),
    ],
)
def test_thrift_takes_its_columns_from_a_thrift_file(osmia, protocol, record):
    osmia.write("t/rows", sequence_file([record]))
    clause = serde(
        "contrib.serde2.thrift.ThriftSerDe",
        serialization_class="example.people.Person",
        serialization_format=protocol,
        thrift_schema_url=osmia.write("people.thrift", IDL),
    )
    assert osmia.rows(f"""CREATE EXTERNAL TABLE t {clause}{SEQUENCE} LOCATION '{osmia.folder}/t';
        SELECT * FROM t;
        CREATE TABLE u {clause}{SEQUENCE}; INSERT INTO u SELECT * FROM t""") == [PERSON]
    assert list(sequence_records(osmia.files()["u/000000_0"])) == [record]


def test_thrift_takes_its_columns_from_the_table(osmia):
    records = [
        bytes.fromhex("0b0002000000014108000100000007 0800090000000100"),
        bytes.fromhex("08ffff00000008 00"),
    ]
    clause = serde("serde2.thrift.ThriftDeserializer", serialization_class="example.Any") + SEQUENCE
    assert read(osmia, sequence_file(records), "a bigint, b string", clause) == ["7\tA", "8\tNULL"]
    assert "at byte 96" in osmia.error(
        table(osmia, sequence_file([records[0][:-1]]), "a int", clause) + "SELECT * FROM t"
    )


def avro_schema(*fields):
    return json.dumps({"type": "record", "name": "r", "fields": fields})


def test_avro_schemas_give_columns_aliases_and_defaults(osmia):
    kind = {"name": "kind", "type": {"type": "enum", "name": "k", "symbols": ["A", "B"]}}
    first = osmia.write("first.avsc", avro_schema({"name": "Id", "type": "int"}, kind))
    second = avro_schema(
        kind,
        {"name": "number", "type": "long", "aliases": ["Id"]},
        {"name": "tags", "type": {"type": "array", "items": "string"}, "default": ["new"]},
    )
    assert osmia.rows(f"""
        CREATE TABLE t PARTITIONED BY (p int) STORED AS AVRO TBLPROPERTIES
        ('avro.schema.url'='{first}');
        INSERT INTO t VALUES (1, 'B', 9); SELECT id, kind FROM t;
        ALTER TABLE t SET TBLPROPERTIES ('avro.schema.literal'='{second}'); SELECT * FROM t""") == [
        "1\tB",
        'B\t1\t["new"]\t9',
    ]
    assert "symbols" in osmia.error("INSERT INTO t SELECT 'C', 1, array('x'), 9")
    assert "does not allow NULL" in osmia.error("INSERT INTO t SELECT 'A', NULL, array('x'), 9")


def test_scripts_speak_typed_bytes(osmia):
    clause = serde("contrib.serde2.TypedBytesSerDe")
    package = "org.apache.hadoop.hive.contrib.util.typedbytes"
    assert osmia.rows(f"""
        SELECT TRANSFORM(-2S, 'a\\nb', NULL, 1.5D, array(1)) {clause} RECORDWRITER
        '{package}.TypedBytesRecordWriter'
        USING 'tee {osmia.folder}/sent' AS (a bigint, b, c int, d float, e) {clause} RECORDREADER
        '{package}.TypedBytesRecordReader'
        """) == ["-2\ta", "b\tNULL\t1.5\t[1]"]
    assert (osmia.folder / "sent").read_bytes() == bytes.fromhex(
        "0bfffe 0700000003610a62 0c 063ff8000000000000 07000000035b315d b1"
    )


@pytest.mark.parametrize("clause", [serde(JSON), serde(CSV), serde(CSV, applyQuotesToAll="false")])
def test_rare_values_among_plain_ones_are_escaped(osmia, clause):
    rng = random.Random(1)
    rare = ['a"b', "a,b", "a\nb", "\x02", "é" * 20 + '"']
    rows = [
        [str(n), rng.choice(rare) if rng.random() < 0.003 else "x" * (n % 40)] for n in range(5000)
    ]
    lines = "\n".join(json.dumps({"a": a, "b": b}) for a, b in rows)
    osmia.rows(
        table(osmia, lines, "a string, b string", serde(JSON))
        + f"SET osmia.threads=1; CREATE TABLE u {clause} AS SELECT * FROM t"
    )
    text = b"".join(osmia.files(osmia.warehouse / "u").values()).decode()
    if JSON in clause:
        assert [list(json.loads(line).values()) for line in text.splitlines()] == rows
    else:
        assert list(csv.reader(io.StringIO(text))) == rows


def test_regex_counts_characters_in_ascii_lines_and_others(osmia):
    clause = serde("serde2.RegexSerDe", input_regex="(.{2})(c)?")
    assert read(osmia, "abc\néüc\nab\n", "a string, b string", clause) == [
        "ab\tc",
        "éü\tc",
        "ab\tNULL",
    ]
