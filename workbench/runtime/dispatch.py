"""`wb.lower`: hands a kernel or function to the compiler that it is written for."""

import dis
import inspect
import sys
import types
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from workbench.compilers.parcels import is_library
from workbench.compilers.targets import USUAL_TARGETS
from workbench.lowering import Lowering
from workbench.runtime.compiling import default_target, plan_triton
from workbench.runtime.hosts import has_grid_attached


def lower(kernel: Any, /, *args: Any, target: str | None = None, **kwargs: Any) -> Lowering:
    """Compile a kernel as a launch with these arguments would, for any target, with no GPU needed.

    `kernel` is a `@triton.jit` function, given its arguments without the grid, or a host function that launches
    one. Of a host function's several launches, `launch=1` picks the second. `target` defaults to the attached
    GPU, else sm_90.

    It may also be a JAX function or a Mosaic GPU kernel, for which cpu, rocm and tpu are targets too.
    """
    lowering = planner(kernel)(args, kwargs, target)
    lowering.main_stage  # noqa: B018 - compiles, so that a fault in the kernel is raised here
    return lowering


def planner(kernel: Any) -> Callable[[tuple[Any, ...], dict[str, Any], str | None], Lowering]:
    """What makes a lowering with no stage computed yet, from arguments, keywords and a target.

    It works the same from any thread, since JAX's mesh and settings are taken now.
    """
    if is_for_jax(kernel):
        from workbench.compilers.jax_pickling import present_surroundings
        from workbench.runtime.jax_compiling import plan_jax

        return partial(plan_jax, kernel, around=present_surroundings())
    return partial(plan_triton, kernel)


def usual_targets(kernel: Any, first: str | None) -> list[str]:
    """The choices of the explorer's target knob."""
    if is_for_jax(kernel):
        from workbench.runtime.jax_compiling import usual_jax_targets

        usual = usual_jax_targets(kernel)
        return list(dict.fromkeys([first or usual[0], *usual]))
    return list(dict.fromkeys([first or default_target(), *USUAL_TARGETS]))


def is_for_jax(function: Any) -> bool:
    """Whether to trace this with JAX, and not run it as a host function: it is so if it names no Triton kernel."""
    if "jax" not in sys.modules or not callable(function) or has_grid_attached(function):
        return False
    if "triton" not in sys.modules:
        return True
    from workbench.compilers.triton_kernels import is_kernel

    waiting, seen = [function], set()
    while waiting:
        value = waiting.pop()
        if is_kernel(value) or value is sys.modules["triton"].language:
            return False
        if id(value) not in seen:
            seen.add(id(value))
            waiting += _named_by(value)
    return True


def _named_by(value: Any) -> list[Any]:
    """What a function or class could call."""
    if isinstance(value, partial):
        return [value.func, *value.args, *value.keywords.values()]
    if inspect.ismethod(value) or isinstance(value, staticmethod | classmethod):
        return [value.__func__, getattr(value, "__self__", None)]

    home = getattr(value if inspect.isfunction(value) or inspect.isclass(value) else type(value), "__module__", "")
    if (
        not callable(value)
        or home.startswith("torch")
        or (is_library(home) and not home.startswith("workbench.kernels"))
    ):
        return []
    if not inspect.isfunction(value):
        return list(vars(value).values()) if inspect.isclass(value) else [type(value)]

    # In `jax.nn.softmax` the last name is an attribute, and not the notebook's own kernel of that name.
    uses = list(_instructions_in(value.__code__))
    loaded = {each.argval for each in uses if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    attributes = {each.argval for each in uses if each.opname in ("LOAD_ATTR", "LOAD_METHOD")}
    named = [value.__globals__[name] for name in loaded & value.__globals__.keys()]
    named += inspect.getclosurevars(value).nonlocals.values()
    return named + [
        vars(module)[name] for module in filter(inspect.ismodule, named) for name in attributes & vars(module).keys()
    ]


def _instructions_in(code: types.CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _instructions_in(constant)
