"""The code that launches on a GPU, with Triton's real compiler and launcher over a stand-in for the driver."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from workbench.runtime.cuda import attached_gpu

pytestmark = pytest.mark.skipif(attached_gpu() or not shutil.which("gcc"), reason="needs gcc, and no real driver")

NOTHING_TO_DO = """cuInit cuCtxGetDevice cuCtxGetLimit cuCtxSetCurrent cuCtxSetLimit cuDeviceGet cuDeviceGetCount
cuDriverGetVersion cuFuncSetAttribute cuFuncSetCacheConfig cuMemFree_v2 cuModuleUnload cuPointerGetAttributes
cuStreamIsCapturing"""

PREAMBLE = """
import sys, numpy as np, pytest, workbench as wb
from tests.sample_kernels import double, double_by_descriptor
from workbench.runtime.running import launch
x, y = np.arange(301, dtype="f4")[1:], np.zeros(300, "f4")
"""


@pytest.fixture(scope="module")
def on_pretend_gpu(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    (folder / "rest.c").write_text("".join(f"int {name}() {{ return 0; }}\n" for name in NOTHING_TO_DO.split()))
    sources = [Path(__file__).with_name("fake_libcuda.c"), folder / "rest.c"]
    subprocess.run(
        ["gcc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-o", folder / "libcuda.so.1", *sources], check=True
    )
    settings = dict.fromkeys(["LD_LIBRARY_PATH", "TRITON_LIBCUDA_PATH", "TRITON_CACHE_DIR"], str(folder))
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST")} | settings

    def run(*arguments):
        return subprocess.run(
            [sys.executable, *arguments], env=environment, text=True, capture_output=True, timeout=300
        )

    return run


def test_run_and_launch_copy_in_and_out_and_a_fault_costs_one_run(on_pretend_gpu):
    script = """
wb.run(double, (3,), x, y, 300, num_warps=2)
assert (y == 2 * x).all()

with pytest.raises(wb.RunError, match="illegal memory access"):
    wb.run(double, (3,), x, y, -5)
x.flags.writeable = False
with pytest.raises(wb.RunError, match="read-only"):
    wb.run(double, (3,), y, x, 300)
assert (y == 2 * x).all() and x[0] == 1

wb.run(double_by_descriptor, (2,), np.ones(512, "f4"), np.ones(512, "f4"), 512)

launch(double, lambda meta: (300 // meta["BLOCK"] + 1,), y, y, 300, BLOCK=64)
assert (y == 4 * x).all() and "torch" not in sys.modules
"""
    result = on_pretend_gpu("-c", PREAMBLE + script)
    assert result.returncode == 0, result.stderr
    launches = result.stdout.splitlines()
    assert {"3 programs of 64 threads, x at 4", "5 programs of 128 threads, x at 0"} <= set(launches)
    assert "scratch is on the GPU" in launches


def test_timings_wait_for_their_own_card_only(on_pretend_gpu):
    script = """
import os, threading
from workbench.runtime.turns import timing_turn

def gets_a_turn_on(card):
    os.environ["PRETEND_CARD"] = card
    other = threading.Thread(target=timing_turn()(lambda: None), daemon=True)
    other.start()
    other.join(20 if card == "second" else 0.5)
    return not other.is_alive()

with timing_turn():
    print(gets_a_turn_on("second"), gets_a_turn_on("first"))
"""
    result = on_pretend_gpu("-c", script)
    assert result.stdout == "True False\n", result.stderr


def test_a_fault_in_one_gpu_test_spares_the_next(on_pretend_gpu, tmp_path):
    pytest.importorskip("xdist")
    tests = """
pytestmark = pytest.mark.gpu
def test_faults(): launch(double, (3,), x, y, -5)
def test_works(): launch(double, (3,), x, y, 300)
"""
    (tmp_path / "test_two.py").write_text(PREAMBLE + tests)
    result = on_pretend_gpu("-m", "pytest", "-c", "pyproject.toml", "-p", "tests.conftest", "-m", "gpu", tmp_path)
    assert "illegal memory access" in result.stdout
    assert "1 passed" in result.stdout
