"""XLA's buffer assignment as a chart: time runs to the right, and memory downwards, in a band for each allocation."""

import math
from typing import NamedTuple

from workbench.layouts.wording import count
from workbench.lowering.buffers import Allocation, Buffer, Buffers, byte_text
from workbench.views.drawing import FAINT_INK, PANEL, RULE, Drawing
from workbench.views.figure import LABEL_INK, MARGIN, WIDTH, Figure, Spot, fitted
from workbench.views.palettes import css_colour, tinted

LEFT, RIGHT = 190, WIDTH - MARGIN
USAGE_TOP, USAGE_HEIGHT, BANDS_TOP = 34, 36, 76
BANDS_HEIGHT, THINNEST_BAND, GAP, MOST_BANDS = 200, 17, 3, 6
THINNEST_BAR, NARROWEST_NAME = 2, 46
HUES = {"argument": 0, "temporary": 1, "result": 2, "argument and result": 4, "constant": 7}


class Band(NamedTuple):
    allocation: Allocation
    top: float
    height: float


class BuffersView(Figure):
    hint = "Each box is an array, from the step that writes it to the last that reads it. Point at one."

    def __init__(self, buffers: Buffers) -> None:
        self.buffers = buffers
        self._pitch = (RIGHT - LEFT) / max(len(buffers.steps), 1)

    def draw(self) -> tuple[Drawing, list[Spot]]:
        bands = _bands(self.buffers.allocations)
        bottom = bands[-1].top + bands[-1].height if bands else BANDS_TOP
        drawing = Drawing(WIDTH, bottom + 44)
        drawing.text(MARGIN, 16, self.buffers.summary, 14, bold=True)
        if hidden := len(self.buffers.allocations) - len(bands):
            drawing.text(RIGHT, 16, f"{count(hidden, 'more allocation')} not drawn", fill=FAINT_INK, anchor="end")

        spots = self._draw_usage(drawing)
        for band in bands:
            spots += self._draw_band(drawing, band)
        self._draw_steps(drawing, bottom)
        return drawing, spots

    def _x(self, step: int) -> float:
        """The middle of a step's column. A result outlives the last step."""
        return min(LEFT + (step + 0.5) * self._pitch, RIGHT)

    def _draw_usage(self, drawing: Drawing) -> list[Spot]:
        in_use = self.buffers.bytes_in_use
        peak = max(in_use, default=0)
        drawing.text(MARGIN, USAGE_TOP + USAGE_HEIGHT / 2, "in use, at most", fill=FAINT_INK)
        drawing.text(LEFT - 8, USAGE_TOP + USAGE_HEIGHT / 2, byte_text(peak), anchor="end")

        spots = []
        for step, (name, size) in enumerate(zip(self.buffers.steps, in_use, strict=True)):
            x, height = LEFT + step * self._pitch, USAGE_HEIGHT * size / max(peak, 1)
            drawing.rect(x, USAGE_TOP + USAGE_HEIGHT - height, self._pitch - (self._pitch > 6), height, fill=RULE)
            sentence = f"Step {step}, {name}: {byte_text(size)} in use"
            spots.append(Spot(x, USAGE_TOP, self._pitch, USAGE_HEIGHT, sentence, f"step {step}"))
        return spots

    def _draw_band(self, drawing: Drawing, band: Band) -> list[Spot]:
        allocation, middle = band.allocation, band.top + band.height / 2
        drawing.rect(LEFT, band.top, RIGHT - LEFT, band.height, fill=PANEL, stroke=RULE, thickness=0.5)
        drawing.text(MARGIN, middle, allocation.role.replace("argument and result", "donated"), fill=FAINT_INK)
        drawing.text(LEFT - 8, middle, byte_text(allocation.size), anchor="end")

        arrays = [array for array in self.buffers.arrays if array.allocation == allocation]
        arrays.sort(key=lambda array: -array.size)  # so that a thin one is not painted over
        return [self._draw_array(drawing, array, band) for array in arrays]

    def _draw_array(self, drawing: Drawing, array: Buffer, band: Band) -> Spot:
        scale = band.height / max(band.allocation.size, 1)
        height = max(array.size * scale, THINNEST_BAR)
        y = band.top + min(array.offset * scale, band.height - height)
        x = self._x(array.start)
        width = max(self._x(array.end) - x, 2 * THINNEST_BAR)

        colour = css_colour(tinted(HUES.get(band.allocation.role, 0), 0.55))
        drawing.rect(x, y, width, height, fill=colour, stroke=LABEL_INK if height > 4 else None, thickness=0.5)
        if height >= 13:
            label = fitted(f"{array.name} {array.type}", width - 8, 11, mono=True)
            drawing.text(x + 4, y + height / 2, label, 11, LABEL_INK, mono=True)
        return Spot(x, y, width, height, str(array), array.name)

    def _draw_steps(self, drawing: Drawing, top: float) -> None:
        """Names where there is room, in two rows that take turns; else numbers."""
        steps = self.buffers.steps
        has_names = self._pitch >= NARROWEST_NAME
        for step in range(0, len(steps), 1 if has_names else math.ceil(40 / self._pitch)):
            x, drop = self._x(step), 16 * (step % 2) * has_names
            room = min(2 * self._pitch - 12, 2 * (WIDTH - x) - 4)
            label = fitted(steps[step], room, 11, mono=True) if has_names else str(step)
            drawing.line(x, top, x, top + 6 + drop, RULE)
            drawing.text(x, top + 14 + drop, label, 11, mono=True, anchor="middle")
        drawing.text(MARGIN, top + 14, "steps, in order →", fill=FAINT_INK)

    def __repr__(self) -> str:
        return self.buffers.summary  # XLA's names for the arrays differ between versions and processors


def _bands(allocations: list[Allocation]) -> list[Band]:
    """The largest allocations. Each has room for a label, and shares the rest of the height by its size."""
    shown = sorted(allocations, key=lambda allocation: -allocation.size)[:MOST_BANDS]
    shown.sort(key=lambda allocation: (HUES.get(allocation.role, 0), allocation.number))
    spare = BANDS_HEIGHT - len(shown) * (THINNEST_BAND + GAP)
    total = max(sum(allocation.size for allocation in shown), 1)

    bands, top = [], float(BANDS_TOP)
    for allocation in shown:
        bands.append(Band(allocation, top, THINNEST_BAND + spare * allocation.size / total))
        top += bands[-1].height + GAP
    return bands
