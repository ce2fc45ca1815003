"""Triton as engineers write it: host functions, autotuning, heuristics, tuples, descriptors, Gluon and dots."""

import numpy as np
import pytest
import triton
import triton.language as tl

import workbench as wb
from tests.sample_kernels import (
    MATMUL_TILES,
    SWIZZLED,
    descriptor_matmul,
    descriptors,
    line_of,
    matmul,
    matmul_arguments,
    negate_then_double,
    rows,
    sine,
    softmax,
    through_shared,
    tuned_negate,
)


def test_a_config_compiles_as_its_values_would():
    x = rows(1, 640)
    for config, (block, warps, is_even) in enumerate([(128, 1, True), (512, 2, False)]):
        tuned = wb.lower(tuned_negate, x, x, 640, config=config)
        plain = wb.lower(tuned_negate.fn.fn, x, x, 640, BLOCK=block, IS_EVEN=is_even, num_warps=warps)
        assert tuned.stages["ttgir"].text == plain.stages["ttgir"].text


@pytest.mark.parametrize(
    ("kwargs", "message"),
    [({"config": 2}, "from 0 to 1"), ({"config": "a"}, "number"), ({"BLOCK": 8}, "BLOCK is set by @triton.autotune")],
)
def test_a_bad_choice_of_config(kwargs, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.lower(tuned_negate, rows(), rows(), 640, **kwargs)


def test_pruning_is_honoured_and_a_hook_runs_only_for_a_run():
    def clear(args):
        args["y_ptr"][:] = 0

    configs = [triton.Config({"BLOCK": block}, pre_hook=clear) for block in (64, 128, 256)]
    prune = {"early_config_prune": lambda configs, args, **_: [c for c in configs if c.kwargs["BLOCK"] >= args["n"]]}
    kernel = triton.autotune(configs, key=["n"], prune_configs_by=prune)(tuned_negate.fn)

    x, y = np.ones(200, "f4"), np.ones(200, "f4")
    assert wb.lower(kernel, x, y, 100).settings["BLOCK"] == "128"
    assert (y == 1).all()
    wb.run(kernel, (1,), x, y, 100, config=1)
    assert y.tolist() == [-1] * 100 + [0] * 100


def test_each_launch_of_a_host_function():
    first, second = (wb.lower(negate_then_double, rows(), launch=index, config=1) for index in (0, 1))
    assert (first.name, first.settings["BLOCK"], second.name) == ("tuned_negate", "512", "double")
    with pytest.raises(wb.WorkbenchError, match="launch must be from 0 to 1"):
        wb.lower(negate_then_double, rows(), launch=2)


def test_tuples_of_arrays_and_numbers():
    @triton.jit
    def add_all(inputs, y_ptr, scales):
        offsets = tl.arange(0, 128)
        tl.store(y_ptr + offsets, tl.load(inputs[0] + offsets) * scales[0] + tl.load(inputs[1] + offsets) * scales[1])

    a, b, y = rows(3, 128)
    arguments = ((a, b.astype("f2")), y, (2.0, np.float32(3)))
    assert [value.dtype for value in wb.lower(add_all, *arguments).values if value.op == "tt.load"] == ["f32", "f16"]
    wb.run(add_all, (1,), *arguments)
    np.testing.assert_allclose(y, 2 * a + 3 * b.astype("f2"), atol=1e-2)


@pytest.mark.parametrize(("target", "opcode"), [("sm_80", "LDG"), ("sm_90", "UTMALDG"), ("sm_100", "UTMALDG")])
def test_descriptors_use_the_tensor_memory_accelerator_where_there_is_one(target, opcode):
    lowering = wb.lower(descriptor_matmul, *descriptors(), 256, target=target, num_stages=1)
    assert any(name.startswith(opcode) for name in lowering.instructions(line_of(descriptor_matmul, "a_desc.load")))


@pytest.mark.gpu
def test_a_run_through_descriptors():
    a, b = rows(512, 256, np.float16).reshape(2, 256, 256)
    c = np.zeros_like(a)
    wb.run(descriptor_matmul, (2, 2), *descriptors(a, b, c), 256)
    np.testing.assert_allclose(c, a.astype("f8") @ b.astype("f8"), atol=0.1)


def test_a_descriptor_that_the_hardware_cannot_have():
    with pytest.raises(wb.WorkbenchError, match="16-byte aligned"):
        wb.descriptor(np.zeros((8, 9), "f4"), [8, 8])
    with pytest.raises(wb.WorkbenchError, match="one length for each axis"):
        wb.descriptor(np.zeros((8, 8), "f4"), [8])


def test_a_gluon_kernel_has_the_layouts_that_it_asked_for():
    values = {value.op: value for value in wb.lower(through_shared, rows(), rows(), SWIZZLED, target="sm_90").values}
    assert values["ttg.local_alloc"].layout == wb.layout(SWIZZLED, (32, 32))
    assert values["ttg.local_load"].layout.table[0, 0, :3, 0].tolist() == [0, 32, 64]
    assert values["ttg.local_load"].line == line_of(through_shared, "tile.load")


@pytest.mark.parametrize(
    ("target", "opcode"), [("sm_80", "HMMA"), ("sm_90", "HGMMA"), ("sm_100", "UTCHMMA"), ("gfx942", "v_mfma")]
)
def test_a_dot_reaches_the_targets_tensor_cores(target, opcode):
    lowering = wb.lower(matmul, *matmul_arguments(), **MATMUL_TILES | {"BN": 64}, target=target)
    line = line_of(matmul, "tl.dot")
    count = sum(count for name, count in lowering.instructions(line).items() if name.startswith(opcode))
    assert 0 < count <= lowering.instruction_mix(line)["tensor core"]


def test_math_is_followed_down_to_its_instructions():
    lowering = wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, target="sm_90")
    assert lowering.instructions(line_of(softmax, "tl.exp"))["MUFU.EX2"] == 8  # 1024 elements over 128 threads
    assert lowering.instruction_mix(line_of(softmax, "tl.load"))["global memory"] == 2
    assert lowering.instruction_mix(line_of(softmax, "tl.sum"))["shuffle"] >= 5

    exact = wb.lower(sine, rows(), rows(), BLOCK=128, target="sm_90")
    assert exact.instruction_mix(line_of(sine, "libdevice.sin"))["float"] > 9  # a polynomial, not the hardware's sine
    assert "MUFU.SIN" not in exact.instructions()
