"""How quickly layouts are read and drawn, each beside its peer: `python benchmarks/layouts.py`.

The matplotlib peer alone takes about half a minute. test_layout_latency.py has the figures that need a browser.
"""

import io
import statistics
import time
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

import workbench as wb
from workbench.views.layout_panel import panel_drawing

TEXT = "#ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"

LABELLED_SIZE = 1320
"""At this many CSS pixels each way, every thread of a 128x128 tensor has room for its number."""


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median, after one run to warm up if there are several."""
    times = []
    for _ in range(repeats + (repeats > 1)):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times[-repeats:])


def report(work: str, ours: float, peer_name: str, peer: float) -> None:
    print(f"{work}: {ours * 1e3:.2f} ms; {peer_name}: {peer * 1e3:.0f} ms; {peer / ours:.1f}x")


def text_to_table() -> None:
    ours = seconds(lambda: wb.layout(TEXT, (256, 256)).table, 50)
    try:
        from triton.experimental.gluon.language import BlockedLayout

        gluon = BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0]).format_tensor_view
    except (ImportError, AttributeError):
        print(f"Text to table, 256x256: {ours * 1e3:.2f} ms. The peer needs Triton 3.9.")
        return
    report("Text to table, 256x256", ours, "Gluon's format_tensor_view", seconds(lambda: gluon([256, 256]), 9))


def labelled_picture() -> None:
    def ours() -> bytes:
        return panel_drawing(wb.layout(TEXT, (128, 128)), LABELLED_SIZE - 200, height=LABELLED_SIZE).png()

    drawn = panel_drawing(wb.layout(TEXT, (128, 128)), LABELLED_SIZE - 200, height=LABELLED_SIZE).svg()
    assert drawn.count("<text") > 128 * 128 // 4, "every run of four elements should have its label"
    report("Labelled PNG, 128x128", seconds(ours, 9), "matplotlib", seconds(matplotlib_picture, 1))


def matplotlib_picture() -> None:
    """A patch and a label for each cell, which is how layouts are usually drawn."""
    layout = wb.layout(TEXT, (128, 128))
    figure = Figure(figsize=(LABELLED_SIZE / 100, LABELLED_SIZE / 100), dpi=200)
    axes = figure.add_subplot(xlim=(0, 128), ylim=(128, 0))

    for (row, column), thread in np.ndenumerate(layout.first_positions // layout.sizes[-1]):
        axes.add_patch(Rectangle((column, row), 1, 1, facecolor=colormaps["Pastel1"](thread // 32), edgecolor="black"))
        axes.text(column + 0.5, row + 0.5, str(thread), ha="center", va="center", fontsize=3)
    figure.savefig(io.BytesIO(), format="png")


def display(side: int) -> None:
    """All that Python does when a cell shows a layout."""
    view = wb.layout(TEXT, (side, side)).view()
    view.state()
    view.picture().png()
    repr(view)


def growth() -> None:
    print("Text to live state and PNG:")
    for side in [256, 512, 1024, 2048, 4096]:
        taken = seconds(partial(display, side), 3)

        tracemalloc.start()
        display(side)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()

        each = f"{taken / side**2 * 1e9:.0f} ns and {peak / side**2:.0f} B an element"
        print(f"  {side}x{side}: {taken * 1e3:.0f} ms, peak {peak / 1e6:.0f} MB; {each}")


if __name__ == "__main__":
    text_to_table()
    growth()
    labelled_picture()
