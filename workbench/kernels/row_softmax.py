"""Tuned softmax over the last axis.

The arithmetic is cheap, so the time goes on memory: the aim is to read each element once and write it once, 128
bits at a time.
"""

from typing import cast

import numpy as np
import triton
import triton.language as tl

from workbench.kernels.rows import AnyArray, Rows, check_knobs, rows_of
from workbench.kernels.softmax_steps import DTYPES, accumulator_of, exp, normalise, summarise, wide_type
from workbench.kernels.split_softmax import softmax_split
from workbench.runtime.arrays import Array
from workbench.runtime.outputs import Output
from workbench.runtime.running import launch

REGISTER_BYTES = 128 * 1024
"""The most of a row to hold: half of a multiprocessor's registers, which leaves the rest to work in."""
MOST_WARPS = 32
SMALLEST_TILE = 4096
"""Short rows share a program, so that each thread has enough elements to pay for the reductions."""
THREAD_BYTES = 64
"""What a thread loads on each trip of a loop: four vectors."""
FEW_ROWS = 64
"""Fewer programs than this would leave over half of an H100 idle."""


@triton.jit
def softmax_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    rows: tl.tensor,
    cols: tl.tensor,
    ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
    VECTOR: tl.constexpr,
) -> None:
    # This changes nothing, but shows the compiler that no row ends in the middle of a vector.
    cols = cols // VECTOR * VECTOR

    # Only a tile's start needs 64 bits. Offsets inside it stay in 32, which halves their registers.
    first_row = tl.program_id(0).to(tl.int64) * ROWS
    row, col = tl.arange(0, ROWS)[:, None], tl.arange(0, BLOCK)[None, :]
    offsets = row * cols + col
    inside = (row < rows - first_row) & (col < cols)

    x = tl.load(x_ptr + first_row * cols + offsets, mask=inside, other=-float("inf")).to(wide_type(x_ptr.dtype))
    numerator = exp(x - tl.max(x, axis=1, keep_dims=True))
    y = numerator * (1 / tl.sum(numerator, axis=1, keep_dims=True))
    tl.store(y_ptr + first_row * cols + offsets, y, mask=inside)


@triton.jit
def long_softmax_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    cols: tl.tensor,
    HELD: tl.constexpr,
    BLOCK: tl.constexpr,
    THREADS: tl.constexpr,
    VECTOR: tl.constexpr,
) -> None:
    """The first HELD elements stay in registers. The rest are read twice, the second time from L2 if it has room."""
    cols = cols // VECTOR * VECTOR
    x_ptr += tl.program_id(0).to(tl.int64) * cols
    y_ptr += tl.program_id(0).to(tl.int64) * cols
    rest_largest, rest_total = summarise(x_ptr + HELD, cols - HELD, BLOCK, THREADS, VECTOR)

    col = tl.arange(0, HELD)
    x = tl.load(x_ptr + col, eviction_policy="evict_first").to(wide_type(x_ptr.dtype))
    largest = tl.maximum(rest_largest, tl.max(x, axis=0))
    numerator = exp(x - largest)
    total = rest_total * exp(rest_largest - largest) + tl.sum(numerator, axis=0)
    tl.store(y_ptr + col, numerator * (1 / total), eviction_policy="evict_first")

    normalise(x_ptr + HELD, y_ptr + HELD, cols - HELD, largest, total, BLOCK)


def softmax(x: AnyArray, *, num_warps: int | None = None) -> AnyArray:
    """The softmax of each row of a float array. As in JAX, a row with a NaN, a +inf or only -inf gives all NaN."""
    check_knobs(num_warps)
    rows = rows_of(x, "softmax", DTYPES)
    held = REGISTER_BYTES // np.dtype(accumulator_of(rows.array.dtype)).itemsize
    if rows.length > held and rows.count < FEW_ROWS and num_warps is None:
        return softmax_split(x)

    y = Output("y", x)
    if not rows.is_empty:
        (_launch_whole if rows.length <= held else _launch_long)(rows, y.argument, held, num_warps)
    return cast(AnyArray, y.result())


def _launch_whole(rows: Rows, y: Array, held: int, num_warps: int | None) -> None:
    block = triton.next_power_of_2(rows.length)
    tile = max(block, SMALLEST_TILE)

    warps = MOST_WARPS * tile // held  # 32 registers of the row for each thread
    settings = {"ROWS": tile // block, "BLOCK": block, "VECTOR": rows.vector, "num_warps": num_warps or warps}
    launch(
        softmax_kernel, (triton.cdiv(rows.count, tile // block),), rows.array, y, rows.count, rows.length, **settings
    )


def _launch_long(rows: Rows, y: Array, held: int, num_warps: int | None) -> None:
    """With one program on each multiprocessor, the fewest rows compete for the L2 cache."""
    warps = num_warps or MOST_WARPS
    block = 32 * warps * THREAD_BYTES // rows.array.itemsize
    settings = {"HELD": held * warps // MOST_WARPS, "BLOCK": block, "THREADS": 32 * warps, "VECTOR": rows.vector}
    launch(long_softmax_kernel, (rows.count,), rows.array, y, rows.length, **settings, num_warps=warps)
