"""The course's exercises by lesson, and their cells."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from workbench.course.exercises import (
    blocked,
    fourier,
    fragmented,
    jax_lowering,
    linear,
    measuring,
    memory,
    random_numbers,
    softmax,
    top_k,
    tour,
    triton_lowering,
)
from workbench.course.model import Exercise, Verdict
from workbench.errors import WorkbenchError, suggestion

IMPORTS = {
    "jax": "import jax",
    "jnp": "import jax.numpy as jnp",
    "np": "import numpy as np",
    "triton": "import triton",
    "tl": "import triton.language as tl",
}


def exercises_in(namespace: Mapping[str, Any]) -> list[Exercise]:
    """Those that a module defines, in order."""
    return [value for value in namespace.values() if isinstance(value, Exercise)]


_MODULES = [tour, blocked, memory, linear, fragmented, triton_lowering, jax_lowering]
_MODULES += [softmax, fourier, top_k, random_numbers, measuring]
LESSONS = {number: exercises_in(vars(module)) for number, module in enumerate(_MODULES, 1)}
BY_NAME = {each.name: each for exercises in LESSONS.values() for each in exercises}


def check(name: str, answer: Any) -> Verdict:
    """The verdict on an answer to one of the course's exercises."""
    if name not in BY_NAME:
        raise WorkbenchError(f"There is no exercise {name!r}.{suggestion(str(name), BY_NAME)}")
    return BY_NAME[name].check(answer)


def lesson_exercises(number: int) -> list[Exercise]:
    if number not in LESSONS:
        raise WorkbenchError(f"The lessons go from 1 to {len(LESSONS)}, so there is no lesson {number!r}.")
    return LESSONS[number]


def cells(source: Any) -> list[Any]:
    """The nbformat cells for a lesson's number, or for an imported module of your own exercises."""
    from nbformat.v4 import new_code_cell, new_markdown_cell

    is_own = not isinstance(source, int)
    exercises = exercises_in(vars(source)) if is_own else lesson_exercises(source)
    home = f"import {source.__name__}" if is_own else "from workbench import course"

    made = [new_code_cell(f"{_imports_for(each.stub for each in exercises)}\n\n{home}".strip(), id="exercise-imports")]
    for number, each in enumerate(exercises, 1):
        call = f"{source.__name__}.{each.name}.check(" if is_own else f'course.check("{each.name}", '
        gap = "\n\n\n" if f"def {each.name}(" in each.stub else "\n\n"
        made.append(new_markdown_cell(f"### Exercise {number}\n\n{each.prompt}", id=f"prompt-{number}"))
        made.append(new_code_cell(f"{each.stub}{gap}{call}{each.name})", id=f"answer-{number}"))
    return made


def _imports_for(stubs: Iterable[str]) -> str:
    used = set(re.findall(r"\b(\w+)\.\w", "\n".join(stubs)))
    return "\n".join(line for name, line in IMPORTS.items() if name in used)
