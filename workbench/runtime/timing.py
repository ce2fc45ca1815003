"""Timing one call, in the same way whichever library does the work."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError
from workbench.runtime import cuda

WARM_UPS = 2
REPEATS = 20
CPU_SECONDS = 1.0

GPU_METHOD = (
    f"The summed durations of a call's GPU kernels, as CUPTI records them, over {REPEATS} calls after {WARM_UPS} to "
    "warm up. The L2 cache is overwritten before each call. Launch gaps and copies from the host are not counted."
)
CPU_METHOD = (
    f"Wall-clock time of a call, waited for, over up to {REPEATS} calls after {WARM_UPS} to warm up. "
    "The CPU's caches are left warm."
)


def time_call(call: Callable[[], Any]) -> list[float]:
    """The seconds that each of several calls took."""
    import jax

    def finished_call() -> None:
        jax.block_until_ready(call())

    for _ in range(WARM_UPS):
        finished_call()
    gpu = cuda.attached_gpu()
    return _on_gpu(finished_call, gpu) if gpu else _on_cpu(finished_call)


def _on_gpu(call: Callable[[], None], gpu: cuda.Gpu) -> list[float]:
    from workbench.compilers.jax_cupti import recorded_kernels

    samples = []
    with cuda.allocation(2 * gpu.l2_bytes) as scratch:
        for _ in range(REPEATS):
            cuda.clear(scratch, 2 * gpu.l2_bytes)
            with recorded_kernels() as durations:
                call()
                cuda.synchronize()
            if not durations:
                raise WorkbenchError("It ran no kernel on the GPU.")
            samples.append(sum(durations))
    return samples


def _on_cpu(call: Callable[[], None]) -> list[float]:
    samples: list[float] = []
    while len(samples) < 3 or (len(samples) < REPEATS and np.sum(samples) < CPU_SECONDS):
        start = time.perf_counter()
        call()
        samples.append(time.perf_counter() - start)
    return samples
