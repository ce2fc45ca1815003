"""A value of the IR, and its layout."""

from dataclasses import dataclass, field
from functools import lru_cache

from workbench.errors import WorkbenchError
from workbench.layouts import Layout, layout


@dataclass(frozen=True)
class Value:
    """A result of one operation, a variable that a loop carries, or an argument, whose `op` is "argument"."""

    name: str
    op: str
    line: int | None
    """Its line in the kernel's file or cell. A constant that the compiler pooled has none."""
    ir_line: int
    shape: tuple[int, ...]
    dtype: str
    encoding: str = field(default="", repr=False)
    """Text that `wb.layout` reads, the same for values that share a layout. Empty where there is none."""

    @property
    def layout(self) -> Layout | None:
        """Who holds each element. A scalar has none, since every thread holds it. Nor has a value with a `problem`."""
        return read_layout(self.encoding, self.shape)[0]

    @property
    def problem(self) -> str:
        """Why the encoding cannot be drawn. Empty if it can, or if there is none."""
        return read_layout(self.encoding, self.shape)[1]

    @property
    def type_text(self) -> str:
        return " × ".join([*map(str, self.shape), self.dtype])

    @property
    def title(self) -> str:
        return f"{self.name}  {self.type_text}"


@lru_cache(maxsize=128)
def read_layout(encoding: str, shape: tuple[int, ...]) -> tuple[Layout | None, str]:
    if not encoding:
        return None, ""
    try:
        # A type has its own shape, and for a slice of a buffer that of the whole allocation.
        return layout(encoding, None if encoding.startswith("!") else shape), ""
    except WorkbenchError as error:
        return None, str(error)
