import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench import kernels
from workbench.runtime.outputs import to_numpy

pytestmark = pytest.mark.gpu

TOLERANCES = {np.float16: 1e-3, ml_dtypes.bfloat16: 8e-3, np.float32: 1e-5, np.float64: 1e-12}


def assert_is_softmax(y, x):
    with np.errstate(invalid="ignore"):
        wide = x.astype(np.float64)
        numerator = np.exp(wide - wide.max(axis=-1, keepdims=True))
        expected = numerator / numerator.sum(axis=-1, keepdims=True)

    assert (y.shape, y.dtype) == (x.shape, x.dtype)
    smallest = float(ml_dtypes.finfo(x.dtype).smallest_subnormal)
    np.testing.assert_allclose(y.astype(np.float64), expected, rtol=TOLERANCES[x.dtype.type], atol=smallest)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 4), max_size=2), st.integers(1, 3000), st.sampled_from(list(TOLERANCES)))
def test_any_shape_and_type(batch, cols, dtype):
    x = np.random.default_rng(cols).normal(0, 3, (*batch, cols)).astype(dtype)
    assert_is_softmax(kernels.softmax(x), x)


@pytest.mark.parametrize("cols", [1, 32768, 32769, 100_003])
def test_either_side_of_the_longest_row_held_in_registers(rng, cols):
    x = rng.normal(1000, 3, (2, cols)).astype(np.float32)
    assert_is_softmax(kernels.softmax(x), x)


@pytest.mark.parametrize("cols", [100, 40_000])
def test_non_finite_rows_are_as_in_jax(rng, cols):
    x = rng.normal(size=(5, cols)).astype(np.float32)
    x[0, 7], x[1, -1], x[2], x[3, :-3] = np.nan, np.inf, -np.inf, -np.inf

    y = kernels.softmax(x)
    assert np.isnan(y[:3]).all()
    assert_is_softmax(y, x)


@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (0,), (2, 0, 3)])
def test_empty(shape):
    assert kernels.softmax(np.empty(shape, np.float32)).shape == shape


@pytest.mark.parametrize("view", [np.transpose, np.flip, lambda x: x[::2, 1::3], lambda x: x.reshape(-1)[1:]])
def test_views(rng, view):
    x = view(rng.normal(size=(6, 40)).astype(np.float32))
    assert_is_softmax(kernels.softmax(x), x)


def test_returns_the_kind_it_was_given(rng, convert):
    x = rng.normal(size=(40, 3)).astype(np.float32)
    given = convert(x).T

    y = kernels.softmax(given)
    assert type(y) is type(given)
    assert y.device == given.device
    assert_is_softmax(to_numpy(y), x.T)


@pytest.mark.parametrize(
    ("x", "message"),
    [(np.ones(3, np.int32), "holds int32"), ([1.0], "is a list"), (np.ones((), np.float32), "last axis")],
)
def test_bad_input(x, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        kernels.softmax(x)
