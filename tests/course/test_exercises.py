import ast
import json
import re
import runpy
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from workbench import course
from workbench.course.catalogue import BY_NAME
from workbench.course.exercises import inputs
from workbench.runtime.cuda import attached_gpu

ROOT = Path(__file__).parents[2]
EXERCISES = [
    pytest.param(lesson, each, id=each.name, marks=[pytest.mark.gpu] * ("@triton.jit" in each.stub))
    for lesson, exercises in course.LESSONS.items()
    for each in exercises
]


@pytest.fixture(autouse=True)
def seeded():
    inputs.random.bit_generator.state = np.random.default_rng(0).bit_generator.state


def solution_file(lesson):
    return ROOT / "docs" / "solutions" / f"{lesson:02}.py"


@cache
def solutions(lesson):
    return runpy.run_path(str(solution_file(lesson)))


def test_each_lesson_has_exercises_and_no_name_is_used_twice():
    assert [len(exercises) in (2, 3) for exercises in course.LESSONS.values()] == [True] * 12
    assert len(BY_NAME) == len(EXERCISES) >= 28


@pytest.mark.parametrize(("lesson", "exercise"), EXERCISES)
def test_the_solution_passes_and_the_stub_fails(lesson, exercise, define):
    verdict = exercise.check(solutions(lesson)[exercise.name])
    assert verdict.status == "passed", verdict

    stub = define(exercise.stub, exercise.name)
    assert exercise.check(stub).status == "untried"
    verdict = exercise.examine(stub)
    assert verdict.status == "failed"
    assert repr(verdict).endswith(f"\nHint: {exercise.hint}")


@pytest.mark.parametrize(("lesson", "exercise"), [each for each in EXERCISES if "= ..." in each.values[1].stub])
def test_a_prediction_that_is_a_little_off_fails(lesson, exercise):
    right = solutions(lesson)[exercise.name]
    if isinstance(right, tuple):
        wrongs = [(*right[:at], right[at] + 1, *right[at + 1 :]) for at in range(len(right))]
    else:
        wrongs = ["convert-triton-to-tritongpu"] if isinstance(right, str) else [right * 0.95, right * 1.05]

    for wrong in [*wrongs, None, "4", float("nan"), (1, 2, 3, 4)]:
        verdict = exercise.check(wrong)
        assert verdict.status == "failed"
        assert "raised" not in verdict.message


@pytest.mark.parametrize(
    ("name", "right", "wrong", "message"),
    [
        ("scaled_add", "a * x + y, mask)", "a * x + y)", r"stores \d+ more past its end"),
        ("scaled_add", "x_ptr + offsets, mask)", "x_ptr + offsets)", r"loads x_ptr\[\d+\].*out of bounds"),
        ("scaled_add", "a * x + y", "a * y + x", r"out_ptr\[0\] is .*, and should be"),
        ("scaled_add", "tl.arange(0, BLOCK)", "tl.arange(0, n)", r"line \d+: .*arange"),
        ("row_per_warp", "[1, 4], threadsPerWarp", "[1, 2], threadsPerWarp", r"columns \[0, 1, 64, 65\]"),
        ("row_per_warp", "[4, 1], order", "[8, 1], order", "8 warps"),
        ("coalesced_layout", "[4, 1], order", "[2, 2], order", "loaded 2 times"),
        ("coalesced_layout", "[4, 8]", "[8, 4]", "Lane 4 starts at element 64"),
        ("gather_rows", "row), 4)", "row), 2)", "64 bits at a time, not 128"),
        ("conflict_free", "perPhase = 2", "perPhase = 1", "2 lanes of one phase"),
        ("conflict_free", "vec = 8, perPhase = 2, maxPhase = 4", "vec = 2, perPhase = 2, maxPhase = 16", "32 bits"),
        ("within_warps", "[16, 2]", "[8, 4]", "change warps"),
        ("softplus", "libdevice.log1p(", "tl.log(1 + ", r"y_ptr\[\d+\] is"),
        ("precise_matmul", "(a, b, pre", "(a.astype('float32'), b.astype('float32'), pre", "not both bfloat16"),
        ("safe_softmax", "x - tl.max(x, axis=0)", "x", "is nan"),
        ("safe_softmax", '-float("inf")', "0.0", r"y_ptr\[0, 0\] is"),
        ("safe_softmax", "tl.max(x, axis=0)", "tl.max(tl.where(cols < n, x, 0), axis=0)", r"y_ptr\[2, 0\] is nan"),
        ("positive_positions", "x > 0", "x >= 0", "The result"),
        ("widening_pass", "tritongpu-coalesce", "convert-triton-to-tritongpu", "It is not .* runs of one"),
        ("long_softmax", "total * tl.exp(largest - new_largest)", "total", r"y_ptr\[0, 0\] is"),
        ("inverse_by_forward", "return jnp.conj(", "return jnp.fft.ifft(spectrum) + 0 * (", "asks the library"),
        ("fresh_noise", "tl.rand(seed,", "tl.rand(7,", "Another seed"),
        ("fresh_noise", "seed, offsets)", "seed + tl.program_id(0), tl.arange(0, BLOCK))", "BLOCK=256"),
        ("fresh_noise", "tl.rand(seed, offsets)", "tl.rand(0, seed + offsets)", "other places"),
        ("honest_seconds", "median(times)", "times", "several numbers"),
        ("honest_seconds", "median(times)", "sum(times) / len(times)", "disturbance was counted"),
        ("honest_seconds", "        wait()\n", "", "stopped before"),
        ("honest_seconds", "range(15)", "range(1)", "by luck"),
    ],
)  # fmt: skip
def test_a_likely_mistake_is_named(name, right, wrong, message, define):
    if attached_gpu() and "out of bounds" in message:
        pytest.skip("only the interpreter sees a stray load")
    lesson = next(number for number, exercises in course.LESSONS.items() if BY_NAME[name] in exercises)
    code = solution_file(lesson).read_text()
    assert right in code

    verdict = course.check(name, define(code.replace(right, wrong), name))
    assert verdict.status == "failed"
    assert re.search(message, verdict.message, re.DOTALL), verdict


def test_the_exercises_on_layouts_need_no_compiler():
    script = f"""
import runpy, sys
sys.modules.update(triton=None, jax=None)
from workbench import course
for lesson in (2, 4, 5):
    answers = runpy.run_path(f"{ROOT}/docs/solutions/{{lesson:02}}.py")
    assert all(each.check(answers[each.name]) for each in course.LESSONS[lesson])
assert course.check("coalesced_layout", {solutions(3)["coalesced_layout"]!r})
"""
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


@pytest.mark.parametrize("lesson", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_a_lesson_has_its_exercises_as_they_are_written_here(lesson):
    pytest.importorskip("nbformat")
    sources = ["".join(cell["source"]) for cell in json.loads(lesson.read_text())["cells"]]
    if not any("course.check(" in source for source in sources):
        pytest.skip("this lesson has no checks")

    def without_form(source):
        return ast.dump(ast.parse(source)) if "course.check(" in source else source

    wanted = [without_form(cell.source) for cell in course.cells(int(lesson.name[:2]))[1:]]
    assert [source for source in map(without_form, sources) if source in wanted] == wanted

    code = [cell["source"] for cell in json.loads(lesson.read_text())["cells"] if cell["cell_type"] == "code"]
    named = BY_NAME.keys() & re.findall(r"\w+", "".join(map("".join, code)))
    assert named == {each.name for each in course.LESSONS[int(lesson.name[:2])]}  # or grading would count another's
