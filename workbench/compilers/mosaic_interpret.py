"""Pallas's interpreter for Mosaic GPU kernels, the same on every version of JAX."""

from typing import Any

import jax
from jax._src.interpreters import mlir
from jax._src.pallas.mosaic_gpu.core import layout_cast_p
from jax._src.pallas.mosaic_gpu.interpret.params import InterpretGPUParams  # public only from JAX 0.11

# A layout changes no value. JAX 0.10's interpreter does not know that, and looks for code to run.
mlir.register_lowering(layout_cast_p, lambda context, value, **layout: [value], platform="cpu")


def interpreter_for(operand: jax.Array) -> Any:
    """What to pass as `plgpu.kernel`'s `interpret`: None for an array on a GPU, or one being traced to compile."""
    if isinstance(operand, jax.core.Tracer) or all(device.platform == "gpu" for device in operand.devices()):
        return None
    return InterpretGPUParams()
