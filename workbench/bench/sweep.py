"""`wb.benchmark`: every contender, at every size, with every setting of its knobs."""

import datetime
import inspect
import itertools
import numbers
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from workbench.bench import jobs
from workbench.bench.results import BenchmarkResult, Point
from workbench.compilers.parcels import pack
from workbench.errors import WorkbenchError
from workbench.runtime import timing
from workbench.runtime.compiling import setting_text
from workbench.runtime.cuda import attached_gpu
from workbench.runtime.machine import cpu_name, installed_versions
from workbench.runtime.workers import JobFailed, Worker, time_limit

Run = tuple[Point, dict[str, Any]]
"""A point to measure, with the values of its knobs."""


def benchmark(
    contenders: Mapping[str, Callable[..., Any]] | Callable[..., Any],
    /,
    sizes: Iterable[float],
    inputs: Callable[[Any], Any],
    bytes: Callable[..., float] | None = None,
    reference: Callable[..., Any] | None = None,
    size_label: str = "size",
    **knobs: Any,
) -> BenchmarkResult:
    """Time each contender on `inputs(size)`, beside a plain copy on the same device.

    `bytes(*inputs)` is the traffic that a call needs, by default the size of its inputs and results. A result that
    differs from `reference(*inputs)` is not timed. Each other keyword goes to the contenders that take it, and a
    list is tried value by value. A point that fails, or an interrupt, leaves the others in the result.
    """

    experiment = jobs.Experiment(_named(contenders), inputs, bytes, reference)
    runs = _runs(experiment.contenders, _sorted_sizes(sizes), knobs)
    parcel = pack(experiment)

    gpu = attached_gpu()
    points: list[Point] = []
    copy = Point("copy", {}, jobs.GPU_COPY_BYTES if gpu else jobs.CPU_COPY_BYTES, "failed")
    interrupted = False
    with _timing_worker() as worker, _progress_line() as show:
        try:
            for point, values in runs:
                show(f"{len(points) + 1} of {len(runs)}: {point.label} at {point.size:,}")
                untimed = next((p for p in points if p.label == point.label and p.status == "needs-gpu"), None)
                if untimed:
                    points.append(replace(untimed, size=point.size))
                else:
                    points.append(_measured(worker, point, jobs.measure, parcel, point, pack(values)))
            copy = _measured(worker, copy, jobs.measure_copy, copy)
        except KeyboardInterrupt:
            interrupted = True

    if points and all(point.status == "failed" for point in points):
        raise WorkbenchError(f"Nothing could be timed. {points[0].label} at {points[0].size:,}: {points[0].note}")
    return BenchmarkResult(
        points,
        copy,
        device=gpu.name if gpu else cpu_name(),
        on_gpu=gpu is not None,
        date=datetime.date.today().isoformat(),
        versions=installed_versions("triton", "jax", "numpy", "torch"),
        method=timing.GPU_METHOD if gpu else timing.CPU_METHOD,
        size_label=str(size_label),
        interrupted=interrupted,
    )


def _named(contenders: Any) -> dict[str, Callable[..., Any]]:
    if callable(contenders):
        contenders = {getattr(contenders, "__name__", "function"): contenders}
    if not isinstance(contenders, Mapping) or not contenders or not all(map(callable, contenders.values())):
        raise WorkbenchError('The first argument must give a function for each name, such as {"mine": my_softmax}.')

    for name, function in contenders.items():
        if hasattr(function, "arg_names"):
            raise WorkbenchError(f"{name} is a bare kernel. Pass a function that launches it and returns its result.")
    return {str(name): function for name, function in contenders.items()}


def _sorted_sizes(sizes: Any) -> list[float]:
    listed = list(sizes) if isinstance(sizes, Iterable) else []
    if not listed or not all(isinstance(size, numbers.Real) and float(size) > 0 for size in listed):
        raise WorkbenchError(f"sizes must be positive numbers, such as [1024, 4096], and is {sizes!r}.")
    return sorted({np.asarray(size).item() for size in listed})


def _runs(contenders: dict[str, Callable[..., Any]], sizes: list[float], knobs: dict[str, Any]) -> list[Run]:
    for knob, choices in knobs.items():
        if not any(_takes(function, knob) for function in contenders.values()):
            raise WorkbenchError(f"No contender has a parameter named {knob}. Add it to the function that it is for.")
        if isinstance(choices, list) and not choices:
            raise WorkbenchError(f"{knob} is an empty list. Give it at least one value.")

    runs = []
    for size, (name, function) in itertools.product(sizes, contenders.items()):
        own = {
            knob: given if isinstance(given, list) else [given]
            for knob, given in knobs.items()
            if _takes(function, knob)
        }
        for setting in itertools.product(*own.values()):
            values = dict(zip(own, setting, strict=True))
            runs.append((Point(name, {knob: setting_text(v) for knob, v in values.items()}, size, "failed"), values))
    return runs


def _takes(function: Callable[..., Any], parameter: str) -> bool:
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # a built-in function may have no signature
        return False
    takes_any = inspect.isfunction(function) and any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return takes_any or parameter in parameters


def _measured(worker: Worker, point: Point, job: Callable[..., Point], *args: Any) -> Point:
    try:
        return worker.call(job, *args, seconds=2 * time_limit(), echo=True)
    except (JobFailed, WorkbenchError) as error:
        if attached_gpu():
            worker.stop()  # after a fault its process can never use the GPU again
        return replace(point, note=f"It {error}." if isinstance(error, JobFailed) else str(error))


@contextmanager
def _timing_worker() -> Iterator[Worker]:
    """A new process for each benchmark, so that the GPU's memory is free again afterwards."""
    platform = {} if attached_gpu() else {"JAX_PLATFORMS": "cpu"}
    worker = Worker("jax", may_grow=True, XLA_PYTHON_CLIENT_PREALLOCATE="false", TRITON_INTERPRET="0", **platform)
    try:
        yield worker
    finally:
        worker.stop()


@contextmanager
def _progress_line() -> Iterator[Callable[[str], None]]:
    """One line that rewrites itself. Rich's is a widget in a notebook, and would stay behind in the saved file."""
    is_watched = sys.stdout.isatty() or "ipykernel" in sys.modules

    def show(text: str) -> None:
        if is_watched:
            print(f"\r{text:79.79}", end="\r", flush=True)

    try:
        yield show
    finally:
        show("")
