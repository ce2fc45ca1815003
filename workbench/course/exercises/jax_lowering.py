"""Lesson 7: lowering JAX."""

from typing import Any

import ml_dtypes
import numpy as np

from workbench.course.exercises.inputs import floats, odd_length
from workbench.course.expectations import expect_close, expect_number
from workbench.course.model import exercise, expect


def stablehlo(function: Any, *args: Any) -> str:
    """As lowered for a GPU. Nothing is compiled, so this needs neither a worker nor the GPU's wheels."""
    import jax

    text: str = jax.jit(function).trace(*args).lower(lowering_platforms=("cuda",)).as_text()
    return text


@exercise(
    stub="power_multiplies = ...",
    hint="13 is 1101 in binary. Count the squarings that reach the eighth power, then the products that join them.",
)
def power_multiplies(answer: Any) -> str:
    """**Predict.** JAX lowers `x ** 13` to multiplications alone. How many are in the StableHLO?"""
    multiplies = stablehlo(lambda x: x**13, floats(8)).count("stablehlo.multiply")
    expect_number(answer, multiplies, "the multiplications")
    return "With the exponent written as 13.0 it would be a call of the general power function."


@exercise(
    stub="""
    def positive_positions(x):
        return jnp.nonzero(x > 0)[0]
    """,
    hint="XLA fixes every shape before it sees any data. Read about the `size` and `fill_value` of jnp.nonzero.",
)
def positive_positions(answer: Any) -> None:
    """**Mend a function.** This one works on its own and fails under `jax.jit`. Make it return a vector as long as `x`:
    the positions of the positive elements in order, and then -1 for the rest.
    """
    import jax

    x = floats(odd_length(20, 60))
    for case in (x, -np.abs(x), np.abs(x), np.maximum(x, 0)):
        positions = np.flatnonzero(case > 0)
        wanted = np.pad(positions, (0, len(x) - len(positions)), constant_values=-1)
        expect_close(jax.jit(answer)(case), wanted, "The result")


@exercise(
    stub="""
    def precise_matmul(a, b):
        return jnp.dot(a, b).astype(jnp.float32)
    """,
    hint="The dot's own result is bfloat16, so the digits are gone before astype. Ask for a preferred_element_type.",
)
def precise_matmul(answer: Any) -> str:
    """**Mend a function.** `a` and `b` are `bfloat16` matrices. The product should be a `float32` that is right to four
    digits, and this one has two or three. The operands of the dot must stay `bfloat16`, for the tensor cores' sake.
    """
    inner = odd_length(40, 90)
    a, b = (floats(*shape).astype(ml_dtypes.bfloat16) for shape in [(7, inner), (inner, 5)])
    dots = [line for line in stablehlo(answer, a, b).splitlines() if "dot_general" in line]
    expect(dots, "The StableHLO has no dot_general.")
    for types in (line.rpartition(" : ")[2] for line in dots):
        expect(types.partition("->")[0].count("bf16") == 2, f"The operands are not both bfloat16: {types}.")

    expect_close(answer(a, b), a.astype(np.float32) @ b.astype(np.float32), "The product", atol=1e-4)
    return "The tensor cores add in float32 anyway, so keeping those digits costs only the wider store."
