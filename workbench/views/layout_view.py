"""The view of one layout."""

from workbench.layouts import Layout
from workbench.layouts.wording import by
from workbench.views.arrangement import Size
from workbench.views.base import State, View
from workbench.views.drawing import Drawing, padded
from workbench.views.layout_panel import panel_drawing, panel_state

ROOM = Size(1080, 400)
MARGIN = 10


class LayoutView(View):
    script = "layout_view.js"

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

    def state(self) -> State:
        return {"title": title_of(self.layout), "panel": panel_state(self.layout, ROOM)}

    def picture(self) -> Drawing:
        return padded(panel_drawing(self.layout, ROOM.width, title_of(self.layout), ROOM.height), MARGIN)

    def __repr__(self) -> str:
        return repr(self.layout)


def title_of(layout: Layout) -> str:
    return f"{layout.kind} {by(layout.shape)}"
