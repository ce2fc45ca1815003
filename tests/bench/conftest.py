import ctypes
import sys
from pathlib import Path
from types import SimpleNamespace

import jax
import pytest

from workbench.bench import load, rig
from workbench.runtime import cuda, running, timing

MEBIBYTE = 2**20
# By their numbers in cuda.h: two clocks in kHz, multiprocessors, the bus in bits, the L2 cache and the capability.
ATTRIBUTES = {13: 1_000_000, 36: 1_000_000, 16: 100, 37: 4096, 38: 1024, 75: 9, 76: 0}


class PretendGpu:
    """Stands in for the driver and for CUPTI. A kernel lasts as long as a test says, so no figure here is real."""

    def __init__(self):
        self.events = []
        self.kernels = []
        self.is_recording = self.has_faulted = False
        self.restarts = 0

    def run(self, name, microseconds):
        self.events.append(name)
        if self.is_recording:
            self.kernels.append((name, microseconds / 1e3))

    def _cupti_init(self):
        assert not self.is_recording
        self.is_recording, self.kernels = True, []
        self.events.append("record")

    def _cupti_get_timings(self, finalize):
        self.is_recording = False
        self.events.append("stop")
        return sorted(self.kernels, key=lambda kernel: kernel[0])  # as if each came from a buffer of its own

    def cuDeviceGetName(self, name, length, device):
        name.value = b"Pretend GPU"
        return 0

    def cuDeviceGetAttribute(self, value, attribute, device):
        ctypes.cast(value, ctypes.POINTER(ctypes.c_int))[0] = ATTRIBUTES[attribute]
        return 0

    def cuMemsetD8_v2(self, address, value, size):
        self.events.append(f"clear {size.value}")
        return 0

    def cuCtxSynchronize(self):
        self.events.append("wait")
        return 700 if self.has_faulted else 0

    def __getattr__(self, name):
        if not name.startswith("cu"):
            raise AttributeError(name)
        return lambda *arguments: 0

    def __reduce__(self):
        return getattr, (sys.modules[cuda.__name__], "pretend")


@pytest.fixture
def gpu(monkeypatch):
    """Benchmarks run in this process. Triton kernels go to the interpreter, and each is said to take 10 µs."""
    if cuda.attached_gpu():
        pytest.skip("there is a real GPU")
    pytest.importorskip("triton")
    pretend = PretendGpu()

    def launch(bound):
        if not pretend.is_recording:
            running.launch_in_worker(bound)
        pretend.run(bound.kernel.__name__, 10)

    def restart():
        pretend.has_faulted = False
        pretend.restarts += 1

    def call(job, *args, seconds):
        return None if job.__name__ == "finish" else job(*args)

    def time_call(call):
        """XLA's kernels run on the CPU, where the stand-in for CUPTI cannot see them."""
        is_jitted = isinstance(getattr(call, "func", call), jax.stages.Wrapped)
        return timing.time_call((lambda: pretend.run("fusion", 20)) if is_jitted else call)

    monkeypatch.setattr(cuda, "pretend", pretend, raising=False)
    monkeypatch.setattr(cuda, "_driver", lambda: pretend)
    monkeypatch.setitem(sys.modules, "jax._src.lib.mosaic_gpu", SimpleNamespace(_mosaic_gpu_ext=pretend))
    monkeypatch.setattr("workbench.compilers.jax_cupti.jax", SimpleNamespace(default_backend=lambda: "gpu"))
    monkeypatch.setattr(running, "_launch_on_gpu", launch)
    monkeypatch.setattr(running, "GPU_WORKER", running.INTERPRETER_WORKER)
    monkeypatch.setattr(rig, "Worker", lambda *args, **kwargs: SimpleNamespace(call=call, stop=restart))
    monkeypatch.setattr(rig, "limit_bytes", lambda: MEBIBYTE // 16)
    monkeypatch.setattr(timing, "WARM_UP_SECONDS", 0)
    for module in ("jobs", "limits"):
        monkeypatch.setattr(f"workbench.bench.{module}.time_call", time_call)

    cuda.attached_gpu.cache_clear()
    yield pretend
    cuda.attached_gpu.cache_clear()
    cuda._primary_context.cache_clear()


@pytest.fixture
def sample():
    """A file in the first version of the format, with invented figures. Every release must open it."""
    return load(Path(__file__).with_name("version_1.json"))
