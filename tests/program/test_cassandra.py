"""What is particular to Cassandra, checked against its own driver."""

import json
import random

import pytest
from stores import (
    CASSANDRA,
    KEYSPACE,
    answers,
    cassandra_ddl,
    check_like_file,
    cql,
    new_name,
    numbers,
    properties,
    random_condition,
    received,
)

pytestmark = pytest.mark.needs("cassandra")
BRISK = "STORED BY 'org.apache.hadoop.hive.cassandra.CassandraStorageHandler'"
# For each type: a value in CQL, the type that Osmia proposes, and the value as Osmia prints it.
TYPES = {
    "ascii": ("'plain'", "string", "plain"),
    "text": ("'中''é'", "string", "中'é"),
    "blob": ("0x41ff", "binary", None),
    "boolean": ("true", "boolean", "true"),
    "tinyint": ("-128", "tinyint", "-128"),
    "smallint": ("-32768", "smallint", "-32768"),
    "int": ("-5", "int", "-5"),
    "bigint": ("9223372036854775807", "bigint", "9223372036854775807"),
    "varint": ("-1180591620717411303424", "decimal(38,0)", "-1180591620717411303424"),
    "decimal": (
        "-12345678901234567890.12",
        "decimal(38,18)",
        "-12345678901234567890.120000000000000000",
    ),
    "float": ("1.5", "float", "1.5"),
    "double": ("-0.1", "double", "-0.1"),
    "date": ("'1969-12-31'", "date", "1969-12-31"),
    "time": ("'23:59:01.000000005'", "string", "23:59:01.000000005"),
    "timestamp": ("'1969-12-31 23:59:59.999Z'", "timestamp", "1969-12-31 23:59:59.999"),
    "duration": ("-1y2mo10d3h4ms5ns", "string", "-1y2mo10d3h4ms5ns"),
    "uuid": (
        "f47ac10b-58cc-4372-a567-0e02b2c3d479",
        "string",
        "f47ac10b-58cc-4372-a567-0e02b2c3d479",
    ),
    "timeuuid": (
        "50554d6e-29bb-11e5-b345-feff819cdc9f",
        "string",
        "50554d6e-29bb-11e5-b345-feff819cdc9f",
    ),
    "inet": ("'2001:db8::1'", "string", "2001:db8::1"),
    "list<int>": ("[2, 1, 2]", "array<int>", "[2,1,2]"),
    "set<inet>": ("{'192.0.2.2', '192.0.2.1'}", "array<string>", '["192.0.2.1","192.0.2.2"]'),
    "map<int, frozen<list<text>>>": (
        "{1: ['a'], 2: []}",
        "map<int,array<string>>",
        '{1:["a"],2:[]}',
    ),
    "tuple<int, text>": ("(1, null)", "struct<col1:int,col2:string>", '{"col1":1,"col2":null}'),
    "place": (
        "{\"Zip\": 7, street: 'x'}",
        "struct<street:string,zip:int>",
        '{"street":"x","zip":7}',
    ),
    "vector<float, 2>": ("[0.5, 1]", "array<float>", "[0.5,1.0]"),
    "vector<smallint, 2>": ("[1, -2]", "array<smallint>", "[1,-2]"),
    "vector<frozen<place>, 1>": (
        "[{street: 'y'}]",
        "array<struct<street:string,zip:int>>",
        '[{"street":"y","zip":null}]',
    ),
}


def stored_table(definition, *rows):
    name = new_name()
    cql(f"CREATE TABLE {name} {definition}", *(f"INSERT INTO {name} {row}" for row in rows))
    return name


def stored_rows(name, columns="*"):
    return sorted(cql(f"SELECT {columns} FROM {name}"))


def test_every_type_both_ways(osmia):
    cql('CREATE TYPE IF NOT EXISTS place (street text, "Zip" int)')
    names = [f"c{number:02}" for number in range(len(TYPES))]
    definition = f"(k int PRIMARY KEY, {', '.join(map(' '.join, zip(names, TYPES, strict=True)))})"
    literals, types, printed = zip(*TYPES.values(), strict=True)
    source = stored_table(
        definition, f"(k, {', '.join(names)}) VALUES (1, {', '.join(literals)})", "(k) VALUES (2)"
    )
    copy = stored_table(definition)
    osmia.rows(
        f"{cassandra_ddl('t', '', source)} "
        f"{cassandra_ddl('copy', '', copy)} INSERT INTO copy SELECT * FROM t"
    )
    assert [line.split("\t")[1] for line in osmia.rows("DESCRIBE t")[1:]] == list(types)
    assert osmia.rows("SELECT * FROM t WHERE k = 1")[0].split("\t")[1:] == [
        text or "A\udcff" for text in printed
    ]
    assert stored_rows(copy, "JSON *") == stored_rows(source, "JSON *")

    scalars = ", ".join(f"{name} string" for name in names[:19])
    cql(f"DELETE FROM {copy} WHERE k = 1")
    osmia.rows(f"""{cassandra_ddl("texts", f"k string, {scalars}", source)}
        {cassandra_ddl("text_copy", f"k string, {scalars}", copy)} INSERT INTO text_copy SELECT *
        FROM texts""")
    assert stored_rows(copy, f"JSON {','.join(names[:19])}") == stored_rows(
        source, f"JSON {','.join(names[:19])}"
    )

    for column, value in (
        ("c00", "é"),
        ("c04", "128"),
        ("c08", "1.5"),
        ("c13", "24:00:00"),
        ("c15", "1x"),
        ("c17", literals[16]),
        ("c18", "192.0.2"),
    ):
        message = osmia.error(f"INSERT INTO text_copy (k, {column}) VALUES (3, '{value}')")
        assert f'column "{column}"' in message and "is not a value of Cassandra's type" in message
    assert "needs 2 elements" in osmia.error("INSERT INTO copy (k, c24) SELECT 3, array(1)")
    assert "declare it as array<int>" in osmia.error(cassandra_ddl("bad", "k int, c19 int", source))


def test_numbers_of_any_size(osmia):
    generator = random.Random(1)
    values = [
        0,
        -1,
        127,
        128,
        -128,
        -129,
        255,
        256,
        -256,
        10**60,
        *(generator.randint(-(2**bits), 2**bits) for bits in range(1, 200, 9)),
    ]
    stored = stored_table("(k varint PRIMARY KEY, d decimal)", "(k, d) VALUES (5000, 1E+50)")
    osmia.rows(f"""{cassandra_ddl("t", "k string, d string", stored)}
        {cassandra_ddl("narrow", "k string, d int", stored)}
        INSERT INTO t VALUES {", ".join(f"('{value}', '{value}.050')" for value in values)}""")
    expected = sorted({f"{value}\t{value}.050" for value in values})
    assert stored_rows(stored) == sorted([*expected, "5000\t1E+50"])
    assert sorted(osmia.rows("SELECT * FROM t")) == sorted([*expected, "5000\t1E50"])
    result = osmia.run("-e", "SELECT d FROM narrow WHERE k IN ('5000', '05000')")
    assert result.stdout == "NULL\n" and "1E50" in result.stderr


def test_conditions_on_keys_and_indexes_change_no_answer(osmia):
    stored = stored_table("""(p int, q text, c smallint, t timestamp, f double, v text, w int,
        PRIMARY KEY ((p, q), c, t, f)) WITH CLUSTERING ORDER BY (c DESC, t ASC, f ASC)""")
    cql(f"CREATE INDEX ON {stored} (v)", f"CREATE INDEX ON {stored} (w) USING 'sai'")
    while (
        len(
            cql(
                f"SELECT * FROM system.\"IndexInfo\" WHERE table_name = '{KEYSPACE}' AND "
                f"index_name IN ('{stored}_v_idx', '{stored}_w_idx')"
            )
        )
        < 2
    ):
        pass
    columns = "p bigint, q string, c int, t timestamp, f double, v string, w int"
    osmia.rows(f"""{cassandra_ddl("t", columns, stored, page_size=50)}
        INSERT INTO t SELECT n % 3, elt(n % 2 + 1, '', 'é'), n % 5 - 2,
        concat('2020-01-01 00:00:00.00', n % 7),
            elt(n % 11 % 4 + 1, '-0.0', '0.0', '1.5', 'NaN'), elt(n % 13, '', 'a', 'b'), n % 17
            FROM {numbers(400)}""")
    values = {
        "c": ["-2", "0", "1", "2", "40000"],
        "t": [
            f"timestamp '2020-01-01 00:00:00.{digits}'" for digits in ("0", "002", "0025", "003")
        ],
        "f": ["0", "1.5", "-1"],
        "v": ["''", "'a'", "'b'"],
        "w": ["0", "5", "6"],
    }
    generator = random.Random(2)
    key = [
        "true",
        "p = 1",
        "p IN (0, 1, 5000000000) AND q IN ('', 'é')",
        "p = 2 AND q = 'é' AND c IN (0, 1)",
        "p = 0 AND q = '' AND c = 1 AND t = '2020-01-01 00:00:00.004'",
    ]
    check_like_file(
        osmia,
        [
            f"{generator.choice(key)} AND {random_condition(generator, values, 1)}"
            for _ in range(200)
        ],
    )
    for condition in (
        "v = 'a'",
        "v IN ('a', 'b')",
        "w > 14",
        "c = 1",
        "p = 1 AND q = '' AND c <> 0",
    ):
        (count,), plan = answers(
            osmia,
            [
                f"SELECT count(*) FROM twin WHERE {condition}",
                f"EXPLAIN ANALYZE SELECT * FROM t WHERE {condition}",
            ],
        )
        assert received(plan)[0] == int(count) > 0
    join = "EXPLAIN ANALYZE SELECT * FROM (SELECT 1L AS id) one JOIN t ON p = id WHERE q = ''"
    assert "partitions: 1" in "".join(osmia.rows(join))


def test_clustering_ranges_fetch_only_their_rows(osmia):
    stored = stored_table("(p int, c int, v text, PRIMARY KEY (p, c))")
    osmia.rows(
        f"{cassandra_ddl('t', '', stored)} INSERT INTO t SELECT 1, n + 1, 'x' FROM {numbers(1000)}"
    )
    plan = osmia.rows("EXPLAIN ANALYZE SELECT c FROM t WHERE p = 1 AND c > 998")
    assert received(plan) == (2, 1)
    assert '"v"' not in "".join(plan)
    assert osmia.rows(
        "SELECT count(*) FROM t WHERE p = 1 AND c <> 5; SELECT count(DISTINCT p), count(*) FROM t"
    ) == ["999", "1\t1000"]


def test_nulls_ttl_and_write_time(osmia):
    stored = stored_table("(k text PRIMARY KEY, v text, w text) WITH default_time_to_live = 5000")
    mapping = ":key,v,w,:ttl,writetime(v)"
    columns = "k string, v string, w string, life int, at bigint"
    osmia.rows(f"""{cassandra_ddl("t", columns, stored, columns_mapping=mapping)}
        {cassandra_ddl("brief", "", stored, output_ttl=2000, output_timestamp=40)}
        {cassandra_ddl("erasing", "", stored, output_nulls="true")}
        INSERT INTO t VALUES ('a', 'x', NULL, 1000, 7), ('b', 'x', 'y', NULL, NULL);
        INSERT INTO brief VALUES ('c', 'x', 'y'); INSERT INTO erasing VALUES ('b', 'x', NULL)""")
    # A tombstone would hide this older write.
    cql(f"UPDATE {stored} USING TIMESTAMP 1 SET w = 'old' WHERE k = 'a'")
    query = "SELECT k, w, round(life, -3), if(at > 1e15, 'now', at) FROM t"
    assert sorted(osmia.rows(query)) == ["a\told\t1000\t7", "b\tNULL\t5000\tnow", "c\ty\t2000\t40"]
    assert osmia.rows(f"UPDATE t SET v = v, life = 3000 WHERE k = 'a'; {query} WHERE k = 'a'") == [
        "a\told\t3000\tnow"
    ]
    assert "goes only with the values" in osmia.error("UPDATE t SET life = 1")


def test_static_columns_and_counters(osmia):
    definition = "(p int, c int, s text STATIC, v text, PRIMARY KEY (p, c))"
    source = stored_table(
        definition, "(p, s) VALUES (1, 'alone')", "(p, c, s, v) VALUES (2, 1, 's', 'v')"
    )
    copy = stored_table(definition)
    osmia.rows(
        f"{cassandra_ddl('t', '', source)} "
        f"{cassandra_ddl('copy', '', copy)} INSERT INTO copy SELECT * FROM t"
    )
    assert stored_rows(copy) == stored_rows(source)
    osmia.rows("UPDATE copy SET s = 'new'; DELETE FROM copy WHERE c IS NULL")
    assert stored_rows(copy) == ["2\t1\tnew\tv"]
    assert '"c" is NULL' in osmia.error("INSERT INTO copy VALUES (3, NULL, 's', 'v')")

    counters = stored_table("(k int PRIMARY KEY, hits counter)")
    cql(f"UPDATE {counters} SET hits = hits + 3 WHERE k = 1")
    assert osmia.rows(f"{cassandra_ddl('counted', '', counters)} SELECT * FROM counted") == ["1\t3"]
    for change in (
        "INSERT INTO counted VALUES (1, 1)",
        "UPDATE counted SET hits = 0",
        "DELETE FROM counted",
    ):
        assert "it has counters" in osmia.error(change)


def test_transposed_tables(osmia):
    wide, cells = (
        new_name(),
        stored_table(
            '(id int PRIMARY KEY, "Name" text, age int, tags set<text>)',
            "(id, \"Name\", age, tags) VALUES (1, 'x', 30, {'t'})",
        ),
    )
    mapping = ":key, :column, :value"
    columns = "row_key string, column_name string, sub_column_name int, value string"
    osmia.rows(f"""CREATE EXTERNAL TABLE super ({columns}) {BRISK}
        {properties({"cassandra.ks.name": KEYSPACE, "cassandra.cf.name": wide})};
        INSERT INTO super VALUES ('k', 'a', 1, 'x'), ('k', 'a', 2, 'y'), ('k', 'b', 1, 'z');
        DELETE FROM super WHERE value = 'y';
        {cassandra_ddl("cells", "k int, name string, v string", cells, columns_mapping=mapping)}
        INSERT INTO cells VALUES (2, 'age', '41'), (2, 'Name', 'y'), (3, 'age', NULL);
        UPDATE cells SET v = v + 1 WHERE name = 'age'; DELETE FROM cells WHERE v = 'x'""")
    assert stored_rows(wide, "key, column1, column2, value") == ["k\ta\t1\tx", "k\tb\t1\tz"]
    assert stored_rows(cells) == ["1\tnull\t31\t[t]", "2\ty\t42\t[]"]
    assert answers(
        osmia,
        [
            "SELECT * FROM cells",
            "SELECT count(*) FROM cells",
            "SELECT k FROM cells WHERE name = 'none'",
        ],
    ) == [["1\tage\t31", '1\ttags\t["t"]', "2\tName\ty", "2\tage\t42"], ["4"], []]
    assert 'no column "height"' in osmia.error("INSERT INTO cells VALUES (1, 'height', '2')")
    assert "add :subcolumn" not in osmia.error(
        cassandra_ddl("bad", "a int, b int, c int", wide, columns_mapping=":key,:column,:value")
    )
    osmia.rows(
        f"INSERT INTO cells SELECT n + 10, name, n FROM {numbers(3000)} LATERAL VIEW "
        "explode(array('age', 'Name')) names AS name"
    )
    assert osmia.rows("SELECT count(*), sum(v) FROM cells WHERE k >= 10") == ["6000\t8997000.0"]


def test_create_and_drop(osmia):
    keyspace = new_name().upper()
    options = {
        "cassandra.ks.name": keyspace,
        "cassandra.ks.strategy": "org.apache.cassandra.locator.NetworkTopologyStrategy",
        "cassandra.ks.stratOptions": "datacenter1:1",
    }
    keyed = {
        **options,
        "cql.primarykey": "(a, b), c",
        "cassandra.cql3.type": "int, uuid, text, map<int, text>",
    }
    tables = f"SELECT table_name FROM system_schema.tables WHERE keyspace_name = '{keyspace}'"
    osmia.rows(f"""CREATE EXTERNAL TABLE outer_one (a int, b string, c string, `d"e`
        map<int,string>) {CASSANDRA} {properties(keyed)};
        DROP TABLE outer_one; CREATE TABLE own {CASSANDRA} {properties(options)} AS
        SELECT 1 AS k, 'x' AS v;
        ALTER TABLE own RENAME TO renamed""")
    (replication,) = cql(
        f"SELECT JSON replication FROM system_schema.keyspaces WHERE keyspace_name = '{keyspace}'"
    )
    assert json.loads(replication)["replication"] == {
        "class": options["cassandra.ks.strategy"],
        "datacenter1": "1",
    }
    assert cql(
        "SELECT column_name, kind, type FROM system_schema.columns "
        f"WHERE keyspace_name = '{keyspace}' AND table_name = 'outer_one'"
    ) == [
        "a\tpartition_key\tint",
        "b\tpartition_key\tuuid",
        "c\tclustering\ttext",
        'd"e\tregular\tmap<int, text>',
    ]
    lower = {"cassandra.ks.name": keyspace.lower(), "cassandra.cf.name": "OWN"}
    assert osmia.rows(
        f"CREATE EXTERNAL TABLE other (id int, v string) {BRISK} "
        f"{properties(lower)}; SELECT * FROM other"
    ) == ["1\tx"]
    assert "already has the table" in osmia.error(
        f"CREATE TABLE own (k int) {CASSANDRA} {properties(options)}"
    )
    assert "is NULL" in osmia.error(
        f"CREATE TABLE undone {CASSANDRA} {properties(options)} AS SELECT cast(NULL AS int) AS k"
    )
    assert cql(tables) == ["outer_one", "own"]
    osmia.rows("DROP TABLE renamed")
    assert cql(tables) == ["outer_one"]
    cql(f'DROP KEYSPACE "{keyspace}"')


def test_datastax_output_query_and_bad_definitions(osmia):
    stored = stored_table(
        "(id text PRIMARY KEY, emails set<text>)", "(id, emails) VALUES ('a', {'x'})"
    )
    query = f"update {KEYSPACE}.{stored} set emails = emails + ? WHERE id = ?"
    escaped = "".join(letter if letter.isalnum() else f"%{ord(letter):02X}" for letter in query)
    for name, text in (("y", query), ("z", escaped)):
        options = {
            "cassandra.ks.name": KEYSPACE,
            "cassandra.cf.name": stored,
            "cql3.output.query": text,
        }
        osmia.rows(f"""CREATE EXTERNAL TABLE {name} (emails array<string>, id string) {CASSANDRA}
            {properties(options)};
            INSERT INTO {name} SELECT array('{name}'), 'a'""")
    assert stored_rows(stored) == ["a\t[x, y, z]"]
    assert "did you mean emails?" in osmia.error(
        cassandra_ddl("t", "id string, email string", stored)
    )
    assert 'add an entry for column "b"' in osmia.error(
        cassandra_ddl("t", "a int, b int", stored, columns_mapping=":key")
    )
    assert "must be one of" in osmia.error(cassandra_ddl("t", "", stored, consistency_level="most"))
    assert "Cassandra has no table" in osmia.error(cassandra_ddl("t", "", "absent"))
    assert (
        "did you mean cassandra.host?"
        in osmia.run("-e", cassandra_ddl("t", "", stored, hots="x")).stderr
    )
