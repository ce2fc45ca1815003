"""What the explorer shows for one setting of its knobs."""

from functools import cached_property
from itertools import count
from typing import Any

from workbench.errors import KernelError, Place, WorkbenchError
from workbench.lowering import Finding, Lowering, Resources, Value
from workbench.lowering.stage import TITLES
from workbench.views.base import State
from workbench.views.layout_panel import panel_state
from workbench.views.listing import Row, is_location, meanings, source_rows, stage_rows

_frame_numbers = count()


class Frame:
    """A lowering whose TTGIR is ready, turned into state. Later stages are added as they come."""

    def __init__(self, lowering: Lowering) -> None:
        self.lowering = lowering
        self.number = next(_frame_numbers)
        self.source = source_rows(lowering.sources)
        self.resources: Resources | None = None
        self.findings: list[Finding] = []
        self.late_error: WorkbenchError | None = None
        self.is_complete = False
        self._rows: dict[str, list[Row]] = {}

    @cached_property
    def state(self) -> State:
        """The source, and every value with its layout, so that a click needs nothing more from Python."""
        layouts: dict[int, State] = {}
        values = [self._value_state(value, layouts) for value in self.lowering.values]
        return {
            "number": self.number,
            **source_state(self.lowering, self.source),
            "stages": [[name, TITLES[name]] for name in self.lowering.stages],
            "values": values,
            "layouts": {str(key): state for key, state in layouts.items()},
            "mainValues": [self.main_values.get(place) for place in self.source],
            "opening": list(self.source).index(self.opening),
        }

    @cached_property
    def main_values(self) -> dict[Place, int]:
        """For each source line, the value that shows it best: its last tensor, or else the last that it reads."""
        main = self.lowering.main_stage
        read: dict[Place, int] = {}
        defined: dict[Place, int] = {}
        for row, origin in zip(self.rows(main.name), main.origins, strict=True):
            tensors = [token[2] for token in row.tokens if token[2:] and self.lowering.values[token[2]].shape]
            if not tensors:
                continue
            is_definition = self.lowering.values[tensors[0]].ir_line == row.number
            is_store = any(kind == "op" and "store" in text for kind, text, *_ in row.tokens)
            data = [index for index in tensors if self.lowering.values[index].dtype != "i1"]
            stored = [index for index in data if "ptr" not in self.lowering.values[index].dtype]
            for place in origin:
                if is_store and stored:
                    defined[place] = stored[0]
                else:
                    (defined if is_definition else read)[place] = tensors[0]
        return read | defined

    @cached_property
    def opening(self) -> Place:
        """The line to show first: the first load of a tensor, if there is one."""
        main = self.lowering.main_stage
        loads = [value for value in self.lowering.values if value.op.endswith(("t.load", "_load")) and value.shape]
        places = [place for value in loads for place in main.origins[value.ir_line - 1][:1]]
        return next(iter([*places, *self.main_values, *self.source]))

    def rows(self, stage: str) -> list[Row]:
        if stage not in self._rows:
            self._rows[stage] = stage_rows(self.lowering, self.lowering.stages[stage], self.source)
        return self._rows[stage]

    def listings(self, *stages: str) -> State:
        """The rows of those of these stages that are ready."""
        ready = [self.lowering.stages.ready[name] for name in stages if name in self.lowering.stages.ready]
        listings = {
            stage.name: {
                "rows": [[*row, is_location(row)] for row in self.rows(stage.name)],
                "meanings": meanings(stage, self.rows(stage.name)),
            }
            for stage in ready
        }
        return {"frame": self.number, "stages": listings}

    def progress(self) -> State:
        return {
            "ready": list(self.lowering.stages.ready),
            "resources": str(self.resources or ""),
            "findings": [[self.source[f.place].links[0], f.kind, str(f)] for f in self.findings],
            "error": str(self.late_error or ""),
            "isComplete": self.is_complete,
        }

    def _value_state(self, value: Value, layouts: dict[int, State]) -> State:
        state: dict[str, Any] = {"name": value.name, "title": value.title, "layout": None}
        try:
            layout = value.layout
            if layout is None:
                return state | {"note": "It is not a tensor, so it has no layout: every thread has the same value."}
            if id(layout) not in layouts:
                layouts[id(layout)] = panel_state(layout)
        except WorkbenchError as error:
            return state | {"note": f"Its layout cannot be drawn. {error}"}
        return state | {"layout": str(id(layout))}


def source_state(lowering: Lowering, rows: dict[Place, Row]) -> State:
    firsts = {Place(source.file, source.first_line) for source in lowering.sources[1:]}
    return {
        "source": [[*row, False] for row in rows.values()],
        "helpers": [index for index, place in enumerate(rows) if place in firsts],
    }


def failure_state(error: WorkbenchError, lowering: Lowering | None) -> State:
    """An error, with the source that it is about, which may not be that of the frame on screen."""
    rows = source_rows(lowering.sources) if lowering else {}
    place = error.place if isinstance(error, KernelError) else None
    row = rows[place].links[0] if place is not None and place in rows else None
    return {"message": str(error), "row": row, **(source_state(lowering, rows) if lowering else {})}
