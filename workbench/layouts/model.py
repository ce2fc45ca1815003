"""The one model of a layout: a table from hardware position to element."""

import operator
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any, NamedTuple

import numpy as np

from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.layouts import explanation
from workbench.layouts.distributed import Slice
from workbench.layouts.encoding import THREAD_AXES, Encoding, Field, Level, require
from workbench.layouts.limits import MAX_POSITIONS, MAX_RANK, check_limit
from workbench.layouts.linear import Bases, Ints, Table, flat_index
from workbench.layouts.pasted import read_setting, read_shape, read_spec
from workbench.layouts.wording import by


class Parent(NamedTuple):
    """The layout that a slice was cut from, one tile long in the dimension `dim` that the slice lacks."""

    layout: "Layout"
    dim: int


@dataclass(frozen=True, eq=False, repr=False)
class Layout(Displayable):
    """Which element of a tensor each hardware position holds. Make one with `layout()`.

    Two layouts are equal when their shapes, axes and tables are, however they were written.
    """

    view_name = "layout_view:LayoutView"

    encoding: Encoding
    shape: Ints

    def __post_init__(self) -> None:
        check_limit(len(self.shape), MAX_RANK, "dimensions")
        require(all(size > 0 for size in self.shape), "shape", self.shape, "hold only sizes of 1 or more")
        check_limit(prod(self.shape), MAX_POSITIONS, "elements in a shape")
        check_limit(prod(self.sizes), MAX_POSITIONS, "positions in a layout, counting copies and padding")

    @property
    def kind(self) -> str:
        """The family: "blocked", "slice", "nvidia_mma", "swizzled_shared", "tiled", "xla" and so on."""
        return self.encoding.kind

    @property
    def text(self) -> str:
        """The encoding in today's spelling: `layout(text, shape)` gives this layout back."""
        return self.encoding.text

    @property
    def axes(self) -> tuple[str, ...]:
        """What indexes the table.

        It is ("block", "warp", "lane", "register") for registers, ("offset",) for memory and ("row", "col") for
        tensor memory. The last two gain a leading "block" in a cluster.
        """
        return self.encoding.axes

    @property
    def in_registers(self) -> bool:
        return self.axes == THREAD_AXES

    @cached_property
    def sizes(self) -> Ints:
        """The shape of `table`, known without building it."""
        return self.encoding.sizes(self.shape)

    @cached_property
    def table(self) -> Table:
        """The row-major index of the element at each position, or -1 for padding. Read-only."""
        table = np.ascontiguousarray(self.encoding.table(self.shape))
        table.flags.writeable = False
        return table

    @property
    def bases(self) -> Bases | None:
        """For each axis, the coordinates that each of its bits contributes by XOR; None if not linear."""
        return self.encoding.bases(self.shape)

    @property
    def vector(self) -> int:
        """How many consecutive registers make one vector register (Mosaic) or one contiguous run (Triton)."""
        return self.encoding.vector(self.shape)

    @property
    def levels(self) -> tuple[Level, ...]:
        """A Mosaic tiling one level at a time, outermost first; empty for other layouts."""
        return self.encoding.levels(self.shape)

    @property
    def parent(self) -> Parent | None:
        """A slice's parent layout and the dimension squeezed out of it; None for other layouts."""
        if not isinstance(self.encoding, Slice):
            return None

        parent, dim = self.encoding.parent, self.encoding.dim
        return Parent(Layout(parent, self.encoding.parent_shape(self.shape, parent.tile[dim])), dim)

    @property
    def fields(self) -> list[Field]:
        """The encoding's settings, its parent's included."""
        return self.encoding.fields()

    def replace(self, shape: Sequence[int] | str | None = None, **changes: Any) -> "Layout":
        """A new layout with the shape or some `fields` changed. A value may be given as text."""
        settings = {name: read_setting(name, value) for name, value in changes.items()}
        new_shape = self.shape if shape is None else read_shape(shape)
        return Layout(self.encoding.reshaped(new_shape).replace(settings), new_shape)

    def owners(self, index: int | Sequence[int]) -> list[Ints]:
        """Every position that holds the element with these coordinates, as indices into `table`."""
        try:
            coordinates = tuple(map(operator.index, index if np.iterable(index) else [index]))  # type: ignore[arg-type]
        except TypeError:
            raise WorkbenchError("An index must be whole numbers, one for each dimension, such as (3, 5).") from None

        inside = len(coordinates) == len(self.shape) and all(
            map(operator.contains, map(range, self.shape), coordinates)
        )
        require(inside, "index", coordinates, f"name an element inside the shape {by(self.shape)}")

        positions = np.argwhere(self.table == flat_index(coordinates, self.shape))
        return [tuple(position) for position in positions.tolist()]

    @property
    def summary(self) -> str:
        """One short line, such as "4 elements a thread × 32 lanes × 4 warps, twice"."""
        return explanation.summarise(self)

    def explain(self) -> str:
        """The layout in plain words, with its own numbers, one sentence or two a line."""
        return explanation.explain(self)

    @property
    def checksum(self) -> str:
        """Eight hex digits that change when the table does."""
        return f"{zlib.crc32(self.table.astype('<i4', copy=False).data):08x}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Layout):
            return NotImplemented
        return (self.shape, self.axes) == (other.shape, other.axes) and np.array_equal(self.table, other.table)

    def __hash__(self) -> int:
        return hash((self.shape, self.axes, self.sizes))

    def __repr__(self) -> str:
        return f"<Layout {self.kind} {by(self.shape)}: {self.summary}; table {self.checksum}>"


def layout(spec: Any, shape: Sequence[int] | str | None = None) -> Layout:
    """Read a layout from pasted text, a Gluon or Mosaic object, a Mosaic name or another `Layout`.

    `shape` defaults to the one in the text, or else to one tile of the layout.
    """
    if isinstance(spec, Layout):
        return spec if shape is None else spec.replace(shape)

    encoding, own_shape = read_spec(spec)
    if shape is not None:
        own_shape = read_shape(shape)
    elif own_shape is None:
        own_shape = encoding.tile
    return Layout(encoding.reshaped(own_shape), own_shape)
