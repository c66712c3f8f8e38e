"""The manual's blocks of code, for the tests that run them."""

import re

from conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    page.name: re.findall(r"^```\w+\n(.*?)^```", page.read_text(), re.S | re.M) for page in PAGES
}


def example(page, number, replacements=None):
    """The replacements put this machine's addresses and folders in place of the page's."""
    text = BLOCKS[page][number]
    for shown, real in (replacements or {}).items():
        assert shown in text
        text = text.replace(shown, str(real))
    return text
