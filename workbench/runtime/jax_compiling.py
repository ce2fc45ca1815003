"""A JAX function's compilation, done by a worker.

Which stages it has is known only once it is lowered, since it may turn out to hold a Mosaic GPU kernel. So that
much is done at once, and XLA's and Mosaic's compilers run when one of their stages is first asked for.
"""

import re
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar

import jax

from workbench.compilers import jax_assemblers, jax_compile, mosaic_compile
from workbench.compilers.jax_pickling import Surroundings, function_name, pack_call
from workbench.compilers.jax_targets import DESCRIBED_GPU, find_jax_target, install_advice, missing_gpu_wheels
from workbench.compilers.mosaic_capture import Kernel
from workbench.compilers.parcels import Parcel
from workbench.errors import CompileError, WorkbenchError
from workbench.lowering import Lowering, Pass, Resources
from workbench.lowering.mosaic import kernel_name, shared_bytes
from workbench.lowering.passes import chained
from workbench.lowering.resources import reported_by_ptxas
from workbench.runtime.arrays import library_of
from workbench.runtime.compiling import setting_text
from workbench.runtime.jax_worker import JAX_WORKER, run_job, worker_for

Result = TypeVar("Result")

PARTITIONS = re.compile(r"mhlo\.num_(?:partitions|replicas) = (?!1 )")
MOSAIC_TARGETS = (DESCRIBED_GPU, "sm_100")


def plan_jax(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], target: str | None, around: Surroundings | None = None
) -> Lowering:
    """The lowering of a function, or of the Mosaic GPU kernel in it that `launch=` picks."""
    JAX_WORKER.start()
    return _Plan(function, args, kwargs, usual_jax_targets(function)[0] if target is None else target, around).lowering


def usual_jax_targets(function: Any) -> list[str]:
    """The default comes first: the H100, unless only the CPU's compiler is here."""
    if _uses_mosaic(pack_call(function, (), {}, find_jax_target("cpu"))):
        return list(MOSAIC_TARGETS)
    compilable = ["cpu", DESCRIBED_GPU] if missing_gpu_wheels() else [DESCRIBED_GPU, "cpu"]
    return [*compilable, "rocm", "tpu"]


class _Plan:
    """Gathers what makes each stage and its passes, and then the lowering."""

    def __init__(
        self, function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], target: str, around: Surroundings | None
    ) -> None:
        args, kwargs = jax.tree.map(_without_data, (args, kwargs))
        settings = {name: setting_text(value) for name, value in kwargs.items()}
        launch = kwargs.pop("launch", 0)

        self._target = find_jax_target(target)
        self._parcel = pack_call(function, args, kwargs, self._target, around)
        self._name = function_name(function)
        self._texts: dict[str, Callable[[], str]] = {}
        self._passes: dict[str, Callable[[], list[Pass]]] = {}
        self._resources: Callable[[], Resources | None] = lambda: None
        self._add_stages(launch, is_symbolic=jax_compile.has_symbolic_shapes(args, kwargs))

        texts = {name: partial(self._stage_text, name) for name in self._texts}
        sources = self._parcel.sources
        self.lowering = Lowering(self._name, self._target.name, settings, sources, texts, self._passes, self._resources)

    def _add_stages(self, launch: int, is_symbolic: bool) -> None:
        try:
            self._add_ready(jaxpr=self._run(jax_compile.jaxpr_text, self._parcel, self._target, echo=True))
            stablehlo, kernels = self._run(jax_compile.lowered_texts, self._parcel, self._target)
        except CompileError as error:
            # The error waits in the main stage, so that the explorer can show it beside the source.
            self._texts["hlo"] = partial(_raise, error)
            return

        ending = "" if kernels else self._why_no_later_stages(is_symbolic)
        self._add_ready(stablehlo=f"// The stages end here. {ending}\n{stablehlo}" if ending else stablehlo)
        if launch not in range(len(kernels) or 1):
            raise WorkbenchError(f"launch must be from 0 to {max(len(kernels) - 1, 0)}, and is {launch!r}.")

        if kernels:
            self._add_mosaic_stages(kernels[launch])
        elif self._target.has_compiler and not is_symbolic:
            self._add_xla_stages(is_sharded=bool(PARTITIONS.search(stablehlo)))
        elif not ending:
            self._add_install_notes()

    def _why_no_later_stages(self, is_symbolic: bool) -> str:
        if is_symbolic:
            return "XLA compiles only for fixed shapes."
        if self._target.name not in ("cpu", DESCRIBED_GPU):
            return f"With no device, XLA compiles only for cpu and {DESCRIBED_GPU}."
        return ""

    def _add_xla_stages(self, is_sharded: bool) -> None:
        compiled = cache(partial(self._run, jax_compile.compiled_texts, self._parcel, self._target))
        is_gpu = self._target.platform == "cuda"
        for name in ["hlo", *["shards"] * is_sharded, "buffers", "llir", "ptx" if is_gpu else "asm"]:
            self._texts[name] = partial(lambda name: compiled()[name], name)

        self._passes["hlo"] = lambda: chained("hlo", *self._run(jax_compile.hlo_passes, self._parcel, self._target))
        if is_gpu:
            self._texts["sass"] = lambda: self._run(jax_assemblers.assembled, compiled()["ptx"])[0]

    def _add_mosaic_stages(self, kernel: Kernel) -> None:
        texts = kernel.texts
        self._add_ready(**texts)
        if self._name in ("wrapper", "kernel", "whole_kernel", "<lambda>"):  # none is a name of the user's
            self._name = kernel_name(texts["mosaic"])
        if "mosaic_before" in texts:
            self._add_one_pass("infer-layout", "mosaic", texts["mosaic_before"], texts["mosaic"])
            self._add_one_pass("lower-mgpu-dialect", "mosaic_lowered", texts["mosaic"], texts["mosaic_lowered"])
        if missing_gpu_wheels():
            self._add_install_notes()
            return

        job = (mosaic_compile.compiled_kernel, kernel.module, self._target, self._parcel.sources)
        compiled = cache(lambda: self._run(*job, worker=worker_for(self._target.name)))
        assembled = cache(lambda: self._run(jax_assemblers.assembled, compiled()[0]))
        self._texts |= {"ptx": lambda: compiled()[0], "sass": lambda: assembled()[0]}
        self._passes["ptx"] = lambda: chained("ptx", *compiled()[1:])
        self._resources = lambda: reported_by_ptxas(assembled()[1], shared_bytes([*texts.values()][-1]))

    def _add_ready(self, **texts: str) -> None:
        self._texts |= {name: partial(str, text) for name, text in texts.items()}

    def _add_one_pass(self, name: str, stage: str, before: str, after: str) -> None:
        self._passes[stage] = lambda: chained(stage, before, [(name, "", after)])

    def _add_install_notes(self) -> None:
        note = f"// This stage needs {', '.join(missing_gpu_wheels())}.\n// {install_advice()}"
        self._add_ready(ptx=note, sass=note)

    def _stage_text(self, name: str) -> str:
        try:
            return self._texts[name]()
        except CompileError as error:
            if self._target.name not in MOSAIC_TARGETS and _uses_mosaic(self._parcel):
                advice = f"Mosaic GPU is made for {' and '.join(MOSAIC_TARGETS)}. Try one of those as the target."
                error = CompileError(f"{error.reason}\n{advice}", error.place, error.excerpt)
            stages = self.lowering.stages
            early = [each for each, text in self._texts.items() if getattr(text, "func", None) is str]
            error.stages = {each: stages[each] for each in early} | stages.ready
            raise error from None

    def _run(self, job: Callable[..., Result], *args: Any, **options: Any) -> Result:
        return run_job(f"Compiling {self._name} for {self._target.name}", self._parcel.sources, job, *args, **options)


def _uses_mosaic(call: Parcel) -> bool:
    """Before any tracing, all there is to go by is the names of the modules that the function needs."""
    return b"mosaic.gpu" in call.content or b"mosaic_gpu" in call.content


def _without_data(value: Any) -> Any:
    """An array as its shape and type, and its sharding if that is over a mesh."""
    if library_of(value) is None and not isinstance(value, jax.ShapeDtypeStruct):
        return value

    dtype = str(value.dtype).removeprefix("torch.") if library_of(value) == "torch" else value.dtype
    sharding = getattr(value, "sharding", None)
    return jax.ShapeDtypeStruct(
        tuple(value.shape),
        dtype,
        sharding=sharding if isinstance(sharding, jax.sharding.NamedSharding) else None,
        weak_type=getattr(value, "weak_type", False),
    )


def _raise(error: CompileError) -> str:
    raise error
