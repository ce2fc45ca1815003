"""Lesson 8: softmax."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

import workbench as wb
from workbench.course.exercises.inputs import TARGET, floats, odd_length
from workbench.course.expectations import Wanted, expect_no_spills, expect_number, expect_stores
from workbench.course.model import exercise


def _expect_softmax(kernel: Any, x: NDArray[np.float32], **settings: int) -> None:
    top = np.exp(x - x.max(axis=1, keepdims=True))
    wanted = Wanted(top / top.sum(axis=1, keepdims=True), rtol=1e-3, atol=1e-12)
    expect_stores(kernel, (len(x),), x, wanted, x.shape[1], **settings)


@exercise(
    stub="unfused_slowdown = ...  # how many times the bytes",
    hint="For each launch, count the whole matrices that it reads and writes. Fused, it reads one and writes one.",
)
def unfused_slowdown(answer: Any) -> str:
    """**Predict.** An unfused softmax of long `float32` rows makes four launches: each row's maximum; the exponentials
    of the differences; each row's sum; the quotients. How many times the bytes of the fused kernel does it move?
    """
    from workbench.kernels import softmax_fused, softmax_unfused
    from workbench.runtime.hosts import launches_of

    def bytes_moved(softmax: Any) -> int:
        launches = launches_of(softmax, (floats(2, 4096),), {})
        return sum(math.prod(array.shape) * array.itemsize for launch in launches for array in launch.arrays)

    expect_number(answer, bytes_moved(softmax_unfused) / bytes_moved(softmax_fused), "the ratio", within=0.02)
    return "Both wait on memory, so that is also the speed-up to expect once the matrix outgrows the cache."


@exercise(
    stub="""
    @triton.jit
    def safe_softmax(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
        cols = tl.arange(0, BLOCK)
        offsets = tl.program_id(0) * n + cols
        top = tl.exp(tl.load(x_ptr + offsets, cols < n, 0.0))
        tl.store(y_ptr + offsets, top / tl.sum(top, axis=0), cols < n)
    """,
    hint="What do the columns past the end add to the sum? And what is exp(200) in float32?",
)
def safe_softmax(answer: Any) -> None:
    """**Mend a kernel.** This softmax passes a test on small numbers in rows of exactly `BLOCK`. It has two faults
    that such a test cannot find.
    """
    _expect_softmax(answer, floats(3, odd_length(130, 250)), BLOCK=256)
    for n in (256, odd_length(130, 250)):  # in the second, padding with 0 would be the last row's maximum
        _expect_softmax(answer, floats(3, n) + np.array([[200], [0], [-200]], np.float32), BLOCK=256)


@exercise(
    stub="""
    @triton.jit
    def long_softmax(x_ptr, y_ptr, n):
        cols = tl.arange(0, 16384)
        offsets = tl.program_id(0) * n + cols
        x = tl.load(x_ptr + offsets, cols < n, -float("inf"))
        top = tl.exp(x - tl.max(x, axis=0))
        tl.store(y_ptr + offsets, top / tl.sum(top, axis=0), cols < n)
    """,
    hint="Loop over the row in blocks of 512, keeping the maximum and the sum so far. Then loop again to store.",
)
def long_softmax(answer: Any) -> str:
    """**Write a kernel.** This softmax is launched with one warp a row. It spills registers, and it is wrong for rows
    longer than 16,384. Rewrite it to take rows of any length with no spills.
    """
    rising = floats(2, odd_length(17000, 19000))
    rising += np.linspace([-300, 300], [-290, 290], rising.shape[1], dtype=np.float32).T
    for x in (rising, floats(3, odd_length(5, 100))):
        _expect_softmax(answer, x, num_warps=1)
    expect_no_spills(wb.lower(answer, rising, rising, 16384, num_warps=1, target=TARGET))
    return "The price is that the row is read more than once."
