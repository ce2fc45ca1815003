"""`workbench grade`: run each submitted notebook, with the instructor's checks put in among its cells.

Nothing that a notebook stores or prints counts. Its answers are code, though, so they are checked in its own kernel,
and that makes this a marking aid and no sandbox.
"""

import csv
import io
import json
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from joblib import cpu_count
from nbformat import NotebookNode, v4

from workbench.course.abridging import abridged, words
from workbench.course.catalogue import BY_NAME, LESSONS
from workbench.course.execution import (
    NUMBER,
    Run,
    check_seconds,
    files_in,
    is_notebook,
    notebooks_in,
    read_cells,
)
from workbench.course.model import MARKS
from workbench.course.recording import all_exercises, record, remark
from workbench.errors import WorkbenchError
from workbench.files import as_text, read_whole, write_whole
from workbench.runtime.workers import in_threads

CHECK_SECONDS = 60
"""The time limit for one check, or a fifth of the notebook's if that is more."""
MOST_JOBS = 4
"""By default. Each notebook has its own compilers in memory."""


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


def grade(
    folder: Path, out: Path, seconds: float, own_exercises: Path | None = None, jobs: int | None = None
) -> Iterator[Row]:
    """Yield a row for each notebook under `folder`. `out` always holds the rows so far."""
    check_seconds(seconds)
    if out.suffix.lower() != ".csv":
        raise WorkbenchError(f"The grades go in a .csv file, and {out} is not one.")
    jobs = min(cpu_count(), MOST_JOBS) if jobs is None else jobs
    if jobs < 1:
        raise WorkbenchError(f"At least one notebook must run at a time, and --jobs is {jobs}.")
    own_file = str(own_exercises.resolve()) if own_exercises else ""
    names, rows = list(all_exercises(own_file)), []

    def grade_one(path: Path) -> Row:
        row = Row(path.relative_to(folder).as_posix())
        try:
            _fill(row, read_cells(path), own_file, seconds)
        except Exception as error:  # whatever is wrong with one notebook, the next is still graded
            row.problems.append(remark(str(error) or type(error).__name__))
        row.problems += _deleted(row, own_file)
        return row

    for row in in_threads(grade_one, notebooks_in(folder, "**/*"), jobs):
        rows.append(row)
        write_whole(out, _table(rows, names))
        yield row


def ungraded(folder: Path, out: Path) -> list[str]:
    """The other files, since a learner who hands in an archive or a PDF has no row."""
    others = [path for path in files_in(folder, "**/*") if not is_notebook(path) and path.resolve() != out.resolve()]
    return [path.relative_to(folder).as_posix() for path in others]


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
            self.first_error = remark(f"{where} raised {msg['content']['ename']}: {msg['content']['evalue']}")
        return super().process_message(msg, cell, cell_index) if msg["msg_type"] == "status" else None


def _fill(row: Row, cells: list[NotebookNode], own_file: str, seconds: float) -> None:
    code = [cell for cell in cells if cell.cell_type == "code"]
    last_uses = {name: index for index, cell in enumerate(code) for name in words(cell.source)}
    row.statuses = {name: "not reached" for name in all_exercises(own_file) if name in last_uses}
    if not row.statuses:
        raise WorkbenchError("It names none of the exercises, so it was not run.")
    for cell, source in zip(code, abridged([cell.source for cell in code]), strict=True):
        cell.source = source

    with tempfile.TemporaryDirectory(prefix="workbench-grade-", ignore_cleanup_errors=True) as scratch:
        log, folder = Path(scratch, "verdicts"), Path(scratch, "notebook")
        log.touch()
        folder.mkdir()
        if own_file:
            shutil.copy(own_file, folder)  # the notebook imports it for its own checks

        # Each check follows the last cell that names its answer, so a later cell that hangs does not cost it.
        for name in sorted(row.statuses, key=last_uses.__getitem__, reverse=True):
            module = f"__import__({record.__module__!r}, fromlist=['record'])"
            call = (
                f"{module}.record({name!r}, globals(), {own_file!r}, {str(log)!r}, {max(seconds / 5, CHECK_SECONDS)})"
            )
            code.insert(last_uses[name] + 1, v4.new_code_cell(call))

        run = _QuietRun(code, folder)
        run.allow_errors = True
        try:
            run.finish(seconds)
        finally:
            row.problems += filter(None, [run.first_error])
            _read_verdicts(row, log)


def _deleted(row: Row, own_file: str) -> list[str]:
    """Or deleting an exercise would turn 2 of 3 into 2 of 2, with no sign of it."""
    groups = [[each.name for each in exercises] for exercises in LESSONS.values()]
    groups.append([name for name in all_exercises(own_file) if name not in BY_NAME])
    lacking = [name for group in groups if row.statuses.keys() & group for name in group if name not in row.statuses]
    return [remark(f"It leaves out {', '.join(lacking)}.")] if lacking else []


def _read_verdicts(row: Row, log: Path) -> None:
    for name, status, message in map(json.loads, read_whole(log).splitlines()):
        if name in row.statuses and status in MARKS:
            row.statuses[name] = status
            row.feedback += [f"{name}: {message}"] if status == "failed" else []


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
