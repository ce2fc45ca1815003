"""One view, four forms: a live widget, a static picture, a text summary and a self-contained page.

A view is a plain object, and its widget is made only when it is shown. So every form but the live one works with
no Jupyter package installed.
"""

import base64
from abc import ABC, abstractmethod
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from workbench.errors import WorkbenchError
from workbench.files import FilePath, write_whole
from workbench.views.page import Replies, embedded_view, standalone_page

if TYPE_CHECKING:
    from workbench.views.widget import ViewWidget

State = dict[str, Any]
"""What the browser draws: JSON values, with `bytes` anywhere inside, which arrive as DataViews."""


class Picture(Protocol):
    """A static picture on a white ground."""

    @property
    def width(self) -> float:
        """In CSS pixels. The PNG may have more, to stay sharp."""

    def png(self) -> bytes: ...

    def svg(self) -> str: ...


class View(ABC):
    """The base of every view. `repr` gives the text form, which must be the same on every machine."""

    script: ClassVar[str]
    """The JavaScript module in this folder whose default export has `render({model, el})`."""

    _widget: "ViewWidget | None" = None

    @abstractmethod
    def state(self) -> State:
        """Every key that the script reads or sets, with its present value."""

    @abstractmethod
    def picture(self) -> Picture: ...

    @abstractmethod
    def __repr__(self) -> str: ...

    def page_state(self) -> State:
        """The state for a page, which has no Python to ask for more."""
        return self.state()

    def page_replies(self) -> Replies:
        """What `receive` would publish, worked out ahead for a page."""
        return {}

    def embedded(self) -> str:
        """The view as one element of a page."""
        return embedded_view(self.script, self.page_state(), self.page_replies())

    def receive(self, key: str, value: Any) -> None:  # noqa: B027 - most views have nothing to hear
        """Called when the browser sets a key of the state."""

    def on_shown(self) -> None:  # noqa: B027 - most views are whole from the start
        """Called once the live widget is on its way to the screen."""

    def publish(self, **changes: Any) -> None:
        """Send changed keys to the live widget, if there is one, in a single message."""
        if (widget := self._widget) is not None:
            widget.publish(changes)

    def html(self) -> str:
        """A page that needs no server, network or Python."""
        return standalone_page(self.embedded(), [self.script], title=repr(self).partition("\n")[0])

    def save(self, path: FilePath) -> Path:
        """Write the view as .png, .svg or a self-contained .html page."""
        match Path(path).suffix.lower():
            case ".png":
                return write_whole(path, self.picture().png())
            case ".svg":
                return write_whole(path, self.picture().svg().encode())
            case ".html":
                return write_whole(path, self.html().encode())
            case _:
                raise WorkbenchError(f"Cannot tell what to write to {str(path)!r}. End it with .png, .svg or .html.")

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        picture = self.picture()
        data = {"text/plain": repr(self), "image/png": base64.b64encode(picture.png()).decode()}
        return data, {"image/png": {"width": round(picture.width)}}

    def _ipython_display_(self) -> None:
        from workbench.views.widget import show

        show(self)
