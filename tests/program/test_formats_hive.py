"""Hive reads what Osmia wrote, and Osmia reads what Hive wrote, in each layout that both have."""

import os
from dataclasses import replace
from itertools import groupby

import pytest
from conftest import Osmia, testbed
from file_layouts import LAYOUTS, create_source, sections, source_text

ROW_COUNT = 2300
FAR_APART = ("7", "2222")
CONDITIONS = [
    "id = 2299",
    "st = 'é中文😀'",
    "few = 'north'",
    "ch = 'a'",
    "vc = 'z'",
    "d1 = 1000",
    "d2 < 0",
    "db > 1e300",
    "dt > '9000-01-01'",
    "ts > '9000-01-01 00:00:00'",
    "bo",
    "ti IS NULL",
]
FILTERED = """
    SELECT '@filtered';
    SELECT * FROM midnight;
    """ + "".join(
    f"SELECT id FROM osmia_{name} WHERE {condition};\n"
    for name in ("orc_zlib", "parquet_snappy")
    for condition in CONDITIONS
)
SHARED = [
    replace(layout, without=layout.without + layout.hive_garbles)
    for layout in LAYOUTS
    if layout.hive
]


def query(name, layout, table):
    return (
        f"SELECT '@{name}';\n{layout.select} FROM {table} WHERE"
        f" {layout.where if table == 'source' else 'true'};\n"
    )


def source_name(layout):
    """Layouts that hold the same columns and rows share one reading of the source."""
    alike = (
        other for other in SHARED if (other.without, other.where) == (layout.without, layout.where)
    )
    return f"source_{next(alike).name}"


def read_all(layouts, writer):
    shapes = {source_name(layout): layout for layout in layouts}
    return "".join(
        [query(source_name(layout), layout, "source") for layout in shapes.values()]
        + [query(layout.name, layout, f"{writer}_{layout.name}") for layout in layouts]
    )


def fill_in_hive(layouts):
    """Tables with the same settings are filled by one job, since each job takes a second."""
    script = ""
    for settings, alike in groupby(
        sorted(layouts, key=lambda layout: layout.configure()), lambda layout: layout.configure()
    ):
        inserts = [
            f"INSERT INTO hive_{layout.name} {layout.select} WHERE {layout.where}"
            for layout in alike
        ]
        script += f"{settings}FROM source {' '.join(inserts)};\n"
    return script + "SET hive.exec.compress.output=false;\n"


def exchange(server, folder):
    """Returns what Osmia and Hive each print for the source and for the other's tables."""
    osmia = Osmia(folder)
    layouts = [layout for layout in SHARED if layout.hive == server]
    osmia.write("source/rows", source_text(ROW_COUNT))
    create = create_source(folder / "source") + "".join(
        layout.create(f"{writer}_{layout.name}", folder / writer / layout.name)
        for layout in layouts
        for writer in ("hive", "osmia")
    )
    create += (
        f"CREATE EXTERNAL TABLE midnight (t timestamp) STORED AS ORC LOCATION '{folder}/midnight';"
    )
    osmia.rows(create + "".join(layout.fill(f"osmia_{layout.name}") for layout in layouts))
    osmia.rows(
        "INSERT INTO midnight VALUES ('1969-12-31 23:59:59.999'),"
        " ('1969-12-31 23:59:58.5'), ('1969-12-31 20:00:00.5')"
    )
    filtered = FILTERED if server == "hive" else ""
    some = "".join(
        f"SELECT '@some {layout.name}'; SELECT * FROM hive_{layout.name} WHERE id IN"
        f" ({', '.join(FAR_APART)});"
        for layout in layouts
        if layout.name.startswith("orc")
    )
    database = f"formats_{os.getpid()}"
    script = (
        f"CREATE DATABASE {database};\nUSE {database};\nSET"
        " hive.stats.autogather=false;\nSET hive.stats.column.autogather=false;\n"
    )
    # With it, Hive 3 copies empty arrays wrongly.
    script += "SET hive.vectorized.execution.enabled=false;\n" if server == "hive3" else ""
    script += (
        create
        + fill_in_hive(layouts)
        + read_all(layouts, "osmia")
        + filtered
        + f"DROP DATABASE {database} CASCADE;\n"
    )
    printed = testbed("run", server, "-f", osmia.write("script.hql", script))
    return sections(osmia.rows(read_all(layouts, "hive") + filtered + some)), sections(
        printed.split("\n")[:-1]
    )


@pytest.fixture(scope="module")
def answers(tmp_path_factory):
    done = {}

    def of(server):
        if server not in done:
            done[server] = None
            done[server] = exchange(server, tmp_path_factory.mktemp(server))
        return done[server]

    return of


def needs(layout):
    servers = ["hbase", "hive3"] if layout.hive == "hive3" else ["hive"]
    return pytest.param(layout, id=layout.name, marks=pytest.mark.needs(*servers))


@pytest.mark.parametrize("layout", [needs(layout) for layout in SHARED])
def test_each_reads_what_the_other_wrote(layout, answers):
    assert answers(layout.hive), "the exchange failed in an earlier test"
    ours, theirs = answers(layout.hive)
    source = source_name(layout)
    assert len(ours[source]) > ROW_COUNT / 2
    assert ours[source] == theirs[source]
    assert ours[layout.name] == ours[source]
    assert theirs[layout.name] == theirs[source] or not layout.hive_reads


@pytest.mark.parametrize(
    "layout", [needs(layout) for layout in SHARED if layout.name.startswith("orc")]
)
def test_rows_are_found_through_hives_row_index(layout, answers):
    ours, _ = answers(layout.hive)
    wanted = [row for row in ours[layout.name] if row.split("\t")[0] in FAR_APART]
    assert len(wanted) == len(FAR_APART)
    assert ours[f"some {layout.name}"] == wanted


@pytest.mark.needs("hive")
def test_hive_skips_by_our_statistics_and_reads_the_last_second_of_1969(answers):
    ours, theirs = answers("hive")
    assert "1969-12-31 23:59:59.999" in ours["filtered"]
    assert theirs["filtered"] == ours["filtered"]
