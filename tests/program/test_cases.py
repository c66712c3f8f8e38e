"""The case files that need no server, on each build and with each way of running a plan."""

import shlex
import subprocess

import pytest
from conftest import PROGRAM, ROOT, SANITIZED

FOLDERS = ["language", "files", "formats", "functions", "statements", "extend"]
WAYS = {
    "default": [],
    "engine": ["osmia.execution.direct=false"],
    "serialized": ["osmia.plan.serialize=true"],
    "portable": ["osmia.simd=portable", "osmia.split.bytes=7"],
    "no-pushdown": ["hive.optimize.ppd.storage=false", "osmia.threads=1"],
}


def check(folder, program, settings, tmp_path):
    wrapper = tmp_path / "osmia"
    words = [str(program), *(word for setting in settings for word in ("--hiveconf", setting))]
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
    wrapper.chmod(0o755)
    command = [ROOT / "tests/tools/cases", "check", wrapper, ROOT / "tests/cases" / folder]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("folder", FOLDERS)
def test_cases(folder, way, tmp_path):
    check(folder, PROGRAM, WAYS[way], tmp_path)


@pytest.mark.parametrize("way", ["default", "engine"])
@pytest.mark.parametrize("folder", FOLDERS)
def test_cases_sanitized(folder, way, tmp_path):
    check(folder, SANITIZED, WAYS[way], tmp_path)
