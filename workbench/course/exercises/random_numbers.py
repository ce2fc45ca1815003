"""Lesson 11: random numbers."""

from typing import Any

import numpy as np

import workbench as wb
from workbench.course.exercises.inputs import TARGET, blocks, odd_length, random, words
from workbench.course.expectations import Wanted, expect_close, expect_stores
from workbench.course.model import exercise, expect


@exercise(
    stub="""
    @triton.jit
    def mix_round(a_ptr, b_ptr, new_a_ptr, new_b_ptr, R: tl.constexpr, BLOCK: tl.constexpr):
        offsets = tl.arange(0, BLOCK)
        a, b = tl.load(a_ptr + offsets), tl.load(b_ptr + offsets)
        tl.store(new_a_ptr + offsets, a)
        tl.store(new_b_ptr + offsets, b)
    """,
    hint="A rotation is two shifts and an OR: the bits that leave at the top come back at the bottom.",
)
def mix_round(answer: Any) -> str:
    """**Write a kernel** for one round of Threefry on `uint32` words. The new `a` is `a + b`. The new `b` is `b`
    rotated left by `R` bits, XOR the new `a`. Write the rotation so that the compiler makes it one funnel shift.
    """
    a, b = words(128), words(128)
    for bits in (13, 26):
        rotated = np.roll(np.unpackbits(b.byteswap().view(np.uint8)).reshape(-1, 32), -bits, axis=1)
        new_b = np.packbits(rotated).view(np.uint32).byteswap() ^ (a + b)
        expect_stores(answer, (1,), a, b, Wanted(a + b), Wanted(new_b), R=bits, BLOCK=128)

    ptx = wb.lower(answer, a, b, a, b, R=13, BLOCK=128, target=TARGET).stages["ptx"].text
    expect("shf." in ptx, "The values are right, but the PTX has no funnel shift (shf).")
    return "A round is three instructions, and Threefry makes twenty rounds."


@exercise(
    stub="""
    @triton.jit
    def unit_floats(bits_ptr, out_ptr, n, BLOCK: tl.constexpr):
        offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        bits = tl.load(bits_ptr + offsets, offsets < n)
        tl.store(out_ptr + offsets, bits.to(tl.float32) / 4294967296.0, offsets < n)
    """,
    hint="Shift right by 9. Then divide by 2 ** 23, or OR in 0x3F800000, read that as a float and subtract 1.",
)
def unit_floats(answer: Any) -> None:
    """**Mend a kernel.** This one turns random `uint32` words into floats that should lie in [0, 1). But the largest
    words round up to exactly 1. Do as JAX does: keep the top 23 bits, and make them a multiple of 2⁻²³.
    """
    bits = np.append(np.array([2**32 - 1, 0], np.uint32), words(odd_length(200, 400)))
    wanted = Wanted(np.ldexp(bits // 512, -23).astype(np.float32), rtol=0, atol=0)
    expect_stores(answer, blocks(len(bits), 256), bits, wanted, len(bits), BLOCK=256)


@exercise(
    stub="""
    @triton.jit
    def fresh_noise(out_ptr, seed, n, BLOCK: tl.constexpr):
        start = tl.program_id(0) * BLOCK
        within = tl.arange(0, BLOCK)
        tl.store(out_ptr + start + within, tl.rand(seed, within), start + within < n)
    """,
    hint="tl.rand has no state: it encrypts the counter that you give it. Which counter belongs to an element?",
)
def fresh_noise(answer: Any) -> str:
    """**Mend a kernel.** This one should fill a vector with uniform noise that depends on `seed`, and not on `BLOCK`.
    Its histogram looks perfect, and the noise is no good.
    """
    n, seed = odd_length(300, 500), int(random.integers(2, 2**30))

    def noise(seed: int, block: int) -> Any:
        out = np.full(n, np.nan, np.float32)
        wb.run(answer, blocks(n, block), out, seed, n, BLOCK=block)
        return out

    first = noise(seed, 128)
    expect(((first >= 0) & (first < 1)).all(), f"With n={n}, not every element is set to a number in [0, 1).")
    expect(len(np.unique(first)) > 0.9 * n, f"Only {len(np.unique(first))} of {n} numbers are different.")
    expect(abs(first.mean() - 0.5) < 0.12, f"The mean is {first.mean():.2f}, and should be near 0.5.")
    expect_close(noise(seed, 256), first, "With BLOCK=256 in place of 128, out")
    shared = np.isin(noise(seed + 1, 128), first).mean()
    expect(shared < 0.1, "Another seed gives the same numbers, in the same or other places. The seed must be the key.")
    return "Any thread can now make any element, so the stream is the same however the work is cut up."
