"""A Mosaic tiling one level at a time: each level's grid is one piece of the level before, cut up."""

import math
from typing import NamedTuple

import numpy as np

from workbench.layouts import Layout, Level
from workbench.layouts.linear import Ints
from workbench.layouts.wording import by
from workbench.views import palettes
from workbench.views.arrangement import Size, arrange
from workbench.views.drawing import INK, Drawing, paragraph, side_by_side, stacked
from workbench.views.grid import CELL_BORDER, Border, Colouring, Digit, Grid, Labelling
from workbench.views.grid_drawing import grid_drawing
from workbench.views.layout_grids import Position, owner_colourings
from workbench.views.packing import Integers

PIECE = Digit(1)
ROLE_LETTERS = {"warp": "W", "lane": "L", "register": "r", "vector": "r"}
HEIGHT = 240
GAP = 20
SMALLEST_PIECE = 5


class DrawnLevel(NamedTuple):
    name: str
    words: str
    grid: Grid


def tiling_levels(layout: Layout, room: Size) -> list[DrawnLevel]:
    """The levels that cut anything, numbered as `explain` numbers them."""
    outers = [layout.shape, *(level.extent for level in layout.levels)]
    return [
        DrawnLevel(f"Level {number}", level.words, _level_grid(layout, level, outer, room))
        for number, (level, outer) in enumerate(zip(layout.levels, outers, strict=False), start=1)
        if math.prod(level.counts) > 1
    ]


def tiling_drawing(layout: Layout, width: float) -> Drawing:
    """The levels from left to right."""
    cutting = sum(math.prod(level.counts) > 1 for level in layout.levels)
    room = Size((width + GAP) / max(cutting, 3) - GAP, HEIGHT)
    levels = tiling_levels(layout, room)

    pictures = [
        stacked(paragraph(level.name, room.width, 14, bold=True), grid_drawing(level.grid, "owner", room))
        for level in levels
    ]
    words = [paragraph(level.words, room.width) for level in levels]
    return stacked(side_by_side(*pictures, gap=GAP), side_by_side(*words, gap=GAP), gap=4)


def _level_grid(layout: Layout, level: Level, outer: Ints, room: Size) -> Grid:
    pieces = np.arange(math.prod(level.counts), dtype=np.int32).reshape(level.counts)
    for dim, size in enumerate(level.extent):
        pieces = pieces.repeat(size, axis=dim)

    corners = tuple(slice(0, stop, step) for stop, step in zip(outer, level.extent, strict=True))
    positions = layout.first_positions[corners].ravel()
    grid = Grid(
        by(outer),
        arrange(outer, room, run=level.extent[-1]),
        pieces.reshape(-1, 1),
        {"owner": Colouring(PIECE, _piece_colours(layout, level, positions))},
        [CELL_BORDER, Border(PIECE, INK, 1.5, 5)],
        [Labelling("{}", (PIECE,), 9, _piece_names(layout, level, positions))],
    )

    piece = grid.patch(PIECE)
    grid.opening = Size(SMALLEST_PIECE / piece.columns, SMALLEST_PIECE / piece.rows)
    return grid


def _piece_colours(layout: Layout, level: Level, positions: Integers) -> palettes.Palette:
    """The colours of the threads where a level deals pieces out to threads, else a ramp through the registers."""
    if "lane" in level.roles:
        by_warp = owner_colourings(Position.of(layout))["warp"]
        return by_warp.palette[by_warp.digit.of(positions)]
    if "warp" in level.roles:
        return palettes.shaded_hues(len(palettes.HUES))[Position.of(layout).warp.of(positions)]
    return palettes.ramp(len(positions))


def _piece_names(layout: Layout, level: Level, positions: Integers) -> tuple[str, ...]:
    """Where each piece begins, such as "W2" or "L5 r1", in the roles that tell this level's pieces apart."""
    position = Position.of(layout)
    digits = {"W": position.warp, "L": position.lane, "r": position.register}
    letters = {ROLE_LETTERS[role] for role in level.roles if role}

    parts = [
        [f"{letter}{value}" for value in digit.of(positions)] for letter, digit in digits.items() if letter in letters
    ]
    return tuple(" ".join(name) for name in zip(*parts, strict=True))
