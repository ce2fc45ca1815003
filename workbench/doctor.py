"""`workbench doctor`: tries each thing that the workbench does, and says how to get those that fail."""

import os
import platform
import shutil
import sysconfig
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table
from rich.text import Text

import workbench as wb
from workbench.compilers.jax_targets import install_advice, missing_gpu_wheels
from workbench.compilers.targets import USUAL_TARGETS
from workbench.runtime.connection import available_gpu, current_cluster
from workbench.runtime.cuda import attached_gpu
from workbench.runtime.machine import installed_versions


class Absent(Exception):
    """Something that this machine is not expected to have."""


def report() -> int:
    """Print the table. The status is 1 if something that should work here does not."""
    versions = installed_versions("triton", "jax", "numpy", "jupyterlab", "anywidget", "torch")
    console = Console(highlight=False)
    listed = ", ".join(f"{name} {version}" for name, version in versions.items())
    console.print(f"Kernel Workbench {wb.__version__} on Python {platform.python_version()}, with {listed}\n")

    table = Table(box=None, show_header=False, pad_edge=False)
    status = 0
    for title, check in CHECKS.items():
        try:
            verdict, detail = Text("yes", "green"), check()
        except Absent as reason:
            verdict, detail = Text("no", "yellow"), str(reason)
        except Exception as error:
            verdict, detail, status = Text("broken", "red"), f"{type(error).__name__}: {error}", 1
        table.add_row(title, verdict, Text(detail))
    console.print(table)
    return status


def _layouts() -> str:
    wb.layout("{sizePerThread = [4], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}").owners((5,))
    return "Layouts need only NumPy."


def _notebooks() -> str:
    if len(installed_versions("jupyterlab", "anywidget")) < 2:
        raise Absent("Run: pip install jupyterlab anywidget. Without them, views save as .html, .png and .svg.")
    return "Start with: workbench lab"


def _compiling() -> str:
    _need_triton()
    from workbench import kernels

    for target in USUAL_TARGETS:
        list(wb.lower(kernels.copy, np.ones(64, np.float32), target=target).stages.values())
    return f"Compiled a kernel to machine code for {', '.join(USUAL_TARGETS)}."


def _mosaic() -> str:
    if missing := missing_gpu_wheels():
        raise Absent(f"It stops at MLIR without {', '.join(missing)}. {install_advice()}")
    wb.fragments(lambda x: -x).lower().stages["sass"]
    return "Compiled a kernel to SASS with NVIDIA's wheels, which need no CUDA toolkit."


def _cluster() -> str:
    cluster = current_cluster()
    if cluster is None:
        advice = (
            "Set WORKBENCH_CLUSTER to use one." if installed_versions("distributed") else "Run: pip install distributed"
        )
        raise Absent(f"Jobs run on this machine. {advice}")
    return f"Jobs go to {cluster}."


def _running() -> str:
    _need_triton()
    from workbench import kernels

    gpu = attached_gpu()
    has_compiler = any(map(shutil.which, [os.environ.get("CC", "gcc"), "clang"]))
    if gpu and not (has_compiler and Path(sysconfig.get_path("include"), "Python.h").exists()):
        raise wb.WorkbenchError("Triton builds its launcher in C. Install gcc and Python's headers (python3-dev).")

    x = np.arange(64, dtype=np.float32)
    np.testing.assert_array_equal(kernels.copy(x), x)
    gpu = available_gpu()
    return f"Ran a kernel on the {gpu.name}." if gpu else "Ran a kernel in Triton's interpreter."


def _timing() -> str:
    _need_triton()
    gpu = available_gpu()
    if gpu is None:
        raise Absent("No NVIDIA GPU was found. Benchmarks check kernels, and time JAX and NumPy on the CPU.")
    if not current_cluster() and not installed_versions("nvidia-cudnn-cu13", "nvidia-cudnn-cu12"):
        raise Absent(f'JAX cannot use the {gpu.name}. Run: pip install "jax[cuda13]"')
    from workbench import kernels

    wb.benchmark(kernels.copy, sizes=[2**20], inputs=lambda size: np.ones(size, np.float32))
    return f"Timed a kernel on the {gpu.name}."


def _need_triton() -> None:
    if not installed_versions("triton"):
        raise Absent("Run: pip install triton" if platform.system() == "Linux" else "Triton exists only for Linux.")


CHECKS: dict[str, Callable[[], str]] = {
    "Layouts": _layouts,
    "Notebooks": _notebooks,
    "Cluster": _cluster,
    "Triton to SASS": _compiling,
    "Mosaic to SASS": _mosaic,
    "Run": _running,
    "Time on a GPU": _timing,
}
