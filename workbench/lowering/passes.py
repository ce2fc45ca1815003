"""The compiler's passes, each with the IR as it left it."""

from collections.abc import Iterable
from dataclasses import dataclass, field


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


def chained(stage: str, start: str, steps: Iterable[tuple[str, str, str | None]]) -> list[Pass]:
    """Passes from the IR before the first, and each one's name, options and result; None for no change."""
    passes = []
    for name, options, text in steps:
        passes.append(Pass(name, stage, start if text is None else text, start, options))
        start = passes[-1].text
    return passes
