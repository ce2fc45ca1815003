"""Measuring one point. This runs in a worker, where a fault on the GPU costs that point alone."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np

from workbench.bench.results import Point
from workbench.compilers.parcels import Parcel
from workbench.errors import WorkbenchError
from workbench.runtime.cuda import attached_gpu
from workbench.runtime.hosts import launches_diverted
from workbench.runtime.launches import Launch
from workbench.runtime.outputs import to_numpy
from workbench.runtime.running import launch_here
from workbench.runtime.timing import time_call

INTERPRETED_PROGRAMS = 4096
"""The largest launch that is checked with no GPU: a few seconds in the interpreter."""
GPU_COPY_BYTES, CPU_COPY_BYTES = 2**29, 2**27
TOLERANCES = {1: 2e-1, 2: 4e-2, 4: 5e-3, 8: 1e-6}
"""By bytes an element. That for 4 lets TF32 products through."""

NOT_TIMED = "Triton kernels are timed only on a GPU."


@dataclass(frozen=True)
class Experiment:
    contenders: dict[str, Callable[..., Any]]
    inputs: Callable[[Any], Any]
    bytes: Callable[..., float] | None
    reference: Callable[..., Any] | None


class _TooLargeToInterpret(BaseException):
    """Not an Exception, so that it passes through a host function's own handlers."""


def measure(parcel: Parcel, point: Point, knob_values: Parcel) -> Point:
    """Fill in `point`: check the contender's result, then time it."""
    experiment: Experiment = _opened(parcel)
    inputs = _blamed_on("inputs", experiment.inputs, point.size)
    inputs = inputs if isinstance(inputs, tuple) else (inputs,)
    expected = experiment.reference and _leaves(_blamed_on("reference", experiment.reference, *inputs))
    call = partial(experiment.contenders[point.contender], *inputs, **knob_values.open())

    interpreted: list[Launch] = []

    def launcher(launch: Launch) -> None:
        if attached_gpu() is None:
            if expected is None or math.prod(launch.grid) > INTERPRETED_PROGRAMS:
                raise _TooLargeToInterpret
            interpreted.append(launch)
        launch_here(launch)

    with launches_diverted(launcher):
        try:
            result = _leaves(call())
        except _TooLargeToInterpret:
            return replace(point, status="needs-gpu", note=NOT_TIMED)

        if expected is not None and (difference := _difference(result, expected)):
            return replace(point, status="wrong", note=f"Not timed, because {difference}.")
        if interpreted:
            checked = f"In the interpreter its result matches the reference at {point.size:,}."
            return replace(point, status="needs-gpu", note=f"{NOT_TIMED} {checked}")

        if experiment.bytes:
            moved = float(_blamed_on("bytes", experiment.bytes, *inputs))
        else:
            moved = sum(getattr(array, "nbytes", 0) for array in [*inputs, *result])
        return replace(point, status="timed", bytes=moved, samples=time_call(call))


def measure_copy(point: Point) -> Point:
    """The quickest of several ways to read a large array of random numbers and write another."""
    ways: list[Callable[[], Any]]
    if attached_gpu():
        import jax

        from workbench.kernels import copy

        on_gpu = jax.random.normal(jax.random.key(0), (int(point.size) // 4,), np.float32)
        ways = [partial(copy, on_gpu, BLOCK=block) for block in (512, 1024, 4096)]
        ways.append(partial(jax.jit(jax.numpy.negative), on_gpu))
    else:
        source = np.random.default_rng(0).random(int(point.size) // 4, np.float32)
        ways = [partial(np.copyto, np.empty_like(source), source)]

    samples = min(map(time_call, ways), key=lambda seconds: float(np.median(seconds)))
    return replace(point, status="timed", bytes=2 * point.size, samples=samples)


@cache
def _opened(parcel: Parcel) -> Any:
    """Opened once, so that the contenders keep what they have compiled from one size to the next."""
    return parcel.open()


def _blamed_on(role: str, function: Callable[..., Any], *args: Any) -> Any:
    try:
        return function(*args)
    except Exception as error:
        raise WorkbenchError(f"The {role} function raised {type(error).__name__}: {error}") from None


def _leaves(result: Any) -> list[Any]:
    parts = result if isinstance(result, tuple | list) else [result]
    return [to_numpy(part) for part in parts if part is not None]


def _difference(results: list[Any], references: list[Any]) -> str:
    """How a result differs from the reference's, or nothing if it does not."""
    if (shapes := [part.shape for part in results]) != (expected := [part.shape for part in references]):
        return f"it returns arrays of shapes {shapes} and the reference {expected}"

    for result, reference in zip(results, references, strict=True):
        if not (close := _close(result, reference)).all():
            index = tuple(map(int, np.unravel_index(np.argmin(close), close.shape)))
            return f"it gives {result[index]!s} at {index} where the reference gives {reference[index]!s}"
    return ""


def _close(result: Any, reference: Any) -> Any:
    if reference.dtype.kind in "biu" or reference.size == 0:
        return np.asarray(result == reference)

    narrowest = min(part.itemsize // (2 if part.dtype.kind == "c" else 1) for part in (result, reference))
    result, reference = (part.astype(np.float32) if part.itemsize < 4 else part for part in (result, reference))
    typical = np.mean(np.abs(reference), where=np.isfinite(reference)) if np.isfinite(reference).any() else 0
    tolerance = TOLERANCES[narrowest]
    return np.asarray(np.isclose(result, reference, rtol=tolerance, atol=tolerance * typical, equal_nan=True))
