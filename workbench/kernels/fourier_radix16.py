"""The tuned FFT of complex rows: one read, one write, and 16 or 32 points in each thread's registers."""

from typing import Any

import triton
import triton.language as tl

from workbench.kernels.fourier_complex import load_complex, store_complex
from workbench.kernels.fourier_passes import places, transform
from workbench.kernels.fourier_plans import rows_and_length, signal, tile_for, twiddle_table
from workbench.runtime.outputs import Output, as_pairs
from workbench.runtime.running import launch


@triton.jit
def fft_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    table_ptr: tl.tensor,
    rows: tl.tensor,
    N: tl.constexpr,
    RADIX: tl.constexpr,
    ROWS: tl.constexpr,
    RAGGED: tl.constexpr,
    REAL: tl.constexpr,
    INVERSE: tl.constexpr,
) -> None:
    row, column = places(tl.arange(0, ROWS * N), N, RADIX, ROWS)
    row += tl.program_id(0).to(tl.int64) * ROWS
    inside = row < rows if RAGGED else None

    if REAL:
        real = tl.load(x_ptr + row * N + column, mask=inside)
        imag = tl.zeros_like(real)
    else:
        real, imag = load_complex(x_ptr + 2 * row * N, column, inside)

    if INVERSE:
        # Swapping the two parts before and after a transform reverses it, and costs nothing.
        imag, real = transform(imag * (1 / N), real * (1 / N), table_ptr, N, RADIX)
    else:
        real, imag = transform(real, imag, table_ptr, N, RADIX)
    store_complex(y_ptr + 2 * row * N, column, real, imag, inside)


def fft(x: Any, *, radix: int | None = None, num_warps: int | None = None) -> Any:
    """The discrete Fourier transform of each row, as `numpy.fft.fft`.

    `x` is complex64 or float32, and its rows' length is a power of two up to 16384. `radix` is the number of points
    that a thread takes through a pass, from 2 to 32.
    """
    return _transformed("fft", x, radix, num_warps)


def ifft(x: Any, *, radix: int | None = None, num_warps: int | None = None) -> Any:
    """The inverse of `fft`, with the factor of 1 / length."""
    return _transformed("ifft", x, radix, num_warps)


def fft_radix16(x: Any, *, num_warps: int | None = None) -> Any:
    """`fft` with 16 points a thread at every length, so that the threads exchange after each four stages."""
    return _transformed("fft_radix16", x, 16, num_warps)


def _transformed(operation: str, x: Any, radix: int | None, num_warps: int | None) -> Any:
    source = signal(operation, "x", x, ("complex64", "float32"))
    rows, length = rows_and_length(operation, source.shape)
    tile = tile_for(length, radix, num_warps)

    y = Output("y", x, dtype="complex64")
    settings = tile.settings(rows) | {"REAL": source.dtype == "float32", "INVERSE": operation == "ifft"}
    launch(fft_kernel, (tile.count(rows),), as_pairs(source), y.argument, twiddle_table(length), rows, **settings)
    return y.result()
