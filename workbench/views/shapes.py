"""The shapes that static pictures are made of. Each writes itself as SVG and paints itself with Pillow."""

import html
import math
import re
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Anchor = Literal["start", "middle", "end"]

SCALE = 2
"""A PNG's pixels to one CSS pixel."""

STRIPE = 8
"""How many CSS pixels wide each diagonal stripe of a cell with several colours is."""

FOUR_GREYS = [85 * round(grey / 85) for grey in range(256)]
"""Enough to smooth a letter's edge at this scale, and few enough to keep a PNG's colours few."""

NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass
class Rectangle:
    x: float
    y: float
    width: float
    height: float
    fill: str | None
    stroke: str | None
    thickness: float

    def svg(self) -> str:
        box = f'x="{self.x:g}" y="{self.y:g}" width="{self.width:g}" height="{self.height:g}"'
        outline = f' stroke="{self.stroke}" stroke-width="{self.thickness:g}"' if self.stroke else ""
        return f'<rect {box} fill="{self.fill or "none"}"{outline}/>'

    def paint(self, pen: ImageDraw.ImageDraw, x: float, y: float) -> None:
        margin = self.thickness / 2 if self.stroke else 0
        left, top = pixels(x + self.x - margin, y + self.y - margin)
        right, bottom = pixels(x + self.x + self.width + margin, y + self.y + self.height + margin)
        if right > left and bottom > top:
            pen.rectangle((left, top, right - 1, bottom - 1), self.fill, self.stroke, round(self.thickness * SCALE))


@dataclass
class Line:
    x1: float
    y1: float
    x2: float
    y2: float
    stroke: str
    thickness: float

    def svg(self, *alike: "Line") -> str:
        """One path for this line and any others of the same stroke."""
        path = "".join(f"M{line.x1:g} {line.y1:g}L{line.x2:g} {line.y2:g}" for line in (self, *alike))
        return f'<path d="{path}" stroke="{self.stroke}" stroke-width="{self.thickness:g}"/>'

    def paint(self, pen: ImageDraw.ImageDraw, x: float, y: float) -> None:
        ends = [pixels(x + self.x1, y + self.y1), pixels(x + self.x2, y + self.y2)]
        pen.line(ends, self.stroke, round(self.thickness * SCALE))


@dataclass
class Text:
    x: float
    y: float
    text: str
    size: float
    fill: str
    mono: bool
    bold: bool
    anchor: Anchor

    @property
    def baseline(self) -> float:
        """Slide programs ignore SVG's dominant-baseline, so both back ends centre the capitals on `y` themselves."""
        return self.y + 0.36 * self.size

    def svg(self) -> str:
        style = f'font-size="{self.size:g}" fill="{self.fill}" text-anchor="{self.anchor}"'
        style += ' font-family="DejaVu Sans Mono,Menlo,Consolas,monospace"' if self.mono else ""
        style += ' font-weight="bold"' if self.bold else ""
        style += ' xml:space="preserve"' if "  " in self.text else ""
        return f'<text x="{self.x:g}" y="{self.baseline:g}" {style}>{html.escape(_printable(self.text))}</text>'

    def paint(self, pen: ImageDraw.ImageDraw, x: float, y: float) -> None:
        stencil, left, top = _stencil(self.text, font(self.size, self.mono, self.bold), self.anchor)
        pen_x, pen_y = pixels(x + self.x, y + self.baseline)
        pen.bitmap((pen_x + left, pen_y + top), stencil, self.fill)


@dataclass
class Cells:
    """A box of equal cells. `colours` is RGB by [layer, row, column]; several layers show as diagonal stripes."""

    width: float
    height: float
    colours: NDArray[np.uint8]

    def svg(self) -> str:
        layers = [self._layer_svg(0)]
        for layer in range(1, len(self.colours)):
            stripes = "".join(map(self._stripe_path, range(layer, self._stripe_count(), len(self.colours))))
            name = f"stripes-{self.width:g}-{self.height:g}-{layer}-{len(self.colours)}"
            layers.append(f'<clipPath id="{name}"><path d="{stripes}"/></clipPath>')
            layers.append(f'<g clip-path="url(#{name})">{self._layer_svg(layer)}</g>')
        return "".join(layers)

    def image(self, size: tuple[int, int]) -> Image.Image:
        first, *others = (Image.fromarray(layer).resize(size, Image.Resampling.NEAREST) for layer in self.colours)
        if others:
            diagonals = np.add.outer(np.arange(size[1], dtype=np.uint16), np.arange(size[0], dtype=np.uint16))
            stripes = diagonals // (STRIPE * SCALE) % len(self.colours)
            for layer, image in enumerate(others, start=1):
                first.paste(image, mask=Image.fromarray(stripes == layer))
        return first

    def _stripe_count(self) -> int:
        return math.ceil((self.width + self.height) / STRIPE)

    def _stripe_path(self, stripe: int) -> str:
        return f"M{stripe * STRIPE} 0h{STRIPE}l{-self.height:g} {self.height:g}h{-STRIPE}z"

    def _layer_svg(self, layer: int) -> str:
        """A path for each colour, in units of cells, with a box for each run of that colour along a row."""
        codes = self.colours[layer].astype(np.int64) @ [1 << 16, 1 << 8, 1]
        rows, columns = codes.shape

        boxes: dict[int, list[str]] = {}
        for row, line in enumerate(codes):
            starts = np.flatnonzero(np.diff(line, prepend=-1))
            for start, length in zip(starts, np.diff(starts, append=columns), strict=True):
                boxes.setdefault(line[start], []).append(f"M{start} {row}h{length}v1h{-length}z")

        paths = "".join(f'<path fill="#{code:06x}" d="{"".join(runs)}"/>' for code, runs in boxes.items())
        scale = f"scale({self.width / columns:g} {self.height / rows:g})"
        return f'<g transform="{scale}" shape-rendering="crispEdges">{paths}</g>'


@cache
def font(size: float, mono: bool, bold: bool) -> ImageFont.FreeTypeFont:
    """DejaVu as matplotlib ships it, found without the half second that importing matplotlib takes."""
    package = find_spec("matplotlib")
    assert package is not None
    assert package.origin is not None

    name = f"DejaVuSans{'Mono' if mono else ''}{'-Bold' if bold else ''}.ttf"
    path = Path(package.origin).parent / "mpl-data" / "fonts" / "ttf" / name
    return ImageFont.truetype(path, size * SCALE, layout_engine=ImageFont.Layout.BASIC)


@lru_cache(maxsize=4096)
def _stencil(text: str, face: ImageFont.FreeTypeFont, anchor: Anchor) -> tuple[Image.Image, int, int]:
    """The text's mask and its corner relative to the pen. A picture repeats few labels many times."""
    text = _printable(text)
    code = {"start": "ls", "middle": "ms", "end": "rs"}[anchor]
    left, top, right, bottom = map(int, face.getbbox(text, anchor=code))

    stencil = Image.new("L", (right - left, bottom - top))
    ImageDraw.Draw(stencil).text((-left, -top), text, 255, face, anchor=code)
    return stencil.point(FOUR_GREYS), left, top


def _printable(text: str) -> str:
    return NOT_IN_XML.sub(" ", text)


def pixels(x: float, y: float) -> tuple[int, int]:
    return round(x * SCALE), round(y * SCALE)
