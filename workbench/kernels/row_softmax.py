"""Softmax over the last axis.

The arithmetic is cheap, so the time goes on memory: the aim is to read each element once and write it once, 128
bits at a time.
"""

import math
from typing import TypeVar, cast

import triton
import triton.language as tl

from workbench.errors import WorkbenchError
from workbench.runtime.outputs import Output, dense_input
from workbench.runtime.running import launch

AnyArray = TypeVar("AnyArray")

ACCUMULATORS = {"float16": tl.float32, "bfloat16": tl.float32, "float32": tl.float32, "float64": tl.float64}
REGISTER_BYTES = 128 * 1024
"""The longest row to hold: half of a multiprocessor's registers, which leaves the rest to work in."""
SMALLEST_TILE = 2048
"""Fewer elements than this would not keep enough loads in flight to pay for starting a program."""


@triton.jit
def softmax_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    rows: tl.tensor,
    cols: tl.tensor,
    ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
    VECTOR: tl.constexpr,
    ACCUMULATOR: tl.constexpr,
) -> None:
    # This changes nothing, but shows the compiler that no row ends in the middle of a vector.
    cols = cols // VECTOR * VECTOR

    # Only a tile's start needs 64 bits. Offsets inside it stay in 32, which halves their registers.
    first_row = tl.program_id(0).to(tl.int64) * ROWS
    row, col = tl.arange(0, ROWS)[:, None], tl.arange(0, BLOCK)[None, :]
    offsets = row * cols + col
    inside = (row < rows - first_row) & (col < cols)

    x = tl.load(x_ptr + first_row * cols + offsets, mask=inside, other=-float("inf")).to(ACCUMULATOR)
    numerator = tl.exp(x - tl.max(x, axis=1, keep_dims=True))
    y = numerator * (1 / tl.sum(numerator, axis=1, keep_dims=True))
    tl.store(y_ptr + first_row * cols + offsets, y, mask=inside)


@triton.jit
def long_softmax_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    cols: tl.tensor,
    BLOCK: tl.constexpr,
    VECTOR: tl.constexpr,
    ACCUMULATOR: tl.constexpr,
) -> None:
    cols = cols // VECTOR * VECTOR
    x_ptr += tl.program_id(0).to(tl.int64) * cols
    y_ptr += tl.program_id(0).to(tl.int64) * cols
    tiles = (cols - 1) // BLOCK + 1

    # The row does not fit in registers, so a first pass keeps a running maximum, and a sum scaled to match it.
    largest = tl.full((), -float("inf"), ACCUMULATOR)
    total = tl.zeros((), ACCUMULATOR)
    for tile in range(tiles):
        col = tile * BLOCK + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + col, mask=col < cols, other=-float("inf")).to(ACCUMULATOR)
        new_largest = tl.maximum(largest, tl.max(x, axis=0))
        shift = tl.where(new_largest == -float("inf"), 0.0, new_largest)  # -inf minus -inf would be NaN
        total = total * tl.exp(largest - shift) + tl.sum(tl.exp(x - shift), axis=0)
        largest = new_largest

    # The second pass goes backwards, since the tiles read last are the likeliest to be in the L2 cache still.
    for tile in range(tiles):
        col = (tiles - 1 - tile) * BLOCK + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + col, mask=col < cols).to(ACCUMULATOR)
        tl.store(y_ptr + col, tl.exp(x - largest) * (1 / total), mask=col < cols)


def softmax(x: AnyArray, *, num_warps: int | None = None) -> AnyArray:
    """The softmax of each row of a float array. As in JAX, a row with a NaN, a +inf or only -inf gives all NaN."""
    source = dense_input("x", x)
    if source.dtype not in ACCUMULATORS:
        raise WorkbenchError(f"softmax takes {', '.join(ACCUMULATORS)}, and x holds {source.dtype}. Convert it first.")
    if not source.shape:
        raise WorkbenchError("softmax works along the last axis, and x has none.")

    y = Output("y", x)
    rows, cols = math.prod(source.shape[:-1]), source.shape[-1]
    if rows == 0 or cols == 0:
        return cast(AnyArray, y.result())

    accumulator = ACCUMULATORS[source.dtype]
    longest = REGISTER_BYTES * 8 // accumulator.primitive_bitwidth
    settings = {"VECTOR": math.gcd(cols, 16 // source.itemsize), "ACCUMULATOR": accumulator}
    if cols <= longest:
        block = triton.next_power_of_2(cols)
        tile = max(block, SMALLEST_TILE)
        settings |= {"ROWS": tile // block, "BLOCK": block, "num_warps": num_warps or _warps_for(tile, longest)}
        launch(softmax_kernel, (triton.cdiv(rows, tile // block),), source, y.argument, rows, cols, **settings)
    else:
        settings |= {"BLOCK": longest // 4, "num_warps": num_warps or 16}
        launch(long_softmax_kernel, (rows,), source, y.argument, cols, **settings)
    return cast(AnyArray, y.result())


def _warps_for(tile: int, longest: int) -> int:
    """Sixteen elements a thread, until more warps would leave room for only one program on a multiprocessor."""
    return 32 if tile == longest else min(16, tile // (16 * 32))
