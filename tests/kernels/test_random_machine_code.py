import re

import jax
import pytest

import workbench as wb
from workbench import kernels
from workbench.bench.estimates import estimate
from workbench.compilers.jax_targets import missing_gpu_wheels

COUNT = 2**28


def cost_of(function, count=COUNT, **options):
    return estimate(function, 0, count, like=jax.ShapeDtypeStruct((), "uint32"), target="sm_90", **options)


@pytest.mark.parametrize(
    ("function", "options", "budget"),
    [
        (kernels.random_bits, {}, 72),
        (kernels.threefry_tuned, {"multiplied": 3}, 72),
        (kernels.random_bits, {"partitionable": False}, 41),
        (kernels.normal, {}, 102),
        (kernels.uniform, {"generator": "philox"}, 17),
    ],
)
def test_within_budget(function, options, budget):
    cost = cost_of(function, **options)
    assert cost.instructions / COUNT <= budget
    assert cost.accesses == {("store", 128): 4 * COUNT}
    assert cost.spill_bytes == 0


@pytest.mark.parametrize(("multiplied", "shifts"), [(0, 20), (3, 11)])
def test_a_rotation_is_one_shift_or_one_multiplication(multiplied, shifts):
    assert cost_of(kernels.threefry_tuned, multiplied=multiplied).opcodes["SHF"] / COUNT == pytest.approx(
        shifts, abs=0.2
    )


@pytest.mark.parametrize("generator", ["threefry", "philox"])
def test_an_odd_count_keeps_wide_stores(generator):
    lowering = cost_of(kernels.normal, COUNT + 1, generator=generator).launches[0].lowering
    assert lowering.stages["sass"].text.count("STG.E.128") == 4
    assert lowering.resources.shared_bytes == 0


@pytest.mark.parametrize(
    ("target", "stage", "logarithm"), [("sm_90", "sass", "MUFU.LG2"), ("gfx942", "amdgcn", "v_log_f32")]
)
def test_normal_uses_the_hardwares_logarithm(target, stage, logarithm):
    assert logarithm in wb.lower(kernels.normal, 0, 4096, target=target).stages[stage].text


@pytest.mark.parametrize("family", ["threefry", "philox"])
def test_the_tuned_rung_is_cheaper_than_the_simple_one(family):
    simple, tuned = (cost_of(getattr(kernels, f"{family}_{rung}")) for rung in ("simple", "tuned"))
    assert tuned.instructions < 0.9 * simple.instructions


@pytest.mark.skipif(bool(missing_gpu_wheels()), reason="needs JAX's CUDA plugin")
def test_mosaic_is_within_budget_and_addresses_with_64_bits():
    lowering = wb.lower(kernels.threefry_mosaic, 0, (2**33,), target="sm_90")
    sass = lowering.stages["sass"].text
    assert re.findall(r"STG\S*", sass) == ["STG.E.128"] * 4
    assert len(re.findall(r"(?<!NOP)\s*;", sass)) <= 72 * 16
    assert re.search(r"mul\.wide\.u32.*, 8192;", lowering.stages["ptx"].text)
    assert lowering.resources.spill_bytes == 0
