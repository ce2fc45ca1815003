"""The FFT as two matrix products, for the tensor cores.

Fold a row of N = A × B points into a matrix. Transform its columns, which is a product with the A × A matrix of
the DFT; multiply element (k, j) by exp(-2 pi i k j / N); transpose; and transform the columns again. That takes
A + B multiplications a point where butterflies take log2(N), and relies on the tensor cores to make up for it.
"""

from functools import cache
from typing import Any

import numpy as np
import triton
import triton.language as tl
from triton.language.extra import libdevice

from workbench.errors import WorkbenchError
from workbench.kernels.fourier_complex import load_complex, minus, multiply, store_complex
from workbench.kernels.fourier_plans import checked_warps, constant, rows_and_length, signal, unit_roots
from workbench.kernels.vendors import is_amd
from workbench.runtime.arrays import Array
from workbench.runtime.outputs import Output, as_pairs
from workbench.runtime.running import launch

SHORTEST, LONGEST = 16 * 16, 64 * 64
"""`tl.dot` needs sides of 16, and at 64 the matrices already spill a little."""
PRECISIONS = ("tf32", "tf32x3", "ieee")


@triton.jit
def fft_dot_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    dft_a_ptr: tl.tensor,
    twiddle_ptr: tl.tensor,
    dft_b_ptr: tl.tensor,
    A: tl.constexpr,
    B: tl.constexpr,
    PRECISION: tl.constexpr,
) -> None:
    start = 2 * A * B * tl.program_id(0).to(tl.int64)
    real, imag = load_matrix(x_ptr + start, A, B)

    dft_real, dft_imag = load_matrix(dft_a_ptr, A, A)
    real, imag = complex_dot(dft_real, dft_imag, real, imag, PRECISION)
    w_real, w_imag = load_matrix(twiddle_ptr, A, B)
    real, imag = multiply(w_real, w_imag, real, imag)

    dft_real, dft_imag = load_matrix(dft_b_ptr, B, B)
    real, imag = complex_dot(dft_real, dft_imag, real.trans(), imag.trans(), PRECISION)

    store_complex(y_ptr + start, tl.arange(0, A * B), real.reshape(A * B), imag.reshape(A * B))


@triton.jit
def load_matrix(ptr: tl.tensor, ROWS: tl.constexpr, COLS: tl.constexpr) -> tl.tuple:
    real, imag = load_complex(ptr, tl.arange(0, ROWS * COLS))
    return real.reshape(ROWS, COLS), imag.reshape(ROWS, COLS)


@triton.jit
def complex_dot(
    a_real: tl.tensor, a_imag: tl.tensor, b_real: tl.tensor, b_imag: tl.tensor, PRECISION: tl.constexpr
) -> tl.tuple:
    # AMD's way to come close to float32 is to split each factor in three bfloat16, and take six products.
    SPLIT: tl.constexpr = "bf16x6" if PRECISION == "tf32x3" and is_amd(libdevice) else PRECISION

    real = tl.dot(a_real, b_real, input_precision=SPLIT)
    real = tl.dot(minus(a_imag), b_imag, real, input_precision=SPLIT)
    imag = tl.dot(a_real, b_imag, input_precision=SPLIT)
    imag = tl.dot(a_imag, b_real, imag, input_precision=SPLIT)
    return real, imag


def fft_dot(x: Any, *, precision: str = "tf32x3", num_warps: int | None = None) -> Any:
    """`fft` of complex64 rows of 256 to 4096 points, by matrix products.

    A tensor core keeps 10 bits of each factor's mantissa. "tf32" accepts that; "tf32x3" splits each factor in two
    and takes three products, which comes close to float32; "ieee" uses no tensor core. The interpreter computes
    all three in float32, so only a GPU shows the difference. AMD has no "tf32x3", and gets "bf16x6" for it.
    """
    source = signal("fft_dot", "x", x, ("complex64",))
    rows, length = rows_and_length("fft_dot", source.shape, SHORTEST, LONGEST)
    if precision not in PRECISIONS:
        raise WorkbenchError(f"precision must be one of {', '.join(PRECISIONS)}, and is {precision!r}.")

    b = 2 ** ((length.bit_length() - 1) // 2)
    a = length // b
    matrices = (_roots(a, a, a), _roots(a, b, length), _roots(b, b, b))
    num_warps = checked_warps(num_warps, default=b // 16)  # a warp takes 16 rows; more would repeat one another's work
    settings = {"A": a, "B": b, "PRECISION": precision, "num_warps": num_warps}

    y = Output("y", x)
    launch(fft_dot_kernel, (rows,), as_pairs(source), y.argument, *matrices, **settings)
    return y.result()


@cache
def _roots(rows: int, cols: int, period: int) -> Array:
    """The matrix of exp(-2 pi i row col / period)."""
    return constant("roots", unit_roots(np.outer(range(rows), range(cols)) % period / period))
