"""Every feature through real JupyterLab, once each: `pytest -s benchmarks/test_sweep_latency.py`.

It prints its figures and judges none of them.
"""

from pathlib import Path
from typing import Any

from benchmarks.features import FEATURES, SETUP
from benchmarks.test_layout_latency import PROBES

pytest_plugins = ["tests.browser.conftest"]


def test_every_feature(lab: Any) -> None:
    lab.open(f"import sys; sys.path.append({str(Path(__file__).parent.parent)!r})\n{SETUP}", "")
    lab.run(0)
    lab.page.add_script_tag(path=PROBES)

    print("\nSeconds from running a cell to its view on screen, and to the cell's end; small and large:")
    for name, cells in FEATURES.items():
        times = []
        for cell in cells:
            on_screen, finished = lab.page.evaluate("code => timeCell(1, code)", cell)
            times.append(f"{on_screen / 1e3:.2f}, {finished / 1e3:.2f}")
            assert lab.page.locator('[data-mime-type="application/vnd.jupyter.stderr"]').all_inner_texts() == []
        print(f"| {name} | {' | '.join(times)} |", flush=True)
