"""Softmax with each row shared among several programs, for when there are too few rows to fill the GPU."""

from typing import cast

import triton
import triton.language as tl

from workbench.kernels.rows import AnyArray, rows_of
from workbench.kernels.softmax_steps import DTYPES, accumulator_of, cut, exp, load_wide, merged, normalise, summarise
from workbench.runtime.outputs import Output
from workbench.runtime.running import launch

TILE = 4096
WARPS = 4
MOST_PARTS = 1024


@triton.jit
def own_part(cols: tl.tensor, span: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """Where in the array this program's part starts, and its length. The last parts of a row may be empty."""
    start = tl.minimum(tl.program_id(1).to(tl.int64) * span, cols).to(tl.int32)
    return tl.program_id(0).to(tl.int64) * cols + start, tl.minimum(span, cols - start)


@triton.jit
def summarise_parts_kernel(
    x_ptr: tl.tensor,
    largest_ptr: tl.tensor,
    total_ptr: tl.tensor,
    cols: tl.tensor,
    span: tl.tensor,
    BLOCK: tl.constexpr,
    THREADS: tl.constexpr,
    VECTOR: tl.constexpr,
    RAGGED: tl.constexpr,
) -> None:
    start, length = own_part(cols, span)
    first, length, ends, is_end = cut(start, length, THREADS, VECTOR, RAGGED)
    largest, total = summarise(x_ptr + first, length, load_wide(x_ptr + ends, is_end), BLOCK, VECTOR)
    largest, total = merged(largest, total)

    part = tl.program_id(0).to(tl.int64) * tl.num_programs(1) + tl.program_id(1)
    tl.store(largest_ptr + part, largest)
    tl.store(total_ptr + part, total)


@triton.jit
def normalise_parts_kernel(
    x_ptr: tl.tensor,
    largest_ptr: tl.tensor,
    total_ptr: tl.tensor,
    y_ptr: tl.tensor,
    cols: tl.tensor,
    span: tl.tensor,
    BLOCK: tl.constexpr,
    PARTS: tl.constexpr,
    THREADS: tl.constexpr,
    VECTOR: tl.constexpr,
    RAGGED: tl.constexpr,
) -> None:
    parts = tl.program_id(0).to(tl.int64) * PARTS + tl.arange(0, PARTS)
    largest, total = merged(tl.load(largest_ptr + parts), tl.load(total_ptr + parts))

    start, length = own_part(cols, span)
    first, length, ends, is_end = cut(start, length, THREADS, VECTOR, RAGGED)
    tl.store(y_ptr + ends, exp(load_wide(x_ptr + ends, is_end) - largest) * (1 / total), mask=is_end)
    normalise(x_ptr + first, y_ptr + first, length, largest, total, BLOCK)


def softmax_split(x: AnyArray) -> AnyArray:
    """Softmax in two launches. The first summarises each part of each row, and the second merges and normalises."""
    rows, y = rows_of(x, "softmax_split", DTYPES), Output("y", x)
    if not rows.is_empty:
        tiles = triton.cdiv(rows.length, TILE)
        parts = min(triton.next_power_of_2(tiles), MOST_PARTS)
        grid, span = (rows.count, parts), triton.cdiv(tiles, parts) * TILE

        wide = accumulator_of(rows.array.dtype)
        summaries = [Output(name, x, grid, wide).argument for name in ("largest", "total")]
        settings = {"BLOCK": TILE, "THREADS": 32 * WARPS, "num_warps": WARPS}
        settings |= {"VECTOR": rows.widest_vector, "RAGGED": rows.is_ragged}
        launch(summarise_parts_kernel, grid, rows.array, *summaries, rows.length, span, **settings)
        launch(
            normalise_parts_kernel, grid, rows.array, *summaries, y.argument, rows.length, span, PARTS=parts, **settings
        )
    return cast(AnyArray, y.result())
