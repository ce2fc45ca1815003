"""Complex numbers in a kernel: pairs of floats in memory, and two tensors in registers."""

import triton
import triton.language as tl


@triton.jit
def load_complex(ptr: tl.tensor, index: tl.tensor, mask: tl.tensor = None) -> tl.tuple:
    """Loading each pair along a last axis makes it one 64-bit access by one thread."""
    if mask is not None:
        mask = mask.expand_dims(-1)
    return tl.load((ptr + 2 * index).expand_dims(-1) + tl.arange(0, 2), mask=mask).split()


@triton.jit
def store_complex(ptr: tl.tensor, index: tl.tensor, real: tl.tensor, imag: tl.tensor, mask: tl.tensor = None) -> None:
    if mask is not None:
        mask = mask.expand_dims(-1)
    tl.store((ptr + 2 * index).expand_dims(-1) + tl.arange(0, 2), tl.join(real, imag), mask=mask)


@triton.jit
def multiply(a_real: tl.tensor, a_imag: tl.tensor, b_real: tl.tensor, b_imag: tl.tensor) -> tl.tuple:
    return tl.fma(a_real, b_real, minus(a_imag * b_imag)), tl.fma(a_real, b_imag, a_imag * b_real)


@triton.jit
def multiply_add(
    a_real: tl.tensor, a_imag: tl.tensor, b_real: tl.tensor, b_imag: tl.tensor, c_real: tl.tensor, c_imag: tl.tensor
) -> tl.tuple:
    """a b + c, in four instructions."""
    real = tl.fma(a_real, b_real, tl.fma(minus(a_imag), b_imag, c_real))
    return real, tl.fma(a_real, b_imag, tl.fma(a_imag, b_real, c_imag))


@triton.jit
def minus(x: tl.tensor) -> tl.tensor:
    """This folds into the instruction that uses it. On Triton 3.6, `-x` is 0 - x, which costs one of its own."""
    return x * -1.0
