import jax.numpy as jnp

# Three squarings give the powers 2, 4 and 8, and two more products give 1 + 4 + 8.
power_multiplies = 5


def positive_positions(x):
    return jnp.nonzero(x > 0, size=len(x), fill_value=-1)[0]


def precise_matmul(a, b):
    return jnp.dot(a, b, preferred_element_type=jnp.float32)
