"""Many learners on one cluster, and one learner for a long time: `python -m benchmarks.classroom`."""

import gc
import multiprocessing
import random
import statistics
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

import psutil
from ipywidgets.widgets.widget import _instances as widget_models

import workbench as wb
from tests.runtime.test_cluster import serving
from tests.sample_kernels import rows, softmax
from workbench.views.widget import widget_for

LEARNERS, TURNS_EACH, THINKING_SECONDS = 40, 4, (5, 25)
LONG_RUN_TURNS = 500
KNOBS = {"BLOCK": [256, 512, 1024, 2048], "num_warps": [1, 2, 4, 8], "num_stages": [1, 2, 3, 4, 5]}
"""More settings than an explorer keeps."""


def live_explorer(**options: int) -> Any:
    """With a widget, so that late stages, findings and passes are made for each turn, as they are in a notebook."""
    view = wb.explore(softmax, rows(), rows(), 256, **KNOBS, **options, target="sm_90")
    view._widget = widget_for(view)
    view.on_shown()
    return view


def turn(view: Any, draw: random.Random) -> float:
    """The seconds until the new layout is there. It is checked."""
    setting = {name: draw.choice(values) for name, values in KNOBS.items()}
    start = time.perf_counter()
    view.set(**setting)
    taken = time.perf_counter() - start

    layout = next(value.layout for value in view.lowering.values if value.op == "tt.load")
    assert (layout.shape, layout.sizes[1]) == ((setting["BLOCK"],), setting["num_warps"])
    return taken


def learner(address: str, seed: int) -> list[float]:
    draw = random.Random(seed)
    time.sleep(draw.uniform(0, THINKING_SECONDS[1]))
    wb.connect(address)
    view = live_explorer(maxnreg=200 + seed)  # so that no learner gets another's result from a cache

    times = []
    for _ in range(TURNS_EACH):
        time.sleep(draw.uniform(*THINKING_SECONDS))
        times.append(turn(view, draw))
    assert view.lowering.resources.spill_bytes == 0
    wb.connect(None)
    return times


def whole_class() -> None:
    import workbench.runtime.cluster  # noqa: F401 - once, before the learners are forked

    with serving("127.0.0.1:0") as server, multiprocessing.get_context("fork").Pool(LEARNERS) as pool:
        each = pool.starmap(learner, [(server.address, seed) for seed in range(LEARNERS)], chunksize=1)
    times = sorted(taken for learners in each for taken in learners)
    median, ninetieth = statistics.median(times), statistics.quantiles(times, n=10)[-1]
    print(f"{LEARNERS} learners, {len(times)} turns, all right.")
    print(f"A turn takes: median {median:.2f} s, 90th percentile {ninetieth:.2f} s, worst {times[-1]:.2f} s")


def long_run() -> None:
    view, draw = live_explorer(), random.Random(0)
    for count in range(1, LONG_RUN_TURNS + 1):
        turn(view, draw)
        view._finish()
        if count % 100 == 0:
            gc.collect()
            workers = psutil.Process().children(recursive=True)
            own, theirs = (
                sum(each.memory_info().rss for each in group) / 1e6 for group in ([psutil.Process()], workers)
            )
            files = len(list(Path(tempfile.gettempdir()).rglob("*")))
            print(
                f"After {count} turns: notebook {own:.0f} MB, {len(workers)} processes of {theirs:.0f} MB, "
                f"{threading.active_count()} threads, {len(widget_models)} widget models, {files} temporary files"
            )


if __name__ == "__main__":
    whole_class()
    with tempfile.TemporaryDirectory() as tempfile.tempdir:
        long_run()
