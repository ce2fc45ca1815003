"""Threefry2x32-20, the generator behind `jax.random`.

It has no state. It is a small cipher, and element i is the encryption of i, so every thread works alone. Nothing is
read and the cipher takes some seventy instructions, so this kernel is bound by arithmetic and not by memory.
"""

from typing import Any

import triton
import triton.language as tl

from workbench.algorithms.ciphers import THREEFRY_PARITY, THREEFRY_ROTATIONS
from workbench.errors import WorkbenchError
from workbench.kernels.random_distributions import distributed
from workbench.kernels.random_requests import Request, Shape, block_grid, signed_words
from workbench.runtime.outputs import to_numpy
from workbench.runtime.running import launch

ROTATIONS = tl.constexpr(THREEFRY_ROTATIONS)
PARITY = tl.constexpr(THREEFRY_PARITY)
LONGEST_LEGACY_STREAM = 2**32 - 2


@triton.jit
def threefry2x32(key0: tl.tensor, key1: tl.tensor, x0: tl.tensor, x1: tl.tensor, powers: tl.tuple) -> tl.tuple:
    """Encrypt the uint32 pair (x0, x1). `powers` is 2^r for the first few rotations r, to do by multiplying."""
    key0, key1 = key0.to(tl.uint32), key1.to(tl.uint32)
    keys = (key0, key1, key0 ^ key1 ^ PARITY)

    x0, x1 = x0 + key0, x1 + key1
    for step in tl.static_range(20):
        x0 += x1
        if step % 8 < len(powers):
            # The halves of the wide product are the two shifts, and they come from the less busy of the two pipes.
            product = x1.to(tl.uint64) * powers[step % 8].to(tl.uint32).to(tl.uint64)
            x1 = (product.to(tl.uint32) | (product >> 32).to(tl.uint32)) ^ x0
        else:
            # The compiler knows this for a rotation, and emits one funnel shift.
            x1 = ((x1 << ROTATIONS[step % 8]) | (x1 >> (32 - ROTATIONS[step % 8]))) ^ x0

        if step % 4 == 3:
            x0 += keys[(step // 4 + 1) % 3]
            x1 += keys[(step // 4 + 2) % 3] + (step // 4 + 1)
    return x0, x1


@triton.jit(do_not_specialize=["key0", "key1"])
def threefry_simple_kernel(
    out_ptr: tl.tensor,
    count: tl.tensor,
    key0: tl.tensor,
    key1: tl.tensor,
    BLOCK: tl.constexpr,
    DISTRIBUTION: tl.constexpr,
) -> None:
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    x0, x1 = threefry2x32(key0, key1, (index >> 32).to(tl.uint32), index.to(tl.uint32), ())
    tl.store(out_ptr + index, distributed(x0 ^ x1, DISTRIBUTION), mask=index < count)


@triton.jit(do_not_specialize=["key0", "key1"])
def threefry_kernel(
    out_ptr: tl.tensor,
    count: tl.tensor,
    key0: tl.tensor,
    key1: tl.tensor,
    powers: tl.tuple,
    BLOCK: tl.constexpr,
    DISTRIBUTION: tl.constexpr,
    RAGGED: tl.constexpr,
) -> None:
    # A block never crosses a multiple of 2^32, so the high word is the same for all of it and the rest is 32-bit.
    start = tl.program_id(0).to(tl.int64) * BLOCK
    offsets = tl.arange(0, BLOCK)
    high, low = (start >> 32).to(tl.uint32), start.to(tl.uint32) + offsets
    remaining = tl.minimum(count - start, BLOCK).to(tl.int32)

    # A mask that may end inside a vector makes every store 32 bits wide, so then only the last block has one. Each
    # branch makes its own numbers: were they shared, they would reach the stores' layout through shared memory.
    if RAGGED and remaining == BLOCK:
        x0, x1 = threefry2x32(key0, key1, high, low, powers)
        tl.store(out_ptr + start + offsets, distributed(x0 ^ x1, DISTRIBUTION))
    else:
        x0, x1 = threefry2x32(key0, key1, high, low, powers)
        tl.store(out_ptr + start + offsets, distributed(x0 ^ x1, DISTRIBUTION), mask=offsets < remaining)


@triton.jit(do_not_specialize=["key0", "key1"])
def threefry_legacy_kernel(
    out_ptr: tl.tensor,
    count: tl.tensor,
    half: tl.tensor,
    key0: tl.tensor,
    key1: tl.tensor,
    powers: tl.tuple,
    BLOCK: tl.constexpr,
    DISTRIBUTION: tl.constexpr,
) -> None:
    # One encryption gives element i and element half + i. If the count is odd, the last partner is a zero.
    first = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    second = first + half
    partner = tl.where(second < count, second, 0)
    x0, x1 = threefry2x32(key0, key1, first.to(tl.uint32), partner.to(tl.uint32), powers)

    tl.store(out_ptr + first, distributed(x0, DISTRIBUTION), mask=first < half)
    tl.store(out_ptr + second, distributed(x1, DISTRIBUTION), mask=second < count)


def threefry_simple(seed: Any, shape: Shape, *, distribution: str = "bits", like: Any = None, BLOCK: int = 128) -> Any:
    """JAX's partitionable stream at one number a thread, so that each number pays for its own key schedule."""
    request = Request(seed, shape, distribution, like)
    arguments = (request.output.argument, request.count, *_key(request))
    grid = block_grid(request.count, BLOCK)
    launch(threefry_simple_kernel, grid, *arguments, BLOCK=BLOCK, DISTRIBUTION=distribution)
    return request.output.result()


def threefry_tuned(
    seed: Any,
    shape: Shape,
    *,
    distribution: str = "bits",
    like: Any = None,
    partitionable: bool | None = None,
    BLOCK: int = 2048,
    num_warps: int = 4,
    multiplied: int = 0,
) -> Any:
    """Either of JAX's streams, at sixteen numbers a thread.

    `partitionable` defaults to JAX's setting `jax_threefry_partitionable`. `multiplied` is how many of every eight
    rotations are done by the multiplier; it changes the instructions and not the numbers.
    """
    if multiplied not in range(9):
        raise WorkbenchError(f"multiplied counts rotations out of eight, from 0 to 8, and is {multiplied!r}.")

    request = Request(seed, shape, distribution, like)
    out, count = request.output.argument, request.count
    cipher = (*_key(request), tuple(2**rotation for rotation in ROTATIONS.value[:multiplied]))
    settings = {"BLOCK": BLOCK, "DISTRIBUTION": distribution, "num_warps": num_warps}

    if _jax_setting("jax_threefry_partitionable") if partitionable is None else partitionable:
        launch(threefry_kernel, block_grid(count, BLOCK), out, count, *cipher, **settings, RAGGED=request.is_ragged)
    elif count <= LONGEST_LEGACY_STREAM:
        half = triton.cdiv(count, 2)
        launch(threefry_legacy_kernel, block_grid(half, BLOCK), out, count, half, *cipher, **settings)
    else:
        raise WorkbenchError(
            f"One key gives at most {LONGEST_LEGACY_STREAM:,} numbers in the legacy mode, and this is {count:,}. "
            "Pass partitionable=True, or split the key."
        )
    return request.output.result()


def _key(request: Request) -> list[int]:
    """As `jax.random.key` makes it: the high word first, and that is zero unless JAX has 64-bit types turned on."""
    if isinstance(request.seed, int):
        return signed_words([request.seed >> 32 if _jax_setting("jax_enable_x64") else 0, request.seed])
    return signed_words(to_numpy(request.seed))


def _jax_setting(name: str) -> bool:
    import jax

    return bool(getattr(jax.config, name))
