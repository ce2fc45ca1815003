"""The attached NVIDIA GPU, through the driver's own library: what it is, its memory, and waiting for it.

The driver is all that a machine with a GPU is sure to have, and torch, CuPy, JAX and Triton share its primary
context, so an address from any of them is good here.
"""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from dataclasses import dataclass
from functools import cache
from typing import Any

from workbench.errors import RunError

# From CUdevice_attribute in cuda.h.
KILOHERTZ, MULTIPROCESSORS, MEMORY_KILOHERTZ, BUS_BITS, L2_BYTES = 13, 16, 36, 37, 38
CAPABILITY_MAJOR, CAPABILITY_MINOR = 75, 76


@dataclass(frozen=True)
class Gpu:
    name: str
    capability: int
    l2_bytes: int
    multiprocessors: int
    hertz: float
    peak_bandwidth: float
    """Bytes a second: the bus's width, twice in each cycle of the memory's clock."""

    @property
    def target(self) -> str:
        return f"sm_{self.capability}"


@cache
def attached_gpu() -> Gpu | None:
    """The first GPU that CUDA_VISIBLE_DEVICES lets through. Asking makes no context and takes no GPU memory."""
    try:
        _call("cuInit", 0)
    except (OSError, RunError):
        return None

    name = ctypes.create_string_buffer(256)
    _call("cuDeviceGetName", name, len(name), 0)
    return Gpu(
        name.value.decode(),
        capability=10 * _attribute(CAPABILITY_MAJOR) + _attribute(CAPABILITY_MINOR),
        l2_bytes=_attribute(L2_BYTES),
        multiprocessors=_attribute(MULTIPROCESSORS),
        hertz=1e3 * _attribute(KILOHERTZ),
        peak_bandwidth=2e3 * _attribute(MEMORY_KILOHERTZ) * _attribute(BUS_BITS) / 8,
    )


def card_name() -> str:
    """What tells the attached GPU from the machine's others, whatever CUDA_VISIBLE_DEVICES calls it."""
    uuid = ctypes.create_string_buffer(16)
    _call("cuDeviceGetUuid", uuid, 0)
    return uuid.raw.hex()


@contextmanager
def context() -> Iterator[None]:
    """Make the GPU this thread's current one, and put back whichever was current before."""
    _call("cuCtxPushCurrent_v2", _primary_context())
    try:
        yield
    finally:
        _driver().cuCtxPopCurrent_v2(byref(c_void_p()))


@context()
def synchronize() -> None:
    """Wait for all work on the GPU, whichever library queued it, and raise any fault that it met."""
    _call("cuCtxSynchronize")


@context()
def allocate(size: int) -> int:
    """The address of `size` bytes of GPU memory, aligned to 256."""
    address = c_uint64()
    _call("cuMemAlloc_v2", byref(address), c_size_t(max(size, 1)))
    return address.value


@contextmanager
def allocation(size: int) -> Iterator[int]:
    """As `allocate`, for memory that is freed after."""
    with context():
        address = allocate(size)
        try:
            yield address
        finally:
            _driver().cuMemFree_v2(c_uint64(address))  # unchecked: after a fault it fails too, and would hide the fault


@context()
def copy(destination: int, source: int, size: int) -> None:
    """Copy between any two addresses, host or GPU, after all queued work, and wait for the copy."""
    synchronize()
    _call("cuMemcpy", c_uint64(destination), c_uint64(source), c_size_t(size))
    synchronize()


@context()
def clear(address: int, size: int) -> None:
    """Fill GPU memory with zeros, and wait."""
    _call("cuMemsetD8_v2", c_uint64(address), 0, c_size_t(size))
    synchronize()


@cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call(function: str, *arguments: Any) -> None:
    status = getattr(_driver(), function)(*arguments)
    if status != 0:
        message = c_char_p()
        _driver().cuGetErrorString(status, byref(message))
        raise RunError(f"The GPU reported: {(message.value or b'an unknown error').decode()} (CUDA error {status}).")


def _attribute(number: int) -> int:
    value = c_int()
    _call("cuDeviceGetAttribute", byref(value), number, 0)
    return value.value


@cache
def _primary_context() -> c_void_p:
    primary = c_void_p()
    _call("cuDevicePrimaryCtxRetain", byref(primary), 0)
    return primary
