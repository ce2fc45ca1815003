"""Interprets a launch as the last batch of a vast one, which no machine here could hold.

Program numbers are raised by about 2**30, and each pointer is moved back by the batches that those programs would
have covered. Right arithmetic lands in the real arrays. An offset that wraps at 32 bits is out of bounds.
"""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from workbench.compilers.parcels import pack
from workbench.runtime.bounds import Bounds
from workbench.runtime.running import INTERPRETER_WORKER

BATCH_SIZES = ("rows", "count")


def launch_as_far_batch(launch):
    contents = INTERPRETER_WORKER.call(_interpret, pack(launch))
    for array, content in zip(launch.arrays, contents, strict=True):
        if array.writable:
            array.owner[...] = content


def _interpret(parcel):
    from triton.runtime.interpreter import interpreter_builder as builder

    from workbench.compilers.triton_interpret import interpret

    launch, bounds = parcel.open(), Bounds()
    skipped = 2**30 // launch.grid[0]

    def moved_back(array):
        admitted = bounds.admit(replace(array, address=array.owner.ctypes.data))
        return replace(admitted, address=admitted.address - skipped * array.owner.nbytes)

    def program_id(axis, real=builder.create_get_program_id):
        handle = real(axis)
        handle.data += np.int32(skipped * launch.grid[0] if axis == 0 else 0)
        return handle

    named = zip(launch.kernel.arg_names, launch.with_arrays(moved_back).args, strict=False)
    args = tuple(value * (skipped + 1) if name in BATCH_SIZES else value for name, value in named)
    with patch.object(builder, "create_get_program_id", program_id):
        interpret(launch.kernel, launch.grid, args, launch.kwargs, bounds, parcel.sources)
    return [array.owner for array in launch.arrays]
