"""Runs the end of a launch over arrays too large to hold, to check its offsets past 2^31 and 2^32."""

import mmap
from dataclasses import replace

import numpy as np

from workbench.compilers.parcels import pack
from workbench.runtime.bounds import Bounds
from workbench.runtime.hosts import launches_of
from workbench.runtime.running import INTERPRETER_WORKER

NO_RESERVE = 0x4000  # MAP_NORESERVE, which Python names only from 3.13


def run_last_program(function, *args, ends, **kwargs):
    """Interpret the last program of a host function's one launch, whose large arrays are `jax.ShapeDtypeStruct`s.

    `ends` maps such an array's name to its last elements; the rest is zeros. Gives those elements afterwards.
    """
    (launch,) = launches_of(function, args, kwargs)
    small = [array for array in launch.arrays if array.owner is not None]
    contents = {array.name: np.ravel(array.owner)[: np.prod(array.shape)] for array in small} | ends
    parcel = pack(launch.with_arrays(lambda array: replace(array, owner=None)))
    return INTERPRETER_WORKER.call(_job, parcel, contents)


def _job(parcel, contents):
    from unittest.mock import patch

    from triton.runtime.interpreter import interpreter_builder as builder

    from workbench.compilers.triton_interpret import interpret

    launch, bounds, ends = parcel.open(), Bounds(), {}

    def in_sparse_memory(array):
        pages = mmap.mmap(-1, len(array.span), flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | NO_RESERVE)
        whole, content = np.frombuffer(pages, np.uint8), contents[array.name]
        ends[array.name] = whole[-content.nbytes :].view(content.dtype).reshape(content.shape)
        ends[array.name][...] = content
        return bounds.admit(replace(array, address=whole.ctypes.data, owner=whole))

    placed = launch.with_arrays(in_sparse_memory)
    with patch.object(builder, "set_grid_idx", lambda *_: setattr(builder, "grid_idx", (launch.grid[0] - 1, 0, 0))):
        interpret(placed.kernel, (1,), placed.args, placed.kwargs, bounds, parcel.sources)
    return ends
