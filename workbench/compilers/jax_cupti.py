"""How long kernels ran on the GPU, from the CUPTI binding inside JAX's CUDA plugin."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module

import jax

from workbench.errors import WorkbenchError


@contextmanager
def recorded_kernels() -> Iterator[list[float]]:
    """On leaving, the list has the seconds that each kernel ran, whichever library launched it, as CUPTI saw them."""
    if jax.default_backend() != "gpu":
        raise WorkbenchError(
            'Timing on a GPU needs JAX to see it. Run pip install "jax[cuda13]", and leave JAX_PLATFORMS unset.'
        )

    cupti = import_module("jax._src.lib.mosaic_gpu")._mosaic_gpu_ext
    seconds: list[float] = []
    cupti._cupti_init()
    try:
        yield seconds
    finally:
        seconds += [milliseconds / 1e3 for _, milliseconds in cupti._cupti_get_timings(False)]
