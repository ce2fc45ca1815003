"""The errors that are the user's to fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple


class Place(NamedTuple):
    """A line of the user's file or cell."""

    file: str
    line: int


class WorkbenchError(Exception):
    """Something that the user can fix. The message gives the cause and the way out."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback, whose frames would all be ours."""
        return [f"\x1b[31m{type(self).__name__}\x1b[0m: {self}"]


class KernelError(WorkbenchError):
    """A fault in a kernel, with the user's line where that is known."""

    def __init__(self, reason: str, place: Place | None = None, excerpt: str = "") -> None:
        super().__init__(reason, place, excerpt)
        self.reason = reason
        self.place = place
        self.excerpt = excerpt

    @property
    def line(self) -> int | None:
        return self.place.line if self.place else None

    def __str__(self) -> str:
        if self.place is None:
            return self.reason
        return f"{self.place.file}, line {self.place.line}: {self.reason}\n{self.excerpt}".rstrip()


class CompileError(KernelError):
    """The compiler refused a kernel, crashed or ran out of time. `stages` holds those that it reached."""

    def __init__(self, reason: str, place: Place | None = None, excerpt: str = "") -> None:
        super().__init__(reason, place, excerpt)
        self.stages: dict[str, Any] = {}


class RunError(KernelError):
    """A kernel failed while it ran. Its arguments are as they were before the launch."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a misspelt one, with a space before it; else nothing."""
    nearest = get_close_matches(name, list(known), n=1)
    return f" Did you mean {nearest[0]}?" if nearest else ""
