"""Carries Triton kernels to a worker.

A kernel does not pickle: it holds a lock, and Triton reads its source from a file that a cell does not have. So
each of the user's jit functions travels as its text and the globals that it names, and is defined again on
arrival, at the same line of a file with a bare name. Nothing of the user's is imported there, so an edit always
shows, and no path of theirs reaches the IR.
"""

import ast
import inspect
import io
import linecache
import pickle
import re
import sys
import types
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import cloudpickle
import triton
from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.jit import JITCallable, JITFunction

from workbench.errors import WorkbenchError
from workbench.lowering import Source

IMPORTED_BY_NAME = {"triton", "numpy", "jax", "workbench", *sys.stdlib_module_names}
JIT_OPTIONS = ("do_not_specialize", "do_not_specialize_on_alignment", "debug", "noinline")


@dataclass(frozen=True)
class Parcel:
    """Any Python object, with the source of each kernel inside it in the order met."""

    content: bytes
    sources: tuple[Source, ...]

    def open(self) -> Any:
        """Rebuild the object. This replaces what an earlier parcel left under the same file names."""
        files: dict[str, dict[int, str]] = {}
        for source in self.sources:
            files.setdefault(source.file, {}).update({place.line: text for place, text in source.lines.items()})
        for name, numbered in files.items():
            lines = [numbered.get(number, "") + "\n" for number in range(1, max(numbered) + 1)]
            linecache.cache[name] = (0, None, lines, name)
        return pickle.loads(self.content)


def pack(content: Any) -> Parcel:
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        pickler.dump(content)
    except (pickle.PicklingError, TypeError) as error:
        raise WorkbenchError(f"A function or argument refers to something that a worker cannot get: {error}.") from None
    finally:
        for module in pickler.sent_by_value:
            cloudpickle.unregister_pickle_by_value(module)
    return Parcel(stream.getvalue(), tuple(pickler.sources))


def compilable(kernel: Any) -> Any:
    """The kernel as it would be had TRITON_INTERPRET not been set."""
    return JITFunction(kernel.fn, **kernel.kwargs) if isinstance(kernel, InterpretedFunction) else kernel


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.sources: list[Source] = []
        self.sent_by_value: list[types.ModuleType] = []
        self._file_names: dict[str, str] = {}

    def reducer_override(self, value: Any) -> Any:
        if inspect.isfunction(value):
            self._send_by_value_if_users(sys.modules.get(value.__module__))
        if not isinstance(value, JITCallable | InterpretedFunction) or not hasattr(value, "fn"):
            return super().reducer_override(value)

        function = value.fn
        if function.__module__.startswith("triton.") and "<locals>" not in function.__qualname__:
            return resolve_name, (f"{function.__module__}:{function.__qualname__}",)

        kernel = compilable(value)
        source = self._source_of(kernel)
        self.sources.append(source)
        options = {name: getattr(kernel, name) for name in JIT_OPTIONS if hasattr(kernel, name)}
        signature = (function.__defaults__, function.__kwdefaults__, function.__annotations__)
        definition = (type(kernel), source, function.__module__, signature, options)
        # The globals go as state, which pickle sets after the object exists, so functions can name each other.
        return _define, definition, _globals_named(kernel), None, None, _set_globals

    def _send_by_value_if_users(self, module: types.ModuleType | None) -> None:
        """So that a worker runs the function that the notebook has, whatever is now on the disk."""
        file = getattr(module, "__file__", None)
        if module is None or file is None or module.__name__ in cloudpickle.list_registry_pickle_by_value():
            return
        if module.__name__.partition(".")[0] not in IMPORTED_BY_NAME and "-packages" not in file:
            cloudpickle.register_pickle_by_value(module)
            self.sent_by_value.append(module)

    def _source_of(self, kernel: Any) -> Source:
        decorators = next(index for index, line in enumerate(kernel.raw_src) if line.lstrip().startswith("def "))
        file = self._bare_name(kernel.fn.__code__.co_filename)
        return Source(kernel.__name__, file, kernel.starting_line_number + decorators, kernel.src)

    def _bare_name(self, path: str) -> str:
        """Assembly comments give no directories, so the name differs from every other here and in Triton."""
        if path not in self._file_names:
            is_cell = not Path(path).is_file() or Path(path).stem.isdigit()
            stem = "cell" if is_cell else re.sub(r"\W", "_", Path(path).stem, flags=re.ASCII)
            taken = {*self._file_names.values(), *_library_files()}
            names = [f"{stem}.py", *(f"{stem}-{number}.py" for number in range(2, len(taken) + 2))]
            self._file_names[path] = next(name for name in names if name not in taken)
        return self._file_names[path]


@cache
def _library_files() -> set[str]:
    return {file.name for file in Path(triton.language.__file__).parent.rglob("*.py")}


def _globals_named(kernel: Any) -> dict[str, Any]:
    nodes = list(ast.walk(kernel.parse()))
    names = {node.id for node in nodes if isinstance(node, ast.Name)} - set(kernel.fn.__code__.co_varnames)
    attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    stand_ins: dict[str, _ModuleStandIn] = {}

    def portable(value: Any) -> Any:
        if not isinstance(value, types.ModuleType) or value.__name__.partition(".")[0] in IMPORTED_BY_NAME:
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
