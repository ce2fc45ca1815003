import triton
import triton.language as tl

# As many winners survive as there are bins with at least one.
binned_recall = 64 * (1 - (1 - 1 / 64) ** 32) / 32


@triton.jit
def largest_few(x_ptr, values_ptr, n, K: tl.constexpr, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    cols = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + row * n + cols, cols < n, -float("inf"))
    for rank in range(K):
        tl.store(values_ptr + row * K + rank, tl.max(x, axis=0))
        x = tl.where(cols == tl.argmax(x, axis=0), -float("inf"), x)


@triton.jit
def ordered_keys(x_ptr, keys_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    bits = tl.load(x_ptr + offsets, offsets < n).to(tl.int32, bitcast=True)
    tl.store(keys_ptr + offsets, tl.where(bits < 0, bits ^ 0x7FFFFFFF, bits), offsets < n)
