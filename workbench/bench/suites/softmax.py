"""Softmax beside its peers, and the settings on either side of its defaults."""

from functools import partial

import jax

from workbench import kernels
from workbench.bench.goals import Goal
from workbench.bench.suites.case import Case
from workbench.bench.suites.peers import in_torch
from workbench.bench.suites.sizes import by_device, random_rows


@jax.jit
def in_float32(x: jax.Array) -> jax.Array:
    """The reference. JAX would round each step of a bfloat16 softmax to bfloat16."""
    return jax.nn.softmax(x.astype("float32")).astype(x.dtype)


def against_peers(dtype: str) -> Case:
    return Case(
        f"softmax-{dtype}",
        {"kernels.softmax": kernels.softmax},
        sizes=by_device(gpu=[1024, 4096, 16384, 32768, 65536, 131072], cpu=[1024, 4096]),
        inputs=partial(random_rows, dtype=dtype),
        size_label=f"row length, {dtype}",
        peers={"jax.nn.softmax": in_float32, "torch.softmax": in_torch(lambda torch, x: torch.softmax(x, -1))},
        reference=in_float32,
        goals=[Goal(0.85, "limit", largest=4095), Goal(0.95, "limit", smallest=4096), Goal(0.97, "peers")],
    )


CASES = [
    against_peers("float32"),
    against_peers("bfloat16"),
    Case(
        "softmax-warps",
        {"kernels.softmax": kernels.softmax},
        sizes=by_device(gpu=[4096, 16384, 32768], cpu=[4096]),
        inputs=random_rows,
        size_label="row length, float32",
        reference=in_float32,
        knobs={"num_warps": by_device(gpu=[4, 8, 16, 32], cpu=[4, 8])},
    ),
]
