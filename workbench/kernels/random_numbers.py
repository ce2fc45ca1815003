"""Arrays of random numbers, from either generator."""

from typing import Any

from workbench.errors import WorkbenchError
from workbench.kernels.philox import philox_tuned
from workbench.kernels.random_requests import Shape
from workbench.kernels.threefry import threefry_tuned


def random_bits(
    seed: Any, shape: Shape = (), *, generator: str = "threefry", partitionable: bool | None = None, like: Any = None
) -> Any:
    """Random uint32, bit for bit those of `jax.random.bits` unless `generator` is "philox".

    `seed` is an integer, a JAX key or an array of two uint32 words. `partitionable` picks between JAX's two
    streams, and defaults to JAX's own setting. The result is of the same kind as the array `like`, or else as the
    key; with neither, it is a JAX array where there is a GPU and a NumPy array where there is none.
    """
    return _generate(seed, shape, generator, partitionable, distribution="bits", like=like)


def uniform(
    seed: Any, shape: Shape = (), *, generator: str = "threefry", partitionable: bool | None = None, like: Any = None
) -> Any:
    """Uniform float32 in [0, 1), bit for bit those of `jax.random.uniform`. The arguments are `random_bits`'s."""
    return _generate(seed, shape, generator, partitionable, distribution="uniform", like=like)


def normal(
    seed: Any, shape: Shape = (), *, generator: str = "threefry", partitionable: bool | None = None, like: Any = None
) -> Any:
    """Standard normal float32, those of `jax.random.normal` to rounding. The arguments are `random_bits`'s."""
    return _generate(seed, shape, generator, partitionable, distribution="normal", like=like)


def _generate(seed: Any, shape: Shape, generator: str, partitionable: bool | None, **options: Any) -> Any:
    if generator == "threefry":
        return threefry_tuned(seed, shape, partitionable=partitionable, **options)
    if generator != "philox":
        raise WorkbenchError(f'generator must be "threefry" or "philox", and is {generator!r}.')
    if partitionable is not None:
        raise WorkbenchError("partitionable picks between Threefry's streams, and Philox has only one. Leave it out.")
    return philox_tuned(seed, shape, **options)
