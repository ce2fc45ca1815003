"""Launching: on the GPU if there is one, else in Triton's interpreter.

`run` is for a user's kernel, which may fault, so it works on copies in a worker and writes them back only on
success. `launch` is for kernels that are known to be sound, and on a GPU it uses the arrays where they are.
"""

import math
import time
from contextlib import ExitStack
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from workbench.compilers.parcels import Parcel, pack
from workbench.compilers.targets import find_target
from workbench.errors import RunError, WorkbenchError
from workbench.runtime import cuda
from workbench.runtime.arrays import library_of
from workbench.runtime.bounds import Bounds
from workbench.runtime.compiling import COMPILER_SETTINGS, default_target, plan_launch
from workbench.runtime.connection import available_gpu
from workbench.runtime.dispatch import is_for_jax
from workbench.runtime.hosts import call_host, diverted_to, is_host_function, launches_diverted
from workbench.runtime.launches import Grid, Launch, bind, check_index, require_triton, take_index
from workbench.runtime.memory import ALIGNMENT, Bytes, blocks_of, in_copies, moved, require_memory
from workbench.runtime.progress import Progress
from workbench.runtime.workers import JobFailed, Worker

INTERPRETER_WORKER = Worker(
    "workbench.compilers.triton_interpret", may_grow=False, **COMPILER_SETTINGS | {"TRITON_INTERPRET": "1"}
)
GPU_WORKER = Worker("workbench.compilers.triton_kernels", "gpu", may_grow=False, **COMPILER_SETTINGS)


def run(kernel: Any, /, *args: Any, **kwargs: Any) -> Any:
    """`wb.run(kernel, grid, *args)` runs `kernel[grid](*args)`, and writes back into NumPy, torch and CuPy arguments.

    If it fails, the arguments are as they were. An autotuned kernel runs with its first config, or with `config=`.
    A host function takes its own arguments and no grid, and its result is returned.
    A Pallas kernel, made by `plgpu.kernel`, has its grid already. It takes None for one, and returns its outputs.
    """
    if args and args[0] is None and is_for_jax(kernel):
        from workbench.runtime.pallas_running import run_pallas

        return run_pallas(kernel, args[1:], kwargs)
    if _is_call_of_host(kernel, args):
        return kernel(*args, **kwargs) if diverted_to.get() else _run_host(kernel, args, kwargs)
    if not args:
        raise WorkbenchError("A kernel's grid comes before its arguments: wb.run(kernel, (programs,), x, y).")
    return (diverted_to.get() or _run_triton)(kernel, *args, **kwargs)


def _is_call_of_host(function: Any, args: tuple[Any, ...]) -> bool:
    """With a grid first, it is taken for a kernel that lacks its decorator."""
    require_triton()
    is_grid = bool(args) and isinstance(args[0], tuple) and all(hasattr(length, "__index__") for length in args[0])
    return not is_grid and is_host_function(function) and not is_for_jax(function)


def _run_host(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    launches: list[Launch] = []

    def launcher(bound: Launch) -> None:
        launches[:] = [bound]
        _compile_and_launch(bound)

    with launches_diverted(launcher, take_index("config", function, kwargs)):
        return call_host(function, args, kwargs, launches)


def _run_triton(kernel: Any, grid: Any, /, *args: Any, **kwargs: Any) -> None:
    if str(getattr(kernel, "__module__", "")).startswith("jax.") or (library_of(grid) and is_for_jax(kernel)):
        raise WorkbenchError("A Pallas kernel has its grid already. Pass None for one: wb.run(kernel, None, x).")

    config = take_index("config", kernel, kwargs)
    bound = bind(kernel, grid, args, kwargs, config)
    check_index("config", config, len(bound.configs))
    _compile_and_launch(bound)


def _compile_and_launch(bound: Launch) -> None:
    (GPU_WORKER if available_gpu() else INTERPRETER_WORKER).start()
    # The interpreter runs much that the compiler refuses, and a kernel should not seem right only for lack of a GPU.
    plan_launch(bound, find_target(default_target())).first_stage  # noqa: B018
    launch_in_worker(bound)


def launch(kernel: Any, grid: Grid, /, *args: Any, **kwargs: Any) -> None:
    """Launch one of the built-in kernels, and wait for it."""
    if listener := diverted_to.get():
        listener(kernel, grid, *args, **kwargs)
    else:
        launch_here(bind(kernel, grid, args, kwargs))


def launch_here(bound: Launch) -> None:
    """Launch from this process if it can compile for a GPU, and else from a worker."""
    from workbench.compilers.triton_kernels import is_interpreted

    if cuda.attached_gpu() is None or is_interpreted(bound.kernel):
        launch_in_worker(bound)
    else:
        require_memory(bound.arrays)
        _launch_on_gpu(bound)


def launch_in_worker(bound: Launch) -> None:
    require_memory(bound.arrays)
    blocks = blocks_of(bound.arrays)
    before = [block.read() for block in blocks]
    parcel = pack(bound.with_arrays(partial(replace, owner=None)))

    worker = GPU_WORKER if available_gpu() else INTERPRETER_WORKER
    changed: dict[int, Bytes] = {}
    try:
        with Progress(f"Running {bound.kernel.__name__}", math.prod(bound.grid)) as progress:
            while progress.done < progress.programs:
                contents = [changed.get(index, content) for index, content in enumerate(before)]
                seconds = progress.seconds_for(sum(map(len, contents)))
                changes, done = worker.call(_run_on_copies, parcel, contents, progress.done, seconds, echo=True)
                changed |= changes
                progress.advance_to(done)
    except JobFailed as failure:
        raise RunError(f"Running {bound.kernel.__name__} {failure}.") from None
    except RunError:
        GPU_WORKER.stop()  # after a fault its process can never use the GPU again
        raise

    for index, content in changed.items():
        blocks[index].check_writes(before[index], content)
    for index, content in changed.items():
        blocks[index].write(content)


def _run_on_copies(parcel: Parcel, contents: list[Bytes], first: int, seconds: float) -> tuple[dict[int, Bytes], int]:
    """The job: run on the given contents of each block. Gives those that changed, and how many programs are done.

    A GPU runs the whole launch. The interpreter runs from program `first` on, for about `seconds`.
    """
    if not cuda.attached_gpu():
        from workbench.compilers.triton_interpret import adapt_interpreter

        adapt_interpreter()
    bound, copies, _ = in_copies(parcel.open(), contents)
    done = math.prod(bound.grid)
    if cuda.attached_gpu():
        _launch_on_gpu(bound)
    else:
        done = _interpret(bound, parcel, range(first, done), time.monotonic() + seconds)
    return {index: copy for index, copy in enumerate(copies) if not np.array_equal(copy, contents[index])}, done


def _interpret(bound: Launch, parcel: Parcel, numbers: range, deadline: float) -> int:
    from workbench.compilers.triton_interpret import program_runner

    bounds = Bounds()
    bound = bound.with_arrays(bounds.admit)
    run_program = program_runner(bound.kernel, bound.grid, bound.args, bound.kwargs, bounds, parcel.sources)
    for number in numbers:
        run_program(number)
        if time.monotonic() > deadline:
            return number + 1
    return numbers.stop


@cache
def _scratch(size: int) -> int:
    """GPU memory in which a kernel makes tensor descriptors. It is kept, since a CUDA graph may hold its address."""
    return cuda.allocate(size)


def _launch_on_gpu(bound: Launch) -> None:
    """Arrays on the GPU are used in place. Those on the host are copied there, and back if they can be written."""
    from workbench.compilers.triton_kernels import launch_on_gpu

    gpu = cuda.attached_gpu()
    assert gpu is not None
    blocks = blocks_of([array for array in bound.arrays if not array.on_gpu])
    with cuda.context(), ExitStack() as memory:
        starts = [memory.enter_context(cuda.allocation(b.size + ALIGNMENT)) + b.start % ALIGNMENT for b in blocks]
        twins = [replace(b, start=at, stop=at + b.size, on_gpu=True) for b, at in zip(blocks, starts, strict=True)]
        for block, twin in zip(blocks, twins, strict=True):
            twin.write(block.read())

        bound = bound.with_arrays(lambda array: moved(array, blocks, starts))
        cuda.synchronize()  # JAX, torch and CuPy queue their work on streams of their own
        launch_on_gpu(bound.kernel, bound.grid, bound.args, bound.kwargs, gpu.capability, _scratch)
        cuda.synchronize()

        for block, twin in zip(blocks, twins, strict=True):
            block.check_writes(block.read(), twin.read())
        for block, twin in zip(blocks, twins, strict=True):
            if any(array.writable for array in block.arrays):
                block.write(twin.read())
