"""The bandwidth that the device really gives: the quickest of several plain ways to copy, read or write."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

import numpy as np

from workbench.bench.results import Point
from workbench.runtime.connection import available_gpu
from workbench.runtime.cuda import attached_gpu
from workbench.runtime.timing import time_call

Way = Callable[[], Any]

BLOCKS = (1024, 4096, 16384)


def limit_bytes() -> int:
    """The size of the array: many times the last cache of a GPU, or of most CPUs."""
    return 2**29 if available_gpu() else 2**27


def timed_limit(point: Point) -> Point:
    """Fill in a point whose contender is "copy", "read" or "write", and whose size is the array's bytes."""
    ways = (gpu_ways if attached_gpu() else _cpu_ways)(int(point.size) // 4)[point.contender]
    samples, kernels = min(map(time_call, ways), key=lambda timing: median(timing.samples))
    moved = point.size * (2 if point.contender == "copy" else 1)
    return replace(point, status="timed", bytes=moved, samples=samples, kernels=kernels)


def gpu_ways(count: int) -> dict[str, list[Way]]:
    """XLA would copy with the copy engine, which is no kernel and cannot be timed alike, so it negates instead."""
    import jax
    import jax.numpy as jnp

    from workbench.bench.limit_kernels import read, write
    from workbench.kernels import copy

    x = jax.random.normal(jax.random.key(0), (count,), "float32")
    return {
        "copy": [partial(jax.jit(jnp.negative), x), *(partial(copy, x, BLOCK=block // 2) for block in BLOCKS)],
        "read": [partial(jax.jit(jnp.sum), x), *(partial(read, x, block) for block in BLOCKS)],
        "write": [jax.jit(partial(jax.lax.iota, "int32", count)), *(partial(write, x, block) for block in BLOCKS)],
    }


def _cpu_ways(count: int) -> dict[str, list[Way]]:
    x = np.arange(count, dtype=np.float32)
    y = np.empty_like(x)
    return {"copy": [partial(np.copyto, y, x)], "read": [x.max], "write": [partial(y.fill, 0.1)]}
