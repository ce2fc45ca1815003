"""What a run of benchmarks shares: the worker that times, the limits that it has measured, and a line of progress."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

from workbench.bench import jobs
from workbench.bench.limits import limit_bytes
from workbench.bench.results import Point
from workbench.errors import WorkbenchError
from workbench.runtime.connection import available_gpu
from workbench.runtime.progress import show_progress
from workbench.runtime.workers import JobFailed, Worker, time_limit


class Rig:
    """Its worker ends with the `with` block, so that the GPU's memory is free again afterwards."""

    def __init__(self, seconds_a_point: float | None = None) -> None:
        platform = {} if available_gpu() else {"JAX_PLATFORMS": "cpu"}
        settings = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", "TRITON_INTERPRET": "0", **platform}
        self._worker = Worker("jax", "timing", may_grow=True, **settings)
        self._seconds = seconds_a_point or 2 * time_limit()
        self._limits: dict[str, Point] = {}
        self._is_running = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        show_progress("")
        try:
            if self._is_running:
                with suppress(JobFailed):
                    self._worker.call(jobs.finish, seconds=5)
        finally:
            self._worker.stop()

    def call(self, point: Point, job: Callable[..., jobs.Outcome], *args: Any) -> jobs.Outcome:
        """Run a job. If it crashes, hangs or faults the GPU, its point fails and the next gets a new process."""
        self._is_running = False
        try:
            outcome = self._worker.call(job, *args, seconds=self._seconds)
        except (JobFailed, WorkbenchError) as error:
            self._worker.stop()
            note = f"It {error}." if isinstance(error, JobFailed) else str(error)
            return jobs.Outcome(replace(point, status="failed", note=note))
        self._is_running = True
        return outcome

    def limit(self, kind: str) -> Point:
        if kind not in self._limits:
            point = Point(kind, {}, limit_bytes(), "skipped")
            self._limits[kind] = self.call(point, jobs.measure_limit, point).point
        return self._limits[kind]
