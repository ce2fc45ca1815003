"""What is drawn is what the kernels do."""

import numpy as np
import pytest

import workbench as wb
from workbench import algorithms, kernels
from workbench.kernels.binned_top_k import approx_top_k_kernel
from workbench.runtime.outputs import to_numpy

pytestmark = pytest.mark.gpu


def test_the_same_winners_are_lost_in_the_same_bins():
    run = algorithms.approx_top_k(k=8, bins=16)
    values, indices = np.zeros(8, np.float32), np.zeros(8, np.int32)
    settings = {"BINS": 16, "DEPTH": 2, "SLOTS": 8, "VECTOR": 1}
    wb.run(approx_top_k_kernel, (1,), run.x.astype(np.float32), values, indices, len(run.x), 8, **settings)
    assert run.recall.this_row < 1
    assert np.array_equal(indices, run.result[1])


def test_philox_takes_the_same_counters():
    expected = to_numpy(kernels.random_bits(7, 32, generator="philox"))
    assert np.array_equal(algorithms.counters("philox", 32, key=7).result, expected)
