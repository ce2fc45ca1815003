"""One benchmark of the suite, which makes one plot and one file."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from workbench.bench.experiment import LimitKind
from workbench.bench.goals import Goal


@dataclass(frozen=True)
class Case:
    """The members that `wb.benchmark` also takes mean what they do there."""

    name: str
    """Of its files, such as "softmax-float32"."""
    contenders: Mapping[str, Callable[..., Any]]
    """Our own host functions. The first is the one that the goals are for."""
    sizes: Sequence[int]
    inputs: Callable[[int], Any]
    size_label: str
    peers: Mapping[str, Callable[..., Any] | None] = field(default_factory=dict)
    """Other libraries' functions, with None for one that is not installed."""
    reference: Callable[..., Any] | None = None
    check: Callable[..., Any] | Mapping[str, Callable[..., Any]] | None = None
    """`check(result, *inputs)` says whether a result is right, where equalling the reference is not the test: recall,
    ties, another stream of random numbers. As a mapping, it takes the reference's place for those that it names."""
    bytes: Callable[..., float] | None = None
    """From the inputs, the least traffic that a call needs. By default, the size of its inputs and results."""
    limit: LimitKind = "copy"
    """Which measured bandwidth is drawn in: "copy", "read" or "write"."""
    knobs: Mapping[str, Any] = field(default_factory=dict)
    """Keyword arguments for the contenders that take them. A list is swept, and two lists make a heat map."""
    goals: Sequence[Goal] = ()
    unknown_trips: int | None = None
    """In counting instructions, the trips of a loop that the data ends."""
