"""A layout in registers as two grids: the tensor, whose cells hold positions, and the threads that they are in."""

import math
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
    """The inverse of the table: by [element, copy], the positions that hold each element, in rising order."""
    table = layout.table.ravel()
    elements = math.prod(layout.shape)
    padding = int(np.count_nonzero(table < 0))

    if table.size - padding > elements:
        return np.argsort(table, kind="stable")[padding:].astype(np.int32).reshape(elements, -1)

    # Padding is -1, so it lands in a spare entry at the end.
    positions = np.empty(elements + 1, np.int32)
    positions[table] = np.arange(table.size, dtype=np.int32)
    return positions[:-1, np.newaxis]


def tensor_grid(layout: Layout, room: Size) -> Grid:
    """The tensor of a layout in registers, coloured by who holds each element."""
    positions = holders(layout)
    arrangement = arrange(layout.shape, room, run=layout.vector)
    return owners_grid("Tensor", arrangement, layout, positions)


def owners_grid(name: str, arrangement: Arrangement, layout: Layout, positions: Integers) -> Grid:
    """Cells that each hold some of the layout's positions."""
    position = Position.of(layout)
    borders = [
        CELL_BORDER,
        Border(Digit(position.lane.step), THIN_INK, 1, 6),
        Border(Digit(position.warp.step), INK, 2, 10),
    ]
    if position.block.radix > 1:
        borders.append(Border(position.block, INK, 4, 10))

    labellings = _owner_labellings(layout, positions)
    return Grid(name, arrangement, positions, _owner_colourings(position), borders, labellings, telling=1)


def threads_grid(layout: Layout, room: Size) -> Grid:
    """A cell for each thread, which is also the legend of the tensor's colours."""
    blocks, warps, lanes, registers = layout.sizes
    arrangement = by_block([matrix(warps, lanes, "warp ↓  lane →")], room, blocks)
    first_registers = np.arange(blocks * warps * lanes)[:, np.newaxis] * registers

    position = Position.of(layout)
    colourings = _owner_colourings(position) | {"register": Colouring(position.register, palettes.NEUTRAL)}
    borders = [CELL_BORDER._replace(smallest=4), Border(position.warp, INK, 1, 8)]
    return Grid("Threads", arrangement, first_registers, colourings, borders, [Labelling("{}", (position.thread,), 9)])


def _owner_colourings(position: Position) -> dict[str, Colouring]:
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


def _owner_labellings(layout: Layout, positions: Integers) -> list[Labelling]:
    """Warps, then threads, then registers. A shared element names its first owner and a +, then every owner."""
    position = Position.of(layout)
    warps = _sharers(positions, position.warp)
    threads = _sharers(positions, position.thread)
    first_thread = "{}+" if threads else "{}"

    blocks = _sharers(positions, position.block)
    block_digits = (position.block,) if position.block.radix > 1 and not blocks else ()
    block = "B{} " * len(block_digits)

    vector = Digit(layout.vector) if layout.vector > 1 else None
    return [
        Labelling(block + "W{}", (*block_digits, position.warp), 10, warps),
        Labelling(first_thread, (position.thread,), 9),
        Labelling("T" + first_thread, (position.thread,), 10),
        Labelling(block + "T{}", (*block_digits, position.thread), 10, threads),
        Labelling(block + "r{}\nT{}", (*block_digits, position.register, position.thread), 11, threads, vector, 3),
    ]


def _sharers(positions: Integers, digit: Digit) -> tuple[str, ...]:
    """For each value of the digit in an element's first owner, its values in all the owners. Empty if they agree."""
    if np.ptp(digit.of(positions[0])) == 0:
        return ()

    names = [""] * digit.radix
    for first, element in zip(*np.unique(digit.of(positions[:, 0]), return_index=True), strict=True):
        names[first] = _span(np.unique(digit.of(positions[element])).tolist())
    return tuple(names)


def _span(numbers: list[int]) -> str:
    """ "0,32", "0–31", "0,4…28", or failing those "0+15 more"."""
    steps = set(np.diff(numbers).tolist())
    if len(numbers) > 2 and steps == {1}:
        return f"{numbers[0]}–{numbers[-1]}"
    if len(numbers) <= 4:
        return ",".join(map(str, numbers))
    if len(steps) == 1:
        return f"{numbers[0]},{numbers[1]}…{numbers[-1]}"
    return f"{numbers[0]}+{len(numbers) - 1} more"
