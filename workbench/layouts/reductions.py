"""A reduction along one axis, step by step: inside each thread, by shuffles, across warps, across blocks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.layouts.encoding import require
from workbench.layouts.linear import Ints, Table, log2, span
from workbench.layouts.model import Layout, layout, require_registers
from workbench.layouts.wording import by, count, listing


class Step(NamedTuple):
    """One round of combining partial results."""

    level: str
    """"register" (inside a thread), "lane" (one shuffle), "warp" or "block"."""
    partners: Ints
    """XOR a lane, warp or block number with each of these for those it combines with; 0, itself, comes first.
    For "register": the registers that combine with register 0."""
    groups: Table
    """For each coordinate along the axis, the partial result that it is in after this step, numbered from 0.
    It is the same for every line along the axis."""
    words: str


@dataclass(frozen=True, repr=False)
class Reduction(Displayable):
    """The steps that reduce `layout` along `axis`. Make one with `reduction()`."""

    view_name = "reduction_view:ReductionView"

    layout: Layout
    axis: int

    @cached_property
    def _line(self) -> Table:
        """The row-major indices of the first line along the axis, which stands for them all."""
        shape = self.layout.shape
        return np.arange(shape[self.axis], dtype=np.int32) * prod(shape[self.axis + 1 :])

    @cached_property
    def _registers(self) -> Ints:
        """The registers in which thread 0 holds the elements of the first line, copies left out."""
        elements, registers = np.unique(self.layout.table[0, 0, 0], return_index=True)
        return tuple(sorted(registers[np.isin(elements, self._line)].tolist()))

    def _masks(self, level: str) -> list[int]:
        """The bits of a lane, warp or block number that step along the axis."""
        number = self.layout.axes.index(level)
        firsts = np.moveaxis(self.layout.table, number, 0)[:, 0, 0, 0]
        masks = [1 << bit for bit in range(log2(len(firsts)))]
        return [mask for mask in masks if firsts[mask] in self._line[1:]]

    @property
    def results_per_thread(self) -> int:
        """How many lines each thread has a part of. Every step is done once for each."""
        return len(np.unique(self.layout.table[0, 0, 0])) // len(self._registers)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The steps in order. A level with nothing to combine has none, and each shuffle has its own."""
        rounds = [("register", self._registers)]
        rounds += [("lane", (0, mask)) for mask in reversed(self._masks("lane"))]
        rounds += [(level, tuple(span(self._masks(level)).tolist())) for level in ("warp", "block")]
        if prod(len(partners) for _, partners in rounds) != len(self._line):
            raise WorkbenchError(
                f"The bases of this {self.layout.kind} layout mix axis {self.axis} with others, "
                "so it must be converted to another layout before it is reduced."
            )

        # A partial result is known by the thread that holds it. A step forgets the bits that tell partners apart.
        _, warps, lanes, registers = self.layout.sizes
        weights = {"register": 0, "lane": 1, "warp": lanes, "block": warps * lanes}
        holders = self.layout.first_positions.ravel()[self._line] // registers

        steps = []
        for level, partners in rounds:
            if len(partners) > 1:
                holders &= ~(max(partners) * weights[level])
                groups = np.unique(holders, return_inverse=True)[1].astype(np.int32)
                steps.append(Step(level, partners, groups, _describe(level, partners, int(groups.max()) + 1)))
        return tuple(steps)

    @property
    def crosses(self) -> str:
        """The level of the last step, or "nothing" for an axis of one element."""
        return self.steps[-1].level if self.steps else "nothing"

    @property
    def shuffles(self) -> int:
        """The shuffles that each thread makes before any step across warps, for 32-bit values."""
        return self.results_per_thread * len(self._masks("lane"))

    @property
    def summary(self) -> str:
        subject = f"{self.layout.kind} {by(self.layout.shape)} along axis {self.axis}"
        return f"{subject}: {count(len(self.steps), 'step')}, crosses {self.crosses}"

    def explain(self) -> str:
        lines = [f"{self.summary}."]
        lines += [f"{number}. {step.words}" for number, step in enumerate(self.steps, start=1)]
        lines.append(
            f"Each thread works on {count(self.results_per_thread, 'result')}, "
            f"so it makes {count(self.shuffles, 'shuffle')} within its warp."
        )
        if self.crosses not in ("warp", "block"):
            lines.append("Nothing leaves a warp, so neither shared memory nor a barrier is needed.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        levels = listing(step.level for step in self.steps) if self.steps else "none"
        return f"<Reduction {self.summary}; {levels}; table {self.layout.checksum}>"


def _describe(level: str, partners: Ints, remaining: int) -> str:
    size = len(partners)
    action = {
        "register": f"Inside a thread: {size} registers are combined, with no communication.",
        "lane": f"Shuffle: each lane combines its value with that of lane XOR {partners[1]}.",
        "warp": f"Across warps: {size} warps store their values to shared memory, wait at a barrier and combine them.",
        "block": f"Across blocks: {size} blocks combine their values through distributed shared memory.",
    }[level]
    return f"{action} That leaves {f'{remaining} partial results' if remaining > 1 else 'one result'} a line."


def reduction(spec: Any, axis: int = -1, shape: Sequence[int] | str | None = None) -> Reduction:
    """The steps of a reduction along `axis`, for anything that `layout()` takes."""
    source = layout(spec, shape)
    require_registers(source, "A reduction")

    rank = len(source.shape)
    valid = isinstance(axis, int | np.integer) and -rank <= axis < rank
    require(valid, "axis", axis, f"be a dimension of {by(source.shape)}: from 0 to {rank - 1}, or negative")
    return Reduction(source, int(axis) % rank)
