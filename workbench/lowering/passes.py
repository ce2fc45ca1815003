"""The compiler's passes, each with the IR as it left it."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

Step = tuple[str, str, str | None]
"""A pass's name, its options, and the IR after it, or None if it changed nothing."""


@dataclass(frozen=True)
class Pass:
    name: str
    stage: str
    """The stage that this pass helps to make."""
    text: str = field(repr=False)
    """The whole module after the pass."""
    before: str = field(repr=False)
    options: str = field(default="", repr=False)

    @property
    def changed(self) -> bool:
        return self.text != self.before

    @property
    def purpose(self) -> str:
        """A sentence on what the pass is for. It is empty for a pass that is not known here."""
        return _purposes().get(self.name, "")


def chained(stage: str, start: str, steps: Iterable[Step]) -> list[Pass]:
    """Passes from the IR before the first, and what each did."""
    passes = []
    for name, options, text in steps:
        passes.append(Pass(name, stage, start if text is None else text, start, options))
        start = passes[-1].text
    return passes


@cache
def _purposes() -> dict[str, str]:
    tables = [tomllib.loads(file.read_text(encoding="utf-8")) for file in Path(__file__).parent.glob("purposes*.toml")]
    return {name: sentence for table in tables for name, sentence in table.items()}
