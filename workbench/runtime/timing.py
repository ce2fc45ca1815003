"""Timing one call, in the same way whichever library does the work.

On a GPU, events around a call would count the gaps in which Python prepares each launch, and those are longer than
many kernels. CUPTI gives the start and end of each kernel on the device, whatever stream it is on.
"""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

from workbench.errors import WorkbenchError
from workbench.runtime import cuda

WARM_UP_SECONDS = 0.05
"""An idle GPU's clock is a fraction of its best, and rises under load."""
FEWEST_REPEATS, MOST_REPEATS = 5, 20
TIMED_SECONDS = 0.3

_REPEATS = f"{FEWEST_REPEATS} to {MOST_REPEATS} calls after at least {WARM_UP_SECONDS * 1e3:.0f} ms of warming up"
GPU_METHOD = (
    f"The summed durations of a call's GPU kernels, as CUPTI records them; the median of {_REPEATS}. The L2 cache is "
    "overwritten before each call. Gaps between launches, and copies that are not kernels, are not counted."
)
CPU_METHOD = (
    f"Wall-clock time of a call, waited for; the median of {_REPEATS}. "
    "The CPU's caches are left warm, so a small input can beat the limit."
)


class Timing(NamedTuple):
    samples: list[float]
    """The seconds that each of several calls took."""
    kernels: dict[str, float]
    """On a GPU, the mean seconds that a call spent in each kernel, by the name that the driver has for it."""


def time_call(call: Callable[[], Any]) -> Timing:
    import jax

    gpu = cuda.attached_gpu()

    def waited_seconds() -> float:
        start = time.perf_counter()
        jax.block_until_ready(call())
        if gpu:
            cuda.synchronize()  # for torch and CuPy
        return time.perf_counter() - start

    waited_seconds()  # this one may compile, with the GPU idle
    warm_ups = [waited_seconds()]
    end = time.perf_counter() + WARM_UP_SECONDS - warm_ups[0]
    while time.perf_counter() < end:
        warm_ups.append(waited_seconds())

    repeats = max(FEWEST_REPEATS, min(MOST_REPEATS, int(TIMED_SECONDS / min(warm_ups))))
    return _on_gpu(waited_seconds, repeats, gpu) if gpu else Timing([waited_seconds() for _ in range(repeats)], {})


def _on_gpu(call: Callable[[], object], repeats: int, gpu: cuda.Gpu) -> Timing:
    from workbench.compilers.jax_cupti import recorded_kernels

    # The cache is overwritten by the driver's own fill, which CUPTI does not list among the kernels.
    with cuda.allocation(4 * gpu.l2_bytes) as scratch, recorded_kernels() as kernels:
        for _ in range(repeats):
            cuda.clear(scratch, 4 * gpu.l2_bytes)
            call()
    return _by_call(kernels, repeats)


def _by_call(kernels: list[tuple[str, float]], repeats: int) -> Timing:
    """Share out each kernel's launches among the calls. Different kernels' records can come in any order."""
    launches: dict[str, list[float]] = {}
    for name, seconds in kernels:
        launches.setdefault(name, []).append(seconds)

    if not launches:
        raise WorkbenchError("It ran no kernel on the GPU.")
    if any(len(durations) % repeats for durations in launches.values()):
        raise WorkbenchError("It launches different kernels from one call to the next, so its calls cannot be timed.")
    if not all(0 < seconds < 3600 for _, seconds in kernels):
        raise WorkbenchError("CUPTI gave a kernel no valid time. Close any profiler, and run it again.")

    samples = [0.0] * repeats
    for durations in launches.values():
        for index, seconds in enumerate(durations):
            samples[index * repeats // len(durations)] += seconds
    return Timing(samples, {name: sum(durations) / repeats for name, durations in launches.items()})
