"""Delimited text as people save it, and the properties that the case files do not reach."""

import random

import pytest
from file_layouts import serde

LAZY = "serde2.lazy.LazySimpleSerDe"


def create(osmia, content, columns, properties="", **options):
    osmia.write("t/rows", content)
    clause = serde(LAZY, field_delim="|", **options)
    return f"CREATE EXTERNAL TABLE t ({columns}) {clause} LOCATION '{osmia.folder}/t' {properties};"


@pytest.mark.parametrize(
    "content", ["1|a\n2|b\n", "1|a\r\n2|b\r\n", "1|a\r2|b\r", "\ufeff1|a\n2|b", "1|a\r\n2|b\n"]
)
def test_line_ends_and_marks_change_nothing(osmia, content):
    assert osmia.rows(create(osmia, content, "a int, b string") + "SELECT * FROM t") == [
        "1\ta",
        "2\tb",
    ]


def test_timestamp_formats(osmia):
    content = "1000\n02/01/2020, 03:04\n2020-01-02T03:04:05Z\n2020-01-02 03:04:05.5\nsoon\n"
    script = create(
        osmia, content, "t timestamp", timestamp_formats="millis,dd/MM/yyyy\\\\, HH:mm,iso8601"
    )
    assert osmia.rows(script + "SELECT * FROM t") == [
        "1970-01-01 00:00:01",
        "2020-01-02 03:04:00",
        "2020-01-02 03:04:05",
        "2020-01-02 03:04:05.5",
        "NULL",
    ]


def test_a_record_delimiter_with_a_header(osmia):
    script = create(osmia, "h;1;2", "a int", "TBLPROPERTIES ('skip.header.line.count'='1')")
    assert osmia.rows(
        script + "SET textinputformat.record.delimiter=\\;; SELECT count(*), sum(a) FROM t"
    ) == ["2\t3"]


def test_unreadable_values_are_counted(osmia):
    result = osmia.run(input=create(osmia, "id\n1\n1,5\n", "a int") + "SELECT sum(a) FROM t")
    assert result.stdout == "1\n"
    assert (
        '2 values of column "a" in table "t" could not be read and became NULL, such as "id"'
        in result.stderr
    )


def test_utf16_without_its_property_is_refused(osmia):
    error = osmia.error(create(osmia, "1|a\n".encode("utf-16"), "a int") + "SELECT * FROM t")
    assert "UTF-16" in error and "serialization.encoding" in error


@pytest.mark.parametrize(
    ("content", "rows", "warning"),
    [
        ("a|1\n\n", "a\t1\n\tNULL\n", "blank or have only separators"),
        ("a|1\n|\n", "a\t1\n\tNULL\n", "blank or have only separators"),
        ("a,1\n", "a,1\tNULL\n", "without its field separator 0x7C"),
    ],
)
def test_lines_that_are_seldom_meant_get_a_warning(osmia, content, rows, warning):
    result = osmia.run(input=create(osmia, content, "a string, b int") + "SELECT * FROM t")
    assert result.stdout == rows
    assert warning in result.stderr


@pytest.mark.parametrize("null", ["\\N", "", "nothing here"])
def test_very_wide_lines_with_many_nulls(osmia, null):
    rng = random.Random(1)
    rows = [[rng.choice([None, rng.randrange(10**6)]) for _ in range(900)] for _ in range(700)]
    lines = ("|".join(null if cell is None else str(cell) for cell in row) for row in rows)
    columns = ", ".join(f"c{i} {'string' if i % 2 else 'int'}" for i in range(900))
    text = "\n".join(lines)
    script = create(osmia, text, columns, serialization_null_format=null.replace("\\", "\\\\"))
    query = "SELECT count(c0), sum(c898), count(c899) FROM t;"
    present = [[row[i] for row in rows if row[i] is not None] for i in (0, 898, 899)]
    expected = f"{len(present[0])}\t{sum(present[1])}\t{len(present[2])}"
    assert osmia.rows(f"{script} {query} SET osmia.split.bytes=700001; {query}") == [expected] * 2
