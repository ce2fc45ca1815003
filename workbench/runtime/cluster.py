"""A notebook's side of a Dask cluster: sends each job, and waits for it as for a local worker."""

import pickle
import sys
import threading
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

import cloudpickle
from distributed import Client, KilledWorker
from distributed.versions import VersionMismatchWarning

from workbench.errors import WorkbenchError
from workbench.files import FilePath
from workbench.runtime import node
from workbench.runtime.cluster_address import checked_address
from workbench.runtime.machine import Machine, this_machine
from workbench.runtime.workers import JobAbandoned, JobFailed, WorkerKind, is_unwanted, time_limit

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 10
"""How long a job waits when no worker could take it, which is long enough for one to be restarted."""


class Cluster:
    """A connection to a scheduler. Make one with `connect()`."""

    def __init__(self, address: str, certificate: FilePath | None) -> None:
        checked = checked_address(address, certificate)
        self.address = str(checked)
        self._versions = this_machine().versions
        try:
            with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
                self._client = Client(
                    self.address, security=checked.security, timeout=CONNECT_SECONDS, set_as_default=False
                )
        except (OSError, RuntimeError) as error:
            advice = " Check that both ends have the same certificate." if checked.protocol == "tls" else ""
            raise WorkbenchError(
                f"No scheduler answered at {self.address}: {error.__cause__ or error}.{advice}"
            ) from None

        try:
            self._meet_workers()
        except BaseException:
            self.close()
            raise

    def _meet_workers(self) -> None:
        try:
            machines: dict[str, Machine] = self._client.run(this_machine)
        except (AttributeError, ImportError) as error:
            raise WorkbenchError(
                f"A worker lacks this version of Kernel Workbench ({error}). Install it there."
            ) from None
        if not machines:
            raise WorkbenchError(f"The scheduler at {self.address} has no workers yet. Start one, and connect again.")
        for machine in machines.values():
            node.check_versions(self._versions, machine.versions)

        offering = self._workers(with_gpu=True)
        timing = [machine for address, machine in machines.items() if address in offering or not offering]
        if len({machine.gpu and machine.gpu.name for machine in timing}) > 1:
            raise WorkbenchError(
                "The cluster's workers differ in their GPU, so their timings could not be compared. "
                "Give the resource GPU=1 to workers with one kind of card only."
            )
        self.machine = timing[0]
        self.gpu = self.machine.gpu
        self.timing_slots = len(offering) or 1
        """How many timing jobs can run at once."""
        self._resources = {node.GPU: 1} if offering else None
        self._count = len(machines)

    def call(
        self, kind: WorkerKind, job: Callable[..., Any], args: tuple[Any, ...], seconds: float | None, echo: bool
    ) -> Any:
        """Others are waiting, so a job that would have no limit here gets one there."""
        limit = 2 * time_limit() if seconds is None else seconds
        request = node.Request(self._versions, kind, cloudpickle.dumps((job, args)), limit)
        resources = self._resources if kind.role in ("gpu", "timing") else None
        try:
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # that an array makes a large graph
                future = self._client.submit(
                    node.serve_request, request, pure=False, resources=resources, priority=int(kind.role == "early")
                )
            try:
                reply: node.Reply = self._result_of(future, needs_gpu=resources is not None)
            finally:
                future.release()  # which stops the job, if it is still running
        except KilledWorker:
            raise JobFailed("lost its worker on the cluster, again and again") from None
        except (CancelledError, OSError, RuntimeError) as error:
            raise self._lost() from error

        sys.stdout.write(reply.printed if echo else "")
        if reply.error:
            raise reply.error
        return pickle.loads(reply.result)

    def close(self) -> None:
        self._client.close()

    def _result_of(self, future: Any, needs_gpu: bool) -> Any:
        last_seen = checked = time.monotonic()
        is_done = threading.Event()  # `result(timeout=...)` can fail if the result comes just as the time is up
        future.add_done_callback(lambda _: is_done.set())
        while not is_done.wait(0.1):
            if is_unwanted():
                raise JobAbandoned
            if self._client.status != "running":
                raise self._lost()
            if (now := time.monotonic()) > checked + 2:
                checked, last_seen = now, now if self._workers(needs_gpu) else last_seen
                if now > last_seen + WORKERLESS_SECONDS:
                    raise JobFailed(f"found no worker{' with a GPU' * needs_gpu} left on the cluster")
        return future.result()

    def _workers(self, with_gpu: bool) -> list[str]:
        workers = self._client.sync(self._client.scheduler.identity, n_workers=-1)["workers"]
        return [address for address, about in workers.items() if node.GPU in about["resources"] or not with_gpu]

    def _lost(self) -> WorkbenchError:
        return WorkbenchError(
            f"The connection to {self.address} was lost. Call wb.connect again, or wb.connect(None) to work here."
        )

    def __repr__(self) -> str:
        workers = f"{self._count} worker{'s' * (self._count != 1)}"
        return f"<Cluster at {self.address}: {workers}, {self.gpu.name if self.gpu else 'no GPU'}>"
