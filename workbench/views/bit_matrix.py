"""A linear layout's matrix over GF(2): a column for each bit of a position, a row for each bit of a coordinate."""

from typing import NamedTuple

from workbench.layouts.linear import Bases, Ints, flat_index, log2
from workbench.views import palettes
from workbench.views.drawing import FAINT_INK, INK, RULE, Drawing, paragraph, side_by_side, stacked, text_width

CELL = 22
LEFT, TOP = 66, 38

READING = (
    "Each column is the basis of one bit of a position, written in binary. "
    "To find the element at a position, XOR the columns of the bits that are set in it. "
    "A column of zeros changes nothing, so its bit makes copies."
)


class Group(NamedTuple):
    """The bits of one number, lowest first."""

    name: str
    bits: int
    colour: str = ""


class BitMatrix(NamedTuple):
    inputs: list[Group]
    outputs: list[Group]
    columns: list[int]
    """For each bit of a flat position, the flat index of its element. Bit r of that is the entry in row r."""
    lines: list[str]


def bit_matrix(bases: Bases, shape: Ints) -> BitMatrix:
    colours = map(palettes.css_colour, palettes.shaded_hues(len(bases)))
    inputs = [Group(axis, len(bits), colour) for (axis, bits), colour in zip(bases.items(), colours, strict=True)]
    outputs = [Group(f"dim {dim}", log2(size)) for dim, size in reversed(list(enumerate(shape)))]
    return BitMatrix(
        inputs=[group for group in inputs if group.bits],
        outputs=[group for group in outputs if group.bits],
        columns=[flat_index(basis, shape) for bits in bases.values() for basis in bits],
        lines=[READING, *(f"{axis} = {bits}" for axis, bits in bases.items() if bits)],
    )


def bit_matrix_drawing(matrix: BitMatrix, width: float) -> Drawing:
    rows = sum(group.bits for group in matrix.outputs)
    drawing = Drawing(LEFT + CELL * len(matrix.columns) + 30, TOP + CELL * rows + 2)

    top = TOP
    for group in matrix.outputs:
        drawing.text(0, top + CELL * group.bits / 2, group.name)
        for bit in range(group.bits):
            drawing.text(LEFT - 6, top + CELL * (bit + 0.5), str(bit), 11, FAINT_INK, anchor="end")
        top += CELL * group.bits

    first = 0
    for group in matrix.inputs:
        drawing.place(
            _columns_drawing(matrix, group, matrix.columns[first : first + group.bits]), LEFT + CELL * first, 0
        )
        first += group.bits

    words = [paragraph(line, max(240, width - drawing.width)) for line in matrix.lines]
    return side_by_side(drawing, stacked(*words, gap=6))


def _columns_drawing(matrix: BitMatrix, group: Group, columns: list[int]) -> Drawing:
    rows = sum(output.bits for output in matrix.outputs)
    drawing = Drawing(CELL * group.bits, TOP + CELL * rows)
    name = group.name if text_width(group.name) < drawing.width else group.name[: 2 * group.bits]
    drawing.text(drawing.width / 2, 10, name, anchor="middle")

    for bit, column in enumerate(columns):
        drawing.text(CELL * (bit + 0.5), TOP - 10, str(bit), 11, FAINT_INK, anchor="middle")
        for row in range(rows):
            one = column >> row & 1
            drawing.rect(CELL * bit, TOP + CELL * row, CELL, CELL, group.colour if one else None)
            drawing.text(
                CELL * (bit + 0.5), TOP + CELL * (row + 0.5), str(one), 13, INK if one else RULE, anchor="middle"
            )

    top = TOP
    for output in matrix.outputs:
        drawing.rect(0, top, drawing.width, CELL * output.bits, stroke=INK)
        top += CELL * output.bits
    return drawing
