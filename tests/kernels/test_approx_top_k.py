import jax
import ml_dtypes
import numpy as np
import pytest

import workbench as wb
from workbench import kernels
from workbench.kernels.binned_top_k import approx_top_k_kernel, expected_recall
from workbench.runtime.hosts import launches_of

pytestmark = pytest.mark.gpu


def bins_used(shape, k, recall=0.95):
    launch = launches_of(kernels.approx_top_k, (jax.ShapeDtypeStruct(shape, "float32"), k, recall), {})[0]
    return launch.kwargs["BINS"] if launch.kernel is approx_top_k_kernel else None


def recall_of(result, x):
    """The share of the results that are among the true best, once they are seen to be sorted elements of x."""
    values, indices = result
    k = values.shape[-1]
    np.testing.assert_array_equal(values, np.take_along_axis(x, indices, -1), strict=True)
    assert (values[:, :-1] >= values[:, 1:]).all()
    assert (values[:, 0] == x.max(axis=-1)).all()
    assert all(len(set(row)) == k for row in indices)
    return np.mean(values >= np.sort(x.astype(np.float64))[:, -k, None])


@pytest.mark.parametrize(
    ("rows", "cols", "k", "recall", "dtype"),
    [
        (40, 2048, 8, 0.95, np.float32),
        (12, 8195, 64, 0.95, np.float32),
        (4, 40_000, 256, 0.95, np.float32),
        (8, 20_000, 100, 0.95, np.int32),
        (8, 5000, 50, 0.8, np.float16),
        (8, 20_000, 20, 0.99, ml_dtypes.bfloat16),
    ],
)
def test_meets_its_recall(rng, rows, cols, k, recall, dtype):
    x = rng.normal(-2000, 500, (rows, cols)).astype(dtype)
    assert bins_used(x.shape, k, recall)
    assert recall_of(kernels.approx_top_k(x, k, recall=recall), x) >= recall


def test_the_model_of_recall_matches_what_happens(rng):
    x = rng.normal(size=(30, 4096)).astype(np.float32)
    predicted = expected_recall(64, bins_used(x.shape, 64, 0.5))

    assert predicted < 0.85
    assert recall_of(kernels.approx_top_k(x, 64, 0.5), x) == pytest.approx(predicted, abs=0.02)


def test_winners_that_are_neighbours_all_survive():
    rising = np.arange(5000, dtype=np.float32)
    x = np.stack([rising, -rising, -abs(rising - 2000.25), np.full(5000, -np.inf, np.float32)])
    assert bins_used(x.shape, 16)
    assert recall_of(kernels.approx_top_k(x, 16), x) == 1


def test_a_nan_comes_first(rng):
    x = rng.normal(size=2000).astype(np.float32)
    x[1999], x[5] = np.nan, np.inf
    assert list(kernels.approx_top_k(x, 4)[1][:2]) == [1999, 5]


@pytest.mark.parametrize(("cols", "k", "recall"), [(4096, 8, 1), (4096, 256, 0.95), (50, 3, 0.5), (40_000, 8, 0.95)])
def test_is_exact_where_bins_would_not_pay(rng, cols, k, recall):
    x = rng.normal(size=(2, cols)).astype(np.float32)
    assert bins_used(x.shape, k, recall) is None
    assert recall_of(kernels.approx_top_k(x, k, recall), x) == 1


def test_a_few_long_rows_go_to_the_kernel_that_can_split_them():
    assert bins_used((4, 200_000), 256) is None
    assert bins_used((400, 200_000), 256)


def test_the_longest_rows_that_get_bins_fit_in_a_block():
    launch = launches_of(kernels.approx_top_k, (jax.ShapeDtypeStruct((128, 2**20), "float32"), 1024, 0.9), {})[0]
    assert launch.kernel is approx_top_k_kernel
    assert launch.kwargs["num_warps"] <= 32


@pytest.mark.parametrize("recall", [0, -0.5, 95, float("nan"), "high", None])
def test_bad_recall(recall):
    with pytest.raises(wb.WorkbenchError, match="recall is a share"):
        kernels.approx_top_k(np.ones(4, np.float32), 2, recall)
