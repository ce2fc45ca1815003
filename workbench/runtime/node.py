"""A Dask worker's side of a cluster. It runs each job in a process of its own, just as a notebook does.

So a crash or an endless kernel ends that process, and never the Dask worker with everyone else's jobs.
"""

import io
import multiprocessing
import threading
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import distributed
from distributed.worker import thread_state

from workbench.errors import WorkbenchError
from workbench.runtime.machine import this_machine
from workbench.runtime.workers import JobAbandoned, JobFailed, Worker, WorkerKind, abandoning_jobs_when, run_pickled

GPU = "GPU"
"""The Dask resource that a timing job takes."""

_idle: dict[WorkerKind, list[Worker]] = defaultdict(list)
_taking = threading.Lock()


@dataclass(frozen=True)
class Request:
    versions: dict[str, str]
    kind: WorkerKind
    job: bytes
    """A function and its arguments, which only the job's own process unpickles."""
    seconds: float


@dataclass(frozen=True)
class Reply:
    result: bytes = b""
    error: Exception | None = None
    printed: str = ""


def check_versions(notebooks: dict[str, str], workers: dict[str, str]) -> None:
    """Functions travel as bytecode, and kernels name the compilers' own classes, so these have to agree."""
    for name in ("Python", "kernel-workbench", "triton", "jax"):
        ours, theirs = notebooks.get(name), workers.get(name, "none")
        if ours and ours.split(".")[:2] != theirs.split(".")[:2]:
            raise WorkbenchError(
                f"This notebook has {name} {ours}, and a worker of the cluster has {theirs}. "
                "Install the same versions on both, or call wb.connect(None) to work here."
            )


@cache
def _own_versions() -> dict[str, str]:
    return this_machine().versions


def serve_request(request: Request) -> Reply:
    task, key = distributed.get_worker().state.tasks, thread_state.key
    multiprocessing.current_process().daemon = False  # as Dask starts it, it may have no children
    with _taking:
        idle = _idle[request.kind]
        worker = idle.pop() if idle else Worker.of_kind(request.kind)

    printed = io.StringIO()
    try:
        check_versions(request.versions, _own_versions())
        with abandoning_jobs_when(lambda: key not in task or task[key].state == "cancelled"):
            result = worker.call_here(run_pickled, (request.job,), request.seconds, printed)
        return Reply(result, printed=printed.getvalue())
    except (JobAbandoned, JobFailed, WorkbenchError) as error:
        if request.kind.role in ("gpu", "timing"):
            worker.stop()  # after a fault its process can never use the GPU again
        return Reply(error=error, printed=printed.getvalue())
    finally:
        with _taking:
            idle.append(worker)
