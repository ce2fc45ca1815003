"""The built-in kernels' benchmarks, which `workbench bench` runs."""

from functools import partial
from importlib.util import find_spec
from typing import Any

import jax
import numpy as np

from workbench import kernels
from workbench.bench.results import BenchmarkResult
from workbench.bench.sweep import benchmark
from workbench.runtime.cuda import attached_gpu

ROW_LENGTHS = [256, 1024, 4096, 8192, 16384, 32768, 65536]
GPU_ELEMENTS = 2**27
"""512 MiB of float32: ten times an H100's L2 cache, and as much as the copy moves."""
CPU_ELEMENTS = 2**20


def softmax_against_peers() -> BenchmarkResult:
    contenders = {"kernels.softmax": kernels.softmax, "jax.nn.softmax": jax.jit(jax.nn.softmax)}
    if find_spec("torch"):
        contenders["torch.softmax"] = _torch_softmax
    return _over_rows(contenders, ROW_LENGTHS)


def softmax_by_warps() -> BenchmarkResult:
    """The settings on either side of the default, so that one run on a GPU shows whether it is the best."""
    return _over_rows({"kernels.softmax": kernels.softmax}, [4096, 8192, 16384, 32768], num_warps=[4, 8, 16, 32])


SUITE = {"softmax": softmax_against_peers, "softmax-warps": softmax_by_warps}


def _over_rows(contenders: dict[str, Any], lengths: list[int], **knobs: Any) -> BenchmarkResult:
    inputs = partial(_random_rows, GPU_ELEMENTS if attached_gpu() else CPU_ELEMENTS)
    return benchmark(contenders, lengths, inputs, reference=jax.nn.softmax, size_label="row length, float32", **knobs)


def _random_rows(elements: int, length: int) -> jax.Array:
    return jax.random.normal(jax.random.key(0), (elements // length, length), np.float32)


def _torch_softmax(x: jax.Array) -> Any:
    import torch

    return torch.softmax(torch.from_dlpack(x), dim=-1)
