"""Convolution as a library does it, in separate kernels: the baseline that `fft_conv` improves on."""

from typing import Any

import triton
import triton.language as tl

from workbench.errors import WorkbenchError
from workbench.kernels.fourier_complex import load_complex, multiply, store_complex
from workbench.kernels.fourier_convolution import convolution_inputs
from workbench.kernels.fourier_real import irfft, rfft
from workbench.runtime.outputs import Output, as_pairs, dense_input
from workbench.runtime.running import launch

POINTS = 1024
"""For each program of the product."""


@triton.jit
def spectrum_product_kernel(
    x_ptr: tl.tensor, h_ptr: tl.tensor, y_ptr: tl.tensor, count: tl.tensor, COLS: tl.constexpr, BLOCK: tl.constexpr
) -> None:
    start, offsets = tl.program_id(0).to(tl.int64) * BLOCK, tl.arange(0, BLOCK)
    inside = offsets < count - start

    real, imag = load_complex(x_ptr + 2 * start, offsets, inside)
    h_real, h_imag = load_complex(h_ptr, ((start % COLS).to(tl.int32) + offsets) % COLS)
    real, imag = multiply(real, imag, h_real, h_imag)
    store_complex(y_ptr + 2 * start, offsets, real, imag, inside)


def fft_conv_unfused(x: Any, h: Any) -> Any:
    """`irfft(rfft(x) * rfft(h))` in four launches, three of which carry every row to memory and back."""
    _, taps, rows, length = convolution_inputs("fft_conv_unfused", x, h)
    if taps.shape != (length,):
        raise WorkbenchError(f"fft_conv_unfused needs h as long as a row. Pad it with zeros to {length}.")

    spectra = rfft(x)
    factors = [as_pairs(dense_input("spectrum", each, allow_complex=True)) for each in (spectra, rfft(h))]
    product, cols = Output("product", spectra), length // 2 + 1
    grid = (triton.cdiv(rows * cols, POINTS),)
    launch(spectrum_product_kernel, grid, *factors, product.argument, rows * cols, COLS=cols, BLOCK=POINTS)
    return irfft(product.result())
