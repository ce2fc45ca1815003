"""`wb.fragments`: what a function on Mosaic GPU's `FragmentedArray` emits for each register."""

import ast
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import jax
import numpy as np

from workbench import layouts
from workbench.compilers.jax_pickling import function_name, pack_call
from workbench.compilers.jax_targets import DESCRIBED_GPU, find_jax_target
from workbench.compilers.mosaic_fragments import Emitted, Operand, array_parameters, emitted, whole_kernel
from workbench.errors import WorkbenchError
from workbench.layouts.mosaic import THREADS, Fragment
from workbench.lowering import Lowering, Source
from workbench.lowering.fragments import Fragments, register_count
from workbench.runtime.jax_compiling import plan_jax
from workbench.runtime.jax_worker import JAX_WORKER, run_job

MOST_REGISTERS = 512
"""A thread of a real GPU has 255."""


def fragments(
    function: Callable[..., Any],
    layout: Any = "WGMMA_LAYOUT",
    shape: Sequence[int] | str | None = None,
    dtype: Any = "float32",
    *,
    target: str = DESCRIBED_GPU,
) -> Fragments:
    """Apply a function to a real `FragmentedArray`, and see its registers beside the instructions emitted for each.

    `layout` and `shape` are as for `layout()`, and must be Mosaic's. Each parameter of the function gets an array of
    them, except one named `scratch`, which gets the shared memory that a reduction across warps needs:

        fragments(lambda x: (-x + 42.0).cos(approx=True), "WGMMA_LAYOUT", (64, 80))
        fragments(lambda x, scratch: x.reduce("add", 0, scratch), shape=(64, 16))
    """
    given, gpu = _fragment_layout(layout, shape), find_jax_target(target)
    operand = Operand(given.encoding, given.shape, _known_dtype(dtype))
    if gpu.platform != "cuda":
        raise WorkbenchError(f"Mosaic GPU compiles for NVIDIA GPUs, such as sm_90 and sm_100, and not for {target}.")
    if not callable(function) or not array_parameters(function):
        raise WorkbenchError("The first argument must be a function that takes an array, such as lambda x: -x.")

    JAX_WORKER.start()
    call = pack_call(function, (), {}, gpu)
    made = run_job(f"Applying {function_name(function)}", call.sources, emitted, call, operand, gpu, echo=True)
    return Fragments(
        _title(function, call.sources),
        gpu.name,
        given,
        operand.dtype.name,
        layouts.layout(made.layout, made.shape or None),
        made.dtype,
        made.instructions,
        made.returned,
        replace=partial(fragments, function, layout=given, shape=given.shape, dtype=operand.dtype, target=target),
        lower=partial(_lowered, function, operand, made, target),
    )


def _fragment_layout(spec: Any, shape: Sequence[int] | str | None) -> layouts.Layout:
    given = layouts.layout(spec, shape)
    if not isinstance(given.encoding, Fragment):
        raise WorkbenchError(
            f"A FragmentedArray needs one of Mosaic's layouts, such as WGMMA_LAYOUT, not {given.kind}."
        )
    if getattr(given.encoding, "unreduced_operation", None):
        raise WorkbenchError("Start from a layout with no Unreduced dimension, and reduce inside the function.")
    if register_count(given) > MOST_REGISTERS:
        raise WorkbenchError(
            f"That is {register_count(given):,} registers for each of the {THREADS} threads, and the limit is "
            f"{MOST_REGISTERS}. Use a smaller shape."
        )
    return layouts.Layout(given.encoding.reshaped(given.shape), given.shape)


def _known_dtype(dtype: Any) -> np.dtype[Any]:
    with suppress(TypeError):
        known: np.dtype[Any] = np.dtype(dtype)
        if any(jax.numpy.issubdtype(known, kind) for kind in (np.floating, np.integer, np.bool_)):
            return known
    raise WorkbenchError(f"{dtype!r} is not a type of element. Use one such as float32, bfloat16 or int32.")


def _title(function: Callable[..., Any], sources: tuple[Source, ...]) -> str:
    """A lambda's own text, cut out of the line that it stands in; any other function's name."""
    name = function_name(function)
    text = sources[0].text if sources and name == "<lambda>" else ""
    if text.count("lambda") != 1:
        return name

    text = text[text.index("lambda") :]
    for end in range(len(text), 0, -1):
        with suppress(SyntaxError):
            if isinstance(tree := ast.parse(f"({text[:end]})", mode="eval").body, ast.Lambda):
                return ast.unparse(tree)
    return name


def _lowered(function: Callable[..., Any], operand: Operand, made: Emitted, target: str) -> Lowering:
    if operand.encoding.kind == "splat":
        raise WorkbenchError("A splat array cannot be loaded from memory. Start from a tiled or strided layout.")

    result = Operand(layouts.layout(made.layout).encoding, made.shape, np.dtype(made.dtype))
    arrays = (operand.in_memory,) * len(array_parameters(function))
    return plan_jax(partial(whole_kernel, function, operand, result), arrays, {}, target)
