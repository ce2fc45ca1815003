"""`wb.connect`: whether jobs go to this machine's workers or to a Dask cluster."""

import os
import threading
from importlib.util import find_spec
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.files import FilePath
from workbench.runtime.cuda import Gpu, attached_gpu
from workbench.runtime.machine import Machine, this_machine

if TYPE_CHECKING:
    from workbench.runtime.cluster import Cluster

ADDRESS_VARIABLE, CERTIFICATE_VARIABLE = "WORKBENCH_CLUSTER", "WORKBENCH_CERTIFICATE"

_choosing = threading.RLock()
_chosen: "list[Cluster | None]" = []
"""Empty until `connect` is called, or the environment is read."""


def connect(address: str | None, certificate: FilePath | None = None) -> "Cluster | None":
    """Send every compile, run and timing job to the Dask scheduler at `address`. `None` brings them back here.

    Any address but loopback must be tls://, with the class's `certificate`.
    """
    with _choosing:
        cluster = None
        if address is not None:
            require_dask()
            from workbench.runtime.cluster import Cluster

            cluster = Cluster(address, certificate or os.environ.get(CERTIFICATE_VARIABLE))
        for previous in filter(None, _chosen):
            previous.close()
        _chosen[:] = [cluster]
        return cluster


def current_cluster() -> "Cluster | None":
    with _choosing:
        return _chosen[0] if _chosen else connect(os.environ.get(ADDRESS_VARIABLE) or None)


def job_machine() -> Machine:
    """Where kernels are run and timed."""
    cluster = current_cluster()
    return cluster.machine if cluster else this_machine()


def available_gpu() -> Gpu | None:
    cluster = current_cluster()
    return cluster.gpu if cluster else attached_gpu()


def stay_local() -> None:
    """For a process that is doing a job already, and must not hand its own on."""
    _chosen[:] = [None]


def require_dask() -> None:
    if find_spec("distributed") is None:
        raise WorkbenchError("A cluster needs Dask. Run: pip install distributed")
