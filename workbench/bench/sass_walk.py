"""Walks a kernel's SASS as a warp would, to count how often each instruction is issued.

The assembler unrolls loops and adds others for the remainders, so a loop's trips in the source say little about its
trips here. The walk therefore works out the counters themselves. Where the data or a thread's number decides a
branch, it goes down both sides, as a warp whose lanes disagree does.
"""

import re
from collections import Counter
from dataclasses import replace

from workbench.bench.sass_integers import Instruction, Known, execute, truth
from workbench.errors import WorkbenchError

INSTRUCTION = re.compile(r"\s*/\*[0-9a-f]{4,}\*/\s+(?:@(\S+)\s+)?([\w.]+)\s*(.*?)\s*;")
LABEL = re.compile(r"([\w.$]+):")
DESTINATION = re.compile(r"`\((.+)\)")
NEVER = "!PT"
MOST_STEPS = 1_000_000
"""A few seconds of walking."""


def issued(sass: list[str], constants: Known, unknown_trips: int | None = None) -> Counter[Instruction]:
    """How often each instruction is issued, given the kernel's arguments and the program's number in `constants`.

    One that is issued with its predicate known to be off is counted with the guard `NEVER`.
    """
    walk = _Walk(sass, unknown_trips)
    walk.run(0, dict(constants))

    counts: Counter[Instruction] = Counter()
    for position, visits in walk.visits.items():
        counts[walk.code[position]] += visits - walk.idle_visits[position]
        counts[replace(walk.code[position], guard=NEVER)] += walk.idle_visits[position]
    return +counts


class _Walk:
    def __init__(self, sass: list[str], unknown_trips: int | None) -> None:
        self.code: list[Instruction] = []
        self.visits: Counter[int] = Counter()
        self.idle_visits: Counter[int] = Counter()
        self._labels: dict[str, int] = {}
        self._unknown_trips = unknown_trips
        self._steps = 0

        for line in sass:
            if match := INSTRUCTION.match(line):
                name, *modifiers = match[2].split(".")
                operands = tuple(part.strip() for part in match[3].replace(".reuse", "").split(",") if part)
                self.code.append(Instruction(match[1] or "PT", name, tuple(modifiers), operands))
            elif match := LABEL.match(line):
                self._labels[match[1]] = len(self.code)

    def run(self, start: int, known: Known) -> Known:
        """Walk a kernel or a subroutine to its end. The path furthest behind moves first, so paths that meet join."""
        end = len(self.code)
        paths = {start: known}
        while (position := min(paths)) < end:
            known = paths.pop(position)
            self._count(position, known)
            for index, successor in enumerate(self._step(position, known)):
                own = dict(known) if index else known
                paths[successor] = dict(own.items() & paths[successor].items()) if successor in paths else own
        return paths[end]

    def _count(self, position: int, known: Known) -> None:
        self.visits[position] += 1
        self.idle_visits[position] += truth(self.code[position].guard, known) is False
        self._steps += 1
        if self._steps > MOST_STEPS:
            raise WorkbenchError(
                f"A thread runs over {MOST_STEPS:,} instructions, or a loop has no end that can be worked out. "
                "Estimate a smaller size."
            )

    def _step(self, position: int, known: Known) -> list[int]:
        """Carry out one instruction, and give the one or two positions that can come next."""
        instruction = self.code[position]
        if instruction.name in ("BRX", "BRXU", "JMX"):
            raise WorkbenchError("The kernel jumps through a table, so its instructions cannot be counted.")
        if instruction.name in ("EXIT", "RET"):
            return [len(self.code) if truth(instruction.guard, known) else position + 1]
        if instruction.name not in ("BRA", "CALL") or instruction.has("ABS", "DIV"):
            execute(instruction, known)
            return [position + 1]

        *conditions, destination = instruction.operands
        label = DESTINATION.sub(r"\1", destination)
        outcomes = {truth(condition, known) for condition in [instruction.guard, *conditions]}
        if False in outcomes:
            return [position + 1]
        if instruction.name == "CALL" and not label.startswith(".L"):  # a call to a local label is a long jump
            after = self.run(self._labels[label], dict(known))
            for name in known.keys() - dict(known.items() & after.items()).keys():
                del known[name]
            return [position + 1]
        if None not in outcomes:
            return [self._labels[label]]
        if self._labels[label] > position:
            return [position + 1, self._labels[label]]
        return [self._labels[label] if self._goes_round_again(position) else position + 1]

    def _goes_round_again(self, position: int) -> bool:
        if self._unknown_trips is None:
            raise WorkbenchError(
                "The trips of a loop depend on the data, or on a division by an argument. "
                "Give the most that it can make as unknown_trips."
            )
        return self.visits[position] % self._unknown_trips != 0
