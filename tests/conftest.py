import os

import pytest
from hypothesis import settings

from workbench.errors import RunError
from workbench.runtime.cuda import attached_gpu, synchronize

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

os.environ.setdefault("JAX_PLATFORMS", "cuda,cpu" if attached_gpu() else "cpu")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")


@pytest.hookimpl(wrapper=True)
def pytest_cmdline_main(config):
    """On a GPU, run the tests in a process that xdist can replace, since a fault ruins the one that meets it."""
    if attached_gpu() and getattr(config.option, "numprocesses", 0) is None and not hasattr(config, "workerinput"):
        config.option.numprocesses, config.option.maxworkerrestart = 1, "100"
    return (yield)


@pytest.fixture(autouse=True)
def leave_after_gpu_fault(request):
    yield
    if attached_gpu() and request.node.get_closest_marker("gpu") and hasattr(request.config, "workerinput"):
        try:
            synchronize()
        except RunError:
            os._exit(1)
