"""Lesson 1: one kernel from source to SASS."""

from typing import Any

import numpy as np

import workbench as wb
from workbench.course.exercises.inputs import TARGET, blocks, floats, odd_length
from workbench.course.expectations import Wanted, expect_number, expect_stores, whole_numbers
from workbench.course.model import exercise, expect
from workbench.lowering import Lowering


def _softmax(dtype: str, num_warps: int) -> Lowering:
    from workbench.kernels.simple_softmax import fused_softmax_kernel

    row = np.empty(4096, dtype)
    return wb.lower(fused_softmax_kernel, row, row, 4096, BLOCK=4096, num_warps=num_warps, target=TARGET)


@exercise(
    stub="softmax_owner = ...  # (thread, register)",
    hint="Each thread takes 4 neighbours. How many elements do 8 warps cover before the pattern starts again?",
)
def softmax_owner(answer: Any) -> str:
    """**Predict.** The softmax is compiled for rows of 4096 `float32`, with `BLOCK` at 4096 and 8 warps. Which thread
    holds element 1030, and in which of its registers? Count both from 0.
    """
    thread, register = whole_numbers(answer, "thread", "register")
    loaded = next(value.layout for value in _softmax("float32", 8).values if value.op == "tt.load")
    assert loaded is not None
    held = loaded.table.reshape(256, -1)

    expect(0 <= thread < 256 and 0 <= register < held.shape[1], "There are 256 threads, each with 16 registers.")
    expect(held[thread, register] == 1030, f"Register {register} of thread {thread} holds {held[thread, register]}.")
    return "The warps cover 1024 elements at a time, so 1030 lies 6 into the second round."


@exercise(
    stub="half_loads = ...  # load instructions a thread",
    hint="The widest load is still 128 bits. How many elements is that now, and how many does a thread hold?",
)
def half_loads(answer: Any) -> str:
    """**Predict.** The rows are now 4096 `float16`, with `BLOCK` at 4096 and 4 warps. How many load instructions does
    each thread make?
    """
    opcodes = _softmax("float16", 4).instructions()
    expect_number(answer, sum(count for opcode, count in opcodes.items() if opcode.startswith("LDG.")), "the loads")
    return "A thread holds 32 elements, and one load brings 8 of them."


@exercise(
    stub="""
    @triton.jit
    def scaled_add(x_ptr, y_ptr, out_ptr, a, n, BLOCK: tl.constexpr):
        pass
    """,
    hint="Program p owns the elements p * BLOCK + tl.arange(0, BLOCK). Mask the loads and the store with `< n`.",
)
def scaled_add(answer: Any) -> None:
    """**Write a kernel** that stores `a * x + y` in `out`, for vectors of any length `n`. It is launched with one
    program for every `BLOCK` elements, so the last program may have fewer.
    """
    for n in (odd_length(300, 500), odd_length(2, 100), 512):
        x, y, a = floats(n), floats(n), round(float(floats(1)[0]) + 4, 2)
        expect_stores(answer, blocks(n, 128), x, y, Wanted(a * x + y, atol=1e-5), a, n, BLOCK=128)
