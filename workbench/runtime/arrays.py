"""NumPy, JAX, torch and CuPy arrays as a kernel sees them: an address, a type and strides.

No framework is imported here. One that the user has not imported cannot have made the array.
"""

import math
import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError

KERNEL_TYPES = """bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64
float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz""".split()  # noqa: SIM905 - a list would take 17 lines
COMPLEX_PARTS = {"complex64": "float32", "complex128": "float64"}


@dataclass(frozen=True)
class Array:
    """An array argument. Triton takes it for a tensor, since it has `dtype` and `data_ptr`."""

    name: str
    dtype: str
    itemsize: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In bytes."""
    address: int = 0
    on_gpu: bool = False
    writable: bool = True
    owner: Any = field(default=None, compare=False, repr=False)
    """What keeps the memory alive, or None where there is only a shape."""

    @property
    def span(self) -> range:
        """The byte offsets from `address` that the elements lie within."""
        if 0 in self.shape:
            return range(0)
        reaches = [(length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True)]
        return range(sum(min(0, reach) for reach in reaches), sum(max(0, reach) for reach in reaches) + self.itemsize)

    def data_ptr(self) -> int:
        return self.address

    def ptr_range(self) -> int:
        """For AMD, where Triton uses 32-bit offsets into an array of under 2 GiB."""
        return len(self.span)


def library_of(value: object) -> str | None:
    """Which of "numpy", "jax", "torch" and "cupy" the array belongs to; None for anything else."""
    for library, kind in [("numpy", "ndarray"), ("jax", "Array"), ("torch", "Tensor"), ("cupy", "ndarray")]:
        if isinstance(value, getattr(sys.modules.get(library), kind, ())):
            return library
    return None


def as_argument(name: str, value: Any) -> Any:
    """An array as an `Array`, a NumPy scalar as a Python one, and anything else as it is."""
    argument = described(name, value)
    if isinstance(argument, Array) and argument.dtype in COMPLEX_PARTS:
        raise _unknown_type(name, argument.dtype, "View it as pairs of floats.")
    return argument


def described(name: str, value: Any) -> Any:
    """As `as_argument`, but a complex array is let through."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, getattr(sys.modules.get("jax"), "ShapeDtypeStruct", ())):
        return _dense(name, value)

    match library_of(value):
        case "numpy":
            return _strided(name, value, address=value.ctypes.data, writable=value.flags.writeable)
        case "cupy":
            return _strided(name, value, address=value.data.ptr, on_gpu=_on_first_gpu(name, value.device.id))
        case "jax":
            return _from_jax(name, value)
        case "torch":
            return _from_torch(name, value)
    return value


def _strided(name: str, value: Any, **where: Any) -> Array:
    return Array(name, _type_name(name, value.dtype), value.itemsize, value.shape, value.strides, owner=value, **where)


def _dense(name: str, value: Any, **where: Any) -> Array:
    itemsize, shape = value.dtype.itemsize, tuple(value.shape)
    strides = tuple(itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return Array(name, _type_name(name, value.dtype), itemsize, shape, strides, **where)


def _from_jax(name: str, value: Any) -> Array:
    if isinstance(value, sys.modules["jax"].core.Tracer):
        raise WorkbenchError(f"{name} is being traced by JAX and has no memory yet. Call the kernel outside jax.jit.")

    _type_name(name, value.dtype)
    device, *others = value.devices()
    if device.platform == "gpu" and not others:
        address = value.block_until_ready().unsafe_buffer_pointer()
        on_gpu = _on_first_gpu(name, device.local_hardware_id)
        return _dense(name, value, address=address, on_gpu=on_gpu, writable=False, owner=value)

    on_host = np.asarray(value)
    return _strided(name, on_host, address=on_host.ctypes.data, writable=False)


def _from_torch(name: str, value: Any) -> Array:
    if value.layout != sys.modules["torch"].strided or value.device.type not in ("cpu", "cuda", "meta"):
        raise WorkbenchError(f"{name} must be a dense tensor on the CPU or an NVIDIA GPU.")

    itemsize = value.element_size()
    strides = tuple(stride * itemsize for stride in value.stride())
    on_gpu = value.is_cuda and _on_first_gpu(name, value.device.index)
    where = {"address": value.data_ptr(), "on_gpu": on_gpu, "owner": None if value.is_meta else value}
    return Array(name, _type_name(name, value.dtype), itemsize, tuple(value.shape), strides, **where)


def _type_name(name: str, dtype: Any) -> str:
    type_name = str(dtype).removeprefix("torch.")
    if type_name not in KERNEL_TYPES and type_name not in COMPLEX_PARTS:
        raise _unknown_type(name, type_name, "Convert it to float32 or another.")
    return type_name


def _unknown_type(name: str, type_name: str, way_out: str) -> WorkbenchError:
    return WorkbenchError(f"{name} holds {type_name}, which is not one of Triton's types. {way_out}")


def _on_first_gpu(name: str, index: int) -> bool:
    if index != 0:
        raise WorkbenchError(f"{name} is on GPU {index}, and only GPU 0 is used. Choose it with CUDA_VISIBLE_DEVICES.")
    return True
