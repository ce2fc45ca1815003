"""What nbval cannot see for itself."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from workbench import course

LESSONS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))
WITHOUT_TRITON = [lesson for lesson in LESSONS if lesson.name.startswith(("02", "04", "05"))]
TIMING = re.compile(r"[GT]B/s|[GT]FLOP|\d (?:[mµn]s\b|(?:milli|micro)?seconds)")
HIDE_TRITON = """
import sys
from importlib.machinery import PathFinder

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name == "triton" else PathFinder.find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
"""


def each_of(lessons):
    return pytest.mark.parametrize("lesson", lessons, ids=lambda lesson: lesson.stem)


def code_cells(lesson):
    return [cell for cell in json.loads(lesson.read_text())["cells"] if cell["cell_type"] == "code"]


def source(cell):
    return "".join(cell["source"])


def shown_text(cell):
    return "".join("".join(output.get("text") or output["data"]["text/plain"]) for output in cell["outputs"])


def tags(cell):
    return set(cell["metadata"].get("tags", []))


def nbval_report(lesson, cells, folder, **variables):
    """What nbval prints for a lesson that has only these cells."""
    pytest.importorskip("nbval")
    (folder / lesson.name).write_text(json.dumps(json.loads(lesson.read_text()) | {"cells": cells}))
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-p", "no:cacheprovider"]
    result = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    return result.stdout + result.stderr


@each_of(LESSONS)
def test_a_lesson_is_committed_executed_small_and_with_no_widget(lesson):
    text, code = lesson.read_text(), code_cells(lesson)
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))  # or nbval compares nothing
    assert "jupyter.widget" not in text
    assert "image/png" in text
    assert len(text.encode()) < 1_000_000


@each_of(LESSONS)
def test_a_lesson_holds_its_current_exercises(lesson):
    pytest.importorskip("nbformat")
    wanted = [(cell.id, cell.source) for cell in course.cells(int(lesson.name[:2]))]
    cells = [(cell["id"], source(cell)) for cell in json.loads(lesson.read_text())["cells"]]

    (heading,) = [index for index, (_, text) in enumerate(cells) if re.search(r"^## Exercises$", text, re.MULTILINE)]
    assert cells[heading + 1 :][: len(wanted)] == wanted


@each_of(LESSONS)
def test_only_cells_that_show_timings_skip_comparison(lesson):
    for cell in code_cells(lesson):
        assert not re.search(r"#\s*(NBVAL_|PYTEST_VALIDATE_)", source(cell)), "use a tag, and not a comment"
        assert not tags(cell) & {"nbval-skip", "nbval-raises-exception", "raises-exception"}
        if "nbval-ignore-output" in tags(cell):
            words = shown_text(cell) + source(cell)  # a plot has its units in its code
            assert TIMING.search(words), f"{cell['id']} is not compared, yet shows no time and no rate"


@each_of(WITHOUT_TRITON)
def test_a_lesson_on_layouts_runs_with_no_triton(lesson, tmp_path):
    cells = [cell for cell in code_cells(lesson) if "needs-triton" not in tags(cell)]
    assert cells[:6] == code_cells(lesson)[:6]

    (tmp_path / "sitecustomize.py").write_text(HIDE_TRITON)  # Python runs it at start, so in workers too
    proof = cells[0] | {"id": "proof", "source": "import triton", "outputs": []}
    report = nbval_report(lesson, [*cells, proof], tmp_path, PYTHONPATH=str(tmp_path))

    assert f"1 failed, {len(cells)} passed" in report, report
    assert "No module named 'triton'" in report


def test_a_changed_result_fails(tmp_path):
    cells = json.dumps(code_cells(LESSONS[0])[:3]).replace("num_warps=[4, 1, 8]", "num_warps=[8, 1]")
    assert "1 failed, 2 passed" in nbval_report(LESSONS[0], json.loads(cells), tmp_path)
