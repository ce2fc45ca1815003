"""The trace view in JupyterLab, and as a saved page."""

import numpy as np
import pytest

import workbench as wb
from tests.sample_kernels import strided_copy

expect = pytest.importorskip("playwright.sync_api").expect

CELL = """
import numpy as np, triton, triton.language as tl, workbench as wb

@triton.jit
def row_sums(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    total = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, n, BLOCK):
        columns = start + tl.arange(0, BLOCK)
        total += tl.load(x_ptr + row * n + columns, mask=columns < n, other=0)
    tl.store(y_ptr + row, tl.sum(total))

x, y = np.arange(130 * 600, dtype="f4").reshape(130, 600), np.zeros(131, "f4")
wb.trace(row_sums, (130,), x, y, 600, BLOCK=256)
"""


def point_at_corner(view, grid):
    view.locator(".wb-grid-stage").nth(grid).hover(position={"x": 2, "y": 2})


def test_stepping_through_programs_iterations_and_accesses(lab):
    lab.open(CELL)
    view = lab.run(0).locator(".wb-trace")
    title, readout = view.locator(".wb-trace-title"), view.locator(".wb-trace-readout")
    expect(title).to_have_text("line 9: load of x_ptr, 256 float32, start = 0")

    view.get_by_label("next iteration").click()
    view.get_by_label("next iteration").click()
    expect(title).to_contain_text("start = 512")
    expect(view.locator(".wb-trace-legend")).to_contain_text("masked")

    view.get_by_label("program", exact=True).fill("64")
    view.get_by_label("program", exact=True).press("Enter")
    expect(view.locator(".wb-bar").last).to_contain_text("4 of 130 programs")
    point_at_corner(view, 1)
    expect(readout).to_contain_text(f"x_ptr + {64 * 600 + 512}: 38912 · element [0] · warp 0 · lane 0")

    view.locator('.wb-row[data-line="10"]').click()
    expect(title).to_contain_text("store of y_ptr")

    view.get_by_text("Check every program").click()
    expect(view.locator(".wb-trace-mistakes button")).to_contain_text("1 of the 131 elements of y_ptr")
    expect(view.locator(".wb-at-fault")).to_have_attribute("data-line", "10")
    expect(view.locator(".wb-trace-legend")).to_contain_text("never written")


def test_a_saved_page_steps_through_its_program_and_says_what_it_lacks(page, tmp_path):
    trace = wb.trace(strided_copy, (2,), np.zeros(1024, "f4"), np.zeros(128, "f4"), 8, 1, BLOCK=128)
    page.goto(trace.view().show(0, 0).save(tmp_path / "trace.html").as_uri())
    expect(page.locator(".wb-trace-words")).to_contain_text("Efficiency 0.125")
    point_at_corner(page, 1)
    expect(page.locator(".wb-trace-readout")).to_contain_text("the instruction touches 32 sectors")

    page.get_by_label("next access").click()
    expect(page.locator(".wb-trace-words")).to_contain_text("Efficiency 1:")
    page.get_by_label("next program").click()
    expect(page.locator(".wb-error")).to_contain_text("A saved page holds only")
    expect(page.get_by_label("program", exact=True)).to_have_value("0")
