"""What JAX can lower for, and which of those this machine can also compile for. JAX is not imported here."""

from dataclasses import dataclass
from functools import cache
from importlib import metadata

from workbench.compilers.targets import TARGETS, find_target
from workbench.errors import WorkbenchError, suggestion

PLATFORMS = ("cpu", "cuda", "rocm", "tpu")
DESCRIBED_GPU = "sm_90"
"""XLA compiles with no device only from a description of one, and jax_h100.txtpb is the one that there is."""

MOST_DEVICES = 64
PLUGIN = "jax-cuda13-plugin"
TOOL_WHEELS = ("nvidia-cuda-nvcc", "nvidia-nvvm", "nvidia-cuda-nvdisasm")


@dataclass(frozen=True)
class JaxTarget:
    name: str
    platform: str
    has_compiler: bool
    """Whether XLA's own compiler for it is here. StableHLO needs none."""

    @property
    def capability(self) -> tuple[int, int]:
        """An NVIDIA GPU's compute capability."""
        return divmod(int(self.name.removeprefix("sm_")), 10)


def find_jax_target(name: object) -> JaxTarget:
    """Takes a platform of JAX's, or a GPU as Triton names it."""
    spelling = str(name).strip().lower()
    if spelling in ("cuda", "gpu"):
        spelling = DESCRIBED_GPU
    if spelling in PLATFORMS:
        return JaxTarget(spelling, spelling, has_compiler=spelling == "cpu")

    try:
        gpu = find_target(spelling)
    except WorkbenchError:
        known = [*PLATFORMS, *TARGETS]
        hint = suggestion(spelling, known)
        raise WorkbenchError(f"Unknown target {name!r}.{hint} The targets for JAX are {', '.join(known)}.") from None

    platform = "cuda" if gpu.backend == "cuda" else "rocm"
    return JaxTarget(gpu.name, platform, has_compiler=gpu.name == DESCRIBED_GPU and not missing_gpu_wheels())


@cache
def missing_gpu_wheels() -> list[str]:
    """JAX ignores a plugin of another version than its own, so that counts as missing."""
    has_plugin = metadata.version("jaxlib") in [each.version for each in metadata.distributions(name=PLUGIN)]
    tools = [wheel for wheel in TOOL_WHEELS if not any(metadata.distributions(name=wheel))]
    return tools if has_plugin else [PLUGIN, *tools]


def install_advice() -> str:
    command = f'pip install ".[mosaic]" {PLUGIN}=={metadata.version("jaxlib")}'
    return f"On Linux, run {command} in the checkout, and restart the kernel. No GPU is needed."
