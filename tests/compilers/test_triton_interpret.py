"""`wb.run`. What holds on a GPU too is marked so; the guards are the interpreter's alone."""

import os
import signal
import threading

import jax
import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.sample_kernels import (
    double,
    double_by_descriptor,
    line_of,
    matmul,
    rows,
    sine,
    softmax,
    softmax_reference,
    strided_copy,
)
from workbench.runtime import progress
from workbench.runtime.cuda import attached_gpu

interpreter_only = pytest.mark.skipif(attached_gpu() is not None, reason="a GPU does not check bounds")


@pytest.mark.gpu
@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-5), ("f2", 2e-3), (ml_dtypes.bfloat16, 1e-2)])
def test_softmax(dtype, tolerance):
    x = rows(5, 781, dtype)
    y = np.zeros_like(x)
    wb.run(softmax, lambda meta: (len(x),), x, y, 781, BLOCK=1024, num_warps=8)
    np.testing.assert_allclose(y.astype("f8"), softmax_reference(x), rtol=tolerance, atol=1e-7)


@pytest.mark.gpu
@pytest.mark.parametrize("dtype", ["f2", ml_dtypes.bfloat16])
def test_a_matmul_with_a_run_time_loop(dtype):
    a, b, c = rows(32, 64, dtype), rows(64, 32, dtype), np.zeros((32, 32), "f2")
    wb.run(matmul, (2, 2), a, b, c, 32, 32, 64, BM=16, BN=16, BK=16)
    np.testing.assert_allclose(c, a.astype("f8") @ b.astype("f8"), rtol=2e-3, atol=1e-3)


@pytest.mark.gpu
def test_bfloat16_arithmetic_and_rounding():
    @triton.jit
    def kernel(x_ptr, wide_ptr, y_ptr):
        i = tl.arange(0, 1024)
        x = tl.load(x_ptr + i)
        tl.store(y_ptr + i, tl.where(x < 0, -x, x + x))
        tl.store(y_ptr + 1024 + i, tl.load(wide_ptr + i).to(tl.bfloat16))
        tl.store(y_ptr + 2048, tl.sum(x * 0 + 1))

    wide = rows(1)[0]
    x, y = wide.astype(ml_dtypes.bfloat16), np.zeros(2049, ml_dtypes.bfloat16)
    wb.run(kernel, (1,), x, wide, y)
    np.testing.assert_array_equal(y.astype("f4"), [*np.r_[np.where(x < 0, -x, x + x), x].astype("f4").tolist(), 1024])


@pytest.mark.gpu
def test_libdevice():
    x, y = rows(1, 128), rows(1, 128)
    wb.run(sine, (1,), x, y, BLOCK=128)
    np.testing.assert_allclose(y, np.sin(x), atol=1e-6)


@pytest.mark.gpu
def test_jax_arrays_are_read_and_never_written():
    x, y = jax.numpy.arange(100.0), np.zeros(100, "f4")
    wb.run(double, (1,), x, y, 100)
    np.testing.assert_array_equal(y, 2 * np.arange(100))
    with pytest.raises(wb.RunError, match="stores to y_ptr, which is a JAX or read-only"):
        wb.run(double, (1,), y, x, 100)
    np.testing.assert_array_equal(x, np.arange(100))


@pytest.mark.gpu
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_torch_and_cupy_arrays_are_written(library):
    module = pytest.importorskip(library)
    where = {"device": "cuda"} if library == "torch" and attached_gpu() else {}
    x, y = (module.arange(101, dtype=module.float32, **where) for _ in range(2))
    wb.run(double, (1,), x[1:], y[1:], 100)
    assert y.tolist() == list(range(0, 202, 2))


@pytest.mark.gpu
@given(st.sampled_from([-3, -1, 1, 2]), st.sampled_from([-2, 1, 3]), st.integers(0, 5), st.booleans())
def test_views_and_aliases_act_as_in_numpy(x_step, y_step, start, is_aliased):
    memory = np.arange(128, dtype="f4").reshape(2, 64)
    expected = memory.copy()

    def views(base):
        return base[0, start:][::x_step][:8], base[0 if is_aliased else 1][::y_step][:8]

    wb.run(strided_copy, (1,), *views(memory), x_step, y_step, BLOCK=8)
    x, y = views(expected)
    y[:] = x.copy()
    np.testing.assert_array_equal(memory, expected)


@pytest.mark.gpu
def test_a_transposed_view_is_its_memory_as_on_a_device():
    x, y = rows(8, 16), np.zeros((8, 16), "f4")
    wb.run(double, (1,), x.T, y, 128)
    np.testing.assert_array_equal(y, 2 * x)


@interpreter_only
def test_a_long_launch_goes_on_from_one_job_to_the_next_and_shows_progress(monkeypatch):
    shown = []
    monkeypatch.setattr(progress, "SHORTEST_JOB", 0.01)
    monkeypatch.setattr(progress, "show_progress", shown.append)
    x = rows(200, 128)
    wb.run(double, (200,), x, x, x.size)
    np.testing.assert_array_equal(x, 2 * rows(200, 128))
    assert "of 200 programs" in shown[0]


@interpreter_only
def test_an_endless_loop_can_be_interrupted():
    @triton.jit
    def kernel(x_ptr, y_ptr):
        tl.store(y_ptr, 1)
        while tl.load(x_ptr) == 0:
            pass

    x, y = np.ones(1, "i4"), np.zeros(1, "i4")
    wb.run(kernel, (1,), x, y.copy())
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        wb.run(kernel, (1,), 0 * x, y)
    assert y[0] == 0
    wb.run(kernel, (1,), x, y)
    assert y[0] == 1


@pytest.mark.gpu
def test_descriptors_that_the_kernel_makes():
    x, y = rows(1, 400), rows(1, 400)
    wb.run(double_by_descriptor, (2,), x, y, 400)
    np.testing.assert_array_equal(y, 2 * x)


@pytest.mark.gpu
def test_atomics_tuples_and_an_empty_grid():
    @triton.jit
    def count(pair):
        tl.atomic_add(pair[0], pair[1])

    total = np.zeros(1, "i4")
    wb.run(count, (3, 2), (total, 5))
    wb.run(count, (0,), (total, 5))
    assert total[0] == 30


@interpreter_only
def test_out_of_bounds_names_the_argument_index_and_line_and_changes_nothing():
    x, y = rows(5, 100), rows(4, 100)
    with pytest.raises(wb.RunError, match=r"program 4 stores to y_ptr\[400\] \(and 99 more\).*400 elements") as caught:
        wb.run(softmax, (5,), x, y, 100, BLOCK=128)
    assert caught.value.line == line_of(softmax, "tl.store")
    np.testing.assert_array_equal(y, rows(4, 100))


@interpreter_only
@pytest.mark.parametrize("stride", [-1, 8, 2**28, 2**40])
def test_a_stray_load_is_blamed_on_its_own_argument_even_inside_a_neighbour(stride):
    memory = np.zeros(16, "f4")
    with pytest.raises(wb.RunError, match=rf"loads x_ptr\[{stride}\]"):
        wb.run(strided_copy, (1,), memory[:8], memory[8:], stride, 1, BLOCK=2)


@interpreter_only
def test_a_view_read_as_if_it_were_contiguous():
    with pytest.raises(wb.RunError, match=r"x_ptr\[1\].*strides \(2,\)"):
        wb.run(double, (1,), np.zeros(16, "f4")[::2], np.zeros(8, "f4"), 8)


@interpreter_only
@pytest.mark.parametrize("swap", [False, True])
def test_atomics_are_guarded(swap):
    @triton.jit
    def kernel(x_ptr, SWAP: tl.constexpr):
        if SWAP:
            tl.atomic_cas(x_ptr + 2, 0, 1)
        else:
            tl.atomic_max(x_ptr + 2, 1)

    with pytest.raises(wb.RunError, match=r"x_ptr\[2\]"):
        wb.run(kernel, (1,), np.zeros(2, "i4"), SWAP=swap)


@interpreter_only
def test_prints_reach_the_caller(capsys):
    @triton.jit
    def kernel(x_ptr):
        tl.device_print("x is", tl.load(x_ptr))

    wb.run(kernel, (1,), np.array([7], "i4"))
    assert "x is" in capsys.readouterr().out


@pytest.mark.parametrize("grid", [4, (), (1, 1, 1, 1), (1.5,), (-1,), (1, 70000), lambda meta: (meta["B"],), rows()])
def test_bad_grids(grid):
    with pytest.raises(wb.WorkbenchError, match="grid"):
        wb.run(double, grid, rows(), rows(), 8)


def test_a_shape_cannot_be_run():
    with pytest.raises(wb.WorkbenchError, match="x_ptr is only a shape"):
        wb.run(double, (1,), jax.ShapeDtypeStruct((8,), "f4"), rows(), 8)
