"""A picture that changes from step to step: layers, each on show for a range of steps, so nothing is drawn twice."""

import numpy as np

from workbench.layouts import CROSSINGS
from workbench.views import palettes
from workbench.views.base import State
from workbench.views.conversion_view import COLOURS
from workbench.views.drawing import FAINT_INK, INK, RULE, Drawing
from workbench.views.figure import LABEL_INK, MARGIN, WIDTH, Spot, fitted

LEFT, RIGHT = MARGIN, WIDTH - MARGIN
ALARM = "#c01c28"
"""algorithm_view.css gives it the theme's colour."""

CROSSING_COLOURS = [palettes.css_colour(colour) for colour in COLOURS]


BLUES = [palettes.css_colour(colour) for colour in palettes.tinted(0, np.linspace(0, 1, 101))]


def blue(strength: float) -> str:
    """The hue of data, which no crossing has, at a strength from 0 to 1."""
    return BLUES[round(100 * strength)]


class Layer(Drawing):
    def __init__(self, first: int, last: int, height: float) -> None:
        super().__init__(WIDTH, height)
        self.first, self.last = first, last
        self.spots: list[Spot] = []

    def wire(
        self, x1: float, y1: float, x2: float, y2: float, crossing: int | np.integer, thickness: float = 3
    ) -> None:
        """A line in the colour of what it crosses. The pale colours need an edge to show on white."""
        if CROSSINGS[crossing] == "nothing":
            self.line(x1, y1, x2, y2, RULE, min(thickness, 1.5))
            return
        if thickness > 2 or CROSSINGS[crossing] == "register":
            self.line(x1, y1, x2, y2, FAINT_INK, thickness + min(1, thickness / 2))
        self.line(x1, y1, x2, y2, CROSSING_COLOURS[crossing], thickness)

    def box(self, x: float, y: float, w: float, h: float, fill: str, text: str = "", size: float = 12) -> None:
        """A coloured box, with its text if all of that fits."""
        self.rect(x, y, w, h, fill)
        if text and h >= size and fitted(text, w - 1, size) == text:
            self.text(x + w / 2, y + h / 2, text, size, LABEL_INK, anchor="middle")

    def heading(self, x: float, y: float, text: str) -> None:
        self.text(x, y, text, 14, INK, bold=True)

    def spot(self, x: float, y: float, w: float, h: float, sentence: str, group: str) -> None:
        self.spots.append(Spot(round(x, 1), round(y, 1), round(w, 1), round(h, 1), sentence, group))


class Scene:
    """Later layers lie over earlier ones."""

    def __init__(self, steps: int, height: float) -> None:
        self.last = steps - 1
        self.height = height
        self.layers: list[Layer] = []
        self.sources: dict[str, list[str]] = {}
        """For a group of spots, the groups that it was made from, which light up with it."""

    def since(self, first: int) -> Layer:
        return self._layer(first, self.last)

    def only(self, step: int) -> Layer:
        return self._layer(step, step)

    def _layer(self, first: int, last: int) -> Layer:
        self.layers.append(Layer(first, last, self.height))
        return self.layers[-1]

    def at(self, step: int) -> Drawing:
        drawing = Drawing(WIDTH, self.height)
        for layer in self.layers:
            if layer.first <= step <= layer.last:
                drawing.place(layer, 0, 0)
        return drawing

    def state(self) -> State:
        layers = [
            {
                "first": each.first,
                "last": each.last,
                "svg": each.svg(),
                "spots": [spot._asdict() for spot in each.spots],
            }
            for each in self.layers
        ]
        return {"width": WIDTH, "height": self.height, "layers": layers, "sources": self.sources}
