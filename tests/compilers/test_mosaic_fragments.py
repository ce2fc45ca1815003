"""`wb.fragments`, against what the layouts' own algebra says that each operation must need."""

import jax.experimental.mosaic.gpu as mgpu
import jax.numpy as jnp
import numpy as np
import pytest
from jaxlib.mlir import ir

import workbench as wb
from tests.sample_jax import needs_gpu_wheels

SHAPES = [(rows, columns) for rows in (64, 128) for columns in (8, 16, 80, 256)]


@pytest.mark.parametrize("shape", SHAPES)
def test_each_register_has_its_own_chain_of_instructions(shape):
    made = wb.fragments(lambda x: (-x + 42.0).cos(approx=True), "WGMMA_LAYOUT", shape)

    assert len(made.registers) == shape[0] * shape[1] // 128 // 2
    for register in made.registers:
        assert register.counts == {"arith.negf": 1, "arith.addf": 1, "cos.approx.f32": 2}
        assert (register.inputs, register.crosses) == ((f"x[{register.number}]",), "nothing")
    assert made.text.count("4.200000e+01") == 1
    assert made.title == "lambda x: (-x + 42.0).cos(approx=True)"


def test_elements_are_those_of_the_accumulator_of_wgmma():
    made = wb.fragments(lambda x: x, mgpu.WGMMA_LAYOUT, (64, 80))
    for thread in (0, 37, 127):
        warp, lane = divmod(thread, 32)
        for register in range(20):
            row, column = 16 * warp + lane // 4 + 8 * (register % 2), 8 * (register // 2) + 2 * (lane % 4)
            assert made.elements(register, thread) == [(row, column), (row, column + 1)]


@pytest.mark.parametrize("method", ["sin", "cos", "exp", "rsqrt"])
def test_exact_math_is_one_operation_a_register_and_approximate_one_an_element(method):
    assert wb.fragments(lambda x: getattr(x, method)(), shape=(64, 16)).counts == {f"math.{method}": 4}

    counts = wb.fragments(lambda x: getattr(x, method)(approx=True), shape=(64, 16)).counts
    if method == "exp":  # the hardware has only powers of 2, and JAX 0.10 leaves the choice of instruction to LLVM
        assert counts in ({"arith.mulf": 4, "ex2.approx.ftz.f32": 8}, {"arith.mulf": 4, "math.exp2": 4})
    else:
        assert counts == {f"{method}.approx.f32": 8}


@pytest.mark.parametrize(("dtype", "op"), [("float32", "negf"), (jnp.bfloat16, "negf"), (np.int32, "subi")])
def test_negation_depends_on_the_type(dtype, op):
    made = wb.fragments(lambda x: -x, shape=(64, 16), dtype=dtype)
    assert made.counts == {f"arith.{op}": 4}
    assert made.result_dtype == np.dtype(dtype).name


def test_each_parameter_gets_an_array_of_its_own():
    made = wb.fragments(lambda left, right, scale=3: left * scale - right, shape=(64, 8), dtype="uint32")
    assert [register.inputs for register in made.registers] == [("left[0]", "right[0]"), ("left[1]", "right[1]")]
    assert made.result_dtype == "uint32"


@pytest.mark.parametrize("shape", [(64, 8), (64, 80), (128, 256)])
@pytest.mark.parametrize(("axis", "crosses"), [(1, "lane"), (0, "warp")])
def test_a_reduction_reads_just_the_registers_that_hold_its_rows_or_columns(shape, axis, crosses):
    made = wb.fragments(lambda x, scratch: x.reduce("add", axis, scratch), shape=shape)
    kept = np.unravel_index(made.layout.table[0, 0, 0].reshape(-1, 2), shape)[1 - axis]

    assert made.result_layout == wb.layout(mgpu.WGMMA_LAYOUT.reduce((axis,)), (shape[1 - axis],))
    for register in made.registers:
        wanted = np.isin(kept, made.elements(register.number)).any(axis=1)
        assert set(register.inputs) == {f"x[{number}]" for number in np.flatnonzero(wanted)}
        assert register.crosses == crosses
        assert ("bar.sync" in register.counts) == (crosses == "warp")


def test_a_broadcast_repeats_registers_and_emits_nothing():
    made = wb.fragments(lambda x: x.broadcast_in_dim((64, 16), (1,), mgpu.WGMMA_LAYOUT), "WGMMA_COL_LAYOUT", (16,))
    assert [register.inputs for register in made.registers] == [("x[0]",), ("x[0]",), ("x[1]",), ("x[1]",)]
    assert not made.instructions


def test_a_layout_cast_crosses_what_the_tables_say_it_must():
    made = wb.fragments(lambda x: x.to_layout(mgpu.WGMMA_TRANSPOSED_LAYOUT), shape=(64, 16), dtype="bfloat16")
    assert made.result_layout == wb.layout("WGMMA_TRANSPOSED_LAYOUT", (64, 16))
    assert {register.crosses for register in made.registers} == {wb.conversion(made.layout, made.result_layout).crosses}
    assert made.counts == {"nvvm.shfl.sync": 4, "prmt.b32": 4}


def test_strided_and_splat_layouts_and_a_change_of_type():
    narrowed = wb.fragments(lambda x: x.astype(ir.BF16Type.get()), mgpu.WGStridedFragLayout((64, 8), vec_size=4))
    assert narrowed.elements(0, thread=3) == [(1, 4), (1, 5), (1, 6), (1, 7)]
    assert narrowed.result_dtype == "bfloat16"
    assert len(narrowed.replace(shape=(64, 80)).registers) == 10
    assert wb.fragments(lambda x: x * x, mgpu.WGSplatFragLayout((64, 8))).counts == {"arith.mulf": 1}


@needs_gpu_wheels
def test_the_function_can_be_followed_to_machine_code():
    fast = wb.fragments(lambda x: x.cos(approx=True), shape=(64, 8)).lower().stages["sass"]
    exact = wb.fragments(lambda x: x.cos(), shape=(64, 8)).lower().stages["sass"]
    assert fast.text.count("MUFU.COS") == 4
    assert "MUFU.COS" not in exact.text
    assert len(exact.lines) > 3 * len(fast.lines)

    turned = wb.fragments(lambda x: x.to_layout(mgpu.WGMMA_TRANSPOSED_LAYOUT), shape=(64, 8), dtype="bfloat16")
    assert turned.lower().stages["sass"].text.count("SHFL.BFLY") == turned.counts["nvvm.shfl.sync"]


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda x: x, {"shape": (60, 8)}, "60 is not a multiple of 64"),
        (lambda x: x, {"shape": (1024, 1024)}, "limit is 512"),
        (lambda x: x, {"dtype": "flaot"}, "not a type of element"),
        (lambda x: x, {"layout": "f32[8,8]{1,0}"}, "one of Mosaic's layouts"),
        (lambda x: x, {"target": "gfx942"}, "NVIDIA"),
        (lambda: 0, {}, "takes an array"),
        (lambda x: 3, {}, "must return one FragmentedArray"),
        (lambda x: x.cos(), {"dtype": "int32"}, "FragmentedArray.cos does not support"),
        (lambda x: x.reduce("add", 0), {}, "parameter named scratch"),
    ],
)
def test_bad_input_says_what_to_change(function, options, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.fragments(function, **options)
