"""The kernels of a transformer, which the lessons do not teach, with arguments at any size."""

import jax
import jax.numpy as jnp
import numpy as np
import triton
import triton.language as tl


@triton.jit
def layer_norm_kernel(x_ptr, weight_ptr, y_ptr, n, BLOCK: tl.constexpr):
    start = tl.program_id(0) * n
    cols = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + start + cols, cols < n, 0).to(tl.float32)
    centred = tl.where(cols < n, x - tl.sum(x) / n, 0)
    scale = tl.rsqrt(tl.sum(centred * centred) / n + 1e-5)
    tl.store(y_ptr + start + cols, centred * scale * tl.load(weight_ptr + cols, cols < n), cols < n)


def layer_norm(x, num_warps=4):
    rows, n = x.shape
    y, weight = np.empty(x.shape, x.dtype), np.ones(n, x.dtype)
    layer_norm_kernel[(rows,)](x, weight, y, n, BLOCK=triton.next_power_of_2(n), num_warps=num_warps)
    return y


@triton.jit
def attention_kernel(q_ptr, k_ptr, v_ptr, out_ptr, n, D: tl.constexpr, BM: tl.constexpr, BN: tl.constexpr):
    head = tl.program_id(1) * n * D
    rows, dims = tl.program_id(0) * BM + tl.arange(0, BM), tl.arange(0, D)
    q = tl.load(q_ptr + head + rows[:, None] * D + dims)
    largest, total = tl.full((BM,), -float("inf"), tl.float32), tl.zeros((BM,), tl.float32)
    out = tl.zeros((BM, D), tl.float32)

    for start in range(0, (tl.program_id(0) + 1) * BM, BN):
        cols = start + tl.arange(0, BN)
        k = tl.load(k_ptr + head + cols[:, None] * D + dims)
        scores = tl.where(rows[:, None] >= cols, tl.dot(q, tl.trans(k)) * D**-0.5, -float("inf"))
        new_largest = tl.maximum(largest, tl.max(scores, 1))
        weights, fading = tl.exp(scores - new_largest[:, None]), tl.exp(largest - new_largest)
        v = tl.load(v_ptr + head + cols[:, None] * D + dims)
        out = tl.dot(weights.to(v.dtype), v, out * fading[:, None])
        largest, total = new_largest, total * fading + tl.sum(weights, 1)
    tl.store(out_ptr + head + rows[:, None] * D + dims, (out / total[:, None]).to(q.dtype))


def attention(q, BM=128, BN=64, num_warps=8):
    """Causal, of each head of `q` with itself."""
    heads, n, depth = q.shape
    out = np.empty(q.shape, q.dtype)
    attention_kernel[n // BM, heads](q, q, q, out, n, depth, BM, BN, num_warps=num_warps)
    return out


@triton.jit
def persistent_matmul_kernel(a_ptr, b_ptr, c_ptr, n, TILE: tl.constexpr, STEP: tl.constexpr):
    across = n // TILE
    for tile in tl.range(tl.program_id(0), across * across, tl.num_programs(0), flatten=True):
        rows, cols = tile // across * TILE + tl.arange(0, TILE), tile % across * TILE + tl.arange(0, TILE)
        total = tl.zeros((TILE, TILE), tl.float32)
        for start in range(0, n, STEP):
            inner = start + tl.arange(0, STEP)
            a, b = tl.load(a_ptr + rows[:, None] * n + inner), tl.load(b_ptr + inner[:, None] * n + cols)
            total = tl.dot(a, b, total)
        tl.store(c_ptr + rows[:, None] * n + cols, total.to(tl.float16))


def persistent_matmul(a, TILE=128, num_warps=8):
    """The square of `a`, with a program for each of an H100's multiprocessors."""
    n, c = len(a), np.empty(a.shape, a.dtype)
    persistent_matmul_kernel[(min(132, (n // TILE) ** 2),)](a, a, c, n, TILE, 64, num_warps=num_warps)
    return c


def transformer(x, layers):
    for qkv, up, down in layers:
        q, k, v = jnp.split(jax.nn.standardize(x) @ qkv, 3, axis=-1)
        x = x + jax.nn.softmax(q @ k.T * x.shape[-1] ** -0.5) @ v
        x = x + jax.nn.gelu(jax.nn.standardize(x) @ up) @ down
    return x


def transformer_arguments(tokens, width, depth):
    shapes = [(tokens, width), (width, 3 * width), (width, 4 * width), (4 * width, width)]
    x, *weights = (jax.ShapeDtypeStruct(shape, jnp.bfloat16) for shape in shapes)
    return x, (tuple(weights),) * depth


def halves(*shape):
    return np.random.default_rng(0).standard_normal(shape, dtype=np.float32).astype(np.float16)
