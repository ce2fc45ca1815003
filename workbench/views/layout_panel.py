"""The panel that shows one layout, the tensor beside the hardware: its state for the browser and its static picture."""

from typing import NamedTuple

import numpy as np

from workbench.layouts import Layout
from workbench.views.arrangement import Size
from workbench.views.base import State
from workbench.views.drawing import FAINT_INK, INK, Drawing, paragraph, side_by_side, stacked, text_width
from workbench.views.grid import Colouring, Grid
from workbench.views.grid_drawing import caption, cell_to_fit, grid_drawing, labelled_drawing
from workbench.views.layout_grids import tensor_grid, threads_grid
from workbench.views.memory_grids import memory_grids
from workbench.views.packing import packed
from workbench.views.palettes import css_colour

USUAL_ROOM = Size(1100, 200)
"""The width of the panel in a notebook, and the height of the tensor in it."""

TALLEST = 360
"""The height that the tensor may grow to when that makes room for thread numbers."""

NARROWEST_BESIDE = 720
"""A narrower panel has the hardware under the tensor. layout_panel.css says the same."""

PAIR_ROOM = Size(528, 260)
"""For each of two panels side by side."""

PAIR_RUN = 4
"""Both of a pair are arranged as if a thread held runs of this length, so that an element has one place in both."""

MARGIN = 10
"""Round a whole picture."""

THREADS_WIDTH = 330
GAP = 24
DRAWN_REGISTERS = 16


class Pane(NamedTuple):
    grid: Grid
    room: Size


def panel_state(layout: Layout, room: Size = USUAL_ROOM) -> State:
    """All that layout_panel.js needs to show the layout in about this much room."""
    tensor, hardware = _panes(layout, room)
    threads_heights = {"lowest": 0, "usual": hardware.room.height, "tallest": 0}
    return {
        "summary": layout.summary,
        "shape": layout.shape,
        "axes": layout.axes,
        "sizes": layout.sizes,
        "vector": layout.vector,
        "table": packed(layout.table) if layout.in_registers else None,
        "tensor": tensor.grid.state(),
        "hardware": hardware.grid.state(),
        "tensor_heights": heights(room),
        "hardware_heights": threads_heights if layout.in_registers else heights(room),
    }


def panel_drawing(layout: Layout, width: float, title: str = "", height: float = USUAL_ROOM.height) -> Drawing:
    """The panel as a static picture with no margin, in which the tensor is about `height` high."""
    tensor, hardware = _panes(layout, Size(width, height))
    colour_by = next(iter(tensor.grid.colourings))
    first = labelled_drawing(tensor.grid, colour_by, _grown(tensor))

    if layout.in_registers:
        second = grid_drawing(hardware.grid, colour_by, hardware.room)
    else:
        second = labelled_drawing(hardware.grid, colour_by, _grown(hardware))

    if width < NARROWEST_BESIDE:
        body = stacked(first, second, gap=6)
    elif layout.in_registers:
        registers = _registers_drawing(layout, tensor.grid.colourings[colour_by], hardware.room.width)
        body = side_by_side(first, stacked(second, registers, gap=6), gap=GAP)
    else:
        body = side_by_side(first, second, gap=GAP)
    return stacked(_heading(title, layout.summary, width), body, gap=2)


def heights(room: Size) -> State:
    """How high grid_view.js may make a tensor."""
    return {"lowest": min(room.height, USUAL_ROOM.height), "usual": room.height, "tallest": TALLEST}


def _heading(title: str, summary: str, width: float) -> Drawing:
    """A bold title with a summary after it, or under it in a narrow panel."""
    bold = paragraph(title, width, 14, bold=True)
    bold.width = text_width(title, 14, bold=True) + 16 if title else 0

    if width >= NARROWEST_BESIDE and bold.width + text_width(summary, 14) <= width:
        return side_by_side(bold, paragraph(summary, width - bold.width, 14))
    return stacked(paragraph(title, width, 14, bold=True), paragraph(summary, width, 14))


def _panes(layout: Layout, room: Size) -> tuple[Pane, Pane]:
    beside = room.width >= NARROWEST_BESIDE
    if not layout.in_registers:
        half = Size((room.width - GAP) / 2, room.height) if beside else room
        tensor, memory = memory_grids(layout, half)
        return Pane(tensor, half), Pane(memory, half)

    tensor_room = Size(room.width - GAP - THREADS_WIDTH, room.height) if beside else room
    threads_room = Size(THREADS_WIDTH if beside else room.width, threads_height(layout, room.height))
    tensor = tensor_grid(layout, tensor_room, layout.vector if beside else PAIR_RUN)
    return Pane(tensor, tensor_room), Pane(threads_grid(layout, threads_room), threads_room)


def threads_height(layout: Layout, tensor_height: float) -> float:
    blocks, warps, *_ = layout.sizes
    return min(blocks * (18 * warps + 22 * (blocks > 1)), 0.7 * tensor_height)


def _grown(pane: Pane) -> Size:
    """The pane's room, made taller if that is enough to fit its labels."""
    needed = pane.grid.smallest_cell(pane.grid.labellings[pane.grid.telling])
    for room in [pane.room, Size(pane.room.width, max(pane.room.height, TALLEST))]:
        cell = cell_to_fit(pane.grid, room)
        if cell.width >= needed.width and cell.height >= needed.height:
            return room
    return pane.room


def _registers_drawing(layout: Layout, colouring: Colouring, width: float) -> Drawing:
    """Thread 0's first registers, each with the coordinates of its element, and a box round each vector."""
    held = layout.table[0, 0, 0]
    shown = held[:DRAWN_REGISTERS]
    names = [",".join(map(str, np.unravel_index(element, layout.shape))) for element in shown]

    chip = Size(max(38, 10 + text_width(max(names, key=len), 11, mono=True)), 32)
    across = 1 << (max(1, int(width // chip.width)).bit_length() - 1)
    drawing = Drawing(width, (chip.height + 4) * -(-len(shown) // across))

    for register, name in enumerate(names):
        row, column = divmod(register, across)
        x, y = 1 + column * chip.width, 1 + row * (chip.height + 4)
        drawing.rect(x, y, *chip, fill=css_colour(colouring.palette[0]), stroke="#ffffff")
        drawing.text(x + chip.width / 2, y + 9, f"r{register}", 11, FAINT_INK, mono=True, anchor="middle")
        drawing.text(x + chip.width / 2, y + 23, name, 11, mono=True, anchor="middle")

    run = min(layout.vector, across)
    for register in range(0, len(shown), run):
        row, column = divmod(register, across)
        drawing.rect(1 + column * chip.width, 1 + row * (chip.height + 4), run * chip.width, chip.height, stroke=INK)

    which = f"first {len(shown)} of {len(held)} registers" if len(shown) < len(held) else "registers"
    return stacked(caption(f"Thread 0's {which}", width), drawing)
