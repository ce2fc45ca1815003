"""Carries the user's functions to a worker as they are in memory, whatever is now on the disk."""

import inspect
import io
import linecache
import pickle
import re
import sys
import threading
import types
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from workbench.errors import WorkbenchError
from workbench.lowering import Source

LIBRARIES = {"triton", "numpy", "jax", "workbench", *sys.stdlib_module_names}

_packing = threading.RLock()
"""cloudpickle has one list, for all threads, of the modules that it sends by value."""


@dataclass(frozen=True)
class Parcel:
    """Any Python object, with the source of each Triton kernel inside it in the order met."""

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


class BareNames:
    """A short name for each of the user's files and cells, to stand for its path in the IR."""

    def __init__(self, reserved: Collection[str] = ()) -> None:
        self._reserved = reserved
        self._names: dict[str, str] = {}

    def __getitem__(self, path: str) -> str:
        if path not in self._names:
            is_cell = not Path(path).is_file() or Path(path).stem.isdigit()
            stem = "cell" if is_cell else re.sub(r"\W", "_", Path(path).stem, flags=re.ASCII)
            taken = {*self._names.values(), *self._reserved}
            names = [f"{stem}.py", *(f"{stem}-{number}.py" for number in range(2, len(taken) + 2))]
            self._names[path] = next(name for name in names if name not in taken)
        return self._names[path]


def pack(content: Any) -> Parcel:
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        pickler.dump(content)
    except (pickle.PicklingError, TypeError) as error:
        raise WorkbenchError(f"A function or argument refers to something that a worker cannot get: {error}.") from None
    return Parcel(stream.getvalue(), tuple(pickler.kernels.sources if pickler.kernels else ()))


def is_library(module_name: str) -> bool:
    return module_name.partition(".")[0] in LIBRARIES


def _is_class_method(value: Any) -> bool:
    owner = value.__self__ if inspect.ismethod(value) else None
    return inspect.isclass(owner) and getattr(owner, getattr(value, "__name__", ""), None) == value


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream)
        self.sent_by_value: list[types.ModuleType] = []
        self.kernels = None
        if "triton" in sys.modules:
            from workbench.compilers.triton_pickling import KernelReducer

            self.kernels = KernelReducer()

    def dump(self, content: Any) -> None:
        with _packing:
            try:
                super().dump(content)
            finally:
                for module in self.sent_by_value:
                    cloudpickle.unregister_pickle_by_value(module)

    def reducer_override(self, value: Any) -> Any:
        if _is_class_method(value):  # as torch's `Function.apply` is. cloudpickle would copy the library's code
            self._send_by_value_if_users(sys.modules.get(value.__self__.__module__))
            return getattr, (value.__self__, value.__name__)
        if inspect.isfunction(value):
            self._send_by_value_if_users(sys.modules.get(value.__module__))
        return (self.kernels and self.kernels.reduce(value)) or super().reducer_override(value)

    def _send_by_value_if_users(self, module: types.ModuleType | None) -> None:
        file = getattr(module, "__file__", None)
        if module is None or file is None or module.__name__ in cloudpickle.list_registry_pickle_by_value():
            return
        if not is_library(module.__name__) and "-packages" not in file:
            cloudpickle.register_pickle_by_value(module)
            self.sent_by_value.append(module)
