"""JAX's tracing and lowering and XLA's compiler, with no device. This patches JAX, so it runs only in a worker."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import jax
from jax._src import source_info_util
from jax.sharding import NamedSharding

from workbench.compilers import jax_dumps, mosaic_capture
from workbench.compilers.jax_devices import concrete_mesh, devices_for
from workbench.compilers.jax_errors import errors_explained, library_roots, without_paths
from workbench.compilers.jax_pickling import Call
from workbench.compilers.jax_targets import JaxTarget
from workbench.compilers.parcels import Parcel
from workbench.errors import CompileError
from workbench.lowering.passes import Step
from workbench.lowering.shards import write_shards

Texts = dict[str, str]
"""By stage."""

KERNEL_BYTES = re.compile(r'\b(kernel_hash|module) = "(?:[^"\\]|\\.)*"')
SOURCE_COMMENT = re.compile(r" +# (\S+:\d+.*)?$", re.MULTILINE)
MOSAIC_MODULE = re.compile(r"(?<=module=)module .*?^\}\n\s*?(?=\n)", re.MULTILINE | re.DOTALL)
ADDRESS = re.compile(r" at 0x\w+")


def jaxpr_text(call: Parcel, target: JaxTarget) -> str:
    with errors_explained(call.sources):
        text = _compilation(call, target).traced.jaxpr.pretty_print(source_info=True, use_color=False)

    # JAX aligns the comments after the longest line, which can be hundreds of columns out.
    text = SOURCE_COMMENT.sub(lambda comment: f"  # {comment[1]}" if comment[1] else "", text)
    return without_paths(ADDRESS.sub("", MOSAIC_MODULE.sub("...", text)))


def lowered_texts(call: Parcel, target: JaxTarget) -> tuple[str, list[mosaic_capture.Kernel]]:
    """StableHLO, and each Mosaic GPU kernel that it calls."""
    with errors_explained(call.sources):
        compilation = _compilation(call, target)
        text = compilation.stablehlo()
    if compilation.kernels:
        text = KERNEL_BYTES.sub(r'\1 = "..."', text)
    return without_paths(text), compilation.kernels


def compiled_texts(call: Parcel, target: JaxTarget) -> Texts:
    """Every stage from optimised HLO to LLVM IR and PTX or assembly, all from one run of the compiler."""
    # Unanchored, "llvm" would also log every pass of XLA's own Triton, which takes seconds.
    with _dumped(call, target, xla_dump_emitter_re="^(llvm|ptx)$") as (compiled, folder):
        texts = jax_dumps.stage_texts(folder, target.platform)
        texts["shards"] = write_shards(_compilation(call, target).shards(compiled))
    return {stage: without_paths(text) for stage, text in texts.items()}


def hlo_passes(call: Parcel, target: JaxTarget) -> tuple[str, list[Step]]:
    # XLA takes ".*" to mean only the passes that change something.
    with _dumped(call, target, xla_dump_hlo_pass_re=".+") as (_, folder):
        return jax_dumps.passes(folder)


@contextmanager
def _dumped(call: Parcel, target: JaxTarget, **options: str) -> Iterator[tuple[Any, Path]]:
    assert target.has_compiler  # for any other target, JAX would quietly compile for the CPU
    with tempfile.TemporaryDirectory() as folder:
        with errors_explained(call.sources):
            compilation = _compilation(call, target)
            with compilation.settings():
                compiled = compilation.lowered.compile({"xla_dump_to": folder, **options})

        if not jax_dumps.is_for(Path(folder), target.platform):
            raise CompileError(
                f"The function places itself on a device that is not {target.name}'s. "
                "Make its mesh or choose its device outside it, or use the target cpu."
            )
        yield compiled, Path(folder)


class _Compilation:
    """A traced function, lowered when first asked."""

    def __init__(self, parcel: Parcel, target: JaxTarget) -> None:
        _adapt_jax()
        jax.clear_caches()  # a cached lowering would skip the hooks that see Mosaic's kernels
        self._target = target
        self._call: Call = parcel.open()
        self._recorder = mosaic_capture.Recorder(target)
        self._args, self._kwargs = jax.tree.map(self._placed, (self._call.args, self._call.kwargs))
        self._jitted = _jitted(self._call)
        with self.settings(), self._recorder.tracing(parcel.sources):
            self.traced = self._jitted.trace(*self._args, **self._kwargs)

    @property
    def kernels(self) -> list[mosaic_capture.Kernel]:
        return self._recorder.kernels

    def settings(self) -> AbstractContextManager[Any]:
        """The user's options and mesh."""
        for name, value in self._call.settings.items():
            jax.config.update(name, value)
        return jax.set_mesh(None if self._call.mesh.empty else concrete_mesh(self._target, self._call.mesh))

    @cached_property
    def lowered(self) -> Any:
        with self.settings(), self._recorder.lowering(), jax.default_device(devices_for(self._target)[0]):
            return self.traced.lower(lowering_platforms=(self._target.platform,))

    def stablehlo(self) -> str:
        if not has_symbolic_shapes(self._call.args, self._call.kwargs):
            return str(self.lowered.as_text(debug_info=True))

        with self.settings():
            exporter = jax.export.export(self._jitted, platforms=[self._target.platform])
            return str(exporter(*self._args, **self._kwargs).mlir_module())

    def shards(self, compiled: Any) -> list[tuple[str, Any, dict[int, tuple[slice, ...]]]]:
        """Each argument and result, with its type and the part of it that each device holds."""
        names = self.traced.jaxpr.jaxpr.debug_info
        inputs = jax.tree.leaves(compiled.input_shardings, is_leaf=lambda sharding: sharding is None)
        outputs = jax.tree.leaves(compiled.output_shardings)
        arrays = [
            *zip(names.arg_names, self.traced.jaxpr.in_avals, inputs, strict=False),
            *zip(names.result_paths, self.traced.jaxpr.out_avals, outputs, strict=False),
        ]
        return [
            (name, array, {device.id: part for device, part in sharding.devices_indices_map(array.shape).items()})
            for name, array, sharding in arrays
            if sharding is not None  # an argument that is never used
        ]

    def _placed(self, value: Any) -> Any:
        sharding = getattr(value, "sharding", None)
        if not isinstance(sharding, NamedSharding):
            return value
        return value.update(sharding=sharding.update(mesh=concrete_mesh(self._target, sharding.mesh)))


_compilation = lru_cache(maxsize=4)(_Compilation)


def has_symbolic_shapes(*arguments: Any) -> bool:
    shapes = [leaf.shape for leaf in jax.tree.leaves(arguments) if isinstance(leaf, jax.ShapeDtypeStruct)]
    return any(jax.export.is_symbolic_dim(size) for shape in shapes for size in shape)


def _jitted(call: Call) -> Any:
    """A function that is not yet jitted is traced in its arrays, and its other arguments are constants."""
    if hasattr(call.function, "trace") and hasattr(call.function, "lower"):
        return call.function

    def is_constant(argument: Any) -> bool:
        has_array = any(isinstance(leaf, jax.ShapeDtypeStruct) for leaf in jax.tree.leaves(argument))
        return not has_array and not isinstance(argument, list | dict)

    numbers = [number for number, argument in enumerate(call.args) if is_constant(argument)]
    names = [name for name, argument in call.kwargs.items() if is_constant(argument)]
    return jax.jit(call.function, static_argnums=numbers, static_argnames=names)


@cache
def _adapt_jax() -> None:
    """JAX's locations are to name the user's code alone."""
    for root in library_roots():
        source_info_util.register_exclusion(root)
