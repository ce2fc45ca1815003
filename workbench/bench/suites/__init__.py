"""The built-in kernels' benchmarks, which `workbench bench` runs. Each family is a module with a list, `CASES`."""

from importlib import import_module
from pathlib import Path

from workbench.bench.counting import Counting
from workbench.bench.experiment import experiment_of
from workbench.bench.fingerprints import fingerprints_for
from workbench.bench.suites.case import Case
from workbench.bench.suites.sizes import ELEMENTS, GPU_ELEMENTS
from workbench.bench.sweep import Sweep

FAMILIES = (
    "softmax",
    "topk",
    "fft",
    "prng",
)


def cases_of(family: str) -> list[Case]:
    cases: list[Case] = import_module(f"{__name__}.{family}").CASES
    return cases


def sweep_of(family: str, case: Case) -> Sweep:
    peers = {name: function for name, function in case.peers.items() if function}
    as_given = {name: getattr(case, name) for name in ("inputs", "bytes", "reference", "size_label", "limit")}
    experiment = experiment_of({**case.contenders, **peers}, case.sizes, case.check, peers, case.knobs, **as_given)
    sources = fingerprints_for(Path(__file__).with_name(f"{family}.py"))
    return Sweep(experiment, case.name, sources, Counting(case.unknown_trips, batches=GPU_ELEMENTS // ELEMENTS))
