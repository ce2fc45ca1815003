import triton
import triton.language as tl

# 256 threads × 4 elements cover 1024. Element 1030 is 6 into the second round, which fills registers 4 to 7.
softmax_owner = (1, 6)

# 4096 / 128 threads = 32 elements a thread, and 128 bits hold 8.
half_loads = 4


@triton.jit
def scaled_add(x_ptr, y_ptr, out_ptr, a, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    x = tl.load(x_ptr + offsets, mask)
    y = tl.load(y_ptr + offsets, mask)
    tl.store(out_ptr + offsets, a * x + y, mask)
