"""Top-k beside its peers, the approximate kernel beside the exact one, the ladder, and the tuned kernel's choices."""

from functools import partial
from typing import Any

import jax
import jax.numpy as jnp

from workbench import kernels
from workbench.bench.goals import Goal
from workbench.bench.suites.case import Case
from workbench.bench.suites.peers import in_cupy, in_torch
from workbench.bench.suites.sizes import by_device, random_rows

RECALL = 0.95
USUAL_STEPS = 10
"""On normal numbers the search for a threshold ends after about this many, of a possible 32."""

jax_top_k = jax.jit(jax.lax.top_k, static_argnums=1)


def cupy_top_k(cupy: Any, x: Any, k: int) -> tuple[Any, Any]:
    """CuPy has no top-k, so its users sort."""
    indices = cupy.argsort(-x, axis=-1)[:, :k]
    return cupy.take_along_axis(x, indices, axis=-1), indices


@jax.jit
def names_its_elements(values: jax.Array, indices: jax.Array, x: jax.Array) -> jax.Array:
    """Whether the indices are distinct and lead to the values. The peers break ties in ways of their own."""
    are_distinct = (jnp.diff(jnp.sort(indices)) > 0).all()
    return are_distinct & (jnp.take_along_axis(x, indices, axis=-1) == values).all()


def is_exact(result: Any, x: jax.Array, k: int) -> bool:
    return bool(jnp.array_equal(result[0], jax_top_k(x, k)[0]) and names_its_elements(*result, x))


def meets_recall(result: Any, x: jax.Array, k: int) -> bool:
    recall = (result[0] >= jax_top_k(x, k)[0][:, -1:]).mean()
    return bool(result[0].shape == (len(x), k) and recall >= RECALL and names_its_elements(*result, x))


def rows_and_k(k: int, length: int) -> tuple[jax.Array, int]:
    return random_rows(length), k


def case_for(k: int, name: str, contenders: dict[str, Any], sizes: list[int], **rest: Any) -> Case:
    """Throughput is over one read of the input, the least that any top-k must do."""
    shared: dict[str, Any] = {
        "check": is_exact,
        "limit": "read",
        "bytes": lambda x, k: x.nbytes,
        "unknown_trips": USUAL_STEPS,
    }
    return Case(name, contenders, sizes, partial(rows_and_k, k), f"row length, float32, k = {k}", **shared | rest)


def against_peers(k: int) -> Case:
    return case_for(
        k,
        f"topk-{k}",
        {"kernels.top_k": kernels.top_k},
        by_device(gpu=[4096, 32768, 131072], cpu=[1024, 4096]),
        peers={"jax.lax.top_k": jax_top_k, "torch.topk": in_torch(lambda torch, x, k: tuple(torch.topk(x, k)))},
        goals=[Goal(2, "peers"), Goal(8, "torch.topk", on_average=True), Goal(0.6, "limit", smallest=32768)],
    )


def approximate(k: int, sizes: list[int]) -> Case:
    """The sizes are the shortest and the longest at which it approximates, where it has the least to gain."""
    return case_for(
        k,
        f"topk-approx-{k}",
        {"kernels.approx_top_k": partial(kernels.approx_top_k, recall=RECALL), "kernels.top_k": kernels.top_k},
        by_device(gpu=sizes, cpu=sizes[:1]),
        check={"kernels.approx_top_k": meets_recall, "kernels.top_k": is_exact},
        goals=[Goal(1, "kernels.top_k")],
    )


LADDER = case_for(
    64,
    "topk-ladder",
    {"tuned": kernels.top_k, "naive": kernels.top_k_naive, "bitonic": kernels.top_k_bitonic},
    by_device(gpu=[4096, 32768], cpu=[4096]),
    peers={"cupy.argsort": in_cupy(cupy_top_k)},
)

LAUNCHES = case_for(
    64,
    "topk-launches",
    {"kernels.top_k": kernels.top_k},
    by_device(gpu=[8192, 32768], cpu=[4096]),
    knobs={"one_launch_up_to": [0, 32768], "num_warps": by_device(gpu=[None, 4], cpu=[None])},
)

CASES = [
    *map(against_peers, by_device(gpu=[8, 64, 256], cpu=[8])),
    *by_device(
        gpu=[approximate(8, [1024, 8192]), approximate(256, [32768, 262144])], cpu=[approximate(8, [1024, 8192])]
    ),
    LADDER,
    LAUNCHES,
]
