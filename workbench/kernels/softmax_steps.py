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
    return tl.float64 if pointer.element_ty == tl.float64 else tl.float32


@triton.constexpr_function
def floor_of(dtype: tl.dtype) -> float:
    """The lowest finite number. No `largest` goes below it, since -inf minus -inf would be NaN."""
    return float(np.finfo(f"float{dtype.primitive_bitwidth}").min)


@triton.jit
def exp(x: tl.tensor) -> tl.tensor:
    """Two instructions. `tl.exp` spends three more on results below 1e-38, which here become 0."""
    return tl.exp2(x * LOG2_E)


@triton.jit
def merged(largest: tl.tensor, total: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """One summary from a vector of them."""
    overall = tl.max(largest, axis=0)
    return overall, tl.sum(total * exp(largest - overall), axis=0)


@triton.jit
def summarise(
    x_ptr: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr, THREADS: tl.constexpr, VECTOR: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """The summary of `cols` elements. Each thread keeps its own until the end, so none waits for another."""
    wide: tl.constexpr = wide_type(x_ptr.dtype)
    largest = tl.full((THREADS,), floor_of(wide), wide)
    total = tl.zeros((THREADS,), wide)

    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + col, mask=col < cols, other=-float("inf")).to(wide)
        x = tl.reshape(x, (BLOCK // (THREADS * VECTOR), THREADS, VECTOR))  # as the load dealt it out

        new_largest = tl.maximum(largest, tl.max(tl.max(x, axis=2), axis=0))
        numerator = exp(x - new_largest[None, :, None])
        total = total * exp(largest - new_largest) + tl.sum(tl.sum(numerator, axis=2), axis=0)
        largest = new_largest

    largest, total = merged(largest, total)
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
