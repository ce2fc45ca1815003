"""A value of the IR, and its layout."""

from dataclasses import dataclass, field
from functools import lru_cache

from workbench.layouts import Layout, layout


@dataclass(frozen=True)
class Value:
    """A result of one operation, or a variable that a loop carries."""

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
        """Who holds each element. A scalar has none, since every thread holds it."""
        return _layout_of(self.encoding, self.shape) if self.encoding else None

    @property
    def title(self) -> str:
        return f"{self.name}  {' × '.join([*map(str, self.shape), self.dtype])}"


@lru_cache(maxsize=64)
def _layout_of(encoding: str, shape: tuple[int, ...]) -> Layout:
    # A type has its own shape, and for a slice of a buffer that of the whole allocation.
    return layout(encoding, None if encoding.startswith("!ttg.memdesc") else shape)
