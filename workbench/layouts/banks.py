"""Bank conflicts when a tensor moves between registers and shared memory by plain loads and stores.

Shared memory has 32 banks of 32-bit words, and word w lies in bank w % 32. One *access* is one instruction of one
warp, in which each lane moves a vector of up to 128 bits. It is served in *phases* of at most 32 lanes and
128 bytes. A phase takes one *wavefront* for each different word in its busiest bank.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.layouts.encoding import require, require_one_of
from workbench.layouts.linear import Table, log2
from workbench.layouts.model import Layout, layouts_of_one_tensor, require_registers
from workbench.layouts.swizzled import Nvmma
from workbench.layouts.wording import by, count

BANKS = 32
WORD_BITS = 32
WIDEST_ACCESS_BITS = 128

Integers = NDArray[np.integer[Any]]


class Access(NamedTuple):
    """One load or store by one warp."""

    registers: Integers
    """[slot]: the registers that each lane moves."""
    elements: Integers
    """[lane, slot]: their row-major indices in the tensor."""
    offsets: Integers
    """[lane, slot]: where those lie in shared memory, in elements."""
    banks: Integers
    """[lane, slot]: the bank in which each begins. A 64-bit element also takes the next."""
    phases: Integers
    """[lane]: the phase in which the lane is served. Only lanes of one phase can conflict."""
    wavefronts: Integers
    """[lane]: the wavefront that serves the lane, counted from 0 over the whole access."""


@dataclass(frozen=True, repr=False)
class BankConflicts(Displayable):
    """How the threads of `registers` meet the banks of `shared`. Make one with `bank_conflicts()`."""

    view_name = "bank_view:BankView"

    registers: Layout
    shared: Layout
    bits: int

    @cached_property
    def offsets(self) -> Table:
        """Shaped like `registers.table`: the offset in shared memory of each register's element."""
        offsets: Table = self.shared.first_positions.ravel()[self.registers.table] % self.shared.sizes[-1]
        return offsets

    def bank_of(self, offsets: Integers) -> Integers:
        """The bank in which the element at each offset begins."""
        return self._word_of(offsets) % BANKS

    def _word_of(self, offsets: Integers) -> Integers:
        return offsets.astype(np.int64) * self.bits // WORD_BITS

    @cached_property
    def groups(self) -> Integers:
        """[access, slot]: the registers that move together, in the widest vectors that every thread can use."""
        _, distinct = np.unique(self.offsets[0, 0, 0], return_index=True)
        distinct.sort()

        width = WIDEST_ACCESS_BITS // self.bits
        while (groups := self._vectors(distinct, width)) is None:
            width //= 2
        return groups

    def _vectors(self, registers: Integers, width: int) -> Integers | None:
        """Group registers into aligned runs of `width` offsets, each run picked from them in the same way."""
        if len(registers) % width:
            return None

        by_slot = registers[np.argsort(self.offsets[0, 0, 0, registers] % width, kind="stable")]
        groups = by_slot.reshape(width, -1).T
        for bit in range(log2(width)):
            # An instruction names its registers outright, so each bit of a slot must be a fixed step in registers.
            steps = np.diff(groups.reshape(-1, 2, 1 << bit), axis=1)
            if steps.min() != steps.max():
                return None

        offsets = self.offsets[..., groups]
        aligned_starts = offsets[..., :1] // width * width
        return groups if (offsets - aligned_starts == np.arange(width)).all() else None

    @property
    def vector(self) -> int:
        """How many elements a lane moves in one access."""
        return int(self.groups.shape[1])

    @property
    def accesses(self) -> int:
        """How many accesses each warp makes."""
        return len(self.groups)

    @property
    def lanes_per_phase(self) -> int:
        return BANKS // max(1, self.vector * self.bits // WORD_BITS)

    @cached_property
    def _starts(self) -> Integers:
        """[block, warp, access, phase, lane of the phase]: the offset of each lane's vector."""
        starts = self.offsets[..., self.groups[:, 0]].swapaxes(2, 3)
        return starts.reshape(*starts.shape[:3], -1, self.lanes_per_phase)

    @cached_property
    def _wavefronts_by_phase(self) -> Integers:
        return _busiest(self._word_of(self._starts), BANKS)

    @property
    def wavefronts(self) -> Integers:
        """[block, warp, access]: the wavefronts that each access takes. With no conflict, that is one a phase."""
        wavefronts: Integers = self._wavefronts_by_phase.sum(axis=-1)
        return wavefronts

    @property
    def ways(self) -> int:
        """The most wavefronts that any phase takes: 1 is conflict-free, 8 an eight-way conflict."""
        return int(self._wavefronts_by_phase.max())

    @cached_property
    def excess(self) -> int:
        """The extra wavefronts of a phase, as Gluon's `bank_conflicts` counts them. 0 is conflict-free.

        This is `ways - 1`, except that Gluon misses conflicts between lanes that want different parts of their
        words. Layouts that are not linear, which Gluon cannot count, get `ways - 1`.
        """
        if self.registers.bases is None or self.shared.bases is None:
            return self.ways - 1
        return int(_busiest(self._starts[0, 0, 0], BANKS * WORD_BITS // self.bits).max()) - 1

    def access(self, number: int = 0, warp: int = 0, block: int = 0) -> Access:
        """One of a warp's `accesses`, lane by lane."""
        blocks, warps, lanes, _ = self.registers.sizes
        for name, value, limit in [("number", number, self.accesses), ("warp", warp, warps), ("block", block, blocks)]:
            valid = isinstance(value, int | np.integer) and 0 <= value < limit
            require(valid, name, value, f"be a whole number from 0 to {limit - 1}")

        registers = self.groups[number]
        offsets = self.offsets[block, warp][:, registers]
        served: list[int] = []
        for words in self._word_of(self._starts[block, warp, number]).tolist():
            first = max(served, default=-1) + 1
            served += [first + turn for turn in _turns(words)]

        elements = self.registers.table[block, warp][:, registers]
        phases = np.arange(lanes) // self.lanes_per_phase
        return Access(registers, elements, offsets, self.bank_of(offsets), phases, np.array(served))

    @property
    def summary(self) -> str:
        verdict = f"{self.ways}-way conflicts" if self.ways > 1 else "no conflicts"
        return f"{self.registers.kind} and {self.shared.kind}, {by(self.shared.shape)} of {self.bits} bits: {verdict}"

    def explain(self) -> str:
        phases = self.registers.sizes[2] // self.lanes_per_phase
        lines = [
            f"{self.summary}.",
            f"A lane moves {count(self.vector, 'element')} at a time, which is {self.vector * self.bits} bits, "
            f"so a warp needs {count(self.accesses, 'instruction')}.",
            f"Each is served in {count(phases, 'phase')} of {self.lanes_per_phase} lanes.",
        ]
        if self.ways == 1:
            return "\n".join([*lines, "No two lanes of a phase want different words of one bank, so none waits."])

        lines.append(
            f"In the worst phase one bank is asked for {self.ways} different words, and it gives one a wavefront. "
            f"An instruction takes up to {self.wavefronts.max()} wavefronts where {phases} would do."
        )
        if self.excess != self.ways - 1:
            lines.append(f"Gluon counts an excess of {self.excess}: it misses lanes that want other parts of words.")
        return "\n".join(lines)

    def __repr__(self) -> str:
        tables = f"{self.registers.checksum} and {self.shared.checksum}"
        return f"<BankConflicts {self.summary}; excess {self.excess}; tables {tables}>"


def _busiest(addresses: Integers, banks: int) -> Integers:
    """For each row along the last axis, the most distinct addresses that are equal modulo `banks`."""
    rows = np.sort(addresses.reshape(-1, addresses.shape[-1]), axis=1)
    distinct = np.diff(rows, axis=1, prepend=-1) != 0

    bins = np.arange(len(rows))[:, np.newaxis] * banks + rows % banks
    loads = np.bincount(bins[distinct], minlength=len(rows) * banks)
    busiest: Integers = loads.reshape(*addresses.shape[:-1], banks).max(axis=-1)
    return busiest


def _turns(words: list[int]) -> list[int]:
    """For each lane of a phase, how many other words its bank serves first."""
    queues: dict[int, list[int]] = {}
    for word in dict.fromkeys(words):
        queues.setdefault(word % BANKS, []).append(word)
    return [queues[word % BANKS].index(word) for word in words]


def bank_conflicts(
    registers: Any, shared: Any, bits: int | None = None, shape: Sequence[int] | str | None = None
) -> BankConflicts:
    """Count the conflicts between a layout of registers and one of shared memory, for elements of `bits`.

    `bits` defaults to an NVMMA layout's own element width, and otherwise to 16.
    """
    registers, shared = layouts_of_one_tensor(registers, shared, shape)
    require_registers(registers, "The first argument of bank_conflicts")
    if shared.axes[-1] != "offset":
        raise WorkbenchError(f"The second argument of bank_conflicts must lay out shared memory, not be {shared.kind}.")

    if bits is None:
        bits = shared.encoding.element_bitwidth if isinstance(shared.encoding, Nvmma) else 16
    require(isinstance(bits, int | np.integer), "bits", bits, "be a whole number")
    require_one_of("bits", bits, (8, 16, 32, 64))
    return BankConflicts(registers, shared, int(bits))
