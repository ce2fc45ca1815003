"""The user's own code, as the compiler saw it."""

from collections.abc import Iterable
from dataclasses import dataclass

from workbench.errors import Place


@dataclass(frozen=True)
class Source:
    """One function of the user's, from its `def` on. `file` is a bare name such as "cell.py", never a path."""

    function: str
    file: str
    first_line: int
    text: str

    @property
    def lines(self) -> dict[Place, str]:
        numbered = enumerate(self.text.rstrip("\n").split("\n"), self.first_line)
        return {Place(self.file, number): line for number, line in numbered}


def excerpt(sources: Iterable[Source], place: Place | None, column: int | None = None) -> str:
    """The line at `place`, for an error message, with a caret under `column`."""
    for source in sources:
        if place is not None and place in source.lines:
            line = source.lines[place]
            caret = "" if column is None else "\n    " + " " * (column - len(line) + len(line.lstrip())) + "^"
            return f"    {line.strip()}{caret}"
    return ""
