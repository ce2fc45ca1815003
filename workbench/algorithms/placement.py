"""Which thread holds each position of a row, and so what an exchange between two positions crosses."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.algorithms.inputs import read_power_of_two
from workbench.layouts import CROSSINGS, Conversion, Layout, layout
from workbench.layouts.distributed import Blocked
from workbench.layouts.encoding import require
from workbench.layouts.limits import check_limit
from workbench.layouts.model import require_registers
from workbench.layouts.wording import count, listing

Positions = NDArray[np.intp]
Crossings = NDArray[np.uint8]
"""Indices into CROSSINGS."""

IN_A_THREAD = CROSSINGS.index("register")
WARP = 32
MOST_POSITIONS = 2**16

FATES = ("in place", "within a thread", "across lanes", "across warps", "across blocks")
"""For each of CROSSINGS."""


@dataclass(frozen=True)
class Miniature(Blocked):
    """A blocked layout whose warps may have fewer lanes than real ones, so that a short row spans several."""

    def check(self) -> None:
        """`placed` has checked the three numbers."""


def placed(spec: Any, length: int, run: int, threads: int) -> Layout:
    """The layout of a row, from (neighbours a thread, lanes, warps) or from anything that `layout()` takes.

    The default deals runs of `run` elements to `threads` threads in turn. A row short enough to draw would fit in one
    real warp, so it has at least two warps, however few lanes that leaves.
    """
    if spec is None:
        warps = max(2, threads // WARP) if threads >= 4 else 1
        spec = (run, threads // warps, warps)

    if isinstance(spec, tuple | list):
        require(len(spec) == 3, "layout", spec, "be (neighbours a thread, lanes, warps), or a layout's text")
        sizes = [(read_power_of_two("Each number of layout", number, 1, 64),) for number in spec]
        chosen = Layout(Miniature(sizes[0], sizes[1], sizes[2], (0,)), (length,))
    else:
        chosen = layout(spec, (length,))

    require_registers(chosen, "An algorithm's view")
    check_limit(prod(chosen.sizes), MOST_POSITIONS, "positions in an algorithm's layout, counting copies")
    return chosen


def crossed(chosen: Layout, sources: ArrayLike, targets: ArrayLike) -> Crossings:
    """What a value crosses from each source position to its target, coming from the nearest thread that has a copy."""
    sources, targets = np.asarray(sources), np.asarray(targets)
    threads = chosen.first_positions.ravel() // chosen.sizes[-1]
    between = Conversion(chosen, chosen).by_thread_difference()[threads[sources] ^ threads[targets]]
    return np.where(sources == targets, CROSSINGS.index("nothing"), between).astype(np.uint8)


def tally(crossings: Crossings, noun: str) -> str:
    """As in "8 comparisons: 6 within a thread and 2 across lanes"."""
    numbers = np.bincount(crossings.ravel(), minlength=len(CROSSINGS))
    total = count(crossings.size, noun).replace("flys", "flies")
    if numbers.max() == crossings.size:
        return f"{total} {FATES[numbers.argmax()]}"
    fates = [f"{number} {fate}" for number, fate in zip(numbers, FATES, strict=True) if number]
    return f"{total}: {listing(fates)}"
