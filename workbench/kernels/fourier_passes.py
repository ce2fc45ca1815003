"""The FFT of a tile of rows, in registers.

It is the radix-2 algorithm with its points so placed that several stages in a row need no other thread. A tile is
one flat tensor, in the order (register, row, thread):

    N = 256, RADIX = 16       thread t of a row holds points t, t + 16, t + 32, ..., t + 240

Triton spreads a flat tensor's low index bits over lanes and warps, and keeps its high bits in registers. A stage
pairs the two halves of the tile, so it works on the highest bit, and moves no data. After log2(RADIX) stages, which
make one pass, the threads exchange points through shared memory. That is Stockham's ordering: the result comes out
in natural order, placed as the input was, and neighbouring lanes touch neighbouring addresses at both ends.

`DONE` is the length of the transforms that earlier passes have finished.
"""

import triton
import triton.language as tl

from workbench.kernels.fourier_complex import load_complex, minus, multiply_add


@triton.jit
def places(index: tl.tensor, N: tl.constexpr, RADIX: tl.constexpr, ROWS: tl.constexpr) -> tl.tuple:
    """The row and the column of the point at each index of a tile."""
    THREADS: tl.constexpr = N // RADIX
    return index // THREADS % ROWS, index // (ROWS * THREADS) * THREADS + index % THREADS


@triton.jit
def transform(
    real: tl.tensor, imag: tl.tensor, table_ptr: tl.tensor, N: tl.constexpr, RADIX: tl.constexpr, DONE: tl.constexpr = 1
) -> tl.tuple:
    """One pass, and then the rest. The last takes fewer points at a time if N is not a power of `RADIX`."""
    POINTS: tl.constexpr = min(RADIX, N // DONE)
    GROUPS: tl.constexpr = real.numel // POINTS

    for stage in tl.static_range(POINTS.bit_length() - 1):
        a_real, b_real = halves(real)
        a_imag, b_imag = halves(imag)
        if DONE == 1 and stage == 0:  # every twiddle factor is 1
            sum_real, sum_imag = a_real + b_real, a_imag + b_imag
        else:
            w_real, w_imag = twiddles(table_ptr, N, RADIX, real.numel // N, DONE, GROUPS, 2**stage)
            sum_real, sum_imag = multiply_add(w_real, w_imag, b_real, b_imag, a_real, a_imag)

        # a - w b is 2 a - (a + w b), so that a whole butterfly is six multiply-adds.
        real = woven(sum_real, tl.fma(a_real, 2.0, minus(sum_real)), GROUPS * 2**stage)
        imag = woven(sum_imag, tl.fma(a_imag, 2.0, minus(sum_imag)), GROUPS * 2**stage)

    if DONE * POINTS < N:
        real, imag = exchange(real, N, RADIX, DONE), exchange(imag, N, RADIX, DONE)
        real, imag = transform(real, imag, table_ptr, N, RADIX, DONE * RADIX)
    return real, imag


@triton.jit
def twiddles(
    table_ptr: tl.tensor,
    N: tl.constexpr,
    RADIX: tl.constexpr,
    ROWS: tl.constexpr,
    DONE: tl.constexpr,
    GROUPS: tl.constexpr,
    DISTINCT: tl.constexpr,
) -> tl.tuple:
    """The factor of each butterfly, at a stage where each group of points has `DISTINCT` different ones."""
    LOADED: tl.constexpr = max(DISTINCT // 2, 1)
    index = tl.arange(0, LOADED * GROUPS)
    _, column = places(index % GROUPS, N, RADIX, ROWS)
    real, imag = load_complex(table_ptr, DONE * (DISTINCT + index // GROUPS) + column % DONE)
    real, imag = repeated(real, ROWS * N // 2), repeated(imag, ROWS * N // 2)

    # The later half of them are -i times the earlier. Which half depends only on the register, so this costs nothing.
    is_loaded = tl.arange(0, ROWS * N // 2) // GROUPS % DISTINCT < LOADED
    return tl.where(is_loaded, real, imag), tl.where(is_loaded, imag, minus(real))


@triton.jit
def exchange(x: tl.tensor, N: tl.constexpr, RADIX: tl.constexpr, DONE: tl.constexpr) -> tl.tensor:
    """Put a pass's results in their Stockham order, and deal each row out to its threads again."""
    rows = x.reshape(RADIX, x.numel // RADIX // DONE, DONE).permute(1, 0, 2)
    return rows.reshape(x.numel // N, RADIX, N // RADIX).permute(1, 0, 2).reshape(x.numel)


@triton.jit
def mirrored(real: tl.tensor, imag: tl.tensor, N: tl.constexpr, RADIX: tl.constexpr) -> tl.tuple:
    """Point N - k of each row in the place of point k; point 0 stays. It is one more trip through shared memory."""
    THREADS: tl.constexpr = N // RADIX
    SIZE: tl.constexpr = real.numel
    index = tl.arange(0, SIZE)
    register, row, thread = index // (SIZE // RADIX), index // THREADS % (SIZE // N), index % THREADS

    # Thread t takes the registers of thread -t, last first. Thread 0 takes its own, from one further on.
    first_source = tl.where(thread == 0, RADIX, RADIX - 1) * (SIZE // RADIX) + row * THREADS + (-thread & (THREADS - 1))
    source = (first_source - register * (SIZE // RADIX)) & (SIZE - 1)

    # As one 64-bit integer, both parts make the trip together.
    low, high = real.to(tl.uint32, bitcast=True), imag.to(tl.uint32, bitcast=True)
    pairs = (low.to(tl.uint64) | high.to(tl.uint64) << 32).gather(source, 0)
    return pairs.to(tl.uint32).to(tl.float32, bitcast=True), (pairs >> 32).to(tl.uint32).to(tl.float32, bitcast=True)


@triton.jit
def halves(x: tl.tensor) -> tl.tuple:
    return x.reshape(2, x.numel // 2).permute(1, 0).split()


@triton.jit
def woven(a: tl.tensor, b: tl.tensor, RUN: tl.constexpr) -> tl.tensor:
    """A run of `a`, a run of `b`, the next run of `a`, and so on."""
    return tl.join(a, b).reshape(a.numel // RUN, RUN, 2).permute(0, 2, 1).reshape(2 * a.numel)


@triton.jit
def repeated(x: tl.tensor, SIZE: tl.constexpr) -> tl.tensor:
    return x[None, :].broadcast_to(SIZE // x.numel, x.numel).reshape(SIZE)
