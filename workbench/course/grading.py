"""`workbench grade`: run each submitted notebook, with the instructor's checks put in among its cells.

Nothing that a notebook stores or prints counts. Its answers are code, though, so they are checked in its own kernel,
and that makes this a marking aid and no sandbox.
"""

import csv
import io
import json
import re
import runpy
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, v4

from workbench.course.catalogue import BY_NAME, exercises_in
from workbench.course.execution import NUMBER, Run, check_seconds, notebooks_in, read_cells
from workbench.course.model import MARKS, Exercise, Verdict
from workbench.errors import WorkbenchError
from workbench.files import as_text, read_whole, write_whole

LONGEST_REMARK = 300


@dataclass
class Row:
    notebook: str
    statuses: dict[str, str] = field(default_factory=dict)
    """For each exercise that the notebook names: passed, failed, untried or "not reached"."""
    feedback: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    @property
    def passed(self) -> int:
        return list(self.statuses.values()).count("passed")

    def __str__(self) -> str:
        return " ".join([f"{self.notebook}: {self.passed} of {len(self.statuses)} passed.", *self.problems])


def grade(folder: Path, out: Path, seconds: float, own_exercises: Path | None = None) -> Iterator[Row]:
    """Yield a row for each notebook under `folder`. `out` always holds the rows so far."""
    check_seconds(seconds)
    if out.suffix.lower() != ".csv":
        raise WorkbenchError(f"The grades go in a .csv file, and {out} is not one.")
    own_file = str(own_exercises.resolve()) if own_exercises else ""
    names, rows = list(_exercises(own_file)), []

    for path in notebooks_in(folder, "**/*.ipynb"):
        rows.append(row := Row(path.relative_to(folder).as_posix()))
        try:
            _fill(row, read_cells(path), own_file, seconds)
        except Exception as error:  # whatever is wrong with one notebook, the next is still graded
            row.problems.append(_remark(str(error) or type(error).__name__))
        write_whole(out, _table(rows, names))
        yield row


def record(name: str, namespace: Mapping[str, Any], own_file: str, log: str) -> None:
    """Runs in the learner's kernel, and adds one verdict to the log."""
    missing = Verdict(name, "failed", f"The notebook does not define {name}.")
    verdict = _exercises(own_file)[name].check(namespace[name]) if name in namespace else missing
    with Path(log).open("a", encoding="utf-8") as file:
        print(json.dumps([name, verdict.status, _remark(verdict.message)]), file=file)


@cache
def _exercises(own_file: str) -> dict[str, Exercise]:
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


class _QuietRun(Run):
    """Goes on past errors, and keeps no output but the first of them: a loop can print without end."""

    first_error = ""

    def process_message(self, msg: dict[str, Any], cell: NotebookNode, cell_index: int) -> NotebookNode | None:
        if (
            msg["msg_type"] == "error"
            and not self.first_error
            and "raises-exception" not in cell.metadata.get("tags", ())
        ):
            where = f"Cell {cell.metadata[NUMBER]}" if NUMBER in cell.metadata else "A check"
            self.first_error = _remark(f"{where} raised {msg['content']['ename']}: {msg['content']['evalue']}")
        return super().process_message(msg, cell, cell_index) if msg["msg_type"] == "status" else None


def _fill(row: Row, cells: list[NotebookNode], own_file: str, seconds: float) -> None:
    code = [cell for cell in cells if cell.cell_type == "code"]
    last_uses = {name: index for index, cell in enumerate(code) for name in re.findall(r"\w+", cell.source)}
    row.statuses = {name: "not reached" for name in _exercises(own_file) if name in last_uses}
    if not row.statuses:
        raise WorkbenchError("It names none of the exercises, so it was not run.")

    with tempfile.TemporaryDirectory(prefix="workbench-grade-", ignore_cleanup_errors=True) as scratch:
        log, folder = Path(scratch, "verdicts"), Path(scratch, "notebook")
        log.touch()
        folder.mkdir()
        if own_file:
            shutil.copy(own_file, folder)  # the notebook imports it for its own checks

        # Each check follows the last cell that names its answer, so a later cell that hangs does not cost it.
        for name in sorted(row.statuses, key=last_uses.__getitem__, reverse=True):
            call = f"record({name!r}, globals(), {own_file!r}, {str(log)!r})"
            code.insert(last_uses[name] + 1, v4.new_code_cell(f"__import__({__name__!r}, fromlist=['record']).{call}"))

        run = _QuietRun(code, folder)
        run.allow_errors = True
        try:
            run.finish(seconds)
        finally:
            row.problems += filter(None, [run.first_error])
            _read_verdicts(row, log)


def _read_verdicts(row: Row, log: Path) -> None:
    for name, status, message in map(json.loads, read_whole(log).splitlines()):
        if name in row.statuses and status in MARKS:
            row.statuses[name] = status
            row.feedback += [f"{name}: {message}"] if status == "failed" else []


def _remark(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_REMARK else f"{line[:LONGEST_REMARK]}…"


def _table(rows: list[Row], names: list[str]) -> bytes:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    used = [name for name in names if any(name in row.statuses for row in rows)]
    stream = io.StringIO()
    writer = csv.writer(stream, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(["notebook", "passed", "out_of", *used, "problems", "feedback"])
    for row in rows:
        statuses = [row.statuses.get(name, "") for name in used]
        remarks = [" ".join(row.problems), "\n".join(row.feedback)]
        writer.writerow(map(as_text, [row.notebook, row.passed, len(row.statuses), *statuses, *remarks]))
    return stream.getvalue().encode("utf-8-sig", errors="replace")
