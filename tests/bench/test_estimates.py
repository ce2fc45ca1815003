"""The oracle is conservation: a kernel that visits each element once must be counted as doing so, however the
assembler has unrolled its loops."""

import jax
import numpy as np
import pytest

import workbench as wb
from workbench.bench.estimates import estimate

triton = pytest.importorskip("triton")
tl = triton.language

ROWS, BLOCK = 6, 128


@triton.jit
def row_kernel(x_ptr, y_ptr, cols, BLOCK: tl.constexpr):
    total = tl.zeros((BLOCK,), tl.float32)
    for tile in range(tl.cdiv(cols, BLOCK)):
        total += tl.load(x_ptr + tl.program_id(0) * cols + tile * BLOCK + tl.arange(0, BLOCK))
    tl.store(y_ptr + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), total)


@triton.jit
def striding_kernel(x_ptr, y_ptr, count, BLOCK: tl.constexpr):
    first, stride = tl.program_id(0).to(tl.int64) * BLOCK, tl.num_programs(0).to(tl.int64) * BLOCK
    for start in range(first, count, stride):
        tl.store(y_ptr + start + tl.arange(0, BLOCK), tl.load(x_ptr + start + tl.arange(0, BLOCK)))


@triton.jit
def triangle_kernel(x_ptr, y_ptr, passes, BLOCK: tl.constexpr):
    total = tl.zeros((BLOCK,), tl.float32)
    for outer in range(passes):
        for tile in range(tl.program_id(0) + 1):
            total += tl.load(x_ptr + (outer + tile) * BLOCK + tl.arange(0, BLOCK))
    tl.store(y_ptr + tl.arange(0, BLOCK), total)


@triton.jit
def chasing_kernel(x_ptr, y_ptr):
    index = tl.load(x_ptr)
    while index > 0:
        index = tl.load(x_ptr + index)
    tl.store(y_ptr, index)


@triton.jit
def either_kernel(x_ptr, y_ptr, tiles, BLOCK: tl.constexpr):
    if tl.load(x_ptr) > 0:
        for tile in range(tiles):
            tl.store(y_ptr + tile * BLOCK + tl.arange(0, BLOCK), 1.0)
    else:
        for tile in range(2 * tiles):
            tl.atomic_add(y_ptr + tile * BLOCK + tl.arange(0, BLOCK), 1.0, sem="relaxed")


@triton.jit
def trips_of(a, b):
    wide = a.to(tl.int64) * b * 65537
    wide_part = (wide - 12345678901).to(tl.uint64) >> 59
    narrow_part = tl.abs(a // 7 % 13) + tl.minimum(tl.maximum(a - b, -3), 9) + (((a ^ b) | 5) >> 3 & 15)
    narrow_part += tl.maximum(tl.minimum(b + 3, a & 7), 0)
    return narrow_part + wide_part.to(tl.int32) + tl.where((wide < -(2**40)) | (a > b), 20, 4)


@triton.jit(do_not_specialize=["a", "b"])
def arithmetic_kernel(y_ptr, a, b):
    for trip in range(trips_of(a, b)):
        tl.store(y_ptr + trip * 32 + tl.arange(0, 32), 1.0)


def shaped(*shape, dtype="float32"):
    return jax.ShapeDtypeStruct(shape, dtype)


def row_sums(x, num_warps=1):
    row_kernel[(x.shape[0],)](x, shaped(x.shape[0], BLOCK), x.shape[1], BLOCK, num_warps=num_warps)


@pytest.mark.parametrize(
    ("tiles", "target"), [(1, "sm_90"), (7, "sm_90"), (45, "sm_90"), (1000, "sm_90"), (45, "sm_80"), (45, "sm_100")]
)
def test_an_unrolled_loop_reads_each_element_once(tiles, target):
    x = shaped(ROWS, tiles * BLOCK)
    cost = estimate(row_sums, x, target=target)
    assert cost.accesses == {("load", 128): 4 * x.size, ("store", 128): 4 * ROWS * BLOCK}
    assert cost.instructions > x.size * (1 + 1 / 4)  # an addition each, and a load for every four


def test_narrow_accesses_show():
    cost = estimate(row_sums, shaped(ROWS, 8 * BLOCK), num_warps=4)
    assert set(cost.accesses) == {("load", 32), ("store", 32)}
    assert (cost.share_at_least(32), cost.share_at_least(64)) == (1, 0)


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "sm_100"])
def test_a_grid_stride_loop_with_offsets_past_32_bits(target):
    x = shaped(2**33)
    cost = estimate(lambda: striding_kernel[(2**20,)](x, x, x.size, BLOCK, num_warps=1), target=target)
    assert cost.accesses == {("load", 128): 4 * x.size, ("store", 128): 4 * x.size}


@pytest.mark.parametrize(("a", "b"), [(3, 1000), (-77777, 99999), (2**30, -(2**15)), (-5, -6), (123456, 123450)])
def test_trips_are_worked_out_as_the_interpreter_does(a, b):
    y = np.zeros(128 * 32, np.float32)
    wb.run(arithmetic_kernel, (1,), y, a, b)
    cost = estimate(lambda: arithmetic_kernel[(1,)](y, a, b, num_warps=1))
    assert cost.accesses["store", 32] == 4 * y.sum() > 0


def test_nested_loops_count_as_in_the_costliest_program():
    cost = estimate(lambda: triangle_kernel[(21,)](shaped(9999), shaped(BLOCK), 5, BLOCK, num_warps=1))
    assert cost.accesses["load", 128] == 21 * (5 * 21) * 4 * BLOCK


def test_both_sides_of_a_branch_on_the_data_count():
    cost = estimate(lambda: either_kernel[(1,)](shaped(1), shaped(9999), 11, 32, num_warps=1))
    assert (cost.accesses["store", 32], cost.accesses["atomic", 32]) == (11 * 4 * 32, 22 * 4 * 32)


def test_every_launch_of_a_call_counts():
    x = shaped(ROWS, 3 * BLOCK)
    assert estimate(lambda: (row_sums(x), row_sums(x))).instructions == 2 * estimate(row_sums, x).instructions


def test_a_loop_that_the_data_ends_is_never_guessed():
    def chase():
        chasing_kernel[(1,)](shaped(64, dtype="int32"), shaped(1, dtype="int32"), num_warps=1)

    with pytest.raises(wb.WorkbenchError, match="unknown_trips"):
        estimate(chase)
    assert estimate(chase, unknown_trips=10).accesses["load", 32] == 32 * 4 * (1 + 10)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (row_kernel, {}, "no grid"),
        (row_sums, {"target": "gfx942"}, "counted in SASS"),
        (row_sums, {"unknown_trips": 0}, "positive integer"),
    ],
)
def test_bad_arguments(function, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        estimate(function, shaped(1, BLOCK), **options)
