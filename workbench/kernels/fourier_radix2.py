"""The radix-2 FFT, first with a launch for each stage and then fused.

A stage turns transforms of length `done` into transforms of twice that. It takes point i from each half of the row,
a and b, and a twiddle factor w = exp(-i pi k / done) with k = i % done, and gives a + w b and a - w b. Writing
those in alternate runs of `done` (Stockham's ordering) leaves the result in natural order, with no bit reversal.
"""

from typing import Any

import triton
import triton.language as tl

from workbench.kernels.fourier_complex import load_complex, multiply, store_complex
from workbench.kernels.fourier_passes import halves, woven
from workbench.kernels.fourier_plans import checked_warps, rows_and_length, signal, twiddle_table
from workbench.runtime.outputs import Output, as_pairs
from workbench.runtime.running import launch

BUTTERFLIES = 1024
"""For each program of one stage."""


@triton.jit(do_not_specialize=["done"])
def fft_stage_kernel(
    x_ptr: tl.tensor,
    y_ptr: tl.tensor,
    table_ptr: tl.tensor,
    count: tl.tensor,
    done: tl.tensor,
    N: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    butterfly = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    inside = butterfly < count
    start, i = butterfly // (N // 2) * N, butterfly % (N // 2)
    k = i & (done - 1)

    a_real, a_imag = load_complex(x_ptr, start + i, inside)
    b_real, b_imag = load_complex(x_ptr, start + i + N // 2, inside)
    w_real, w_imag = load_complex(table_ptr, done + k)
    b_real, b_imag = multiply(w_real, w_imag, b_real, b_imag)

    store_complex(y_ptr, start + 2 * i - k, a_real + b_real, a_imag + b_imag, inside)
    store_complex(y_ptr, start + 2 * i - k + done, a_real - b_real, a_imag - b_imag, inside)


@triton.jit
def fft_radix2_kernel(x_ptr: tl.tensor, y_ptr: tl.tensor, table_ptr: tl.tensor, N: tl.constexpr) -> None:
    start = 2 * N * tl.program_id(0).to(tl.int64)
    real, imag = load_complex(x_ptr + start, tl.arange(0, N))

    for stage in tl.static_range(N.bit_length() - 1):
        a_real, b_real = halves(real)
        a_imag, b_imag = halves(imag)
        w_real, w_imag = load_complex(table_ptr, 2**stage + tl.arange(0, N // 2) % 2**stage)
        b_real, b_imag = multiply(w_real, w_imag, b_real, b_imag)

        # Weaving sends most points to another thread, so nearly every stage pays for a change of layout.
        real = woven(a_real + b_real, a_real - b_real, 2**stage)
        imag = woven(a_imag + b_imag, a_imag - b_imag, 2**stage)

    store_complex(y_ptr + start, tl.arange(0, N), real, imag)


def fft_naive(x: Any) -> Any:
    """`fft` of complex64 rows with one launch for each stage, so that the rows cross memory log2(length) times."""
    source = signal("fft_naive", "x", x, ("complex64",))
    rows, length = rows_and_length("fft_naive", source.shape, shortest=2)
    count, stages = rows * length // 2, length.bit_length() - 1

    grid, settings = (triton.cdiv(count, BUTTERFLIES),), {"N": length, "BLOCK": BUTTERFLIES}
    buffers, current = (Output("y", x), Output("y", x)), as_pairs(source)
    for stage in range(stages):
        following = buffers[stage % 2].argument
        launch(fft_stage_kernel, grid, current, following, twiddle_table(length), count, 2**stage, **settings)
        current = following
    return buffers[(stages - 1) % 2].result()


def fft_radix2(x: Any, *, num_warps: int | None = None) -> Any:
    """`fft` of complex64 rows with every stage in one kernel. It reads and writes memory once."""
    source = signal("fft_radix2", "x", x, ("complex64",))
    rows, length = rows_and_length("fft_radix2", source.shape, shortest=2)
    num_warps = checked_warps(num_warps, default=min(max(length // 512, 1), 16))

    y = Output("y", x)
    launch(
        fft_radix2_kernel, (rows,), as_pairs(source), y.argument, twiddle_table(length), N=length, num_warps=num_warps
    )
    return y.result()
