"""A layout in registers as two grids: the tensor, whose cells hold positions, and the threads that they are in."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from workbench.layouts import Layout
from workbench.views import palettes
from workbench.views.arrangement import Arrangement, Size, arrange, by_block, matrix
from workbench.views.drawing import INK
from workbench.views.grid import CELL_BORDER, Border, Colouring, Digit, Grid, Labelling, coordinate_digits
from workbench.views.packing import Integers

THIN_INK = "#4d4d4d"


class Position(NamedTuple):
    """The digits of an index into the flattened table of a layout in registers."""

    block: Digit
    warp: Digit
    lane: Digit
    register: Digit

    @classmethod
    def of(cls, layout: Layout) -> "Position":
        return cls(*coordinate_digits(layout.sizes))

    @property
    def thread(self) -> Digit:
        """Counted within its block, as threadIdx is."""
        return Digit(self.lane.step, self.warp.radix * self.lane.radix)


def holders(layout: Layout) -> Integers:
    """By [element, copy], the positions that hold each element, in rising order."""
    table = layout.table.ravel()
    elements = math.prod(layout.shape)
    padding = int(np.count_nonzero(table < 0))

    if table.size - padding == elements:
        return layout.first_positions.reshape(elements, 1)
    return np.argsort(table, kind="stable")[padding:].astype(np.int32).reshape(elements, -1)


def tensor_grid(layout: Layout, room: Size, run: int) -> Grid:
    """The tensor, coloured by who holds each element, and arranged for a label on every `run` elements."""
    positions = holders(layout)
    position = Position.of(layout)
    return Grid(
        "Tensor",
        _tensor_arrangement(layout, room, run),
        positions,
        owner_colourings(position),
        [CELL_BORDER, *owner_borders(position)],
        _owner_labellings(layout, positions),
        telling=1,
    )


def _tensor_arrangement(layout: Layout, room: Size, run: int) -> Arrangement:
    """A short slice that has an element for each of its parent's rows stands upright, so that the two line up."""
    length, *others = layout.shape
    if not others and length <= room.height / 8 and layout.parent and layout.parent.dim == 1:
        return matrix(length, 1, "dim 0 ↓")
    return arrange(layout.shape, room, run)


def threads_grid(layout: Layout, room: Size) -> Grid:
    """A cell for each thread, which is also the legend of the tensor's colours."""
    blocks, warps, lanes, registers = layout.sizes
    arrangement = by_block([matrix(warps, lanes, "warp ↓  lane →")], room, blocks)
    first_registers = np.arange(blocks * warps * lanes)[:, np.newaxis] * registers

    position = Position.of(layout)
    colourings = owner_colourings(position) | {"register": Colouring(position.register, palettes.NEUTRAL)}
    borders = [CELL_BORDER._replace(smallest=4), Border(position.warp, INK, 1, 8)]
    return Grid("Threads", arrangement, first_registers, colourings, borders, [Labelling("{}", (position.thread,), 9)])


def owner_colourings(position: Position) -> dict[str, Colouring]:
    """A hue for each warp, counted through the blocks of a cluster, in a shade for each lane."""
    by_warp = palettes.shaded_hues(len(palettes.HUES), position.lane.radix)
    colourings = {
        "warp": Colouring(Digit(position.lane.step), by_warp, stripes=Digit(position.warp.step, len(palettes.HUES))),
        "lane": Colouring(position.lane, palettes.ramp(position.lane.radix)),
        "register": Colouring(position.register, palettes.ramp(min(position.register.radix, palettes.LONGEST_RAMP))),
    }
    if position.block.radix > 1:
        colourings["block"] = Colouring(position.block, palettes.shaded_hues(len(palettes.HUES)))
    return colourings


def owner_borders(position: Position) -> list[Border]:
    """Between threads a hairline, which darkens when they are larger; between warps and blocks, thicker lines."""
    thread, warp = Digit(position.lane.step), Digit(position.warp.step)
    borders = [Border(thread, "#ffffff", 0.5, 5), Border(thread, THIN_INK, 1, 9), Border(warp, INK, 2, 10)]
    if position.block.radix > 1:
        borders.append(Border(position.block, INK, 4, 10))
    return borders


def thread_labellings(position: Position, names: tuple[str, ...]) -> list[Labelling]:
    """ "5" and then "T5"; for a shared element "5+", "T5+" and then all its owners, from `names`."""
    first = "{}+" if names else "{}"
    return [
        Labelling(first, (position.thread,), 9),
        Labelling("T" + first, (position.thread,), 10),
        Labelling("T{}", (position.thread,), 10, names),
    ]


def _owner_labellings(layout: Layout, positions: Integers) -> list[Labelling]:
    """Warps, then threads, then registers."""
    position = Position.of(layout)
    in_blocks, warps, threads = (
        sharers(positions[:, 0], positions.__getitem__, digit)
        for digit in [position.block, position.warp, position.thread]
    )

    in_one_block = position.block.radix > 1 and not in_blocks
    block, blocks = ("B{} ", (position.block,)) if in_one_block else ("", ())
    vector = Digit(layout.vector) if layout.vector > 1 else None
    return [
        Labelling(block + "W{}", (*blocks, position.warp), 10, warps, named=len(blocks)),
        *thread_labellings(position, threads),
        Labelling(block + "T{}\nr{}", (*blocks, position.thread, position.register), 11, threads, vector, len(blocks)),
    ]


def sharers(first_owners: Integers, owners_of: Callable[[int], Integers], digit: Digit) -> tuple[str, ...]:
    """For each value of the digit in a cell's first owner, its values in all the owners. Empty if they agree."""
    if np.ptp(digit.of(owners_of(0))) == 0:
        return ()

    names = [""] * digit.radix
    for first, cell in zip(*np.unique(digit.of(first_owners), return_index=True), strict=True):
        names[first] = _span_name(np.unique(digit.of(owners_of(cell))).tolist())
    return tuple(names)


def _span_name(numbers: list[int]) -> str:
    """ "0,32", "0–31,64–95", "0,4…28", or failing those "0+15 more"."""
    steps = set(np.diff(numbers).tolist())
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    if len(runs) <= 2 and len(runs[0]) > 2:
        return ",".join(f"{run[0]}–{run[-1]}" for run in runs)
    if len(numbers) <= 4:
        return ",".join(map(str, numbers))
    if len(steps) == 1:
        return f"{numbers[0]},{numbers[1]}…{numbers[-1]}"
    return f"{numbers[0]}+{len(numbers) - 1} more"
