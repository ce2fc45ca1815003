"""The mistakes that show in a launch's accesses: strays, programs that race, and output that is never written."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from workbench.errors import Place
from workbench.runtime.bounds import Offsets
from workbench.runtime.memory import untouched_bytes
from workbench.runtime.trace_accesses import place_of, program_at, program_name
from workbench.runtime.trace_launch import HeldLaunch
from workbench.runtime.trace_recording import Record, Run

NOBODY, SEVERAL = 0, -1
"""In a table of who touched each element, where a program stands as its number plus one."""
MOST_OFFSETS = 1 << 16


@dataclass(frozen=True, eq=False)
class Mistake:
    kind: str
    """One of "out-of-bounds", "race", "unwritten" and "failure"."""
    place: Place
    message: str
    array: str = ""
    offsets: Offsets = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    """The elements at fault, counted from the array's pointer. Of very many, the first and a sample of the rest."""
    program: int = 0
    """The row-major number of the first program that shows it."""
    step: int = 0
    """Which of that program's accesses shows it."""

    @property
    def line(self) -> int:
        return self.place.line

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


class Census:
    """Hears what programs did, in any order, and keeps the first mistake of each kind at each access."""

    def __init__(self, launch: HeldLaunch, definition: Place) -> None:
        self.numbers: set[int] = set()
        self._launch = launch
        self._definition = definition
        self._found: dict[object, Mistake] = {}
        self._last_stores: dict[int, Mistake] = {}
        self._addressed: set[int] = set()
        self._has_atomics = self._has_gaps = False
        self._units = [math.gcd(*(a.itemsize for a in block.arrays)) for block in launch.blocks]
        sizes = [4 * (block.size // unit + 1) for block, unit in zip(launch.blocks, self._units, strict=True)]
        self._writers = [untouched_bytes(size).view(np.int32) for size in sizes]
        self._readers = [untouched_bytes(size).view(np.int32) for size in sizes]

    @property
    def is_complete(self) -> bool:
        return len(self.numbers) == self._launch.programs and not self._has_gaps

    def add(self, run: Run, is_alone: bool = False) -> None:
        """A program that was run alone drew the same numbers from its atomics as another, so it only seems to race."""
        if run.number in self.numbers:
            return
        self.numbers.add(run.number)
        is_comparable = not (is_alone and any(record.op == "atomic" for record in run.records))
        self._has_gaps |= not is_comparable
        for step, record in enumerate(run.records):
            self._add(record, run.number, step, is_comparable)
        if run.failure:
            place, last = run.failure.place or self._definition, max(0, len(run.records) - 1)
            self._found.setdefault(
                "failure", Mistake("failure", place, run.failure.reason, program=run.number, step=last)
            )

    def mistakes(self) -> list[Mistake]:
        found = list(self._found.values())
        if self._has_atomics:
            caveat = "Unless the kernel's atomics keep these in order, the result depends on chance."
            found = [replace(m, message=f"{m.message} {caveat}") if m.kind == "race" else m for m in found]
        if self.is_complete and self.numbers and "failure" not in self._found:
            found += filter(None, map(self._unwritten, range(len(self._launch.arrays))))
        return found

    def _add(self, record: Record, number: int, step: int, is_comparable: bool) -> None:
        array, block = self._launch.arrays[record.array], self._launch.block_of[record.array]
        self._addressed.add(block)

        def note(kind: str, offsets: Offsets, message: str) -> None:
            message = f"program {self._name(number)} {message}"
            elements = offsets[:MOST_OFFSETS] // array.itemsize
            mistake = Mistake(kind, place_of(record), message, array.name, elements, number, step)
            self._found.setdefault((kind, record.site, record.array), mistake)

        if record.fault:
            note("out-of-bounds", record.offsets[record.fault.strays], record.fault.complaint)
        if not is_comparable:
            return

        offsets = record.offsets[record.made]
        units = (offsets + self._launch.starts[record.array]) // self._units[block]
        if record.size > self._units[block]:
            units = np.add.outer(units, np.arange(record.size // self._units[block])).ravel()
            offsets = offsets.repeat(record.size // self._units[block])

        if record.op == "atomic":
            self._has_atomics = True
            self._readers[block][units] = SEVERAL
        elif race := self._race(record, block, units, number):
            clashes, words = race
            first = f"{array.name}[{offsets[clashes][0] // array.itemsize}]"
            note("race", np.unique(offsets[clashes]), words.replace("{}", first))

        if record.op == "store":
            self._last_stores[record.array] = Mistake("unwritten", place_of(record), "", program=number, step=step)

    def _race(self, record: Record, block: int, units: Offsets, number: int) -> tuple[NDArray[np.bool_], str] | None:
        """Enter an access in the tables. If it races: which of its units do, and words with a {} for the first."""
        me, writers, readers = number + 1, self._writers[block], self._readers[block]
        wrote, read = writers[units], readers[units]
        if record.op == "load":
            readers[units] = np.where((read == NOBODY) | (read == me), me, SEVERAL) if np.count_nonzero(read) else me
        else:
            writers[units] = me

        chance = "Programs run in no fixed order on a GPU."
        if np.count_nonzero(wrote) and (clashes := (wrote != NOBODY) & (wrote != me)).any():
            other = self._name(int(wrote[clashes][0]) - 1)
            if record.op == "store":
                advice = "Give each program its own elements, or use an atomic."
                return clashes, f"stores to {{}}, and so does program {other}. {chance} {advice}"
            return clashes, f"loads {{}}, which program {other} stores to. {chance}"
        if record.op == "store" and np.count_nonzero(read) and (clashes := (read != NOBODY) & (read != me)).any():
            return clashes, f"stores to {{}}, which another program reads. {chance} Store to a second array."
        if record.op == "store" and (clashes := _disagreements(record, units)) is not None:
            return clashes, "stores different values to {} in one access, and which of them stays is not defined."
        return None

    def _unwritten(self, index: int) -> Mistake | None:
        """Elements that are read count as seen to, since an array that is updated in place need not change all over."""
        array, block = self._launch.arrays[index], self._launch.block_of[index]
        elements = math.prod(array.shape)
        if block not in self._addressed and elements:
            message = f"{array.name} is never read or written. If it is an output, a tl.store is missing."
            return Mistake("unwritten", self._definition, message, array.name)
        if index not in self._last_stores or not elements:
            return None

        unit = self._units[block]
        is_untouched = (self._writers[block] == NOBODY) & (self._readers[block] == NOBODY)
        strides = [stride // unit for stride in array.strides]
        missed = as_strided(is_untouched[self._launch.starts[index] // unit :], array.shape, strides)
        flat = np.flatnonzero(missed)
        if not flat.size:
            return None

        sample = np.r_[flat[:MOST_OFFSETS], flat[MOST_OFFSETS :: flat.size // 1024 + 1]]
        coordinates = np.unravel_index(sample, array.shape or (1,))
        offsets = sum(each * stride for each, stride in zip(coordinates, array.strides or (0,), strict=True))
        first = ", ".join(map(str, np.array(coordinates)[:, 0]))
        message = (
            f"{flat.size:,} of the {elements:,} elements of {array.name} are never written, from "
            f"{array.name}[{first}] on. Check the grid, the mask and the offsets."
        )
        return replace(
            self._last_stores[index], message=message, array=array.name, offsets=np.asarray(offsets) // array.itemsize
        )

    def _name(self, number: int) -> str:
        return program_name(program_at(number, self._launch.grid))


def _disagreements(record: Record, units: Offsets) -> NDArray[np.bool_] | None:
    """Which units one store gives two different values, if any."""
    if (units[1:] > units[:-1]).all():
        return None
    values = np.broadcast_to(record.values, record.mask.shape)[record.made]
    bits = values.view(f"u{values.itemsize}").repeat(len(units) // len(values))
    _, firsts, inverse = np.unique(units, return_index=True, return_inverse=True)
    clashes: NDArray[np.bool_] = bits != bits[firsts][inverse]
    return clashes if clashes.any() else None
