"""Measuring one point. This runs in a worker, where a fault on the GPU costs that point alone."""

import gc
import math
import re
import sys
import textwrap
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

from workbench.bench.experiment import Experiment, blamed_on
from workbench.bench.results import Point
from workbench.compilers.parcels import Parcel, pack
from workbench.errors import KernelError, WorkbenchError
from workbench.runtime import cuda
from workbench.runtime.arrays import library_of
from workbench.runtime.hosts import launches_diverted
from workbench.runtime.launches import Launch
from workbench.runtime.running import INTERPRETER_WORKER, launch_here
from workbench.runtime.timing import time_call

INTERPRETED_PROGRAMS = 4096
"""The largest launch that is checked with no GPU: a few seconds in the interpreter."""
PALLAS_KERNEL = re.compile(r"\b(pallas_call|core_map|mpmd_map)\b")
LONGEST_NOTE = 600

NOT_TIMED = "Timing it needs a GPU."
HOST_INPUTS = "Copying NumPy inputs to the GPU is not timed, but leaves them in the L2 cache. Pass JAX arrays."


@dataclass(frozen=True)
class Outcome:
    point: Point
    launches: Parcel | None = None
    """The Triton launches of one call, without their arrays' contents."""
    was_checked: bool = False


@dataclass
class _FirstCall:
    """Notes the launches of a call, and makes those that can be made here."""

    may_interpret: bool = False
    launches: list[Launch] = field(default_factory=list)
    is_whole: bool = True

    @property
    def configs(self) -> tuple[str, ...]:
        return max((launch.configs for launch in self.launches), key=len, default=())

    def launch(self, launch: Launch) -> None:
        from workbench.compilers.triton_kernels import is_gluon

        self.launches.append(launch.with_arrays(partial(replace, owner=None)))
        if cuda.attached_gpu() is None:
            is_small = math.prod(launch.grid) <= INTERPRETED_PROGRAMS
            self.is_whole &= self.may_interpret and is_small and not is_gluon(launch.kernel)
        if self.is_whole:
            launch_here(launch)


class _Session:
    """An experiment opened once, so that its contenders keep what they have compiled from one size to the next."""

    def __init__(self, parcel: Parcel) -> None:
        self._experiment: Experiment = parcel.open()
        self._result_sizes: list[int] = []

    def measure(self, point: Point, may_interpret: bool) -> Outcome:
        """On a GPU an autotuned kernel gets its fastest config, as Triton would give it, of those that can launch."""
        outcomes: list[tuple[Outcome, int]] = []
        config, count = 0, 1
        while config < count:
            first = _FirstCall()
            try:
                outcomes.append((self._measure(point, may_interpret, config, first), config))
            except Exception as error:
                is_last_hope = not outcomes and config + 1 >= len(first.configs)
                if type(error).__name__ != "OutOfResources" or is_last_hope:
                    raise
            config, count = config + 1, len(first.configs) if cuda.attached_gpu() else 1

        outcome, best = min(outcomes, key=lambda each: each[0].point.seconds or 0)  # a wrong one comes first
        if count <= 1:
            return outcome
        note = f"{outcome.point.note} Of its {count} configs, this is {first.configs[best]}.".strip()
        return replace(outcome, point=replace(outcome.point, note=note))

    def _measure(self, point: Point, may_interpret: bool, config: int, first: _FirstCall) -> Outcome:
        from workbench.bench import checking

        experiment = self._experiment
        inputs = experiment.inputs_at(point.size)
        values = experiment.values_of(point.contender, point.knobs)
        call = partial(experiment.contenders[point.contender], *inputs, **values)
        can_check = bool(experiment.reference or point.contender in experiment.checks)
        judge = self._judge(point.contender, inputs) if can_check and may_interpret else None

        first.may_interpret = judge is not None
        checking.poison(self._result_sizes if judge else [], inputs)
        try:
            with launches_diverted(first.launch, config):
                result = call()
        except Exception:
            if first.is_whole:
                raise
            return Outcome(replace(point, status="needs-gpu", note=NOT_TIMED))  # it read what no kernel had written

        self._result_sizes = _sizes_of(result)
        launches = pack(first.launches) if first.launches else None
        point = replace(point, bytes=self._bytes(inputs))
        if judge and first.is_whole and (fault := judge(result)):
            return Outcome(replace(point, status="wrong", note=f"Not timed, because {fault}."), was_checked=True)
        if cuda.attached_gpu() is None and (first.launches or _has_pallas_kernel(call)):
            return Outcome(replace(point, status="needs-gpu", note=NOT_TIMED), launches, bool(judge and first.is_whole))

        del result, judge
        with launches_diverted(launch_here, config):
            samples, kernels = time_call(call)
        note = _caveats(inputs, first.launches)
        return Outcome(replace(point, status="timed", samples=samples, kernels=kernels, note=note), launches)

    def _judge(self, contender: str, inputs: tuple[Any, ...]) -> Callable[[Any], str]:
        """A function that says what is wrong with a result. The reference runs now, before an input can change."""
        from workbench.bench.checking import difference, portable

        if check := self._experiment.checks.get(contender):
            return lambda result: (
                "" if blamed_on("check", _passes, check, portable(result), inputs) else "check said no"
            )

        assert self._experiment.reference is not None
        with launches_diverted(launch_here):
            expected = blamed_on("reference", self._experiment.reference, *inputs)
        self._result_sizes = _sizes_of(expected)
        return lambda result: difference(result, expected)

    def _bytes(self, inputs: tuple[Any, ...]) -> float:
        if self._experiment.bytes is None:
            moved: Any = sum(_sizes_of(inputs) + self._result_sizes)
        else:
            moved = blamed_on("bytes", self._experiment.bytes, *inputs)
        if not hasattr(moved, "__float__") or not 0 < float(moved) < math.inf:
            raise WorkbenchError(f"A call is said to move {moved!r:.40} bytes. Pass bytes=, a function of the inputs.")
        return float(moved)


_session = lru_cache(maxsize=1)(_Session)


def measure(experiment: Parcel, point: Point, may_interpret: bool) -> Outcome:
    """Fill in `point`: check the contender's result, then time it. It raises only if the GPU has faulted."""
    return _kept_from_failing(point, lambda: _session(experiment).measure(point, may_interpret))


def measure_limit(point: Point) -> Outcome:
    from workbench.bench.limits import timed_limit

    return _kept_from_failing(point, lambda: Outcome(timed_limit(point)))


def finish() -> None:
    """Stop the worker that this one may have started. Its semaphores go with its queue's thread, or else leak."""
    INTERPRETER_WORKER.stop()
    for thread in threading.enumerate():
        if thread.name == "QueueFeederThread":
            thread.join(1)
    gc.collect()


def note_for(error: Exception) -> str:
    if isinstance(error, KernelError):
        error = KernelError(error.reason, error.place)  # without its excerpt of the source
    reason = str(error) if isinstance(error, WorkbenchError) else f"It raised {type(error).__name__}: {error}"
    return textwrap.shorten(reason, LONGEST_NOTE)


def _kept_from_failing(point: Point, job: Callable[[], Outcome]) -> Outcome:
    """A new worker costs many seconds on a GPU, so an error that leaves this one sound only fails its point."""
    try:
        return job()
    except Exception as error:
        if cuda.attached_gpu():
            cuda.synchronize()
        return Outcome(replace(point, status="failed", note=note_for(error)))


def _passes(check: Callable[..., Any], result: Any, inputs: tuple[Any, ...]) -> bool:
    verdict = check(result, *inputs)
    if verdict is None:
        raise TypeError("it must return True or False, and returned None")
    return bool(verdict)


def _sizes_of(arrays: Any) -> list[int]:
    from workbench.bench.checking import parts_of

    return [part.nbytes for part in parts_of(arrays) if hasattr(part, "nbytes")]


def _has_pallas_kernel(call: Callable[[], Any]) -> bool:
    """With no GPU such a kernel has run in an interpreter, whose time says nothing."""
    if "jax.experimental.pallas" in sys.modules:
        with suppress(Exception):  # what JAX cannot trace is not a JAX function
            return bool(PALLAS_KERNEL.search(str(sys.modules["jax"].make_jaxpr(lambda: call())())))
    return False


def _caveats(inputs: tuple[Any, ...], launches: list[Launch]) -> str:
    notes = [HOST_INPUTS] if cuda.attached_gpu() and "numpy" in map(library_of, inputs) else []
    if any(len(launch.configs) > 1 for launch in launches):
        notes.append("It is not autotuned here: it runs its first config, or the one that its launch names by config=.")
    return " ".join(notes)
