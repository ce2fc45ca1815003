"""An exported lesson, opened as a file."""

import pytest

from workbench.cli import main

pytest.importorskip("playwright")
from tests.browser.test_explorer import KERNEL, Explorer, expect

nbformat = pytest.importorskip("nbformat")


def test_an_exported_lesson_has_hover_stages_and_knobs(page, tmp_path):
    cells = [KERNEL, "view.set(num_warps=1)", "wb.layout('WGMMA_LAYOUT', (64, 8))"]
    nbformat.write(nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)]), tmp_path / "a.ipynb")
    assert main(["export", str(tmp_path / "a.ipynb"), "--out", str(tmp_path), "--settings", "3"]) == 0
    page.goto((tmp_path / "a.html").as_uri())

    explorer = Explorer(page.locator(".wb-explorer"))
    block, warps = (explorer.root.get_by_label(name, exact=True) for name in ("BLOCK", "num_warps"))
    expect(explorer.summary).to_have_text("4 elements a thread × 32 lanes × 4 warps, twice")
    expect(explorer.root.locator("option:disabled")).to_have_text(["sm_80", "sm_100", "gfx942"])

    explorer.open("SASS")
    warps.select_option("1")
    expect(explorer.summary).to_have_text("4 elements a thread × 32 lanes × 1 warp, 8 times")
    expect(explorer.root.locator(".wb-resources")).to_contain_text("no spills · 0 B shared")
    expect(explorer.stage.locator(".wb-chosen", has_text="0xff800000").first).to_be_visible()
    expect(block.locator("option:disabled")).to_have_text("1000")

    warps.select_option("4")
    expect(explorer.root.locator(".wb-resources")).to_contain_text("16 B shared")
    block.select_option("1000")
    expect(explorer.root.get_by_role("alert")).to_contain_text("power of 2")
    block.select_option("1024")
    expect(explorer.root.get_by_role("alert")).to_be_hidden()

    layout = page.locator(".wb-view").nth(1)
    layout.locator(".wb-grid-stage").first.hover(position={"x": 5, "y": 5})
    expect(layout.locator(".wb-readout").first).to_contain_text("lane")
