"""`wb.run` on kernels made by `plgpu.kernel`."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import pallas as pl

import workbench as wb
from tests.sample_jax import line_of, pallas_kernel, raw_kernel, softmax, softmax_body
from workbench.compilers.mosaic_interpret import InterpretGPUParams
from workbench.runtime.cuda import attached_gpu

interpreter_only = pytest.mark.skipif(attached_gpu() is not None, reason="is about the interpreter")
X = np.random.default_rng(0).standard_normal((64, 64), "f4")


def increment_body(x_ref, out_ref):
    half = pl.ds(32 * jax.lax.axis_index("half"), 32)
    out_ref[half] = x_ref[half] + 1


def increment(halves, **options):
    return pallas_kernel(increment_body, grid=(halves,), grid_names=("half",), **options)


@pytest.mark.gpu
def test_the_outputs_are_returned_as_the_kind_of_array_that_came():
    from_numpy, from_jax = wb.run(pallas_kernel(softmax_body), None, X), wb.run(increment(2), None, jnp.asarray(X))
    assert isinstance(from_numpy, np.ndarray)
    assert isinstance(from_jax, jax.Array)
    np.testing.assert_allclose(from_numpy, softmax(X), rtol=1e-5)
    np.testing.assert_array_equal(from_jax, X + 1)


@interpreter_only
def test_a_stray_access_raises_and_what_is_never_written_is_nan():
    with pytest.raises(wb.RunError, match=r"Out-of-bounds read.*\(64, 64\)"):
        wb.run(increment(3), None, X)
    result = wb.run(increment(1, interpret=InterpretGPUParams()), None, X)
    np.testing.assert_array_equal(result, np.r_[X[:32] + 1, np.full((32, 64), np.nan)])


@interpreter_only
def test_what_only_the_interpreter_or_only_a_gpu_could_run_is_refused():
    def sort_body(x_ref, out_ref):
        out_ref[...] = jnp.sort(x_ref[...])

    with pytest.raises(wb.CompileError, match="sort") as caught:
        wb.run(pallas_kernel(sort_body), None, X)
    assert caught.value.line == line_of(sort_body, "jnp.sort")
    with pytest.raises(wb.RunError, match="as_gpu_kernel"):
        wb.run(raw_kernel, None, X)


def test_a_grid_is_refused():
    with pytest.raises(wb.WorkbenchError, match="Pass None"):
        wb.run(increment(2), (2,), X)
