"""One load, store or atomic of one program, and the 32-byte sectors that each of its warp instructions touches."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.errors import Place
from workbench.layouts import Layout
from workbench.layouts.wording import count
from workbench.runtime.bounds import Mask, Offsets
from workbench.runtime.trace_launch import SECTOR
from workbench.runtime.trace_recording import Record
from workbench.runtime.trace_sites import IDLE, Compiled

NOWHERE = np.iinfo(np.int64).min
"""Stands for the address of a lane that is masked or idle."""


@dataclass(frozen=True, eq=False, repr=False)
class Access:
    """Arrays here have the shape of the access's tensor of pointers, unless they say otherwise."""

    record: Record
    program: tuple[int, ...]
    iteration: int
    """How many times the program has made this access before."""
    array: str
    """The name of the argument that it reaches."""
    phase: int
    """The byte of a sector at which that argument begins."""
    compiled: Compiled | None
    problem: str
    """Why the access cannot be matched to a compiled layout. Empty if it can."""

    @property
    def op(self) -> str:
        """One of "load", "store" and "atomic"."""
        return self.record.op

    @property
    def place(self) -> Place:
        return place_of(self.record)

    @property
    def line(self) -> int:
        """Its line in the kernel's file or cell. For a helper from another file, the line that calls the helper."""
        return next(call.line for call in self.record.site if call.file == self.record.site[-1].file)

    @property
    def loops(self) -> dict[str, int]:
        """The counter of each `for` loop around it."""
        return dict(self.record.loops)

    @property
    def offsets(self) -> Offsets:
        """In elements from the argument's pointer."""
        return self.record.offsets // self.record.size

    @property
    def mask(self) -> Mask:
        return self.record.mask

    @property
    def values(self) -> NDArray[Any]:
        """What a load gave, or what a store or an atomic was given."""
        return np.broadcast_to(self.record.values, self.mask.shape)

    @property
    def layout(self) -> Layout | None:
        """Which thread moves each element. None for a scalar, and for an access with a `problem`."""
        return self.compiled.layout if self.compiled else None

    @property
    def bits(self) -> int | None:
        """What a thread moves with one instruction."""
        return self.compiled.vector * self.record.size * 8 if self.compiled else None

    @property
    def addresses(self) -> Offsets | None:
        """By [warp, instruction, lane, place in the vector]: bytes from the argument's first sector, or NOWHERE."""
        if self.compiled is None:
            return None
        elements = self.compiled.elements
        is_active = self.mask.ravel()[elements] & (elements != IDLE)
        return np.where(is_active, self.record.offsets.ravel()[elements] + self.phase, NOWHERE)

    @cached_property
    def instruction_sectors(self) -> NDArray[np.int64] | None:
        """By [warp, instruction]: how many sectors that warp instruction touches."""
        return self._distinct(SECTOR)

    @property
    def sectors(self) -> int | None:
        """Summed over warp instructions, as Nsight Compute counts the sectors asked of the L1 cache."""
        return None if self.instruction_sectors is None else int(self.instruction_sectors.sum())

    @cached_property
    def distinct_sectors(self) -> int:
        """Each counted once. Caches absorb the repeats, so this is nearer to what crosses the memory bus."""
        return len(np.unique((self.record.offsets[self.mask] + self.phase) // SECTOR))

    @cached_property
    def bytes_asked(self) -> int | None:
        """Summed over warp instructions. A byte that several lanes of one instruction want counts once."""
        elements = self._distinct(1)
        return None if elements is None else int(elements.sum()) * self.record.size

    @property
    def efficiency(self) -> float | None:
        """The bytes asked for over the bytes in the sectors touched. It is 1 if all is masked, as none is wasted."""
        if self.bytes_asked is None:
            return None
        return self.bytes_asked / (self.sectors * SECTOR) if self.sectors else 1.0

    def explain(self) -> str:
        if self.compiled is None:
            return f"{count(self.distinct_sectors, 'distinct sector')}. {self.problem}"
        if not self.sectors:
            return "Every element is masked, so no memory is touched."

        instructions = count(self.compiled.elements.shape[1], self.op)
        return (
            f"Efficiency {self.efficiency:.3g}: the warps ask for {self.bytes_asked:,} bytes and touch "
            f"{count(self.sectors, 'sector')} ({self.distinct_sectors} distinct), "
            f"with {instructions} of {self.bits} bits a thread."
        )

    def _distinct(self, unit: int) -> NDArray[np.int64] | None:
        if (addresses := self.addresses) is None:
            return None
        units = np.sort(addresses.reshape(*addresses.shape[:2], -1), axis=-1) // unit
        counts: NDArray[np.int64] = np.count_nonzero(np.diff(units, axis=-1, prepend=NOWHERE // unit), axis=-1)
        return counts

    def __repr__(self) -> str:
        efficiency = "no layout" if self.efficiency is None else f"efficiency {self.efficiency:.3g}"
        return f"<{self.op} of {self.array} at line {self.line} by program {program_name(self.program)}, {efficiency}>"


def place_of(record: Record) -> Place:
    return Place(record.site[0].file, record.site[0].line)


def program_name(program: tuple[int, ...]) -> str:
    return str(program if len(program) > 1 else program[0])


def program_at(number: int, grid: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(number, grid)))
