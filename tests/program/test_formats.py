"""Every format on its own: whole and split reads, old files, statistics, and damaged files."""

import bz2
import gzip
import random
import re
import zlib

import pyarrow
import pytest
from conftest import SANITIZED, Osmia
from file_layouts import LAYOUTS, create_source, sections, serde, source_text
from pyarrow import orc, parquet

ROW_COUNT = 4500
BY_NAME = {layout.name: layout for layout in LAYOUTS}
BINARY_FORMATS = ["SEQUENCEFILE", "RCFILE", "ORC", "PARQUET", "AVRO"]
FORMATS = ["TEXTFILE", "JSONFILE", *BINARY_FORMATS]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A warehouse with the same rows in every layout."""
    osmia = Osmia(tmp_path_factory.mktemp("layouts"))
    osmia.write("source/rows", source_text(ROW_COUNT))
    tables = "".join(
        layout.create(f"t_{layout.name}", osmia.folder / layout.name)
        + layout.fill(f"t_{layout.name}")
        for layout in LAYOUTS
    )
    osmia.rows(create_source(osmia.folder / "source") + tables)
    return osmia


@pytest.mark.parametrize("name", BY_NAME)
def test_rows_come_back_whole_split_and_filtered(stored, name):
    layout = BY_NAME[name]
    some = "few = 'south'" if "id" in layout.without else "id BETWEEN 4200 AND 4300 AND it < 50"
    parts = sections(
        stored.rows(f"""
        SELECT '@source'; {layout.select} FROM source WHERE {layout.where};
        SELECT '@some of source'; {layout.select} FROM source WHERE ({layout.where}) AND {some};
        SELECT '@whole'; SELECT * FROM t_{name};
        SELECT '@some'; SELECT * FROM t_{name} WHERE {some};
        SET osmia.split.bytes=9001;
        SELECT '@split'; SELECT * FROM t_{name};
        SELECT '@count'; SELECT count(*), count(DISTINCT INPUT__FILE__NAME) FROM t_{name};""")
    )
    assert len(parts["source"]) > len(parts["some"]) > 0
    assert parts["whole"] == parts["source"]
    assert parts["split"] == parts["source"]
    assert parts["some"] == parts["some of source"]
    assert parts["count"] == [f"{len(parts['source'])}\t1"]


def test_show_create_table_replays(stored):
    for layout in LAYOUTS:
        name = f"t_{layout.name}"
        shown = stored.rows(f"SHOW CREATE TABLE {name}")
        replayed = stored.rows(
            "CREATE DATABASE IF NOT EXISTS again; USE again;"
            + "\n".join(shown).replace("`default`.", "")
            + f"; SHOW CREATE TABLE {name}"
        )
        assert [line for line in replayed[1:] if "DdlTime" not in line] == [
            line for line in shown[1:] if "DdlTime" not in line
        ]


def run_on_copies(stored, osmia, name, contents):
    """Reads each content as a table of its own, and gives the lines or the error of each."""
    (path,) = (stored.folder / name).glob("0*")
    script = "SET hive.cli.errors.ignore=true;"
    for number, content in enumerate(contents(path.read_bytes())):
        copy = osmia.write(f"copy{number}/{path.name}", content)
        script += BY_NAME[name].create(f"c{number}", copy.parent)
        script += (
            f"SELECT {number}, count(*), max(hash({', '.join(BY_NAME[name].columns[:-1])}))"
            f" FROM c{number};"
        )
    result = osmia.run("-S", input=script)
    assert result.returncode in (0, 1), result.stderr
    return result.stdout.splitlines(), re.findall(r"^FAILED: .*", result.stderr, re.M)


FRAMED = [
    name
    for name in BY_NAME
    if re.match("sequence|rc|orc|parquet|avro|text_(gzip|default|bzip2|snappy|lz|zst)", name)
]


@pytest.mark.parametrize("name", FRAMED)
def test_a_truncated_file_fails_with_its_name_and_an_offset(stored, osmia, name):
    def cuts(content):
        return [content[:length] for length in (2, 30, len(content) // 2 + 1, len(content) - 1)]

    rows, errors = run_on_copies(stored, osmia, name, cuts)
    assert (rows, len(errors)) == ([], 4)
    for number, error in enumerate(errors):
        assert re.search(rf"copy{number}/000000_0.* byte \d+", error)


@pytest.mark.parametrize(
    "name",
    [
        "sequence",
        "sequence_lzop",
        "lazy_binary",
        "sortable",
        "rc",
        "orc_none",
        "orc_zlib",
        "parquet_uncompressed",
        "avro_null",
        "json",
        "csv",
        "thrift_compact",
    ],
)
def test_damaged_files_are_read_or_refused_by_the_sanitized_build(stored, osmia, name):
    chance = random.Random(name)

    def damage(content):
        for _ in range(12):
            copy = bytearray(content)
            for _ in range(3):
                reach = chance.choice([300, 3000, len(copy)])
                copy[chance.randrange(-reach, reach)] = chance.choice(
                    [0, 0x7F, 0xFF, chance.randrange(256)]
                )
            yield bytes(copy)

    osmia.program = SANITIZED
    rows, errors = run_on_copies(stored, osmia, name, damage)
    assert len(rows) + len(errors) == 12


@pytest.mark.parametrize("kind", FORMATS)
def test_empty_files_and_markers_have_no_rows(osmia, kind):
    osmia.write("t/000000_0", "")
    osmia.write("t/part.gz", "")
    osmia.write("t/_SUCCESS", "done")
    osmia.write("t/.000000_0.crc", "crc")
    assert osmia.rows(
        f"CREATE EXTERNAL TABLE t (a int) STORED AS {kind} LOCATION '{osmia.folder}/t';"
        " SELECT * FROM t; SELECT count(*) FROM t"
    ) == ["0"]


@pytest.mark.parametrize("kind", BINARY_FORMATS)
def test_text_loaded_into_another_format_is_named(osmia, kind):
    osmia.write("t/rows.txt", "1\n2\n" * 50)
    error = osmia.error(
        f"CREATE EXTERNAL TABLE t (a int) STORED AS {kind} LOCATION '{osmia.folder}/t';"
        " SELECT * FROM t"
    )
    assert "rows.txt" in error and "check the table's STORED AS" in error


def test_partitions_may_differ_in_format(osmia):
    script = "CREATE TABLE t (a int, m map<string,int>) PARTITIONED BY (p string);"
    for number, kind in enumerate(FORMATS):
        script += (
            f"ALTER TABLE t SET FILEFORMAT {kind}; INSERT INTO t PARTITION (p='{kind}')"
            f" SELECT {number}, if({number} = 3, NULL, map('x', {number}));"
        )
    assert osmia.rows(script + "SELECT a, m['x'], p FROM t ORDER BY a") == [
        f"{number}\t{'NULL' if number == 3 else number}\t{kind}"
        for number, kind in enumerate(FORMATS)
    ]


@pytest.mark.parametrize(
    ("kind", "renamed"),
    [
        ("SEQUENCEFILE", "x"),
        ("ORC", "x"),
        ("PARQUET", "NULL"),
        ("AVRO", "NULL"),
        ("JSONFILE", "NULL"),
    ],
)
def test_old_files_follow_alter_table(osmia, kind, renamed):
    assert osmia.rows(f"""
        CREATE TABLE t (a int, b string, s struct<x:int>) STORED AS {kind};
        INSERT INTO t SELECT 1, 'x', named_struct('x', 2);
        SET hive.metastore.disallow.incompatible.col.type.changes=false;
        ALTER TABLE t CHANGE a a double; ALTER TABLE t CHANGE b c string;
        ALTER TABLE t CHANGE s s struct<x:bigint,y:int>; ALTER TABLE t ADD COLUMNS (d date);
        SELECT * FROM t WHERE d IS NULL AND a = 1""") == [
        f'1.0\t{renamed}\t{{"x":2,"y":null}}\tNULL'
    ]


@pytest.mark.parametrize("kind", ["ORC", "PARQUET"])
def test_only_wanted_groups_and_columns_are_read(osmia, kind):
    osmia.write("source/rows", "".join(f"{i}\1{i * 7919 % 1000003:x}\n" for i in range(300000)))
    osmia.rows(f"""SET osmia.threads=1; CREATE EXTERNAL TABLE source (a int, b string) LOCATION
        '{osmia.folder}/source';
        CREATE TABLE t STORED AS {kind} AS SELECT * FROM source""")
    (path,) = (osmia.warehouse / "t").glob("0*")
    content = bytearray(path.read_bytes())
    # The second half of the first of three groups, which holds a part of its column b.
    start = len(content) * 35 // 100
    content[start : start + 300000 // 8] = b"\xff" * (300000 // 8)
    path.write_bytes(content)
    assert "000000_0" in osmia.error("SELECT max(b) FROM t")
    assert osmia.rows("SELECT max(a) FROM t; SELECT b FROM t WHERE a IN (200000, 299999)") == [
        "299999",
        *(f"{i * 7919 % 1000003:x}" for i in (200000, 299999)),
    ]


@pytest.mark.parametrize("kind", ["ORC", "PARQUET"])
@pytest.mark.parametrize("is_serialized", ["false", "true"])
def test_statistics_never_hide_a_row(osmia, kind, is_serialized):
    conditions = [
        "d > 5",
        "d = 0",
        "s > 'z'",
        "s = ''",
        "i IS NULL",
        "i = 7",
        "i > 7",
        "c = 'a'",
        "t < '1970-01-01'",
        "t > '2020-01-01'",
        "n < 0",
    ]
    queries = "".join(f"SELECT count(*) FROM {{0}} WHERE {condition};" for condition in conditions)
    rows = osmia.rows(f"""
        CREATE TABLE plain (d double, s string, i int, c char(3), t timestamp, n decimal(20,2));
        INSERT INTO plain VALUES (1, '', 7, 'a', '1969-12-31 23:59:59.5', -0.01),
            (double('NaN'), string(unhex('FF00')), NULL, 'a', '2020-01-01 00:00:00.000000001', 5),
        (-0.0D, 'a', 1, NULL, NULL, 0);
        CREATE TABLE t STORED AS {kind} AS SELECT * FROM plain;
        SET osmia.plan.serialize={is_serialized};
        {queries.format("plain")} {queries.format("t")}""")
    assert rows[: len(conditions)] == rows[len(conditions) :] == list("11111102111")


def test_orc_columns_go_by_name_when_the_file_has_them_all(osmia):
    assert osmia.rows(f"""
        CREATE TABLE t STORED AS ORC AS SELECT 1 a, 2 b, 3 c;
        CREATE EXTERNAL TABLE u (c int, a int) STORED AS ORC LOCATION '{osmia.warehouse}/t';
        SELECT * FROM u;
        SET orc.force.positional.evolution=true; SELECT * FROM u""") == ["3\t1", "1\t2"]


@pytest.mark.parametrize("kind", ["ORC", "PARQUET", "AVRO", "RCFILE"])
def test_many_partitions_are_written_in_little_memory(osmia, kind):
    assert osmia.rows(f"""
        SET osmia.memory.limit=16MB; CREATE TABLE t (a int, s string) PARTITIONED BY (p int) STORED
        AS {kind};
        INSERT INTO t SELECT i, repeat('x', i % 200), i % 20 FROM (SELECT
        posexplode(split(space(59999), ' ')) AS (i, x)) n;
        SELECT count(*), sum(a), sum(length(s)), count(DISTINCT p) FROM t""") == [
        f"60000\t{sum(range(60000))}\t{300 * sum(range(200))}\t20"
    ]


@pytest.mark.parametrize(
    ("suffix", "compress"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("deflate", zlib.compress)],
)
def test_compressed_text_with_a_header_and_several_members(osmia, suffix, compress):
    osmia.write(f"t/rows.{suffix}", compress(b"h\n1\n") + compress(b"2\n"))
    assert osmia.rows(
        f"CREATE EXTERNAL TABLE t (a int) LOCATION '{osmia.folder}/t' TBLPROPERTIES"
        " ('skip.header.line.count'='1'); SELECT * FROM t"
    ) == ["1", "2"]


def test_a_value_that_a_format_cannot_hold_fails_the_write(osmia):
    for clause, value, cause in [
        ("STORED AS PARQUET", "create_union(0, 1, 'a')", "cannot hold the type"),
        ("STORED AS PARQUET", "timestamp('1582-10-10 00:00:00')", "October 1582"),
        ("STORED AS AVRO", "map(1, 2)", "only strings"),
        ("STORED AS RCFILE", "binary('')", "empty BINARY"),
        (serde("serde2.lazybinary.LazyBinarySerDe"), "10", "STORED AS SEQUENCEFILE"),
        (serde("serde2.MultiDelimitSerDe", field_delim="::"), "'a:'", "separator"),
        (
            serde("serde2.thrift.ThriftDeserializer") + " STORED AS SEQUENCEFILE",
            "array(1, NULL)",
            "NULL in an array",
        ),
    ]:
        assert cause in osmia.error(f"CREATE TABLE t {clause} AS SELECT {value} a, 'b' b")


def test_bzip2_text_is_split_at_its_blocks(osmia):
    chance = random.Random(3)
    lines = [f"{i}\1{chance.randbytes(150000 if i == 5000 else 20).hex()}\n" for i in range(12000)]
    text = "".join(lines).encode()
    content = bz2.compress(text[:200001], 1) + bz2.compress(b"") + bz2.compress(text[200001:-1], 1)
    path = osmia.write("t/rows.bz2", content)
    osmia.rows(f"CREATE EXTERNAL TABLE t (a int, b string) LOCATION '{path.parent}'")
    query = "SELECT count(*), sum(a), sum(length(b)) FROM t"
    for size in (7001, 60000, 200000):
        assert osmia.rows(f"SET osmia.split.bytes={size}; {query}") == [
            f"12000\t{sum(range(12000))}\t{11999 * 40 + 300000}"
        ]
    assert "splits: 3" in "".join(osmia.rows(f"SET osmia.split.bytes=200000; EXPLAIN {query}"))
    second_mark = content.rindex(b"BZh11AY") + 5
    for damaged in (
        content[:-3],
        content[:300000],
        content[:second_mark] + b"?" + content[second_mark + 1 :],
    ):
        path.write_bytes(damaged)
        assert re.search(
            r"rows.bz2.* byte \d+", osmia.error(f"SET osmia.split.bytes=60000; {query}")
        )


def test_a_partition_is_read_with_the_types_that_it_was_written_with(osmia):
    assert osmia.rows("""
        CREATE TABLE t (a int) PARTITIONED BY (p int) STORED AS RCFILE;
        INSERT INTO t VALUES (300, 1); ALTER TABLE t CHANGE a a string;
        INSERT INTO t VALUES ('x', 2); SELECT * FROM t ORDER BY p""") == ["300\t1", "x\t2"]
    assert "would be misread" in osmia.error("INSERT INTO t VALUES ('y', 1)")
    assert "would be misread" in osmia.error("""
        CREATE TABLE u STORED AS RCFILE AS SELECT 300 a; ALTER TABLE u CHANGE a a string""")


@pytest.mark.parametrize(
    "kind, options",
    [
        ("ORC", {"compression": "zlib", "dictionary_key_size_threshold": 0.5}),
        ("PARQUET", {"compression": "snappy", "data_page_size": 30011}),
        ("PARQUET", {"compression": "none", "data_page_version": "2.0"}),
    ],
)
def test_splits_share_one_long_group(osmia, kind, options):
    count = 770003
    rows = {
        "a": range(count),
        "b": [None if i % 11 == 0 else f"word {i * i % 997}" for i in range(count)],
    }
    (osmia.folder / "t").mkdir()
    (orc if kind == "ORC" else parquet).write_table(
        pyarrow.table(rows), osmia.folder / "t/rows", **options
    )
    osmia.rows(
        f"CREATE EXTERNAL TABLE t (a bigint, b string) STORED AS {kind} LOCATION '{osmia.folder}/t'"
    )
    lines = [f"{a}\t{b or 'NULL'}" for a, b in zip(*rows.values(), strict=True)]
    for threads in (1, 3):
        settings = f"SET osmia.threads={threads}; SET osmia.split.bytes=100000;"
        assert osmia.rows(f"{settings} SELECT * FROM t") == lines
        assert osmia.rows(
            f"{settings} SELECT * FROM t WHERE a IN (3, 255000, 513336, 770002);"
            " SELECT count(*) FROM t"
        ) == [*(lines[i] for i in (3, 255000, 513336, 770002)), str(count)]
