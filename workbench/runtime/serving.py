"""`workbench serve`: a Dask scheduler and a worker for this machine, set up for a class."""

import asyncio
import logging
import os
import signal
from contextlib import AsyncExitStack

import dask
from distributed import Scheduler, Worker
from distributed.utils import get_ip

from workbench.errors import WorkbenchError
from workbench.files import FilePath
from workbench.runtime.cluster_address import Address, checked_address
from workbench.runtime.cuda import attached_gpu
from workbench.runtime.node import GPU

SETTINGS = {
    # Dask always opens an HTTP port, with no TLS. This leaves nothing behind it.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}
NO_DASHBOARD = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}


def serve(address: str, certificate: FilePath | None, is_joining: bool, jobs: int | None) -> None:
    """Run until interrupted. With `is_joining`, the scheduler at `address` exists and this adds only a worker."""
    checked = checked_address(address, certificate)
    logging.getLogger("distributed").setLevel(logging.WARNING)
    with dask.config.set(SETTINGS):
        try:
            asyncio.run(_serve(checked, is_joining, jobs or os.cpu_count() or 1))
        except (OSError, RuntimeError) as error:
            raise WorkbenchError(
                f"Cannot {'join' if is_joining else 'serve at'} {checked}: {error.__cause__ or error}."
            ) from None


async def _serve(address: Address, is_joining: bool, jobs: int) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)

    gpu = attached_gpu()
    shared = {"protocol": address.protocol, "security": address.security, **NO_DASHBOARD}
    async with AsyncExitStack() as running:
        if not is_joining:
            scheduler = await running.enter_async_context(Scheduler(host=address.host, port=address.port, **shared))
            address = address._replace(port=scheduler.port)

        # A machine with no GPU takes timing jobs only if it is the first, so that a cluster's are all alike.
        resources = {GPU: 1} if gpu or not is_joining else {}
        # Unless it is given a host, a worker listens on every interface, and it too runs whatever it is sent.
        listening = {"host": get_ip(address.host), "memory_limit": 0, "death_timeout": 15, **shared}
        worker = Worker(str(address), nthreads=jobs, resources=resources, **listening)
        await running.enter_async_context(worker)
        print(f"Serving {address}: {jobs} jobs at a time, {gpu.name if gpu else 'no GPU'}. Ctrl+C stops.", flush=True)
        await asyncio.wait(
            map(asyncio.create_task, [stopping.wait(), worker.finished()]), return_when="FIRST_COMPLETED"
        )
