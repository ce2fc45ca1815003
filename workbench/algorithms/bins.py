"""Approximate top-k, as `kernels.approx_top_k` does it: element i goes to bin i % bins, and each bin keeps its best."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.algorithms.inputs import next_power_of_two, ranks_of, read_integer, read_power_of_two, read_row, shuffled
from workbench.algorithms.placement import Crossings, Positions, crossed, placed, tally
from workbench.algorithms.stepping import Algorithm, Step
from workbench.errors import WorkbenchError
from workbench.layouts import Layout
from workbench.layouts.linear import log2

LONGEST, MOST_BINS, DEEPEST = 8192, 256, 64
MOST_READING_STEPS = 8
SHUFFLES = 200


def expected_recall(k: int, bins: int) -> float:
    """The share of k winners that survive if each falls into a bin at random: one for each bin that is hit."""
    return bins / k * (1 - (1 - 1 / bins) ** k)


class Recall(NamedTuple):
    bins: int
    predicted: float
    measured: float
    """The mean over SHUFFLES shuffles of the row."""
    this_row: float


@dataclass(frozen=True, eq=False)
class Binning(Step):
    read: int
    """How many elements have been read."""
    best: Positions
    """The index of each bin's best so far."""


@dataclass(frozen=True, eq=False, repr=False)
class BinnedTopK(Algorithm[Binning]):
    view_name = "bins_view:BinsView"

    layout: Layout
    x: NDArray[np.float64]
    ranks: Positions
    recall: Recall
    crossings: Crossings
    """What each result crosses from its bin to its place, if the results are laid out as the bins are."""

    @cached_property
    def recalls(self) -> list[Recall]:
        """For this number of bins, and up to three halvings and doublings of it."""
        k, here = len(self.crossings), log2(self.recall.bins)
        options = [2**power for power in range(max(here - 3, 0), here + 4)]
        return [_recall(self.ranks, k, bins) for bins in options if k <= bins <= len(self.x)]


def approx_top_k(x: Any = None, k: int = 8, bins: int | None = None, *, layout: Any = None) -> BinnedTopK:
    """About the k largest of up to 8,192 numbers, from the best of each bin. `result` is their values and indices.

    `bins` defaults to about twice k, and `layout` is that of the bins. `recall` has the share of the true k found.
    """
    row = read_row(shuffled(128, seed=1) if x is None else x, LONGEST)
    most = min(MOST_BINS, 2 ** (len(row).bit_length() - 1))
    k = read_integer("k", k, 1, most)
    usual = min(most, next_power_of_two(max(2 * k, -(-len(row) // DEEPEST))))
    width = usual if bins is None else read_power_of_two("bins", bins, max(k, 2), most)
    depth = -(-len(row) // width)
    if depth > DEEPEST:
        raise WorkbenchError(f"At most {DEEPEST} elements a bin can be drawn, and this makes {depth}. Use more bins.")
    chosen = placed(layout, width, run=2, threads=width // 2)

    ranks = ranks_of(row)
    opening = f"Element i goes to bin i % {width}. The true top {k} are blue; each bin can keep only one of them."
    steps = [Binning("start", opening, 0, np.arange(0))]
    stride = width * -(-depth // MOST_READING_STEPS)
    steps += [_reading(ranks, k, width, start, min(start + stride, len(row))) for start in range(0, len(row), stride)]

    best = steps[-1].best
    indices = best[ranks[best].argsort()[:k]]
    crossings = crossed(chosen, indices % width, np.arange(k))
    words = f"Only now do threads meet, to select the best {k} of {width} and move {tally(crossings, 'result')}."
    steps.append(Binning("select", words, len(row), best))

    recall = _recall(ranks, k, width)
    verdict = (
        f"Recall is {recall.this_row:.3f} on this row, {recall.measured:.3f} over {SHUFFLES} shuffles of it, "
        f"and {recall.predicted:.3f} by the formula."
    )
    call = partial(approx_top_k, x=row, k=k, bins=bins, layout=layout)
    summary = f"Approximate top {k} of {len(row)}, with {width} bins"
    return BinnedTopK(call, summary, steps, (row[indices], indices), verdict, chosen, row, ranks, recall, crossings)


def _dealt(ranks: Positions, bins: int) -> Positions:
    """Rows of ranks as [..., layer, bin], filled up with a rank that never wins."""
    padding = [(0, 0)] * (ranks.ndim - 1) + [(0, -ranks.shape[-1] % bins)]
    return np.pad(ranks, padding, constant_values=LONGEST).reshape(*ranks.shape[:-1], -1, bins)


def _reading(ranks: Positions, k: int, bins: int, start: int, stop: int) -> Binning:
    best = _dealt(ranks[:stop], bins).argmin(axis=0) * bins + np.arange(bins)
    lost = int((ranks[:stop] < k).sum() - (ranks[best] < k).sum())
    words = (
        f"Read elements {start} to {stop - 1}. Each bin keeps its largest, within the thread that holds the bin. "
        f"Winners lost so far: {lost}."
    )
    return Binning(f"read {stop}", words, stop, best)


def _recall(ranks: Positions, k: int, bins: int) -> Recall:
    """Every winner that is the best of its bin is selected, since at most k bins have one."""
    shuffler = np.random.RandomState(0)
    rows = np.stack([ranks, *(shuffler.permutation(ranks) for _ in range(SHUFFLES))])
    found = (_dealt(rows, bins).min(axis=1) < k).sum(axis=1) / k
    return Recall(bins, expected_recall(k, bins), float(found[1:].mean()), float(found[0]))
