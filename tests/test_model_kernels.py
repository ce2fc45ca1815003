"""A transformer's kernels through the workbench, as their author would use it."""

import jax
import numpy as np
import pytest

import workbench as wb
from tests.model_kernels import attention, attention_kernel, halves, layer_norm, layer_norm_kernel, persistent_matmul
from tests.sample_kernels import line_of, softmax, softmax_reference


def standardized(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def attended(q):
    scores = q @ q.transpose(0, 2, 1) / np.sqrt(q.shape[-1])
    return softmax_reference(np.where(np.tri(q.shape[1]), scores, -np.inf)) @ q


@pytest.mark.parametrize(
    ("function", "shape", "reference"),
    [
        (layer_norm, (3, 700), standardized),
        (attention, (2, 256, 64), attended),
        (persistent_matmul, (256, 256), lambda a: a @ a),
    ],
)
def test_a_host_function_runs_and_its_trace_is_clean(function, shape, reference):
    x = halves(*shape)
    np.testing.assert_allclose(wb.run(function, x), reference(x.astype(np.float64)), rtol=5e-3, atol=5e-3)
    assert wb.trace(function, x).mistakes == []


def test_a_host_function_that_is_run_inside_another_is_only_looked_at():
    assert wb.lower(lambda x: wb.run(layer_norm, x), halves(1, 64)).name == "layer_norm_kernel"


def test_a_fault_in_a_host_functions_launch_is_at_the_kernels_line():
    def one_row_too_many(x):
        layer_norm_kernel[(len(x) + 1,)](x, x[0], x.copy(), 64, 64)

    with pytest.raises(wb.RunError, match="out of bounds") as caught:
        wb.run(one_row_too_many, halves(2, 64))
    assert caught.value.line == line_of(layer_norm_kernel, "tl.load(x_ptr")


def test_a_jax_function_is_no_host_function():
    with pytest.raises(wb.WorkbenchError, match="Pass None"):
        wb.run(lambda x: jax.nn.relu(x), halves(2, 8))


def test_an_option_that_a_host_function_does_not_take():
    with pytest.raises(wb.WorkbenchError, match="Give layer_norm a parameter num_stages"):
        wb.explore(layer_norm, halves(1, 64), num_stages=[1, 2])


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "gfx942"])
def test_a_pipelined_load_is_counted_for_one_turn(target):
    lowering = wb.lower(attention, halves(1, 256, 64), num_warps=4, target=target)
    said = {finding.line: finding.message for finding in lowering.findings if finding.kind == "access"}

    # A tile of 64 × 64 halves is 512 vectors, for 128 threads or AMD's 256.
    turn, tile = ("two", "four") if target == "gfx942" else ("four", "eight")
    assert said[line_of(attention_kernel, "k = ")].startswith(f"{turn} 128-bit loads a thread in each turn of the loop")
    assert said[line_of(attention_kernel, "q = ")] == f"{tile} 128-bit loads a thread"


def test_the_explorer_opens_on_registers_and_not_on_their_copy_in_shared_memory():
    assert "<Layout blocked 128x64" in repr(wb.explore(attention, halves(1, 256, 64), target="sm_90"))


def test_a_jax_function_beside_a_triton_kernel_of_the_same_name():
    assert "jaxpr" in wb.lower(lambda x: jax.nn.softmax(x), halves(2, 8), target="tpu").stages
    assert "ttgir" in wb.lower(lambda x: softmax[(1,)](x, x, 8, 8), halves(2, 8)).stages
