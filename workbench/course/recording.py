"""The part of grading that runs in a learner's kernel. It is apart so that no kernel waits for nbformat to load."""

import _thread
import json
import runpy
import threading
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from workbench.course.catalogue import BY_NAME, exercises_in
from workbench.course.model import Exercise, Verdict
from workbench.errors import WorkbenchError

LONGEST_REMARK = 300


def record(name: str, namespace: Mapping[str, Any], own_file: str, log: str, seconds: float) -> None:
    """Add one verdict to the log."""
    missing = Verdict(name, "failed", f"The notebook does not define {name}.")
    verdict = _checked(all_exercises(own_file)[name], namespace[name], seconds) if name in namespace else missing
    with Path(log).open("a", encoding="utf-8") as file:
        print(json.dumps([name, verdict.status, remark(verdict.message)]), file=file)


def _checked(exercise: Exercise, answer: Any, seconds: float) -> Verdict:
    """An answer that never ends is interrupted, so that it does not cost the exercises after it."""
    timer = threading.Timer(seconds, _thread.interrupt_main)
    try:
        timer.start()
        return exercise.check(answer)
    except KeyboardInterrupt:
        return Verdict(exercise.name, "failed", f"It was stopped after {seconds:g} s.")
    finally:
        timer.cancel()


@cache
def all_exercises(own_file: str) -> dict[str, Exercise]:
    """The course's, and those in the instructor's file, which win where both have a name."""
    if not own_file:
        return BY_NAME
    try:
        own = exercises_in(runpy.run_path(own_file))
    except Exception as error:
        raise WorkbenchError(f"Cannot load {own_file}: {type(error).__name__}: {error}") from None
    if not own:
        raise WorkbenchError(f"{own_file} defines no exercise. Put @exercise(stub=...) above each check.")
    return BY_NAME | {each.name: each for each in own}


def remark(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_REMARK else f"{line[:LONGEST_REMARK]}…"
