"""Host functions: the Python around a kernel that allocates, works out the grid and launches."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from importlib.util import find_spec
from typing import Any

from workbench.errors import WorkbenchError
from workbench.runtime.launches import USUAL_OPTIONS, Grid, Launch, bind, require_triton, take_index

Launcher = Callable[[Launch], object]

diverted_to: ContextVar[Callable[..., None] | None] = ContextVar("diverted_to", default=None)
"""What takes a kernel, its grid and its arguments in place of launching it."""


@contextmanager
def launches_diverted(launcher: Launcher, config: int = 0, is_for_running: bool = True) -> Iterator[None]:
    """Inside, `kernel[grid](...)`, `wb.run` and the built-in kernels all hand their launch to `launcher`."""
    if find_spec("triton") is None:
        yield
        return
    from workbench.compilers.triton_kernels import launches_sent_to

    def listener(kernel: Any, grid: Grid, /, *args: Any, **kwargs: Any) -> None:
        if "config" in kwargs and "config" not in getattr(kernel, "arg_names", ()):
            chosen = take_index("config", kernel, kwargs)
            launcher(replace(bind(kernel, grid, args, kwargs, chosen, is_for_running), configs=()))
        else:
            launcher(bind(kernel, grid, args, kwargs, config, is_for_running))

    token = diverted_to.set(listener)
    try:
        with launches_sent_to(listener):
            yield
    finally:
        diverted_to.reset(token)


def launches_of(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], config: int = 0) -> list[Launch]:
    """A kernel's one launch, or each that a host function makes. The host function runs, and its kernels do not."""
    require_triton()
    if not is_host_function(function):
        return [bind(function, (1,), args, kwargs, config, is_for_running=False)]

    launches: list[Launch] = []
    with launches_diverted(launches.append, config, is_for_running=False):
        call_host(function, args, kwargs, launches)
    return launches


def is_host_function(function: Any) -> bool:
    from workbench.compilers.triton_kernels import is_kernel

    return callable(function) and not is_kernel(function) and not _has_kernels_signature(function)


def has_grid_attached(function: Any) -> bool:
    """Whether this is `kernel[grid]`."""
    return str(getattr(function, "__qualname__", "")).startswith("KernelInterface.")


def call_host(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], launches: list[Launch]) -> Any:
    """Call a host function whose launches are diverted into `launches`, and see that it makes one."""
    name = getattr(function, "__name__", repr(function))
    if has_grid_attached(function):
        raise WorkbenchError("Pass the kernel itself, without [grid] after it.")
    try:
        result = function(*args, **kwargs)
    except WorkbenchError:
        raise
    except Exception as error:
        advice = " If it is a kernel, put @triton.jit above it." if "@triton.jit" in str(error) else ""
        for option in USUAL_OPTIONS:
            if f"unexpected keyword argument '{option}'" in str(error):
                advice = f". Give {name} a parameter {option}, and pass it on: kernel[grid](..., {option}={option})."
        raise WorkbenchError(f"{name} raised {type(error).__name__}: {error}{advice}") from error

    if not launches:
        raise WorkbenchError(f"{name} launched no Triton kernel. Pass a @triton.jit kernel or a function that does.")
    return result


def _has_kernels_signature(function: Any) -> bool:
    """Whether this is a kernel that lacks its decorator, going by a `tl.constexpr` parameter."""
    return inspect.isfunction(function) and any("constexpr" in str(kind) for kind in function.__annotations__.values())
