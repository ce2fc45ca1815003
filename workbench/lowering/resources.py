"""What a kernel takes from the GPU, what each target has, and so how many programs fit at once."""

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

KIB = 1024
MOST_THREADS = 1024
TENSOR_MEMORY_COLUMNS = 512

THREADS = re.compile(r"^\s*\.(?:reqntid|maxntid|max_flat_workgroup_size:) +([\d, ]{1,20})$", re.MULTILINE)
TENSOR_MEMORY = re.compile(r"tcgen05\.alloc\S* \[[^\]]*\], (\d{1,9});")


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


class Multiprocessor(NamedTuple):
    """One of NVIDIA's SMs, or of AMD's compute units. Each has four quarters, with 512 registers to a lane."""

    warps: int
    programs: int
    shared_bytes: int
    reserved_bytes: int = KIB
    """The shared memory that the driver keeps for each program."""
    shared_step: int = 128
    lanes: int = 32

    @property
    def most_shared_bytes(self) -> int:
        return self.shared_bytes - self.reserved_bytes


MULTIPROCESSORS = {
    "sm_75": Multiprocessor(32, 16, 64 * KIB, reserved_bytes=0, shared_step=256),
    "sm_80": Multiprocessor(64, 32, 164 * KIB),
    "sm_86": Multiprocessor(48, 16, 100 * KIB),
    "sm_89": Multiprocessor(48, 24, 100 * KIB),
    "sm_90": Multiprocessor(64, 32, 228 * KIB),
    "sm_100": Multiprocessor(64, 32, 228 * KIB),
    "sm_120": Multiprocessor(48, 24, 100 * KIB),
    "gfx90a": Multiprocessor(32, 32, 64 * KIB, reserved_bytes=0, shared_step=512, lanes=64),
    "gfx942": Multiprocessor(32, 32, 64 * KIB, reserved_bytes=0, shared_step=512, lanes=64),
    "gfx950": Multiprocessor(32, 32, 160 * KIB, reserved_bytes=0, shared_step=1280, lanes=64),
}


@dataclass(frozen=True)
class Occupancy:
    """How many programs one multiprocessor can hold at once. It is worked out from the resources, not measured."""

    programs: int
    warps: int
    most_warps: int
    limit: str
    """What stops one more from fitting: "warps", "programs", "registers", "shared memory" or "tensor memory"."""

    @property
    def fraction(self) -> float:
        return self.warps / self.most_warps

    def __str__(self) -> str:
        fit = "1 program fits" if self.programs == 1 else f"{self.programs} programs fit"
        return (
            f"{fit} on a multiprocessor, filling {self.warps} of its {self.most_warps} warps; the limit is {self.limit}"
        )


def occupancy_of(resources: Resources, threads: int, target: str, tensor_columns: int = 0) -> Occupancy:
    has = MULTIPROCESSORS[target]
    warps = math.ceil(threads / has.lanes)
    shared_bytes = _rounded_up(resources.shared_bytes + has.reserved_bytes, has.shared_step)
    room = {
        "warps": has.warps // warps if threads <= MOST_THREADS else 0,
        "programs": has.programs,
        "registers": 4 * (512 // _rounded_up(max(resources.registers, 1), 8)) // warps,
        "shared memory": has.shared_bytes // max(shared_bytes, 1),
        "tensor memory": TENSOR_MEMORY_COLUMNS // tensor_columns if tensor_columns else has.programs,
    }
    limit = min(room, key=room.__getitem__)
    return Occupancy(room[limit], room[limit] * warps, has.warps, limit)


def threads_in(assembly: str, main_stage: str) -> int:
    """The threads of a program, or 0 if neither text says. AMD's assembly never admits to more than the limit."""
    asked = re.search(r'num-warps" = (\d{1,9}).*threads-per-warp" = (\d\d)', main_stage)
    found = THREADS.search(assembly)
    stated = math.prod(map(int, re.findall(r"\d+", found[1]))) if found else 0
    return max(stated, int(asked[1]) * int(asked[2]) if asked else 0)


def tensor_columns_in(assembly: str) -> int:
    return sum(map(int, TENSOR_MEMORY.findall(assembly)))


def reported_by_ptxas(report: str, shared_bytes: int) -> Resources:
    """From `ptxas --verbose`, which knows nothing of the shared memory that a launch asks for."""
    registers, spill_bytes = _largest(r"Used (\d+) registers", report), _largest(r"(\d+) bytes spill stores", report)
    return Resources(registers, spill_bytes, shared_bytes)


def reported_in_amdgcn(assembly: str, shared_bytes: int) -> Resources:
    spilled_registers = _largest(r"\.vgpr_spill_count: +(\d{1,9})", assembly)
    return Resources(_largest(r"\.vgpr_count: +(\d{1,9})", assembly), 4 * spilled_registers, shared_bytes)


def _largest(pattern: str, report: str) -> int:
    """A report has a figure for each function."""
    return max(map(int, re.findall(pattern, report)))


def _rounded_up(number: int, step: int) -> int:
    return math.ceil(number / step) * step
