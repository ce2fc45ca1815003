"""One launch of one kernel, with its arguments checked and named."""

import inspect
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Any

from workbench.errors import WorkbenchError, suggestion
from workbench.runtime.arrays import Array, as_argument

Grid = tuple[int, ...] | Callable[[dict[str, Any]], tuple[int, ...]]

GRID_LIMITS = (2**31 - 1, 65535, 65535)
USUAL_OPTIONS = ("num_warps", "num_stages", "num_ctas", "maxnreg", "target")


@dataclass(frozen=True)
class Launch:
    kernel: Any
    grid: tuple[int, ...]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    configs: tuple[str, ...] = ()
    """What `@triton.autotune` would choose among, if the kernel has it. `kwargs` holds one of them."""

    @property
    def arrays(self) -> list[Array]:
        found: list[Array] = []

        def note(array: Array) -> Array:
            found.append(array)
            return array

        self.with_arrays(note)
        return found

    def with_arrays(self, change: Callable[[Array], Array]) -> "Launch":
        """The same launch with each array replaced, in the order of `arrays`."""
        return _converted(self, lambda name, value: change(value) if isinstance(value, Array) else value)


def require_triton() -> None:
    if find_spec("triton") is None:
        raise WorkbenchError("This needs Triton, which exists only for Linux. There, run: pip install triton")


def bind(
    kernel: Any, grid: Grid, args: tuple[Any, ...], kwargs: dict[str, Any], config: int = 0, is_for_running: bool = True
) -> Launch:
    """Check a launch as the user wrote it, and work out its grid. An autotuned kernel gets the given `config`."""
    require_triton()
    from workbench.compilers.triton_kernels import is_kernel, unwrapped

    if not isinstance(grid, tuple | list | int) and not callable(grid):
        _dimensions(grid, {})  # a forgotten grid shifts the arguments, and they would get the blame
    if not is_kernel(kernel):
        raise WorkbenchError(f"{getattr(kernel, '__name__', repr(kernel))} is not a kernel. Put @triton.jit above it.")

    kernel, kwargs, configs = unwrapped(kernel, args, kwargs, config, is_for_running)
    named = _named_arguments(kernel.fn, args, kwargs)
    return _converted(Launch(kernel, _dimensions(grid, named), args, kwargs, configs), _checked)


def take_index(name: str, function: Any, kwargs: dict[str, Any]) -> int:
    """Take `launch` or `config` out of the keyword arguments, unless the function has a parameter of that name."""
    own = inspect.signature(function).parameters if inspect.isfunction(function) else getattr(function, "arg_names", ())
    index = 0 if name in own else kwargs.pop(name, 0)
    if not hasattr(index, "__index__") or index < 0:
        raise WorkbenchError(f"{name} must be a number from 0 up, and is {index!r}.")
    return operator.index(index)


def check_index(name: str, index: int, count: int) -> None:
    if index >= max(count, 1):
        raise WorkbenchError(f"{name} must be from 0 to {max(count - 1, 0)}, and is {index}.")


def _named_arguments(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    signature = inspect.signature(function)
    for name in kwargs.keys() - signature.parameters.keys() - set(USUAL_OPTIONS):
        if hint := suggestion(name, signature.parameters) or suggestion(name.upper(), signature.parameters):
            raise WorkbenchError(f"{function.__name__} has no parameter {name}.{hint}")

    try:
        bound = signature.bind(*args, **{name: kwargs[name] for name in kwargs if name in signature.parameters})
    except TypeError as error:
        advice = " Only wb.run and wb.trace take a grid." if args and isinstance(args[0], tuple) else ""
        raise WorkbenchError(f"{function.__name__}({', '.join(signature.parameters)}): {error}.{advice}") from None
    bound.apply_defaults()
    return bound.arguments


def _dimensions(grid: Any, named: dict[str, Any]) -> tuple[int, ...]:
    try:
        grid = grid(named) if callable(grid) else grid
    except KeyError as error:
        raise WorkbenchError(f"The grid asks for {error}, which is not one of the kernel's parameters.") from None

    if not isinstance(grid, tuple | list) or not 1 <= len(grid) <= 3 or not all(hasattr(n, "__index__") for n in grid):
        given = repr(grid) if isinstance(grid, int | tuple | list) else f"a {type(grid).__name__}"
        raise WorkbenchError(f"The grid must be a tuple of one to three integers, such as (rows,), and not {given}.")

    dimensions = tuple(map(operator.index, grid))
    if not all(0 <= length <= limit for length, limit in zip(dimensions, GRID_LIMITS, strict=False)):
        raise WorkbenchError(f"A GPU's grid goes from 0 up to {GRID_LIMITS}, so {dimensions} cannot be launched.")
    return dimensions


def _checked(name: str, value: Any) -> Any:
    if isinstance(value, list):
        raise WorkbenchError(
            f"{name} is a list. Write a sequence as a tuple, and data as an array; "
            "a list is a knob, when passed by keyword to wb.explore or wb.benchmark."
        )
    if isinstance(value, dict | set | complex | range):
        raise WorkbenchError(f"{name} is a {type(value).__name__}. A kernel takes arrays, real numbers and tuples.")
    return as_argument(name, value)


def _converted(launch: Launch, convert: Callable[[str, Any], Any]) -> Launch:
    """Apply `convert(name, value)` to every argument, to each item of a tuple, and to a descriptor's array."""
    from workbench.compilers.triton_descriptors import is_descriptor, rebased

    def visit(name: str, value: Any) -> Any:
        if is_descriptor(value):
            return rebased(value, convert(name, value.base))
        if not isinstance(value, tuple):
            return convert(name, value)
        items = [visit(f"{name}[{index}]", item) for index, item in enumerate(value)]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)

    names = launch.kernel.arg_names
    args = tuple(visit(names[min(index, len(names) - 1)], value) for index, value in enumerate(launch.args))
    return replace(launch, args=args, kwargs={name: visit(name, value) for name, value in launch.kwargs.items()})
