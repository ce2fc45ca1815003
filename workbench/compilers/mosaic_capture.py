"""Sees a Mosaic GPU kernel's MLIR while JAX builds it. This patches Mosaic, so it runs only in a worker.

Mosaic's own dumps have no source lines, and JAX 0.10 has none of them. Under warpgroup semantics the layouts are
inferred and written in the IR. Under lane semantics they exist only in Python, as `FragmentedArray`s, so each
operation that makes a register is marked with the array that it belongs to, for printing alone.
"""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any
from unittest.mock import patch

from jax._src.interpreters import mlir
from jaxlib.mlir import ir

from workbench.compilers.jax_errors import library_roots, without_paths
from workbench.compilers.jax_targets import JaxTarget
from workbench.lowering import Source
from workbench.lowering.mosaic import MARK, with_layout_aliases

MOSAIC = "jax.experimental.mosaic.gpu"
DUMP_NAME = re.compile(r', mosaic_gpu\.dump_basename(?: = "[^"]*")?')
BUILT_ALREADY = """\
// This kernel was built before it was handed over, and kept neither its layouts nor its source lines.
// To see them, call as_gpu_kernel inside the function that you lower.
"""


@dataclass
class Kernel:
    texts: dict[str, str] = field(default_factory=dict)
    """By stage."""
    module: str = ""
    """What the rest of Mosaic's compiler is given."""


def mosaic_context() -> Any:
    context = mlir.make_ir_context()
    context.allow_unregistered_dialects = True
    import_module(MOSAIC).dialect.register_dialect(context)
    return context


def parse_module(text: str) -> ir.Module:
    return ir.Module.parse(text, mosaic_context())


class Recorder:
    """Collects the kernels of one function. `as_gpu_kernel` builds its module while tracing, Pallas while lowering."""

    def __init__(self, target: JaxTarget) -> None:
        self.kernels: list[Kernel] = []
        self._target = target
        self._begun: list[tuple[Any, Kernel]] = []

    @contextmanager
    def tracing(self, sources: tuple[Source, ...]) -> Iterator[None]:
        with (
            self._hooks(),
            mlir.make_ir_context(),
            ir.Location.unknown(),
            patch(f"{MOSAIC}.core._lower_as_gpu_kernel", _with_lines(_core()._lower_as_gpu_kernel, sources)),
        ):
            yield

    @contextmanager
    def lowering(self) -> Iterator[None]:
        self.kernels = []
        with self._hooks():
            yield

    @contextmanager
    def _hooks(self) -> Iterator[None]:
        hooks: dict[str, Callable[..., Any]] = {
            "_lower_as_gpu_kernel": self._build,
            "infer_layout": self._infer,
            "_run_serde_pass": self._hand_over,
            "_infer_arch": lambda infer: self._target.capability if self._target.platform == "cuda" else infer(),
        }
        _core()
        # Which module defines each of these, and which import it by name, differs between JAX 0.10, 0.11 and 0.12.
        modules = [module for name, module in sys.modules.copy().items() if name.startswith(MOSAIC)]
        with ExitStack() as patches:
            for module in modules:
                for name in hooks.keys() & vars(module).keys():
                    patches.enter_context(patch.object(module, name, _around(hooks[name], vars(module)[name])))
            yield

    def _build(self, build: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if _core().LoweringSemantics.Warpgroup in [*args, *kwargs.values()]:
            return build(*args, **kwargs)

        array_class = import_module(MOSAIC).FragmentedArray
        with patch.object(array_class, "__init__", _around(_mark_registers, array_class.__init__)):
            module, *rest = build(*args, **kwargs)
        self._kernel_of(module).texts["mosaic"] = _printed(module)
        module.operation.walk(_unmark)
        return module, *rest

    def _infer(self, infer: Callable[..., None], module: Any, *args: Any, **kwargs: Any) -> None:
        texts = self._kernel_of(module).texts
        texts["mosaic_before"] = _printed(module)
        infer(module, *args, **kwargs)
        texts["mosaic"] = _printed(module)

    def _hand_over(self, run_pass: Callable[..., Any], module: Any, **options: Any) -> Any:
        kernel = self._kernel_of(module)
        kernel.module = module.operation.get_asm(enable_debug_info=True, print_generic_op_form=True)
        if "mosaic_before" in kernel.texts:
            kernel.texts["mosaic_lowered"] = _printed(module)
        elif not kernel.texts:
            kernel.texts["mosaic"] = BUILT_ALREADY + _printed(module)
        if kernel not in self.kernels:
            self.kernels.append(kernel)
        return run_pass(module, **options)

    def _kernel_of(self, module: Any) -> Kernel:
        if not any(known is module for known, _ in self._begun):
            self._begun.append((module, Kernel()))
        return next(kernel for known, kernel in self._begun if known is module)


def _core() -> Any:
    return import_module(f"{MOSAIC}.core")


def _around(hook: Callable[..., Any], original: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args, **kwargs: hook(original, *args, **kwargs)


def _printed(module: Any) -> str:
    text = DUMP_NAME.sub("", module.operation.get_asm(enable_debug_info=True))
    return with_layout_aliases(without_paths(text))


def _mark_registers(construct: Callable[..., None], array: Any, **fields: Any) -> None:
    """A register that several arrays share, as after a broadcast, is marked with the first."""
    construct(array, **fields)
    if not array.shape:
        return

    marks = {"of": ir.TypeAttr.get(ir.VectorType.get(array.shape, array.mlir_dtype))}
    marks["layout"] = import_module(f"{MOSAIC}.layouts").to_layout_attr(array.layout)
    for number, register in enumerate(array.registers.flat):
        maker = register.owner
        if not isinstance(maker, ir.Block) and len(maker.results) == 1 and MARK not in maker.attributes:
            index = ir.IntegerAttr.get(ir.IntegerType.get_signless(64), number)
            maker.attributes[MARK] = ir.DictAttr.get({**marks, "index": index})


def _unmark(operation: Any) -> Any:
    if MARK in operation.attributes:
        del operation.attributes[MARK]
    return ir.WalkResult.ADVANCE


def _with_lines(build: Callable[..., Any], sources: tuple[Source, ...]) -> Callable[..., Any]:
    """A hand-written kernel's operations have no locations, so each is given the user's lines that are running."""
    for root in library_roots():
        ir._globals.register_traceback_file_exclusion(root)  # type: ignore[attr-defined]

    def build_with_lines(body: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        def located_body(*arguments: Any) -> None:
            with ir.loc_tracebacks(max_depth=4):
                body(*arguments)

        # The PTX takes its file's name from the kernel's own location.
        with ir.Location.file(_file_of(body, sources), 0, 0):
            return build(located_body, *args, **kwargs)

    return build_with_lines


def _file_of(body: Callable[..., Any], sources: tuple[Source, ...]) -> str:
    while isinstance(body, partial):
        body = body.func
    files = [source.file for source in sources]
    own = getattr(getattr(body, "__code__", None), "co_filename", "")
    return own if own in files or not files else files[0]
