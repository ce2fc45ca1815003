import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest

from workbench.bench.checking import difference, poison, portable

RAMP = np.linspace(-1, 1, 24).reshape(2, 3, 4)


@pytest.mark.parametrize(
    ("dtype", "small", "large"),
    [("float64", 1e-8, 1e-4), ("float32", 1e-3, 3e-2), ("complex64", 1e-3, 3e-2), (ml_dtypes.bfloat16, 1e-2, 2e-1)],
)
def test_rounding_passes_and_one_wrong_element_does_not(dtype, small, large):
    assert difference((RAMP * (1 + small)).astype(dtype), RAMP) == ""

    wrong = RAMP.copy()
    wrong[1, 2, 3] *= 1 + large
    assert " at (1, 2, 3) where the reference gives 1.0" in difference(wrong.astype(dtype), RAMP)


def test_small_values_are_not_all_close():
    assert difference(np.zeros(9, "f4"), np.full(9, 1e-9, "f4"))


def test_integers_must_be_equal_in_all_64_bits():
    assert difference(np.array([2**40 + 1]), np.array([2**40 + 1])) == ""
    assert difference(np.array([1]), np.array([2**40 + 1]))
    assert difference(jnp.array([10**9 + 1]), jnp.array([10**9]))


def test_nan_matches_only_nan_and_infinity_does_not_widen_the_tolerance():
    odd = np.array([np.nan, np.inf, 1], "f4")
    assert difference(odd, odd) == ""
    assert difference(np.array([0, np.inf, 1], "f4"), odd)
    assert difference(np.array([np.nan, np.inf, 2], "f4"), odd)


def test_every_part_of_a_result_is_compared():
    assert difference((RAMP, {"b": 2, "a": np.empty(0)}), [jnp.asarray(RAMP), {"a": np.empty(0), "b": 2}]) == ""
    assert "gives 2 at ()" in difference((RAMP, 2), (RAMP, 3))
    assert "shapes [] and the reference [(2, 3, 4)]" in difference(None, RAMP)


def test_a_freed_answer_is_overwritten():
    answer = np.full(100, 7, "f4")
    del answer
    poison([400], [RAMP])
    assert np.isnan(np.empty(100, "f4")).all()


def test_torch_results_are_compared_as_they_read():
    torch = pytest.importorskip("torch")
    values = (RAMP + 1j * RAMP**2).astype("complex64")[0]
    tensor = torch.from_numpy(values).to("cuda" if torch.cuda.is_available() else "cpu")
    poison([64], [tensor])

    assert difference(tensor.T.conj(), values.T.conj()) == ""
    assert difference(tensor.real.bfloat16(), values.real) == ""
    assert difference(tensor.conj(), values)
    np.testing.assert_array_equal(portable(tensor.real.topk(1))[1], [[3]] * 3)
