"""Kernels that only read, or only write. Both take a vector whose length is a multiple of the block."""

from typing import Any

import triton
import triton.language as tl

from workbench.runtime.outputs import Output
from workbench.runtime.running import launch


@triton.jit  # type: ignore[untyped-decorator]
def read_kernel(x_ptr: tl.tensor, sums_ptr: tl.tensor, BLOCK: tl.constexpr) -> None:
    x = tl.load(x_ptr + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK))
    tl.store(sums_ptr + tl.program_id(0), tl.sum(x))


@triton.jit  # type: ignore[untyped-decorator]
def write_kernel(y_ptr: tl.tensor, BLOCK: tl.constexpr) -> None:
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y_ptr + offsets, offsets)  # not zeros, which can move faster than real data


def read(x: Any, block: int) -> Any:
    sums = Output("sums", x, shape=(x.size // block,))
    launch(read_kernel, (x.size // block,), x, sums.argument, BLOCK=block, num_warps=8)
    return sums.result()


def write(model: Any, block: int) -> Any:
    y = Output("y", model, dtype="int32")
    launch(write_kernel, (model.size // block,), y.argument, BLOCK=block, num_warps=8)
    return y.result()
