"""The live form of a view. Only this module imports Jupyter packages."""

import threading
import uuid
from typing import TYPE_CHECKING

import traitlets
from anywidget import AnyWidget
from IPython.core.getipython import get_ipython
from IPython.display import DisplayHandle, publish_display_data

from workbench.views.page import EMBEDDED_VIEW, bundled_script, bundled_styles

if TYPE_CHECKING:
    from workbench.views.base import State, View

is_exporting = False
"""Set in the kernel that `workbench export` runs, where a view shows as an element for the lesson's page."""

_views_of_cell: "dict[str, tuple[str, list[View]]]" = {}
"""By a cell's id, the id of its latest run, and the views that this showed."""


class ViewWidget(AnyWidget):
    """Carries a view's state to the browser, with a trait for each key."""

    _model_key = traitlets.Unicode().tag(sync=True)

    def __init__(self, view: "View") -> None:
        self._view = view
        self._publishing = threading.RLock()
        key = uuid.uuid4().hex
        super().__init__(model_id=key, _model_key=key)

    def publish(self, changes: "State") -> None:
        with self._publishing, self.hold_sync():
            for key, value in changes.items():
                setattr(self, key, value)

    def set_state(self, sync_data: "State") -> None:
        """Called by ipywidgets with the keys that the browser set."""
        with self._publishing:
            super().set_state(sync_data)
        for key, value in sync_data.items():
            self._view.receive(key, value)


def widget_for(view: "View") -> ViewWidget:
    """A widget whose class has the view's traits from the start, so that one message carries them all."""
    traits = {key: traitlets.Any(value).tag(sync=True) for key, value in view.state().items()}
    members = {"_esm": _widget_script(view.script), "_css": bundled_styles(), **traits}
    widget: ViewWidget = type(f"{type(view).__name__}Widget", (ViewWidget,), members)(view)
    return widget


def _widget_script(name: str) -> str:
    view = bundled_script(name).replace("export default", "const view =")
    return f"{view}\n{bundled_script('late_start.js')}\nexport default survivingLateStart(view);"


def show(view: "View") -> None:
    """Show the widget and then the picture, as two outputs.

    JupyterLab ignores the fallbacks of a widget whose kernel is gone, so a saved notebook needs the picture in an
    output of its own. base.css hides it while the widget above it is alive.
    """
    if not hasattr(get_ipython(), "kernel"):
        print(repr(view))
        return

    if is_exporting:
        publish_display_data({EMBEDDED_VIEW: {"script": view.script, "markup": view.embedded()}})
        return

    _take_over_cell(view)
    publish_display_data(_live_output(view))
    view.on_shown()
    publish_display_data(*view._repr_mimebundle_())


def _take_over_cell(view: "View") -> None:
    """Close the widgets of this cell's last run. ipywidgets would keep them, and send them all after a reload."""
    request = get_ipython().kernel.get_parent()  # type: ignore[union-attr]
    cell, run = request.get("metadata", {}).get("cellId"), request.get("msg_id")
    if cell is None:  # a console, or a run with no browser
        return

    last_run, earlier = _views_of_cell.setdefault(cell, (run, []))
    if last_run == run:
        earlier.append(view)
        return

    _views_of_cell[cell] = (run, [view])
    for gone in earlier:
        _close_if_unseen(gone)


def _close_if_unseen(view: "View") -> None:
    if any(view is each for _, views in _views_of_cell.values() for each in views):
        return
    widget, view._widget = view._widget, None
    if widget is not None:
        widget.close()
        widget.layout.close()


class Slot:
    """Room in the running cell's output for a view that comes later. A click's handler has no cell to display in."""

    def __init__(self) -> None:
        self._shown: View | None = None
        self._live, self._picture = DisplayHandle(), DisplayHandle()
        for handle in (self._live, self._picture):
            handle.display({"text/plain": ""}, raw=True)

    def show(self, view: "View") -> None:
        """Replace whatever was shown here before."""
        self._live.update(_live_output(view), raw=True)
        if self._shown is not None and self._shown is not view:
            _close_if_unseen(self._shown)
        self._shown = view
        data, metadata = view._repr_mimebundle_()
        self._picture.update(data, metadata=metadata, raw=True)


def _live_output(view: "View") -> dict[str, object]:
    if view._widget is None:
        view._widget = widget_for(view)
    reference = {"version_major": 2, "version_minor": 0, "model_id": view._widget.model_id}
    return {"application/vnd.jupyter.widget-view+json": reference}
