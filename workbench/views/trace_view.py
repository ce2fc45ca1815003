"""A trace: step through programs, loop iterations and accesses, and see which thread touches which byte."""

from typing import Any

import numpy as np

from workbench.errors import WorkbenchError
from workbench.runtime import progress
from workbench.runtime.launches import check_index
from workbench.runtime.tracing import Trace
from workbench.views.base import State, View
from workbench.views.drawing import Drawing
from workbench.views.listing import SourceRows
from workbench.views.trace_frame import Frame, Program
from workbench.views.trace_grids import COLOUR, ELEMENT, LOOKS, MOST_THREADS
from workbench.views.trace_picture import trace_picture

MOST_ELEMENTS_IN_A_PAGE = 1 << 19
MOST_FRAMES_IN_A_PAGE = 128


class TraceView(View):
    """Opens on the first mistake, or else on the first program's least efficient access."""

    script = "trace_view.js"

    def __init__(self, trace: Trace) -> None:
        self._open(trace)

    def show(self, program: int | tuple[int, ...] = 0, step: int = 0) -> "TraceView":
        """Go to one access of a program, which is given by its place in the grid. Gives this view."""
        index = program if isinstance(program, tuple) else (program,)
        steps = len(self.trace.program(*index))
        check_index("step", step, steps)
        self._go(int(np.ravel_multi_index(index, self.trace.grid)), step)
        self.publish(shown=self._shown())
        return self

    def state(self) -> State:
        return {
            "shown": self._shown(),
            "request": None,
            "progress": "",
            "digits": {"colour": COLOUR, "element": ELEMENT},
            "meanings": [*[""] * MOST_THREADS, *(look.meaning for look in LOOKS.values())],
        }

    def page_state(self) -> State:
        """With the steps of the program that is shown, as many as a page has room for."""
        largest = max((access.mask.size for access in self._program.accesses), default=1)
        steps = min(len(self._program.accesses), MOST_FRAMES_IN_A_PAGE, MOST_ELEMENTS_IN_A_PAGE // largest)
        state = self.state()
        state["shown"]["frames"] |= {str(step): Frame(self._program, step).state() for step in range(steps)}
        return state

    def receive(self, key: str, value: Any) -> None:
        if key != "request":
            return
        error, token = "", progress.shown_by.set(lambda text: self.publish(progress=text))
        try:
            if "launch" in value:
                self._open(self.trace.launch(value["launch"]))
            elif "check" in value:
                self.trace.mistakes  # noqa: B018 - runs the whole launch
                self._open(self.trace)
            else:
                self._go(value["program"], value["step"])
        except WorkbenchError as refusal:
            error = str(refusal)
        finally:  # also after an interrupt, or the browser would wait for ever
            progress.shown_by.reset(token)
            self.publish(shown=self._shown() | {"error": error, "answers": value["serial"]})

    def picture(self) -> Drawing:
        return trace_picture(self._program, self._step, self._source)

    def _open(self, trace: Trace) -> None:
        self.trace = trace
        self._source = SourceRows(trace.lowering.sources)
        mistake = next(iter(trace.mistakes_so_far), None)
        self._program = Program(trace, mistake.program if mistake else 0)
        self._go(self._program.number, mistake.step if mistake else self._program.worst_step)

    def _go(self, number: int, step: int) -> None:
        if number != self._program.number:
            self._program = Program(self.trace, number)
        self._step = max(0, min(step, len(self._program.accesses) - 1))

    def _shown(self) -> State:
        trace, program, row = self.trace, self._program, self._source.row
        return {
            "launches": trace.launches,
            "launch": trace.index,
            "target": trace.lowering.target,
            "grid": trace.grid,
            "source": self._source.state(),
            "program": program.number,
            "steps": [[row[access.place], access.iteration] for access in program.accesses],
            "step": self._step,
            "frames": {str(self._step): Frame(program, self._step).state()} if program.accesses else {},
            "efficiencies": {str(row[place]): value for place, value in program.efficiencies().items()},
            "verdict": trace.verdict,
            "isChecked": trace.is_checked,
            "mistakes": [
                {"row": row[each.place], "text": str(each), "program": each.program, "step": each.step}
                for each in trace.mistakes_so_far
            ],
            "error": "",
            "answers": 0,
        }

    def __repr__(self) -> str:
        return repr(self.trace)
