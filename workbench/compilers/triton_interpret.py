"""Triton's interpreter, without torch, with every memory access checked. It patches Triton, so it runs in a worker."""

import inspect
import traceback
import types
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import triton.language as tl
from numpy.typing import NDArray
from triton.runtime import interpreter

from workbench.compilers.triton_numerics import correct_numerics
from workbench.errors import Place, RunError
from workbench.lowering import Source
from workbench.lowering.source import excerpt

Addresses = NDArray[np.uint64]
Guard = Callable[[Addresses, NDArray[np.bool_], int, bool], Addresses]
"""Takes an access's addresses, mask, bytes an element and whether it writes; gives the real addresses or raises."""

ACCESSES = {
    "create_masked_load": False,
    "create_masked_store": True,
    "create_atomic_rmw": True,
    "create_atomic_cas": True,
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
    if not isinstance(kernel, interpreter.InterpretedFunction):
        raise RunError(f"{kernel.__name__} is a Gluon kernel, and Gluon has no interpreter. Running it needs a GPU.")

    _adapt_interpreter()
    for name, writes in ACCESSES.items():
        setattr(interpreter.interpreter_builder, name, _guarded(name, writes, guard))
    try:
        kernel.run(*args, grid=grid, warmup=False, **kwargs)
    except interpreter.InterpreterError as error:
        raise _at_users_line(error, sources, len(grid)) from None


@cache
def _adapt_interpreter() -> None:
    # The arguments are on the host already, and these two would ask torch to move them.
    interpreter.GridExecutor._init_args_hst = lambda self, args, kwargs: (args, kwargs)
    interpreter.GridExecutor._restore_args_dev = lambda self, *copies: None

    # Triton patches its language again at every call of a jit function, which is most of a program's time.
    interpreter._patch_lang(types.SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    interpreter._patch_lang = lambda function: interpreter._LangPatchScope()

    # 3.6 converts a one-element array with int(), which NumPy 2.5 and later refuse.
    tl.tensor.__index__ = lambda tensor: int(tensor.handle.data.item())
    correct_numerics()


def _guarded(name: str, writes: bool, guard: Guard) -> Callable[..., Any]:
    """The builder's method `name`, with its pointers passed through `guard`. Its parameters vary with the version."""
    original = getattr(interpreter.InterpreterBuilder, name)
    parameters = list(inspect.signature(original).parameters)[1:]
    pointers_at = next(index for index, parameter in enumerate(parameters) if parameter.startswith("ptr"))
    mask_at = parameters.index("mask") if "mask" in parameters else None

    def access(*args: Any, **hints: Any) -> Any:
        pointers = args[pointers_at]
        mask = np.broadcast_to(True if mask_at is None else args[mask_at].data, pointers.data.shape)
        size = max(1, pointers.get_element_ty().primitive_bitwidth // 8)
        real = interpreter.TensorHandle(guard(pointers.data, mask.astype(bool), size, writes), pointers.dtype)
        return original(interpreter.interpreter_builder, *args[:pointers_at], real, *args[pointers_at + 1 :], **hints)

    return access


def _at_users_line(error: BaseException, sources: tuple[Source, ...], grid_rank: int) -> RunError:
    own = {place for source in sources for place in source.lines}
    place = None
    while isinstance(error, interpreter.InterpreterError) and error.__cause__ is not None:
        error = error.__cause__
        for frame, line in traceback.walk_tb(error.__traceback__):
            if (frame.f_code.co_filename, line) in own:
                place = Place(frame.f_code.co_filename, line)

    program = interpreter.interpreter_builder.grid_idx[:grid_rank]
    reason = str(error) if isinstance(error, RunError) else f"failed with {type(error).__name__}: {error}"
    return RunError(f"program {program if grid_rank > 1 else program[0]} {reason}", place, excerpt(sources, place))
