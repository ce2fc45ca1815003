from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import triton
import triton.language as tl

import workbench as wb
from tests.kernels.far_batch import launch_as_far_batch
from workbench import kernels
from workbench.runtime.cuda import attached_gpu
from workbench.runtime.hosts import launches_diverted

CASES = {
    "copy": (kernels.copy, (2, 1024)),
    "softmax_unfused": (kernels.softmax_unfused, (2, 300)),
    "softmax_fused": (kernels.softmax_fused, (2, 300)),
    "softmax_online": (kernels.softmax_online, (2, 300)),
    "softmax_split": (kernels.softmax_split, (2, 9000)),
    "softmax": (kernels.softmax, (8, 1000)),
    "softmax-long": (partial(kernels.softmax, num_warps=32), (2, 33000)),
    "softmax-ragged": (kernels.softmax, (4, 3001)),
    "top_k-short": (partial(kernels.top_k, k=2), (32, 100)),
    "top_k_naive": (partial(kernels.top_k_naive, k=5), (2, 300)),
    "top_k_bitonic": (partial(kernels.top_k_bitonic, k=5), (2, 300)),
    "top_k": (partial(kernels.top_k, k=9), (2, 3000)),
    "top_k-pyramid": (partial(kernels.top_k, k=9), (2, 9000)),
    "approx_top_k": (partial(kernels.approx_top_k, k=9), (2, 3000)),
}


@pytest.mark.parametrize(("function", "shape"), CASES.values(), ids=CASES)
def test_the_last_rows_of_a_vast_array_come_out_as_the_first_do(rng, function, shape):
    x = rng.normal(size=shape).astype(np.float32)
    expected = function(x)

    with launches_diverted(launch_as_far_batch):
        np.testing.assert_allclose(function(x), expected, rtol=1e-5)


def test_a_32_bit_offset_would_be_caught():
    @triton.jit
    def careless(y_ptr, BLOCK: tl.constexpr):
        tl.store(y_ptr + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK), 1.0)

    with launches_diverted(launch_as_far_batch), pytest.raises(wb.WorkbenchError, match="out of bounds"):
        careless[(2,)](np.zeros(16, np.float32), BLOCK=8)


@pytest.mark.gpu
@pytest.mark.skipif(attached_gpu() is None, reason="needs a GPU with 20 GB")
@pytest.mark.parametrize("cols", [4096, 131072])
@pytest.mark.parametrize("name", ["softmax", "softmax_cluster", "softmax_mosaic", "top_k"])
def test_a_real_array_of_over_2_to_the_31_elements(rng, name, cols):
    function = partial(kernels.top_k, k=64) if name == "top_k" else getattr(kernels, name)
    last = jnp.asarray(rng.normal(size=(1, cols)), "bfloat16")
    x = jnp.pad(last, [(2**31 // cols + 1, 0), (0, 0)])

    for result, expected in zip(jax.tree.leaves(function(x)), jax.tree.leaves(function(last)), strict=True):
        np.testing.assert_allclose(np.float32(result[-1:]), np.float32(expected), rtol=0.01 * (name != "top_k"))
