"""What the tests of faults share. OSMIA_TEST_SCALE makes them that many times longer."""

import os
import shutil

from conftest import Osmia

SCALE = int(os.environ.get("OSMIA_TEST_SCALE", "1"))


def copy_of(model, folder):
    """Another program's folder, with the model's warehouse and its files to load."""
    copy = Osmia(folder)
    for name in ("warehouse", "in"):
        shutil.copytree(model.folder / name, folder / name)
    return copy


def run_with_fault(osmia, call, number, fault, *arguments):
    """Has strace make each thread's `number`th call fail or kill. None if none made so many."""
    log = osmia.folder / "calls"
    injection = f"inject={call}:{fault}:when={number}"
    wrapper = ["strace", "-f", "-o", log, "-e", f"trace={call}", "-e", injection]
    result = osmia.run("-S", *arguments, wrapper=wrapper, env={"ASAN_OPTIONS": "detect_leaks=0"})
    return result if "(INJECTED)" in log.read_text() or "by SIGKILL" in log.read_text() else None
