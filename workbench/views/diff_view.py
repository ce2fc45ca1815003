"""Two compilations side by side: one stage, then the layouts that differ, the resources and the instruction mix."""

from typing import Any

import numpy as np

from workbench.lowering import Lowering, Value
from workbench.lowering.differences import RESOURCES, Diff
from workbench.lowering.stage import TITLES
from workbench.runtime.compiling import two_at_a_time
from workbench.views.base import State, View
from workbench.views.drawing import Drawing, padded
from workbench.views.explorer_picture import MARGIN, MOST_ROWS, WIDTH, Row, beside, framed, header, pane, text_lines
from workbench.views.layout_panel import PAIR_ROOM, panel_state
from workbench.views.layout_view import pair_drawing
from workbench.views.listing import SourceRows, listing_state

MOST_LAYOUTS = 12
GROUNDS = ("#fae3df", "#d9efe1")


class DiffView(View):
    script = "diff_view.js"

    def __init__(self, diff: Diff) -> None:
        self.diff = diff
        main = diff.a.main_stage.name
        self._stage = main if main in diff.stage_names else diff.stage_names[0]
        self._layouts = [pair for pair in diff.layouts if pair[0].layout and pair[1].layout][:MOST_LAYOUTS]
        self._known_counts: list[tuple[str, int, int]] | None = None

    def state(self) -> State:
        return {
            "name": self.diff.a.name,
            "titles": self._titles(),
            "stages": [[name, TITLES[name]] for name in self.diff.stage_names],
            "stage": self._stage,
            "sent": [self._stage_state(self._stage)],
            "counts": self._known_counts,
            "layouts": [
                {"label": _label(pair[0]), "sides": [[value.title, _panel(value)] for value in pair]}
                for pair in self._layouts
            ],
        }

    def page_state(self) -> State:
        return self.state() | {"counts": self._counts(), "sent": list(map(self._stage_state, self.diff.stage_names))}

    def on_shown(self) -> None:
        """The counts need both compiled to the end, so they follow the rest to the screen."""
        self.publish(counts=self._counts())

    def receive(self, key: str, value: Any) -> None:
        if key == "stage" and value in self.diff.stage_names:
            self._stage = value
            self.publish(sent=[self._stage_state(value)])

    def picture(self) -> Drawing:
        stage = self.diff.stage(self._stage)
        first = max(0, next((index for index, pair in enumerate(stage.pairs) if not pair.is_same), 0) - 2)
        panes = []
        for side, lowering in enumerate((self.diff.a, self.diff.b)):
            lines = ["", *lowering.stages[self._stage].lines]
            numbered = [((pair.left, pair.right)[side] or 0, pair.is_same) for pair in stage.pairs[first:][:MOST_ROWS]]
            rows = [
                Row(number, lines[number], GROUNDS[side] if number and not same else None) for number, same in numbered
            ]
            panes.append(pane(rows, WIDTH // 2))

        parts = [header(f"{self.diff.a.name}   {'  →  '.join(self._titles())}", {}, repr(stage)), beside(*panes)]
        for pair in self._layouts[:1]:
            parts.append(padded(pair_drawing([(value.layout, value.title) for value in pair if value.layout]), MARGIN))
        counts = " · ".join(f"{name} {a:,} → {b:,}" for name, a, b in self._counts() if a != b)
        return framed([*parts, text_lines([counts] if counts else [])])

    def __repr__(self) -> str:
        return repr(self.diff)

    def _titles(self) -> list[str]:
        settings = (self.diff.settings or self._argument_types()).items()
        titles = [" ".join(f"{name}={pair[side]}" for name, pair in settings if pair[side]) for side in (0, 1)]
        return [titles[0] or "first", titles[1] or "second"]

    def _argument_types(self) -> dict[str, tuple[str | None, str | None]]:
        """The first that differs, which is often all that tells two launches apart."""
        a, b = ([value for value in low.values if value.op == "argument"] for low in (self.diff.a, self.diff.b))
        differing = [(x, y) for x, y in zip(a, b, strict=False) if x.name == y.name and x.dtype != y.dtype]
        return {x.name.lstrip("%"): (x.dtype.lstrip("!"), y.dtype.lstrip("!")) for x, y in differing[:1]}

    def _counts(self) -> list[tuple[str, int, int]]:
        if self._known_counts is None:
            two_at_a_time(_compile_to_the_end, {self.diff.a, self.diff.b})
            resources = [(RESOURCES[name], a, b) for name, (a, b) in self.diff.resources.items()]
            mix = [(kind, a, b) for kind, (a, b) in self.diff.instruction_mix.items()]
            total = [("instructions", sum(a for _, a, _ in mix), sum(b for *_, b in mix))] if mix else []
            self._known_counts = resources + total + mix
        return self._known_counts

    def _stage_state(self, name: str) -> State:
        stage = self.diff.stage(name)
        pairs = [(pair.left or 0, pair.right or 0, pair.is_same) for pair in stage.pairs]
        return {
            "name": name,
            "summary": repr(stage),
            "sides": [listing_state(low.stages[name], SourceRows(low.sources)) for low in (self.diff.a, self.diff.b)],
            "pairs": np.array(pairs, "<i4").tobytes(),
        }


def _compile_to_the_end(lowering: Lowering) -> object:
    return lowering.resources, lowering.instructions()


def _label(value: Value) -> str:
    return f"{f'line {value.line}' if value.line else value.name}: {value.op}, {value.type_text}"


def _panel(value: Value) -> State:
    assert value.layout is not None
    return panel_state(value.layout, PAIR_ROOM)
