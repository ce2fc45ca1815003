"""Each kind of finding, on a kernel that has the fault and on one that does not."""

import numpy as np
import pytest
import triton
import triton.language as tl

import workbench as wb
from tests.sample_kernels import (
    MATMUL_TILES,
    SWIZZLED,
    UNSWIZZLED,
    double,
    line_of,
    matmul,
    matmul_arguments,
    rows,
    softmax,
    strided_copy,
    through_shared,
    transpose,
)

X = rows()


def found(kind, kernel, *args, target="sm_90", **kwargs):
    findings = wb.lower(kernel, *args, target=target, **kwargs).findings
    return {finding.line: finding.message for finding in findings if finding.kind == kind}


@triton.jit
def walk(x_ptr, y_ptr, stride, start, steps, WIDTH: tl.constexpr, BOUND: tl.constexpr):
    row, col = tl.arange(0, 16)[:, None], tl.arange(0, WIDTH)[None, :]
    pointers = x_ptr + start + row * stride + col
    total = tl.zeros((16, WIDTH), tl.float32)
    for _ in range(steps):
        total += tl.load(pointers, col < BOUND)
        pointers += 16 * stride
    tl.store(y_ptr + row * WIDTH + col, total)


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
@pytest.mark.parametrize(
    ("x", "stride", "start", "bound", "cause"),
    [
        (X, 256, 0, 256, None),
        (X, 256, 0, 200, None),
        (X, 257, 0, 256, "stride is not a multiple of 16, so a vector might start unaligned"),
        (X, 258, 2, 256, "start and stride are not multiples"),
        (X.ravel()[1:], 256, 0, 256, "x_ptr is not a multiple of 16"),
        (X, 256, 0, 201, "bound is not known to be a multiple of 4, so the mask might end inside a vector"),
    ],
)
def test_narrow_access_names_its_cause(x, stride, start, bound, cause, target):
    narrow = found("narrow-access", walk, x, X, stride, start, 5, 256, bound, target=target)
    assert list(narrow) == ([line_of(walk, "tl.load")] if cause else [])
    assert all(
        cause in message and "32 bits at a time where it could move 128" in message for message in narrow.values()
    )


def test_narrow_access_by_a_mask_names_the_bound():
    narrow = found("narrow-access", double, X, X, 1000, BLOCK=1024)
    assert list(narrow) == [line_of(double, "tl.load"), line_of(double, "tl.store")]
    assert all("n is not a multiple of 16, so the mask" in message for message in narrow.values())
    assert not found("narrow-access", double, X, X, 1008, BLOCK=1024)


def test_what_could_be_no_wider_is_not_a_narrow_access():
    assert not found("narrow-access", double, X, X, 1001, BLOCK=128)  # one element a thread
    assert not found("narrow-access", strided_copy, X, X, 3, 1, BLOCK=1024)
    assert found("access", strided_copy, X, X, 3, 1, BLOCK=1024) == {
        line_of(strided_copy, "tl.load"): "eight 32-bit loads a thread",
        line_of(strided_copy, "tl.store"): "two 128-bit stores a thread",
    }


def test_narrow_access_in_a_pipelined_matmul():
    a, b, c, *_ = matmul_arguments()
    narrow = found("narrow-access", matmul, a, b, c, 256, 256, 250, **MATMUL_TILES, target="sm_80")
    assert list(narrow) == [line_of(matmul, "a = tl.load")]
    assert "K is not a multiple" in narrow[line_of(matmul, "a = tl.load")]


@triton.jit
def tiles(x_ptr, y_ptr, stride, height, width, count, MENDED: tl.constexpr):
    row, col, start = tl.arange(0, 32), tl.zeros((64,), tl.int32), 0
    if count > 3:
        start = tl.program_id(0) * 64
        col = start + tl.arange(0, 64)
    if MENDED:
        col = start + tl.arange(0, 64)
    x = tl.load(x_ptr + row[:, None] * 64 + col[None, :])
    i, j = row[:, None], tl.arange(0, 64)[None, :]
    tl.store(y_ptr + i * stride + j, x, (i < height) & (j < width))


def test_narrow_access_blames_only_the_bound_along_the_run_and_names_both_causes():
    store = line_of(tiles, "tl.store")
    assert not found("narrow-access", tiles, X, X, 64, 31, 64, 5, True)
    assert ". width is not a multiple" in found("narrow-access", tiles, X, X, 64, 31, 63, 5, True)[store]
    both = found("narrow-access", tiles, X, X, 63, 31, 63, 5, True)[store]
    assert ("stride is not" in both, "too: width is not" in both, "height" in both) == (True, True, False)


def test_narrow_access_after_a_branch_and_its_remedy():
    assert "out of a branch" in found("narrow-access", tiles, X, X, 64, 32, 64, 5, False)[line_of(tiles, "tl.load")]
    assert not found("narrow-access", tiles, X, X, 64, 32, 64, 5, True)


def test_conversion():
    (message,) = found("conversion", transpose, X, X, N=64).values()
    assert "through shared memory" in message
    assert "transpose" in message
    assert not found("conversion", double, X, X, 1024, BLOCK=1024)


@triton.jit
def sum_rows(x_ptr, sums_ptr):
    row, col = tl.arange(0, 16), tl.arange(0, 32)
    tl.store(sums_ptr + row, tl.sum(tl.load(x_ptr + row[:, None] * 32 + col[None, :]), axis=1))


def test_the_conversion_of_a_vector_is_no_transpose():
    (message,) = found("conversion", sum_rows, X, X).values()
    assert "transpose" not in message


def test_reduction():
    crossing = found("reduction", softmax, X, X, 1024, BLOCK=1024, num_warps=4)
    assert list(crossing) == [line_of(softmax, "tl.max"), line_of(softmax, "tl.sum")]

    one_warp = wb.lower(softmax, X, X, 1024, BLOCK=1024, num_warps=1, target="sm_90")
    assert "reduction" not in {finding.kind for finding in one_warp.findings}
    assert "bar.sync" not in one_warp.stages["ptx"].text


def test_bank_conflict():
    conflicts = found("bank-conflict", through_shared, X, X, UNSWIZZLED)
    assert list(conflicts) == [line_of(through_shared, "tile.load")]
    assert "32-way" in conflicts[line_of(through_shared, "tile.load")]  # a column of 32 floats lies in one bank
    assert not found("bank-conflict", through_shared, X, X, SWIZZLED)


def test_spill():
    assert list(found("spill", softmax, X, X, 2048, BLOCK=2048, num_warps=1, maxnreg=32)) == [line_of(softmax, "def ")]
    assert not found("spill", softmax, X, X, 2048, BLOCK=2048, num_warps=1)


def test_wont_launch_for_shared_memory_depends_on_the_target():
    tiles = {"BM": 64, "BN": 64, "BK": 128, "num_stages": 5}
    (message,) = found("wont-launch", matmul, *matmul_arguments(), **tiles, target="sm_86").values()
    assert "131,072 bytes of shared memory, and sm_86 allows 101,376" in message
    assert not found("wont-launch", matmul, *matmul_arguments(), **tiles, target="sm_80")


@pytest.mark.parametrize(("target", "most"), [("sm_90", 32), ("gfx942", 16)])
def test_wont_launch_for_threads(target, most):
    (message,) = found("wont-launch", double, X, X, 4096, BLOCK=4096, num_warps=2 * most, target=target).values()
    assert f"2,048 threads, and {target} allows 1,024. Keep num_warps to {most}" in message
    assert not found("wont-launch", double, X, X, 4096, BLOCK=4096, num_warps=most, target=target)


def test_half_precision_counts_in_its_own_elements():
    x = X.astype(np.float16)
    assert (
        "16 bits at a time where it could move 128"
        in found("narrow-access", double, x, x, 1001, BLOCK=1024).popitem()[1]
    )
