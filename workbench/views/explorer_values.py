"""A lowering's values as the explorer shows them: all with their layouts, so that a click needs no Python."""

import math
from functools import cached_property, lru_cache

from workbench.errors import Place, WorkbenchError
from workbench.lowering import Lowering, Value
from workbench.lowering.differences import value_keys
from workbench.lowering.values import read_layout
from workbench.views.base import State
from workbench.views.layout_panel import panel_state
from workbench.views.listing import SourceRows
from workbench.views.page import Repeated

SMALL_ELEMENTS = 2**18
"""A layout up to this size is always drawn, and its panel is kept."""
MOST_DRAWN_ELEMENTS = 2**24
"""Over all of a lowering's larger layouts, which take about a second. A JAX function's arrays can each have more."""


class ValueChoices:
    """Which value stands for each source line, and which to open on."""

    def __init__(self, lowering: Lowering, source: SourceRows) -> None:
        self.lowering = lowering
        self._source = source

    @cached_property
    def by_place(self) -> dict[Place, Value]:
        """What a line stores, or else the last tensor that it makes, or else one that it reads.

        A helper's line is inlined at each call, and stands for the first.
        """
        origins = self.lowering.main_stage.origins
        best: dict[Place, tuple[int, Value]] = {}
        callers: dict[Place, tuple[Place, ...]] = {}
        for operation in self.lowering.operations:
            made, read = ([value for value in group if value.shape] for group in operation[3:])
            stored = [value for value in read if "ptr" not in value.dtype and value.dtype != "i1"]
            if "store" in operation.name and stored:
                choice = (3, stored[0])
            elif made:
                is_only_moved = operation.name.endswith(("convert_layout", "argument", "local_alloc"))
                choice = (1 if is_only_moved else 2, made[0])
            elif read:
                choice = (0, read[0])
            else:
                continue
            choice = choice if is_drawable(choice[1]) else (-1, choice[1])
            origin = origins[operation.ir_line - 1]
            for depth, place in enumerate(origin):
                is_first_call = callers.setdefault(place, origin[depth:]) == origin[depth:]
                if is_first_call and choice[0] >= best.get(place, choice)[0]:
                    best[place] = choice
        return {place: value for place, (_, value) in best.items()}

    @cached_property
    def opening(self) -> tuple[Place | None, Value | None]:
        """The first load of a tensor, or else the first tensor, passing over those too large to draw."""
        tensors = [value for value in self.lowering.values if value.shape]
        tensors = list(filter(is_drawable, tensors)) or tensors
        tensors.sort(key=lambda value: not value.op.endswith(("t.load", "_load")))
        for value in tensors:
            for place in self.lowering.main_stage.origins[value.ir_line - 1][:1]:
                return place, self.by_place.get(place, value)
        return next(iter(self._source.row), None), next(iter(tensors), None)

    def state(self) -> State:
        """In columns, with one entry in `types` for all the values of one type."""
        values = self.lowering.values
        index = {value: number for number, value in enumerate(values)}
        place, opening = self.opening

        examples: dict[tuple[object, ...], tuple[int, Value]] = {}
        for value in [*filter(None, [opening]), *values]:
            examples.setdefault(_type_of(value), (len(examples), value))
        layouts = _Layouts()
        return {
            "names": [value.name for value in values],
            "keys": [" ".join(map(str, key)) for key in value_keys(self.lowering)],
            "lines": [value.ir_line for value in values],
            "typeOf": [examples[_type_of(value)][0] for value in values],
            "types": [{"text": value.type_text, **layouts.entry(value)} for _, value in examples.values()],
            "layouts": layouts.panels,
            "ofRow": [index[self.by_place[row]] if row in self.by_place else None for row in self._source.row],
            "opening": {"row": place and self._source.row[place], "value": opening and index[opening]},
        }


def is_drawable(value: Value) -> bool:
    return math.prod(value.shape) <= MOST_DRAWN_ELEMENTS


class _Layouts:
    """The panel of each different layout."""

    def __init__(self) -> None:
        self.panels: list[State] = []
        self._indices: dict[tuple[object, ...], int] = {}
        self._elements = 0

    def entry(self, value: Value) -> State:
        key = (value.shape, value.encoding)
        if not value.encoding:
            note = "It has no layout at this stage." if value.shape else "It is not a tensor, so it has no layout."
            return {"note": note}
        if key not in self._indices:
            try:
                self._add(value)
            except WorkbenchError as error:
                return {"note": f"Its layout cannot be drawn. {error}"}
        return {"layout": self._indices[key]}

    def _add(self, value: Value) -> None:
        if value.layout is None:
            raise WorkbenchError(value.problem)
        elements = math.prod(value.layout.sizes)
        if elements <= SMALL_ELEMENTS:
            self.panels.append(_kept_panel(value.encoding, value.shape))
        elif self._elements + elements <= MOST_DRAWN_ELEMENTS:
            self.panels.append(panel_state(value.layout))
            self._elements += elements
        else:
            raise WorkbenchError(
                f"It is too large: {value.layout.summary}. To see it, show this value's .layout in a cell."
            )
        self._indices[value.shape, value.encoding] = len(self.panels) - 1


@lru_cache(maxsize=128)
def _kept_panel(encoding: str, shape: tuple[int, ...]) -> State:
    """The passes and settings of one kernel share most of their layouts."""
    layout, _ = read_layout(encoding, shape)
    assert layout is not None
    return Repeated(panel_state(layout))


def _type_of(value: Value) -> tuple[object, ...]:
    return value.shape, value.dtype, value.encoding
