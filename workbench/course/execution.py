"""Running a notebook from top to bottom in a kernel of its own, within a time limit."""

import asyncio
import atexit
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode, v4

from workbench.errors import WorkbenchError
from workbench.files import read_whole
from workbench.runtime.workers import is_unwanted

MAKERS: dict[str, Any] = {"code": v4.new_code_cell, "markdown": v4.new_markdown_cell, "raw": v4.new_raw_cell}
NUMBER = "workbench_number"
"""In a cell's metadata: its place in the file, from 1, whatever cells have been put in since."""


def files_in(folder: Path, pattern: str) -> list[Path]:
    """In order of their paths. Hidden ones, such as JupyterLab's checkpoints, are left out."""
    if not folder.is_dir():
        raise WorkbenchError(f"{folder} is not a folder.")
    found = [path for path in folder.glob(pattern) if not _is_hidden(path.relative_to(folder).parts)]
    return sorted(path for path in found if not path.is_dir())


def notebooks_in(folder: Path, pattern: str = "*.ipynb") -> list[Path]:
    found = [path for path in files_in(folder, pattern) if is_notebook(path)]
    if not found:
        raise WorkbenchError(f"There is no .ipynb file in {folder}. If they are in an archive, unpack it.")
    return found


def is_notebook(path: Path) -> bool:
    """A browser may add a suffix of its own to a download."""
    return path.name.lower().endswith((".ipynb", ".ipynb.json", ".ipynb.txt"))


def _is_hidden(names: Iterable[str]) -> bool:
    return any(name.startswith(".") or name == "__MACOSX" for name in names)


def read_cells(path: Path) -> list[NotebookNode]:
    """A notebook's code and prose. What it says about its outputs and its kernel is dropped."""
    cells = []
    try:
        for number, stored in enumerate(json.loads(read_whole(path))["cells"], 1):
            cell = MAKERS[stored["cell_type"]]("".join(stored["source"]))
            cell.metadata.update({NUMBER: number, "tags": list(stored.get("metadata", {}).get("tags", []))})
            cell.update({"attachments": stored["attachments"]} if "attachments" in stored else {})
            cells.append(cell)
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise WorkbenchError("It is not a Jupyter notebook, or it has been cut short.") from None
    return cells


class Run(NotebookClient):
    """One run of some cells, by this Python. Their outputs are left in them."""

    def __init__(self, cells: list[NotebookNode], folder: Path) -> None:
        notebook = v4.new_notebook()
        notebook.cells = cells
        super().__init__(notebook, store_widget_state=False, shutdown_kernel="immediate")
        self._folder = folder
        self._where = "before the first cell"

    def finish(self, seconds: float) -> None:
        """Run to the end or raise. Either way the kernel is killed, with the processes that it started.

        Call it by `in_threads`: in the main thread nbclient takes Ctrl+C for itself, and reports a crash.
        """
        first_cell_started = cache(time.monotonic)

        def remaining(cell: NotebookNode) -> Any:
            if NUMBER in cell.metadata:
                self._where = f"at cell {cell.metadata[NUMBER]}"
            return max(first_cell_started() + seconds - time.monotonic(), 0.01)  # nbclient takes 0 for no limit

        self.timeout_func = remaining
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        try:
            # Workers that are killed cannot clear away their own files.
            with tempfile.TemporaryDirectory(prefix="workbench-", ignore_cleanup_errors=True) as scratch:
                settings = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false", **os.environ, "TMPDIR": scratch}
                self.km = _kernel_manager(scratch)
                asyncio.run(self._execute_while_wanted(cwd=str(self._folder), env=settings, **silent))
        except CellTimeoutError:
            raise WorkbenchError(f"It was stopped {self._where} after {seconds:g} s; --seconds sets that.") from None
        except DeadKernelError:
            raise WorkbenchError(f"Python ended or crashed {self._where}.") from None
        except CellExecutionError as error:
            raise WorkbenchError(f"It failed {self._where} with {error.ename}: {error.evalue}") from None
        except RuntimeError as error:
            atexit.unregister(self._cleanup_kernel)  # nbclient leaves this behind when a kernel fails to start
            raise WorkbenchError(f"Python did not start, through no fault of the notebook's: {error}.") from None

    async def _execute_while_wanted(self, **options: Any) -> None:
        running = asyncio.create_task(self.async_execute(cleanup_kc=True, **options))
        # nbclient clears away only a kernel that has started.
        while not running.done() and not (is_unwanted() and self.code_cells_executed):
            await asyncio.wait([running], timeout=0.1)
        running.cancel()
        await running


def _kernel_manager(scratch: str) -> AsyncKernelManager:
    """With no folders to search, the only kernel is this interpreter's.

    It listens on sockets in `scratch` where there are such: on a busy machine, a port can be taken by another program
    between being chosen and being opened.
    """
    sockets = {} if sys.platform == "win32" else {"transport": "ipc", "ip": f"{scratch}/kernel"}
    only_ours = KernelSpecManager(kernel_dirs=[])
    return AsyncKernelManager(kernel_name=NATIVE_KERNEL_NAME, kernel_spec_manager=only_ours, **sockets)


def check_seconds(seconds: float) -> None:
    if not 0 < seconds < float("inf"):
        raise WorkbenchError(f"The time limit must be a positive number of seconds, and is {seconds:g}.")
