"""What the trace view shows of one program, and of one step through its accesses."""

import math
from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.errors import Place
from workbench.layouts.wording import by
from workbench.runtime.arrays import Array
from workbench.runtime.trace_accesses import Access, program_at
from workbench.runtime.trace_sites import LANES
from workbench.runtime.tracing import Trace
from workbench.views.base import State
from workbench.views.packing import Integers, packed
from workbench.views.palettes import css_colour
from workbench.views.trace_grids import LOOKS, PALETTE, AccessGrids

STRIP = 200
MOST_WARPS_IN_LEGEND = 8

Stretches = list[tuple[float, float]]
"""Starts and lengths, as fractions of an array."""


class Strip(NamedTuple):
    """An argument from end to end."""

    name: str
    kind: str
    program: Stretches
    access: Stretches
    mistakes: Stretches


class Program:
    def __init__(self, trace: Trace, number: int) -> None:
        self.trace = trace
        self.number = number
        self.accesses = trace.program(*program_at(number, trace.grid)) if trace.held.programs else []

    @property
    def worst_step(self) -> int:
        """The first visit to the access that wastes most. A scalar wastes its sector however it is written."""
        firsts = [(step, access) for step, access in enumerate(self.accesses) if not access.iteration and access.layout]
        return min(firsts, key=lambda first: first[1].efficiency or 0, default=(0,))[0]

    def efficiencies(self) -> dict[Place, float]:
        """For each line, the lowest among its accesses to tensors, when they are first made."""
        lowest: dict[Place, float] = {}
        for access in self.accesses:
            if not access.iteration and access.layout and access.sectors and access.efficiency:
                lowest[access.place] = min(access.efficiency, lowest.get(access.place, 1))
        return lowest

    @cached_property
    def touched(self) -> dict[int, Stretches]:
        """By the index of each array."""
        offsets = defaultdict(list)
        for access in self.accesses:
            offsets[access.record.array].append(access.record.offsets[access.mask])
        arrays = self.trace.held.arrays
        return {index: _stretches(arrays[index], np.concatenate(parts)) for index, parts in offsets.items()}


class Frame:
    """One access of a program."""

    def __init__(self, program: Program, step: int) -> None:
        self.access = access = program.accesses[step]
        self._program = program
        self._mistakes = program.trace.mistakes_so_far
        self.grids = AccessGrids(access, program.trace.held.arrays[access.record.array], self._mistakes)

    @property
    def title(self) -> str:
        access = self.access
        loops = "".join(f", {name} = {value}" for name, value in access.loops.items())
        return f"{step_name(access)}, {by(access.mask.shape)} {access.values.dtype}{loops}"

    @property
    def legend(self) -> list[tuple[str, str]]:
        """Colours and their meanings."""
        warps = min(self.access.compiled.warps, MOST_WARPS_IN_LEGEND) if self.access.compiled else 0
        colours = {warp * LANES + LANES // 2: f"warp {warp}" for warp in range(warps)}
        colours |= {kind: LOOKS[kind].meaning for kind in self.grids.kinds}
        return [(css_colour(PALETTE[colour]), meaning) for colour, meaning in colours.items()]

    @property
    def strips(self) -> list[Strip]:
        strips = []
        for index, array in enumerate(self._program.trace.held.arrays):
            own = self.access.record.offsets[self.access.mask & (index == self.access.record.array)]
            wrong = [each.offsets * array.itemsize for each in self._mistakes if each.array == array.name]
            at_fault = _stretches(array, np.concatenate([own[:0], *wrong]))
            touched = self._program.touched.get(index, [])
            strips.append(
                Strip(array.name, f"{by(array.shape)} {array.dtype}", touched, _stretches(array, own), at_fault)
            )
        return strips

    def state(self) -> State:
        grids, counts = self.grids, self.access.instruction_sectors
        return {
            "title": self.title,
            "words": self.access.explain(),
            "name": self.access.array,
            "shape": self.access.mask.shape,
            "legend": self.legend,
            "strips": [strip._asdict() for strip in self.strips],
            "array": grids.array.state(),
            "sectors": grids.sectors and grids.sectors.state(),
            "offsets": grids.offsets.astype("<f8").tobytes(),
            "movers": packed(grids.movers),
            "counts": [] if counts is None else counts.tolist(),
        }


def step_name(access: Access) -> str:
    return f"line {access.place.line}: {access.op} of {access.array}"


def _stretches(array: Array, offsets: Integers) -> Stretches:
    """Where these byte offsets lie in the array. One beyond an end is put at that end."""
    bins = min(STRIP, max(1, math.ceil(len(array.span) / array.itemsize)))
    is_hit = np.zeros(bins, bool)
    is_hit[((offsets - array.span.start) * (bins / max(1, len(array.span))) + 1e-9).clip(0, bins - 1).astype(int)] = (
        True
    )
    edges = np.flatnonzero(np.diff(is_hit, prepend=False, append=False)) / bins
    return list(zip(edges[::2].tolist(), (edges[1::2] - edges[::2]).tolist(), strict=True))
