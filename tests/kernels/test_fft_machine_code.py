"""The FFT's layouts are the compiler's choice, so these tests hold it to the ones that the design counts on."""

import re

import pytest
from jax import ShapeDtypeStruct

import workbench as wb
from workbench import kernels
from workbench.bench.estimates import estimate
from workbench.compilers.targets import find_target
from workbench.runtime.compiling import plan_launch
from workbench.runtime.hosts import launches_of

ROWS = 2**14


@pytest.fixture(autouse=True)
def patience(monkeypatch):
    """A convolution takes seconds to compile, and on a crowded machine that can pass the usual limit."""
    monkeypatch.setenv("WORKBENCH_TIMEOUT", "300")


def assert_within(cost, points, instructions, exchanges, mirrors=0):
    assert cost.instructions / points <= instructions
    assert cost.spill_bytes == 0
    assert cost.share_at_least(64) > 0.98

    # An exchange writes each point to shared memory once, two at a time; a mirror does so one at a time.
    writes = (cost.opcodes["STS"] + cost.opcodes["STSM"]) / points
    assert writes == pytest.approx(exchanges / 2 + mirrors, abs=0.01)
    assert cost.opcodes["SHFL"] / points < 0.01


@pytest.mark.parametrize(
    ("function", "rows", "length", "exchanges"),
    [
        (kernels.fft, ROWS, 256, 1),
        (kernels.fft, ROWS + 1, 1024, 1),
        (kernels.ifft, ROWS, 4096, 2),
        (kernels.fft, ROWS, 16384, 2),
    ],
)
def test_complex_rows(function, rows, length, exchanges):
    cost = estimate(function, ShapeDtypeStruct((rows, length), "complex64"), target="sm_90")
    assert_within(cost, rows * length, 60, exchanges)


def test_real_rows_cost_half():
    points = ROWS * 2048
    forward = estimate(kernels.rfft, ShapeDtypeStruct((ROWS, 4096), "float32"), target="sm_90")
    assert_within(forward, points, 60, exchanges=2, mirrors=1)
    inverse = estimate(kernels.irfft, ShapeDtypeStruct((ROWS, 2049), "complex64"), target="sm_90")
    assert_within(inverse, points, 60, exchanges=2)


def convolution_cost(length):
    x, h = ShapeDtypeStruct((ROWS, length), "float32"), ShapeDtypeStruct((length,), "float32")
    return estimate(kernels.fft_conv, x, h, target="sm_90")


def test_convolution_is_one_kernel_with_room_for_three_programs():
    cost = convolution_cost(4096)
    (launch,) = cost.launches
    assert 3 * 128 * launch.lowering.resources.registers <= 2**16

    # The filter's transform adds two exchanges and a mirror for every eight tiles.
    assert_within(cost, ROWS * 2048, 100, exchanges=4 + 2 / 8, mirrors=1 + 1 / 8)


def test_the_longest_convolution_does_not_spill():
    assert_within(convolution_cost(16384), ROWS * 8192, 120, exchanges=6, mirrors=1)


def test_radix_2_exchanges_far_more_than_radix_16():
    x = ShapeDtypeStruct((ROWS, 1024), "complex64")
    slow = estimate(kernels.fft_radix2, x, target="sm_90").opcodes
    assert (slow["STS"] + slow["STSM"] + slow["SHFL"]) / x.size >= 3


@pytest.mark.parametrize(("precision", "uses_tensor_cores"), [("tf32x3", True), ("ieee", False)])
def test_the_dot_rung(precision, uses_tensor_cores):
    lowering = wb.lower(kernels.fft_dot, ShapeDtypeStruct((1, 256), "complex64"), precision=precision, target="sm_90")
    assert ("mma.sync" in lowering.stages["ptx"].text) == uses_tensor_cores


def test_the_dot_rung_on_amd():
    lowering = wb.lower(kernels.fft_dot, ShapeDtypeStruct((1, 256), "complex64"), target="gfx942")
    assert re.search(r"v_mfma_f32_\w+bf16", lowering.stages["amdgcn"].text)


@pytest.mark.parametrize("name", ["fft", "rfft", "fft_naive", "fft_conv", "fft_conv_prepared", "fft_conv_unfused"])
def test_a_single_short_row_compiles(name):
    """The interpreter lets through much that the compiler refuses, and Triton compiles an argument of 1 in."""
    x = ShapeDtypeStruct((2,), "complex64" if name == "fft_naive" else "float32")
    launches = launches_of(getattr(kernels, name), (x, x) if "conv" in name else (x,), {})
    for launch in launches:
        assert "st.global" in plan_launch(launch, find_target("sm_90")).stages["ptx"].text
