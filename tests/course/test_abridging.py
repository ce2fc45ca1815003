"""What grading leaves out of a notebook must not change what a learner's own code does."""

import re
from pathlib import Path

import pytest

pytest.importorskip("nbclient")
from workbench import course
from workbench.course import abridging
from workbench.course.execution import read_cells

LESSONS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))
LESSON = [
    "import math\nimport os.path as paths\n\nsizes = [1]\n\ndef twice(n):\n    return scale * n",
    "scale = 2\nslow = 'a benchmark'",
    "sizes.append(4)",
    "total = sum(sizes)",
    "late = 7",
]


def last_answer(sources):
    namespace = {}
    for source in sources:
        exec(source, namespace)
    answer = namespace["answer"]
    return answer() if callable(answer) else answer


@pytest.mark.parametrize(
    ("own", "place", "whole_cells"),
    [
        ("answer = math.floor(2.5)", 5, []),
        ("answer = paths.basename('a/b')", 5, []),
        ("sizes = [9]\nanswer = sizes", 5, []),
        ("def answer():\n    sizes = 3\n    return sizes", 5, []),
        ("answer = list(sizes)", 1, [0, 1]),
        ("answer = total", 5, [0, 1, 2, 3]),
        ("total += 1\nanswer = total", 5, [0, 1, 2, 3]),
        ("if False:\n    late = 0\nanswer = late", 5, [4]),
        ("answer = twice(3)", 5, [0, 1]),
        ("def answer():\n    return late", 1, [4]),
    ],
)
def test_an_answer_keeps_its_value_and_only_the_cells_that_it_needs(own, place, whole_cells, monkeypatch):
    monkeypatch.setattr(abridging, "_lesson_cells", lambda: set(LESSON))
    sources = [*LESSON[:place], own, *LESSON[place:]]
    short = abridging.abridged(sources)

    assert last_answer(short) == last_answer(sources)
    assert [index for index, source in enumerate(LESSON) if source in short] == whole_cells


def test_a_magic_keeps_whatever_it_names(monkeypatch):
    monkeypatch.setattr(abridging, "_lesson_cells", lambda: set(LESSON))
    assert abridging.abridged([*LESSON, "%time late"]) == ["", "", "", "", "late = 7", "%time late"]


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_a_lesson_comes_down_to_its_exercises(lesson):
    short = abridging.abridged([cell.source for cell in read_cells(lesson) if cell.cell_type == "code"])
    assert not re.search(r"benchmark\(|course\.check", "".join(short))
    assert all(
        re.search(rf"^(def )?{each.name}\b", "\n".join(short), re.M) for each in course.LESSONS[int(lesson.name[:2])]
    )


@pytest.mark.parametrize(
    ("line", "run"),
    [
        ("%pip install -U triton", "pass"),
        ("!{sys.executable} -m pip uninstall -y \\\n  jax\nx = 1", "pass\nx = 1"),
        ("if new:\n    !sudo apt-get install gcc", "if new:\n    pass"),
        ("!/usr/bin/pip3 install torch", "pass"),
        ("!nvidia-smi", "!nvidia-smi"),
        ("!ls\npip = 3", "!ls\npip = 3"),
        ("x = (5\n    % uv )", "x = (5\n    % uv )"),
    ],
)
def test_a_notebook_installs_nothing(line, run):
    assert abridging.abridged([line]) == [run]
