"""Includes point down the list of folders in docs/architecture.md."""

import re

from conftest import ROOT

SOURCE = ROOT / "src"
TABLE = (ROOT / "docs" / "architecture.md").read_text().split("## Folders")[1].split("## ")[0]
FOLDERS = [
    name
    for cell in re.findall(r"^\| (`.*?) \|", TABLE, re.M)
    for name in re.findall(r"`(\w+)`", cell)
]


def includes():
    for path in SOURCE.rglob("*.[ch]*"):
        for included in re.findall(r'^#include ["<](.*)[">]', path.read_text(), re.M):
            yield path.relative_to(SOURCE), included


def test_the_list_has_every_folder():
    assert sorted(FOLDERS) == sorted(path.name for path in SOURCE.iterdir())


def test_includes_point_down():
    upward = [
        f"{path}: {included}"
        for path, included in includes()
        if included.split("/")[0] in FOLDERS[: FOLDERS.index(path.parts[0])]
    ]
    assert not upward


def test_only_the_engine_knows_duckdb():
    assert {path.parts[0] for path, included in includes() if "duckdb" in included} == {"engine"}
