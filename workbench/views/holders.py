"""Who holds each position of a row, drawn along its side, and the legend of what exchanges cross."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from workbench.algorithms.placement import FATES, WARP
from workbench.layouts import CROSSINGS, Layout
from workbench.layouts.wording import count
from workbench.views import palettes
from workbench.views.drawing import FAINT_INK, text_width
from workbench.views.scene import LEFT, RIGHT, Layer

BAND = 32
"""How wide the band of warps is beside a column, and so is the band of threads."""


class Holders:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        _, self.warps, self.lanes, registers = layout.sizes
        self.threads, self.registers = np.divmod(layout.first_positions, registers)
        self.copies = layout.table.size // len(self.threads)

    def name(self, position: int) -> str:
        warp, lane = divmod(self.threads[position], self.lanes)
        block = f"block {warp // self.warps} · " if self.layout.sizes[0] > 1 else ""
        others = f" and {count(self.copies - 1, 'more place')}" if self.copies > 1 else ""
        return f"{block}warp {warp % self.warps} · lane {lane} · register {self.registers[position]}{others}"

    def down(self, layer: Layer, top: float, pitch: float) -> None:
        """Warps and threads, at the left of a column of positions."""
        for band, start, length, colour, label in self._runs():
            layer.box(LEFT + band * BAND, top + start * pitch, BAND - 1, _inset(length * pitch), colour, label, 11)

    def across(self, layer: Layer, left: float, top: float, pitch: float) -> None:
        """Threads and warps, in 32 pixels under a row of positions."""
        for band, start, length, colour, label in self._runs():
            layer.box(left + start * pitch, top + 16 * (1 - band), _inset(length * pitch), 15, colour, label, 11)

    def legend(self, layer: Layer, y: float, crossings: Iterable[int]) -> None:
        draw_crossings(layer, y, crossings)
        scale = f", in miniature: a real warp has {WARP} lanes" if self.lanes < WARP else ""
        copies = f"; the first of {self.copies} copies is shown" if self.copies > 1 else ""
        words = f"{count(self.warps, 'warp')} of {count(self.lanes, 'lane')}{scale}{copies}"
        layer.text(RIGHT, y, words, 12, FAINT_INK, anchor="end")

    def _runs(self) -> Iterator[tuple[int, int, int, str, str]]:
        """For each stretch with one holder: its band, start, length, colour and label."""
        warps = int(self.threads.max()) // self.lanes + 1
        bands = [
            (self.threads // self.lanes, palettes.shaded_hues(warps), "W", self.warps),
            (self.threads, palettes.shaded_hues(warps, self.lanes), "T", self.warps * self.lanes),
        ]
        for band, (holders, palette, letter, in_a_block) in enumerate(bands):
            start = 0
            for holder, stretch in groupby(holders.tolist()):
                length = len(list(stretch))
                yield band, start, length, palettes.css_colour(palette[holder]), f"{letter}{holder % in_a_block}"
                start += length


def draw_crossings(layer: Layer, y: float, crossings: Iterable[int]) -> None:
    x: float = LEFT
    for crossing in sorted(set(crossings) - {CROSSINGS.index("nothing")}):
        layer.wire(x, y, x + 26, y, crossing, 7)
        layer.text(x + 33, y, FATES[crossing], 14)
        x += 55 + text_width(FATES[crossing], 14)


def _inset(length: float) -> float:
    return length - 1 if length > 4 else length
