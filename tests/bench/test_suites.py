"""The suite as a GPU would meet it. With none, its larger sizes, settings and contenders are otherwise never tried."""

import runpy

import jax
import pytest

import workbench as wb
from workbench.bench import suites
from workbench.bench.suites import sizes
from workbench.runtime.dispatch import is_for_jax
from workbench.runtime.hosts import launches_of

pytest.importorskip("workbench.kernels", exc_type=wb.WorkbenchError)


def shapes_of(experiment, size):
    """The inputs, with each array as its shape alone."""
    traced = []
    jax.eval_shape(lambda: traced.extend(experiment.inputs_at(size)))
    return [jax.ShapeDtypeStruct(x.shape, x.dtype) if isinstance(x, jax.Array) else x for x in traced]


@pytest.mark.parametrize("family", suites.FAMILIES)
def test_every_point_of_a_gpus_sweep_reaches_a_launch(family, monkeypatch):
    suites.cases_of(family)  # so that the real module keeps this machine's sizes
    monkeypatch.setattr(sizes, "by_device", lambda gpu, cpu: gpu)
    monkeypatch.setattr(sizes, "ELEMENTS", sizes.GPU_ELEMENTS)
    monkeypatch.setattr(sizes.random_rows, "__defaults__", (*sizes.random_rows.__defaults__[:-1], sizes.GPU_ELEMENTS))

    for case in runpy.run_path(f"{suites.__path__[0]}/{family}.py")["CASES"]:
        assert {goal.against for goal in case.goals} <= {"limit", "peers", *case.contenders, *case.peers}
        assert case.reference or case.check
        result = suites.sweep_of(family, case).result("")
        assert result.sources

        for point in result.points:
            function = case.contenders.get(point.contender)
            if function and not is_for_jax(function):
                values = result.experiment.values_of(point.contender, point.knobs)
                assert launches_of(function, shapes_of(result.experiment, point.size), values)
