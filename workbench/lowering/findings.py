"""What the compiler's output means for speed, in plain words, each at its source line."""

from dataclasses import dataclass

from workbench.errors import Place
from workbench.lowering.resources import MOST_THREADS, MULTIPROCESSORS, TENSOR_MEMORY_COLUMNS, Occupancy, Resources

KINDS = ("wont-launch", "spill", "narrow-access", "bank-conflict", "conversion", "reduction", "access")
"""The gravest first. The last is no fault: it only says how wide a line's accesses are."""


@dataclass(frozen=True)
class Finding:
    kind: str
    place: Place
    """In a dump that records no source lines, this is the line of the IR."""
    message: str
    """What was found, then its cause and a remedy where they are known."""
    ir_line: int | None = None
    """The line of the main stage, for a finding about one operation."""

    @property
    def line(self) -> int:
        return self.place.line

    def __str__(self) -> str:
        return f"{'TTGIR ' * (self.place.file == 'TTGIR')}line {self.line}: {self.message}"


def spill_findings(resources: Resources, definition: Place) -> list[Finding]:
    if not resources.spill_bytes:
        return []
    message = (
        f"{resources.spill_bytes:,} bytes a thread are spilled from registers to slow local memory. "
        "Give each thread less to hold, with a smaller block or more warps."
    )
    return [Finding("spill", definition, message)]


def launch_findings(
    resources: Resources, occupancy: Occupancy, threads: int, target: str, definition: Place
) -> list[Finding]:
    """Compiling checks none of these limits, so a kernel meets them only on the GPU."""
    if occupancy.programs:
        return []

    has = MULTIPROCESSORS[target]
    reasons = {
        "warps": f"it has {threads:,} threads, and {target} allows {MOST_THREADS:,}. "
        f"Keep num_warps to {MOST_THREADS // has.lanes} or fewer.",
        "registers": f"its {threads:,} threads have {resources.registers} registers each, more than a multiprocessor "
        f"of {target} holds. Use fewer warps, or a lower maxnreg.",
        "shared memory": f"it needs {resources.shared_bytes:,} bytes of shared memory, and {target} allows "
        f"{has.most_shared_bytes:,}. Use smaller blocks or a lower num_stages.",
        "tensor memory": f"it needs over {TENSOR_MEMORY_COLUMNS} columns of tensor memory. Use smaller blocks.",
    }
    return [Finding("wont-launch", definition, f"the kernel will not launch: {reasons[occupancy.limit]}")]
