"""JAX functions and Mosaic GPU kernels that the tests lower."""

import inspect

import jax
import jax.experimental.mosaic.gpu as mgpu
import jax.numpy as jnp
import pytest
from jax.experimental.pallas import mosaic_gpu as plgpu

from workbench.compilers.jax_targets import missing_gpu_wheels

needs_gpu_wheels = pytest.mark.skipif(bool(missing_gpu_wheels()), reason="needs the mosaic extra")
COMPILED = ["cpu", pytest.param("sm_90", marks=needs_gpu_wheels)]


def floats(*shape):
    return jax.ShapeDtypeStruct(shape, jnp.float32)


TILE = floats(64, 64)


def line_of(function, text):
    lines, first = inspect.getsourcelines(function)
    return first + next(index for index, line in enumerate(lines) if text in line)


def softmax(x):
    largest = jnp.max(x, axis=-1, keepdims=True)
    powers = jnp.exp(x - largest)
    return powers / jnp.sum(powers, axis=-1, keepdims=True)


def layers(x, first, second):
    hidden = jnp.tanh(x @ first)
    spectrum = jnp.fft.rfft(hidden)
    return jnp.cos(jnp.fft.irfft(spectrum * 2) @ second)


def load(ref, layout):
    index = [()] if "idx" in inspect.signature(plgpu.load).parameters else []  # JAX 0.10 asks for one
    return plgpu.load(ref, *index, layout=layout, optimized=False)


def softmax_body(x_ref, out_ref):
    x = load(x_ref, plgpu.Layout.WGMMA)
    largest = jnp.max(x, axis=1)
    powers = jnp.exp(x - jax.lax.broadcast_in_dim(largest, x.shape, [0]))
    total = jnp.sum(powers, axis=1)
    out_ref[...] = powers / jax.lax.broadcast_in_dim(total, x.shape, [0])


def pallas_kernel(body, semantics="Warpgroup", **options):
    parameters = plgpu.CompilerParams(lowering_semantics=plgpu.LoweringSemantics[semantics])
    return plgpu.kernel(body, out_type=TILE, compiler_params=parameters, **options)


def cosine_body(context, source, result, scratch):
    x = mgpu.FragmentedArray.load_strided(source)
    shifted = -x + 42.0
    shifted.cos(approx=True).store_untiled(result)


def raw_kernel(x):
    return mgpu.as_gpu_kernel(cosine_body, (1, 1, 1), (128, 1, 1), TILE, TILE, ())(x)
