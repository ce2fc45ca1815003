"""Softmax beside its peers, its ladder, and the settings on either side of its defaults."""

from functools import partial
from importlib import import_module
from typing import Any

import jax

from workbench import kernels
from workbench.bench.goals import Goal
from workbench.bench.suites.case import Case
from workbench.bench.suites.peers import in_cupy, in_torch
from workbench.bench.suites.sizes import by_device, random_rows


@jax.jit
def in_float32(x: jax.Array) -> jax.Array:
    """The reference. JAX would round each step of a bfloat16 softmax to bfloat16."""
    return jax.nn.softmax(x.astype("float32")).astype(x.dtype)


def cupy_softmax(cupy: Any, x: Any) -> Any:
    return import_module("cupyx.scipy.special").softmax(x, axis=-1)


def against_peers(dtype: str) -> Case:
    return Case(
        f"softmax-{dtype}",
        {"kernels.softmax": kernels.softmax, "kernels.softmax_cluster": kernels.softmax_cluster},
        sizes=by_device(gpu=[1024, 4096, 32768, 65536, 131072], cpu=[1024, 4096]),
        inputs=partial(random_rows, dtype=dtype),
        size_label=f"row length, {dtype}",
        peers={"jax.nn.softmax": in_float32, "torch.softmax": in_torch(lambda torch, x: torch.softmax(x, -1))},
        reference=in_float32,
        goals=[Goal(0.85, "limit", largest=4095), Goal(0.95, "limit", smallest=4096), Goal(0.97, "peers")],
    )


LADDER = Case(
    "softmax-ladder",
    {
        "tuned": kernels.softmax,
        "unfused": kernels.softmax_unfused,
        "fused": kernels.softmax_fused,
        "online": kernels.softmax_online,
        "split": kernels.softmax_split,
        "Mosaic": kernels.softmax_mosaic,
    },
    sizes=by_device(gpu=[4096, 16384], cpu=[4096]),
    inputs=random_rows,
    size_label="row length, float32",
    peers={"CuPy": in_cupy(cupy_softmax)},  # it takes several passes, so it belongs beside the unfused rung
    reference=in_float32,
)

WARPS = Case(
    "softmax-warps",
    {"kernels.softmax": kernels.softmax},
    sizes=by_device(gpu=[4096, 32768, 131072], cpu=[4096]),
    inputs=random_rows,
    size_label="row length, float32",
    reference=in_float32,
    knobs={"num_warps": by_device(gpu=[8, 16, 32], cpu=[4, 8])},
)

CASES = [against_peers("float32"), against_peers("bfloat16"), LADDER, WARPS]
