"""A view that is one drawing, with a sentence for each part that the pointer can rest on."""

from abc import abstractmethod
from typing import NamedTuple

from workbench.views.base import State, View
from workbench.views.drawing import Drawing, text_width

WIDTH, MARGIN = 1100, 12
LABEL_INK = "#000000"
"""For text on a colour. figure.css leaves it alone, and gives the other inks the theme's colours."""


class Spot(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    sentence: str
    group: str
    """Spots of one group light up together."""


class Figure(View):
    script = "figure.js"
    hint: str

    @abstractmethod
    def draw(self) -> tuple[Drawing, list[Spot]]: ...

    def picture(self) -> Drawing:
        return self.draw()[0]

    def state(self) -> State:
        drawing, spots = self.draw()
        return {"svg": drawing.svg(), "spots": [spot._asdict() for spot in spots], "hint": self.hint}


def fitted(text: str, width: float, size: float = 13, mono: bool = False, bold: bool = False) -> str:
    """The text, cut short with an ellipsis if it is wider than `width`; nothing if hardly any of it fits."""
    if text_width(text, size, mono, bold) <= width:
        return text
    text = text[: int(width / size * 4)]
    while text and text_width(text + "…", size, mono, bold) > width:
        text = text[:-1]
    return text + "…" if len(text) > 2 else ""
