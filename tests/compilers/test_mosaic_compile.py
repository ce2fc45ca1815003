"""Mosaic GPU kernels, from the source to SASS."""

import re
import sys

import jax
import jax.experimental.mosaic.gpu as mgpu
import jax.numpy as jnp
import pytest
from jax._src.interpreters import mlir
from jax.experimental.pallas import mosaic_gpu as plgpu
from jaxlib.mlir import ir

import workbench as wb
from tests import sample_jax
from tests.sample_jax import TILE, cosine_body, line_of, needs_gpu_wheels, pallas_kernel, raw_kernel, softmax_body
from workbench.compilers import jax_targets
from workbench.runtime import jax_compiling


@pytest.fixture(scope="module")
def softmax():
    return wb.lower(pallas_kernel(softmax_body), TILE)


def code_for(lowering, stage, line):
    stage = lowering.stages[stage]
    return "\n".join(stage.lines[number - 1] for number in stage.lines_for(line))


def test_layouts_appear_with_inference(softmax):
    assert (softmax.name, softmax.target) == ("softmax_body", "sm_90")
    assert "out_layouts" not in softmax.stages["mosaic_before"].text
    assert "out_layouts" in softmax.stages["mosaic"].text
    assert len(re.findall(r"math\.exp .* vector<2xf32>", softmax.stages["mosaic_lowered"].text)) == 64 * 64 // 128 // 2


@pytest.mark.parametrize("semantics", ["Warpgroup", "Lane"])
def test_values_have_their_layouts(semantics):
    values = wb.lower(pallas_kernel(softmax_body, semantics), TILE).values

    def layouts_at(text):
        return {value.layout for value in values if value.line == line_of(softmax_body, text)}

    assert wb.layout(mgpu.WGMMA_ROW_LAYOUT, (64,)) in layouts_at("jnp.max")
    assert layouts_at("jnp.exp") == {wb.layout(mgpu.WGMMA_LAYOUT, (64, 64))}


def test_a_loop_carries_its_layout():
    def body(x_ref, out_ref):
        x = sample_jax.load(x_ref, plgpu.Layout.WGMMA)
        out_ref[...] = jax.lax.fori_loop(0, 5, lambda _, total: total * x, x)

    carried = [value for value in wb.lower(pallas_kernel(body), TILE).values if value.op == "scf.for"]
    assert {value.layout for value in carried} == {wb.layout("WGMMA_LAYOUT", (64, 64))}


@needs_gpu_wheels
def test_lines_reach_the_machine_code(softmax):
    assert "shfl.sync.bfly" in code_for(softmax, "ptx", line_of(softmax_body, "jnp.max"))
    assert "MUFU.EX2" in code_for(softmax, "sass", line_of(softmax_body, "jnp.exp"))
    assert "SHFL" not in code_for(softmax, "sass", line_of(softmax_body, "jnp.exp"))

    highest = max(map(int, re.findall(r"\bR(\d+)", softmax.stages["sass"].text)))
    assert highest < softmax.resources.registers <= highest + 8
    assert not any(sys.prefix in stage.text for stage in softmax.stages.values())


@needs_gpu_wheels
def test_passes_run_from_inference_to_llvm_and_each_has_a_purpose(softmax):
    names = [step.name for step in softmax.passes]
    assert names.index("infer-layout") < names.index("gpu-kernel-outlining") < names.index("convert-gpu-to-nvvm")

    outlining = softmax.passes[names.index("gpu-kernel-outlining")]
    assert "gpu.module" in outlining.text
    assert "gpu.module" not in outlining.before
    assert not [step.name for step in softmax.passes if not step.purpose]


@needs_gpu_wheels
def test_a_hand_written_kernel_has_lines_and_layouts():
    lowering = wb.lower(raw_kernel, TILE)
    line = line_of(cosine_body, "42.0")

    layouts = {value.layout for value in lowering.values if value.line == line}
    assert layouts == {wb.layout(mgpu.WGStridedFragLayout((64, 64), vec_size=2))}
    assert code_for(lowering, "sass", line_of(cosine_body, "approx=True")).count("MUFU.COS") == 32
    assert "cos.approx" not in code_for(lowering, "ptx", line)
    assert "gpu.launch" not in lowering.stages["jaxpr"].text


@needs_gpu_wheels
def test_a_kernel_built_beforehand_compiles_and_says_what_it_lacks():
    with mlir.make_ir_context(), ir.Location.unknown():
        kernel = mgpu.as_gpu_kernel(cosine_body, (1, 1, 1), (128, 1, 1), TILE, TILE, ())

    lowering = wb.lower(kernel, TILE)
    assert "call as_gpu_kernel inside the function" in lowering.stages["mosaic"].text
    assert "MUFU.COS" in lowering.stages["sass"].text


@needs_gpu_wheels
def test_one_session_compiles_for_two_gpus():
    for target in ["sm_90", "sm_100", "sm_90"]:
        assert re.search(rf"\.target\s+{target}a", wb.lower(raw_kernel, TILE, target=target).stages["sass"].text)


def test_launch_picks_among_kernels():
    def both(x):
        return raw_kernel(pallas_kernel(softmax_body)(x))

    assert "math.exp" in wb.lower(both, TILE).main_stage.text
    assert "cos.approx" in wb.lower(both, TILE, launch=1).main_stage.text
    with pytest.raises(wb.WorkbenchError, match="from 0 to 1"):
        wb.lower(both, TILE, launch=2)


def test_without_the_wheels_the_late_stages_say_what_to_install(monkeypatch):
    for module in (jax_targets, jax_compiling):
        monkeypatch.setattr(module, "missing_gpu_wheels", lambda: ["nvidia-cuda-nvcc"])

    for function, early in [(pallas_kernel(softmax_body), "mosaic"), (sample_jax.softmax, "stablehlo")]:
        lowering = wb.lower(function, TILE, target="sm_90")
        assert lowering.main_stage.name == early
        assert 'pip install ".[mosaic]"' in lowering.stages["sass"].text
        assert "nvidia-cuda-nvcc" in lowering.stages["ptx"].text


def test_an_operation_that_pallas_lacks_is_an_error_at_its_line():
    def body(x_ref, out_ref):
        x = x_ref[...]
        out_ref[...] = jnp.sort(x)

    with pytest.raises(wb.CompileError, match="sort") as caught:
        wb.lower(pallas_kernel(body), TILE)
    assert caught.value.line == line_of(body, "jnp.sort")
    assert "jaxpr" in caught.value.stages


@pytest.mark.parametrize("target", ["cpu", "tpu"])
def test_another_platform_is_refused_with_the_way_out(target):
    with pytest.raises(wb.CompileError, match="sm_90 and sm_100"):
        wb.lower(pallas_kernel(softmax_body), TILE, target=target)
