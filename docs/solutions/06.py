import triton
import triton.language as tl
from triton.language.extra import libdevice

widening_pass = "tritongpu-coalesce"


@triton.jit
def softplus(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets, offsets < n)
    y = tl.maximum(x, 0.0) + libdevice.log1p(tl.exp(-tl.abs(x)))
    tl.store(y_ptr + offsets, y, offsets < n)


@triton.jit
def swap_halves(x_ptr, y_ptr, HALF: tl.constexpr):
    offsets = tl.program_id(0) * 2 * HALF + tl.arange(0, HALF)
    first = tl.load(x_ptr + offsets)
    second = tl.load(x_ptr + offsets + HALF)
    tl.store(y_ptr + offsets, -second)
    tl.store(y_ptr + offsets + HALF, first)
