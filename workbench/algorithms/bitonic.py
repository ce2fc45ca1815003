"""Top-k by a bitonic network, comparison for comparison that of `tl.topk`.

Sort runs of k, alternately rising and falling. Set one of each side by side, and the larger of each pair are the best
k of both, in an order that rises once and falls once. log2(k) rounds sort that again, and half the row is gone.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from workbench.algorithms.inputs import next_power_of_two, ranks_of, read_integer, read_row, shuffled
from workbench.algorithms.network import LONGEST, Network, NetworkStep, at_rest, strided_groups, wired
from workbench.algorithms.placement import Positions, placed, tally
from workbench.layouts.linear import log2


@dataclass(frozen=True, eq=False)
class Comparisons(NetworkStep):
    """A gate writes the larger of its pair to its first output. One with no second output drops the smaller."""

    elements: Positions
    """The index in x of the element at each position."""


@dataclass(frozen=True, eq=False, repr=False)
class BitonicTopK(Network[Comparisons]):
    view_name = "bitonic_view:BitonicView"

    ranks: Positions
    """Each element's place in falling order, padding included."""


def top_k(x: Any = None, k: int = 4, *, layout: Any = None) -> BitonicTopK:
    """The k largest of up to 256 numbers, through a bitonic network. With k the whole length, it sorts.

    `result` is their values in falling order, and their indices. A length that is no power of two is padded with -inf.
    """
    given = read_row(shuffled(16, seed=5) if x is None else x, LONGEST)
    k = read_integer("k", k, 1, len(given))
    length = next_power_of_two(len(given))
    row = np.pad(given, (0, length - len(given)), constant_values=-np.inf)
    chosen = placed(layout, length, run=2, threads=length // 2)

    ranks, elements = ranks_of(row), np.arange(length)
    opening = "The row as loaded. The comparisons do not depend on the values, so no thread ever branches."
    steps = [Comparisons("start", opening, at_rest(chosen, elements), row, elements)]
    for name, purpose, inputs, outputs in _rounds(length, next_power_of_two(k)):
        pairs, elements = elements[inputs], elements.copy()
        larger_first = np.take_along_axis(pairs, ranks[pairs].argsort(axis=1), axis=1)
        elements[outputs] = larger_first[:, : outputs.shape[1]]

        wiring = wired(chosen, inputs, outputs)
        words = f"{purpose} That is {tally(wiring.crossings, 'comparison')}."
        steps.append(Comparisons(name, words, wiring, row[elements], elements))

    verdict = f"In all, {tally(np.concatenate([step.wiring.crossings for step in steps[1:]]), 'comparison')}."
    call = partial(top_k, x=given, k=k, layout=layout)
    result = (row[elements[:k]], elements[:k])
    return BitonicTopK(call, f"Bitonic top {k} of {len(given)}", steps, result, verdict, chosen, ranks)


def _rounds(length: int, slots: int) -> Iterator[tuple[str, str, Positions, Positions]]:
    """Each round's name, purpose, inputs and outputs."""
    alive = np.arange(length)
    for power in range(1, log2(slots) + 1):
        yield from _merge(alive, 2**power)

    while len(alive) > slots:
        pairs = strided_groups(alive, 2, slots)
        purpose = "Keep the larger of each pair."
        if slots > 1:
            purpose = f"Set a rising run against a falling one: the larger of each pair are the best {slots} of both."
        yield f"keep {len(pairs)}", purpose, pairs, pairs[:, :1]

        alive = pairs[:, 0]
        yield from _merge(alive, slots)


def _merge(alive: Positions, run: int) -> Iterator[tuple[str, str, Positions, Positions]]:
    """Sort each bitonic run. They rise and fall by turns, except that a lone run falls."""
    for power in reversed(range(log2(run))):
        places = strided_groups(np.arange(len(alive)), 2, 2**power)
        falls = (places[:, :1] // run % 2 == 1) | (run == len(alive))
        goal = f"the {run} into falling order" if run == len(alive) else f"runs of {run}, rising and falling by turns"

        pairs = alive[places]
        purpose = f"To sort {goal}, compare elements {2**power} apart."
        yield f"sort {run}, {2**power} apart", purpose, pairs, np.where(falls, pairs, pairs[:, ::-1])
