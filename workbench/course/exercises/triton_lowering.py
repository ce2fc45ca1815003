"""Lesson 6: lowering Triton pass by pass, and its mathematics."""

from typing import Any

import numpy as np

import workbench as wb
from workbench.course.exercises.inputs import TARGET, blocks, floats, odd_length, random
from workbench.course.expectations import Wanted, expect_no_conversion, expect_stores
from workbench.course.model import exercise, expect
from workbench.errors import suggestion


@exercise(
    stub="widening_pass = ...  # its name, in quotes",
    hint="Step through the passes to TTGIR in the explorer, and watch sizePerThread. The first layout is a default.",
)
def widening_pass(answer: Any) -> str:
    """**Predict.** In the finished TTGIR of a softmax on aligned rows of 1024 `float32`, each thread loads runs of four
    elements. Which pass is the first to give the load such a layout?
    """
    from workbench.kernels.simple_softmax import fused_softmax_kernel

    row = floats(1024)
    lowering = wb.lower(fused_softmax_kernel, row, row, 1024, BLOCK=1024, target=TARGET)
    passes = lowering.passes_for("ttgir")
    names = [step.name for step in passes]
    expect(answer in names, f"No pass on the way to TTGIR is called {answer!r}.{suggestion(str(answer), names)}")

    first = next(step for step in passes if "sizePerThread = [4]" in step.text)
    is_late = names.index(answer) > names.index(first.name)
    why = "The load has its runs of four before that pass starts" if is_late else "It leaves the load with runs of one"
    expect(answer == first.name, f"It is not {answer}. {why}.")
    return "It wraps each access in conversions, and later passes take them out again."


@exercise(
    stub="""
    @triton.jit
    def softplus(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
        offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + offsets, offsets < n)
        tl.store(y_ptr + offsets, tl.log(1 + tl.exp(x)), offsets < n)
    """,
    hint="It equals max(x, 0) + log(1 + exp(-|x|)). `from triton.language.extra import libdevice` has a log1p.",
)
def softplus(answer: Any) -> None:
    """**Mend a kernel.** This one computes log(1 + eˣ). In `float32` the exponential overflows above 88, and below -17
    the sum rounds to 1, which leaves no digit of the result. Make it right to four digits from -60 to 200.
    """
    for low, high in [(-5, 5), (-60, -5), (5, 200)]:
        n = odd_length(200, 400)
        x = random.uniform(low, high, n).astype(np.float32)
        expect_stores(answer, blocks(n, 256), x, Wanted(np.logaddexp(0, x), atol=0), n, BLOCK=256)


@exercise(
    stub="""
    @triton.jit
    def swap_halves(x_ptr, y_ptr, HALF: tl.constexpr):
        offsets = tl.program_id(0) * 2 * HALF + tl.arange(0, 2 * HALF)
        x = tl.load(x_ptr + offsets)
        first, second = tl.split(x.reshape(2, HALF).trans())
        y = tl.join(-second, first).trans().reshape(2 * HALF)
        tl.store(y_ptr + offsets, y)
    """,
    hint="Moving data between threads costs shared memory, and computing another address is free. Load each half.",
)
def swap_halves(answer: Any) -> str:
    """**Mend a kernel.** Rotary position embeddings turn each row `[first, second]` into `[-second, first]`. This
    kernel is right, but its TTGIR has a `convert_layout` that sends the row through shared memory. Get rid of it.
    """
    for half in (256, 16):
        x = floats(odd_length(2, 8), 2 * half)
        expect_stores(answer, (len(x),), x, Wanted(np.hstack([-x[:, half:], x[:, :half]])), HALF=half)
    expect_no_conversion(wb.lower(answer, x, x, HALF=256, target=TARGET))
    return "Each element is now stored by the thread that loaded it."
