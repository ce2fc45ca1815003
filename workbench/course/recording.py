"""The part of grading that runs in a learner's kernel. It is apart so that no kernel waits for nbformat to load."""

import json
import runpy
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from workbench.course.catalogue import BY_NAME, exercises_in
from workbench.course.model import Exercise, Verdict
from workbench.errors import WorkbenchError

LONGEST_REMARK = 300


def record(name: str, namespace: Mapping[str, Any], own_file: str, log: str) -> None:
    """Add one verdict to the log."""
    missing = Verdict(name, "failed", f"The notebook does not define {name}.")
    verdict = all_exercises(own_file)[name].check(namespace[name]) if name in namespace else missing
    with Path(log).open("a", encoding="utf-8") as file:
        print(json.dumps([name, verdict.status, remark(verdict.message)]), file=file)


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
