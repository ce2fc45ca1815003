"""The steps that the tuned softmax kernels share.

Any part of a row is summed up by two numbers: its largest element, and the total of exp(x - largest). The parts can
be a thread's, a program's or a block's, and two such summaries merge into one.
"""

import math

import numpy as np
import triton
import triton.language as tl

DTYPES = ("float32", "float16", "bfloat16", "float64")
LOG2_E = tl.constexpr(math.log2(math.e))


def accumulator_of(dtype: str) -> str:
    """The type that the arithmetic is done in."""
    return "float64" if dtype == "float64" else "float32"


@triton.constexpr_function
def wide_type(pointer: tl.dtype) -> tl.dtype:
    return tl.float64 if pointer.scalar.element_ty == tl.float64 else tl.float32


@triton.constexpr_function
def floor_of(dtype: tl.dtype) -> float:
    """The lowest finite number. No `largest` goes below it, since -inf minus -inf would be NaN."""
    return float(np.finfo(f"float{dtype.primitive_bitwidth}").min)


@triton.jit
def exp(x: tl.tensor) -> tl.tensor:
    """Two instructions. `tl.exp` spends three more on results below 1e-38, which here become 0."""
    return tl.exp2(x * LOG2_E)


@triton.jit
def load_wide(pointers: tl.tensor, mask: tl.tensor) -> tl.tensor:
    """Elements in the type that the arithmetic is done in. Those masked off are -inf, and so add nothing."""
    return tl.load(pointers, mask=mask, other=-float("inf")).to(wide_type(pointers.dtype))


@triton.jit
def merged(largest: tl.tensor, total: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """One summary from a vector of them."""
    overall = tl.max(largest, axis=0)
    return overall, tl.sum(total * exp(largest - overall), axis=0)


@triton.jit
def cut(
    start: tl.tensor, cols: tl.tensor, THREADS: tl.constexpr, VECTOR: tl.constexpr, RAGGED: tl.constexpr
) -> tl.tuple:
    """Cut the `cols` elements from `start` on into a run of whole vectors, and the few ends on either side of it.

    A vector must lie at a multiple of its size, so a row of 50,257 taken as it comes would move an element at a time.
    Gives the run's start and length, and for each thread the offset of one end and whether there is one.
    """
    first = tl.cdiv(start, VECTOR) * VECTOR
    before = (first - start).to(tl.int32) if RAGGED else 0
    length = (cols - before) // VECTOR * VECTOR  # never negative, since Triton's division rounds towards 0

    thread = tl.arange(0, THREADS)
    col = tl.where(thread < before, thread, length + thread)
    return first, length, start + col, (col < cols) & RAGGED


@triton.jit
def absorb(largest: tl.tensor, total: tl.tensor, x: tl.tensor, VECTOR: tl.constexpr) -> tl.tuple:
    """Each thread's summary with its share of `x` taken in, and the exponentials of that share."""
    x = tl.reshape(x, (x.numel // (largest.numel * VECTOR), largest.numel, VECTOR))  # as the load dealt it out

    new_largest = tl.maximum(largest, tl.max(tl.max(x, axis=2), axis=0))
    numerator = exp(x - new_largest[None, :, None])
    total = total * exp(largest - new_largest) + tl.sum(tl.sum(numerator, axis=2), axis=0)
    return new_largest, total, numerator


@triton.jit
def summarise(
    x_ptr: tl.tensor, cols: tl.tensor, ends: tl.tensor, BLOCK: tl.constexpr, VECTOR: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """A summary for each thread, of its end and its share of `cols` elements. No thread waits for another."""
    largest = tl.maximum(ends, floor_of(ends.dtype))
    total = exp(ends - largest)

    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        largest, total, _ = absorb(largest, total, load_wide(x_ptr + col, col < cols), VECTOR)
    return largest, total


@triton.jit
def normalise(
    x_ptr: tl.tensor, y_ptr: tl.tensor, cols: tl.tensor, largest: tl.tensor, total: tl.tensor, BLOCK: tl.constexpr
) -> None:
    """Read `cols` elements a second time, and write their softmax.

    It goes backwards, since the tiles read last are the likeliest to be in the L2 cache still. Nothing that it
    touches is needed again, so it asks the cache to drop that first.
    """
    tiles = tl.cdiv(cols, BLOCK)
    for tile in range(tiles):
        col = (tiles - 1 - tile) * BLOCK + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + col, mask=col < cols, eviction_policy="evict_first").to(largest.dtype)
        tl.store(y_ptr + col, exp(x - largest) * (1 / total), mask=col < cols, eviction_policy="evict_first")
