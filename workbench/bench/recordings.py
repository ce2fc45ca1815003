"""The built-in kernels' benchmarks for a lesson: measured on a GPU, and else as one recorded them."""

from pathlib import Path

from workbench.bench.loading import load
from workbench.bench.results import BenchmarkResult
from workbench.bench.sweep import measured
from workbench.errors import WorkbenchError, suggestion
from workbench.runtime.connection import available_gpu

FOLDER = Path(__file__).parent / "recorded"
"""Holds the .json files that `workbench bench` wrote on a GPU."""


def recorded_names() -> list[str]:
    return sorted(file.stem for file in FOLDER.glob("*.json"))


def kernel_benchmark(name: str) -> BenchmarkResult:
    """One case of `workbench bench`, such as "softmax-float32", by the best means that this machine has.

    That is a run on the GPU, or else the recording that ships with the package, or else a run on the CPU with the
    bound estimated for an H100. The result says which it is.
    """
    if available_gpu() is None and name in recorded_names():
        return load(FOLDER / f"{name}.json")

    from workbench.bench.suites import FAMILIES, cases_of, sweep_of

    for family in reversed(FAMILIES):  # softmax last, since its cases import Pallas, which takes seconds
        for case in cases_of(family):
            if case.name == name:
                return measured(sweep_of(family, case))

    names = [case.name for family in FAMILIES for case in cases_of(family)]
    hint = suggestion(str(name), names)
    raise WorkbenchError(f"There is no benchmark {name!r}.{hint} Choose from {', '.join(names)}.")
