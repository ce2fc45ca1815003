"""A static picture: one list of shapes, written as SVG text or painted as a PNG."""

import io
import math
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from workbench.views.shapes import SCALE, Anchor, Cells, Line, Rectangle, Text, font, pixels

INK = "#1a1a1a"
FAINT_INK = "#666666"
RULE = "#d1d1d1"
PANEL = "#eeeeee"  # any paler, and a PNG's palette merges it with white

Shape = Rectangle | Line | Text | Cells


class Placed(NamedTuple):
    parts: "list[Shape | Placed]"
    x: float
    y: float


class Drawing:
    """Shapes on a white ground, in CSS pixels from the top left. `width` and `height` may be set after drawing."""

    def __init__(self, width: float, height: float) -> None:
        self.width = width
        self.height = height
        self._parts: list[Shape | Placed] = []

    def rect(
        self,
        x: float,
        y: float,
        w: float,
        h: float,
        fill: str | None = None,
        stroke: str | None = None,
        thickness: float = 1,
    ) -> None:
        if fill or stroke:
            self._parts.append(Rectangle(x, y, w, h, fill, stroke, thickness))

    def line(self, x1: float, y1: float, x2: float, y2: float, stroke: str, thickness: float = 1) -> None:
        self._parts.append(Line(x1, y1, x2, y2, stroke, thickness))

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = 13,
        fill: str = INK,
        mono: bool = False,
        bold: bool = False,
        anchor: Anchor = "start",
    ) -> None:
        """One line of text, whose vertical middle is at `y`."""
        self._parts.append(Text(x, y, text, size, fill, mono, bold, anchor))

    def cells(self, x: float, y: float, w: float, h: float, colours: NDArray[np.uint8]) -> None:
        """A box of equal cells. `colours` is RGB by [layer, row, column]; several layers show as diagonal stripes."""
        self._parts.append(Placed([Cells(w, h, colours)], x, y))

    def place(self, other: "Drawing", x: float, y: float) -> None:
        """Draw another drawing with its top left corner here."""
        self._parts.append(Placed(other._parts, x, y))

    def svg(self) -> str:
        size = f'width="{self.width:g}" height="{self.height:g}" viewBox="0 0 {self.width:g} {self.height:g}"'
        family = 'font-family="DejaVu Sans,Verdana,sans-serif"'
        ground = Rectangle(0, 0, self.width, self.height, "#ffffff", None, 0)
        body = "\n".join(_svg_lines([ground, *self._parts]))
        return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {family}>\n{body}\n</svg>\n'

    def png(self) -> bytes:
        image = Image.new("RGB", (math.ceil(self.width * SCALE), math.ceil(self.height * SCALE)), "white")
        _paint(self._parts, image, ImageDraw.Draw(image), 0, 0)

        # A palette makes the file less than half the size, and quicker to write.
        file = io.BytesIO()
        image.quantize(256, Image.Quantize.FASTOCTREE).save(file, "PNG")
        return file.getvalue()


def text_width(text: str, size: float = 13, mono: bool = False, bold: bool = False) -> float:
    return font(size, mono, bold).getlength(text) / SCALE


def paragraph(text: str, width: float, size: float = 13, fill: str = INK, bold: bool = False) -> Drawing:
    """Text broken between words into lines no wider than `width`."""
    lines: list[str] = []
    for word in text.split(" "):
        if lines and text_width(f"{lines[-1]} {word}", size, bold=bold) <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)

    leading = round(size * 1.45)
    drawing = Drawing(width, leading * len(lines))
    for number, line in enumerate(lines):
        drawing.text(0, (number + 0.5) * leading, line, size, fill, bold=bold)
    return drawing


def stacked(*parts: Drawing, gap: float = 0) -> Drawing:
    """Drawings from top to bottom."""
    drawing = Drawing(max(part.width for part in parts), -gap)
    for part in parts:
        drawing.place(part, 0, drawing.height + gap)
        drawing.height += gap + part.height
    return drawing


def side_by_side(*parts: Drawing, gap: float = 0) -> Drawing:
    """Drawings from left to right."""
    drawing = Drawing(-gap, max(part.height for part in parts))
    for part in parts:
        drawing.place(part, drawing.width + gap, 0)
        drawing.width += gap + part.width
    return drawing


def padded(part: Drawing, margin: float) -> Drawing:
    drawing = Drawing(part.width + 2 * margin, part.height + 2 * margin)
    drawing.place(part, margin, margin)
    return drawing


def _svg_lines(parts: list[Shape | Placed]) -> Iterator[str]:
    for _, (part, *others) in groupby(parts, _stroke):
        if isinstance(part, Placed):
            yield f'<g transform="translate({part.x:g} {part.y:g})">'
            yield from _svg_lines(part.parts)
            yield "</g>"
        elif isinstance(part, Line):
            yield part.svg(*cast(list[Line], others))
        else:
            yield part.svg()


def _stroke(part: Shape | Placed) -> object:
    """What lines must share to become one path, which spares a browser thousands of elements. No other part shares."""
    return (part.stroke, part.thickness) if isinstance(part, Line) else object()


def _paint(parts: list[Shape | Placed], image: Image.Image, pen: ImageDraw.ImageDraw, x: float, y: float) -> None:
    for part in parts:
        if isinstance(part, Placed):
            _paint(part.parts, image, pen, x + part.x, y + part.y)
        elif isinstance(part, Cells):
            left, top = pixels(x, y)
            right, bottom = pixels(x + part.width, y + part.height)
            image.paste(part.image((right - left, bottom - top)), (left, top))
        else:
            part.paint(pen, x, y)
