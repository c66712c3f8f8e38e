"""The pages that are generated say what the program says."""

import subprocess

from conftest import PROGRAM, ROOT


def test_the_page_of_functions_is_current(osmia):
    script = ROOT / "scripts" / "list-functions"
    page = subprocess.check_output([script, PROGRAM], env=osmia.environment, text=True)
    assert page == (ROOT / "docs" / "functions.md").read_text(), "run `make docs`"
    rows = [line for line in page.splitlines() if line.startswith("| `")]
    assert len(rows) == len(osmia.rows("SHOW FUNCTIONS"))
