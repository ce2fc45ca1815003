"""The stepping view that all the algorithms share. Each of them only draws its scene."""

import ast
from abc import abstractmethod
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np

from workbench.algorithms import Algorithm
from workbench.algorithms.inputs import read_integer
from workbench.errors import WorkbenchError
from workbench.layouts import Layout
from workbench.views.base import State, View
from workbench.views.drawing import FAINT_INK, Drawing, paragraph
from workbench.views.figure import MARGIN, WIDTH
from workbench.views.scene import Scene

Shown = TypeVar("Shown", bound=Algorithm[Any])

LONGEST_SETTING = 200_000
"""Characters, which is room for the longest row at full precision."""


class AlgorithmView(View, Generic[Shown]):
    """`algorithm` and `step` are always those on show. It opens on the last step, where the picture is whole."""

    script = "algorithm_view.js"
    hint: ClassVar[str]

    def __init__(self, algorithm: Shown) -> None:
        self._show(algorithm)

    @abstractmethod
    def draw(self) -> Scene: ...

    def at(self, step: int) -> Self:
        """Go to a step, counting from 0 or back from -1."""
        steps = len(self.algorithm.steps)
        self.step = read_integer("step", step, -steps, steps - 1) % steps
        self.publish(step=self.step)
        return self

    def set(self, **changes: Any) -> None:
        """Run the algorithm again with some arguments changed."""
        self._show(self.algorithm.replace(**changes))
        self.publish(run=self._run(), step=self.step, error="")

    def receive(self, key: str, value: Any) -> None:
        try:
            if key == "step":
                self.step = min(value, len(self.algorithm.steps) - 1)
            elif key == "request":
                self.set(**{name: _read_setting(name, text) for name, text in value["settings"].items()})
        except WorkbenchError as error:
            self.publish(error=str(error))

    def state(self) -> State:
        return {"run": self._run(), "step": self.step, "error": "", "request": {}}

    def picture(self) -> Drawing:
        algorithm, room = self.algorithm, WIDTH - 2 * MARGIN
        words = f"Step {self.step} of {len(algorithm.steps) - 1}. {algorithm.steps[self.step].words}"
        parts = [
            (MARGIN, paragraph(algorithm.summary, room, 16, bold=True)),
            (MARGIN, paragraph(words, room, 14)),
            (0, self._scene.at(self.step)),
            (MARGIN, paragraph(algorithm.verdict, room, 14, FAINT_INK)),
        ]

        drawing = Drawing(WIDTH, MARGIN)
        for left, part in parts:
            drawing.place(part, left, drawing.height)
            drawing.height += part.height + 6
        return drawing

    def _show(self, algorithm: Shown) -> None:
        self.algorithm = algorithm
        self.step = len(algorithm.steps) - 1
        self._scene = self.draw()

    def _run(self) -> State:
        algorithm = self.algorithm
        return self._scene.state() | {
            "summary": algorithm.summary,
            "verdict": algorithm.verdict,
            "hint": self.hint,
            "steps": [{"name": step.name, "words": step.words} for step in algorithm.steps],
            "settings": [{"name": name, "text": _setting_text(value)} for name, value in algorithm.settings.items()],
        }

    def __repr__(self) -> str:
        return repr(self.algorithm)


def _setting_text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return ", ".join(str(number).strip("()").removesuffix(".0") for number in value.tolist())
    if isinstance(value, Layout):
        return value.text
    return "" if value is None else " ".join(str(value).split())


def _read_setting(name: str, text: str) -> Any:
    """Numbers for x, a Python literal for anything else, or failing that the text itself. An empty box is None."""
    if len(text) > LONGEST_SETTING:
        raise WorkbenchError(f"{name} is longer than {LONGEST_SETTING:,} characters. Use something shorter.")
    if not text.strip():
        return None
    if name == "x":
        return _read_numbers(text)
    try:
        return ast.literal_eval(text.strip())
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text.strip()


def _read_numbers(text: str) -> Any:
    try:
        numbers = np.array([complex(word) for word in text.strip("[] ").replace(",", " ").split()])
    except ValueError:
        raise WorkbenchError("x must be numbers with commas or spaces between them, such as 3, -1.5, 2+1j.") from None
    return numbers if numbers.imag.any() else numbers.real
