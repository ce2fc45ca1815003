"""How an array of any rank is laid out flat: as slices of rows and columns, with a long row wrapped."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from workbench.layouts.linear import Ints


class Size(NamedTuple):
    """In CSS pixels."""

    width: float
    height: float


GAP = Size(14, 22)
"""Between slices. A slice's name goes in the gap above it."""

NAME_CHARACTER = 7

LARGEST_CELL = Size(72, 40)
WIDEST, TALLEST = 4, 2.5
"""How many times as wide as it is high a cell may be drawn, and the reverse."""

LABEL = Size(30, 14)
"""What a comfortable thread number takes."""

LONGEST_ROW = 32
"""A vector that is no longer than this is never wrapped."""


@dataclass(frozen=True)
class Arrangement:
    """Cell `slice * length + row * columns + column` is the array's entry with that row-major index."""

    rows: int
    columns: int
    length: int
    """The cells in a slice: fewer than rows × columns when a wrapped row ends early."""
    directions: str
    """What runs down and across, in words."""
    wrapped: bool = False
    """If so the rows are pieces of one long row, and each is numbered by its first cell."""
    slice_shape: Ints = ()
    slice_name: str = ""
    """A template with a {} for each of a slice's coordinates."""
    across: int = 1
    """How many slices lie side by side."""
    row_numbers: Ints = ()
    """For a window on something larger: what each row is numbered, and the first column."""
    first_column: int = 0

    def row_number(self, row: int) -> int:
        return self.row_numbers[row] if self.row_numbers else row * (self.columns if self.wrapped else 1)

    @property
    def slices(self) -> int:
        return math.prod(self.slice_shape)

    @property
    def down(self) -> int:
        return math.ceil(self.slices / self.across)

    @property
    def gap(self) -> Size:
        return GAP if self.slice_shape else Size(0, 0)

    @property
    def name_width(self) -> float:
        """What the longest name of a slice takes."""
        return NAME_CHARACTER * len(self.slice_name.format(*self.slice_shape)) if self.slice_shape else 0

    @property
    def narrowest_cell(self) -> float:
        """With narrower cells the names of slices would run into one another."""
        return (self.name_width - self.gap.width) / self.columns

    def cell_to_fit(self, room: Size) -> Size:
        """The largest cell at which everything fits in `room`. It is negative if the gaps alone do not fit."""
        width = (room.width - (self.across - 1) * self.gap.width) / (self.across * self.columns)
        height = (room.height - self.down * self.gap.height) / (self.down * self.rows)
        return Size(min(width, LARGEST_CELL.width, WIDEST * height), min(height, LARGEST_CELL.height, TALLEST * width))


def arrange(shape: Ints, room: Size, run: int = 1) -> Arrangement:
    """The arrangement of a tensor that best fills `room`, with space for a label on every `run` cells of a row."""
    long_dims = [dim for dim, size in enumerate(shape) if size > 1] or [len(shape) - 1]
    last = long_dims[-1]

    if len(shape) == 2 and max(shape) <= LONGEST_ROW:
        return matrix(shape[0], shape[1], "dim 0 ↓  dim 1 →")

    if len(long_dims) == 1 or shape[last] >= 64 * shape[long_dims[-2]]:
        drawn = [last]
        options = wrappings(shape[last], f"dim {last}")
    else:
        drawn = long_dims[-2:]
        options = [matrix(shape[drawn[0]], shape[last], f"dim {drawn[0]} ↓  dim {last} →")]

    marks = [":" if dim in drawn else "{}" if size > 1 else "0" for dim, size in enumerate(shape)]
    slice_shape = tuple(shape[dim] for dim in long_dims if dim not in drawn)
    return best_of(options, room, slice_shape, f"[{', '.join(marks)}]", run)


def matrix(rows: int, columns: int, directions: str) -> Arrangement:
    return Arrangement(rows, columns, rows * columns, directions)


def wrapped(length: int, columns: int, name: str) -> Arrangement:
    if length <= columns:
        return matrix(1, length, f"{name} →")
    return Arrangement(math.ceil(length / columns), columns, length, f"{name} →  in rows of {columns}", wrapped=True)


def wrappings(length: int, name: str) -> list[Arrangement]:
    return [wrapped(length, columns, name) for columns in _powers_of_two(length) if columns >= min(length, LONGEST_ROW)]


def best_of(options: list[Arrangement], room: Size, slice_shape: Ints, slice_name: str, run: int = 1) -> Arrangement:
    """The option, and the number of its slices side by side, that leaves most room for labels."""
    slices = math.prod(slice_shape)
    candidates = [
        replace(option, slice_shape=slice_shape, slice_name=slice_name, across=min(across, slices))
        for option in options
        for across in _powers_of_two(slices)
    ]

    def legibility(candidate: Arrangement) -> float:
        cell = candidate.cell_to_fit(room)
        if cell.height <= 0:
            return cell.height - candidate.down
        return min(cell.width * min(run, 8) / LABEL.width, cell.height / LABEL.height)

    named = [each for each in candidates if each.across == 1 or each.across * each.name_width <= room.width]
    return max(named, key=legibility)


def by_block(options: list[Arrangement], room: Size, blocks: int) -> Arrangement:
    """A slice for each block of a cluster."""
    return best_of(options, room, (blocks,) if blocks > 1 else (), "block {}")


def _powers_of_two(enough: int) -> list[int]:
    """From 1 to the first that is at least `enough`."""
    return [1 << bit for bit in range((enough - 1).bit_length() + 1)]
