import triton
import triton.language as tl


@triton.jit
def mix_round(a_ptr, b_ptr, new_a_ptr, new_b_ptr, R: tl.constexpr, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    a, b = tl.load(a_ptr + offsets), tl.load(b_ptr + offsets)
    a += b
    b = ((b << R) | (b >> (32 - R))) ^ a
    tl.store(new_a_ptr + offsets, a)
    tl.store(new_b_ptr + offsets, b)


@triton.jit
def unit_floats(bits_ptr, out_ptr, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    bits = tl.load(bits_ptr + offsets, offsets < n)
    from_one_to_two = ((bits >> 9) | 0x3F800000).to(tl.float32, bitcast=True)
    tl.store(out_ptr + offsets, from_one_to_two - 1.0, offsets < n)


@triton.jit
def fresh_noise(out_ptr, seed, n, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out_ptr + offsets, tl.rand(seed, offsets), offsets < n)
