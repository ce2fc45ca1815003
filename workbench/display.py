"""How a result reaches its view. This is the one place where the lower folders use `views/`."""

from pathlib import Path
from pkgutil import resolve_name
from typing import Any, ClassVar

from workbench.files import FilePath


class Displayable:
    """A result that shows as its view when it is a cell's last value, and saves as a picture or a page."""

    view_name: ClassVar[str]
    """The view that takes this result, as "module:Class" under `workbench.views`."""

    def view(self) -> Any:
        """A new view of this result."""
        return resolve_name(f"workbench.views.{self.view_name}")(self)

    def save(self, path: FilePath) -> Path:
        """Write the view as .png, .svg or a self-contained .html page."""
        saved: Path = self.view().save(path)
        return saved

    def _ipython_display_(self) -> None:
        self.view()._ipython_display_()
