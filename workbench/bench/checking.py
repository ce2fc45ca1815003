"""Comparing a result with the reference's. JAX does it, on the GPU if there is one: the host would take seconds."""

import sys
from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from workbench.runtime.arrays import library_of

TOLERANCES = {8: 2e-1, 16: 4e-2, 32: 5e-3, 64: 1e-6}
"""By the bits of the narrower float. That for 32 lets TF32 products through."""
POISONED_COPIES = 3


def parts_of(result: Any) -> list[Any]:
    if isinstance(result, dict):
        result = [result[key] for key in sorted(result)]
    if isinstance(result, tuple | list):
        return [part for item in result for part in parts_of(item)]
    return [] if result is None else [result]


def portable(result: Any) -> Any:
    """The same result, with each torch or CuPy array as a JAX array that shares its memory."""
    match library_of(result):
        case "torch":
            return jnp.from_dlpack(result.detach().resolve_conj().resolve_neg().contiguous())
        case "cupy":
            return jnp.from_dlpack(sys.modules["cupy"].require(result, requirements="C"))
    return tuple(map(portable, result)) if isinstance(result, tuple | list) else result


def difference(result: Any, expected: Any) -> str:
    """How a result differs from the reference's, or nothing if it does not."""
    with jax.enable_x64(True):
        results, references = (
            [jnp.asarray(portable(part)) for part in parts_of(whole)] for whole in (result, expected)
        )
        if (shapes := [part.shape for part in results]) != (wanted := [part.shape for part in references]):
            return f"it returns arrays of shapes {shapes} and the reference {wanted}"

        for found, reference in zip(results, references, strict=True):
            # Flat, so that one compilation serves every shape with as many elements.
            found, reference, shape = found.ravel(), reference.ravel(), found.shape
            if found.size and (first := int(_first_mismatch(found, reference))) >= 0:
                index = tuple(map(int, np.unravel_index(first, shape)))
                given, right = np.asarray(found[first]), np.asarray(reference[first])
                return f"it gives {given[()]!s} at {index} where the reference gives {right[()]!s}"
    return ""


def poison(sizes: Sequence[int], inputs: Sequence[Any]) -> None:
    """Fill free blocks of these many bytes with NaN.

    An allocator hands out the block that it last got back, so a kernel that wrote nothing would otherwise seem to
    return the right answer: the last contender's.
    """
    for library in {"numpy", *map(library_of, inputs)} if any(map(library_of, inputs)) else {"jax"}:
        model = next((array for array in inputs if library_of(array) == library), None)
        jax.block_until_ready([_ones(library, model, size) for size in list(sizes) * POISONED_COPIES])


def _ones(library: str | None, model: Any, size: int) -> Any:
    match library:
        case "torch":
            return model.new_full((size,), 255, dtype=sys.modules["torch"].uint8)
        case "jax":
            return jnp.full(size, 255, "uint8")
        case "cupy":
            return sys.modules["cupy"].full(size, 255, "uint8")
    return np.full(size, 255, "uint8") if library and size < 2**25 else None  # larger ones come zeroed from the system


@jax.jit
def _first_mismatch(found: jax.Array, reference: jax.Array) -> jax.Array:
    """Its index, or -1. A float may be off by a share of its own size, or of the reference's typical size."""
    floats = [part.dtype for part in (found, reference) if jnp.issubdtype(part.dtype, jnp.inexact)]
    if jnp.issubdtype(reference.dtype, jnp.inexact):
        tolerance = TOLERANCES[min(map(_float_bits, floats))]
        found, reference = (part.astype("float32") if part.dtype.itemsize < 4 else part for part in (found, reference))
        typical = jnp.mean(jnp.where(jnp.isfinite(reference), jnp.abs(reference), 0))
        close = jnp.isclose(found, reference, rtol=tolerance, atol=tolerance * typical, equal_nan=True)
    else:
        close = found == reference
    return jnp.where(close.all(), -1, jnp.argmin(close))


def _float_bits(dtype: np.dtype[Any]) -> int:
    return dtype.itemsize * (4 if dtype.kind == "c" else 8)
