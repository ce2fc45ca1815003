"""What all the algorithms are: a list of steps, a result, and the call that made them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, Self, TypeVar

from workbench.display import Displayable
from workbench.errors import WorkbenchError, suggestion
from workbench.layouts.wording import listing


@dataclass(frozen=True, eq=False)
class Step:
    name: str
    words: str


AnyStep = TypeVar("AnyStep", bound=Step)


@dataclass(frozen=True, eq=False, repr=False)
class Algorithm(Displayable, Generic[AnyStep]):
    """One run of an algorithm. `steps[0]` is the state before anything has happened."""

    call: "partial[Any]"
    summary: str
    steps: Sequence[AnyStep]
    result: Any
    verdict: str
    """What the whole run shows."""

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments of the call. None stands for a default that follows from the others."""
        return dict(self.call.keywords)

    def replace(self, **changes: Any) -> Self:
        """The same algorithm, run again with some arguments changed."""
        for name in changes.keys() - self.settings.keys():
            raise WorkbenchError(
                f"There is no setting {name}, only {listing(self.settings)}.{suggestion(name, self.settings)}"
            )
        changed: Self = self.call(**changes)
        return changed

    def explain(self) -> str:
        """Every step in words."""
        numbered = [f"{number}. {step.words}" for number, step in enumerate(self.steps)]
        return "\n".join([f"{self.summary}.", *numbered, self.verdict])

    def __repr__(self) -> str:
        return f"<{self.summary}, in {len(self.steps) - 1} steps. {self.verdict}>"


def short(number: Any, digits: int = 3) -> str:
    """A number to a few digits, with no sign on zero. Below 10,000 it has no exponent and keeps its whole part."""
    digits = max(digits, 4) if 1000 <= abs(float(number)) < 10_000 else digits
    rounded = float(f"{float(number):.{digits}g}") + 0.0
    return f"{rounded:g}" if 1 <= abs(rounded) < 10_000 else f"{rounded:.{digits}g}".replace("nan", "NaN")
