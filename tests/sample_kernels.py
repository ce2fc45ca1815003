"""Kernels as people write them, for the tests to compile and run."""

import inspect

import numpy as np
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.language.extra import libdevice

import workbench as wb

SCALE = tl.constexpr(2.0)


def line_of(kernel, text):
    """The number of the one line of the kernel's file that holds `text` inside the kernel."""
    lines, first = inspect.getsourcelines(kernel.fn)
    (index,) = [index for index, line in enumerate(lines) if text in line]
    return first + index


def rows(count=4, length=1024, dtype=np.float32):
    return np.random.default_rng(0).standard_normal((count, length)).astype(dtype)


def softmax_reference(x):
    top = np.exp(x.astype(np.float64) - x.astype(np.float64).max(axis=-1, keepdims=True))
    return top / top.sum(axis=-1, keepdims=True)


@triton.jit
def softmax(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    row = tl.program_id(0)
    cols = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + row * n + cols, mask=cols < n, other=-float("inf")).to(tl.float32)
    largest = tl.max(x, axis=0)
    top = tl.exp(x - largest)
    total = tl.sum(top, axis=0)
    tl.store(y_ptr + row * n + cols, top / total, mask=cols < n)


@triton.jit
def scaled(x):
    return x * SCALE


@triton.jit
def double(x_ptr, y_ptr, n, BLOCK: tl.constexpr = 128):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets, mask=offsets < n)
    y = scaled(x)
    tl.store(y_ptr + offsets, y, mask=offsets < n)


@triton.jit
def strided_copy(x_ptr, y_ptr, x_stride, y_stride, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets * x_stride)
    tl.store(y_ptr + offsets * y_stride, x)


@triton.jit
def sine(x_ptr, y_ptr, BLOCK: tl.constexpr):
    offsets = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + offsets)
    y = libdevice.sin(x)
    tl.store(y_ptr + offsets, y)


@triton.jit
def transpose(x_ptr, y_ptr, N: tl.constexpr):
    i, j = tl.arange(0, N)[:, None], tl.arange(0, N)[None, :]
    x = tl.load(x_ptr + i * N + j)
    tl.store(y_ptr + j * N + i, x)


@triton.jit
def matmul(a_ptr, b_ptr, c_ptr, M, N, K, BM: tl.constexpr, BN: tl.constexpr, BK: tl.constexpr):
    m = tl.program_id(0) * BM + tl.arange(0, BM)
    n = tl.program_id(1) * BN + tl.arange(0, BN)
    k = tl.arange(0, BK)
    total = tl.zeros((BM, BN), tl.float32)
    for start in range(0, K, BK):
        a = tl.load(a_ptr + m[:, None] * K + (start + k)[None, :])
        b = tl.load(b_ptr + (start + k)[:, None] * N + n[None, :])
        total = tl.dot(a, b, total)
    tl.store(c_ptr + m[:, None] * N + n[None, :], total.to(tl.float16))


@triton.jit
def medley(x_ptr, y_ptr, n, N: tl.constexpr):
    """Many kinds of operation, for the readers of IR."""
    offsets = tl.arange(0, N)
    x = tl.load(x_ptr + offsets)
    if n > 3:
        x, other = x + 1, tl.cumsum(x, 0)
    else:
        x, other = x * 2, tl.sqrt(x)
    while n > 0:
        x, n = x * other, n - 2
    best, where = tl.max(x, 0, return_indices=True)
    even, odd = tl.split(tl.reshape(x, (N // 2, 2)))
    square = tl.trans(even[:, None] * odd[None, :])
    x = tl.where(x > best, x, tl.reshape(tl.join(tl.sum(square, 1), odd), (N,)))
    x = tl.gather(x, (offsets + where) % N, 0) + tl.histogram(x.to(tl.int32), N).to(tl.float32)
    before = tl.atomic_add(y_ptr + offsets, x.to(tl.float16).to(tl.float32))
    tl.store(y_ptr + offsets, before.to(tl.int32, bitcast=True).to(tl.float32))


def matmul_arguments(size=256):
    a = np.zeros((size, size), np.float16)
    return a, a, a.copy(), size, size, size


MATMUL_TILES = {"BM": 128, "BN": 128, "BK": 32}


@triton.autotune([triton.Config({"BLOCK": 128}, num_warps=1), triton.Config({"BLOCK": 512}, num_warps=2)], key=["n"])
@triton.heuristics({"IS_EVEN": lambda args: args["n"] % args["BLOCK"] == 0})
@triton.jit
def tuned_negate(x_ptr, y_ptr, n, BLOCK: tl.constexpr, IS_EVEN: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = None if IS_EVEN else offsets < n
    tl.store(y_ptr + offsets, -tl.load(x_ptr + offsets, mask), mask)


def negate_then_double(x):
    """A host function with two launches."""
    y, z = np.empty_like(x), np.empty_like(x)
    tuned_negate[lambda meta: (triton.cdiv(x.size, meta["BLOCK"]),)](x, y, x.size)
    double[(triton.cdiv(x.size, 128),)](y, z, x.size)
    return z


@triton.jit
def descriptor_matmul(a_desc, b_desc, c_desc, K, SPECIALIZE: tl.constexpr = False):
    BM: tl.constexpr = a_desc.block_shape[0]
    BK: tl.constexpr = a_desc.block_shape[1]
    BN: tl.constexpr = b_desc.block_shape[1]
    m, n = tl.program_id(0) * BM, tl.program_id(1) * BN
    total = tl.zeros((BM, BN), tl.float32)
    for k in tl.range(0, K, BK, warp_specialize=SPECIALIZE):
        total = tl.dot(a_desc.load([m, k]), b_desc.load([k, n]), total)
    c_desc.store([m, n], total.to(tl.float16))


@triton.jit
def double_by_descriptor(x_ptr, y_ptr, n):
    start = tl.program_id(0) * 256
    x = tl.make_tensor_descriptor(x_ptr, [n], [1], [256]).load([start])
    tl.make_tensor_descriptor(y_ptr, [n], [1], [256]).store([start], 2 * x)


def descriptors(a=None, b=None, c=None):
    a, b, c = (np.zeros((256, 256), np.float16) if array is None else array for array in (a, b, c))
    return wb.descriptor(a, [128, 64]), wb.descriptor(b, [64, 128]), wb.descriptor(c, [128, 128])


@gluon.jit
def through_shared(x_ptr, y_ptr, SHARED: gl.constexpr):
    """Goes into shared memory by rows, and comes out by columns."""
    BY_ROWS: gl.constexpr = gl.BlockedLayout([1, 1], [1, 32], [4, 1], [1, 0])
    BY_COLUMNS: gl.constexpr = gl.BlockedLayout([1, 1], [32, 1], [1, 4], [0, 1])
    i = gl.arange(0, 32, gl.SliceLayout(1, BY_ROWS))[:, None]
    j = gl.arange(0, 32, gl.SliceLayout(0, BY_ROWS))[None, :]
    tile = gl.allocate_shared_memory(gl.float32, [32, 32], SHARED, gl.load(x_ptr + i * 32 + j))
    x = tile.load(BY_COLUMNS)
    row = gl.arange(0, 32, gl.SliceLayout(1, BY_COLUMNS))[:, None]
    column = gl.arange(0, 32, gl.SliceLayout(0, BY_COLUMNS))[None, :]
    gl.store(y_ptr + column * 32 + row, x)


UNSWIZZLED = gl.SwizzledSharedLayout(1, 1, 1, [1, 0])
SWIZZLED = gl.SwizzledSharedLayout(1, 1, 32, [1, 0])
