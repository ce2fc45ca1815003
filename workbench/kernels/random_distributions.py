"""From 32 random bits to one random number, by the same steps as `jax.random`."""

import triton
import triton.language as tl
from triton.language.extra import libdevice

from workbench.kernels.vendors import is_amd

RESULT_TYPES = {"bits": "uint32", "uniform": "float32", "normal": "float32"}

# Giles's polynomials for erfinv(x) / x in single precision, highest power first. XLA uses the same two.
TERMS = tl.constexpr(9)
CENTRE = tl.constexpr((
    2.81022636e-08, 3.43273939e-07, -3.5233877e-06, -4.39150654e-06, 0.00021858087,
    -0.00125372503, -0.00417768164, 0.246640727, 1.50140941,
))  # fmt: skip
TAILS = tl.constexpr((
    -0.000200214257, 0.000100950558, 0.00134934322, -0.00367342844, 0.00573950773,
    -0.0076224613, 0.00943887047, 1.00167406, 2.83297682,
))  # fmt: skip


@triton.jit
def distributed(bits: tl.tensor, DISTRIBUTION: tl.constexpr) -> tl.tensor:
    if DISTRIBUTION == "uniform":
        bits = to_uniform(bits)
    elif DISTRIBUTION == "normal":
        bits = to_normal(bits)
    return bits


@triton.jit
def to_uniform(bits: tl.tensor) -> tl.tensor:
    """The top 23 bits, under the exponent of 1.0, make a float in [1, 2) with no conversion and no rounding."""
    return ((bits >> 9) | 0x3F800000).to(tl.float32, bitcast=True) - 1.0


@triton.jit
def to_normal(bits: tl.tensor) -> tl.tensor:
    """The inverse of the normal distribution function, at a uniform point in (-1, 1)."""
    x = to_uniform(bits) * 2.0 - (1.0 - 2.0**-24)

    # The minimum changes no value. It keeps the square out of a fused multiply-add, to round as JAX 0.11 does.
    w = -0.6931471805599453 * quick_log2(1.0 - tl.minimum(x * x, 1.0))

    # Some lane of a warp is often in a tail, so both polynomials cost less than a branch would.
    ratio = tl.where(w < 5.0, polynomial(w - 2.5, CENTRE), polynomial(tl.sqrt(w) - 3.0, TAILS))
    return 1.4142135623730951 * ratio * x


@triton.jit
def quick_log2(x: tl.tensor) -> tl.tensor:
    """The hardware's own logarithm. That is what `tl.log2` is on AMD, but on NVIDIA it is a long polynomial."""
    return tl.log2(x) if is_amd(libdevice) else libdevice.fast_log2f(x)


@triton.jit
def polynomial(x: tl.tensor, COEFFICIENTS: tl.constexpr) -> tl.tensor:
    total = COEFFICIENTS[0]
    for term in tl.static_range(1, TERMS):
        total = total * x + COEFFICIENTS[term]
    return total
