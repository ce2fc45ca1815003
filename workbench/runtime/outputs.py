"""Making arrays of the caller's own kind, on the caller's own device."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.errors import WorkbenchError
from workbench.runtime.arrays import Array, as_argument, library_of


def dense_input(name: str, value: Any) -> Array:
    """The array in row-major order with no gaps, copied only if it is not so already."""
    array = as_argument(name, value)
    if not isinstance(array, Array):
        raise WorkbenchError(f"{name} must be a NumPy, JAX, torch or CuPy array, and is a {type(value).__name__}.")

    match library_of(array.owner):
        case "numpy" | "cupy" if not array.owner.flags.c_contiguous:
            value = array.owner.copy(order="C")
        case "torch":
            value = value.contiguous()
    dense: Array = as_argument(name, value)
    return replace(dense, writable=False)


class Output:
    """An unfilled array like `model`. `argument` is for the kernel to write, and `result` for the caller."""

    def __init__(self, name: str, model: Any) -> None:
        self._model = model
        self._is_staged = library_of(model) == "jax" and not as_argument(name, model).on_gpu
        self._array = np.empty(model.shape, model.dtype) if self._is_staged else _empty_like(model)
        self.argument: Array = replace(as_argument(name, self._array), writable=True)

    def result(self) -> Any:
        return sys.modules["jax"].device_put(self._array, self._model.sharding) if self._is_staged else self._array


def to_numpy(value: Any) -> NDArray[Any]:
    """A host copy for checking. NumPy has no bf16 of its own, so torch's becomes float32."""
    match library_of(value):
        case "torch":
            on_host = value.detach().cpu()
            value = (on_host.float() if "bfloat16" in str(value.dtype) else on_host).numpy()
        case "cupy":
            value = value.get()
    return np.asarray(value)


def _empty_like(model: Any) -> Any:
    match library_of(model):
        case "jax":
            return sys.modules["jax"].lax.empty(model.shape, model.dtype)  # on a GPU this writes nothing
        case "torch":
            return model.new_empty(model.shape)
        case "numpy" | "cupy" as library:
            return sys.modules[library].empty(model.shape, model.dtype)
    return model  # a jax.ShapeDtypeStruct, which can be compiled for but not run
