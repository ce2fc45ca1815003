"""Every feature through Python and the command, once each: `python -m benchmarks.sweep`.

test_sweep_latency.py runs the same through the browser.
"""

import contextlib
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.features import FEATURES, SETUP
from benchmarks.layouts import seconds
from benchmarks.lowering import long_dump
from workbench.display import Displayable
from workbench.views.base import View

FIRST_CELL = "import workbench as wb; from tests.sample_kernels import *; x = rows(); wb.{}.state()"
COMMANDS = {
    "doctor": [["doctor"]],
    "layout": [["layout", "WGMMA_LAYOUT", "--shape", shape] for shape in ("64x24", "1920x1000")],
    "layout --out .png": [
        ["layout", "WGMMA_LAYOUT", "--shape", shape, "--out", "a.png"] for shape in ("64x24", "1920x1000")
    ],
    "show": [["show", file] for file in ("small.wbl", "large.wbl")],
    "show --out .html": [["show", file, "--out", "a.html"] for file in ("small.wbl", "large.wbl")],
    "show a dump": [["show", file] for file in ("1.ttgir", "10.ttgir")],
}


def report_row(name: str, works: list[Any]) -> None:
    print(f"| {name} | {' | '.join(f'{seconds(work, 1):.2f}' for work in works)} |", flush=True)


def shown(code: str, names: dict[str, Any]) -> None:
    """Up to the state that a browser would draw."""
    result = eval(code, names)
    view = result.view() if isinstance(result, Displayable) else result
    if isinstance(view, View):
        view.state()


def python(*arguments: str, folder: Path | None = None) -> None:
    subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL, cwd=folder)


def sweep(project: Path) -> None:
    print("Seconds from starting Python to the first picture:")
    for call in ("explore(softmax, x, x, 1024, BLOCK=1024)", "trace(softmax, (4,), x, x, 1024, BLOCK=1024).view()"):
        report_row(call.partition("(")[0], [partial(python, "-c", FIRST_CELL.format(call), folder=project)])

    print("Seconds in Python, small and large:")
    names: dict[str, Any] = {}
    exec(SETUP, names)
    for name, cells in FEATURES.items():
        report_row(name, [partial(shown, cell, names) for cell in cells])

    print("Seconds for the command, small and large:")
    for megabytes in (1, 10):
        Path(f"{megabytes}.ttgir").write_text(long_dump(megabytes))
    for name, commands in COMMANDS.items():
        report_row(name, [partial(python, "-m", "workbench", *command) for command in commands])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        sweep(Path(__file__).parent.parent)
