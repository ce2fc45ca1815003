"""Carries Triton kernels to a worker.

A kernel does not pickle: it holds a lock, and Triton reads its source from a file that a cell does not have. So
each of the user's jit functions travels as its text and the globals that it names, and is defined again on
arrival, at the same line of a file with a bare name. Nothing of the user's is imported there, so an edit always
shows, and no path of theirs reaches the IR.
"""

import ast
import inspect
import types
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import triton
from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.jit import JITCallable, JITFunction

from workbench.compilers.parcels import BareNames, is_library
from workbench.lowering import Source

JIT_OPTIONS = ("do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline")


class KernelReducer:
    """The part of a pickler that knows Triton. It notes the source of each kernel that it meets."""

    def __init__(self) -> None:
        self.sources: list[Source] = []
        # Assembly comments give no directories, so a name must differ from those of Triton's own files.
        self._names = BareNames(reserved=_library_files())

    def reduce(self, value: Any) -> tuple[Any, ...] | None:
        """How to rebuild a jit function, in pickle's terms; None for any other object."""
        if not isinstance(value, JITCallable | InterpretedFunction) or not hasattr(value, "fn"):
            return None

        function = value.fn
        if function.__module__.startswith("triton.") and "<locals>" not in function.__qualname__:
            return resolve_name, (f"{function.__module__}:{function.__qualname__}",)

        kernel = JITFunction(function, **value.kwargs) if isinstance(value, InterpretedFunction) else value
        decorators = next(index for index, line in enumerate(kernel.raw_src) if line.lstrip().startswith("def "))
        file = self._names[function.__code__.co_filename]
        source = Source(kernel.__name__, file, kernel.starting_line_number + decorators, kernel.src)
        self.sources.append(source)

        options = {name: getattr(kernel, name) for name in JIT_OPTIONS if hasattr(kernel, name)}
        signature = (function.__defaults__, function.__kwdefaults__, function.__annotations__)
        definition = (type(kernel), source, function.__module__, signature, options)
        # The globals go as state, which pickle sets after the object exists, so functions can name each other.
        return _define, definition, _globals_named(kernel), None, None, _set_globals


@cache
def _library_files() -> set[str]:
    return {file.name for file in Path(triton.language.__file__).parent.rglob("*.py")}


def _globals_named(kernel: Any) -> dict[str, Any]:
    nodes = list(ast.walk(kernel.parse()))
    names = {node.id for node in nodes if isinstance(node, ast.Name)} - set(kernel.fn.__code__.co_varnames)
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    stand_ins: dict[str, _ModuleStandIn] = {}

    def portable(value: Any) -> Any:
        if not isinstance(value, types.ModuleType) or is_library(value.__name__):
            return value
        if value.__name__ not in stand_ins:
            members = stand_ins.setdefault(value.__name__, _ModuleStandIn(value.__name__, {})).members
            members |= {name: portable(vars(value)[name]) for name in sorted(attributes & vars(value).keys())}
        return stand_ins[value.__name__]

    scope = kernel.get_capture_scope()
    return {name: portable(scope[name]) for name in sorted(names & scope.keys())}


@dataclass
class _ModuleStandIn:
    """Arrives as a module that holds only what the kernel uses of the user's module."""

    name: str
    members: dict[str, Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return types.ModuleType, (self.name,), self.members


def _define(kind: Any, source: Source, module: str, signature: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Takes the function's code without running its `def`, whose annotations need globals that have yet to come."""
    compiled = compile("\n" * (source.first_line - 1) + source.text, source.file, "exec", dont_inherit=True)
    code = [constant for constant in compiled.co_consts if inspect.iscode(constant)][-1]
    function = types.FunctionType(code, {"__name__": module, "__builtins__": __builtins__})
    function.__defaults__, function.__kwdefaults__, function.__annotations__ = signature
    return triton.jit(function, **options) if kind is JITFunction else kind(function, **options)


def _set_globals(kernel: Any, values: dict[str, Any]) -> None:
    kernel.fn.__globals__.update(values)
