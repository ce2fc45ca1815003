"""Threefry beside JAX, whose stream it gives, and Philox beside the generators of torch and CuPy."""

from functools import partial
from typing import Any

import jax

from workbench import kernels
from workbench.bench.goals import Goal
from workbench.bench.suites.case import Case
from workbench.bench.suites.peers import in_cupy, in_torch
from workbench.bench.suites.sizes import ELEMENTS, by_device
from workbench.runtime.cuda import attached_gpu

COUNTS = by_device(gpu=[ELEMENTS // 4, ELEMENTS, 2 * ELEMENTS], cpu=[ELEMENTS // 4, ELEMENTS])
SEED = 1


def seed_and_count(count: int) -> tuple[int, int]:
    return SEED, count


@partial(jax.jit, static_argnums=1)
def jax_bits(seed: int, count: int) -> jax.Array:
    return jax.random.bits(jax.random.key(seed), (count,))


@partial(jax.jit, static_argnums=1)
def jax_normal(seed: int, count: int) -> jax.Array:
    return jax.random.normal(jax.random.key(seed), (count,))


def torch_uniform(torch: Any, seed: int, count: int) -> Any:
    return torch.rand(count, device="cuda" if attached_gpu() else "cpu")


def looks_uniform(result: Any, seed: int, count: int) -> bool:
    """Each library has a stream of its own, so only the range and the mean can be checked: five standard errors."""
    is_in_range = result.shape == (count,) and result.min() >= 0 and result.max() <= 1
    return bool(is_in_range and abs(result.mean() - 0.5) < 5 / (12 * count) ** 0.5)


generator_case = partial(Case, inputs=seed_and_count, size_label="numbers", limit="write")

CASES = [
    generator_case(
        "threefry",
        {
            "kernels.random_bits": kernels.random_bits,
            "simple": kernels.threefry_simple,
            **by_device(gpu={"Mosaic GPU": kernels.threefry_mosaic}, cpu={}),
        },
        COUNTS,
        peers={"jax.random.bits": jax_bits},
        reference=jax_bits,
        goals=[Goal(0.97, "peers")],
    ),
    generator_case(
        "threefry-rotations",
        {"kernels.threefry_tuned": kernels.threefry_tuned},
        [ELEMENTS],
        reference=jax_bits,
        knobs={"multiplied": by_device(gpu=[0, 2, 3, 4], cpu=[0, 3]), "BLOCK": by_device(gpu=[2048, 4096], cpu=2048)},
    ),
    generator_case(
        "normal",
        {"kernels.normal": kernels.normal},
        COUNTS[1:],
        peers={"jax.random.normal": jax_normal},
        reference=jax_normal,
        goals=[Goal(0.97, "peers")],
    ),
    generator_case(
        "philox",
        {
            "kernels.uniform": partial(kernels.uniform, generator="philox"),
            "simple": partial(kernels.philox_simple, distribution="uniform"),
        },
        COUNTS,
        peers={
            "torch.rand": in_torch(torch_uniform),
            "cupy.random.rand": in_cupy(lambda cupy, seed, count: cupy.random.rand(count, dtype="float32")),
        },
        check=looks_uniform,
        goals=[Goal(0.9, "limit")],
    ),
]
