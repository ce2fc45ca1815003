"""Lesson 9: the FFT."""

from typing import Any

import numpy as np

import workbench as wb
from workbench.course.exercises.inputs import floats, odd_length
from workbench.course.exercises.jax_lowering import stablehlo
from workbench.course.expectations import Wanted, expect_close, expect_number, expect_stores, whole_numbers
from workbench.course.model import exercise, expect

RUNS_OF_FOUR = "#ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>"


@exercise(
    stub="butterfly_crossings = ...  # (in a thread, across lanes, across warps)",
    hint="Each stage flips one bit of the index. Which bits choose the register? The pattern is laid down twice.",
)
def butterfly_crossings(answer: Any) -> str:
    """**Predict.** A radix-2 FFT of 1024 points has ten stages, and stage `s` pairs element `i` with `i XOR 2**s`.
    Suppose that the data stays in the layout below. In how many stages is a pair inside one thread, in how many in two
    lanes of one warp, and in how many in two warps?

    ```
    #ttg.blocked<{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
    ```
    """
    guesses = whole_numbers(answer, "in a thread", "across lanes", "across warps")
    bases = wb.layout(RUNS_OF_FOUR, (1024,)).bases or {}
    for guess, level in zip(guesses, ("register", "lane", "warp"), strict=True):
        expect_number(guess, len(bases[level]), f"the stages that pair two {level}s")
    return "A fast FFT changes layout between stages, so that several in a row fall inside a thread."


@exercise(
    stub="""
    @triton.jit
    def last_butterflies(even_ptr, odd_ptr, out_ptr, HALF: tl.constexpr):
        k = tl.arange(0, HALF)
        even_re, even_im = tl.load(even_ptr + 2 * k), tl.load(even_ptr + 2 * k + 1)
        odd_re, odd_im = tl.load(odd_ptr + 2 * k), tl.load(odd_ptr + 2 * k + 1)
        tl.store(out_ptr + 2 * k, even_re + odd_re)
        tl.store(out_ptr + 2 * k + 1, even_im + odd_im)
    """,
    hint="With angle = -π k / HALF, w is tl.cos(angle) + i tl.sin(angle). (a + ib)(c + id) = ac - bd + i(ad + bc).",
)
def last_butterflies(answer: Any) -> None:
    """**Write a kernel** for the last stage of an FFT of `2 * HALF` points. `even` and `odd` are the transforms of the
    even and the odd samples. With the twiddle factor w = exp(-iπk / `HALF`), output `k` is `even[k] + w * odd[k]` and
    output `k + HALF` is `even[k] - w * odd[k]`. Each complex number is two floats, the real part first.
    """
    for half in (4, 128):
        x = floats(4 * half).view(np.complex64)
        even, odd, whole = (np.fft.fft(part).view(np.float32).reshape(-1, 2) for part in (x[::2], x[1::2], x))
        expect_stores(answer, (1,), even, odd, Wanted(whole, atol=1e-3), HALF=half)


@exercise(
    stub="""
    def inverse_by_forward(spectrum):
        return jnp.fft.fft(spectrum)
    """,
    hint="The inverse differs in the sign of its exponent and a factor of 1 / n. What does jnp.conj do to that sign?",
)
def inverse_by_forward(answer: Any) -> str:
    """**Write a function** in JAX that gives the inverse FFT along the last axis, using only the forward transform."""
    spectrum = floats(3, 2 * odd_length(10, 40)).view(np.complex64)
    expect_close(answer(spectrum), np.fft.ifft(spectrum), "The result", atol=1e-4)
    expect("IFFT" not in stablehlo(answer, spectrum), "The StableHLO asks the library for an inverse transform.")
    return "So one kernel serves both directions, with a sign changed on the way in and out."
