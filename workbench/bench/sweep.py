"""`wb.benchmark`: every contender, at every size, with every setting of its knobs."""

import datetime
import math
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from workbench.bench import jobs
from workbench.bench.cards import card_for_estimates
from workbench.bench.counting import Counting
from workbench.bench.experiment import Experiment, Function, LimitKind, experiment_of
from workbench.bench.results import BenchmarkResult, Point
from workbench.bench.rig import Rig
from workbench.compilers.parcels import Parcel, pack
from workbench.errors import WorkbenchError
from workbench.runtime import timing
from workbench.runtime.compiling import setting_text, two_at_a_time
from workbench.runtime.connection import available_gpu, job_machine
from workbench.runtime.machine import MEASURED_PACKAGES
from workbench.runtime.progress import show_progress
from workbench.runtime.workers import spread

INTERRUPTED = "The run was interrupted."
TOO_FAST = "That is faster than the card's memory. Its bytes are overstated, or part of its work is not a kernel."


def benchmark(
    contenders: Mapping[str, Function] | Function,
    /,
    sizes: Iterable[float],
    inputs: Function,
    bytes: Function | None = None,
    reference: Function | None = None,
    size_label: str = "size",
    *,
    check: Function | Mapping[str, Function] | None = None,
    peers: Iterable[str] | None = None,
    limit: LimitKind = "copy",
    **knobs: Any,
) -> BenchmarkResult:
    """Time each contender on `inputs(size)`, beside a plain copy, read or write on the same device.

    `bytes(*inputs)` is the traffic that a call needs, by default the size of its inputs and results. A result is not
    timed if it differs from `reference(*inputs)`, or if `check(result, *inputs)`, which takes the reference's place,
    is false. Speed-up is over the fastest of `peers`, by default the contenders that launch no Triton kernel.

    Each other keyword goes to the contenders that take it, and a list is tried value by value. A point that fails,
    or an interrupt, leaves the others in the result.
    """
    as_given = {"inputs": inputs, "bytes": bytes, "reference": reference, "size_label": str(size_label), "limit": limit}
    return measured(Sweep(experiment_of(contenders, sizes, check, peers, knobs, **as_given)))


def measured(sweep: "Sweep") -> BenchmarkResult:
    """Run a sweep to its end, or to an interrupt."""
    with suppress(KeyboardInterrupt), Rig() as rig:
        sweep.time(rig)
        sweep.count()

    result = sweep.result(INTERRUPTED)
    if all(point.status == "failed" for point in result.points):
        first = result.points[0]
        raise WorkbenchError(f"Nothing could be timed. {first.label} at {first.size:,}: {first.note}")
    return result


class Sweep:
    """An experiment's points, filled in one by one. It can be stopped at any moment, and taken up again."""

    def __init__(
        self,
        experiment: Experiment,
        name: str = "",
        sources: dict[str, str] | None = None,
        counting: Counting | None = None,
    ) -> None:
        self.name = name
        self._counting = counting or Counting()
        self._experiment = experiment
        self._sources = sources or {}
        self._parcel = pack(experiment)
        self._card = card_for_estimates()
        self._limit = Point(experiment.limit, {}, 1, "skipped")
        self._points = [
            Point(contender, {knob: setting_text(value) for knob, value in setting.items()}, size, "skipped")
            for size in experiment.sizes
            for contender in experiment.contenders
            for setting in experiment.settings_of(contender)
        ]
        self._uncounted: dict[int, Parcel] = {}
        self._launching: set[str] = set()
        self._interpreted_at: dict[str, float] = {}

    @property
    def waiting(self) -> list[int]:
        """The indices of the points that have not been tried."""
        return [index for index, point in enumerate(self._points) if point.status == "skipped"]

    def time(self, rig: Rig, deadline: float = math.inf) -> None:
        """Check and time the waiting points, until `time.monotonic()` passes the deadline."""
        waiting = self.waiting
        if waiting and time.monotonic() < deadline:
            self._show("timing", waiting[0])
            self._limit = rig.limit(self._experiment.limit)
        spread(lambda index: self._time(rig, index) if time.monotonic() < deadline else None, waiting)

    def _time(self, rig: Rig, index: int) -> None:
        point = self._points[index]
        self._show("timing", index)

        # Interpreters are slow, so each setting is checked at one size. Only Triton's can be left out of a call.
        was_checked = point.label in self._interpreted_at
        if was_checked and point.contender not in self._launching:
            outcome = jobs.Outcome(replace(point, status="needs-gpu", note=jobs.NOT_TIMED))
        else:
            outcome = rig.call(point, jobs.measure, self._parcel, point, not was_checked)

        self._points[index] = outcome.point
        if outcome.point.status == "needs-gpu" and outcome.was_checked:
            self._interpreted_at[point.label] = point.size
        if outcome.launches:
            self._uncounted[index] = outcome.launches
            self._launching.add(point.contender)

    def count(self, deadline: float = math.inf) -> None:
        """Count the instructions of the points that launched Triton kernels, the largest sizes first."""

        def count_point(index: int) -> None:
            if time.monotonic() < deadline:
                self._show("counting", index)
                point, parcel = self._points[index], self._uncounted[index]
                self._points[index] = self._counting.counted(point, parcel, self._experiment, self._card.target)
                del self._uncounted[index]

        two_at_a_time(count_point, list(reversed(self._uncounted)))

    def result(self, why_unfinished: str) -> BenchmarkResult:
        cpu, gpu, versions = job_machine()
        points = [self._explained(point, why_unfinished) for point in self._points]
        for index in self._uncounted:
            points[index] = points[index].noting(f"Its instructions were not counted. {why_unfinished}")

        return BenchmarkResult(
            points,
            self._explained(self._limit, why_unfinished),
            self._peers(),
            device=gpu.name if gpu else cpu,
            on_gpu=gpu is not None,
            card=self._card,
            date=datetime.date.today().isoformat(),
            versions={name: versions[name] for name in MEASURED_PACKAGES if name in versions},
            method=timing.GPU_METHOD if gpu else timing.CPU_METHOD,
            size_label=self._experiment.size_label,
            sources=self._sources,
            experiment=self._experiment,
        )

    def _explained(self, point: Point, why_unfinished: str) -> Point:
        if point.status == "skipped":
            return replace(point, note=why_unfinished)
        if point.status == "needs-gpu":
            size = self._interpreted_at.get(point.label)
            return point.noting(f"The interpreter's result is right at {size:,}." if size else "It was not checked.")

        # Below twice the cache's size, a result can sit in the cache and never cost its write.
        gpu = available_gpu()
        is_too_fast = gpu and point.bytes > 2 * gpu.l2_bytes and (point.throughput or 0) > 1.1 * gpu.peak_bandwidth
        return point.noting(TOO_FAST) if is_too_fast else point

    def _peers(self) -> list[str]:
        """Where Triton does not divide the contenders in two, the first is compared with the rest."""
        if self._experiment.peers is not None:
            return self._experiment.peers
        names = list(self._experiment.contenders)
        timed = {point.contender for point in self._points if point.samples}
        others = [name for name in names if name in timed - self._launching]
        return others if self._launching and others else names[1:]

    def _show(self, doing: str, index: int) -> None:
        point = self._points[index]
        show_progress(
            f"{self.name} {doing} {index + 1} of {len(self._points)}: {point.label} at {point.size:,}".strip()
        )
