"""Runs a Pallas kernel for Mosaic GPU: on the GPU, or in Pallas's interpreter. This is for a worker."""

import re
from typing import Any
from unittest.mock import patch

import jax
import numpy as np
from jax._src.pallas.mosaic_gpu.interpret import interpret_pallas_call, params
from jax._src.pallas.mosaic_gpu.primitives import load_p
from jax._src.state.primitives import get_p

from workbench.compilers import mosaic_interpret  # noqa: F401 - teaches JAX 0.10's interpreter to skip layouts
from workbench.compilers.jax_errors import errors_explained
from workbench.compilers.jax_pickling import Call
from workbench.compilers.parcels import Parcel
from workbench.errors import CompileError, RunError

CALLBACK_ERROR = re.compile(r"^\w+Error: (.*)", re.MULTILINE)
BUFFER_NAME = re.compile(r" of \w*AllocationKey\(.*?\)(?=:)")
UNKNOWN_PRIMITIVE = re.compile(r"(?:rule for primitive|Evaluation rule for) '(\w+)'")


def outputs_of(parcel: Parcel, is_interpreted: bool) -> Any:
    """The job. It gives the function's outputs as NumPy arrays."""
    call: Call = parcel.open()
    for name, value in call.settings.items():
        jax.config.update(name, value)
    try:
        with errors_explained(parcel.sources):
            return _interpreted(call) if is_interpreted else _computed(call)
    except CompileError as error:
        raise RunError(_reason(error.reason), error.place, error.excerpt) from None


def _computed(call: Call) -> Any:
    def placed(value: Any) -> Any:
        return jax.numpy.asarray(value) if isinstance(value, np.ndarray) else value

    args, kwargs = jax.tree.map(placed, (call.args, call.kwargs))
    return jax.tree.map(np.array, call.function(*args, **kwargs))


def _interpreted(call: Call) -> Any:
    """Memory that is never written reads as NaN, or as the largest integer."""

    def get(*operands: Any, tree: Any, optimized: bool) -> Any:
        """`plgpu.load` reads as indexing does, which the interpreter of JAX 0.10 does not know."""
        return get_p.bind(*operands, tree=tree)

    interpret_pallas_call.reset_gpu_interpret_mode_state()  # a failure leaves its buffers behind
    try:
        with patch.object(load_p, "bind", get), params.force_gpu_interpret_mode(params.InterpretGPUParams()):
            return _computed(call)
    except jax.errors.JaxRuntimeError as error:
        # The interpreter's own error comes as text, after the traceback of a callback.
        complaints = CALLBACK_ERROR.findall(str(error)) or [str(error)]
        raise RunError(f"Pallas's interpreter stopped: {BUFFER_NAME.sub('', complaints[-1])}") from None


def _reason(reason: str) -> str:
    if unknown := UNKNOWN_PRIMITIVE.search(reason):
        return f"The kernel uses {unknown[1]}, which Pallas's interpreter cannot compute. Running it needs a GPU."
    return reason
