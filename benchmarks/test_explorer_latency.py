"""How quickly the explorer answers in real JupyterLab: `pytest -s benchmarks/test_explorer_latency.py`.

These print their figures and judge none of them.
"""

from pathlib import Path
from typing import Any

import pytest

from benchmarks.lowering import long_dump, lowered
from benchmarks.test_layout_latency import PROBES, report

pytest_plugins = ["tests.browser.conftest"]

IMPORTS = f"import sys; sys.path.append({str(Path(__file__).parent.parent)!r})\nfrom tests.sample_kernels import *"


def test_knob_to_screen(lab: Any) -> None:
    lab.open(IMPORTS, "wb.explore(softmax, rows(), rows(), 128, BLOCK=[2**n for n in range(7, 13)], num_warps=[4, 8])")
    lab.run(0)
    view = lab.run(1)
    lab.page.add_script_tag(path=PROBES)

    def turn(knob: str, index: int) -> float:
        view.get_by_text("instructions", exact=True).wait_for()
        lab.page.wait_for_timeout(300)
        return view.get_by_label(knob).evaluate("(select, index) => timeKnob(select, index)", index)

    tour = [
        *(("BLOCK", index) for index in range(1, 6)),
        ("num_warps", 1),
        *(("BLOCK", 4 - index) for index in range(5)),
    ]
    report("Knob to screen, a new setting", [turn(*step) for step in tour])
    report("Knob to screen, a setting seen before", [turn(*step) for step in [("num_warps", 0), *tour]])


@pytest.mark.parametrize("stage", ["ttgir", "ptx"])
def test_a_long_stage(lab: Any, stage: str) -> None:
    text = long_dump(10) if stage == "ttgir" else lowered().stages["ptx"].text * 50
    lines = text.split("\n")
    (lab.root / "long.txt").write_text("\n".join(lines[:49_900] + lines[-100:]))
    lab.open("import workbench as wb", "low = wb.load('long.txt')", "low")
    lab.run(0)
    lab.page.add_script_tag(path=PROBES)

    times = []
    for _ in range(6):
        lab.run(1)
        times.append(lab.page.evaluate("timeToRows(2)"))
        lab.page.wait_for_function("!document.querySelector('.wb-resources').textContent.includes('working')")
    report(f"Cell run to 50,000 lines of {stage} on screen", times[1:])
    report("Scrolling them", lab.page.get_by_role("listbox", name="Stage").evaluate("pane => timeScrolling(pane)"))
