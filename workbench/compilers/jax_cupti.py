"""How long kernels ran on the GPU, from the CUPTI binding inside JAX's CUDA plugin.

JAX's own `mosaic.gpu.profiler.measure` makes the same two calls, but jits what it measures, which rules out Triton,
torch and CuPy.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import jax

from workbench.errors import WorkbenchError


@contextmanager
def recorded_kernels() -> Iterator[list[tuple[str, float]]]:
    """On leaving, the list has the name and seconds of each kernel that ran to its end, whoever launched it."""
    if jax.default_backend() != "gpu":  # starting the backend also loads CUPTI's library
        raise WorkbenchError(
            'Timing on a GPU needs JAX to see it. Run pip install "jax[cuda13]", and leave JAX_PLATFORMS unset.'
        )

    cupti = import_module("jax._src.lib.mosaic_gpu")._mosaic_gpu_ext
    kernels: list[tuple[str, float]] = []
    cupti._cupti_init()
    try:
        yield kernels
    finally:
        # Not finalized: starting CUPTI again after that has crashed processes that use CUDA graphs, as XLA does.
        kernels += [(name, milliseconds / 1e3) for name, milliseconds in cupti._cupti_get_timings(False)]
