"""`wb.diff`: what differs between two compilations."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.lowering.alignment import Pair, aligned
from workbench.lowering.model import Lowering
from workbench.lowering.stage import TITLES
from workbench.lowering.values import Value

RESOURCES = {"registers": "registers", "spill_bytes": "bytes spilled", "shared_bytes": "bytes shared"}


class StageDiff(NamedTuple):
    """One stage of both compilations, line by line."""

    name: str
    pairs: list[Pair]

    @property
    def removed(self) -> list[int]:
        """The numbers of the first compilation's lines that the second lacks or has changed."""
        return [pair.left for pair in self.pairs if pair.left and not pair.is_same]

    @property
    def added(self) -> list[int]:
        return [pair.right for pair in self.pairs if pair.right and not pair.is_same]

    @property
    def changed(self) -> bool:
        return not all(pair.is_same for pair in self.pairs)

    def __repr__(self) -> str:
        return f"{TITLES[self.name]}: " + (f"-{len(self.removed)} +{len(self.added)}" if self.changed else "the same")


class Diff(Displayable):
    """Two compilations side by side. Make one with `diff()`. Each part is worked out when first used."""

    view_name = "diff_view:DiffView"

    def __init__(self, a: Lowering, b: Lowering) -> None:
        self.a, self.b = a, b
        self.stage_names = [name for name in a.stages if name in b.stages]
        """The stages that both have."""
        self._stages: dict[str, StageDiff] = {}

    def stage(self, name: str) -> StageDiff:
        if name not in self._stages:
            self._stages[name] = StageDiff(name, aligned(self.a.stages[name].text, self.b.stages[name].text))
        return self._stages[name]

    @cached_property
    def settings(self) -> dict[str, tuple[str | None, str | None]]:
        """Those that differ, the name and the target included."""
        a, b = ({"name": low.name, **low.labels} for low in (self.a, self.b))
        return {name: (a.get(name), b.get(name)) for name in a | b if a.get(name) != b.get(name)}

    @cached_property
    def layouts(self) -> list[tuple[Value, Value]]:
        """The values that both have, and whose layouts differ. Only the first of each pair of layouts is listed."""
        a, b = value_keys(self.a), value_keys(self.b)
        pairs = [(value, b[key]) for key, value in a.items() if key in b and value.encoding and b[key].encoding]
        pairs.sort(key=lambda pair: not pair[0].op.endswith(("load", "dot", "mma")))

        firsts: dict[tuple[object, ...], tuple[Value, Value]] = {}
        for left, right in pairs:
            firsts.setdefault((left.shape, left.encoding, right.shape, right.encoding), (left, right))
        return [(left, right) for left, right in firsts.values() if not _same_layout(left, right)]

    @property
    def resources(self) -> dict[str, tuple[int, int]]:
        """Registers, spill_bytes and shared_bytes of each. Empty unless both have them."""
        a, b = self.a.resources, self.b.resources
        return {name: (getattr(a, name), getattr(b, name)) for name in RESOURCES} if a and b else {}

    @cached_property
    def instruction_mix(self) -> dict[str, tuple[int, int]]:
        """Each kind's count in both, the commonest first."""
        a, b = self.a.instruction_mix(), self.b.instruction_mix()
        return {kind: (a[kind], b[kind]) for kind, _ in (a + b).most_common()} if a and b else {}

    def __repr__(self) -> str:
        changes = ", ".join(f"{name} {a} → {b}" for name, (a, b) in self.settings.items())
        return f"Diff of {self.a.name}: {changes or 'the same settings'}"


def diff(a: Lowering, b: Lowering) -> Diff:
    """Compare two compilations: their stages without renumbering noise, layouts, resources and instruction mix."""
    for given in (a, b):
        if not isinstance(given, Lowering):
            raise WorkbenchError(f"diff takes two results of wb.lower or wb.load, and got a {type(given).__name__}.")
    found = Diff(a, b)
    if not found.stage_names:
        raise WorkbenchError(
            f"There is no stage to compare: one has {', '.join(a.stages)}, the other {', '.join(b.stages)}."
        )
    return found


def value_keys(lowering: Lowering) -> dict[tuple[str, str, int], Value]:
    """Names are renumbered, so a value is known by the text of its source line, its operation and its turn there."""
    texts = {
        place.line: text for source in lowering.sources[::-1] for place, text in source.lines.items() if source.function
    }
    turns: Counter[tuple[str, str]] = Counter()
    keys = {}
    for value in lowering.values:
        key = (texts.get(value.line or 0, str(value.line)).strip(), value.op)
        keys[*key, turns[key]] = value
        turns[key] += 1
    return keys


def _same_layout(left: Value, right: Value) -> bool:
    if (left.shape, left.encoding) == (right.shape, right.encoding):
        return True
    return left.layout is not None and left.layout == right.layout
