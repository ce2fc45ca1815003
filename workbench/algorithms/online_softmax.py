"""Softmax a tile at a time, as `kernels.softmax_online` does it, beside the formula as it is written."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.algorithms.inputs import next_power_of_two, read_power_of_two, read_row, shuffled
from workbench.algorithms.placement import FATES, placed
from workbench.algorithms.stepping import Algorithm, Step, short
from workbench.errors import WorkbenchError
from workbench.layouts import CROSSINGS, Layout, Reduction, reduction
from workbench.layouts.encoding import require, require_one_of
from workbench.layouts.wording import count, listing

LONGEST, MOST_TILES = 1024, 16
DTYPES = ("float16", "float32", "float64")


@dataclass(frozen=True, eq=False)
class Running(Step):
    """The numbers that are carried from one tile to the next."""

    largest: float
    total: float
    """Of exp(x - largest)."""
    rescale: float
    """What this step multiplied the earlier total by."""
    naive_total: float
    """Of exp(x)."""


@dataclass(frozen=True, eq=False, repr=False)
class OnlineSoftmax(Algorithm[Running]):
    view_name = "softmax_view:SoftmaxView"

    x: NDArray[Any]
    naive: NDArray[Any]
    """exp(x) / sum(exp(x)), in the same type as `result`."""
    tree: Reduction
    """How one tile's maximum, and then its sum, are gathered."""

    @property
    def layout(self) -> Layout:
        return self.tree.layout

    @property
    def ceiling(self) -> float:
        """exp overflows above this."""
        return float(np.log(float(np.finfo(self.x.dtype).max)))


@np.errstate(all="ignore")  # overflow is what there is to see
def softmax(x: Any = None, tile: int | None = None, *, dtype: str = "float32", layout: Any = None) -> OnlineSoftmax:
    """The softmax of up to 1,024 numbers from a running maximum and sum, with all arithmetic in `dtype`.

    `tile` defaults to about a quarter of the row, and `layout` is that of one tile. -inf masks an element.
    """
    given = read_row(_example() if x is None else x, LONGEST)
    require_one_of("dtype", dtype, DTYPES)
    row = given.astype(dtype)
    require(bool(np.isfinite(row.max())), "x", x, f"have a maximum that is finite in {dtype}")

    width = max(2, next_power_of_two(len(row)) // 4) if tile is None else read_power_of_two("tile", tile, 2, LONGEST)
    tiles = np.split(row, range(width, len(row), width))
    if len(tiles) > MOST_TILES:
        raise WorkbenchError(
            f"At most {MOST_TILES} tiles can be drawn, and this makes {len(tiles)}. Use a larger tile."
        )
    tree = reduction(placed(layout, width, run=2, threads=width // 2), 0)

    opening = "Nothing has been read: the maximum m is -inf and both sums are 0."
    steps = [Running("start", opening, row.dtype.type(-np.inf), row.dtype.type(0), 1, row.dtype.type(0))]
    for number, values in enumerate(tiles):
        steps.append(_after_tile(steps[-1], number, values))

    last = steps[-1]
    result, naive = np.exp(row - last.largest) / last.total, np.exp(row) / last.naive_total
    words = f"Read the row again and write exp(x - {short(last.largest, 4)}) / {short(last.total)}."
    words += f" The naive form writes exp(x) / {short(last.naive_total)}."
    steps.append(Running("divide", words, last.largest, last.total, 1, last.naive_total))

    levels = dict.fromkeys(FATES[CROSSINGS.index(step.level)] for step in tree.steps)
    verdict = f"Each tile is reduced {listing(levels)}. {_fate(last, naive)}"
    summary = f"Softmax of {len(row)} {dtype}, {count(len(tiles), 'tile')} of {width}"
    call = partial(softmax, x=given, tile=tile, dtype=dtype, layout=layout)
    return OnlineSoftmax(call, summary, steps, result, verdict, row, naive, tree)


def _after_tile(before: Running, number: int, values: NDArray[Any]) -> Running:
    largest = max(before.largest, values.max())
    shift = 0 if largest == -np.inf else largest  # -inf minus -inf would be NaN
    rescale, added = np.exp(before.largest - shift), np.exp(values - shift).sum()
    total, naive_total = before.total * rescale + added, before.naive_total + np.exp(values).sum()

    if largest == before.largest:
        words = f"The maximum stays {short(largest, 4)}, so the sum needs no rescaling."
    elif before.largest == -np.inf:
        words = f"The first maximum is {short(largest, 4)}."
    else:
        words = f"The maximum rises to {short(largest, 4)}, so the sum so far shrinks by a factor of {short(rescale)}."
    words += f" Tile {number} adds {short(added)}, which makes {short(total)}."
    if np.isinf(naive_total) and not np.isinf(before.naive_total):
        words += " The naive sum overflows here."
    return Running(f"tile {number}", words, largest, total, rescale, naive_total)


def _fate(last: Running, naive: NDArray[Any]) -> str:
    broken = count(int(np.isnan(naive).sum()), "NaN")
    if np.isinf(last.naive_total):
        return f"The naive form divides by inf, and gives {broken} and {count(int((naive == 0).sum()), 'zero')}."
    if last.naive_total == 0:
        return f"In the naive form every exp underflows, and 0 / 0 gives {broken}."
    if last.naive_total < np.finfo(naive.dtype).smallest_normal:
        return "The naive sum is subnormal, so the naive form has lost digits."
    return "The naive form survives this row."


def _example() -> Any:
    """The maximum rises twice, the second time past what float32's exp can take, and then stays."""
    return np.repeat([81.0, 83.0, 86.0, 84.0], 8) + shuffled(32, seed=2) / 8
