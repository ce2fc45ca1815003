"""Threefry2x32-20 for Mosaic GPU, written in Pallas. `jax.random` itself does not lower inside such a kernel."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jax.experimental.pallas import mosaic_gpu as plgpu

from workbench.compilers.mosaic_interpret import interpreter_for
from workbench.errors import WorkbenchError
from workbench.kernels import threefry
from workbench.kernels.random_requests import Shape, block_grid, checked_seed, checked_shape

ROTATIONS, PARITY = threefry.ROTATIONS.value, threefry.PARITY.value
VECTOR = 4
"""The words in one 128-bit store."""
WARPGROUP = 128


def threefry2x32(key0: Any, key1: Any, x0: Any, x1: Any) -> tuple[Any, Any]:
    keys = (key0, key1, key0 ^ key1 ^ PARITY)

    x0, x1 = x0 + key0, x1 + key1
    for step in range(20):
        x0 += x1
        x1 = ((x1 << ROTATIONS[step % 8]) | (x1 >> (32 - ROTATIONS[step % 8]))) ^ x0
        if step % 4 == 3:
            x0 += keys[(step // 4 + 1) % 3]
            x1 += keys[(step // 4 + 2) % 3] + (step // 4 + 1)
    return x0, x1


def threefry_body(key_ref: Any, out_ref: Any) -> None:
    block = jax.lax.axis_index("block")
    size = out_ref.shape[1]

    # Triton chooses a layout, and Mosaic can be told one: four neighbours a thread, repeating every 512 elements.
    layout = plgpu.Layout.WG_STRIDED((size,), vec_size=VECTOR)
    offsets = plgpu.broadcasted_iota(jnp.uint32, (size,), 0, layout=layout)

    high = block.astype(jnp.uint32) >> (32 - int(math.log2(size)))
    low = block.astype(jnp.uint32) * size + offsets
    x0, x1 = threefry2x32(key_ref[0], key_ref[1], high, low)
    out_ref[block] = x0 ^ x1


def threefry_mosaic(seed: Any, shape: Shape, *, BLOCK: int = 2048) -> jax.Array:
    """`jax.random.bits` in the partitionable mode, as a JAX function. On a GPU it can be used under `jax.jit`.

    Mosaic has no masked store, so a size that is not a multiple of `BLOCK` is rounded up, and trimmed by a copy.
    """
    lengths = checked_shape(shape)
    count = math.prod(lengths)
    grid = block_grid(max(count, 1), BLOCK)
    if BLOCK < WARPGROUP * VECTOR:
        raise WorkbenchError(f"BLOCK must give each of 128 threads four numbers, and is {BLOCK}. Use 512 or more.")

    seed = checked_seed(seed)
    key = jax.random.PRNGKey(seed, impl="threefry2x32") if isinstance(seed, int) else jnp.asarray(seed)
    kernel = plgpu.kernel(
        threefry_body,
        out_type=jax.ShapeDtypeStruct((*grid, BLOCK), jnp.uint32),
        grid=grid,
        grid_names=("block",),
        compiler_params=plgpu.CompilerParams(lowering_semantics=plgpu.LoweringSemantics.Warpgroup),
        interpret=interpreter_for(key),
    )
    bits: jax.Array = kernel(key)
    return bits.reshape(-1)[:count].reshape(lengths)
