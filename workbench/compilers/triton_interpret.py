"""Triton's interpreter, without torch, with every memory access checked. It patches Triton, so it runs in a worker."""

import inspect
import math
import traceback
import types
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import triton.language as tl
from numpy.typing import NDArray
from triton.runtime import interpreter

from workbench.compilers.triton_numerics import correct_numerics, numbers_in
from workbench.errors import Place, RunError
from workbench.lowering import Source
from workbench.lowering.source import excerpt

Addresses = NDArray[np.uint64]
Guard = Callable[[Addresses, NDArray[np.bool_], int, bool], Addresses]
"""Takes an access's addresses, mask, bytes an element and whether it writes; gives the real addresses or raises."""

Watcher = Callable[[str, NDArray[Any]], None]
"""Hears of each access once it is made: "load", "store" or "atomic", and the values that it read or brought."""

ACCESSES = {
    "create_masked_load": "load",
    "create_masked_store": "store",
    "create_atomic_rmw": "atomic",
    "create_atomic_cas": "atomic",
}


def interpret(
    kernel: Any,
    grid: tuple[int, ...],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    guard: Guard,
    sources: tuple[Source, ...],
) -> None:
    """Run each program of the grid in turn."""
    run_program = program_runner(kernel, grid, args, kwargs, guard, sources)
    for number in range(math.prod(grid)):
        run_program(number)


def program_runner(
    kernel: Any,
    grid: tuple[int, ...],
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    guard: Guard,
    sources: tuple[Source, ...],
    watcher: Watcher | None = None,
) -> Callable[[int], None]:
    """A function that runs one program, given its row-major number in the grid."""
    if not isinstance(kernel, interpreter.InterpretedFunction):
        raise RunError(f"{kernel.__name__} is a Gluon kernel, and Gluon has no interpreter. Running it needs a GPU.")

    _adapt_interpreter()
    builder = interpreter.interpreter_builder
    for name, op in ACCESSES.items():
        setattr(builder, name, _guarded(name, op, guard, watcher))
    function = kernel.rewrite()
    arguments = _arguments(function, args, kwargs)
    padded = (*grid, 1, 1)[:3]
    builder.set_grid_dim(*padded)

    def run_program(number: int) -> None:
        builder.set_grid_idx(number // (padded[1] * padded[2]), number // padded[2] % padded[1], number % padded[2])
        try:
            function(**arguments)
        except Exception as error:
            raise _at_users_line(error, sources, len(grid)) from None

    return run_program


def _arguments(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Each parameter's value as the kernel sees it. Options such as `num_warps` mean nothing to the interpreter."""
    signature = inspect.signature(function)
    bound = signature.bind(*args, **{name: kwargs[name] for name in kwargs if name in signature.parameters})
    bound.apply_defaults()
    constants = interpreter.GridExecutor(function, list(signature.parameters), None).constexprs
    return {
        name: value if name in constants else interpreter._implicit_cvt(value)
        for name, value in bound.arguments.items()
    }


@cache
def _adapt_interpreter() -> None:
    # Triton patches its language again at every call of a jit function, which is most of a program's time.
    interpreter._patch_lang(types.SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    interpreter._patch_lang = lambda function: interpreter._LangPatchScope()

    # 3.6 converts a one-element array with int(), which NumPy 2.5 and later refuse.
    tl.tensor.__index__ = lambda tensor: int(tensor.handle.data.item())
    correct_numerics()


def _guarded(name: str, op: str, guard: Guard, watcher: Watcher | None) -> Callable[..., Any]:
    """The builder's method `name`, with its pointers passed through `guard`. Its parameters vary with the version."""
    original = getattr(interpreter.InterpreterBuilder, name)
    parameters = list(inspect.signature(original).parameters)[1:]
    pointers_at = next(index for index, parameter in enumerate(parameters) if parameter.startswith("ptr"))
    values_at = next((index for index, parameter in enumerate(parameters) if parameter.startswith("val")), None)
    mask_at = parameters.index("mask") if "mask" in parameters else None

    def access(*args: Any, **hints: Any) -> Any:
        pointers = args[pointers_at]
        mask = np.empty(pointers.data.shape, bool)
        mask[...] = True if mask_at is None else args[mask_at].data
        size = max(1, pointers.get_element_ty().primitive_bitwidth // 8)
        real = interpreter.TensorHandle(guard(pointers.data, mask, size, op != "load"), pointers.dtype)
        result = original(interpreter.interpreter_builder, *args[:pointers_at], real, *args[pointers_at + 1 :], **hints)
        if watcher:
            watcher(op, numbers_in(result if values_at is None else args[values_at]))
        return result

    return access


def _at_users_line(error: BaseException, sources: tuple[Source, ...], grid_rank: int) -> RunError:
    """Triton wraps the error again at each call of a jit function. The innermost says why."""
    own = {place for source in sources for place in source.lines}
    place = None
    while True:
        for frame, line in traceback.walk_tb(error.__traceback__):
            if (frame.f_code.co_filename, line) in own:
                place = Place(frame.f_code.co_filename, line)
        if not isinstance(error, interpreter.InterpreterError) or error.__cause__ is None:
            break
        error = error.__cause__

    program = interpreter.interpreter_builder.grid_idx[:grid_rank]
    reason = str(error) if isinstance(error, RunError) else f"failed with {type(error).__name__}: {error}"
    return RunError(f"program {program if grid_rank > 1 else program[0]} {reason}", place, excerpt(sources, place))
