"""`wb.explore`: source, stages, layouts and resources, linked, and following the knobs.

Requirements that shape it:
- A knob shows its layout as soon as TTGIR exists. Later stages come from a thread, and never hold up the next turn.
- Rapid turns show only the last. Work for a setting that has been left is dropped.
- `set` and `lowering` are synchronous, so that a notebook can assert on them.
"""

import builtins
import threading
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from workbench.errors import CompileError, WorkbenchError, suggestion
from workbench.files import FilePath
from workbench.lowering import Lowering
from workbench.runtime.compiling import setting_text
from workbench.runtime.dispatch import planner
from workbench.runtime.workers import JobAbandoned, abandoning_jobs_when
from workbench.views.base import Picture, State, View
from workbench.views.explorer_frame import PART_KINDS, Frame, Part, failure_state
from workbench.views.explorer_knobs import index_among, split_knobs
from workbench.views.explorer_page import Setting, nearest_settings, saved_settings, stored_parts
from workbench.views.explorer_picture import explorer_picture
from workbench.views.explorer_values import is_drawable
from workbench.views.page import Replies

REMEMBERED_SETTINGS = 32
PICTURE_PATIENCE = 1.5
"""The seconds that showing the view waits for registers and findings, so that a saved notebook has them."""


def explore(kernel: Any, /, *args: Any, **kwargs: Any) -> "Explorer":
    """Open a kernel in the explorer. Arguments are as for `wb.lower`, and each list passed by keyword is a knob."""
    if isinstance(kernel, Lowering):
        return Explorer(kernel)
    knobs, fixed = split_knobs(kernel, args, kwargs)
    plan = planner(kernel)

    def plan_setting(target: str, **chosen: Any) -> Lowering:
        return plan(args, fixed | chosen, target)

    return Explorer(plan_setting, knobs)


class Explorer(View):
    """A lowering on screen, or with knobs a family of them."""

    script = "explorer.js"
    page_settings = 12
    """The most settings of the knobs that are compiled for a saved page. Each takes as long as a turn down to SASS."""

    def __init__(self, subject: Lowering | Callable[..., Lowering], knobs: dict[str, list[Any]] | None = None) -> None:
        self._plan: Callable[..., Lowering] = (lambda: subject) if isinstance(subject, Lowering) else subject
        self._knobs = knobs or {}
        self._frames: OrderedDict[Setting, Frame] = OrderedDict()
        self._frame: Frame | None = None
        self._failure: tuple[WorkbenchError, Lowering | None] | None = None
        self._stage = ""
        self._step: int | None = None
        self._is_making_parts = False
        self._completing: builtins.set[Frame] = set()
        self._wanted: Setting = (0,) * len(self._knobs)
        self._shown = self._wanted
        self._turn = 0
        self._changed = threading.Condition()

        self._show(self._wanted, self._turn)
        if self._failure and (self._failure[1] is None or not isinstance(self._failure[0], CompileError)):
            raise self._failure[0]  # the call itself is wrong, and no knob can mend it

    @property
    def lowering(self) -> Lowering:
        """The compilation for the knobs as they stand. If it failed, this raises its error."""
        with self._changed:
            self._changed.wait_for(lambda: self._shown == self._wanted)
            if self._failure:
                raise self._failure[0]
            assert self._frame is not None
            return self._frame.lowering

    @property
    def settings(self) -> dict[str, Any]:
        """Each knob's present value."""
        return self._values(self._wanted)

    def set(self, **values: Any) -> None:
        """Turn knobs, and wait for the new layouts. A value that a knob lacks is added to it."""
        for name in values.keys() - self._knobs.keys():
            hint = suggestion(name, self._knobs)
            raise WorkbenchError(f"There is no knob {name}.{hint} Pass a list by keyword to make one.")

        setting = dict(zip(self._knobs, self._wanted, strict=True))
        setting |= {name: index_among(self._knobs[name], value) for name, value in values.items()}

        before, wanted = self._shown, tuple(setting.values())
        turn = self._want(wanted)
        self.publish(knobs=self._knob_state(), wanted=list(wanted))
        try:
            self._show(wanted, turn)
        except BaseException:
            self._want(before)
            self.publish(wanted=list(before))
            raise
        self.lowering  # noqa: B018 - raises if this setting does not compile

    def state(self) -> State:
        with self._changed:
            state = {"knobs": self._knob_state(), "wanted": list(self._wanted), "stage": self._stage, "stored": []}
            return state | {"step": self._step, **dict.fromkeys(PART_KINDS), **self._result_state()}

    def on_shown(self) -> None:
        with self._changed:
            self._publish_progress()
            self._add_late_stages_soon()

    def page_state(self) -> State:
        self._finish()
        return self.state() | dict.fromkeys(PART_KINDS) | {"stored": stored_parts(self._frame) if self._frame else []}

    def page_replies(self) -> Replies:
        settings = nearest_settings(self._knobs, self._shown)
        return saved_settings(settings, self.page_settings, self._frames.copy(), self._plan_setting)

    def receive(self, key: str, value: Any) -> None:
        if key == "wanted":
            setting = tuple(value)
            threading.Thread(target=self._show, args=(setting, self._want(setting)), daemon=True).start()
        elif key in ("stage", "step"):
            with self._changed:
                self._stage, self._step = (value, self._step) if key == "stage" else (self._stage, value)
                self._publish_progress()

    def picture(self) -> Picture:
        self._finish(PICTURE_PATIENCE)
        knobs = {name: setting_text(value) for name, value in self._values(self._shown).items()}
        return explorer_picture(self._frame, self._failure, knobs)

    def save(self, path: FilePath) -> Path:
        self._finish()
        return super().save(path)

    def __repr__(self) -> str:
        knobs = " ".join(f"{name}={setting_text(value)}" for name, value in self._values(self._shown).items())
        if self._failure or self._frame is None:
            return f"Explorer at {knobs}\n{self._failure and self._failure[0]}"

        place, value = self._frame.choices.opening
        lines = [f"Explorer of {self._frame.lowering}"]
        if value and value.layout and is_drawable(value):
            lines.append(f"{f'line {place.line}' if place else value.name}: {value.layout}")
        return "\n".join(lines)

    def _values(self, setting: Setting) -> dict[str, Any]:
        return {name: values[index] for (name, values), index in zip(self._knobs.items(), setting, strict=True)}

    def _plan_setting(self, setting: Setting) -> Lowering:
        return self._plan(**self._values(setting))

    def _knob_state(self) -> list[Any]:
        return [[name, list(map(setting_text, values))] for name, values in self._knobs.items()]

    def _result_state(self) -> State:
        frame = self._frame
        return {
            "shown": list(self._shown),
            "failure": self._failure and failure_state(*self._failure),
            "frame": frame and frame.state,
            **self._progress_state(),
        }

    def _progress_state(self) -> State:
        """Of the parts on screen, those that are made. A listing is quick, so it is made here."""
        if (frame := self._frame) is None:
            return {"progress": None}
        parts = self._visible_parts(frame)
        made = {part.kind: frame.make(part) for part in parts if part in frame.parts or part.kind == "listing"}
        return {"progress": frame.progress(), **made}

    def _visible_parts(self, frame: Frame) -> list[Part]:
        """A change of vendor takes away PTX and SASS, or AMDGCN, and the last stage stands in."""
        stages = frame.lowering.stages
        stage = self._stage or frame.lowering.main_stage.name
        stage = stage if stage in stages else list(stages)[-1]
        return frame.parts_for(stage, self._step) if stage in stages.ready else [Part("values")]

    def _want(self, setting: Setting) -> int:
        with self._changed:
            self._wanted = setting
            self._turn += 1
            self._changed.notify_all()
            return self._turn

    def _show(self, setting: Setting, turn: int) -> None:
        """Compile as far as TTGIR and put it on screen, unless another turn has come since."""
        frame, lowering, failure = self._frames.get(setting), None, None
        try:
            if frame is None:
                with abandoning_jobs_when(lambda: self._turn != turn):
                    lowering = self._plan_setting(setting)
                    frame = Frame(lowering)
        except JobAbandoned:
            return
        except Exception as error:
            frame, failure = None, (_for_the_view(error), lowering)

        with self._changed:
            if frame is not None:
                self._frames[setting] = frame
                self._frames.move_to_end(setting)
                if len(self._frames) > REMEMBERED_SETTINGS:
                    self._frames.popitem(last=False)
            if self._turn != turn:
                return
            if frame and self._frame and frame.lowering.target != self._frame.lowering.target:
                self._step = None  # each target has a pipeline of its own
            self._frame, self._failure, self._shown = frame or self._frame, failure, setting
            if self._widget is not None:
                self.publish(step=self._step, **self._result_state())
                self._make_parts_soon()
                self._add_late_stages_soon()
            self._changed.notify_all()

    def _add_late_stages_soon(self) -> None:
        frame = self._frame
        if frame and not frame.is_complete and frame not in self._completing:
            self._completing.add(frame)
            threading.Thread(target=self._add_late_stages, args=(frame,), daemon=True).start()

    def _add_late_stages(self, frame: Frame) -> None:
        lowering = frame.lowering
        try:
            with abandoning_jobs_when(lambda: self._frame is not frame):
                *earlier, last = lowering.stages
                for name in earlier:
                    lowering.stages[name]
                    self._announce(frame)
                # Disassembling is the slowest step, and nothing else waits for it.
                frame.read_resources()
                self._announce(frame)
                lowering.stages[last]
                frame.read_instructions()
                frame.is_complete = True
        except JobAbandoned:
            pass
        except Exception as error:
            frame.late_error, frame.is_complete = _for_the_view(error), True

        with self._changed:
            self._completing.remove(frame)
            self._announce(frame)
            if self._frame is frame:
                self._add_late_stages_soon()  # if it was abandoned, its setting has been chosen again since

    def _announce(self, frame: Frame) -> None:
        with self._changed:
            if self._frame is frame:
                self._publish_progress()
            self._changed.notify_all()

    def _publish_progress(self) -> None:
        if self._widget is not None:
            self.publish(**self._progress_state())
            self._make_parts_soon()

    def _missing_part(self) -> tuple[Frame, Part] | None:
        frame = self._frame
        parts = self._visible_parts(frame) if frame else []
        return next(((frame, part) for part in parts if frame and part not in frame.parts), None)

    def _make_parts_soon(self) -> None:
        if not self._is_making_parts and self._missing_part():
            self._is_making_parts = True
            threading.Thread(target=self._make_parts, daemon=True).start()

    def _make_parts(self) -> None:
        """Makes what is on screen at the time, until nothing there is missing."""
        while True:
            with self._changed:
                if (missing := self._missing_part()) is None:
                    self._is_making_parts = False
                    return
            self._make_part(*missing)

    def _make_part(self, frame: Frame, part: Part) -> None:
        try:
            with abandoning_jobs_when(lambda: self._frame is not frame):
                frame.make(part)
        except JobAbandoned:
            return
        except Exception as error:
            frame.fail(part, _for_the_view(error))
        self._announce(frame)

    def _finish(self, seconds: float | None = None) -> None:
        """Wait for the late stages; with a limit, only for the registers and findings."""

        def is_done() -> bool:
            frame = self._frame
            return frame is None or frame.is_complete or bool(seconds and frame.resources)

        with self._changed:
            self._add_late_stages_soon()
            self._changed.wait_for(is_done, seconds)


def _for_the_view(error: Exception) -> WorkbenchError:
    """An exception in a thread reaches no cell, so even an unforeseen one has to be shown."""
    if isinstance(error, WorkbenchError):
        return error
    wrapped = WorkbenchError(f"{type(error).__name__}: {error}")
    wrapped.__cause__ = error
    return wrapped
