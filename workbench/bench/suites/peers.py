"""Other libraries' functions, on the same arrays as ours. A JAX peer needs only `jax.jit`.

    peers = {"torch.softmax": in_torch(lambda torch, x: torch.softmax(x, -1))}

The library is imported in the worker that times it, and gets each JAX array with no copy.
"""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from workbench.runtime.arrays import library_of
from workbench.runtime.cuda import attached_gpu


def in_torch(function: Callable[..., Any]) -> Callable[..., Any] | None:
    """A peer that calls `function(torch, *inputs)`, or None if torch is not installed."""
    return partial(_call, "torch", function) if find_spec("torch") else None


def in_cupy(function: Callable[..., Any]) -> Callable[..., Any] | None:
    """A peer that calls `function(cupy, *inputs)`, or None without CuPy and a GPU. CuPy has no bfloat16."""
    return partial(_call, "cupy", function) if find_spec("cupy") and attached_gpu() else None


def _call(name: str, function: Callable[..., Any], /, *inputs: Any) -> Any:
    library = import_module(name)
    return function(library, *(library.from_dlpack(x) if library_of(x) == "jax" else x for x in inputs))
