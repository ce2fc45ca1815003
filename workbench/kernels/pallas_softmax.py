"""Softmax for Mosaic GPU, written in Pallas."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental import pallas as pl
from jax.experimental.pallas import mosaic_gpu as plgpu

from workbench.compilers.mosaic_interpret import interpreter_for
from workbench.errors import WorkbenchError
from workbench.kernels.rows import VECTOR_BYTES, check_rows
from workbench.kernels.simple_softmax import DTYPES

WARPGROUP = 128
LONGEST_HELD, TILE = 16384, 4096
"""A program is one warpgroup, whose 128 threads can hold 128 elements each. Longer rows go by a tile at a time."""


def load_row(ref: Any) -> jax.Array:
    """Triton chooses a layout, and Mosaic is told one: a vector of neighbours for each thread in turn, repeating."""
    layout = plgpu.Layout.WG_STRIDED(ref.shape, vec_size=VECTOR_BYTES // ref.dtype.itemsize)
    row: jax.Array = plgpu.layout_cast(ref[...], layout)
    return row.astype(jnp.float32)


def fused_softmax_body(x_ref: Any, y_ref: Any) -> None:
    row = jax.lax.axis_index("row")
    x = load_row(x_ref.at[row])
    numerator = jnp.exp(x - jnp.max(x))
    y_ref[row] = (numerator * (1 / jnp.sum(numerator))).astype(y_ref.dtype)


def online_softmax_body(x_ref: Any, y_ref: Any) -> None:
    row, tiles = jax.lax.axis_index("row"), x_ref.shape[1] // TILE

    def summarise(tile: Any, summary: tuple[Any, Any]) -> tuple[Any, Any]:
        largest, total = summary
        x = load_row(x_ref.at[row, pl.ds(tile * TILE, TILE)])
        new_largest = jnp.maximum(largest, jnp.max(x))
        return new_largest, total * jnp.exp(largest - new_largest) + jnp.sum(jnp.exp(x - new_largest))

    floor = np.finfo(np.float32).min  # not -inf, since -inf minus -inf would be NaN
    largest, total = jax.lax.fori_loop(0, tiles, summarise, (jnp.float32(floor), jnp.float32(0)))

    @pl.loop(0, tiles)
    def normalise(tile: Any) -> None:
        cols = pl.ds(tile * TILE, TILE)
        x = load_row(x_ref.at[row, cols])
        y_ref[row, cols] = (jnp.exp(x - largest) * (1 / total)).astype(y_ref.dtype)


def softmax_mosaic(x: Any) -> jax.Array:
    """Softmax as a JAX function, which returns a JAX array. On a GPU it can be used under `jax.jit`.

    Mosaic has no masked load, so unless a row gives each thread whole vectors it is padded with -inf, by a copy.
    """
    if not isinstance(x, jax.Array | np.ndarray):
        raise WorkbenchError(f"x must be a JAX or NumPy array, and is a {type(x).__name__}.")
    check_rows("softmax_mosaic", x.shape, str(x.dtype), DTYPES)

    x = jnp.asarray(x)
    y: jax.Array = _padded_softmax(x, interpreter_for(x)) if x.size else x
    return y


@partial(jax.jit, static_argnums=1)
def _padded_softmax(x: jax.Array, interpret: Any) -> jax.Array:
    cols = x.shape[-1]
    multiple = WARPGROUP * VECTOR_BYTES // x.dtype.itemsize if cols <= LONGEST_HELD else TILE
    rows = jnp.pad(x.reshape(-1, cols), [(0, 0), (0, -cols % multiple)], constant_values=-jnp.inf)

    kernel = plgpu.kernel(
        fused_softmax_body if cols <= LONGEST_HELD else online_softmax_body,
        out_type=jax.ShapeDtypeStruct(rows.shape, rows.dtype),
        grid=(len(rows),),
        grid_names=("row",),
        compiler_params=plgpu.CompilerParams(lowering_semantics=plgpu.LoweringSemantics.Warpgroup, approx_math=True),
        interpret=interpret,
    )
    y: jax.Array = kernel(rows)
    return y[:, :cols].reshape(x.shape)
