"""The built-in kernels' benchmarks, which `workbench bench` runs. Each family is a module with a list, `CASES`."""

from importlib import import_module

from workbench.bench.suites.case import Case

FAMILIES = ("softmax",)


def cases_of(family: str) -> list[Case]:
    cases: list[Case] = import_module(f"{__name__}.{family}").CASES
    return cases
