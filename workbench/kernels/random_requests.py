"""What every generator is asked for: a key, a shape and a distribution."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError
from workbench.kernels.random_distributions import RESULT_TYPES
from workbench.runtime.arrays import library_of
from workbench.runtime.outputs import Output, required_array

Shape = int | Sequence[int]

BLOCKS = [2**power for power in range(2, 17)]


class Request:
    """A checked call, with the array to fill. That is of `like`'s kind, or else of the key's."""

    def __init__(self, seed: Any, shape: Shape, distribution: str, like: Any) -> None:
        if distribution not in RESULT_TYPES:
            raise WorkbenchError(f"distribution must be one of {', '.join(RESULT_TYPES)}, and is {distribution!r}.")

        self.distribution = distribution
        self.seed = checked_seed(seed)
        lengths = checked_shape(shape)
        self.count = math.prod(lengths)
        self.is_ragged = self.count % 16 != 0  # Triton notes only whether an integer is a multiple of 16
        name, model = ("seed", self.seed) if like is None and not isinstance(self.seed, int) else ("like", like)
        if model is not None:
            required_array(name, model)
        self.output = Output("out", model, lengths, RESULT_TYPES[distribution])


def signed_words(words: Iterable[int]) -> list[int]:
    """The low 32 bits of each, signed: Triton would compile a second kernel to take a word of 2^31 or more."""
    return [(int(word) + 2**31) % 2**32 - 2**31 for word in words]


def block_grid(count: int, block: int) -> tuple[int]:
    if block not in BLOCKS:
        raise WorkbenchError(f"BLOCK must be a power of two from {BLOCKS[0]} to {BLOCKS[-1]}, and is {block!r}.")
    return (-(-count // block),)


def checked_seed(seed: Any) -> Any:
    """An integer seed as an `int`, and a key as its array of two words."""
    if library_of(seed) == "jax" and str(seed.dtype).startswith("key<"):
        import jax

        if str(seed.dtype) != "key<fry>":
            raise WorkbenchError(f'seed is a {seed.dtype}. Make it with jax.random.key(0, impl="threefry2x32").')
        seed = jax.random.key_data(seed)

    if library_of(seed) and tuple(seed.shape) == (2,) and str(seed.dtype).endswith("uint32"):
        return seed
    try:
        number = operator.index(seed)
    except TypeError:
        given = f"{seed.dtype}{list(seed.shape)}" if library_of(seed) else f"a {type(seed).__name__}"
        raise WorkbenchError(f"seed must be an integer, one JAX key or two uint32 words, and is {given}.") from None
    if not -(2**63) <= number < 2**63:
        raise WorkbenchError(f"seed must fit a signed 64-bit integer, and is {number}. Pass two uint32 words instead.")
    return number


def checked_shape(shape: Any) -> tuple[int, ...]:
    try:
        lengths = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        raise WorkbenchError(f"shape must be a tuple of integers, such as (4, 1024), and is {shape!r}.") from None
    if any(length < 0 for length in lengths):
        raise WorkbenchError(f"shape must have no negative length, and is {lengths}.")
    return lengths
