"""JAX functions through XLA. JAX's own public view of a compilation is the oracle."""

import re
import sys
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import workbench as wb
from tests.sample_jax import COMPILED, floats, layers, line_of, needs_gpu_wheels, softmax
from workbench.compilers.jax_assemblers import _groups, assembled

ROWS = floats(64, 1024)
LAYERS = (floats(64, 128), floats(128, 256), floats(256, 32))


@pytest.fixture(scope="module", params=COMPILED)
def lowering(request):
    return wb.lower(softmax, ROWS, target=request.param)


def test_a_line_leads_to_its_operations_in_every_stage(lowering):
    line = line_of(softmax, "jnp.exp")
    for name, word in [("jaxpr", "exp "), ("stablehlo", "stablehlo.exponential"), ("hlo", "exponential(")]:
        stage = lowering.stages[name]
        linked = "\n".join(stage.lines[number - 1] for number in stage.lines_for(line))
        assert word in linked
        assert "maximum" not in linked

    last = lowering.stages[list(lowering.stages)[-1]]
    assert last.name == {"cpu": "asm", "sm_90": "sass"}[lowering.target]
    assert last.lines_for(line)


def test_no_stage_or_pass_has_a_path_of_this_machine(lowering):
    texts = [each.text for each in [*lowering.stages.values(), *lowering.passes]]
    assert not any(str(folder) in text for text in texts for folder in (sys.prefix, Path(__file__).parent.parent))


def test_the_passes_end_in_the_optimised_hlo_and_say_what_they_are_for(lowering):
    def operations(text):
        return sorted(re.findall(r"[\]})] ([a-z-]+)\(", text))

    changed = [step for step in lowering.passes if step.changed]
    assert 0 < len(changed) < len(lowering.passes) / 2
    assert "fusion" not in operations(lowering.passes[0].before)
    assert operations(lowering.passes[-1].text) == operations(lowering.stages["hlo"].text)
    assert not [step.name for step in changed if not step.purpose]


@needs_gpu_wheels
def test_a_gpu_gets_its_own_compiler():
    lowering = wb.lower(softmax, ROWS)
    (fusion,) = lowering.fusions

    assert (lowering.target, fusion.kind) == ("sm_90", "__triton")
    assert {"reduce", "exponential", "divide"} <= set(fusion.ops)
    assert fusion.lines == [line_of(softmax, text) for text in ("jnp.max", "jnp.exp", "jnp.sum")]
    assert "nvptx64" in lowering.stages["llir"].text
    assert "MUFU.EX2" in lowering.stages["sass"].text


@pytest.mark.parametrize(("target", "call"), [("rocm", "hipsolver"), ("sm_80", "cusolver"), ("tpu", "o.cholesky")])
def test_a_target_with_no_compiler_here_stops_at_its_own_stablehlo(target, call):
    lowering = wb.lower(jnp.linalg.cholesky, floats(8, 8), target=target)

    assert list(lowering.stages) == ["jaxpr", "stablehlo"]
    assert call in lowering.main_stage.text
    assert "only for cpu and sm_90" in lowering.main_stage.lines[0]
    with pytest.raises(wb.WorkbenchError, match="no hlo stage"):
        _ = lowering.fusions


@needs_gpu_wheels
def test_a_function_that_takes_a_cpu_for_itself_is_not_shown_as_a_gpus():
    def pinned(x):
        mesh = jax.sharding.Mesh(jax.devices("cpu")[:1], "x")
        return jax.lax.with_sharding_constraint(x + 1, jax.NamedSharding(mesh, jax.P()))

    with pytest.raises(wb.CompileError, match="device"):
        wb.lower(pinned, floats(8), target="sm_90")


@pytest.mark.parametrize("target", COMPILED)
def test_a_library_call_is_named_at_its_line(target):
    listing = wb.lower(layers, *LAYERS, target=target).stages["asm" if target == "cpu" else "ptx"]
    notes = [listing.lines[number - 1] for number in listing.lines_for(line_of(layers, "fft.rfft"))]
    assert any(f"it calls {'DUCC' if target == 'cpu' else 'cuFFT'}" in note for note in notes)


@pytest.mark.parametrize("target", COMPILED)
def test_an_operation_with_a_kernel_is_not_said_to_call_a_library(target):
    def small(matrix, vector):
        return matrix @ vector if target == "cpu" else jnp.sort(matrix)

    text = wb.lower(small, floats(4, 4), floats(4), target=target).stages["llir"].text
    assert re.search(r"^; Kernel %", text, re.MULTILINE)
    assert "it calls" not in text


def test_an_array_has_the_order_in_memory_that_xla_gave_it():
    values = wb.lower(jnp.linalg.cholesky, floats(4, 4), target="cpu").values
    orders = {value.encoding: value.layout.table.tolist() for value in values if value.shape == (4, 4)}

    elements = np.arange(16).reshape(4, 4)
    assert orders == {"{1,0}": elements.ravel("C").tolist(), "{0,1}": elements.ravel("F").tolist()}


def test_symbolic_shapes_reach_stablehlo():
    shape = jax.export.symbolic_shape("batch, 4 * n", constraints=["n >= 2"])
    lowering = wb.lower(softmax, floats(*shape), target="cpu")

    assert "f32[batch,4*n]" in lowering.stages["jaxpr"].text
    assert "tensor<?x?xf32>" in lowering.main_stage.text
    assert "fixed shapes" in lowering.main_stage.lines[0]


def test_functions_and_arguments_as_people_write_them():
    @partial(jax.jit, static_argnames="power")
    def scaled(weights, x, key, power):
        return (weights["scale"] * x) ** power + jax.random.normal(key, x.shape)

    arguments = ({"scale": np.float32([2])}, jnp.ones((3, 5), jnp.bfloat16), jax.random.key(0))
    lowering = wb.lower(scaled, *arguments, power=3, target="tpu")
    assert (lowering.name, lowering.settings) == ("scaled", {"power": "3"})
    assert re.findall(r"stablehlo\.\w+", lowering.main_stage.text) == re.findall(
        r"stablehlo\.\w+", scaled.trace(*arguments, power=3).lower(lowering_platforms=("tpu",)).as_text()
    )

    assert "k=2" in wb.lower(lambda x, k: jax.lax.top_k(x, k), ROWS, k=2, target="tpu").stages["jaxpr"].text
    assert wb.lower(jax.grad(lambda x: softmax(x)[0, 0]), ROWS, target="tpu").main_stage.lines


def test_the_users_settings_go_along():
    with jax.enable_x64(True):
        assert "f64" in wb.lower(lambda x: x * 2, np.ones(4), target="cpu").stages["hlo"].text
    assert "f64" not in wb.lower(lambda x: x * 2, np.ones(4), target="cpu").stages["hlo"].text


def test_a_fault_is_an_error_at_its_line():
    def branching(x):
        doubled = 2 * x
        return doubled if doubled.sum() > 0 else x

    with pytest.raises(wb.CompileError, match="boolean conversion") as caught:
        wb.lower(branching, ROWS, target="cpu")
    assert caught.value.line == line_of(branching, " if ")

    with pytest.raises(wb.WorkbenchError, match=r"Did you mean rocm\?"):
        wb.lower(softmax, ROWS, target="rcom")


def test_a_saved_lowering_keeps_its_fusions_and_buffers(tmp_path):
    lowering = wb.lower(layers, *LAYERS, target="cpu")
    loaded = wb.load(lowering.save(tmp_path / "layers.wbl"))

    assert loaded.fusions == lowering.fusions != []
    assert loaded.buffers == lowering.buffers


@needs_gpu_wheels
def test_kernels_assembled_together_are_as_each_alone():
    def chain(x):
        return jnp.sin(jnp.cumsum(jnp.sort(jax.nn.softmax(x, axis=0)).T @ x, axis=1))

    def code(sass):
        lines = re.findall(r"// Kernel.*|/\*\w{4}\*/.*|//## File.*", sass)
        return [re.sub(r"\.L_x_\d+|\s+", " ", line) for line in lines]

    lowering = wb.lower(chain, floats(64, 48), target="sm_90")
    ptx, alone = lowering.stages["ptx"].text, []
    for module in list(re.finditer(r"(?s)// Kernel .*?(?=// Kernel |\Z)", ptx)):
        alone += code(assembled("\n" * ptx.count("\n", 0, module.start()) + module[0])[0])
    assert 1 < len(_groups(ptx.split("\n"))) < ptx.count("// Kernel ")
    assert code(lowering.stages["sass"].text) == alone
