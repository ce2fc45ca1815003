"""Making arrays of the caller's own kind, on the caller's own device."""

import sys
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.errors import WorkbenchError
from workbench.runtime.arrays import COMPLEX_PARTS, Array, as_argument, described, library_of
from workbench.runtime.cuda import attached_gpu


def dense_input(name: str, value: Any, *, allow_complex: bool = False) -> Array:
    """The array in row-major order with no gaps, copied only if it is not so already.

    A complex one must go through `as_pairs` on its way to a kernel.
    """
    array = required_array(name, value) if allow_complex else as_argument(name, required_array(name, value))
    match library_of(array.owner):
        case "numpy" | "cupy" if not array.owner.flags.c_contiguous:
            array = described(name, array.owner.copy(order="C"))
        case "torch":  # it conjugates and negates lazily, with a flag that a kernel cannot see
            array = described(name, array.owner.resolve_conj().resolve_neg().contiguous())
    return replace(array, writable=False)


def as_pairs(array: Array) -> Array:
    """The same memory as floats, with a last axis of (real, imaginary). A real array is returned as it is."""
    if array.dtype not in COMPLEX_PARTS:
        return array
    half = array.itemsize // 2
    shape, strides = (*array.shape, 2), (*array.strides, half)
    return replace(array, dtype=COMPLEX_PARTS[array.dtype], itemsize=half, shape=shape, strides=strides)


class Output:
    """An unfilled array of `model`'s kind, on its device. `argument` is for the kernel, and `result` for the caller.

    `shape` and `dtype`, a name such as "int32", default to the model's. A complex `argument` is pairs of floats.
    With a model of None, the result is a JAX array where there is a GPU and a NumPy array where there is none.
    """

    def __init__(self, name: str, model: Any, shape: tuple[int, ...] | None = None, dtype: str | None = None) -> None:
        if model is None:
            model = (import_module("jax.numpy") if attached_gpu() else np).empty(0, "float32")
        pattern = required_array(name, model)
        shape = pattern.shape if shape is None else tuple(shape)
        dtype = pattern.dtype if dtype is None else dtype

        # A JAX array on the CPU has no address to write to, so NumPy holds the result until it is asked for.
        self._staged_for = None
        if library_of(model) == "jax" and not pattern.on_gpu:
            self._staged_for = model.sharding if shape == pattern.shape else min(model.devices(), key=lambda d: d.id)
            model = pattern.owner

        self._array = _empty(name, model, shape, dtype)
        self.argument: Array = replace(as_pairs(described(name, self._array)), writable=True)

    def result(self) -> Any:
        if self._staged_for is None:
            return self._array
        return sys.modules["jax"].device_put(self._array, self._staged_for)


def to_numpy(value: Any) -> NDArray[Any]:
    """A host copy for checking. NumPy has no bf16 of its own, so torch's becomes float32."""
    match library_of(value):
        case "torch":
            on_host = value.detach().cpu().resolve_conj().resolve_neg()
            value = (on_host.float() if "bfloat16" in str(value.dtype) else on_host).numpy()
        case "cupy":
            value = value.get()
    return np.asarray(value)


def required_array(name: str, value: Any) -> Array:
    array = described(name, value)
    if not isinstance(array, Array):
        raise WorkbenchError(f"{name} must be a NumPy, JAX, torch or CuPy array, and is a {type(value).__name__}.")
    return array


def _empty(name: str, model: Any, shape: tuple[int, ...], dtype: str) -> Any:
    match library_of(model):
        case "jax":
            return sys.modules["jax"].lax.empty(shape, dtype)  # on a GPU this writes nothing
        case "torch":
            return model.new_empty(shape, dtype=getattr(sys.modules["torch"], dtype))
        case "numpy" | "cupy" as library:
            try:
                return sys.modules[library].empty(shape, dtype)
            except (MemoryError, ValueError) as error:
                raise WorkbenchError(f"There is no room for {name}, of shape {shape}: {error}") from None
    return sys.modules["jax"].ShapeDtypeStruct(shape, dtype)  # it can be compiled for but not run
