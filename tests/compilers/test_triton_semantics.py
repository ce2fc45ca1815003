"""What Triton's own interpreter gets wrong or lacks. A GPU runs these too, to check the expectations."""

import math

import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from triton.language.extra import libdevice
from triton.language.extra.libdevice import tanh

import workbench as wb
from tests.sample_kernels import line_of, rows
from workbench.runtime.cuda import attached_gpu

interpreter_only = pytest.mark.skipif(attached_gpu() is not None, reason="a GPU can run it")
on_a_gpu_too = pytest.mark.gpu
BFLOAT16 = ml_dtypes.bfloat16


@triton.jit
def mapped(x_ptr, y_ptr, FUNCTION: tl.constexpr, N: tl.constexpr):
    """FUNCTION gives a tuple of tensors, each of which becomes a row."""
    i = tl.arange(0, N)
    results = FUNCTION(tl.load(x_ptr + i))
    for row in tl.static_range(len(results)):
        tl.store(y_ptr + row * N + i, results[row])


def check(function, x, expected, dtype=None, rtol=0):
    y = np.zeros((len(expected), len(x)), dtype or x.dtype)
    wb.run(mapped, (1,), x, y, FUNCTION=function, N=len(x))
    for row, (found, wanted) in enumerate(zip(y, expected, strict=True)):
        found, wanted = found.astype("f8"), np.asarray(wanted).astype("f8")
        np.testing.assert_allclose(found, wanted, rtol=rtol, atol=rtol / 10, err_msg=f"result {row}")


@on_a_gpu_too
def test_and_or_not_min_and_max_work_on_each_element():
    @triton.jit
    def logic(x):
        both = x > 2 and x < 6
        return both, x < 2 or x > 5, not both, x > 2 and True, False or x > 3, min(x, 5, 7 - x), max(x, 3)

    x = np.arange(8, dtype="i4")
    both = (x > 2) & (x < 6)
    check(logic, x, [both, (x < 2) | (x > 5), ~both, x > 2, x > 3, np.minimum(np.minimum(x, 5), 7 - x), x.clip(3)])


@on_a_gpu_too
def test_a_loop_counter_is_a_32_bit_integer():
    @triton.jit
    def kernel(y_ptr, n):
        for i in range(-3, n):
            tl.store(y_ptr + 3 + i, i // 2)
        for i in tl.range(2, n, num_stages=1):
            tl.store(y_ptr + 6, (i * 2**30).to(tl.int64))

    y = np.zeros(7, "i8")
    wb.run(kernel, (1,), y, 3)
    assert y.tolist() == [-1, -1, 0, 0, 0, 1, -(2**31)]


@on_a_gpu_too
def test_scalar_arguments_have_the_types_that_a_launch_gives():
    @triton.jit
    def kernel(x_ptr, y_ptr, scale, large, wide: tl.int64, flag):
        tl.store(y_ptr, tl.load(x_ptr) * scale)
        tl.store(y_ptr + 1, large + large)
        tl.store(y_ptr + 2, wide * wide)
        tl.store(y_ptr + 3, tl.where(flag, scale, 0))

    y = np.zeros(4, "f8")
    wb.run(kernel, (1,), np.array([60000], "f2"), y, 2.1, 2**31, 2**20, True)
    assert y.tolist() == [np.float32(60000) * np.float32(2.1), 2**32, 2**40, np.float32(2.1)]


@on_a_gpu_too
def test_narrow_floats_round_to_even_carry_and_saturate():
    @triton.jit
    def narrowed(x):
        return x.to(tl.float8e4nv).to(tl.float32), x.to(tl.bfloat16, fp_downcast_rounding="rtz").to(tl.float32)

    x = np.array([1.0625, 1.1875, 1.97, 500, -1e9, 0.003, -1.999, np.nan], "f4")
    check(narrowed, x, [[1, 1.25, 2, 448, -448, 2**-8, -2, np.nan], (x.view("u4") & 0xFFFF0000).view("f4")])


@on_a_gpu_too
def test_nans_lose_to_numbers_and_integers_keep_their_edge_cases():
    @triton.jit
    def extremes(x):
        return tl.maximum(x, 1.0), tl.minimum(x, 1.0), tl.clamp(x, 0.5, 1.5), tl.max(x) + tl.zeros_like(x)

    @triton.jit
    def integers(x):
        return tl.umulhi(x, x), tl.histogram(x, 4), (x > 0) + (x > 1)

    check(extremes, np.array([0, np.nan, 2, 1], "f4"), [[1, 1, 2, 1], [0, 1, 1, 1], [0.5, 0.5, 1.5, 1], [2] * 4])
    check(integers, np.array([-1, 4, 1, 3], "i4"), [[-2, 0, 0, 0], [0, 1, 0, 1], [0, 0, 1, 0]])


@on_a_gpu_too
def test_a_long_float16_sum_does_not_stall():
    @triton.jit
    def sums(x):
        columns = tl.sum(tl.reshape(x, (4096, 2)), axis=0)
        return (tl.max(columns) + tl.zeros_like(x),)

    check(sums, np.ones(8192, "f2"), [[4096] * 8192])


@on_a_gpu_too
@pytest.mark.parametrize("dtype", ["f4", BFLOAT16, "i8"])
def test_sorting(dtype):
    @triton.jit
    def orders(x):
        by_rows = tl.sort(tl.reshape(x, (4, 64)), descending=True)
        best = tl.broadcast_to(tl.topk(x, 8)[None, :], (32, 8))
        return tl.sort(x), tl.reshape(by_rows, (256,)), tl.reshape(best, (256,)), tl.flip(x, 0)

    x = (100 * rows(1, 256)[0]).astype(dtype)
    exact = x.astype("f8")
    ordered = np.sort(exact)
    check(orders, x, [ordered, -np.sort(-exact.reshape(4, 64)).ravel(), np.tile(ordered[:-9:-1], 32), exact[::-1]])


@on_a_gpu_too
@pytest.mark.parametrize("dtype", ["f4", BFLOAT16])
def test_atomics_take_a_tensor_that_was_split(dtype):
    @triton.jit
    def kernel(x_ptr, y_ptr):
        _, odd = tl.split(tl.reshape(tl.load(x_ptr + tl.arange(0, 16)), (8, 2)))
        tl.atomic_add(y_ptr + tl.arange(0, 8) // 2, odd)

    y = np.ones(4, dtype)
    wb.run(kernel, (2,), np.arange(16).astype(dtype), y)
    assert y.astype("f4").tolist() == [9, 25, 41, 57]


@on_a_gpu_too
def test_libdevice_on_floats():
    @triton.jit
    def functions(x):
        return (
            tanh(x),
            libdevice.pow(tl.abs(x), 1.5),
            libdevice.fast_expf(x),
            libdevice.erf(libdevice.erfinv(x / 4)),
            libdevice.normcdfinv(libdevice.normcdf(x)),
            libdevice.cospi(x),
            libdevice.lgamma(x + 4),
            libdevice.round(x),
            libdevice.float2int_rd(x),
            libdevice.ldexp(x, 3),
            libdevice.signbit(x) != 0,
            libdevice.isnan(libdevice.sqrt(x)),
        )

    x = np.array([-2.5, -0.75, -1e-6, 0.49999997, 0.5, 1, 1.25, 2], "f4")
    wide = x.astype("f8")
    expected = [np.tanh(wide), abs(wide) ** 1.5, np.exp(wide), wide / 4, wide, np.cos(np.pi * wide)]
    expected += [[math.lgamma(each + 4) for each in wide], [-3, -1, 0, 0, 1, 1, 1, 2], np.floor(x), 8 * x, x < 0, x < 0]
    check(functions, x, expected, rtol=1e-5)


@on_a_gpu_too
def test_libdevice_on_bits():
    @triton.jit
    def functions(x):
        same = libdevice.float_as_int(libdevice.int_as_float(x))
        return (
            libdevice.popc(x),
            libdevice.clz(x),
            libdevice.ffs(x),
            libdevice.brev(x),
            libdevice.mulhi(x, x * 0 + 4),
            same,
        )

    x = np.array([0, 1, 6, -(2**31)], "i4")
    check(functions, x, [[0, 1, 2, 1], [32, 31, 29, 0], [0, 1, 2, 32], [0, -(2**31), 3 << 29, 1], [0, 0, 0, -2], x])


@triton.jit
def bessel(x):
    return (libdevice.j0(x),)


@triton.jit
def rounded_down(x):
    return (libdevice.add_rd(x, x),)


@triton.jit
def assembled(x):
    return (tl.inline_asm_elementwise("mov.b32 $0, $1;", "=r,r", [x], tl.float32, True, 1),)


@triton.jit
def on_which_multiprocessor(x):
    return (x + tl.extra.cuda.smid(),)


@interpreter_only
@pytest.mark.parametrize(
    ("function", "name"),
    [
        (bessel, "libdevice.j0"),
        (rounded_down, "libdevice.add_rd"),
        (assembled, "tl.inline_asm_elementwise"),
        (on_which_multiprocessor, "tl.extra.cuda.smid"),
    ],
)
def test_what_the_interpreter_lacks_is_refused_by_name(function, name):
    with pytest.raises(wb.RunError, match=f"calls {name}, which the interpreter cannot") as caught:
        wb.run(mapped, (1,), rows(), rows(), FUNCTION=function, N=8)
    assert caught.value.line == line_of(function, name)


@interpreter_only
def test_a_false_promise_of_alignment_and_a_failed_assertion():
    @triton.jit
    def kernel(x_ptr, start):
        tl.device_assert(start < 10, "start is too large")
        tl.store(x_ptr + tl.multiple_of(start, 4) + tl.arange(0, 4), 1.0)

    wb.run(kernel, (1,), rows(), 12)
    with pytest.raises(wb.RunError, match="start is too large"):
        wb.run(kernel, (1,), rows(), 12, debug=True)
    with pytest.raises(wb.RunError, match="that 6 is a multiple of 4"):
        wb.run(kernel, (1,), rows(), 6)
