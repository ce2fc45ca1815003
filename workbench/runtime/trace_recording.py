"""Runs some programs of a launch in the interpreter and notes each access. This is the worker's side of a trace."""

import ast
import math
import pickle
import sys
import time
from collections.abc import Sequence
from itertools import islice
from types import CodeType, FrameType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.compilers.parcels import Parcel
from workbench.errors import RunError
from workbench.lowering import Source
from workbench.runtime.bounds import Addresses, Bounds, Fault, Mask, Offsets
from workbench.runtime.memory import Bytes, Pages, in_copies
from workbench.runtime.trace_sites import COLUMNS, Call, Site, parsed

MOST_BYTES = 256 << 20
"""What the accesses that a trace keeps may take."""
MOST_ACCESSES = 20_000
"""For one program. More is nearly always a loop that never ends."""
BYTES_BESIDE_ARRAYS = 1000


class Record(NamedTuple):
    """One execution of a load, a store or an atomic."""

    op: str
    site: Site
    loops: tuple[tuple[str, int], ...]
    array: int
    """Its index among the launch's arrays."""
    size: int
    offsets: Offsets
    """In bytes from the array's pointer."""
    mask: Mask
    fault: Fault | None
    values: NDArray[Any]

    @property
    def nbytes(self) -> int:
        return self.offsets.nbytes + 2 * self.mask.nbytes + self.values.nbytes + BYTES_BESIDE_ARRAYS

    @property
    def made(self) -> Mask:
        """The elements that reached memory."""
        return self.mask & ~self.fault.strays if self.fault else self.mask


class Run(NamedTuple):
    """What one program did, up to its failure if it had one."""

    number: int
    records: list[Record]
    failure: RunError | None

    @property
    def nbytes(self) -> int:
        return sum(record.nbytes for record in self.records)


class Budget(NamedTuple):
    """No further program is begun if one more like the last would overspend any of these."""

    nbytes: int
    accesses: float = math.inf
    seconds: float = math.inf


def record(
    parcel: Parcel, contents: list[Bytes | Pages], numbers: Sequence[int], budget: Budget, wants_changes: bool
) -> tuple[list[Run], dict[int, Bytes]]:
    """The job: run these programs in turn. Gives what each did and, if wanted, each block that was stored to."""
    from workbench.compilers.triton_interpret import adapt_interpreter, program_runner

    adapt_interpreter()
    launch, copies, block_of = in_copies(parcel.open(), contents)
    recorder = _Recorder(parcel.sources)
    launch = launch.with_arrays(recorder.bounds.admit)
    run_program = program_runner(
        launch.kernel, launch.grid, launch.args, launch.kwargs, recorder.guard, parcel.sources, recorder.note
    )

    runs: list[Run] = []
    nbytes, accesses, start = 0, 0, time.monotonic()
    for number in numbers:
        recorder.records, recorder.nbytes, failure = [], 0, None
        try:
            run_program(number)
        except RunError as error:
            failure = error
        runs.append(Run(number, recorder.records, failure))

        nbytes, accesses = nbytes + recorder.nbytes, accesses + len(recorder.records)
        is_spent = nbytes + recorder.nbytes > budget.nbytes or accesses + len(recorder.records) > budget.accesses
        if failure or is_spent or time.monotonic() - start > budget.seconds:
            break

    stored = {block_of[each.array] for run in runs for each in run.records if each.op != "load" and wants_changes}
    return _Runs(runs), {block: copies[block] for block in stored}


class _Runs(list[Run]):
    """Arrives as a plain list. The workers' own pickler calls back into Python for each of the many small arrays."""

    def __reduce__(self) -> tuple[Any, ...]:
        return pickle.loads, (pickle.dumps(list(self), pickle.HIGHEST_PROTOCOL),)


class _Recorder:
    """A stray element is noted and sent to spare memory, so that the program goes on and all of it can be seen."""

    def __init__(self, sources: tuple[Source, ...]) -> None:
        self.bounds = Bounds()
        self.records: list[Record] = []
        self.nbytes = 0
        self._sources = sources
        self._files = {source.file for source in sources}
        self._calls: dict[tuple[CodeType, int], tuple[Call, list[str]]] = {}
        self._sites: dict[Site, Site] = {}
        self._parts: list[tuple[int, int, Offsets, Mask, Fault | None]] = []
        self._spare = np.zeros(2, np.int64)
        self._spare_address = self._spare.ctypes.data

    def guard(self, addresses: Addresses, mask: Mask, size: int, writes: bool) -> Addresses:
        if len(self.records) >= MOST_ACCESSES or self.nbytes > MOST_BYTES // 2:
            raise RunError(
                f"was stopped after {len(self.records):,} accesses. A trace keeps at most {MOST_ACCESSES:,} or "
                f"{MOST_BYTES >> 21} MB for one program. Check that its loops end, or trace a smaller problem."
            )

        self._parts = []
        real = np.full(mask.shape, self._spare_address + 8 * writes, np.int64)
        for index, offsets, chosen in self.bounds.parts(addresses, mask, writes):
            fault = self.bounds.fault(index, offsets, chosen, size, writes)
            self._parts.append((index, size, offsets, chosen, fault))
            made = chosen & ~fault.strays if fault else chosen
            np.add(offsets, self.bounds.arrays[index].address, out=real, where=made)
        return real.view(np.uint64)

    def note(self, op: str, values: NDArray[Any]) -> None:
        calls, loops = [], list[tuple[str, int]]()
        frame: FrameType | None = sys._getframe()
        while frame is not None and frame.f_code is not record.__code__:
            if frame.f_code.co_filename in self._files:
                call, counters = self._call_in(frame)
                calls.append(call)
                loops[:0] = [(name, _whole_number(frame.f_locals[name])) for name in counters]
            frame = frame.f_back

        site = self._sites.setdefault(tuple(calls), tuple(calls))
        for index, size, offsets, chosen, fault in self._parts:
            self.records.append(Record(op, site, tuple(loops), index, size, offsets, chosen, fault, values))
            self.nbytes += self.records[-1].nbytes

    def _call_in(self, frame: FrameType) -> tuple[Call, list[str]]:
        """The call that a frame is making, and the counters of the loops around it, outermost first."""
        code = frame.f_code
        key = (code, frame.f_lasti)
        if key not in self._calls:
            _, end_line, _, end_column = next(islice(code.co_positions(), frame.f_lasti // 2, None))
            call = Call(code.co_filename, frame.f_lineno, (end_line or 0) * COLUMNS + (end_column or 0))
            trees = [parsed(source) for source in self._sources if source.file == call.file]
            self._calls[key] = call, [name for tree in trees for name in _counters_around(tree, call.line)]
        return self._calls[key]


def _counters_around(tree: ast.Module, line: int) -> list[str]:
    """Leaves out a counter that the loop's body assigns to, which may by now be anything."""
    counters = []
    for loop in ast.walk(tree):
        if isinstance(loop, ast.For) and isinstance(loop.target, ast.Name):
            names = [node for node in ast.walk(loop) if isinstance(node, ast.Name) and node.id == loop.target.id]
            is_reassigned = sum(isinstance(name.ctx, ast.Store) for name in names) > 1
            if loop.body[0].lineno <= line <= (loop.end_lineno or 0) and not is_reassigned:
                counters.append(loop.target.id)
    return counters


def _whole_number(counter: Any) -> int:
    return int(counter.__index__())
