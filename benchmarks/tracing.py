"""What a trace costs, beside Triton's plain interpreter: `python -m benchmarks.tracing`.

Each figure is the best of three with warm workers, as wall time and as processor time summed over all processes.
"""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import psutil
import triton
import triton.language as tl

import workbench as wb
from tests.sample_kernels import matmul, rows, softmax
from workbench.compilers.parcels import Parcel, pack
from workbench.runtime.launches import bind
from workbench.runtime.workers import Worker

PLAIN_WORKER = Worker("triton", TRITON_INTERPRET="1", OPENBLAS_NUM_THREADS="1")
"""Its interpreter has none of Workbench's checks and corrections."""
REPEATS = 3
REGISTER_LIMITS = iter(range(255, 128, -1))


@triton.jit
def add(x_ptr, y_ptr, out_ptr, n, BLOCK: tl.constexpr):  # noqa: ANN001, ANN201 - Triton reads annotations
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    mask = offsets < n
    tl.store(out_ptr + offsets, tl.load(x_ptr + offsets, mask) + tl.load(y_ptr + offsets, mask), mask)


def adding(length: int, block: int) -> tuple[Any, ...]:
    arrays = (np.ones(length, "f4") for _ in range(3))
    return add, (triton.cdiv(length, block),), *arrays, length, block


def multiplying(size: int) -> tuple[Any, ...]:
    return matmul, (size // 64, size // 64), *(rows(size, size, "f2") for _ in range(3)), size, size, size, 64, 64, 32


def interpret_plainly(parcel: Parcel) -> None:
    """With only the changes that it needs to run on NumPy's arrays."""
    from triton.runtime import interpreter

    interpreter.GridExecutor._init_args_hst = lambda self, args, kwargs: (args, kwargs)
    interpreter.GridExecutor._restore_args_dev = lambda self, *copies: None
    launch = parcel.open()
    launch = launch.with_arrays(lambda array: replace(array, address=array.owner.ctypes.data))
    launch.kernel[launch.grid](*launch.args)


def processor_seconds() -> float:
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def best_of(work: Callable[[], object]) -> tuple[float, float]:
    work()
    times = []
    for _ in range(REPEATS):
        wall, processor = time.perf_counter(), processor_seconds()
        work()
        times.append((time.perf_counter() - wall, processor_seconds() - processor))
    return min(wall for wall, _ in times), min(processor for _, processor in times)


def first_picture(*launch: Any) -> None:
    """Up to the state that the browser draws. A new `maxnreg` each time keeps a compilation from being reused."""
    wb.trace(*launch, maxnreg=next(REGISTER_LIMITS)).view().state()


def whole_trace(*launch: Any) -> None:
    trace = wb.trace(*launch)
    assert trace.accesses
    assert not trace.mistakes


def main() -> None:
    print(f"Triton {triton.__version__}; seconds as wall / processor")
    for launch in [adding(2**12, 1024), adding(2**18, 1024), adding(2**26, 1024), multiplying(4096)]:
        wall, processor = best_of(partial(first_picture, *launch))
        print(f"first picture, {launch[0].__name__}, {math.prod(launch[1]):,} programs: {wall:.2f} / {processor:.2f}")

    launches = [adding(100_000, 128), (softmax, (512,), rows(512), rows(512), 1024, 1024), multiplying(512)]
    for kernel, grid, *args in launches:
        parcel = pack(bind(kernel, grid, tuple(args), {}))
        works = {
            "plain interpreter": partial(PLAIN_WORKER.call, interpret_plainly, parcel),
            "wb.run": partial(wb.run, kernel, grid, *args),
            "whole trace": partial(whole_trace, kernel, grid, *args),
        }
        times = {name: best_of(work) for name, work in works.items()}
        for name, (wall, processor) in times.items():
            ratio = processor / times["plain interpreter"][1]
            print(f"{name}, {kernel.__name__}, {math.prod(grid)} programs: {wall:.2f} / {processor:.2f} ({ratio:.2f}x)")


if __name__ == "__main__":
    main()
