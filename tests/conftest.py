import os
import signal
import subprocess
import sys

import pytest
from hypothesis import settings

from workbench.errors import RunError
from workbench.runtime.cuda import attached_gpu, synchronize

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with it ignored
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


@pytest.fixture(scope="session")
def dumped(tmp_path_factory):
    """What plain Triton leaves after compiling two kernels: log.txt from MLIR_ENABLE_DUMP, and the folder cache."""
    folder = tmp_path_factory.mktemp("dumped")
    settings = {"MLIR_ENABLE_DUMP": "1", "TRITON_CACHE_DIR": str(folder / "cache")}
    with (folder / "log.txt").open("w") as log:
        subprocess.run([sys.executable, "-m", "tests.plain_triton"], env=os.environ | settings, stderr=log, check=True)
    return folder
