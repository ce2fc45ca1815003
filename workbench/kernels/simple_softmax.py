"""The first three rungs of softmax. Each cuts down the trips that an element makes to memory."""

from typing import cast

import triton
import triton.language as tl

from workbench.errors import WorkbenchError
from workbench.kernels.rows import AnyArray, check_knobs, rows_of
from workbench.runtime.outputs import Output
from workbench.runtime.running import launch

DTYPES = ("float32", "float16", "bfloat16")
LONGEST_FUSED = 32768


@triton.jit
def row_max_kernel(x_ptr: tl.tensor, largest_ptr: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    row = tl.program_id(0).to(tl.int64)
    largest = tl.full((BLOCK,), -float("inf"), tl.float32)
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        largest = tl.maximum(largest, tl.load(x_ptr + row * cols + col, mask=col < cols, other=-float("inf")))
    tl.store(largest_ptr + row, tl.max(largest, axis=0))


@triton.jit
def exp_kernel(
    x_ptr: tl.tensor, largest_ptr: tl.tensor, numerator_ptr: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr
) -> None:
    row = tl.program_id(0).to(tl.int64)
    largest = tl.load(largest_ptr + row)
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + row * cols + col, mask=col < cols)
        tl.store(numerator_ptr + row * cols + col, tl.exp(x - largest), mask=col < cols)


@triton.jit
def row_sum_kernel(numerator_ptr: tl.tensor, total_ptr: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    row = tl.program_id(0).to(tl.int64)
    total = tl.zeros((BLOCK,), tl.float32)
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        total += tl.load(numerator_ptr + row * cols + col, mask=col < cols, other=0.0)
    tl.store(total_ptr + row, tl.sum(total, axis=0))


@triton.jit
def divide_kernel(
    numerator_ptr: tl.tensor, total_ptr: tl.tensor, y_ptr: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr
) -> None:
    row = tl.program_id(0).to(tl.int64)
    total = tl.load(total_ptr + row)
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        numerator = tl.load(numerator_ptr + row * cols + col, mask=col < cols)
        tl.store(y_ptr + row * cols + col, numerator / total, mask=col < cols)


def softmax_unfused(x: AnyArray, *, BLOCK: int = 1024, num_warps: int = 4) -> AnyArray:
    """Softmax as an array library runs it, a launch for each step: four reads and two writes of each element."""
    check_knobs(num_warps, BLOCK)
    rows, y = rows_of(x, "softmax_unfused", DTYPES), Output("y", x)
    if not rows.is_empty:
        largest = Output("largest", x, (rows.count,), "float32").argument
        numerator = Output("numerator", x, dtype="float32").argument
        total = Output("total", x, (rows.count,), "float32").argument

        grid, settings = (rows.count,), {"BLOCK": BLOCK, "num_warps": num_warps}
        launch(row_max_kernel, grid, rows.array, largest, rows.length, **settings)
        launch(exp_kernel, grid, rows.array, largest, numerator, rows.length, **settings)
        launch(row_sum_kernel, grid, numerator, total, rows.length, **settings)
        launch(divide_kernel, grid, numerator, total, y.argument, rows.length, **settings)
    return cast(AnyArray, y.result())


@triton.jit
def fused_softmax_kernel(x_ptr: tl.tensor, y_ptr: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    row = tl.program_id(0).to(tl.int64)
    col = tl.arange(0, BLOCK)

    x = tl.load(x_ptr + row * cols + col, mask=col < cols, other=-float("inf")).to(tl.float32)
    numerator = tl.exp(x - tl.max(x, axis=0))
    y = numerator / tl.sum(numerator, axis=0)
    tl.store(y_ptr + row * cols + col, y, mask=col < cols)


def softmax_fused(x: AnyArray, *, num_warps: int = 8) -> AnyArray:
    """Softmax in one launch, with a whole row in each program's registers: one read and one write."""
    check_knobs(num_warps)
    rows, y = rows_of(x, "softmax_fused", DTYPES), Output("y", x)
    if rows.length > LONGEST_FUSED:
        raise WorkbenchError(
            f"softmax_fused holds a row in registers, which have room for {LONGEST_FUSED:,} elements, and x has "
            f"{rows.length:,}. Use softmax_online or softmax."
        )

    if not rows.is_empty:
        block = triton.next_power_of_2(rows.length)
        launch(
            fused_softmax_kernel, (rows.count,), rows.array, y.argument, rows.length, BLOCK=block, num_warps=num_warps
        )
    return cast(AnyArray, y.result())


@triton.jit
def online_softmax_kernel(x_ptr: tl.tensor, y_ptr: tl.tensor, cols: tl.tensor, BLOCK: tl.constexpr) -> None:
    row = tl.program_id(0).to(tl.int64)

    # The sum needs the maximum, which is not known yet. So use the largest so far, and rescale when it grows.
    largest, total = -float("inf"), 0.0
    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + row * cols + col, mask=col < cols, other=-float("inf")).to(tl.float32)
        new_largest = tl.maximum(largest, tl.max(x, axis=0))
        shift = tl.where(new_largest == -float("inf"), 0.0, new_largest)  # -inf minus -inf would be NaN
        total = total * tl.exp(largest - shift) + tl.sum(tl.exp(x - shift), axis=0)
        largest = new_largest

    for start in range(0, cols, BLOCK):
        col = start + tl.arange(0, BLOCK)
        x = tl.load(x_ptr + row * cols + col, mask=col < cols).to(tl.float32)
        tl.store(y_ptr + row * cols + col, tl.exp(x - largest) / total, mask=col < cols)


def softmax_online(x: AnyArray, *, BLOCK: int = 4096, num_warps: int = 8) -> AnyArray:
    """Softmax of rows of any length, with the maximum and the sum found in one pass: two reads and one write."""
    check_knobs(num_warps, BLOCK)
    rows, y = rows_of(x, "softmax_online", DTYPES), Output("y", x)
    if not rows.is_empty:
        launch(
            online_softmax_kernel, (rows.count,), rows.array, y.argument, rows.length, BLOCK=BLOCK, num_warps=num_warps
        )
    return cast(AnyArray, y.result())
