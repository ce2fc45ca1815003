"""Recognising Triton's kernels, hearing their launches, and launching them on a GPU without torch."""

import copy
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

import triton
from triton.backends.nvidia.driver import CudaDriver, CudaLauncher, CudaUtils
from triton.runtime import _allocation, driver
from triton.runtime.autotuner import Autotuner, Heuristics
from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.jit import KernelInterface

from workbench.compilers.triton_descriptors import is_descriptor
from workbench.errors import WorkbenchError

_patching = threading.RLock()


def is_kernel(candidate: object) -> bool:
    return isinstance(candidate, KernelInterface)


def is_interpreted(kernel: Any) -> bool:
    """Whether the kernel was defined under TRITON_INTERPRET=1, so that this process cannot compile it."""
    return isinstance(kernel, InterpretedFunction)


def is_gluon(kernel: Any) -> bool:
    return not is_interpreted(kernel) and kernel.is_gluon()


def unwrapped(
    kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any], config: int, is_for_running: bool
) -> tuple[Any, dict[str, Any], tuple[str, ...]]:
    """The jit function under `@triton.heuristics` and `@triton.autotune`, its keyword arguments, and the configs.

    `config` picks one of the configs that pruning leaves, or the last if there are fewer.
    """
    kwargs = dict(kwargs)
    labels: tuple[str, ...] = ()
    while isinstance(kernel, Heuristics | Autotuner):
        positional = dict(zip(kernel.arg_names, args, strict=False))
        if isinstance(kernel, Heuristics):
            for name, heuristic in kernel.values.items():
                kwargs[name] = heuristic(positional | kwargs)
        else:
            pruner = copy.copy(kernel)
            pruner.nargs = positional
            configs = pruner.prune_configs(kwargs)
            labels = tuple(map(_config_label, configs))
            kwargs = _configured(configs[min(config, len(configs) - 1)], positional, kwargs, is_for_running)
        kernel = kernel.fn
    return kernel, kwargs, labels


def _configured(
    config: Any, positional: dict[str, Any], kwargs: dict[str, Any], is_for_running: bool
) -> dict[str, Any]:
    for name in config.all_kwargs().keys() & (positional | kwargs).keys():
        raise WorkbenchError(f"{name} is set by @triton.autotune. Choose with config=, or pass the kernel's .fn.")

    kwargs = {**kwargs, **config.all_kwargs()}
    # A hook may clear an output, which compiling must not do. But it may also size a descriptor's block.
    if config.pre_hook and (is_for_running or any(map(is_descriptor, (positional | kwargs).values()))):
        config.pre_hook(positional | kwargs)
    return kwargs


def _config_label(config: Any) -> str:
    return " ".join(
        f"{name}={value}" for name, value in config.all_kwargs().items() if (name, value) != ("num_ctas", 1)
    )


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
    kernel: Any,
    grid: tuple[int, ...],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    capability: int,
    scratch: Callable[[int], int],
) -> None:
    """Queue the kernel on the default stream of the current context. The user's own driver is put back after.

    `scratch` gives the address of so many bytes, for a kernel that calls `tl.make_tensor_descriptor`. It is asked
    only for powers of two, so that there are few sizes to keep.
    """

    def allocator(size: int, alignment: int, stream: int | None) -> Any:
        address = scratch(triton.next_power_of_2(size))
        return SimpleNamespace(data_ptr=lambda: address)

    previous, token = driver._active, _allocation._allocator.set(allocator)
    driver.set_active(_plain_driver(capability))
    try:
        kernel.run(*args, grid=grid, warmup=False, **kwargs)
    finally:
        _allocation._allocator.reset(token)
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
