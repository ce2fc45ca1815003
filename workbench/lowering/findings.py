"""What the compiler's output means for speed, in plain words, each at its source line."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from workbench.errors import Place
from workbench.lowering.stage import Stage

PTX_ACCESS = re.compile(r"\b(ld|st)\.[\w.:]*?global[\w.:]*?(?:\.v(\d))?\.[bfsu](\d+)\s")
AMD_ACCESS = re.compile(r"\b(?:global|buffer)_(load|store)_[us]?(byte|short|dword)(?:x(\d))?")
AMD_BITS = {"byte": 8, "short": 16, "dword": 32}
BARRIER = re.compile(r"\b(?:bar\.sync|barrier(?:\.cta)?\.sync|s_barrier)\b")
SHUFFLE = re.compile(r"\b(?:shfl\.sync|redux\.sync|ds_bpermute|ds_swizzle|v_readlane|v_\w+_dpp)")
NUMBERS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight"]


@dataclass(frozen=True)
class Resources:
    """What the kernel takes from the GPU."""

    registers: int
    """A thread's 32-bit registers."""
    spill_bytes: int
    """What a thread stores to local memory because it does not fit in registers."""
    shared_bytes: int
    """A program's shared memory."""

    def __str__(self) -> str:
        spills = f"{self.spill_bytes:,} B spilled" if self.spill_bytes else "no spills"
        return f"{self.registers} registers · {spills} · {self.shared_bytes:,} B shared"


@dataclass(frozen=True)
class Finding:
    kind: str
    place: Place
    message: str

    @property
    def line(self) -> int:
        return self.place.line

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


def read_findings(ttgir: Stage, assembly: Stage) -> list[Finding]:
    """The findings that PTX or AMDGCN shows. Counts are of instructions in the code, so a loop counts once."""
    instructions = defaultdict(list)
    for line, origin in zip(assembly.lines, assembly.origins, strict=True):
        if origin:
            instructions[origin[0]].append(line)

    found = [finding for place, lines in instructions.items() for finding in _accesses(place, lines)]
    found += _reductions(ttgir, instructions)
    return sorted(found, key=lambda finding: finding.place)


def spill_findings(resources: Resources, definition: Place) -> list[Finding]:
    if not resources.spill_bytes:
        return []
    message = (
        f"{resources.spill_bytes:,} bytes a thread are spilled from registers to slow local memory; "
        "use more warps or a smaller block"
    )
    return [Finding("spill", definition, message)]


def _accesses(place: Place, lines: list[str]) -> Iterator[Finding]:
    counts: Counter[tuple[str, int]] = Counter()
    for line in lines:
        if ptx := PTX_ACCESS.search(line):
            counts["load" if ptx[1] == "ld" else "store", int(ptx[2] or 1) * int(ptx[3])] += 1
        elif amd := AMD_ACCESS.search(line):
            counts[amd[1], int(amd[3] or 1) * AMD_BITS[amd[2]]] += 1

    if counts:
        phrases = [_counted(count, f"{bits}-bit {verb}") for (verb, bits), count in counts.items()]
        yield Finding("access", place, f"{' and '.join(phrases)} a thread")


def _reductions(ttgir: Stage, instructions: dict[Place, list[str]]) -> Iterator[Finding]:
    def places(*ops: str) -> set[Place]:
        lines = zip(ttgir.lines, ttgir.origins, strict=True)
        return {origin[0] for line, origin in lines if origin and any(op in line for op in ops)}

    # These also use shuffles and barriers, which could not be told from a reduction's on the same line.
    shared_lines = places("ttg.convert_layout", "tt.scan", "tt.gather", "tt.atomic_", "local_", "tt.dot", "ttng.")
    for place in places('"tt.reduce"') - shared_lines:
        code = "\n".join(instructions.get(place, []))
        if BARRIER.search(code):
            yield Finding("reduction", place, "the reduction crosses warps through shared memory")
        elif SHUFFLE.search(code):
            yield Finding("reduction", place, "the reduction stays inside a warp, by shuffles")
        elif code:
            yield Finding("reduction", place, "the reduction stays inside a thread")


def _counted(count: int, noun: str) -> str:
    return f"{NUMBERS[count] if count < len(NUMBERS) else count} {noun}{'s' * (count != 1)}"
