import inspect
import re
import runpy
from dataclasses import replace
from functools import partial

import jax
import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from workbench import kernels
from workbench.kernels import cluster_softmax
from workbench.runtime.cuda import attached_gpu
from workbench.runtime.hosts import launches_diverted
from workbench.runtime.outputs import to_numpy
from workbench.runtime.running import launch_here

pytestmark = pytest.mark.gpu

TOLERANCES = {np.float16: 1e-3, ml_dtypes.bfloat16: 8e-3, np.float32: 1e-5, np.float64: 1e-12}
RUNGS = ["softmax_unfused", "softmax_fused", "softmax_online", "softmax", "softmax_split", "softmax_cluster"]
LONG_KERNEL = partial(kernels.softmax, num_warps=32)
"""Given its warps, `softmax` keeps a row in one program however few rows there are."""


@pytest.fixture(params=[*RUNGS, "softmax_mosaic"])
def softmax(request):
    if request.param == "softmax_mosaic" and attached_gpu() and attached_gpu().capability < 90:
        pytest.skip("Mosaic GPU needs sm_90")
    return getattr(kernels, request.param)


def non_finite_rows(rng, cols):
    """The first three come out as all NaN."""
    x = rng.normal(size=(7, cols)).astype(np.float32)
    x[0, 7], x[1, -1], x[2], x[3, :-3], x[4, 3:] = np.nan, np.inf, -np.inf, -np.inf, -np.inf
    x[5], x[6, 1], x[6, -1] = np.finfo(np.float32).min, 3e38, -3e38
    return x


def assert_is_softmax(y, x):
    with np.errstate(invalid="ignore"):
        wide = x.astype(np.float64)
        numerator = np.exp(wide - wide.max(axis=-1, keepdims=True))
        expected = numerator / numerator.sum(axis=-1, keepdims=True)

    assert (y.shape, y.dtype) == (x.shape, x.dtype)
    smallest = max(float(ml_dtypes.finfo(x.dtype).smallest_subnormal), 2e-38)  # a GPU flushes less than that to 0
    np.testing.assert_allclose(np.asarray(y).astype(np.float64), expected, rtol=TOLERANCES[x.dtype.type], atol=smallest)


@settings(max_examples=15)
@given(st.lists(st.integers(1, 4), max_size=2), st.integers(1, 3000), st.sampled_from(list(TOLERANCES)))
def test_any_shape_and_type(batch, cols, dtype):
    x = np.random.default_rng(cols).normal(0, 3, (*batch, cols)).astype(dtype)
    assert_is_softmax(kernels.softmax(x), x)


@pytest.mark.parametrize(
    ("shape", "dtype"), [((1,), np.float32), ((2, 2, 781), np.float16), ((2, 17_001), ml_dtypes.bfloat16)]
)
def test_each_rung(rng, softmax, shape, dtype):
    x = rng.normal(0, 3, shape).astype(dtype)
    assert_is_softmax(softmax(x), x)


@pytest.mark.parametrize("softmax", [kernels.softmax, LONG_KERNEL, kernels.softmax_cluster])
@pytest.mark.parametrize("cols", [32768, 32769, 100_003, 131072])
def test_either_side_of_the_longest_row_held_in_registers(rng, softmax, cols):
    x = rng.normal(1000, 3, (2, cols)).astype(np.float32)
    assert_is_softmax(softmax(x), x)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("num_warps", [None, 8, 32])
def test_long_rows_of_each_type(rng, dtype, num_warps):
    x = rng.normal(0, 3, (1, 70_002)).astype(dtype)
    assert_is_softmax(kernels.softmax(x, num_warps=num_warps), x)


@pytest.mark.parametrize("softmax", [kernels.softmax, kernels.softmax_split, partial(kernels.softmax, num_warps=1)])
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("cols", [2049, 4097, 4103])
def test_ragged_rows_count_each_end_once(rng, softmax, dtype, cols):
    """Eight rows start at every place in a vector, and nearly all of each one's weight is at its two ends."""
    x = rng.normal(size=(8, cols)).astype(dtype)
    x[:, :8] += 9
    x[:, -8:] += 9
    assert_is_softmax(softmax(x), x)


@pytest.mark.parametrize("num_warps", [None, 1, 32])
@pytest.mark.parametrize(("rows", "cols"), [(1025, 3), (131, 17), (35, 100), (5, 1001)])
def test_short_rows_share_a_program(rng, rows, cols, num_warps):
    x = rng.normal(0, 3, (rows, cols)).astype(np.float32)
    assert_is_softmax(kernels.softmax(x, num_warps=num_warps), x)


def test_parts_of_several_tiles(rng, monkeypatch):
    monkeypatch.setattr("workbench.kernels.split_softmax.MOST_PARTS", 4)
    x = rng.normal(0, 3, (2, 18_000)).astype(np.float32)
    assert_is_softmax(kernels.softmax_split(x), x)


@pytest.mark.parametrize("cols", [100, 17_000])
def test_non_finite_rows_are_as_in_jax(rng, softmax, cols):
    x = non_finite_rows(rng, cols)
    y = softmax(x)

    np.testing.assert_array_equal(np.isnan(y), np.isnan(jax.nn.softmax(x)))
    assert_is_softmax(y, x)


@pytest.mark.parametrize("cols", [3001, 50_000, 50_257])
def test_non_finite_rows_in_the_long_kernel(rng, cols):
    x = non_finite_rows(rng, cols)
    assert_is_softmax(LONG_KERNEL(x), x)


@pytest.mark.skipif(attached_gpu() is not None, reason="the kernel itself runs in the other tests")
@pytest.mark.parametrize("cols", [100, 40_001])
def test_the_cluster_kernels_arithmetic_as_plain_triton(rng, tmp_path, cols):
    """Gluon has no interpreter, so its source is stripped of layouts and barrier. Those need a GPU to check."""
    source = inspect.getsource(cluster_softmax.cluster_softmax_kernel.fn)
    source = re.sub(r", gl\.SliceLayout\(\d, layout\)|.*(layout: |CLUSTER_BARRIER).*", "", source)
    (tmp_path / "plain.py").write_text(source.replace("gluon.", "triton.").replace("gl.", "tl."))
    plain = runpy.run_path(tmp_path / "plain.py", vars(cluster_softmax))["cluster_softmax_kernel"]

    x = non_finite_rows(rng, cols)
    with launches_diverted(lambda launch: launch_here(replace(launch, kernel=plain))):
        assert_is_softmax(kernels.softmax_cluster(x), x)


@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (0,), (2, 0, 3)])
def test_empty(softmax, shape):
    assert softmax(np.empty(shape, np.float32)).shape == shape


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
def test_bad_input(softmax, x, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        softmax(x)


@pytest.mark.parametrize(
    ("name", "cols", "knobs", "message"),
    [
        ("softmax_fused", 32769, {}, "Use softmax_online or softmax"),
        ("softmax_cluster", 262145, {}, "hold 262,144 elements"),
        ("softmax", 8, {"num_warps": 64}, "num_warps must be"),
        ("softmax_online", 8, {"BLOCK": 1000}, "BLOCK must be a power of two"),
    ],
)
def test_past_a_limit(name, cols, knobs, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        getattr(kernels, name)(np.ones(cols, np.float32), **knobs)
