"""A copy: one read and one write with nothing between, and so the speed limit for any kernel that does both."""

import math
from typing import cast

import triton
import triton.language as tl

from workbench.kernels.rows import AnyArray
from workbench.runtime.outputs import Output, dense_input
from workbench.runtime.running import launch


@triton.jit
def copy_kernel(x_ptr: tl.tensor, y_ptr: tl.tensor, count: tl.tensor, BLOCK: tl.constexpr) -> None:
    offsets = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    inside = offsets < count
    tl.store(y_ptr + offsets, tl.load(x_ptr + offsets, mask=inside), mask=inside)


def copy(x: AnyArray, *, BLOCK: int = 1024) -> AnyArray:
    """A new array with the elements of `x`."""
    source = dense_input("x", x)
    count = math.prod(source.shape)
    y = Output("y", x)
    launch(copy_kernel, (triton.cdiv(count, BLOCK),), source, y.argument, count, BLOCK=BLOCK)
    return cast(AnyArray, y.result())
