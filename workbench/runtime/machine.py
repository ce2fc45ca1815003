"""What this machine is and has installed, for saying where a figure came from."""

import os
import platform
import re
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import workbench
from workbench.runtime.cuda import Gpu, attached_gpu

MEASURED_PACKAGES = ("triton", "jax", "numpy", "torch", "cupy-cuda12x", "cupy-cuda13x")


class Machine(NamedTuple):
    cpu: str
    gpu: Gpu | None
    versions: dict[str, str]


def this_machine() -> Machine:
    own = {"Python": platform.python_version(), "kernel-workbench": workbench.__version__}
    return Machine(cpu_name(), attached_gpu(), own | installed_versions(*MEASURED_PACKAGES))


def cpu_name() -> str:
    description = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", description.read_text()) if description.exists() else None
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores"


def installed_versions(*packages: str) -> dict[str, str]:
    """The version of each package that is installed, without importing any."""
    found = {package: next(iter(metadata.distributions(name=package)), None) for package in packages}
    return {package: distribution.version for package, distribution in found.items() if distribution}
