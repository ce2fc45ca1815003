"""The devices of a JAX worker. None is real: they are virtual CPUs, or GPUs that are only described."""

from functools import cache
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.experimental.topologies import get_topology_desc
from jax.sharding import AbstractMesh, Mesh

from workbench.compilers.jax_targets import MOST_DEVICES, JaxTarget
from workbench.errors import WorkbenchError

H100 = Path(__file__).with_name("jax_h100.txtpb")


def devices_for(target: JaxTarget) -> list[Any]:
    """CPUs stand in where there is no compiler. They are good for StableHLO, and must never be compiled for."""
    return described_gpus(target.capability) if target.platform == "cuda" and target.has_compiler else jax.devices()


@cache
def described_gpus(capability: tuple[int, int]) -> list[Any]:
    """H100s that claim this compute capability. That is all that Mosaic asks of a device; XLA asks much more."""
    description = H100.read_text().replace("major: 9", "major: {} minor: {}".format(*capability))
    return get_topology_desc("gpu", "cuda", target_config=description, topology=f"1x1x{MOST_DEVICES}").devices


def device_numbered(target: JaxTarget, number: int) -> Any:
    if number >= MOST_DEVICES:
        raise WorkbenchError(f"There are {MOST_DEVICES} virtual devices, and the mesh needs more. Use a smaller one.")
    return devices_for(target)[number]


def concrete_mesh(target: JaxTarget, mesh: AbstractMesh | Mesh) -> Mesh:
    """A mesh that has only axes is laid over the first devices, in row-major order."""
    if isinstance(mesh, Mesh):
        return mesh
    devices = np.array([device_numbered(target, number) for number in range(mesh.size)])
    return Mesh(devices.reshape(mesh.axis_sizes), mesh.axis_names, axis_types=mesh.axis_types)
