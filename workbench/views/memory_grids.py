"""A layout in memory as two grids: the tensor, whose cells hold offsets, and the memory, whose cells hold elements."""

import math

import numpy as np

from workbench.layouts import Layout
from workbench.views import palettes
from workbench.views.arrangement import Arrangement, Size, arrange, by_block, matrix, wrapped, wrappings
from workbench.views.grid import Colouring, Digit, Grid, Labelling, coordinate_digits
from workbench.views.layout_grids import holders

SAMPLE = 2**16
"""The start of memory is enough to choose colours and a row length by."""


def memory_grids(layout: Layout, room: Size) -> tuple[Grid, Grid]:
    """The tensor labelled with where each element lies, and the memory labelled with what lies there."""
    coordinates = coordinate_digits(layout.shape)
    address = coordinate_digits(layout.sizes)

    tensor = Grid("Tensor", arrange(layout.shape, room), holders(layout), {})
    tensor.labellings = [Labelling(",".join(["{}"] * len(address)), address, 9)]

    memory = Grid("Memory", _memory_arrangement(layout, room), layout.table.reshape(-1, 1), {})
    memory.labellings = [Labelling(",".join(["{}"] * len(coordinates)), coordinates, 9)]

    # Each colouring is one of the element or one of the address, and both grids show it.
    for dim in _dims_by_speed(layout):
        bands = _bands(coordinates[dim], layout)
        tensor.colourings[f"dim {dim}"] = bands._replace(digit=bands.digit._replace(of_index=True))
        memory.colourings[f"dim {dim}"] = bands
    for axis, digit in reversed(list(zip(layout.axes, address, strict=True))):
        tensor.colourings[axis] = _gradient(digit)
        memory.colourings[axis] = _gradient(digit._replace(of_index=True))
    return tensor, memory


def _dims_by_speed(layout: Layout) -> list[int]:
    """The tensor's dimensions, beginning with the one that neighbours in memory step along."""
    second = max(0, int(layout.table.flat[min(1, layout.table.size - 1)]))
    steps = np.unravel_index(second, layout.shape)
    return sorted(range(len(layout.shape)), key=lambda dim: steps[dim] == 0)


def _memory_arrangement(layout: Layout, room: Size) -> Arrangement:
    *_, length = layout.sizes
    if "row" in layout.axes:
        options = [matrix(layout.sizes[-2], length, "row ↓  col →")]
    elif 4 <= (line := _line_length(layout)) < length:
        options = [wrapped(length, line, "offset")]
    else:
        options = wrappings(length, "offset")

    blocks = layout.sizes[0] if "block" in layout.axes else 1
    return by_block(options, room, blocks)


def _line_length(layout: Layout) -> int:
    """How many offsets pass, padding included, before memory leaves the tensor's first row or column."""
    if len(layout.shape) < 2:
        return 0

    fastest = coordinate_digits(layout.shape)[_dims_by_speed(layout)[0]]
    elements = layout.table.ravel()[:SAMPLE]
    elsewhere = (elements >= 0) & (elements != fastest.of(elements) * fastest.step)
    return int(np.argmax(elsewhere))


def _bands(digit: Digit, layout: Layout) -> Colouring:
    """A hue for each run that stays together in memory, so that a swizzle shows as hues changing places.

    Where runs are single elements or whole rows, a hue for each eighth of the dimension.
    """
    elements = layout.table.ravel()[:SAMPLE]
    elements = elements[elements >= 0]
    starts = elements[1:][np.diff(elements) != digit.step]

    run = int(np.gcd.reduce(digit.of(starts)))
    shades = run if run > 1 else math.ceil(digit.radix / len(palettes.HUES))
    return Colouring(digit, palettes.shaded_hues(len(palettes.HUES), min(shades, palettes.LONGEST_RAMP)))


def _gradient(digit: Digit) -> Colouring:
    """A ramp over the digit's whole range, in coarser steps where it has more values than a ramp has colours."""
    coarsening = math.gcd(digit.radix, 1 << (digit.radix // palettes.LONGEST_RAMP).bit_length())
    coarse = digit._replace(step=digit.step * coarsening, radix=digit.radix // coarsening)
    return Colouring(coarse, palettes.ramp(coarse.radix))
