"""`workbench bench`: the built-in kernels beside their peers, within a limit of time.

A GPU is often lent for minutes, so nothing may cost another case its results. Each case first gets a share of the
time, a double one if it has goals, and then what is left. Counting instructions needs no GPU and comes last.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from workbench.bench.results import BenchmarkResult
from workbench.bench.rig import Rig
from workbench.bench.suites import FAMILIES, cases_of, sweep_of
from workbench.bench.suites.case import Case
from workbench.bench.sweep import INTERRUPTED, Sweep
from workbench.errors import WorkbenchError, suggestion
from workbench.files import write_whole
from workbench.runtime.connection import available_gpu
from workbench.runtime.progress import show_progress
from workbench.runtime.workers import time_limit

GPU_MINUTES, CPU_MINUTES = 4.5, 1.25
OUT_OF_TIME = "The time ran out; --minutes gives more."


def run_suite(folder: Path, families: list[str], minutes: float | None = None) -> int:
    """Run some families, or all. The exit status is 1 if a result was wrong or failed, and 130 after an interrupt."""
    for family in families:
        if family not in FAMILIES:
            hint = suggestion(family, FAMILIES)
            raise WorkbenchError(f"There is no family {family}.{hint} Choose from {', '.join(FAMILIES)}.")
    if minutes is not None and not minutes > 0:
        raise WorkbenchError(f"--minutes must be a positive number, and is {minutes}.")

    write_whole(folder / "summary.txt", b"")  # a folder that cannot be written should cost no time
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the GPU's memory is for the worker
    run = _Run(folder, 60 * (minutes or (GPU_MINUTES if available_gpu() else CPU_MINUTES)))
    for family in dict.fromkeys(families or FAMILIES):
        run.add(family)

    try:
        run.measure()
    except KeyboardInterrupt:
        run.report(INTERRUPTED)
        return 130
    return 0 if run.report(OUT_OF_TIME) else 1


class _Run:
    def __init__(self, folder: Path, seconds: float) -> None:
        self._folder = folder
        self._deadline = time.monotonic() + seconds
        self._cases: list[tuple[Case, Sweep]] = []
        self._faults: list[str] = []

    def add(self, family: str) -> None:
        with self._guarded(family):
            for case in cases_of(family):
                with self._guarded(case.name):
                    self._cases.append((case, sweep_of(family, case)))

    def measure(self) -> None:
        cases = sorted(self._cases, key=lambda pair: not pair[0].goals)
        sweeps = [sweep for _, sweep in cases]
        weights = [len(sweep.waiting) * (2 if case.goals else 1) for case, sweep in cases]

        # On a GPU, a kernel that hangs must leave the others most of the time.
        with Rig(time_limit() if available_gpu() else None) as rig:
            for index, sweep in enumerate(sweeps):
                self._advance(sweep, partial(sweep.time, rig), share=weights[index] / sum(weights[index:]))
                show_progress("")
                print(f"Ran {sweep.name}; {max(self._deadline - time.monotonic(), 0):.0f} s are left.", flush=True)
            for sweep in sweeps:
                self._advance(sweep, partial(sweep.time, rig), share=1)
            for index, sweep in enumerate(sweeps):
                self._advance(sweep, sweep.count, share=1 / (len(sweeps) - index))
            for sweep in sweeps:
                self._advance(sweep, sweep.count, share=1)

    def report(self, why_unfinished: str) -> bool:
        """Write every file and print the summary, with the goals last. The answer is whether all was sound."""
        tables, verdicts = [], []
        for case, sweep in self._cases:
            result = sweep.result(why_unfinished)
            tables.append(f"{case.name}\n{result}\n")
            verdicts += [f"{case.name}: {goal.verdict(result)}" for goal in case.goals]
            self._note_faults(case.name, result)
            with self._guarded(case.name):
                for suffix in (".json", ".csv", ".png"):
                    result.save(self._folder / f"{case.name}{suffix}")

        summary = "\n".join([*tables, "Goals on a GPU", *verdicts, *(["", "Faults"] if self._faults else [])])
        summary = "\n".join([summary, *self._faults, ""])
        print(f"{summary}\nWrote {write_whole(self._folder / 'summary.txt', summary.encode()).parent}")
        return not self._faults

    def _advance(self, sweep: Sweep, step: Callable[[float], None], share: float) -> None:
        """Take a step with a share of the time that is left, and keep what it found."""
        now = time.monotonic()
        with self._guarded(sweep.name):
            step(now + share * (self._deadline - now))
            sweep.result(INTERRUPTED).save(self._folder / f"{sweep.name}.json")

    def _note_faults(self, name: str, result: BenchmarkResult) -> None:
        faulty = [point for point in [*result.points, result.limit] if point.status in ("wrong", "failed")]
        self._faults += [f"{name}: {point.label} at {point.size:,} ({point.status})" for point in faulty]

    @contextmanager
    def _guarded(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._faults.append(f"{name}: {type(error).__name__}: {error}")
