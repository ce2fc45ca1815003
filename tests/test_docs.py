"""The manual's examples run, and its links lead somewhere. A block marked `py` needs something that is not here."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLE = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text())], ids=lambda page: page.stem
)
def test_a_pages_examples_run_one_after_another(page, tmp_path, monkeypatch):
    """A block that starts with a file's name in a comment is that file."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    for block in EXAMPLE.findall(page.read_text()):
        named = re.match(r"# (\w+\.py)\n", block)
        with (tmp_path / (named[1] if named else "example.py")).open("a") as file:
            file.write(block + "\n")
    assert runpy.run_path(str(tmp_path / "example.py"), run_name="example")


def test_every_link_leads_to_a_file_and_every_page_is_linked():
    linked = {
        (page.parent / target).resolve()
        for page in PAGES
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    }
    assert [path for path in linked if not path.exists()] == []
    assert set(PAGES[1:]) <= linked
