"""`wb.run` for a Pallas kernel, which takes no grid and returns its outputs."""

import re
from functools import cache
from typing import Any

import jax

from workbench.compilers import mosaic_running
from workbench.compilers.jax_pickling import function_name, pack_call
from workbench.compilers.jax_targets import DESCRIBED_GPU, find_jax_target
from workbench.errors import RunError
from workbench.runtime.arrays import library_of
from workbench.runtime.connection import available_gpu
from workbench.runtime.jax_compiling import plan_jax
from workbench.runtime.jax_worker import JAX_WORKER
from workbench.runtime.outputs import to_numpy
from workbench.runtime.workers import JobFailed, Worker

NEED_A_GPU = {"inline_mgpu_p": "plgpu.inline_mgpu", "mosaic_gpu_p": "Mosaic GPU's as_gpu_kernel"}
ASKS_FOR_INTERPRETER = re.compile(r"\binterpret=(?!None|False)")


def run_pallas(kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """The outputs are JAX arrays if any argument is one, and else NumPy's."""
    is_interpreted = available_gpu() is None
    wants_jax = any(library_of(leaf) == "jax" for leaf in jax.tree.leaves((args, kwargs)))
    args, kwargs = jax.tree.map(lambda leaf: to_numpy(leaf) if library_of(leaf) else leaf, (args, kwargs))
    if is_interpreted:
        _require_lowering(kernel, args, kwargs)

    worker = JAX_WORKER if is_interpreted else _gpu_worker()
    parcel = pack_call(kernel, args, kwargs, find_jax_target("cpu"))
    try:
        outputs = worker.call(mosaic_running.outputs_of, parcel, is_interpreted, echo=True)
    except JobFailed as failure:
        raise RunError(f"Running {function_name(kernel)} {failure}.") from None
    except RunError:
        _gpu_worker().stop()  # after a fault its process can never use the GPU again
        raise
    return jax.tree.map(jax.numpy.asarray, outputs) if wants_jax else outputs


def _require_lowering(kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """The interpreter runs much that Mosaic refuses, such as a sort. A kernel made with `interpret=` is let be."""
    lowering = plan_jax(kernel, args, kwargs, DESCRIBED_GPU)
    jaxpr = lowering.stages["jaxpr"].text if "jaxpr" in lowering.stages else ""
    for primitive, name in NEED_A_GPU.items():
        if f"{primitive}[" in jaxpr:
            raise RunError(f"{lowering.name} uses {name}, which Pallas cannot interpret. Running it needs a GPU.")
    if "stablehlo" not in lowering.stages and not ASKS_FOR_INTERPRETER.search(jaxpr):
        lowering.main_stage  # noqa: B018 - raises the reason


@cache
def _gpu_worker() -> Worker:
    return Worker("workbench.compilers.mosaic_running", "gpu", may_grow=True, XLA_PYTHON_CLIENT_PREALLOCATE="false")
