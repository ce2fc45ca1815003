"""Recognising Triton's kernels, hearing their launches, and launching them on a GPU without torch."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from triton.backends.nvidia.driver import CudaDriver, CudaLauncher, CudaUtils
from triton.runtime import driver
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.jit import KernelInterface

from workbench.errors import WorkbenchError

_patching = threading.RLock()


def is_kernel(candidate: object) -> bool:
    return isinstance(candidate, KernelInterface)


def is_interpreted(kernel: Any) -> bool:
    """Whether the kernel was defined under TRITON_INTERPRET=1, so that this process cannot compile it."""
    return isinstance(kernel, InterpretedFunction)


def unwrapped(kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The jit function under `@triton.heuristics`, and the keyword arguments that it would get."""
    kwargs = dict(kwargs)
    while isinstance(kernel, Heuristics):
        for name, heuristic in kernel.values.items():
            kwargs[name] = heuristic(dict(zip(kernel.arg_names, args, strict=False)) | kwargs)
        kernel = kernel.fn

    if isinstance(kernel, Autotuner):
        name = kernel.base_fn.__name__
        raise WorkbenchError(
            f"{name} is autotuned, so it has no single compilation. "
            f"Pass {name}.fn, with a config's values as keyword arguments."
        )
    return kernel, kwargs


@contextmanager
def launches_sent_to(listener: Callable[..., None]) -> Iterator[None]:
    """Inside, this thread's `kernel[grid](*args)` calls `listener(kernel, grid, *args)` and launches nothing."""
    with _patching:
        original, thread = KernelInterface.__getitem__, threading.get_ident()

        def indexed(kernel: Any, grid: Any) -> Any:
            return partial(listener, kernel, grid) if threading.get_ident() == thread else original(kernel, grid)

        KernelInterface.__getitem__ = indexed
        try:
            yield
        finally:
            KernelInterface.__getitem__ = original


def launch_on_gpu(
    kernel: Any, grid: tuple[int, ...], args: tuple[Any, ...], kwargs: dict[str, Any], capability: int
) -> None:
    """Queue the kernel on the default stream of the current context. The user's own driver is put back after."""
    previous = driver._active
    driver.set_active(_plain_driver(capability))
    try:
        kernel.run(*args, grid=grid, warmup=False, **kwargs)
    finally:
        driver.set_active(previous)


@cache
def _plain_driver(capability: int) -> Any:
    """Triton's CUDA driver, made without its constructor, which on 3.6 asks torch for the device and the stream."""
    plain = CudaDriver.__new__(CudaDriver)
    plain.utils = CudaUtils()
    plain.launcher_cls = CudaLauncher
    plain.get_current_device = lambda: 0
    plain.get_current_stream = lambda device: 0
    plain.get_device_capability = lambda device: divmod(capability, 10)
    return plain
