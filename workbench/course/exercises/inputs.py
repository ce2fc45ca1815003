"""Inputs that are new at every check, so that an answer cannot be fitted to them."""

import numpy as np
from numpy.typing import NDArray

TARGET = "sm_90"
"""Checks ask the compiler about this GPU, whatever the machine has, so that everyone gets the same verdict."""

random = np.random.default_rng()


def floats(*shape: int) -> NDArray[np.float32]:
    return random.standard_normal(shape, dtype=np.float32)


def words(count: int) -> NDArray[np.uint32]:
    return random.integers(0, 2**32, count, dtype=np.uint32)


def odd_length(low: int, high: int) -> int:
    """A length that fills no block and suits no vector."""
    return int(random.integers(low, high)) | 1


def blocks(length: int, block: int) -> tuple[int]:
    """The grid that covers a vector."""
    return (-(-length // block),)
