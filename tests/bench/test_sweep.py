import os
import signal

import numpy as np
import pytest

import workbench as wb
from workbench.runtime.cuda import attached_gpu

pytestmark = pytest.mark.skipif(attached_gpu() is not None, reason="these contenders run on the CPU")


def ramp(size):
    return np.arange(size, dtype=np.float32)


def doubled(x):
    return 2 * x


def statuses(result, contender):
    return [point.status for point in result.points if point.contender == contender]


@pytest.fixture(scope="module")
def mixed():
    def wrong_at_the_end(x):
        return np.append(2 * x[:-1], np.float32(0))

    def raises_when_large(x):
        return 2 * x if x.size < 100 else 1 / 0

    def crashes_when_small(x):
        return 2 * x if x.size > 100 else os.abort()

    def scaled(x, factor, unused):
        return factor * x

    contenders = {
        "right": doubled,
        "wrong": wrong_at_the_end,
        "nan": lambda x: x * np.nan,
        "short": lambda x: 2 * x[1:],
        "raises": raises_when_large,
        "crashes": crashes_when_small,
        "scaled": scaled,
    }
    return wb.benchmark(contenders, [256, 64], ramp, reference=doubled, factor=[2, 3], unused="a")


def test_a_right_result_is_timed_with_its_spread(mixed):
    small, large = (point for point in mixed.points if point.contender == "right")
    assert (small.size, small.bytes, large.size, large.bytes) == (64, 2 * 4 * 64, 256, 2 * 4 * 256)
    assert small.spread[0] <= small.throughput <= small.spread[1]
    assert mixed.provenance.startswith("Measured on the CPU")


@pytest.mark.parametrize("contender", ["wrong", "nan", "short"])
def test_a_wrong_result_is_not_timed(mixed, contender):
    assert statuses(mixed, contender) == ["wrong", "wrong"]
    assert not any(point.samples for point in mixed.points if point.contender == contender)


def test_the_note_names_the_first_wrong_element(mixed):
    assert "wrong at 64: Not timed, because it gives 0.0 at (63,) where the reference gives 126.0." in mixed.notes


def test_a_failure_costs_only_its_own_point(mixed):
    assert statuses(mixed, "raises") == ["timed", "failed"]
    assert statuses(mixed, "crashes") == ["failed", "timed"]
    assert any("ZeroDivisionError" in note for note in mixed.notes)


def test_knobs_go_only_to_contenders_that_take_them(mixed):
    scaled = [(point.knobs["factor"], point.status) for point in mixed.points if point.contender == "scaled"]
    assert scaled == [("2", "timed"), ("3", "wrong")] * 2
    assert not any(point.knobs for point in mixed.points if point.contender == "right")


def test_an_interrupt_keeps_the_points_so_far():
    notebook = os.getpid()

    def interrupts_when_large(x):
        if x.size > 100:
            os.kill(notebook, signal.SIGINT)
            signal.pause()
        return x

    result = wb.benchmark(interrupts_when_large, [64, 256, 1024], ramp)
    assert result.interrupted
    assert [point.size for point in result.points] == [64]
    assert "Interrupted before the end." in result.notes


def test_a_triton_kernel_is_checked_but_never_timed_in_the_interpreter():
    pytest.importorskip("triton")
    from workbench import kernels

    contenders = {"right": kernels.copy, "wrong": lambda x: kernels.copy(x + 1)}
    result = wb.benchmark(contenders, [64, 256], ramp, reference=np.copy)
    assert statuses(result, "right") == ["needs-gpu", "needs-gpu"]
    assert statuses(result, "wrong") == ["wrong", "wrong"]
    assert not any(point.samples for point in result.points)


def test_when_nothing_can_be_timed_the_cause_is_raised():
    with pytest.raises(wb.WorkbenchError, match="The inputs function raised ZeroDivisionError"):
        wb.benchmark(doubled, [4], lambda size: 1 / 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sizes": []}, "sizes must be positive"),
        ({"sizes": 1024}, "sizes must be positive"),
        ({"sizes": [4, -1]}, "sizes must be positive"),
        ({"num_warps": [4]}, "No contender has a parameter named num_warps"),
        ({"x": []}, "empty list"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.benchmark(doubled, **{"sizes": [4], "inputs": ramp} | arguments)
