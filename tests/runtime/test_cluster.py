"""Jobs on a real Dask scheduler and workers, all on loopback."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import psutil
import pytest
import triton

import workbench as wb
from tests.runtime.test_workers import aborts, assert_ends, compiles_for_ever
from tests.sample_kernels import rows, softmax, softmax_reference
from workbench.runtime import connection
from workbench.runtime.workers import JobFailed, Worker

distributed = pytest.importorskip("distributed")
from workbench.runtime import cluster, node  # noqa: E402

X = rows()


@contextlib.contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "workbench", "serve", "--jobs=2", *map(str, arguments)]
    with psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            server.address = re.search(r"t[cl][ps]://[\d.]+:\d+", server.stdout.readline())[0]
            assert {listening.laddr.ip for listening in server.net_connections()} == {"127.0.0.1"}
            yield server
        finally:
            children = server.children(recursive=True) if server.poll() is None else []
            with contextlib.suppress(psutil.NoSuchProcess):
                server.terminate()
    assert_ends(children)


@pytest.fixture(scope="module")
def server():
    with serving("127.0.0.1:0") as server:
        yield server


@pytest.fixture(autouse=True)
def disconnect():
    yield
    wb.connect(None)


def test_compiling_running_and_timing_give_what_they_give_here(server):
    here = wb.lower(softmax, X, X, 1024, BLOCK=1024, target="sm_90")
    expected = (here.stages["ptx"].text, here.resources, here.passes_for("ttgir"))

    wb.connect(server.address)
    there = wb.lower(softmax, X, X, 1024, BLOCK=1024, target="sm_90")
    assert (there.stages["ptx"].text, there.resources, there.passes_for("ttgir")) == expected
    assert psutil.Process(Worker("os").call(os.getpid)).ppid() == server.pid

    y = np.zeros_like(X)
    wb.run(softmax, (4,), X, y, 1024, BLOCK=1024)
    np.testing.assert_allclose(y, softmax_reference(X), rtol=1e-5)
    result = wb.benchmark(np.negative, sizes=[1000, 2000], inputs=np.ones, reference=lambda x: -x)
    assert [point.status for point in result.points] == ["timed"] * 2


def test_a_crash_an_endless_job_and_an_interrupt_each_cost_one_job(server, monkeypatch):
    wb.connect(server.address)
    with pytest.raises(wb.CompileError, match=r"SIGABRT.*it went wrong"):
        wb.lower(aborts, X)
    with pytest.raises(wb.CompileError, match="power of 2") as caught:
        wb.lower(softmax, X, X, 8, BLOCK=7)
    assert caught.value.excerpt

    for _ in range(2):  # as many as the server has threads, so none would be left if these went on
        threading.Timer(1, signal.pthread_kill, [threading.main_thread().ident, signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            wb.lower(compiles_for_ever, X)
    monkeypatch.setenv("WORKBENCH_TIMEOUT", "2")
    with pytest.raises(JobFailed, match="stopped after 4 s"):
        Worker("os").call(time.sleep, 1000)
    monkeypatch.delenv("WORKBENCH_TIMEOUT")
    assert wb.lower(softmax, X, X, 8, BLOCK=8).values


def busy_for_a_moment():
    start = time.time()
    time.sleep(0.2)
    return start, time.time()


@pytest.mark.parametrize("where", ["cluster", "here"])
def test_timing_jobs_take_turns(server, where):
    wb.connect(server.address if where == "cluster" else None)
    workers = [Worker("os", "timing") for _ in range(3)]
    with ThreadPoolExecutor() as threads:
        spans = sorted(threads.map(lambda worker: worker.call(busy_for_a_moment), workers * 2))
    assert all(earlier[1] <= later[0] for earlier, later in pairwise(spans))
    for worker in workers:
        worker.stop()


def test_a_sweep_spreads_over_plain_dask_workers_and_a_lost_one_costs_nothing(tmp_path):
    def note_the_worker(size):
        (tmp_path / str(os.getppid())).touch()
        return np.ones(size)

    settings = {"n_workers": 2, "threads_per_worker": 1, "resources": {"GPU": 1}, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as plain:
        wb.connect(plain.scheduler_address)
        result = wb.benchmark(np.negative, sizes=[100, 200, 300, 400], inputs=note_the_worker)
        assert [point.status for point in result.points] == ["timed"] * 4
        assert len(list(tmp_path.iterdir())) == 2

        def lose_the_first_worker():
            if not (tmp_path / "lost").exists():
                (tmp_path / "lost").touch()
                os.kill(os.getppid(), signal.SIGKILL)
                time.sleep(60)
            return "done"

        assert Worker("os").call(lose_the_first_worker) == "done"
        wb.connect(None)


def test_losing_every_worker_or_the_scheduler_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "WORKERLESS_SECONDS", 1)
    settings = {"n_workers": 1, "processes": False, "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(host="127.0.0.1", **settings) as plain:
        wb.connect(plain.scheduler_address)
        plain.sync(plain.workers[0].close)
        with pytest.raises(wb.CompileError, match="found no worker left"):
            wb.lower(softmax, X, X, 8, BLOCK=8)
        with pytest.raises(wb.WorkbenchError, match="has no workers yet"):
            wb.connect(plain.scheduler_address)
    with pytest.raises(wb.WorkbenchError, match=r"was lost.*wb.connect\(None\)"):
        wb.lower(softmax, X, X, 8, BLOCK=8)


def test_mismatched_versions(server, monkeypatch):
    machine = cluster.this_machine()
    older = machine._replace(versions=machine.versions | {"triton": "3.1.0"})
    monkeypatch.setattr(wb.connect(server.address), "_versions", older.versions)  # as for a worker that joins later
    with pytest.raises(wb.WorkbenchError, match=f"triton 3.1.0, and a worker of the cluster has {triton.__version__}"):
        wb.lower(softmax, X, X, 8, BLOCK=8)
    with pytest.raises(wb.WorkbenchError, match=r"Python 3\.5\.0"):
        node.check_versions({"Python": "3.5.0"}, machine.versions)


def test_the_environment_names_a_cluster(server, monkeypatch):
    monkeypatch.setenv("WORKBENCH_CLUSTER", f" {server.address}\n")
    monkeypatch.setattr(connection, "_chosen", [])
    assert psutil.Process(Worker("os").call(os.getpid)).ppid() == server.pid


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("tcp://192.0.2.1:8786", "has no TLS"),
        ("0.0.0.0", "has no TLS"),
        ("127.0.0.1.invalid:8786", "has no TLS"),
        ("tls://127.0.0.1:8786", "needs the class's certificate"),
        ("http://127.0.0.1", "not a scheduler's address"),
        ("127.0.0.1:port", "not a scheduler's address"),
    ],
)
def test_addresses_that_are_refused(address, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        cluster.checked_address(address, None)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
def test_tls_as_the_guide_sets_it_up(tmp_path, monkeypatch):
    for name in ("class.pem", "other.pem"):
        command = f"openssl req -x509 -newkey rsa:3072 -nodes -days 7 -subj /CN=class -keyout {name} -out {name}"
        subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)

    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 2)
    ours = f"--certificate={tmp_path / 'class.pem'}"
    with serving("127.0.0.1:0", ours) as server, serving(server.address, "--join", ours):
        assert "2 workers" in repr(wb.connect(server.address, tmp_path / "class.pem"))
        assert Worker("os").call(abs, -3) == 3

        for address, certificate in [(server.address, tmp_path / "other.pem"), (server.address[6:], None)]:
            with pytest.raises(wb.WorkbenchError, match="No scheduler answered"):
                wb.connect(address, certificate)
        wb.connect(None)
