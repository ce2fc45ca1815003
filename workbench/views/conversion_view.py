"""Two layouts of one tensor side by side, over a map of what each element crosses between them."""

import numpy as np

from workbench.layouts import CROSSINGS, Conversion, Layout
from workbench.layouts.wording import count
from workbench.views import palettes
from workbench.views.arrangement import Size, arrange
from workbench.views.base import State, View
from workbench.views.drawing import INK, Drawing, padded, paragraph, side_by_side, stacked
from workbench.views.grid import Colouring, Digit, Grid
from workbench.views.grid_drawing import grid_drawing
from workbench.views.layout_panel import GAP, MARGIN, PAIR_ROOM, PAIR_RUN, heights, panel_state
from workbench.views.layout_view import pair_drawing, title_of

MAP_ROOM = Size(PAIR_ROOM.width, 200)

COLOURS = np.array([[232, 232, 232], [254, 232, 160], [250, 176, 92], [222, 92, 74], [128, 52, 120]], np.uint8)
"""For each of CROSSINGS. The dearer, the darker."""


class ConversionView(View):
    script = "conversion_view.js"

    def __init__(self, conversion: Conversion) -> None:
        self.conversion = conversion

    def state(self) -> State:
        return {
            "sides": [{"title": title, "panel": panel_state(side, PAIR_ROOM)} for side, title in self._sides()],
            "map": self._map().state(),
            "map_heights": heights(MAP_ROOM) | {"lowest": 0},
            "crossings": CROSSINGS,
            "legend": self._legend(),
            "words": self._words(),
        }

    def picture(self) -> Drawing:
        verdict, *others = self._words()
        words = [paragraph(verdict, PAIR_ROOM.width, 16, bold=True)]
        words += [paragraph(line, PAIR_ROOM.width, 14) for line in others]
        words += [_legend_entry(colour, text) for colour, text in self._legend()]

        summary = side_by_side(grid_drawing(self._map(), "crossing", MAP_ROOM), stacked(*words, gap=6), gap=GAP)
        return padded(stacked(pair_drawing(self._sides()), summary, gap=14), MARGIN)

    def _sides(self) -> list[tuple[Layout, str]]:
        source, target = self.conversion.source, self.conversion.target
        return [(source, f"from {title_of(source)}"), (target, f"to {title_of(target)}")]

    def _map(self) -> Grid:
        crossed = self.conversion.by_element
        colourings = {"crossing": Colouring(Digit(1), COLOURS)}
        numbers = crossed.reshape(-1, 1).astype(np.int32)
        return Grid("What each element crosses", arrange(crossed.shape, PAIR_ROOM, PAIR_RUN), numbers, colourings)

    def _legend(self) -> list[tuple[str, str]]:
        tallies = zip(COLOURS, self.conversion.counts.items(), strict=True)
        return [
            (palettes.css_colour(colour), f"{name}: {count(number, 'element')}")
            for colour, (name, number) in tallies
            if number
        ]

    def _words(self) -> list[str]:
        """The verdict and its cost. The legend takes the place of the explanation's tally."""
        return self.conversion.explain().splitlines()[:2]

    def __repr__(self) -> str:
        return repr(self.conversion)


def _legend_entry(colour: str, text: str) -> Drawing:
    entry = Drawing(PAIR_ROOM.width, 16)
    entry.rect(1, 1, 22, 14, colour, INK)
    entry.text(32, 8, text, 14)
    return entry
