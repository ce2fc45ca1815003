"""Tuned softmax over the last axis.

The arithmetic is cheap, so the time goes on memory: the aim is to read each element once and write it once, 128
bits at a time.
"""

from typing import cast

import numpy as np
import triton
import triton.language as tl

from workbench.kernels.folding import FEWEST_LANES, folded
from workbench.kernels.rows import AnyArray, Rows, check_knobs, rows_of
from workbench.kernels.softmax_steps import (
    DTYPES,
    absorb,
    accumulator_of,
    cut,
    exp,
    load_wide,
    merged,
    normalise,
    summarise,
)
from workbench.kernels.split_softmax import softmax_split
from workbench.runtime.arrays import Array
from workbench.runtime.outputs import Output
from workbench.runtime.running import launch

REGISTER_BYTES = 128 * 1024
"""The most of a row to hold: half of a multiprocessor's registers, which leaves the rest to work in."""
MOST_WARPS = 32
SMALLEST_TILE = 4096
"""Short rows share a program, so that each thread has enough elements to pay for the reductions."""
LONGEST_NARROW_ROW = 2048
"""Up to here rows share a program, even if that leaves ragged ones with narrow accesses."""
VECTORS_A_TRIP = 4
"""What a thread loads on each trip of a loop."""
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
    WIDTH: tl.constexpr,
    VECTOR: tl.constexpr,
) -> None:
    # This changes nothing, but shows the compiler that no row ends in the middle of a vector.
    cols = cols // VECTOR * VECTOR

    # Only a tile's start needs 64 bits. Offsets inside it stay in 32, which halves their registers.
    first_row = tl.program_id(0).to(tl.int64) * ROWS
    row, col = folded(ROWS, BLOCK, WIDTH)
    offsets = row * cols + col
    inside = (row < rows - first_row) & (col < cols)

    x = load_wide(x_ptr + first_row * cols + offsets, inside).reshape(BLOCK // WIDTH, ROWS, WIDTH)
    numerator = exp(x - tl.max(tl.max(x, axis=0), axis=1)[None, :, None])
    y = numerator * (1 / tl.sum(tl.sum(numerator, axis=0), axis=1))[None, :, None]
    tl.store(y_ptr + first_row * cols + offsets, y.reshape(offsets.shape), mask=inside)


@triton.jit
def long_softmax_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    cols: tl.tensor,
    HELD: tl.constexpr,
    BLOCK: tl.constexpr,
    THREADS: tl.constexpr,
    VECTOR: tl.constexpr,
    RAGGED: tl.constexpr,
) -> None:
    """HELD elements stay in registers. Any more are read twice, the second time from L2 if it has room."""
    first, cols, ends, is_end = cut(tl.program_id(0).to(tl.int64) * cols, cols, THREADS, VECTOR, RAGGED)
    x_ends = load_wide(x_ptr + ends, is_end)
    own_largest, own_total = summarise(x_ptr + first + HELD, cols - HELD, x_ends, BLOCK, VECTOR)

    col = tl.arange(0, HELD)
    inside = (col < cols) | (not RAGGED)  # other rows come here only if they are longer than HELD
    x = tl.load(x_ptr + first + col, mask=inside, other=-float("inf"), eviction_policy="evict_first")
    own_largest, own_total, numerator = absorb(own_largest, own_total, x.to(x_ends.dtype), VECTOR)
    largest, total = merged(own_largest, own_total)

    y = numerator * (exp(own_largest - largest) * (1 / total))[None, :, None]
    tl.store(y_ptr + first + col, tl.reshape(y, (HELD,)), mask=inside, eviction_policy="evict_first")
    tl.store(y_ptr + ends, exp(x_ends - largest) * (1 / total), mask=is_end)
    normalise(x_ptr + first + HELD, y_ptr + first + HELD, cols - HELD, largest, total, BLOCK)


def softmax(x: AnyArray, *, num_warps: int | None = None) -> AnyArray:
    """The softmax of each row of a float array. As in JAX, a row with a NaN, a +inf or only -inf gives all NaN."""
    check_knobs(num_warps)
    rows = rows_of(x, "softmax", DTYPES)
    held = REGISTER_BYTES // np.dtype(accumulator_of(rows.array.dtype)).itemsize
    if rows.length > held and rows.count < FEW_ROWS and num_warps is None:
        return softmax_split(x)

    y = Output("y", x)
    if not rows.is_empty:
        is_whole = rows.length <= (LONGEST_NARROW_ROW if rows.is_ragged else held)
        (_launch_whole if is_whole else _launch_long)(rows, y.argument, held, num_warps)
    return cast(AnyArray, y.result())


def _launch_whole(rows: Rows, y: Array, held: int, num_warps: int | None) -> None:
    block = triton.next_power_of_2(rows.length)
    tile = max(block, SMALLEST_TILE)
    warps = num_warps or MOST_WARPS * tile // held  # 32 registers of the row for each thread

    # The threads that share a row: few, but enough to read a wide stretch, and within one warp if that can hold it.
    threads = max(FEWEST_LANES, min(block // (4 * rows.vector), 32), 32 * warps * block // tile)
    width = min(threads * rows.vector, block) if block < tile else block

    settings = {"ROWS": tile // block, "BLOCK": block, "WIDTH": width, "VECTOR": rows.vector, "num_warps": warps}
    grid = (triton.cdiv(rows.count, tile // block),)
    launch(softmax_kernel, grid, rows.array, y, rows.count, rows.length, **settings)


def _launch_long(rows: Rows, y: Array, held: int, num_warps: int | None) -> None:
    """The longest rows get a multiprocessor each, so that the fewest compete for the L2 cache."""
    vector = rows.widest_vector
    wanted = min(triton.next_power_of_2(rows.length // vector) * vector, held)
    warps = num_warps or MOST_WARPS * wanted // held

    threads = 32 * warps
    settings = {"HELD": held * warps // MOST_WARPS, "BLOCK": threads * VECTORS_A_TRIP * vector, "THREADS": threads}
    settings |= {"VECTOR": vector, "RAGGED": rows.is_ragged, "num_warps": warps}
    launch(long_softmax_kernel, (rows.count,), rows.array, y, rows.length, **settings)
