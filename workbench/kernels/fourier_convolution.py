"""Circular convolution of real rows with one real filter: transform, multiply and transform back, in registers.

A library makes three trips to memory and back for this, and the FFT's own speed is that of memory. Fusing them
leaves one trip.

As in `rfft`, a row of 2 N floats is read as N complex points, whose transform is Z. The steps that would unpack Z,
multiply by the filter's spectrum and pack the product again are all linear, so together they come to two complex
weights for each frequency: Y[k] = near[k] Z[k] + far[k] conj(Z[N - k]).

The kernels take the table of twiddle factors twice. If the compiler could see that both transforms read the same
one, it would keep the factors from the first to the second, in some forty more registers a thread.
"""

from typing import Any

import triton
import triton.language as tl

from workbench.errors import WorkbenchError
from workbench.kernels.fourier_complex import load_complex, minus, multiply, multiply_add, store_complex
from workbench.kernels.fourier_passes import mirrored, places, transform
from workbench.kernels.fourier_plans import rows_and_length, signal, tile_for, twiddle_table
from workbench.runtime.arrays import Array
from workbench.runtime.outputs import Output
from workbench.runtime.running import launch

LARGEST_RADIX = 16
"""A thread holds each of its points, the mirror image and two weights, and 32 of those would not fit."""
LONGEST_IN_ONE_KERNEL = 4096
"""For a longer row the weights would crowd a second program off the multiprocessor, and then spill."""
MOST_TILES_EACH, FEWEST_PROGRAMS = 8, 1024
"""A program takes several tiles only once there are enough programs to fill a large GPU."""


@triton.jit
def filter_weights(
    h_ptr: tl.tensor, taps: tl.tensor, table_ptr: tl.tensor, k: tl.tensor, N: tl.constexpr, RADIX: tl.constexpr
) -> tl.tuple:
    """With G for the filter's own Z and w for exp(-i pi k / N): far = Re(w) w (G - ~G) / 2, and near = G - far."""
    index = 2 * k[:, None] + tl.arange(0, 2)
    h = tl.load(h_ptr + index, mask=index < taps, other=0.0) * (1 / N)  # the inverse transform's factor
    real, imag = h.split()
    real, imag = transform(real, imag, table_ptr, N, RADIX)
    mirror_real, mirror_imag = mirrored(real, imag, N, RADIX)

    w_real, w_imag = load_complex(table_ptr, N + k)
    scale = 0.5 * w_real
    far_real, far_imag = multiply(scale * w_real, scale * w_imag, real - mirror_real, imag + mirror_imag)
    return real - far_real, imag - far_imag, far_real, far_imag


@triton.jit
def weighted(real: tl.tensor, imag: tl.tensor, weights: tl.tuple, N: tl.constexpr, RADIX: tl.constexpr) -> tl.tuple:
    near_real, near_imag, far_real, far_imag = weights
    mirror_real, mirror_imag = mirrored(real, imag, N, RADIX)
    real, imag = multiply(near_real, near_imag, real, imag)
    return multiply_add(far_real, far_imag, mirror_real, minus(mirror_imag), real, imag)


@triton.jit
def fft_conv_kernel(
    x_ptr: tl.tensor,
    h_ptr: tl.tensor,
    y_ptr: tl.tensor,
    table_ptr: tl.tensor,
    same_table_ptr: tl.tensor,
    rows: tl.tensor,
    taps: tl.tensor,
    tiles: tl.tensor,
    N: tl.constexpr,
    RADIX: tl.constexpr,
    ROWS: tl.constexpr,
    RAGGED: tl.constexpr,
) -> None:
    row_in_tile, k = places(tl.arange(0, ROWS * N), N, RADIX, ROWS)
    weights = filter_weights(h_ptr, taps, table_ptr, k, N, RADIX)

    # The weights stay in registers for several tiles, so that the filter's transform is a small part of the work.
    for tile in tl.range(tl.program_id(0), tiles, tl.num_programs(0), num_stages=1):
        row = tl.cast(tile, tl.int64) * ROWS + row_in_tile
        inside = row < rows if RAGGED else None

        real, imag = load_complex(x_ptr + 2 * row * N, k, inside)

        # There and back are two trips of a loop, since the time to compile grows much faster than the code does.
        for trip in tl.range(2, num_stages=1):
            real, imag = transform(real, imag, table_ptr if trip == 0 else same_table_ptr, N, RADIX)
            if trip == 0:
                real, imag = weighted(real, imag, weights, N, RADIX)
            real, imag = imag, real  # a swap before a transform and another after it make it the inverse

        store_complex(y_ptr + 2 * row * N, k, real, imag, inside)


@triton.jit
def weights_kernel(
    h_ptr: tl.tensor,
    weights_ptr: tl.tensor,
    table_ptr: tl.tensor,
    taps: tl.tensor,
    N: tl.constexpr,
    RADIX: tl.constexpr,
) -> None:
    k = tl.arange(0, N)
    near_real, near_imag, far_real, far_imag = filter_weights(h_ptr, taps, table_ptr, k, N, RADIX)
    store_complex(weights_ptr, k, near_real, near_imag)
    store_complex(weights_ptr, N + k, far_real, far_imag)


@triton.jit
def prepared_conv_kernel(
    x_ptr: tl.tensor,
    weights_ptr: tl.tensor,
    y_ptr: tl.tensor,
    table_ptr: tl.tensor,
    same_table_ptr: tl.tensor,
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
    real, imag = transform(real, imag, table_ptr, N, RADIX)
    near_real, near_imag = load_complex(weights_ptr, k)
    far_real, far_imag = load_complex(weights_ptr, N + k)
    real, imag = weighted(real, imag, (near_real, near_imag, far_real, far_imag), N, RADIX)
    imag, real = transform(imag, real, same_table_ptr, N, RADIX)
    store_complex(y_ptr + 2 * row * N, k, real, imag, inside)


def fft_conv(
    x: Any, h: Any, *, radix: int | None = None, num_warps: int | None = None, tiles_each: int | None = None
) -> Any:
    """The circular convolution of each float32 row of `x` with the filter `h`: y[i] = sum of h[j] x[i - j].

    The rows' length is a power of two up to 16384. `h` has one axis, and if it is shorter than a row the rest is
    zeros. Rows of up to 4096 take one kernel, in which each program does `tiles_each` tiles; longer ones go to
    `fft_conv_prepared`.
    """
    source, taps, rows, length = convolution_inputs("fft_conv", x, h)
    if tiles_each is not None and (not isinstance(tiles_each, int) or tiles_each < 1):
        raise WorkbenchError(f"tiles_each must be a positive integer, and is {tiles_each!r}.")
    if length > LONGEST_IN_ONE_KERNEL:
        return fft_conv_prepared(x, h, radix=radix, num_warps=num_warps)

    tile = tile_for(length // 2, radix, num_warps, LARGEST_RADIX)
    tiles = tile.count(rows)
    programs = triton.cdiv(tiles, tiles_each or min(max(tiles // FEWEST_PROGRAMS, 1), MOST_TILES_EACH))

    y, table = Output("y", x), twiddle_table(length)
    arguments = (source, taps, y.argument, table, table, rows, taps.shape[0], tiles)
    launch(fft_conv_kernel, (programs,), *arguments, **tile.settings(rows))
    return y.result()


def fft_conv_prepared(x: Any, h: Any, *, radix: int | None = None, num_warps: int | None = None) -> Any:
    """`fft_conv` with the filter's weights worked out by a launch of one program, and read from the cache after."""
    source, taps, rows, length = convolution_inputs("fft_conv_prepared", x, h)
    tile = tile_for(length // 2, radix, num_warps, LARGEST_RADIX)
    weights, table = Output("weights", x, (2, tile.length), "complex64"), twiddle_table(length)
    one_row = {"N": tile.length, "RADIX": tile.radix, "num_warps": max(tile.num_warps // tile.rows, 1)}
    launch(weights_kernel, (1,), taps, weights.argument, table, taps.shape[0], **one_row)

    y = Output("y", x)
    arguments = (source, weights.argument, y.argument, table, table, rows)
    launch(prepared_conv_kernel, (tile.count(rows),), *arguments, **tile.settings(rows))
    return y.result()


def convolution_inputs(operation: str, x: Any, h: Any) -> tuple[Array, Array, int, int]:
    """Both arrays, checked, and the number and length of the rows."""
    source, taps = signal(operation, "x", x, ("float32",)), signal(operation, "h", h, ("float32",))
    rows, length = rows_and_length(operation, source.shape, shortest=2)
    if len(taps.shape) != 1 or not 1 <= taps.shape[0] <= length:
        raise WorkbenchError(
            f"h must be one filter for all the rows, with one axis of 1 to {length} taps, and has shape {taps.shape}."
        )
    return source, taps, rows, length
