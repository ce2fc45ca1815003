"""What a call costs, counted in its machine code with no GPU: instructions, and the widths of global accesses.

    x = jax.ShapeDtypeStruct((1024, 131072), "float32")
    cost = estimate(kernels.softmax, x, target="sm_90")
    cost.instructions / x.size          # instructions an element, over every launch that the call makes
    cost.accesses                       # {("load", 128): bytes, ("store", 128): bytes}
    cost.share_at_least(128)            # the share of those bytes that moves 128 bits at a time
    cost.spill_bytes, cost.opcodes.most_common(5), cost.launches[0].lowering

An instruction counts once for each thread of each program that issues it. The grid, the warps and the trips of every
loop come from the launch itself, so the caller supplies no factor that could be too small. Where there is doubt the
count errs high:

- An instruction counts even when its predicate is off, and an access unless it is off for every thread.
- Both sides count of a branch that the data decides, and so do the slow paths of library functions.
- Every program counts as the costlier of the first and the last.
- A loop whose trips cannot be worked out is an error, until `unknown_trips` says the most that it can make.

Counts are not timings. They leave out latency, bank conflicts and waiting; a tensor-core instruction counts as one,
and a TMA copy is not among the accesses.
"""

import math
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from workbench.bench.sass_integers import WORD, Instruction, Known
from workbench.bench.sass_walk import NEVER, issued
from workbench.compilers.targets import find_target
from workbench.errors import WorkbenchError
from workbench.lowering import Lowering
from workbench.runtime.compiling import default_target, plan_launch
from workbench.runtime.hosts import launches_of
from workbench.runtime.launches import Launch

ACCESSES = {"LDG": "load", "LDGSTS": "load", "LD": "load", "STG": "store", "ST": "store"}
ACCESSES |= dict.fromkeys(["ATOM", "ATOMG", "RED", "REDG"], "atomic")
WIDTH = re.compile(r"[USF]?(8|16|64|128|256)")
PARAMETER = re.compile(r"%([\w.]+): (!tt\.ptr|!?[\w.]+)")
PARAMETER_BYTES = {"!tt.ptr": 8, "i64": 8, "f64": 8, "i32": 4, "f32": 4, "i16": 2, "i8": 1, "i1": 1}
FIRST_PARAMETER = {7: 0x160, 8: 0x160, 9: 0x210, 10: 0x380, 12: 0x380}
GRID_SIZE = {7: 0xC, 8: 0xC, 9: 0xC, 10: 0x370, 12: 0x370}
"""Where a launch puts these in constant bank 0, by the major number of the compute capability."""


@dataclass(frozen=True)
class LaunchCost:
    lowering: Lowering
    threads: int
    """In the whole grid."""
    issued: Counter[Instruction]
    """How often one thread issues each instruction."""
    array_bytes: int
    """The size of all the arrays that it is given."""

    @property
    def accesses(self) -> Counter[tuple[str, int]]:
        moved: Counter[tuple[str, int]] = Counter()
        for instruction, count in self.issued.items():
            if instruction.name in ACCESSES and instruction.guard != NEVER:
                bits = next((int(width[1]) for width in map(WIDTH.fullmatch, instruction.modifiers) if width), 32)
                moved[ACCESSES[instruction.name], bits] += count * self.threads * bits // 8
        return moved


@dataclass(frozen=True)
class Estimate:
    """The cost of all the launches of one call."""

    launches: list[LaunchCost]

    @property
    def opcodes(self) -> Counter[str]:
        """The instructions of all threads, by name: "FADD", "SHFL" and so on."""
        counts: Counter[str] = Counter()
        for launch in self.launches:
            for instruction, count in launch.issued.items():
                counts[instruction.name] += count * launch.threads
        return counts

    @property
    def instructions(self) -> int:
        return self.opcodes.total()

    @property
    def accesses(self) -> Counter[tuple[str, int]]:
        """The bytes of global memory that all threads ask for, by "load", "store" or "atomic" and width in bits."""
        return sum((launch.accesses for launch in self.launches), Counter())

    @property
    def traffic(self) -> int:
        """The bytes that cross the memory bus, if the caches catch every repeat within a launch and none between."""
        return sum(min(launch.accesses.total(), launch.array_bytes) for launch in self.launches)

    def share_at_least(self, bits: int) -> float:
        """The share of the bytes in `accesses` that moves at this width or a greater."""
        wide = sum(moved for (_, width), moved in self.accesses.items() if width >= bits)
        return wide / max(self.accesses.total(), 1)

    @property
    def spill_bytes(self) -> int:
        """The most that a thread of any launch spills."""
        resources = [launch.lowering.resources for launch in self.launches]
        return max((used.spill_bytes for used in resources if used), default=0)


def estimate(
    function: Any, /, *args: Any, target: str | None = None, unknown_trips: int | None = None, **kwargs: Any
) -> Estimate:
    """Count what `function(*args, **kwargs)` would run. It is a host function, such as `kernels.softmax`."""
    if hasattr(function, "arg_names"):
        raise WorkbenchError("A bare kernel has no grid to count over. Pass a function that launches it.")
    return estimate_launches(launches_of(function, args, kwargs), target, unknown_trips)


def estimate_launches(launches: list[Launch], target: str | None = None, unknown_trips: int | None = None) -> Estimate:
    gpu = find_target(target or default_target())
    if gpu.backend != "cuda":
        raise WorkbenchError(f"Instructions are counted in SASS, which {gpu.name} does not have. Choose an sm_ target.")
    if unknown_trips is not None and (not isinstance(unknown_trips, int) or unknown_trips < 1):
        raise WorkbenchError(f"unknown_trips must be a positive integer, and is {unknown_trips!r}.")
    return Estimate([_cost(launch, plan_launch(launch, gpu), unknown_trips) for launch in launches])


def _cost(launch: Launch, lowering: Lowering, unknown_trips: int | None) -> LaunchCost:
    ttgir = lowering.stages["ttgir"].text
    blocks_a_program = int(re.findall(r'"ttg.num-ctas" = (\d+)', ttgir)[0])
    threads_a_block = int(re.findall(r"\.(?:reqntid|maxntid) (\d+)", lowering.stages["ptx"].text)[0])
    x, y, z = (*launch.grid, 1, 1)[:3]
    blocks = (x * blocks_a_program, y, z)

    generation = int(lowering.target.removeprefix("sm_")) // 10
    constants = _arguments(launch, ttgir, FIRST_PARAMETER[generation])
    constants |= {_constant(GRID_SIZE[generation] + 4 * axis): length for axis, length in enumerate(blocks)}

    walks = []
    for block in {(0, 0, 0), tuple(max(length - 1, 0) for length in blocks)}:
        position = {f"SR_CTAID.{axis}": index for axis, index in zip("XYZ", block, strict=True)}
        walks.append(issued(lowering.stages["sass"].lines, constants | position, unknown_trips))

    array_bytes = sum(math.prod(array.shape) * array.itemsize for array in launch.arrays)
    return LaunchCost(lowering, math.prod(blocks) * threads_a_block, max(walks, key=Counter.total), array_bytes)


def _arguments(launch: Launch, ttgir: str, address: int) -> Known:
    """The integer arguments as the kernel finds them. Those that were compiled in are not in the IR's signature."""
    given = dict(zip(launch.kernel.arg_names, launch.args, strict=False)) | launch.kwargs
    signature = next(line for line in ttgir.splitlines() if "tt.func public" in line)

    constants: Known = {}
    for name, kind in PARAMETER.findall(signature):
        if kind not in PARAMETER_BYTES:
            break
        size = PARAMETER_BYTES[kind]
        address += -address % size
        if kind in ("i32", "i64") and isinstance(given.get(name), int):
            constants |= {_constant(address + 4 * word): given[name] >> 32 * word & WORD for word in range(size // 4)}
        address += size
    return constants


def _constant(address: int) -> str:
    return f"c[0x0][{address:#x}]"
