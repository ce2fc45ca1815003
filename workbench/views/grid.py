"""A grid of cells that each hold a number, with the rules that turn those numbers into colours, borders and labels.

Every picture of a layout is such a grid. grid_drawing.py draws one as a static picture and grid_view.js draws it
live, and neither knows what the numbers mean.
"""

import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.views import arrangement
from workbench.views.arrangement import Arrangement, Size
from workbench.views.base import State
from workbench.views.packing import Integers, packed
from workbench.views.palettes import Palette

BLANK = -1
MOST_STRIPES = 8
LARGEST_FONT = 15
OUTLINE_MARGINS = 6
SMALLEST_OPENING = Size(2, 3)


class Digit(NamedTuple):
    """`number // step % radix`: how a warp, a lane or a coordinate is read from a flat index."""

    step: int
    radix: int = 2**29
    of_index: bool = False
    """Read it from the cell's own index, not from the number that the cell holds."""

    def of(self, numbers: Integers) -> Integers:
        # NumPy vectorises division by a scalar but not the remainder, which is several times slower.
        quotients = numbers // self.step
        return quotients - quotients // self.radix * self.radix


class Colouring(NamedTuple):
    """A cell's colour is its digit's in the palette, which repeats if it is too short."""

    digit: Digit
    palette: Palette
    stripes: Digit | None = None
    """A cell with several numbers gets a stripe for each different value of this digit, or else of `digit`."""


class Border(NamedTuple):
    """A line between neighbours whose digit differs, drawn once their patches are `smallest` pixels each way."""

    digit: Digit
    colour: str
    thickness: float
    smallest: float


class Labelling(NamedTuple):
    """One level of detail: a label on each patch of cells whose digits agree."""

    template: str
    """With a {} for each digit. It may have several lines."""
    digits: tuple[Digit, ...]
    smallest_font: float = 10
    names: tuple[str, ...] = ()
    """If given, the name that stands for each value of the digit `named`."""
    outlined: Digit | None = None
    """At this level, cells that agree in this digit are outlined together."""
    named: int = 0

    def label(self, values: list[int]) -> str:
        words = [self.names[value] if self.names and at == self.named else value for at, value in enumerate(values)]
        return self.template.format(*words)


class Patch(NamedTuple):
    """The largest rectangle that tiles every slice so that a digit is constant on each tile."""

    rows: int
    columns: int


CELL_BORDER = Border(Digit(1, of_index=True), "#ffffff", 0.5, 7)


@dataclass
class Grid:
    name: str
    arrangement: Arrangement
    numbers: Integers
    """By [cell, copy]. Borders and labels follow the first copy. A cell that holds BLANK is left empty."""
    colourings: dict[str, Colouring]
    borders: list[Border] = field(default_factory=lambda: [CELL_BORDER])
    labellings: list[Labelling] = field(default_factory=list)
    """From coarse to fine. The finest that fits is drawn."""
    telling: int = 0
    """Which labelling is worth zooming in for."""
    opening: Size = SMALLEST_OPENING
    """The smallest cell to open with. A grid that does not fit at that size opens on its corner."""
    rows_apart: bool = False
    """Keeps every label within one row."""
    _patches: dict[Digit, Patch] = field(default_factory=dict)

    @property
    def caption(self) -> str:
        return f"{self.name}   {self.arrangement.directions}"

    @property
    def opening_cell(self) -> Size:
        """`opening`, enlarged until the slices are as wide as their names."""
        narrowest = self.arrangement.narrowest_cell
        return Size(max(self.opening.width, narrowest), max(self.opening.height, narrowest / arrangement.TALLEST))

    def read(self, digit: Digit, cells: Integers, copy: int = 0) -> Integers:
        """The digit of each of these cells, or BLANK for an empty cell or one past the end of a wrapped row."""
        numbers = self.numbers[cells, copy]
        values = digit.of(cells if digit.of_index else numbers)
        return np.where((cells == BLANK) | (numbers == BLANK), BLANK, values)

    def cells_at(self, slice_: int, rows: Integers, columns: Integers) -> Integers:
        within = np.add.outer(rows * self.arrangement.columns, columns)
        return np.where(within < self.arrangement.length, slice_ * self.arrangement.length + within, BLANK)

    def stripes(self, colouring: Colouring) -> list[int]:
        """The copies whose colours a cell shows."""
        digit = colouring.stripes or colouring.digit
        if digit.of_index:
            return [0]

        _, copies = np.unique(digit.of(self.numbers[0]), return_index=True)
        return [int(copy) for copy in copies[:: math.ceil(len(copies) / MOST_STRIPES)]]

    def patch(self, *digits: Digit) -> Patch:
        for digit in digits:
            if digit not in self._patches:
                self._patches[digit] = self._find_patch(digit)

        rows, columns = zip(*(self._patches[digit] for digit in digits), strict=True)
        return Patch(math.gcd(*rows), math.gcd(*columns))

    def smallest_cell(self, labelling: Labelling) -> Size:
        """The cell at which these labels begin to fit."""
        largest = [min(digit.radix - 1, self._largest(digit) // digit.step) for digit in labelling.digits]
        if labelling.names:
            largest[labelling.named] = int(np.argmax([len(name) for name in labelling.names]))
        lines = labelling.label(largest).split("\n")

        patch = self.patch(*labelling.digits)
        width = labelling.smallest_font * (0.61 * max(map(len, lines)) + 0.35)
        height = labelling.smallest_font * 1.1 * len(lines)
        margins = OUTLINE_MARGINS if labelling.outlined else 0
        return Size((width + margins) / patch.columns, (height + margins) / patch.rows)

    def state(self) -> State:
        """What grid_view.js takes."""
        return {
            "caption": self.caption,
            "arrangement": asdict(self.arrangement)
            | {"slices": self.arrangement.slices, "name_width": self.arrangement.name_width},
            "spacing": {
                "gap": self.arrangement.gap._asdict(),
                "largestCell": arrangement.LARGEST_CELL._asdict(),
                "widest": arrangement.WIDEST,
                "tallest": arrangement.TALLEST,
                "largestFont": LARGEST_FONT,
            },
            "numbers": packed(self.numbers),
            "copies": self.numbers.shape[1],
            "colourings": {name: self._colouring_state(colouring) for name, colouring in self.colourings.items()},
            "borders": [border._asdict() | {"patch": self.patch(border.digit)} for border in self.borders],
            "labellings": [self._labelling_state(labelling) for labelling in self.labellings],
            "telling": self.telling,
            "opening": self.opening_cell._asdict(),
        }

    def _colouring_state(self, colouring: Colouring) -> State:
        return {"digit": colouring.digit, "palette": colouring.palette.tobytes(), "stripes": self.stripes(colouring)}

    def _labelling_state(self, labelling: Labelling) -> State:
        return labelling._asdict() | {
            "patch": self.patch(*labelling.digits),
            "outlined": labelling.outlined and self.patch(labelling.outlined),
            "smallest_cell": self.smallest_cell(labelling)._asdict(),
        }

    def _largest(self, digit: Digit) -> int:
        return len(self.numbers) - 1 if digit.of_index else self._largest_number

    @cached_property
    def _largest_number(self) -> int:
        return int(self.numbers[:, 0].max())

    def _find_patch(self, digit: Digit) -> Patch:
        shown = self.arrangement
        if digit.of_index or shown.length < shown.rows * shown.columns:
            return Patch(1, 1)

        values = digit.of(self.numbers[:, 0]).reshape(shown.slices, shown.rows, shown.columns)
        row_changes = np.flatnonzero((values[:, 1:] != values[:, :-1]).any(axis=(0, 2))) + 1
        column_changes = np.flatnonzero((values[:, :, 1:] != values[:, :, :-1]).any(axis=(0, 1))) + 1

        # The rows of a wrapped vector are not neighbours in the tensor, so no patch spans them.
        rows = 1 if shown.wrapped or self.rows_apart else math.gcd(shown.rows, *row_changes)
        return Patch(rows, math.gcd(shown.columns, *column_changes))


def coordinate_digits(shape: tuple[int, ...]) -> tuple[Digit, ...]:
    """The digits that read coordinates from a row-major index."""
    return tuple(Digit(math.prod(shape[dim + 1 :]), size) for dim, size in enumerate(shape))
