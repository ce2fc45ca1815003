"""Carries a JAX function to a worker, with the shapes of its arguments and none of their data.

The user's code travels under bare file names, so no path of theirs reaches the IR. What does not pickle travels as
a recipe: a device as its number, a symbolic size as its text, a Mosaic module as MLIR.
"""

import inspect
import io
import marshal
import pickle
import sys
import sysconfig
import textwrap
import types
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

import cloudpickle
import jax
from jax._src import mesh as jax_mesh
from jax._src import pjit
from jax._src.export import shape_poly
from jaxlib.mlir import ir

import workbench
from workbench.compilers.jax_devices import device_numbered
from workbench.compilers.jax_targets import JaxTarget
from workbench.compilers.parcels import BareNames, Parcel, _Pickler
from workbench.errors import WorkbenchError
from workbench.lowering import Source

SETTINGS = ("jax_enable_x64", "jax_default_matmul", "jax_default_prng", "jax_threefry", "jax_numpy_", "jax_softmax")
"""How the names begin of the user's options that change what is traced."""

OWN_FOLDER = Path(workbench.__file__).parent


class Call(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    settings: dict[str, Any]
    mesh: Any
    """From `jax.set_mesh`, or empty."""


class Surroundings(NamedTuple):
    """What shapes a trace besides the arguments. JAX keeps these for each thread."""

    settings: dict[str, Any]
    mesh: Any


def present_surroundings() -> Surroundings:
    settings = {name: value for name, value in jax.config.values.items() if name.startswith(SETTINGS)}
    mesh = jax_mesh.get_concrete_mesh()
    return Surroundings(settings, jax.sharding.get_abstract_mesh() if mesh.empty else mesh)


def pack_call(
    function: Any, args: tuple[Any, ...], kwargs: dict[str, Any], target: JaxTarget, around: Surroundings | None = None
) -> Parcel:
    call = Call(function, args, kwargs, *(around or present_surroundings()))

    stream = io.BytesIO()
    pickler = _JaxPickler(stream, target)
    try:
        pickler.dump(call)
    except (pickle.PicklingError, TypeError, ValueError) as error:
        raise WorkbenchError(
            f"The function refers to something that JAX's worker cannot get: {error}. "
            "Make that object, such as a pmap, inside the function that you lower."
        ) from None
    return Parcel(stream.getvalue(), _outermost(pickler.sources))


class _JaxPickler(_Pickler):
    def __init__(self, stream: io.BytesIO, target: JaxTarget) -> None:
        super().__init__(stream)
        self.sources: list[Source] = []
        self._target = target
        self._names = BareNames()
        self._library_globals: dict[int, str] = {}

    def reducer_override(self, value: Any) -> Any:
        if inspect.iscode(value) and _is_users(value):
            return self._reduce_code(value)
        if isinstance(value, jax.Device):
            return device_numbered, (self._target, value.id)
        if isinstance(value, shape_poly.SymbolicScope):
            return shape_poly.SymbolicScope, ([rule.debug_str for rule in value._explicit_constraints],)
        if isinstance(value, shape_poly._DimExpr):
            return _symbolic_size, (str(value), value.scope)
        if isinstance(value, ir.Module):
            return _mosaic_module, (value.operation.get_asm(enable_debug_info=True, print_generic_op_form=True),)
        if name := self._library_globals.get(id(value)) or _jitted_library_name(value):
            return resolve_name, (name,)
        if type(value).__name__ == "PjitFunction":
            return _jitted, (value._fun, value._jit_info._replace(fun_sourceinfo=function_name(value)))

        if inspect.isfunction(value):
            self._note_function(value)
        return super().reducer_override(value)

    def _reduce_code(self, code: types.CodeType) -> tuple[Any, ...]:
        file = self._names[code.co_filename]
        with suppress(OSError):  # code from `exec` or a bare prompt has no source
            lines, first_line = inspect.getsourcelines(code)
            self.sources.append(Source(code.co_name, file, first_line, textwrap.dedent("".join(lines))))
        return marshal.loads, (marshal.dumps(_moved(code, file)),)

    def _note_function(self, function: types.FunctionType) -> None:
        module = sys.modules.get(function.__globals__.get("__name__", ""))
        if module is None:
            return

        if module.__name__.startswith("workbench.kernels."):
            # The built-in kernels are there to be read, like the user's own.
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                self.sent_by_value.append(module)
        elif module.__name__.startswith("jax."):
            # A closure of JAX's is copied with the globals that it names, and a copied primitive has no rules.
            primitives = {name: value for name, value in vars(module).items() if name.endswith("_p")}
            self._library_globals |= {id(value): f"{module.__name__}:{name}" for name, value in primitives.items()}


def _is_users(code: types.CodeType) -> bool:
    path = Path(code.co_filename)
    if path.is_relative_to(OWN_FOLDER):
        return path.is_relative_to(OWN_FOLDER / "kernels")
    is_standard = path.is_relative_to(sysconfig.get_path("stdlib")) or code.co_filename.startswith("<frozen")
    return not is_standard and "-packages" not in code.co_filename


def _jitted_library_name(value: Any) -> str | None:
    """Where to import a function such as `jnp.sort`, which is a jit object and would otherwise be copied."""
    if not callable(value) or inspect.isfunction(value) or inspect.isclass(value):
        return None
    module, name = str(getattr(value, "__module__", "")), str(getattr(value, "__name__", ""))
    is_there = module.startswith("jax.") and getattr(sys.modules.get(module), name, None) is value
    return f"{module}:{name}" if is_there else None


def _moved(code: types.CodeType, file: str) -> types.CodeType:
    constants = tuple(_moved(each, file) if inspect.iscode(each) else each for each in code.co_consts)
    return code.replace(co_filename=file, co_consts=constants)


def _outermost(sources: list[Source]) -> tuple[Source, ...]:
    """Without the functions that are written inside others."""
    places = {source: source.lines.keys() for source in sources}
    return tuple(source for source in places if not any(places[source] < other for other in places.values()))


def _jitted(function: Callable[..., Any], options: Any) -> Any:
    """JAX's own pickling of a jitted function keeps enough to call it, and too little to trace it."""
    return pjit._cpp_pjit(function, options)


def _symbolic_size(text: str, scope: shape_poly.SymbolicScope) -> Any:
    return jax.export.symbolic_shape(text, scope=scope)[0]


def _mosaic_module(text: str) -> ir.Module:
    from workbench.compilers.mosaic_capture import parse_module

    return parse_module(text)


def function_name(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(function, "__name__", type(function).__name__))
