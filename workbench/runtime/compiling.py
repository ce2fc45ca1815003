"""A Triton kernel's compilation, done by workers.

There are two. One goes only as far as TTGIR, which is all that a layout needs, so the picture for a new setting
never waits behind the seconds that the assembler may spend on the last. For a batch, each takes whole kernels.
"""

import re
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import replace
from functools import cache, partial
from typing import Any, TypeVar

from workbench.compilers.parcels import Parcel, pack
from workbench.compilers.targets import TARGETS, Target, find_target
from workbench.errors import CompileError, Place, WorkbenchError
from workbench.lowering import Lowering, Pass, Source
from workbench.lowering.passes import chained
from workbench.lowering.source import excerpt
from workbench.runtime.arrays import Array
from workbench.runtime.connection import available_gpu, current_cluster
from workbench.runtime.hosts import launches_of
from workbench.runtime.launches import Launch, check_index, require_triton, take_index
from workbench.runtime.workers import JobFailed, Worker, in_threads, time_limit

Item = TypeVar("Item")
Result = TypeVar("Result")

COMPILER_SETTINGS = {
    "TRITON_INTERPRET": "0",
    "TRITON_DISABLE_LINE_INFO": "0",
    "TRITON_FRONT_END_DEBUGGING": "0",
    "OPENBLAS_NUM_THREADS": "1",
}
EARLY_WORKER = Worker("workbench.compilers.triton_compile", "early", may_grow=False, **COMPILER_SETTINGS)
LATE_WORKER = Worker("workbench.compilers.triton_compile", may_grow=False, **COMPILER_SETTINGS)
EARLY_STAGES = ("ttir", "gluon", "ttgir")

_sole_worker: ContextVar[Worker] = ContextVar("sole_worker")

COMPLAINT = re.compile(r"^.*(?:error:|ERROR:|Assertion|fatal  ).*$", re.MULTILINE)
LOCATION = re.compile(r'(?:loc\(\S*?"|^)([\w-]+\.py)"?:(\d+):\d+\S*: (?:error: )?', re.MULTILINE)
ONE_GENERATION = {
    "select: intrinsic %llvm.nvvm.wgmma": "Only sm_90 has warpgroup_mma. Choose that target, or use mma_v2.",
    "requires tcgen05 support": "Only sm_100 has tensor memory and tcgen05_mma. Choose that target.",
}
"""By the compiler's complaint, the instructions that Gluon lets a kernel ask for on any target."""


def plan_triton(kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any], target: str | None) -> Lowering:
    """The lowering of a kernel, or of one launch of a host function, with no stage computed yet."""
    gpu = find_target(default_target() if target is None else target)
    require_triton()
    EARLY_WORKER.start()

    kwargs = dict(kwargs)
    index, config = take_index("launch", kernel, kwargs), take_index("config", kernel, kwargs)
    launches = launches_of(kernel, args, kwargs, config)
    check_index("launch", index, len(launches))
    check_index("config", config, max(len(launch.configs) for launch in launches))
    return plan_launch(launches[index], gpu)


def plan_launch(launch: Launch, target: Target) -> Lowering:
    from workbench.compilers import triton_compile
    from workbench.compilers.triton_kernels import is_gluon

    # Of an array's address only the alignment shapes the code.
    launch = launch.with_arrays(lambda array: replace(array, address=array.address % 16, owner=None))
    parcel = pack((launch.kernel, launch.args, launch.kwargs))
    if not parcel.sources:
        raise WorkbenchError(f"{launch.kernel.__name__} is part of Triton. Call it from a kernel of your own.")

    stages = ("gluon", *target.stages[1:]) if is_gluon(launch.kernel) else target.stages

    def stage_text(name: str) -> str:
        try:
            if position := stages.index(name):
                lowering.stages[stages[position - 1]]
            worker = EARLY_WORKER if name in EARLY_STAGES else LATE_WORKER
            return _compile(worker, triton_compile.stage_text, parcel, target, name, echo=name == stages[0])
        except CompileError as error:
            error.stages = dict(lowering.stages.ready)
            raise

    @cache
    def recorded(*names: str) -> Any:
        return _compile(LATE_WORKER, triton_compile.stage_passes, parcel, target, *names)

    def stage_passes(name: str) -> list[Pass]:
        """Those to LLVM IR take ten times as long as the rest, so they are a job of their own."""
        together = [name] if name == "llir" else [early for early in stages if early in ("ttir", "ttgir")]
        return chained(name, *recorded(*together)[name])

    def resources() -> Any:
        lowering.assembly  # noqa: B018 - so that a failure on the way names its stage
        return _compile(LATE_WORKER, triton_compile.resources, parcel, target)

    settings = {name: setting_text(value) for name, value in launch.kwargs.items() if not isinstance(value, Array)}
    texts = {name: partial(stage_text, name) for name in stages}
    passes = {name: partial(stage_passes, name) for name in stages if name in ("ttir", "ttgir", "llir")}
    lowering = Lowering(launch.kernel.__name__, target.name, settings, parcel.sources, texts, passes, resources)
    return lowering


def two_at_a_time(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`map`, for work that compiles. On a cluster a batch has no claim to go before others' pictures."""
    free = [LATE_WORKER if current_cluster() else EARLY_WORKER, LATE_WORKER]
    return list(in_threads(work, items, len(free), begin=lambda: _sole_worker.set(free.pop())))


def disassemble(cubin: bytes) -> str:
    from workbench.compilers import triton_compile

    try:
        return LATE_WORKER.call(triton_compile.disassembled, cubin, seconds=time_limit())
    except JobFailed as failure:
        raise explained("NVIDIA's disassembler could not read the .cubin", failure.log, ()) from None


def default_target() -> str:
    gpu = available_gpu()
    return gpu.target if gpu and gpu.target in TARGETS else "sm_90"


def setting_text(value: Any) -> str:
    """A keyword argument as a label shows it."""
    if hasattr(value, "block_shape"):
        return f"descriptor{list(value.block_shape)}"
    if getattr(value, "shape", ()) != ():
        return f"{value.dtype}{list(value.shape)}"
    return str(getattr(value, "__name__", value))


def _compile(
    worker: Worker, job: Callable[..., Result], parcel: Parcel, target: Target, *stage: str, echo: bool = False
) -> Result:
    try:
        return _sole_worker.get(worker).call(job, parcel, target, *stage, seconds=time_limit(), echo=echo)
    except JobFailed as failure:
        making = f"{parcel.sources[0].function} to {stage[0] if stage else 'a binary'} for {target.name}"
        error = explained(f"Compiling {making} {failure}", failure.log, parcel.sources)
        advice = "".join(f". {advice}" for sign, advice in ONE_GENERATION.items() if sign in error.reason)
        raise CompileError(error.reason + advice, error.place, error.excerpt) from None


def explained(what: str, log: str, sources: tuple[Source, ...]) -> CompileError:
    """The compiler's first complaint, picked from what can be megabytes of IR, and the user's line if it names one."""
    own = {place for source in sources for place in source.lines}
    places = (Place(file, int(line)) for file, line in LOCATION.findall(log))
    place = next(filter(own.__contains__, places), None)

    complaint = COMPLAINT.search(log)
    said = f" The compiler said: {LOCATION.sub('', complaint[0])[:600]}" if complaint else ""
    return CompileError(f"{what[:1000].rstrip()}.{said}", place, excerpt(sources, place))
