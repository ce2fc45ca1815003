"""The one model of a layout: a table from hardware position to element."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import lcm, prod
from typing import Any, NamedTuple

import numpy as np

from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.layouts import explanation
from workbench.layouts.distributed import Slice
from workbench.layouts.encoding import THREAD_AXES, Encoding, Field, Level, require
from workbench.layouts.limits import MAX_POSITIONS, MAX_RANK, check_limit
from workbench.layouts.linear import Bases, Ints, Table, flat_index
from workbench.layouts.pasted import Spec, read_numbers, read_setting, read_shape, read_spec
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
        require(min(self.shape, default=0) > 0, "shape", self.shape, "hold at least one size, and none below 1")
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

    @cached_property
    def first_positions(self) -> Table:
        """The inverse of `table`: for each element, in the tensor's shape, its lowest index in `table.flat`."""
        positions = np.full(prod(self.shape) + 1, self.table.size, np.int32)  # the spare entry takes the padding
        np.minimum.at(positions, self.table.ravel(), np.arange(self.table.size, dtype=np.int32))
        positions.flags.writeable = False
        return positions[:-1].reshape(self.shape)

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
        if not settings and new_shape == self.shape:
            return self
        return Layout(self.encoding.replace(settings).reshaped(new_shape), new_shape)

    def owners(self, index: int | Sequence[int]) -> list[Ints]:
        """Every position that holds the element with these coordinates, as indices into `table`."""
        try:
            coordinates = read_numbers(index)
        except TypeError:
            raise WorkbenchError("An index must be whole numbers, one for each dimension, such as (3, 5).") from None

        inside = len(coordinates) == len(self.shape)
        inside = inside and all(0 <= at < size for at, size in zip(coordinates, self.shape, strict=True))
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
    return Layout(encoding, (own_shape or encoding.tile) if shape is None else read_shape(shape))


def layouts_of_one_tensor(first: Any, second: Any, shape: Sequence[int] | str | None) -> tuple[Layout, Layout]:
    """Read two layouts. One that comes without a shape takes the other's; if both do, it covers both tiles."""
    specs = [
        Spec(spec.encoding, spec.shape) if isinstance(spec, Layout) else read_spec(spec) for spec in (first, second)
    ]
    if shape is not None:
        return layout(first, shape), layout(second, shape)

    shapes = [spec.shape for spec in specs if spec.shape]
    if len(set(shapes)) > 1:
        raise WorkbenchError(f"The layouts must have one shape, but they have {by(shapes[0])} and {by(shapes[1])}.")

    shape = shapes[0] if shapes else tuple(map(lcm, *(spec.encoding.tile for spec in specs)))
    return layout(first, shape), layout(second, shape)


def require_registers(given: Layout, purpose: str) -> None:
    if not given.in_registers:
        raise WorkbenchError(f"{purpose} needs a layout of registers, but {given.kind} lays out memory.")
