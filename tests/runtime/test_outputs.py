import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest

import workbench as wb
from workbench.runtime.outputs import Output, as_pairs, dense_input

pytestmark = pytest.mark.gpu


@pytest.mark.parametrize("make", [np.ones, jnp.ones, jax.ShapeDtypeStruct])
@pytest.mark.parametrize(
    ("change", "shape", "dtype"),
    [
        ({}, (4, 6), ml_dtypes.bfloat16),
        ({"shape": (4, 2), "dtype": "int32"}, (4, 2), np.int32),
        ({"shape": (), "dtype": "complex64"}, (), np.complex64),
    ],
)
def test_an_output_is_of_its_models_kind(make, change, shape, dtype):
    model = make((4, 6), ml_dtypes.bfloat16)
    result = Output("y", model, **change).result()
    assert (type(result), result.shape, result.dtype) == (type(model), shape, dtype)


def test_an_output_needs_no_model():
    output = Output("y", None, (3, 5), "uint32")
    assert output.argument.writable
    assert (output.result().shape, output.result().dtype) == ((3, 5), np.uint32)


def test_a_complex_array_becomes_pairs_of_floats_in_place():
    x = np.ones((3, 4), np.complex64)
    pairs = as_pairs(dense_input("x", x, allow_complex=True))
    assert (pairs.dtype, pairs.shape, pairs.address, len(pairs.span)) == ("float32", (3, 4, 2), x.ctypes.data, x.nbytes)
    assert Output("y", x).argument.shape == (3, 4, 2)


def test_a_complex_input_is_refused_unless_asked_for():
    with pytest.raises(wb.WorkbenchError, match="holds complex64"):
        dense_input("x", np.ones(3, np.complex64))


def test_an_output_too_large_to_hold():
    with pytest.raises(wb.WorkbenchError, match="no room for y"):
        Output("y", np.ones(1), (2**40, 2**40))
