import re

import numpy as np
import pytest

import workbench as wb
from tests.sample_kernels import rows, softmax
from workbench import course
from workbench.course import exercise, expect, expect_close


@exercise(stub="def double(x):\n    return x", hint="Add it to itself.")
def double(answer):
    """Return twice `x`."""
    expect_close(answer(np.arange(6).reshape(2, 3)), [[0, 2, 4], [6, 8, 10]], "The result")
    return "Well done."


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("return  x  # reformatted", "○ double: not tried yet. Change the code above, and run this cell again."),
        ("return x + x", "✓ double: right. Well done."),
        ("return x * x", "✗ double: The result[0, 1] is 1, and should be 2. 4 of 6 are wrong."),
        ("return x.ravel()", "✗ double: The result has the shape (6,), and should have (2, 3)."),
        ("return y", "✗ double: Trying it raised NameError: name 'y' is not defined"),
    ],
)
def test_a_verdict_says_what_happened_and_only_a_failure_has_the_hint(body, text, define):
    verdict = double.check(define(f"def double(x):\n    {body}", "double"))
    assert repr(verdict) == text + "\nHint: Add it to itself." * text.startswith("✗")
    assert bool(verdict) == text.startswith("✓")


def test_an_untouched_function_is_checked_if_its_stub_has_more_that_could_have_changed(define):
    @exercise(stub="FACTOR = 1\n\ndef triple(x):\n    return FACTOR * x")
    def triple(answer):
        """Return three times `x`."""
        assert answer(2) == 6

    assert triple.check(define(triple.stub.replace("= 1", "= 3"), "triple"))
    assert triple.check(define(triple.stub, "triple")).status == "failed"


def test_a_wrong_layout_comes_with_its_picture():
    verdict = course.check("conflict_free", "SwizzledSharedLayout(8, 1, 2, [1, 0])")
    assert verdict.evidence.ways > 1


def test_a_spill_fails_a_check():
    crowded = wb.lower(softmax, rows(), rows(), 1024, BLOCK=2048, num_warps=1, maxnreg=24, target="sm_90")
    with pytest.raises(wb.WorkbenchError, match=r"line \d+: .* bytes a thread are spilled"):
        course.expect_no_spills(crowded)


def test_mistakes_in_setting_or_naming_an_exercise():
    def prompted(answer):
        """A prompt."""
        expect(answer, "No.")

    with pytest.raises(wb.WorkbenchError, match="must assign to prompted"):
        exercise(stub="other = ...")(prompted)
    with pytest.raises(wb.WorkbenchError, match="no prompt"):
        exercise(stub="answer = ...")(lambda answer: None)
    with pytest.raises(wb.WorkbenchError, match="Did you mean blocked_owner"):
        course.check("blocked_owners", 1)


def test_the_cells_of_a_lesson_run_and_leave_every_exercise_untried(define):
    pytest.importorskip("nbformat")
    for lesson, exercises in course.LESSONS.items():
        code = [cell.source for cell in course.cells(lesson) if cell.cell_type == "code"]
        script = re.sub(r"course\.check\(.*", r"verdicts.append(\g<0>)", "\n".join(["verdicts = []", *code]))
        found = [(each.name, each.status) for each in define(script, "verdicts")]
        assert found == [(each.name, "untried") for each in exercises]
        assert ("triton" in code[0]) == any("@triton.jit" in each.stub for each in exercises)
    with pytest.raises(wb.WorkbenchError, match="no lesson 13"):
        course.cells(13)
