"""The view of one layout: its panel, a slice's parent beside it, and a detail that the reader can open under it."""

import math
from typing import Any, Self

from workbench.errors import WorkbenchError, suggestion
from workbench.layouts import Layout
from workbench.layouts.wording import by, listing
from workbench.views.arrangement import Size
from workbench.views.base import State, View
from workbench.views.bit_matrix import bit_matrix, bit_matrix_drawing
from workbench.views.drawing import Drawing, padded, paragraph, side_by_side, stacked
from workbench.views.layout_panel import GAP, MARGIN, PAIR_ROOM, panel_drawing, panel_state
from workbench.views.tiling_levels import tiling_drawing, tiling_levels

WORDS, BITS, TILING = "in words", "bit matrix", "tiling"


class LayoutView(View):
    script = "layout_view.js"
    room = Size(1080, 400)

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.detail = TILING if layout.levels else ""

    @property
    def details(self) -> list[str]:
        """What can be opened under this layout's picture."""
        offered = {WORDS: True, BITS: self.layout.bases is not None, TILING: bool(self.layout.levels)}
        return [name for name, present in offered.items() if present]

    def open(self, detail: str) -> Self:
        """Open "in words", "bit matrix" or "tiling" under the picture, in every form; "" closes it."""
        if detail and detail not in self.details:
            known = listing(map(repr, self.details))
            raise WorkbenchError(f"This layout has {known}, but no {detail!r}.{suggestion(detail, self.details)}")

        self.detail = detail
        self.publish(detail=detail)
        return self

    def receive(self, key: str, value: Any) -> None:
        if key == "detail":
            self.detail = value

    def state(self) -> State:
        return {"sheet": self.sheet(), "detail": self.detail}

    def sheet(self) -> State:
        """What layout_sheet.js shows."""
        layout, bases = self.layout, self.layout.bases
        parent = self._parent_state()
        return {
            "title": title_of(layout),
            "panel": panel_state(layout, PAIR_ROOM if parent else self.room),
            "parent": parent,
            "details": self.details,
            "words": layout.explain().splitlines(),
            "bits": None if bases is None else bit_matrix(bases, layout.shape)._asdict(),
            "levels": [level._asdict() | {"grid": level.grid.state()} for level in tiling_levels(layout, PAIR_ROOM)],
        }

    def _parent_state(self) -> State | None:
        if self.layout.parent is None:
            return None

        parent, dim = self.layout.parent
        return {
            "title": f"parent: {title_of(parent)}",
            "panel": panel_state(parent, PAIR_ROOM),
            "squeezed": {"step": math.prod(parent.shape[dim + 1 :]), "length": parent.shape[dim]},
        }

    def picture(self) -> Drawing:
        return padded(stacked(*self._picture_parts(), gap=14), MARGIN)

    def _picture_parts(self) -> list[Drawing]:
        details = [self._detail_drawing()] if self.detail in self.details else []
        return [self._panels_drawing(), *details]

    def _panels_drawing(self) -> Drawing:
        layout = self.layout
        if layout.parent is None:
            return panel_drawing(layout, self.room.width, title_of(layout), self.room.height)

        parent = layout.parent.layout
        titled = [(layout, title_of(layout)), (parent, f"parent: {title_of(parent)}")]
        return pair_drawing(titled)

    def _detail_drawing(self) -> Drawing:
        layout, bases, width = self.layout, self.layout.bases, self.room.width
        if self.detail == BITS and bases is not None:
            return bit_matrix_drawing(bit_matrix(bases, layout.shape), width)
        if self.detail == TILING:
            return tiling_drawing(layout, width)
        return stacked(*(paragraph(line, width) for line in layout.explain().splitlines()), gap=2)

    def __repr__(self) -> str:
        return repr(self.layout)


def title_of(layout: Layout) -> str:
    return f"{layout.kind} {by(layout.shape)}"


def pair_drawing(titled: list[tuple[Layout, str]]) -> Drawing:
    """Two layouts side by side."""
    panels = [panel_drawing(layout, PAIR_ROOM.width, title, PAIR_ROOM.height) for layout, title in titled]
    return side_by_side(*panels, gap=GAP)
