"""Softmax, FFT, top-k and random numbers, each as a ladder from a naive kernel to a tuned one.

Each function takes a NumPy, JAX, torch or CuPy array and returns the same kind. Each is also a host function that
`wb.lower` and `wb.explore` accept, so `wb.explore(kernels.softmax, x)` shows the very kernel and settings that
`kernels.softmax(x)` would run.
"""
# ruff: noqa: E402 - the check for Triton must come before the imports that need it

from importlib import import_module
from typing import Any

from workbench.runtime.launches import require_triton

require_triton()

from workbench.kernels.binned_top_k import approx_top_k
from workbench.kernels.cluster_softmax import softmax_cluster
from workbench.kernels.fourier_convolution import fft_conv, fft_conv_prepared
from workbench.kernels.fourier_dot import fft_dot
from workbench.kernels.fourier_radix2 import fft_naive, fft_radix2
from workbench.kernels.fourier_radix16 import fft, fft_radix16, ifft
from workbench.kernels.fourier_real import irfft, rfft
from workbench.kernels.fourier_unfused import fft_conv_unfused
from workbench.kernels.grouped_top_k import top_k
from workbench.kernels.philox import philox_simple, philox_tuned
from workbench.kernels.plain_copy import copy
from workbench.kernels.random_numbers import normal, random_bits, uniform
from workbench.kernels.row_softmax import softmax
from workbench.kernels.simple_softmax import softmax_fused, softmax_online, softmax_unfused
from workbench.kernels.sorting_top_k import top_k_bitonic, top_k_naive
from workbench.kernels.split_softmax import softmax_split
from workbench.kernels.threefry import threefry_simple, threefry_tuned

__all__ = [
    "approx_top_k",
    "copy",
    "fft",
    "fft_conv",
    "fft_conv_prepared",
    "fft_conv_unfused",
    "fft_dot",
    "fft_naive",
    "fft_radix2",
    "fft_radix16",
    "ifft",
    "irfft",
    "normal",
    "philox_simple",
    "philox_tuned",
    "random_bits",
    "rfft",
    "softmax",
    "softmax_cluster",
    "softmax_fused",
    "softmax_online",
    "softmax_split",
    "softmax_unfused",
    "threefry_simple",
    "threefry_tuned",
    "top_k",
    "top_k_bitonic",
    "top_k_naive",
    "uniform",
]

_MOSAIC_MODULES = {"softmax_mosaic": "pallas_softmax", "threefry_mosaic": "threefry_pallas"}


def __getattr__(name: str) -> Any:
    """The Mosaic GPU versions are loaded on first use, since importing Pallas takes seconds."""
    if name not in _MOSAIC_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MOSAIC_MODULES[name]}"), name)
