"""Lesson 10: top-k, exact and approximate."""

from typing import Any

import numpy as np

from workbench.course.exercises.inputs import blocks, floats, odd_length, random
from workbench.course.expectations import Wanted, expect_number, expect_stores
from workbench.course.model import exercise


@exercise(
    stub="binned_recall = ...  # between 0 and 1",
    hint="One winner survives in each bin that has any. A bin gets none of the 32 with probability (1 - 1/64) ** 32.",
)
def binned_recall(answer: Any) -> str:
    """**Predict.** An approximate top-k deals a long, shuffled row into 64 bins and keeps only the largest of each.
    What share of the true top 32 survives, on average? Be right to within 2%.
    """
    bins = np.sort(random.integers(0, 64, (20_000, 32)), axis=1)
    recall = (1 + np.count_nonzero(np.diff(bins), axis=1).mean()) / 32
    expect_number(answer, recall, "the share that survives, from 0 to 1", within=0.02)
    return "The row's length does not come into it, only k and the number of bins."


@exercise(
    stub="""
    @triton.jit
    def largest_few(x_ptr, values_ptr, n, K: tl.constexpr, BLOCK: tl.constexpr):
        row = tl.program_id(0)
        cols = tl.arange(0, BLOCK)
        x = tl.load(x_ptr + row * n + cols, cols < n, -float("inf"))
        for rank in range(K):
            best = tl.max(x, axis=0)
            tl.store(values_ptr + row * K + rank, best)
            x = tl.where(x == best, -float("inf"), x)
    """,
    hint="When several elements equal the best, how many does one round remove? tl.argmax names just one.",
)
def largest_few(answer: Any) -> None:
    """**Mend a kernel.** This one should store the `K` largest of each row, in falling order. It is right on random
    floats nearly every time, and wrong on scores that have been rounded.
    """
    scores = floats(3, odd_length(70, 120))
    for x in (scores, np.round(scores) - 10):
        expect_stores(answer, (len(x),), x, Wanted(-np.sort(-x)[:, :6]), x.shape[1], K=6, BLOCK=128)


@exercise(
    stub="""
    @triton.jit
    def ordered_keys(x_ptr, keys_ptr, n, BLOCK: tl.constexpr):
        offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        bits = tl.load(x_ptr + offsets, offsets < n).to(tl.int32, bitcast=True)
        tl.store(keys_ptr + offsets, bits, offsets < n)
    """,
    hint="A float is a sign and a magnitude. For a negative one, keep the sign bit and flip the other 31.",
)
def ordered_keys(answer: Any) -> None:
    """**Mend a kernel.** Selecting bit by bit needs `int32` keys that sort as the floats do. A float's own bits will do
    from 0.0 up, but they put the negative floats in reverse. Keep those keys, give -0.0 the key -1, the next float
    below it -2, and so on down.
    """
    x = np.append(floats(odd_length(200, 400) - 1), np.array([0.0, -0.0, np.inf, -np.inf, 1e30], np.float32))
    steps_from_zero = np.abs(x).view(np.int32)
    keys = np.where(np.signbit(x), -1 - steps_from_zero, steps_from_zero)
    expect_stores(answer, blocks(len(x), 256), x, Wanted(keys), len(x), BLOCK=256)
