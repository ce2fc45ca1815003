"""A grid as a static picture."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.views.arrangement import WIDEST, Size
from workbench.views.drawing import FAINT_INK, INK, Drawing, stacked, text_width
from workbench.views.grid import BLANK, LARGEST_FONT, Border, Colouring, Grid, Labelling, Patch
from workbench.views.packing import Integers

CAPTION_HEIGHT = 22
TICK_HEIGHT = 16
TICK_FONT = 11

FINEST_CELL = 1.5
"""Smaller cells than this would blur into false patterns."""

CORNER_HEIGHT = 220
EMPTY_GREY = 238


class Marks(NamedTuple):
    """Cells that stand out: with all others faded, or with a ring round them."""

    lit: Integers | None = None
    ringed: Integers | None = None


NO_MARKS = Marks()


def labelled_drawing(grid: Grid, colour_by: str, room: Size) -> Drawing:
    """The whole grid if it can be made out, and its corner enlarged if the whole has no room for labels."""
    cell = cell_to_fit(grid, room)
    needed = grid.smallest_cell(grid.labellings[grid.telling])

    parts = []
    if min(cell) >= FINEST_CELL and cell.width >= grid.arrangement.narrowest_cell:
        parts.append(grid_drawing(grid, colour_by, room, cell))
    if not parts or cell.width < needed.width or cell.height < needed.height:
        enlarged = _at_least(grid, room, Size(max(1.25 * needed.width, 6), max(1.25 * needed.height, 6)))
        corner = Size(room.width, min(room.height, CORNER_HEIGHT)) if parts else room
        parts.append(grid_drawing(grid, colour_by, corner, enlarged))
    return stacked(*parts, gap=10)


def cell_to_fit(grid: Grid, room: Size) -> Size:
    return grid.arrangement.cell_to_fit(Size(room.width - _gutter(grid), room.height))


def grid_drawing(grid: Grid, colour_by: str, room: Size, cell: Size | None = None, marks: Marks = NO_MARKS) -> Drawing:
    """As much of the grid as fits in `room`, under its caption and column numbers."""
    part = Part(grid, room, cell)
    return stacked(part.heading(), part.body(colour_by, marks))


class Part:
    """The slices, rows and columns of a grid that fit in some room."""

    def __init__(self, grid: Grid, room: Size, cell: Size | None = None) -> None:
        self.grid = grid
        self.width = room.width
        self.cell = cell = cell or _at_least(grid, room, grid.opening_cell)

        shown, gap, gutter = grid.arrangement, grid.arrangement.gap, _gutter(grid)
        across, self.columns = _fitting(
            room.width - gutter + gap.width, cell.width, gap.width, shown.columns, shown.across
        )
        down, self.rows = _fitting(room.height, cell.height, gap.height, shown.rows, shown.down)

        self.whole = (across, down, self.columns, self.rows) == (shown.across, shown.down, shown.columns, shown.rows)
        self.lefts = [gutter + place * (self.columns * cell.width + gap.width) for place in range(across)]
        self.tops = [gap.height + place * (self.rows * cell.height + gap.height) for place in range(down)]

    def heading(self) -> Drawing:
        numbers = Drawing(self.width, TICK_HEIGHT)
        for left in self.lefts:
            for column in _ticks(self.columns, self.cell.width, 30):
                x = left + (column + 0.5) * self.cell.width
                numbers.text(
                    x,
                    TICK_HEIGHT / 2,
                    str(column + self.grid.arrangement.first_column),
                    TICK_FONT,
                    FAINT_INK,
                    anchor="middle",
                )

        text = self.grid.caption if self.whole else f"{self.grid.caption}   (part)"
        return stacked(caption(text, self.width), numbers)

    def body(self, colour_by: str, marks: Marks) -> Drawing:
        grid, shown = self.grid, self.grid.arrangement
        drawing = Drawing(self.width, self.tops[-1] + self.rows * self.cell.height + 2)

        for band, top in enumerate(self.tops):
            for row in _ticks(self.rows, self.cell.height, 12 if self.cell.height >= 12 else 20):
                y = top + (row + 0.5) * self.cell.height
                drawing.text(self.lefts[0] - 5, y, str(shown.row_number(row)), TICK_FONT, FAINT_INK, anchor="end")

            for number, left in zip(range(band * shown.across, shown.slices), self.lefts, strict=False):
                cells = grid.cells_at(number, np.arange(self.rows), np.arange(self.columns))
                drawing.place(Slice(grid, cells, self.cell).drawing(grid.colourings[colour_by], marks), left, top)
                if shown.slice_shape:
                    name = shown.slice_name.format(*np.unravel_index(number, shown.slice_shape))
                    drawing.text(left, top - 9, name, TICK_FONT, INK, mono=True)
        return drawing


def caption(text: str, width: float) -> Drawing:
    drawing = Drawing(width, CAPTION_HEIGHT)
    drawing.text(0, CAPTION_HEIGHT / 2, text, fill=FAINT_INK)
    return drawing


@dataclass
class Slice:
    """The part of one slice that is drawn."""

    grid: Grid
    cells: Integers
    cell: Size

    def drawing(self, colouring: Colouring, marks: Marks) -> Drawing:
        rows, columns = self.cells.shape
        drawing = Drawing(columns * self.cell.width, rows * self.cell.height)
        self.fill(drawing, colouring, marks.lit)

        for border in self.grid.borders:
            if min(self.size_of(self.grid.patch(border.digit))) >= border.smallest:
                self.rule(drawing, border)

        for labelling in reversed(self.grid.labellings):
            needed = self.grid.smallest_cell(labelling)
            scale = min(self.cell.width / needed.width, self.cell.height / needed.height)
            if scale >= 1:
                self.label(
                    drawing, labelling, min(LARGEST_FONT, math.floor(scale * labelling.smallest_font)), marks.lit
                )
                break

        drawing.rect(0, 0, drawing.width, drawing.height, stroke=INK)
        for cells, thickness in [(marks.lit, 1), (marks.ringed, 2.5)]:
            if cells is not None:
                self.ring(drawing, cells, thickness)
        return drawing

    def ring(self, drawing: Drawing, cells: Integers, thickness: float) -> None:
        width, height = self.cell
        for row, start, stop in _runs(np.isin(self.cells, cells)):
            drawing.rect(start * width, row * height, (stop - start) * width, height, stroke=INK, thickness=thickness)

    def fill(self, drawing: Drawing, colouring: Colouring, lit: Integers | None) -> None:
        values = np.stack([self.grid.read(colouring.digit, self.cells, copy) for copy in self.grid.stripes(colouring)])
        colours = colouring.palette[values % len(colouring.palette)]
        colours[values == BLANK] = EMPTY_GREY
        if lit is not None:
            faded = ~np.isin(self.cells, lit)
            colours[:, faded] = 255 - (255 - colours[:, faded]) // 3
        drawing.cells(0, 0, drawing.width, drawing.height, colours)

    def rule(self, drawing: Drawing, border: Border) -> None:
        values = self.grid.read(border.digit, self.cells)
        width, height = self.cell
        for row, start, stop in _runs(values[1:] != values[:-1]):
            y = (row + 1) * height
            drawing.line(start * width, y, stop * width, y, border.colour, border.thickness)
        for column, start, stop in _runs((values[:, 1:] != values[:, :-1]).T):
            x = (column + 1) * width
            drawing.line(x, start * height, x, stop * height, border.colour, border.thickness)

    def label(self, drawing: Drawing, labelling: Labelling, size: float, lit: Integers | None) -> None:
        if labelling.outlined:
            for _, x, y, box in self.patches(self.grid.patch(labelling.outlined)):
                drawing.rect(x + 2.5, y + 2.5, box.width - 5, box.height - 5, stroke=INK)

        values = np.stack([self.grid.read(digit, self.cells) for digit in labelling.digits], axis=-1)
        dark = np.isin(self.cells, self.cells if lit is None else lit)
        for corner, x, y, box in self.patches(self.grid.patch(*labelling.digits)):
            if values[corner][0] == BLANK:
                continue
            lines = labelling.label(values[corner].tolist()).split("\n")
            for number, line in enumerate(lines):
                middle = y + box.height / 2 + (number - (len(lines) - 1) / 2) * 1.1 * size
                ink = INK if dark[corner] else "#aaaaaa"
                drawing.text(x + box.width / 2, middle, line, size, ink, mono=True, anchor="middle")

    def patches(self, patch: Patch) -> Iterator[tuple[tuple[int, int], float, float, Size]]:
        """The first cell, left edge, top edge and size of each patch that is drawn whole."""
        rows, columns = self.cells.shape
        box = self.size_of(patch)
        for row in range(0, rows - patch.rows + 1, patch.rows):
            for column in range(0, columns - patch.columns + 1, patch.columns):
                yield (row, column), column * self.cell.width, row * self.cell.height, box

    def size_of(self, patch: Patch) -> Size:
        return Size(patch.columns * self.cell.width, patch.rows * self.cell.height)


def _at_least(grid: Grid, room: Size, smallest: Size) -> Size:
    """A cell no smaller than `smallest`, and wider if there is width to spare."""
    height = max(cell_to_fit(grid, room).height, smallest.height)
    spare = cell_to_fit(grid, Size(room.width, math.inf)).width
    return Size(max(min(spare, WIDEST * height), smallest.width, grid.arrangement.narrowest_cell), height)


def _runs(flags: NDArray[np.bool_]) -> Iterator[tuple[int, int, int]]:
    """The row, start and stop of each run of true flags."""
    rows, edges = np.nonzero(np.diff(flags, axis=1, prepend=False, append=False))
    return zip(rows[::2].tolist(), edges[::2].tolist(), edges[1::2].tolist(), strict=True)


def _fitting(room: float, cell: float, gap: float, cells: int, slices: int) -> tuple[int, int]:
    """How many slices fit along one direction, and how many cells of each. A cut falls on a round number."""
    slack = 1e-6
    whole_slices = min(slices, math.floor(room / (cells * cell + gap) + slack))
    if whole_slices:
        return whole_slices, cells

    fitting = max(1, math.floor((room - gap) / cell))
    return 1, fitting - fitting % 8 if fitting > 8 else fitting


def _ticks(count: int, cell: float, spacing: float) -> range:
    """Every power-of-two-th cell, as densely as `spacing` pixels allow."""
    return range(0, count, 1 << max(0, math.ceil(math.log2(spacing / cell))))


def _gutter(grid: Grid) -> float:
    return text_width(str(grid.arrangement.row_number(grid.arrangement.rows - 1)), TICK_FONT) + 8
