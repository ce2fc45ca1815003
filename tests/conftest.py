import os

from hypothesis import settings

from workbench.runtime.cuda import attached_gpu

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

os.environ.setdefault("JAX_PLATFORMS", "cuda,cpu" if attached_gpu() else "cpu")
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("TRITON_DEFAULT_FP_FUSION", "1")
