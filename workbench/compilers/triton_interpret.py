"""Triton's interpreter, without torch, with every memory access checked. It patches Triton, so it runs in a worker."""

import inspect
import linecache
import math
import operator
import types
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import triton.language as tl
from numpy.typing import NDArray
from triton import knobs
from triton.runtime import interpreter, jit

from workbench.compilers.triton_libdevice import provide_libdevice
from workbench.compilers.triton_numerics import correct_numerics, numbers_in
from workbench.compilers.triton_shapes import share_shapes
from workbench.compilers.triton_syntax import correct_syntax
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
LACKING = (interpreter.InterpreterBuilder, interpreter.InterpreterOptions)
"""A missing attribute of these is an operation that only the compiler has."""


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

    adapt_interpreter()
    builder = interpreter.interpreter_builder
    # Without `debug` the checks for overflow are worked out and never looked at, in a third of a program's time.
    is_debugged = bool(kwargs.get("debug") or kernel.kwargs.get("debug") or knobs.runtime.debug)
    builder.options = replace(builder.options, debug=is_debugged, sanitize_overflow=is_debugged)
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
    declared = {name: jit._normalize_ty(annotation) for name, annotation in function.__annotations__.items()}
    return {name: _argument(value, declared.get(name, "")) for name, value in bound.arguments.items()}


def _argument(value: Any, declared: str) -> Any:
    """Triton's interpreter ignores a parameter's declared type, and leaves a float as Python's, with no type at all."""
    if "constexpr" in declared:
        return value
    if isinstance(value, tuple):
        return interpreter._tuple_create(value, [_argument(item, "") for item in value])
    if not isinstance(value, int | float):
        return interpreter._implicit_cvt(value)

    is_declared = declared in jit.type_canonicalisation_dict.values()
    dtype = tl.str_to_ty(declared if is_declared else jit.mangle_type(value), None)
    return tl.tensor(interpreter.TensorHandle(np.array([value]).astype(interpreter._get_np_dtype(dtype)), dtype), dtype)


@cache
def adapt_interpreter() -> None:
    """Call this before a kernel is unpickled, so that a function that it imports by name is the adapted one."""
    # Triton patches its language again at every call of a jit function, which is most of a program's time.
    interpreter._patch_lang(types.SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    interpreter._patch_lang = lambda function: interpreter._LangPatchScope()
    interpreter._patch_builtin(tl.extra.cuda, interpreter.interpreter_builder, interpreter._LangPatchScope())

    # 3.6 converts a one-element array with int(), which NumPy 2.5 and later refuse.
    tl.tensor.__index__ = lambda tensor: int(tensor.handle.data.item())
    tl.multiple_of = _multiple_of
    np.seterr(all="ignore")  # a GPU overflows, and divides by zero, without a word
    share_shapes()
    correct_numerics()
    correct_syntax()
    provide_libdevice()


def _multiple_of(value: Any, multiples: Any) -> Any:
    """The compiler takes this on trust and makes vectors of the accesses. Only a scalar's promise is unambiguous."""
    if isinstance(value, tl.tensor) and not value.shape and not isinstance(multiples, list | tuple | tl.tuple):
        number, multiple = value.__index__(), operator.index(multiples)
        if number % multiple:
            promised = "a pointer" if value.dtype.is_ptr() else number
            raise RunError(f"tells tl.multiple_of that {promised} is a multiple of {multiple}, and it is not.")
    return value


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
    place, called = None, ""
    while True:
        link = error.__traceback__
        while link is not None:
            if (link.tb_frame.f_code.co_filename, link.tb_lineno) in own:
                place, called = Place(link.tb_frame.f_code.co_filename, link.tb_lineno), _called_at(link)
            link = link.tb_next
        if not isinstance(error, interpreter.InterpreterError) or error.__cause__ is None:
            break
        error = error.__cause__

    reason = str(error) if isinstance(error, RunError) else f"failed with {type(error).__name__}: {error}"
    if isinstance(error, NotImplementedError) or isinstance(getattr(error, "obj", None), LACKING):
        reason = f"calls {called}, which the interpreter cannot compute. Running it needs a GPU."
    program = interpreter.interpreter_builder.grid_idx[:grid_rank]
    return RunError(f"program {program if grid_rank > 1 else program[0]} {reason}", place, excerpt(sources, place))


def _called_at(link: types.TracebackType) -> str:
    """The function that a frame was calling, as the source spells it."""
    code = link.tb_frame.f_code
    line, _, column, _ = next(islice(code.co_positions(), link.tb_lasti // 2, None))
    return linecache.getline(code.co_filename, line or 0).encode()[column:].decode().partition("(")[0].strip()
