"""An abort, an endless compile and an interrupt each cost one call, and no worker outlives its notebook."""

import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest
import triton
import triton.language as tl

import workbench as wb
from tests.sample_kernels import rows, softmax
from workbench.runtime import workers


@triton.constexpr_function
def aborting():
    import os  # Triton refuses a global that names a built-in function

    os.write(2, b"Assertion `it went wrong' failed.\n")
    os.abort()


@triton.jit
def aborts(x_ptr):
    tl.store(x_ptr, aborting())


@triton.jit
def compiles_for_ever(x_ptr):
    for _ in tl.static_range(10**12):
        pass


def assert_next_call_works():
    assert wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024).values


def test_an_abort():
    with pytest.raises(wb.CompileError, match=r"aborts to ttir .* crashed \(SIGABRT\).*it went wrong"):
        wb.lower(aborts, rows())
    assert_next_call_works()


def test_an_endless_compile(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("WORKBENCH_TIMEOUT", "1")
        with pytest.raises(wb.CompileError, match=r"stopped after 1 s.*WORKBENCH_TIMEOUT"):
            wb.lower(compiles_for_ever, rows())
    assert_next_call_works()


def test_an_interrupt():
    threading.Timer(1.5, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        wb.lower(compiles_for_ever, rows())
    assert_next_call_works()


def test_a_worker_that_was_killed_or_went_idle_is_replaced(monkeypatch):
    monkeypatch.setattr(workers, "IDLE_SECONDS", 0.3)
    worker = workers.Worker("os")
    idle = psutil.Process(worker.call(os.getpid))
    assert_ends([idle])

    killed = psutil.Process(worker.call(os.getpid))
    killed.kill()
    assert_ends([killed])
    assert worker.call(os.getpid) not in (idle.pid, killed.pid)
    worker.stop()


def test_a_changed_triton_setting_reaches_the_worker(monkeypatch):
    worker = workers.Worker("os")
    for value in "01":
        monkeypatch.setenv("TRITON_DEBUG", value)
        assert worker.call(os.getenv, "TRITON_DEBUG") == value
    worker.stop()


BUSY_NOTEBOOK = """
import sys, threading, time
import workbench as wb
from tests.runtime.test_workers import *

def endless():
    try:
        wb.lower(compiles_for_ever, rows())
    except BaseException:
        pass

wb.lower(softmax, rows(), rows(), 8, BLOCK=8).resources
threading.Thread(target=endless, daemon=True).start()
time.sleep(0.5)
print("busy", flush=True)
sys.stdin.read()
"""


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_no_worker_or_file_outlives_its_notebook(ending, tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with psutil.Popen(
        [sys.executable, "-c", BUSY_NOTEBOOK], env=os.environ | {"TMPDIR": str(tmp_path)}, **pipes
    ) as notebook:
        assert notebook.stdout.readline() == b"busy\n"
        children = notebook.children(recursive=True)
        assert len(children) >= 2
        notebook.kill() if ending == "kill" else notebook.stdin.close()
        notebook.wait(30)
    assert_ends(children)
    assert not list(tmp_path.iterdir())


def assert_ends(processes):
    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(is_alive, processes)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
