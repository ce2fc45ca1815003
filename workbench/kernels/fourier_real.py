"""The FFT of real rows, for half the work.

A real row of 2 N points is read as N complex ones, z = even + i odd, and transformed. With ~Z[k] for the conjugate
of Z[N - k], the spectra of the even and the odd points are (Z + ~Z) / 2 and (Z - ~Z) / 2i. One last radix-2 stage
joins them. Pairing two rows would be simpler, but then a NaN or a huge value in one would spoil the other.
"""

from typing import Any

import triton
import triton.language as tl

from workbench.errors import WorkbenchError
from workbench.kernels.fourier_complex import load_complex, multiply_add, store_complex
from workbench.kernels.fourier_passes import mirrored, places, transform
from workbench.kernels.fourier_plans import LONGEST, rows_and_length, signal, tile_for, twiddle_table
from workbench.kernels.fourier_radix16 import fft
from workbench.runtime.outputs import Output, as_pairs
from workbench.runtime.running import launch


@triton.jit
def rfft_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    table_ptr: tl.tensor,
    rows: tl.tensor,
    N: tl.constexpr,
    RADIX: tl.constexpr,
    ROWS: tl.constexpr,
    RAGGED: tl.constexpr,
) -> None:
    row, k = places(tl.arange(0, ROWS * N), N, RADIX, ROWS)
    row += tl.program_id(0).to(tl.int64) * ROWS
    inside = row < rows if RAGGED else None

    real, imag = load_complex(x_ptr + 2 * row * N, k, inside)
    real, imag = transform(real * 0.5, imag * 0.5, table_ptr, N, RADIX)
    far_real, far_imag = mirrored(real, imag, N, RADIX)
    even_real, even_imag = real + far_real, imag - far_imag
    odd_real, odd_imag = imag + far_imag, far_real - real

    y_ptr += 2 * row * (N + 1)
    w_real, w_imag = load_complex(table_ptr, N + k)
    real, imag = multiply_add(w_real, w_imag, odd_real, odd_imag, even_real, even_imag)
    store_complex(y_ptr, k, real, imag, inside)

    # The highest frequency is the other half of butterfly 0.
    is_first = (k == 0) & inside if RAGGED else k == 0
    store_complex(y_ptr, N + k, even_real - odd_real, tl.zeros_like(real), is_first)


@triton.jit
def irfft_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    table_ptr: tl.tensor,
    rows: tl.tensor,
    N: tl.constexpr,
    RADIX: tl.constexpr,
    ROWS: tl.constexpr,
    RAGGED: tl.constexpr,
) -> None:
    row, k = places(tl.arange(0, ROWS * N), N, RADIX, ROWS)
    row += tl.program_id(0).to(tl.int64) * ROWS
    inside = row < rows if RAGGED else None

    # The mirror image needs no exchange here: it is a second load, of what is in the cache already.
    x_ptr += 2 * row * (N + 1)
    real, imag = load_complex(x_ptr, k, inside)
    far_real, far_imag = load_complex(x_ptr, N - k, inside)
    imag, far_imag = tl.where(k == 0, 0.0, imag), tl.where(k == 0, 0.0, far_imag)

    # Z = even + i odd, where odd is (X - ~X) / w. The factor i / w is w with its two parts swapped.
    w_real, w_imag = load_complex(table_ptr, N + k)
    real, imag = multiply_add(w_imag, w_real, real - far_real, imag + far_imag, real + far_real, imag - far_imag)
    imag, real = transform(imag * (0.5 / N), real * (0.5 / N), table_ptr, N, RADIX)
    store_complex(y_ptr + 2 * row * N, k, real, imag, inside)


def rfft(x: Any, *, radix: int | None = None, num_warps: int | None = None) -> Any:
    """The first length / 2 + 1 frequencies of each float32 row, as `numpy.fft.rfft`."""
    source = signal("rfft", "x", x, ("float32",))
    rows, length = rows_and_length("rfft", source.shape)
    if length == 1:
        return fft(x)

    tile = tile_for(length // 2, radix, num_warps)
    y = Output("y", x, (*source.shape[:-1], length // 2 + 1), "complex64")
    launch(rfft_kernel, (tile.count(rows),), source, y.argument, twiddle_table(length), rows, **tile.settings(rows))
    return y.result()


def irfft(x: Any, *, radix: int | None = None, num_warps: int | None = None) -> Any:
    """The inverse of `rfft`: m frequencies give 2 (m - 1) floats. The first and last imaginary parts are ignored."""
    source = signal("irfft", "x", x, ("complex64",))
    frequencies = source.shape[-1]
    shape = (*source.shape[:-1], 2 * (frequencies - 1))
    try:
        rows, length = rows_and_length("irfft", shape)
    except WorkbenchError:
        raise WorkbenchError(
            f"irfft takes rows of a power of two plus one frequencies, from 2 to {LONGEST // 2 + 1}, as rfft gives, "
            f"and these have {frequencies}. Use jax.numpy.fft."
        ) from None

    tile = tile_for(length // 2, radix, num_warps)
    y = Output("y", x, shape, "float32")
    arguments = (as_pairs(source), y.argument, twiddle_table(length), rows)
    launch(irfft_kernel, (tile.count(rows),), *arguments, **tile.settings(rows))
    return y.result()
