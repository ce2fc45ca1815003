from pathlib import Path

import pytest

import workbench as wb

expect = pytest.importorskip("playwright.sync_api").expect

SAMPLE = Path(__file__).parents[1] / "bench/version_1.json"
CELL = """
import numpy as np, triton, triton.language as tl
import workbench as wb

@triton.jit
def double_kernel(x_ptr, y_ptr, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y_ptr + offsets, 2 * tl.load(x_ptr + offsets))

def double(x, BLOCK, num_warps):
    y = np.empty_like(x)
    double_kernel[(x.size // BLOCK,)](x, y, BLOCK=BLOCK, num_warps=num_warps)
    return y

wb.benchmark({"mine": double, "numpy": lambda x: 2 * x}, [4096], lambda n: np.arange(n, dtype="f4"),
             reference=lambda x: x + x, BLOCK=[512, 1000, 1024], num_warps=[1, 4])
"""


def test_a_heat_maps_cell_opens_in_the_explorer(lab):
    pytest.importorskip("triton")
    lab.open(CELL)
    output = lab.run(0)
    plot, explorer = output.locator(".wb-plot"), output.locator(".wb-view:not(.wb-plot)")
    expect(plot).to_contain_text("Throughput, measured on")
    plot.get_by_role("button", name="heat map").click()

    for block, warps in [("1024", "4"), ("512", "1")]:
        plot.get_by_role("button", name=f"mine, BLOCK={block}, num_warps={warps} at").click()
        expect(explorer.get_by_label("BLOCK")).to_have_value(block)
        expect(explorer.get_by_label("num_warps")).to_have_value(warps)
        expect(explorer).to_contain_text("double_kernel")
    expect(explorer).to_have_count(1)
    expect(output.locator("img:visible")).to_have_count(0)

    plot.get_by_role("button", name="mine, BLOCK=1000, num_warps=1 at").press("Enter")
    expect(explorer).to_contain_text("power of 2")


def test_a_saved_page_has_every_plot_and_reads_out_points(page, tmp_path):
    page.goto(wb.load(SAMPLE).save(tmp_path / "run.html").as_uri())
    readout = page.locator(".wb-plot-readout")
    expect(page.locator(".wb-plot-captions")).to_contain_text("Recorded 2027-01-04 on a made-up card")

    for tab in ("speed-up", "roofline", "heat map", "throughput"):
        page.get_by_role("button", name=tab).click()
        page.locator("#wb-point-6").hover()
        expect(readout).to_contain_text("at 4,096: 500 GB/s (quartiles 333 to 667) · 8.2 µs · 4.00× the fastest peer")

    page.get_by_role("button", name="heat map").click()
    page.get_by_label("map", exact=True).select_option("ours, row length = 1,024")
    expect(readout).to_contain_text("Invented to show the format.")
    page.locator("#wb-point-3").focus()
    expect(readout).to_contain_text("It crashed (SIGABRT).")
