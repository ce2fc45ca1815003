from importlib.util import find_spec

import numpy as np
import pytest

from workbench.runtime.cuda import attached_gpu

collect_ignore_glob = [] if find_spec("triton") else ["test_*.py"]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=["numpy", "jax", "torch", "cupy"])
def convert(request):
    """Turns a NumPy array into each kind in turn, on the GPU if there is one."""
    library = pytest.importorskip(request.param)
    if request.param == "cupy" and not attached_gpu():
        pytest.skip("CuPy needs a GPU")
    if request.param == "torch":
        return lambda array: library.from_numpy(array).to("cuda" if attached_gpu() else "cpu")
    return library.numpy.asarray if request.param == "jax" else library.asarray
