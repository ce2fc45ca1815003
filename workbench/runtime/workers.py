"""Warm worker processes, so that a crash or an endless job costs one job and never the notebook."""

import os
import pickle
import re
import shutil
import signal
import sys
import tempfile
import threading
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Literal, TextIO, TypeVar
from weakref import WeakSet

import cloudpickle
import psutil
from joblib.externals.loky import ProcessPoolExecutor, process_executor

from workbench.errors import WorkbenchError
from workbench.runtime.connection import current_cluster, stay_local
from workbench.runtime.turns import timing_turn

Item = TypeVar("Item")
Result = TypeVar("Result")

IDLE_SECONDS = 900
GRACE_SECONDS = 1.0
"""About what a new worker costs, and so how long a job that nobody wants may run before it is killed."""

_is_unwanted: ContextVar[Callable[[], bool]] = ContextVar("is_unwanted", default=lambda: False)
_started: "WeakSet[Worker]" = WeakSet()

# loky replaces a worker that has grown large, and warns if a job was already waiting for it.
warnings.filterwarnings("ignore", "A worker stopped while some jobs", module="joblib")


class JobFailed(Exception):
    """A job crashed, ran out of time or raised something unforeseen. `log` is what it wrote to standard error."""

    def __init__(self, what: str, log: str = "") -> None:
        super().__init__(what)
        self.log = log


class JobAbandoned(Exception):
    """A job was dropped because its result was no longer wanted."""


@contextmanager
def abandoning_jobs_when(is_unwanted: Callable[[], bool]) -> Iterator[None]:
    """Inside, a job of this thread raises `JobAbandoned` soon after `is_unwanted()` turns true."""
    token = _is_unwanted.set(is_unwanted)
    try:
        yield
    finally:
        _is_unwanted.reset(token)


def is_unwanted() -> bool:
    return _is_unwanted.get()()


def time_limit() -> float:
    """The seconds that one stage of a compilation may take."""
    text = os.environ.get("WORKBENCH_TIMEOUT", "60")
    try:
        return float(text)
    except ValueError:
        raise WorkbenchError(f"WORKBENCH_TIMEOUT must be a number of seconds, and is {text!r}.") from None


Role = Literal["early", "late", "gpu", "timing"]
"""On a cluster an early job goes first, since a picture waits for it, and the last two take the GPU."""


@dataclass(frozen=True)
class WorkerKind:
    """What a process is started with. A cluster keeps its own processes of each kind."""

    preload: str
    role: Role
    may_grow: bool
    environment: tuple[tuple[str, str], ...]


class Worker:
    """One process that runs one job at a time. It starts on first use, and again after it ends for any reason."""

    def __init__(self, preload: str, role: Role = "late", /, *, may_grow: bool = False, **environment: str) -> None:
        """Unless it `may_grow`, the process is replaced after a job that leaves it 300 MB larger than at first."""
        self._kind = WorkerKind(preload, role, may_grow, tuple(environment.items()))
        self._turn = threading.Lock()
        self._starting = threading.RLock()
        self._pool: Any = None
        self._folder = Path()
        self._settings: dict[str, str] = {}

    @classmethod
    def of_kind(cls, kind: WorkerKind) -> "Worker":
        return cls(kind.preload, kind.role, may_grow=kind.may_grow, **dict(kind.environment))

    def start(self) -> None:
        """Have the process load its compiler while the caller does other work."""
        if current_cluster() is None:
            self._running_pool()

    def _running_pool(self) -> Executor:
        with self._starting:
            if self._pool is None:
                self._folder = Path(tempfile.mkdtemp(prefix="workbench-"))
                self._settings = _triton_settings()
                self._pool = ProcessPoolExecutor(
                    max_workers=1,
                    timeout=IDLE_SECONDS,
                    env=dict(self._kind.environment),
                    initializer=_become_worker,
                    initargs=(os.getpid(), self._folder, self._kind.may_grow),
                )
                self._preloading = self._pool.submit(_preload, self._kind.preload)
                # At exit loky waits for every pool's running job, before `atexit` has its turn. It registers that
                # with this hook again for each new pool, and the last one registered runs first.
                _started.add(self)
                threading._register_atexit(_stop_all)  # type: ignore[attr-defined]
            pool: Executor = self._pool
            return pool

    def stop(self) -> None:
        """End the process now, with any program that it started."""
        with self._starting:
            pool, self._pool = self._pool, None
            if pool is not None:
                pool.shutdown(kill_workers=True)
                shutil.rmtree(self._folder, ignore_errors=True)

    def call(self, job: Callable[..., Result], *args: Any, seconds: float | None = None, echo: bool = False) -> Result:
        """Run `job(*args)` there or on the cluster, for at most `seconds`. With `echo`, what it printed is printed."""
        if cluster := current_cluster():
            result: Result = cluster.call(self._kind, job, args, seconds, echo)
            return result
        return self.call_here(job, args, seconds, sys.stdout if echo else None)

    def call_here(
        self, job: Callable[..., Result], args: tuple[Any, ...], seconds: float | None, echo: TextIO | None
    ) -> Result:
        with self._turn, self._machine_turn():
            if is_unwanted():
                raise JobAbandoned
            future = self._submit(job, args)
            try:
                _wait_for(future, seconds)
                if isinstance(future.exception(), BrokenExecutor) and not (self._folder / "stderr").exists():
                    future = self._submit(job, args)  # the process had died while idle, so the job never began
                    _wait_for(future, seconds)
                result: Result = future.result()
            except WorkbenchError as error:
                raise error from None  # its cause is the worker's traceback
            except BrokenExecutor as error:
                cause = re.search(r"SIG[A-Z]+", str(error))
                raise JobFailed(f"crashed ({cause[0]})" if cause else "crashed", self._read("stderr")) from None
            except (JobFailed, JobAbandoned):
                raise
            except Exception as error:
                raise JobFailed(f"failed ({type(error).__name__}: {error})", self._read("stderr")) from error
            finally:
                if echo:
                    echo.write(self._read("stdout"))
                if not future.done():
                    self.stop()
            return result

    def _machine_turn(self) -> AbstractContextManager[None]:
        if self._kind.role != "timing":
            return nullcontext()
        self._running_pool()
        wait([self._preloading])  # nobody else need wait for that
        return timing_turn()

    def _submit(self, job: Callable[..., Any], args: tuple[Any, ...]) -> Future[Any]:
        if self._pool is not None and self._settings == _triton_settings():
            for stream in ("stdout", "stderr"):
                (self._folder / stream).unlink(missing_ok=True)
            with suppress(BrokenExecutor):
                return self._running_pool().submit(_run_logged, self._folder, job, args)
        self.stop()
        return self._running_pool().submit(_run_logged, self._folder, job, args)

    def _read(self, stream: str) -> str:
        file = self._folder / stream
        return file.read_text(errors="replace") if file.exists() else ""


def spread(work: Callable[[Item], None], items: Iterable[Item]) -> None:
    """Do the work for each item in order, as many at once as there are places to time on."""
    cluster = current_cluster()
    if cluster is None or cluster.timing_slots == 1:
        for item in items:
            work(item)
    else:
        list(in_threads(work, items, cluster.timing_slots))


def in_threads(
    work: Callable[[Item], Result], items: Iterable[Item], count: int, begin: Callable[[], object] | None = None
) -> Iterator[Result]:
    """`map` on `count` threads, each of which first calls `begin`. After an error or an interrupt, `is_unwanted`."""
    is_over = threading.Event()

    def until_over(item: Item) -> Result:
        with abandoning_jobs_when(is_over.is_set):
            return work(item)

    with ThreadPoolExecutor(count, initializer=begin) as threads:
        try:
            yield from threads.map(until_over, items)
        finally:
            is_over.set()


def run_pickled(job: bytes) -> bytes:
    function, args = pickle.loads(job)
    result: bytes = cloudpickle.dumps(function(*args))
    return result


def _stop_all() -> None:
    for worker in list(_started):
        worker.stop()


def _triton_settings() -> dict[str, str]:
    """A worker's environment is fixed at its start, so a change to these needs a new one."""
    return {name: value for name, value in os.environ.items() if name.startswith("TRITON_")}


def _wait_for(future: Future[Any], seconds: float | None) -> None:
    start = time.monotonic()
    while not wait([future], timeout=0.05).done:
        elapsed = time.monotonic() - start
        if seconds is not None and elapsed > seconds:
            raise JobFailed(f"was stopped after {seconds:g} s (WORKBENCH_TIMEOUT sets that limit)")
        if elapsed > GRACE_SECONDS and is_unwanted():
            raise JobAbandoned


def _become_worker(parent: int, folder: Path, may_grow: bool) -> None:
    stay_local()
    if may_grow:
        process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize  # loky has no option for this
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Jupyter interrupts a whole process group; the caller decides
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # an abort is routine here, and not worth a core file
    threading.Thread(target=_end_with_parent, args=(parent, folder), daemon=True).start()


def _end_with_parent(parent: int, folder: Path) -> None:
    """A parent that is killed outright cannot stop its workers, so each watches for itself."""
    while os.getppid() == parent and psutil.pid_exists(parent):
        time.sleep(0.5)

    shutil.rmtree(folder, ignore_errors=True)
    for process in [*psutil.Process().children(recursive=True), psutil.Process()]:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def _preload(module: str) -> None:
    import_module(module)


def _run_logged(folder: Path, job: Callable[..., Result], args: tuple[Any, ...]) -> Result:
    """Output goes to files, by descriptor, so that a compiler's last words outlive it."""
    tempfile.tempdir = str(folder)  # what a killed compiler leaves behind goes with the folder
    for descriptor, name in [(1, "stdout"), (2, "stderr")]:
        with (folder / name).open("wb") as file:
            os.dup2(file.fileno(), descriptor)
    try:
        return job(*args)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
