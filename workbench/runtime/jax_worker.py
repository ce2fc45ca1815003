"""The process in which JAX compiles.

It sees no GPU, so it takes no memory from one. Its count of virtual devices is fixed at its start, so it starts
with as many as any mesh may have.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from workbench.compilers.jax_targets import DESCRIBED_GPU, MOST_DEVICES
from workbench.lowering import Source
from workbench.runtime.compiling import explained
from workbench.runtime.workers import JobFailed, Worker, time_limit

Result = TypeVar("Result")


@cache
def worker_for(gpu: str) -> Worker:
    """Mosaic keeps the first GPU that it compiles for until the process ends, so each GPU needs its own."""
    return Worker(
        "workbench.compilers.jax_compile",
        may_grow=True,  # loading the CUDA plugin alone is more than a worker may otherwise grow by
        WORKBENCH_MOSAIC_GPU=gpu,  # nothing reads this, but a cluster tells its processes apart by their settings
        CUDA_VISIBLE_DEVICES="",
        JAX_ENABLE_COMPILATION_CACHE="false",
        JAX_NUM_CPU_DEVICES=str(MOST_DEVICES),
        JAX_PLATFORMS="cpu",
        OPENBLAS_NUM_THREADS="1",
    )


JAX_WORKER = worker_for(DESCRIBED_GPU)
"""It does everything but Mosaic's late stages for another GPU."""


def run_job(
    doing: str,
    sources: tuple[Source, ...],
    job: Callable[..., Result],
    *args: Any,
    echo: bool = False,
    worker: Worker = JAX_WORKER,
) -> Result:
    """A crash or a time-out is a `CompileError` that begins with `doing`."""
    try:
        return worker.call(job, *args, seconds=time_limit(), echo=echo)
    except JobFailed as failure:
        raise explained(f"{doing} {failure}", failure.log, sources) from None
