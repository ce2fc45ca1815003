"""The process in which JAX compiles.

It sees no GPU, so it takes no memory from one. Its count of virtual devices is fixed at its start, so it starts
with as many as any mesh may have.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from workbench.compilers.jax_targets import MOST_DEVICES
from workbench.lowering import Source
from workbench.runtime.compiling import explained
from workbench.runtime.workers import JobFailed, Worker, time_limit

Result = TypeVar("Result")

JAX_WORKER = Worker(
    "workbench.compilers.jax_compile",
    may_grow=True,  # loading the CUDA plugin alone is more than a worker may otherwise grow by
    CUDA_VISIBLE_DEVICES="",
    JAX_ENABLE_COMPILATION_CACHE="false",
    JAX_NUM_CPU_DEVICES=str(MOST_DEVICES),
    JAX_PLATFORMS="cpu",
    OPENBLAS_NUM_THREADS="1",
)


def run_job(
    doing: str, sources: tuple[Source, ...], job: Callable[..., Result], *args: Any, echo: bool = False
) -> Result:
    """A crash or a time-out is a `CompileError` that begins with `doing`."""
    try:
        return JAX_WORKER.call(job, *args, seconds=time_limit(), echo=echo)
    except JobFailed as failure:
        raise explained(f"{doing} {failure}", failure.log, sources) from None
