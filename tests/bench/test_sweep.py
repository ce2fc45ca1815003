import os
import signal

import jax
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
        "unwritten": lambda x: np.empty_like(x),
        "wrong": wrong_at_the_end,
        "nan": lambda x: x * np.nan,
        "short": lambda x: 2 * x[1:],
        "raises": raises_when_large,
        "crashes": crashes_when_small,
        "scaled": scaled,
        "own check": np.negative,
    }
    check = {"own check": lambda y, x: x.size < 100 and np.array_equal(y, -x)}
    return wb.benchmark(contenders, [256, 64], ramp, reference=doubled, check=check, factor=[2, 3], unused="a")


def test_a_right_result_is_timed_with_its_spread(mixed):
    small, large = (point for point in mixed.points if point.contender == "right")
    assert (small.size, small.bytes, large.size, large.bytes) == (64, 2 * 4 * 64, 256, 2 * 4 * 256)
    assert small.spread[0] <= small.throughput <= small.spread[1]
    assert mixed.provenance.startswith("Measured on the CPU")


@pytest.mark.parametrize("contender", ["wrong", "nan", "short", "unwritten"])
def test_a_wrong_result_is_not_timed(mixed, contender):
    assert statuses(mixed, contender) == ["wrong", "wrong"]
    assert not any(point.samples for point in mixed.points if point.contender == contender)


def test_the_note_names_the_first_wrong_element(mixed):
    assert "wrong at 64: Not timed, because it gives 0.0 at (63,) where the reference gives 126.0." in mixed.notes


def test_a_check_takes_the_references_place(mixed):
    assert statuses(mixed, "own check") == ["timed", "wrong"]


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
    assert [point.status for point in result.points] == ["timed", "skipped", "skipped"]
    assert result.limit.throughput
    assert result.notes == ["2 of 3 points were not measured. The run was interrupted."]


@pytest.fixture(scope="module")
def interpreted():
    pytest.importorskip("triton")
    from jax.experimental import pallas

    from workbench import kernels
    from workbench.kernels.plain_copy import copy_kernel

    def pallas_copy(x):
        def kernel(x_ref, y_ref):
            y_ref[...] = x_ref[...]

        return pallas.pallas_call(kernel, jax.ShapeDtypeStruct(x.shape, x.dtype), interpret=True)(x)

    def three_warps(x):
        copy_kernel[(x.size // 512,)](x, y := np.empty_like(x), x.size, 512, num_warps=3)
        return y

    contenders = {
        "right": kernels.copy,
        "twice": lambda x: kernels.copy(kernels.copy(x)),
        "wrong": lambda x: kernels.copy(-x),
        "huge": lambda x: kernels.copy(np.empty(2**23, np.float32)),
        "uncompilable": three_warps,
        "pallas": pallas_copy,
        "numpy": np.copy,
    }
    return wb.benchmark(contenders, [4096, 8192], ramp, reference=np.copy, BLOCK=[512, 1024])


def test_a_kernel_is_checked_but_never_timed_in_an_interpreter(interpreted):
    assert {point.contender for point in interpreted.points if point.samples} == {"numpy"} == set(interpreted.peers)
    assert statuses(interpreted, "wrong") == ["wrong", "wrong"]
    assert statuses(interpreted, "uncompilable") == ["failed", "failed"]
    assert {
        "right: Timing it needs a GPU. The interpreter's result is right at 4,096.",
        "pallas: Timing it needs a GPU. The interpreter's result is right at 4,096.",
        "huge: Timing it needs a GPU. It was not checked.",
    } <= set(interpreted.notes)


def test_the_estimated_bound_knows_that_two_passes_take_twice_as_long(interpreted):
    def bounds(contender):
        return [interpreted.bound(point) for point in interpreted.points if point.contender == contender]

    assert bounds("right") == pytest.approx([3.352e12] * 4)
    assert bounds("twice") == pytest.approx([3.352e12 / 2] * 2)
    assert "Estimated bound on H100 SXM, from bytes and instructions; not measured." in repr(interpreted)


def test_a_point_opens_in_the_explorer_at_its_own_setting(interpreted):
    explorer = interpreted.view().explore(interpreted.points[1])
    assert explorer.lowering.settings["BLOCK"] == interpreted.points[1].knobs["BLOCK"] == "1024"


def test_when_nothing_can_be_timed_the_cause_is_raised():
    with pytest.raises(wb.WorkbenchError, match="The inputs function raised ZeroDivisionError"):
        wb.benchmark(doubled, [4], lambda size: 1 / 0)


def test_inputs_in_a_list_are_one_argument():
    with pytest.raises(wb.WorkbenchError, match="Return a tuple"):
        wb.benchmark(lambda x, y: x + y, [4], lambda size: [ramp(size), ramp(size)])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sizes": []}, "sizes must be positive"),
        ({"sizes": 1024}, "sizes must be positive"),
        ({"sizes": [4, -1]}, "sizes must be positive"),
        ({"num_warps": [4]}, "No contender has a parameter named num_warps"),
        ({"x": []}, "empty list"),
        ({"x": [lambda: 1, lambda: 2]}, "same name"),
        ({"sizes": range(1, 10**12)}, "limit is 2,000"),
        ({"referense": doubled}, "Did you mean reference"),
        ({"inputs": np.ones(4)}, "inputs must be a function"),
        ({"bytes": 16}, "bytes must be a function"),
        ({"check": True}, "check must be a function"),
        ({"peers": ["double"]}, "Did you mean doubled"),
        ({"limit": "flops"}, "limit must be"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.benchmark(doubled, **{"sizes": [4], "inputs": ramp} | arguments)
