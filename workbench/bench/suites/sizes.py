"""Inputs that fill a GPU, and are tiny where there is none.

On an H100 a family has about 70 seconds, and a point costs about a second beside its compilation: aim for 50 points
(contenders and peers × sizes × settings). With no GPU a family has 20 seconds. There each of our own contenders is
interpreted once and compiled at each size, so keep to two sizes and two settings.
"""

from typing import Any, TypeVar

import jax

from workbench.runtime.connection import available_gpu

Choice = TypeVar("Choice")


def by_device(gpu: Choice, cpu: Choice) -> Choice:
    """The first on a machine with a GPU, and else the second."""
    return gpu if available_gpu() else cpu


GPU_ELEMENTS = 2**27
"""512 MiB of float32: ten times an H100's L2 cache."""
ELEMENTS = by_device(gpu=GPU_ELEMENTS, cpu=2**14)


def random_rows(length: int, dtype: Any = "float32", seed: int = 0, elements: int = ELEMENTS) -> jax.Array:
    """Normal numbers, real or complex, in as many rows as make `elements`. They are made on the device."""
    count = max(elements // length, 1) * length
    return jax.random.normal(jax.random.key(seed), (count,), dtype).reshape(-1, length)  # flat: one compilation for all
