"""The FFT and the fused convolution beside cuFFT, which JAX, torch and CuPy all call, and their variants."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from workbench import kernels
from workbench.bench.goals import Goal
from workbench.bench.suites.case import Case
from workbench.bench.suites.peers import in_cupy, in_torch
from workbench.bench.suites.sizes import ELEMENTS, by_device, random_rows

complex_rows = partial(random_rows, dtype="complex64", elements=ELEMENTS // 2)
jax_fft = jax.jit(jnp.fft.fft)


def rows_and_filter(length: int) -> tuple[jax.Array, jax.Array]:
    return random_rows(length), random_rows(length, seed=1, elements=length)[0]


def convolve(library: Any, x: Any, h: Any) -> Any:
    """`jax.numpy`, torch and CuPy all spell it this way."""
    return library.fft.irfft(library.fft.rfft(x) * library.fft.rfft(h))


jax_convolve = jax.jit(partial(convolve, jnp))

CASES = [
    Case(
        "fft",
        {"kernels.fft": kernels.fft},
        sizes=by_device(gpu=[256, 1024, 4096, 8192, 16384], cpu=[256, 1024]),
        inputs=complex_rows,
        size_label="row length, complex64",
        peers={
            "jnp.fft.fft": jax_fft,
            "torch.fft.fft": in_torch(lambda torch, x: torch.fft.fft(x)),
            "cupy.fft.fft": in_cupy(lambda cupy, x: cupy.fft.fft(x)),
        },
        reference=jax_fft,
        goals=[Goal(0.95, "peers", largest=8192)],
    ),
    Case(
        "fft-conv",
        {"kernels.fft_conv": kernels.fft_conv} | by_device(gpu={"prepared": kernels.fft_conv_prepared}, cpu={}),
        sizes=by_device(gpu=[256, 1024, 4096], cpu=[256]),
        inputs=rows_and_filter,
        size_label="row length, float32",
        peers={"jnp.fft": jax_convolve, "torch.fft": in_torch(convolve), "cupy.fft": in_cupy(convolve)},
        reference=jax_convolve,
        goals=[Goal(2, "peers")],
    ),
    Case(
        "fft-ladder",
        {name: getattr(kernels, f"fft_{name}") for name in ("radix16", "dot", "radix2", "naive")},
        sizes=by_device(gpu=[256, 1024], cpu=[256]),
        inputs=complex_rows,
        size_label="row length, complex64",
        reference=jax_fft,
    ),
    Case(
        "fft-radix",
        {"kernels.fft": kernels.fft},
        sizes=by_device(gpu=[1024, 8192], cpu=[256]),
        inputs=complex_rows,
        size_label="row length, complex64",
        reference=jax_fft,
        knobs={"radix": by_device(gpu=[8, 16, 32], cpu=[4, 16])},
    ),
]
