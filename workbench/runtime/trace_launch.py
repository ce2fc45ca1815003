"""A launch held still, any of whose programs can be recorded later. The user's arrays are never written."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from workbench.compilers.parcels import pack
from workbench.errors import RunError
from workbench.runtime.arrays import Array
from workbench.runtime.launches import Launch
from workbench.runtime.memory import ALIGNMENT, PAGE, Bytes, Pages, block_index, blocks_of, require_memory
from workbench.runtime.progress import Progress
from workbench.runtime.running import INTERPRETER_WORKER
from workbench.runtime.trace_recording import MOST_BYTES, Budget, Run, record
from workbench.runtime.workers import JobFailed

SECTOR = 32
LARGEST_COPIED = 64 << 20
"""A larger block is read where it lies, since copying it would delay the first picture."""
LARGEST_SENT = 2 << 20
"""Of a larger block, the worker gets only the pages that the chosen programs read."""
GUESSES = 4
GUESS_SECONDS = 15


class HeldLaunch:
    def __init__(self, launch: Launch, must_copy: bool = False) -> None:
        require_memory(launch.arrays)
        self.name: str = launch.kernel.__name__
        self.grid = launch.grid
        self.programs = math.prod(launch.grid)
        self.arrays = launch.arrays
        self.blocks = blocks_of(self.arrays)
        self.block_of = [block_index(array, self.blocks) for array in self.arrays]
        self.starts = [a.address - self.blocks[b].start for a, b in zip(self.arrays, self.block_of, strict=True)]
        """The byte of its block at which each array's pointer points."""
        self.phases = [_phase(array) for array in self.arrays]
        """The byte of a sector at which each array's pointer would point on a GPU."""

        self._contents = [b.read() if must_copy or b.size <= LARGEST_COPIED else b.in_place() for b in self.blocks]
        self._parcel = pack(launch.with_arrays(lambda array: replace(array, owner=None)))

    def some(self, numbers: Sequence[int], budget: Budget) -> list[Run]:
        """Run these programs before any other, as a GPU is free to.

        Which pages they read is found by running them on those known so far. A run that read no others is right.
        """
        pages = {index: np.empty(0, np.int64) for index, block in enumerate(self.blocks) if block.size > LARGEST_SENT}
        with suppress(JobFailed):  # a loop may never end on the zeros that stand in for a missing page
            for _ in range(GUESSES if pages else 0):
                sent = [Pages.of(each, pages[at]) if at in pages else each for at, each in enumerate(self._contents)]
                runs, _ = INTERPRETER_WORKER.call(
                    record, self._parcel, sent, numbers, budget, False, seconds=GUESS_SECONDS
                )
                wanted = {block: np.union1d(known, self._pages_read(runs, block)) for block, known in pages.items()}
                if all(len(wanted[block]) == len(known) for block, known in pages.items()):
                    return runs
                pages = wanted
        return self._record(self._contents, numbers, budget, wants_changes=False)[0]

    def whole(self) -> Iterator[Run]:
        """Run every program in order, up to the first that fails."""
        contents = list(self._contents)
        with Progress(f"Tracing {self.name}", self.programs) as progress:
            while progress.done < self.programs:
                budget = Budget(MOST_BYTES // 4, seconds=progress.seconds_for(sum(map(len, contents))))
                runs, changes = self._record(contents, range(progress.done, self.programs), budget, wants_changes=True)
                contents = [changes.get(index, content) for index, content in enumerate(contents)]
                yield from runs
                progress.advance_to(self.programs if runs[-1].failure else progress.done + len(runs))

    def _record(
        self, contents: list[Bytes], numbers: Sequence[int], budget: Budget, wants_changes: bool
    ) -> tuple[list[Run], dict[int, Bytes]]:
        try:
            return INTERPRETER_WORKER.call(record, self._parcel, contents, numbers, budget, wants_changes)
        except JobFailed as failure:
            raise RunError(f"Tracing {self.name} {failure}.") from None

    def _pages_read(self, runs: list[Run], block: int) -> np.ndarray:
        is_read = np.zeros(self.blocks[block].size // PAGE + 1, bool)
        for each in (each for run in runs for each in run.records):
            if each.op != "store" and self.block_of[each.array] == block:
                firsts = each.offsets[each.made] + self.starts[each.array]
                is_read[firsts // PAGE] = is_read[(firsts + each.size - 1) // PAGE] = True
        return np.flatnonzero(is_read)


def _phase(array: Array) -> int:
    """A GPU starts every allocation on a sector, and NumPy only on 16 bytes. A view keeps its distance from that."""
    whole = array.owner
    if not isinstance(whole, np.ndarray):
        return array.address % SECTOR
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    return int(array.address - whole.ctypes.data // ALIGNMENT * ALIGNMENT) % SECTOR
