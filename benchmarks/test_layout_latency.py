"""How quickly a layout appears and answers in real JupyterLab: `pytest -s benchmarks/test_layout_latency.py`.

These print their figures and judge none of them.
"""

import statistics
from pathlib import Path
from typing import Any

import pytest

pytest_plugins = ["tests.browser.conftest"]

PROBES = Path(__file__).with_name("probes.js")
TEXT = "#ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"


def open_layout(lab: Any, side: int) -> None:
    lab.open("import time, workbench as wb", f"wb.layout({TEXT!r}, ({side}, {side}))", "time.sleep(60)")
    lab.run(0)
    lab.page.add_script_tag(path=PROBES)


def report(work: str, times: list[float]) -> None:
    ninetieth = statistics.quantiles(times, n=10, method="inclusive")[-1]
    print(f"\n{work}: median {statistics.median(times):.1f} ms, 90th percentile {ninetieth:.1f} ms", end="")


@pytest.mark.parametrize("side", [256, 1024, 4096])
def test_cell_run_to_pixels(lab: Any, side: int) -> None:
    open_layout(lab, side)
    times = [lab.page.evaluate("timeToPixels(1)") for _ in range(12)]
    report(f"Cell run to pixels, {side}x{side}", times[2:])


def test_frames_while_a_cell_runs(lab: Any) -> None:
    open_layout(lab, 1024)
    lab.run(1).locator(".wb-grid-cells").first.wait_for()
    lab.page.evaluate("startCell(2)")

    view = lab.page.locator(".wb-view")
    for gesture in ["hover element", "hover thread", "pan", "zoom"]:
        report(f"{gesture}, 1024x1024", view.evaluate("(view, gesture) => timeFrames(view, gesture)", gesture))

    for button in ["Zoom to the labels", "Show all"]:
        view.get_by_label(button).first.click()
        for gesture in ["hover thread", "pan"]:
            times = view.evaluate("(view, gesture) => timeFrames(view, gesture)", gesture)
            report(f"{gesture} after {button!r}", times)

    assert lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.session.kernel.status") == "busy"
