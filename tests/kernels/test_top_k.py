from functools import partial

import jax
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench import kernels
from workbench.runtime.outputs import to_numpy

pytestmark = pytest.mark.gpu

DTYPES = [np.float32, np.float16, ml_dtypes.bfloat16, np.int32, np.int16, np.int8]
PYRAMID = partial(kernels.top_k, one_launch_up_to=0)
EXACT = {"naive": kernels.top_k_naive, "bitonic": kernels.top_k_bitonic, "tuned": kernels.top_k, "pyramid": PYRAMID}
each_exact_rung = pytest.mark.parametrize("top_k", EXACT.values(), ids=EXACT)
each_entry = pytest.mark.parametrize(
    "top_k", [kernels.top_k_naive, kernels.top_k_bitonic, kernels.top_k, kernels.approx_top_k]
)


def bits_of(x):
    return x.view(f"i{x.itemsize}")


def assert_is_top_k(result, x, k):
    """The indices are JAX's on the CPU, and the values are the elements there, bit for bit."""
    values, indices = map(to_numpy, result)
    wide = x.astype(np.float32) if x.dtype == ml_dtypes.bfloat16 else x  # XLA would drop a bfloat16 NaN's payload
    expected = np.asarray(jax.lax.top_k(jax.device_put(wide, jax.devices("cpu")[0]), k)[1])

    np.testing.assert_array_equal(indices, expected, strict=True)
    assert values.dtype == x.dtype
    np.testing.assert_array_equal(bits_of(values), np.take_along_axis(bits_of(x), expected, -1))


def awkward_rows(rng, cols):
    """Rows that defeat a threshold, a group or a comparison of floats."""
    specials = np.array([0x7FC00000, 0x7FFFFFFF, 0xFFC00000, 0xFFFFFFFF, 0x7F800000, 0xFF800000, 0, 1 << 31, 1])
    specials = specials.astype(np.uint32).view(np.float32)
    rising = np.arange(cols, dtype=np.float32)
    few_above_ties = np.where(rising % 97 == 96, rising, np.float32(-1))
    return np.stack(
        [
            rng.integers(2**32, size=cols, dtype=np.uint32).view(np.float32),
            rng.choice(specials, cols),
            rng.choice(specials[-3:-1], cols),
            np.full(cols, specials[3]),
            rng.integers(-3, 3, cols).astype(np.float32),
            few_above_ties,
            rising,
            -rising,
        ]
    )


@settings(max_examples=30)
@given(st.data(), st.lists(st.integers(1, 2), max_size=2), st.sampled_from(DTYPES), st.sampled_from([0, 32768]))
def test_any_shape_type_and_k(data, batch, dtype, one_launch_up_to):
    cols = data.draw(st.integers(1, 300) | st.integers(300, 50_000))
    k = data.draw(st.integers(1, min(cols, 40)) | st.integers(1, min(cols, 1024)))
    x = np.random.default_rng(cols).normal(0, 20, (*batch, cols)).astype(dtype)
    assert_is_top_k(kernels.top_k(x, k, one_launch_up_to=one_launch_up_to), x, k)


@each_exact_rung
@pytest.mark.parametrize(("cols", "k"), [(7, 7), (2501, 29)])
def test_ties_and_non_finite_elements(rng, top_k, cols, k):
    x = awkward_rows(rng, cols)
    assert_is_top_k(top_k(x, k), x, k)


@each_exact_rung
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_bit_pattern_may_occur(rng, top_k, dtype):
    x = rng.integers(256, size=(2, 1100 * np.dtype(dtype).itemsize), dtype=np.uint8).view(dtype)
    bits_of(x)[1] = np.iinfo(bits_of(x).dtype).min if np.issubdtype(dtype, np.integer) else -1
    assert_is_top_k(top_k(x, 5), x, 5)


@pytest.mark.parametrize(
    ("cols", "k"), [(1, 1), (129, 1), (1024, 1024), (2049, 1024), (4096, 256), (131072, 256), (1_000_003, 1000)]
)
def test_the_ends_of_each_method(rng, cols, k):
    x = rng.normal(size=(1, cols)).astype(np.float32)
    x[0, -1] = 100
    assert_is_top_k(kernels.top_k(x, k), x, k)


@pytest.mark.parametrize(("cols", "k"), [(3, 1), (17, 5), (60, 4), (256, 8), (257, 8), (1001, 1)])
def test_short_rows_share_a_program(rng, cols, k):
    x = np.concatenate([awkward_rows(rng, cols), rng.normal(size=(2048 // cols, cols)).astype(np.float32)])
    assert_is_top_k(kernels.top_k(x, k), x, k)


@each_entry
@pytest.mark.parametrize(("shape", "k"), [((0, 500), 3), ((2, 500), 0), ((3, 0), 0)])
def test_empty(top_k, shape, k):
    values, indices = top_k(np.empty(shape, np.float16), k)
    assert (values.shape, values.dtype) == ((shape[0], k), np.float16)
    assert (indices.shape, indices.dtype) == ((shape[0], k), np.int32)


@pytest.mark.parametrize("view", [np.transpose, np.flip, lambda x: x[:, 1::2], lambda x: x.reshape(-1)[1:]])
def test_views(rng, view):
    x = view(rng.normal(size=(3, 400)).astype(np.float32))
    assert_is_top_k(kernels.top_k(x, 3), x, 3)


def test_returns_the_kind_it_was_given(rng, convert):
    x = rng.normal(size=(600, 2)).astype(np.float32)
    given = convert(x).T

    result = PYRAMID(given, np.int64(3))
    assert [(type(array), array.device) for array in result] == 2 * [(type(given), given.device)]
    assert_is_top_k(result, x.T, 3)


@each_entry
@pytest.mark.parametrize(
    ("x", "k", "message"),
    [
        (np.ones(3, np.float32), -1, "from 0 to the length of a row, which is 3"),
        (np.ones(3, np.float32), 4, "from 0 to the length of a row, which is 3"),
        (np.ones(3, np.float32), 2.0, "k must be an integer"),
        (np.ones(2000, np.float32), 1025, "at most 1,024"),
        (np.ones(3), 1, "holds float64"),
        (np.ones((), np.float32), 1, "last axis"),
        (jax.ShapeDtypeStruct((2**31,), "int8"), 1, "rows of up to"),
    ],
)
def test_bad_input(top_k, x, k, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        top_k(x, k)
