"""Philox4x32-10, the generator behind `tl.rand`.

Like Threefry it encrypts a counter, but it mixes with wide multiplications and gives four words at once. That is
few enough instructions to leave the kernel waiting on its stores. Element 4i + j is word j of counter i.
"""

from typing import Any

import triton
import triton.language as tl

from workbench.algorithms.ciphers import PHILOX_FACTORS, PHILOX_KEY_STEPS
from workbench.kernels.random_distributions import distributed
from workbench.kernels.random_requests import Request, Shape, block_grid, signed_words
from workbench.runtime.outputs import to_numpy
from workbench.runtime.running import launch

FACTOR0, FACTOR2 = map(tl.constexpr, PHILOX_FACTORS)
KEY_STEP0, KEY_STEP1 = map(tl.constexpr, PHILOX_KEY_STEPS)


@triton.jit
def philox4x32(
    key0: tl.tensor, key1: tl.tensor, x0: tl.tensor, x1: tl.tensor, x2: tl.tensor, x3: tl.tensor
) -> tl.tuple:
    """Encrypt four uint32 words."""
    key0, key1 = key0.to(tl.uint32), key1.to(tl.uint32)
    for _ in tl.static_range(10):
        high0, low0 = wide_product(x0, FACTOR0)
        high2, low2 = wide_product(x2, FACTOR2)
        x0, x1, x2, x3 = high2 ^ x1 ^ key0, low2, high0 ^ x3 ^ key1, low0
        key0, key1 = key0 + KEY_STEP0, key1 + KEY_STEP1
    return x0, x1, x2, x3


@triton.jit
def wide_product(x: tl.tensor, FACTOR: tl.constexpr) -> tl.tuple:
    product = x.to(tl.uint64) * FACTOR
    return (product >> 32).to(tl.uint32), product.to(tl.uint32)


@triton.jit(do_not_specialize=["key0", "key1"])
def philox_simple_kernel(
    out_ptr: tl.tensor,
    count: tl.tensor,
    key0: tl.tensor,
    key1: tl.tensor,
    BLOCK: tl.constexpr,
    DISTRIBUTION: tl.constexpr,
) -> None:
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    counter, word = index // 4, index % 4
    zero = tl.zeros((), tl.uint32)
    x0, x1, x2, x3 = philox4x32(key0, key1, counter.to(tl.uint32), (counter >> 32).to(tl.uint32), zero, zero)

    bits = tl.where(word < 2, tl.where(word == 0, x0, x1), tl.where(word == 2, x2, x3))
    tl.store(out_ptr + index, distributed(bits, DISTRIBUTION), mask=index < count)


@triton.jit
def philox_block(key0: tl.tensor, key1: tl.tensor, start: tl.tensor, BLOCK: tl.constexpr) -> tl.tensor:
    """The bits of BLOCK elements, from element `start` on."""
    first = start >> 2
    low, high = first.to(tl.uint32) + tl.arange(0, BLOCK // 4), (first >> 32).to(tl.uint32)
    zero = tl.zeros((), tl.uint32)
    x0, x1, x2, x3 = philox4x32(key0, key1, low, high, zero, zero)

    # A join adds a last axis within each thread, so a counter's four words become one 128-bit store with no shuffle.
    return tl.join(tl.join(x0, x2), tl.join(x1, x3)).reshape(BLOCK)


@triton.jit(do_not_specialize=["key0", "key1"])
def philox_kernel(
    out_ptr: tl.tensor,
    count: tl.tensor,
    key0: tl.tensor,
    key1: tl.tensor,
    BLOCK: tl.constexpr,
    DISTRIBUTION: tl.constexpr,
    RAGGED: tl.constexpr,
) -> None:
    start = tl.program_id(0).to(tl.int64) * BLOCK
    offsets = tl.arange(0, BLOCK)
    remaining = tl.minimum(count - start, BLOCK).to(tl.int32)

    # Only the last block has a mask, as in `threefry_kernel`.
    if RAGGED and remaining == BLOCK:
        tl.store(out_ptr + start + offsets, distributed(philox_block(key0, key1, start, BLOCK), DISTRIBUTION))
    else:
        numbers = distributed(philox_block(key0, key1, start, BLOCK), DISTRIBUTION)
        tl.store(out_ptr + start + offsets, numbers, mask=offsets < remaining)


def philox_simple(seed: Any, shape: Shape, *, distribution: str = "bits", like: Any = None, BLOCK: int = 128) -> Any:
    """One encryption for each number, which throws three words in four away, as `tl.rand` does."""
    return _generate(philox_simple_kernel, Request(seed, shape, distribution, like), BLOCK)


def philox_tuned(
    seed: Any, shape: Shape, *, distribution: str = "bits", like: Any = None, BLOCK: int = 2048, num_warps: int = 4
) -> Any:
    """The same stream from a quarter of the encryptions."""
    request = Request(seed, shape, distribution, like)
    return _generate(philox_kernel, request, BLOCK, RAGGED=request.is_ragged, num_warps=num_warps)


def _generate(kernel: Any, request: Request, block: int, **settings: Any) -> Any:
    """An integer seed becomes the key low word first, as in Triton."""
    seed = request.seed
    key = signed_words([seed, seed >> 32] if isinstance(seed, int) else to_numpy(seed))
    settings |= {"BLOCK": block, "DISTRIBUTION": request.distribution}
    launch(kernel, block_grid(request.count, block), request.output.argument, request.count, *key, **settings)
    return request.output.result()
