"""What a function on `FragmentedArray`s emits, and which of its instructions go into each register of the result.

A `FragmentedArray` is one thread's share of an array: a NumPy array of MLIR values, each a short vector. Mosaic
calls these registers. A method emits its instructions once for each, and all 128 threads run the same code.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.layouts import Layout
from workbench.layouts.mosaic import NAMED, THREADS
from workbench.layouts.wording import by, count
from workbench.lowering.model import Lowering

BOOKKEEPING = re.compile(
    r"\w+\.(?:mlir\.)?(?:constant|undef|poison|bitcast|extract\w*|insert\w*|broadcast|splat|\w+_elements|\w+_cast\w*)"
    r"|vector\.shuffle"
)
"""Operations that only name or repack what a thread already has, and mostly cost no machine instruction."""


class Instruction(NamedTuple):
    op: str
    """The MLIR operation, or for inline assembly the PTX instruction."""
    text: str
    needs: tuple[int, ...]
    """The earlier instructions whose results it uses. A load also needs the stores that it reads, and the barriers."""
    inputs: tuple[str, ...]
    """The arguments' registers that it uses, such as "x[3]"."""
    has_data: bool
    """False for a constant, and for arithmetic on the thread's own index."""

    @property
    def is_work(self) -> bool:
        return self.has_data and not BOOKKEEPING.fullmatch(self.op)

    @property
    def is_load(self) -> bool:
        return self.op.endswith(".load")

    @property
    def is_exchange(self) -> bool:
        """Whether it has its result from other lanes of the warp."""
        return any(word in self.op for word in ("shfl", "redux", "movmatrix", "gpu.shuffle"))


@dataclass(frozen=True)
class Register:
    """One register of the result, and all that goes into it."""

    number: int
    name: str
    """In the IR."""
    instructions: tuple[int, ...]
    """Indices into the function's."""
    inputs: tuple[str, ...]
    crosses: str
    """How far its data comes: "nothing" if from the thread itself, "lane" by shuffles, "warp" through shared memory."""
    counts: Counter[str] = field(compare=False)

    @property
    def origin(self) -> str:
        inputs = self.inputs if len(self.inputs) <= 4 else (*self.inputs[:2], "…", self.inputs[-1])
        return (" ".join(inputs) or "no argument") + ("" if self.crosses == "nothing" else f" across {self.crosses}s")

    def __str__(self) -> str:
        return f"register {self.number} from {self.origin}: {count_text(self.counts)}"


@dataclass(frozen=True, eq=False, repr=False)
class Fragments(Displayable):
    """A function applied to real `FragmentedArray`s. Make one with `fragments()`."""

    view_name = "fragments_view:FragmentsView"

    title: str
    target: str
    layout: Layout
    dtype: str
    result_layout: Layout
    result_dtype: str
    instructions: list[Instruction]
    returned: list[tuple[str, int | str]]
    """Each register of the result: its name, and the instruction that makes it or the argument's register it is."""
    replace: Callable[..., "Fragments"]
    """The same function with another `layout`, `shape`, `dtype` or `target`."""
    lower: Callable[[], Lowering]
    """A kernel that loads the arguments, applies the function and stores the result, to follow down to SASS."""

    @property
    def text(self) -> str:
        """The MLIR, as Mosaic emits it and before any clean-up."""
        return "\n".join(instruction.text for instruction in self.instructions)

    @property
    def counts(self) -> Counter[str]:
        """How often one thread meets each operation, leaving out constants, repacking and index arithmetic."""
        return _counted(self.instructions)

    @cached_property
    def registers(self) -> list[Register]:
        return [self._register(number, name, maker) for number, (name, maker) in enumerate(self.returned)]

    def elements(self, register: int, thread: int = 0) -> list[tuple[int, ...]]:
        """The coordinates of what a register of the result holds in one thread."""
        if register not in range(len(self.returned)) or thread not in range(THREADS):
            raise WorkbenchError(f"Registers run from 0 to {len(self.returned) - 1}, and threads to {THREADS - 1}.")
        held = self.result_layout.table.reshape(THREADS, len(self.returned), -1)[thread, register]
        return [tuple(index) for index in np.transpose(np.unravel_index(held, self.result_layout.shape)).tolist()]

    @property
    def summary(self) -> str:
        given, made = _array_text(self.layout, self.dtype), _array_text(self.result_layout, self.result_dtype)
        return given if given == made else f"{given} → {made}"

    def _register(self, number: int, name: str, maker: int | str) -> Register:
        if isinstance(maker, str):
            return Register(number, name, (), (maker,), "nothing", Counter())

        needed = sorted(_ancestry(self.instructions, maker))
        used = [self.instructions[index] for index in needed]
        inputs = sorted({name for each in used for name in each.inputs}, key=lambda name: (len(name), name))
        reach = [("warp", any(each.is_load for each in used)), ("lane", any(each.is_exchange for each in used))]
        crosses = next((level for level, is_reached in reach if is_reached), "nothing")
        return Register(number, name, tuple(needed), tuple(inputs), crosses, _counted(used))

    def __repr__(self) -> str:
        shown = [*map(str, self.registers[:8]), *["…"] * (len(self.registers) > 8)]
        return "\n".join([self.title, self.summary, f"each thread: {count_text(self.counts)}", *shown])


def count_text(counts: Counter[str]) -> str:
    """As in "2 negf, 4 cos.approx.f32"."""
    short = [f"{number} {re.sub(r'^(arith|nvvm|llvm|gpu|vector|memref)[.]', '', op)}" for op, number in counts.items()]
    return ", ".join(short) or "no instructions"


def layout_name(layout: Layout) -> str:
    """Mosaic's own name for it, if it has one."""
    return next((name for name, known in NAMED.items() if known == layout.encoding), layout.kind)


def register_count(layout: Layout) -> int:
    return 1 if layout.kind == "splat" else layout.sizes[-1] // layout.vector


def _array_text(layout: Layout, dtype: str) -> str:
    registers = f"{count(register_count(layout), 'register')} of {1 if layout.kind == 'splat' else layout.vector}"
    return f"{by(layout.shape)} {dtype} in {layout_name(layout)}, {registers}"


def _counted(instructions: Iterable[Instruction]) -> Counter[str]:
    return Counter(instruction.op for instruction in instructions if instruction.is_work)


def _ancestry(instructions: list[Instruction], last: int) -> set[int]:
    needed = {last}
    for index in range(last, -1, -1):
        if index in needed:
            needed.update(instructions[index].needs)
    return needed
