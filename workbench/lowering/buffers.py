"""XLA's buffer assignment: where in memory each array lives, and from which instruction to which."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from workbench.display import Displayable
from workbench.lowering.hlo import Instruction, needed_stage
from workbench.lowering.hlo_kernels import from_lines, places_by_name

if TYPE_CHECKING:
    from workbench.lowering.stage import Stage

ALLOCATION = re.compile(r"allocation (\d+): size (\d+),(.*)")
VALUE = re.compile(r" value: <\d+ ([\w.$-]+)(\{[\d,]*\})?.*?> \(size=(\d+),offset=(\d+)\): (\w+\[[\d,]*\])?")
STEP = re.compile(r"    \d+:([\w.$-]+)")
LIVE_RANGE = re.compile(r"    ([\w.$-]+)(\{[\d,]*\}):(\d+)-(\d+)")
ROLES = {" parameter ": "argument", "maybe-live-out": "result", " constant": "constant", "-temp": "temporary"}
"""By a part of the allocation's description. Any other is a scalar that never leaves a thread."""


@dataclass(frozen=True)
class Allocation:
    """One piece of device memory. Arrays that are never needed at once take turns in it."""

    number: int
    size: int
    role: str
    """One of "argument", "result", "constant" and "temporary", or "argument and result" if it is donated."""


@dataclass(frozen=True)
class Buffer:
    """One array in memory. It is written at step `start`, and needed until step `end`."""

    name: str
    type: str
    allocation: Allocation
    offset: int
    size: int
    start: int
    end: int
    line: int | None

    def __str__(self) -> str:
        where = f", from line {self.line}" if self.line else ""
        return (
            f"{self.name} {self.type}{where}: {byte_text(self.size)} at offset {self.offset:,} of allocation "
            f"{self.allocation.number} ({self.allocation.role}), steps {self.start} to {self.end}"
        )


@dataclass(frozen=True)
class Buffers(Displayable):
    view_name = "buffers_view:BuffersView"

    steps: list[str]
    """The instructions in the order that they run. A loop's body is listed once."""
    allocations: list[Allocation]
    arrays: list[Buffer]

    @cached_property
    def bytes_in_use(self) -> list[int]:
        """At each step. An array that overwrites its own operand is not counted twice."""
        totals = [0] * len(self.steps)
        reached = [(0, 0)] * len(self.steps)
        for array in sorted(self.arrays, key=lambda array: (array.allocation.number, array.offset)):
            first, stop = (array.allocation.number, array.offset), (array.allocation.number, array.offset + array.size)
            for step in range(array.start, min(array.end + 1, len(self.steps))):
                if stop > reached[step]:
                    totals[step] += stop[1] - max(first, reached[step])[1]
                    reached[step] = stop
        return totals

    @property
    def total_bytes(self) -> int:
        return sum(allocation.size for allocation in self.allocations)

    def bytes_for(self, role: str) -> int:
        return sum(allocation.size for allocation in self.allocations if allocation.role == role)

    @property
    def summary(self) -> str:
        roles = sorted({allocation.role for allocation in self.allocations})
        parts = [f"{role} {byte_text(self.bytes_for(role))}" for role in roles]
        return " · ".join([f"{byte_text(self.total_bytes)} of memory", *parts])

    def __repr__(self) -> str:
        return "\n".join([self.summary, *map(str, self.arrays)])


def byte_text(size: int) -> str:
    for unit, scale in [("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)]:
        if size >= scale:
            return f"{round(size / scale, 1):g} {unit}"
    return f"{size} B"


def buffer_listing(dump: str, instructions: list[Instruction]) -> str:
    """XLA's dump, with the source lines after each line that is about an instruction."""
    places = places_by_name(instructions)
    lines = []
    for line in dump.split("\n"):
        named = VALUE.match(line) or STEP.fullmatch(line) or LIVE_RANGE.fullmatch(line)
        origin = places.get(f"%{named[1]}", ()) if named else ()
        lines.append(f"{line}  //{from_lines(origin)}" if origin else line)
    return "\n".join(lines)


def read_buffers(stages: Mapping[str, "Stage"]) -> Buffers:
    stage = needed_stage(stages, "buffers", "Buffers")
    steps = [step[1] for step in map(STEP.match, stage.lines) if step]
    ranges = {(each[1], each[2]): (int(each[3]), int(each[4])) for each in map(LIVE_RANGE.match, stage.lines) if each}

    buffers = Buffers(steps, [], [])
    allocation = None
    for number, line in enumerate(stage.lines, 1):
        if heading := ALLOCATION.match(line):
            role = " and ".join(role for sign, role in ROLES.items() if sign in heading[3])
            allocation = Allocation(int(heading[1]), int(heading[2]), role) if role else None
            buffers.allocations.extend([allocation] if allocation else [])
        elif allocation and (value := VALUE.match(line)) and value[5]:  # a tuple is only a table of pointers
            name, index, size, offset, type_ = value.groups("")
            if live := ranges.get((name, index or "{}")):
                source = stage.source_line(number)
                start, end = live[0], max(live)
                buffers.arrays.append(
                    Buffer(name + index, type_, allocation, int(offset), int(size), start, end, source)
                )

    buffers.arrays.sort(key=lambda array: (array.start, array.name))
    return buffers
