"""Applies a function to real `FragmentedArray`s, whose registers are the arguments of an MLIR function."""

import inspect
import re
import textwrap
from collections.abc import Callable
from importlib import import_module
from math import prod
from typing import Any, NamedTuple

import jax
import numpy as np
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import func

from workbench.compilers.jax_errors import errors_explained
from workbench.compilers.jax_targets import JaxTarget
from workbench.compilers.mosaic_capture import MOSAIC, mosaic_context
from workbench.compilers.mosaic_dataflow import Dataflow, has_effect, operands_of
from workbench.compilers.parcels import Parcel
from workbench.errors import WorkbenchError
from workbench.layouts.mosaic import THREADS, Strided, Tiled
from workbench.lowering.fragments import Instruction

SCRATCH = "scratch"
SCRATCH_ELEMENTS = 4096
PTX_INSTRUCTION = re.compile(r"(?:^|[{;])\s*(?:@\S+ )?([a-z][\w.:]*)")
PLAIN_TYPES = {"f": "float", "bf": "bfloat", "i": "int"}


class Operand(NamedTuple):
    """An array that the function takes or returns."""

    encoding: Any
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def is_transposed(self) -> bool:
        """Whether its vectors run down the columns. Mosaic loads and stores those only in column-major memory."""
        if not isinstance(self.encoding, Tiled) or len(self.shape) != 2 or self.encoding.vector(self.shape) == 1:
            return False
        first, second = self.encoding.table(self.shape).flat[:2]
        return bool(second - first > 1)

    @property
    def in_memory(self) -> Any:
        return jax.ShapeDtypeStruct(self.shape[::-1] if self.is_transposed else self.shape, self.dtype)


class Emitted(NamedTuple):
    layout: str
    shape: tuple[int, ...]
    dtype: str
    instructions: list[Instruction]
    returned: list[tuple[str, int | str]]


def array_parameters(function: Callable[..., Any]) -> list[str]:
    """Every parameter with no default gets an array, except the one for shared memory."""
    parameters = inspect.signature(function).parameters.values()
    positional = [each for each in parameters if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD)]
    return [each.name for each in positional if each.default is each.empty and each.name != SCRATCH]


def emitted(call: Parcel, operand: Operand, target: JaxTarget) -> Emitted:
    with errors_explained(call.sources), mosaic_context(), ir.Location.unknown():
        function = call.open().function
        module = ir.Module.create()
        for name, number in zip(["major", "minor"], target.capability, strict=True):
            version = ir.IntegerAttr.get(ir.IntegerType.get_signless(32), number)
            module.operation.attributes[f"mosaic_gpu.arch_{name}"] = version

        with ir.InsertionPoint(module.body):
            body, arrays = _function_on_registers(array_parameters(function), operand)
        with ir.InsertionPoint(body):
            result = _applied(function, list(arrays.values()), body.arguments[len(body.arguments) - 1])
            func.return_([])

        module.operation.verify()
        return _read(body, arrays, result)


def whole_kernel(function: Callable[..., Any], operand: Operand, result: Operand, *arguments: Any) -> Any:
    """A JAX function whose one kernel loads the arrays, applies `function` and stores what it returns."""
    mosaic = import_module(MOSAIC)
    is_signed = _is_signed(operand.dtype)

    def in_order(memory: Any, kept: Operand) -> Any:
        return mosaic.memref_transpose(memory, (1, 0)) if kept.is_transposed else memory

    def load(source: Any) -> Any:
        if isinstance(operand.encoding, Strided):
            return mosaic.FragmentedArray.load_strided(source, is_signed=is_signed, vec_size=operand.encoding.vec_size)
        layout = _real_layout(operand.encoding)
        return mosaic.FragmentedArray.load_untiled(source, layout=layout, is_signed=is_signed, optimized=False)

    def fragments(_: Any, *references: Any) -> None:
        *sources, destination, scratch = references
        array = _applied(function, [load(in_order(source, operand)) for source in sources], scratch)
        array.store_untiled(in_order(destination, result), optimized=False)

    uses_scratch = SCRATCH in inspect.signature(function).parameters
    shared = jax.ShapeDtypeStruct((SCRATCH_ELEMENTS,), operand.dtype) if uses_scratch else ()
    given = (operand.in_memory,) * len(arguments)
    return mosaic.as_gpu_kernel(fragments, (1, 1, 1), (THREADS, 1, 1), given, result.in_memory, shared)(*arguments)


def _function_on_registers(names: list[str], operand: Operand) -> tuple[Any, dict[str, Any]]:
    """The body of a function that takes each array's registers and then some shared memory, and the arrays."""
    mosaic, layout = import_module(MOSAIC), _real_layout(operand.encoding)
    element = mosaic.utils.dtype_to_ir_type(operand.dtype)
    shape = layout.registers_shape(operand.shape)

    shared = ir.Attribute.parse("#gpu.address_space<workgroup>")
    types = [layout.registers_element_type(element)] * (len(names) * prod(shape))
    types.append(ir.MemRefType.get([SCRATCH_ELEMENTS], element, memory_space=shared))
    body = func.FuncOp("fragments", ir.FunctionType.get(types, [])).regions[0].blocks.append(*types)

    registers = np.fromiter(body.arguments, object)[:-1].reshape(len(names), *shape)
    common = {"_layout": layout, "_is_signed": _is_signed(operand.dtype)}
    return body, {
        name: mosaic.FragmentedArray(_registers=registers[at, ...], **common) for at, name in enumerate(names)
    }


def _applied(function: Callable[..., Any], arrays: list[Any], scratch: Any) -> Any:
    arguments = dict(zip(array_parameters(function), arrays, strict=True)) | {SCRATCH: scratch}
    call = inspect.signature(function).bind_partial()
    call.arguments.update({name: arguments[name] for name in call.signature.parameters if name in arguments})

    result = function(*call.args, **call.kwargs)
    if not isinstance(result, import_module(MOSAIC).FragmentedArray):
        raise WorkbenchError(f"The function must return one FragmentedArray, and returned {type(result).__name__}.")
    return result


def _real_layout(encoding: Any) -> Any:
    classes = import_module(f"{MOSAIC}.fragmented_array")
    if isinstance(encoding, Strided):
        return classes.WGStridedFragLayout(encoding.shape, encoding.vec_size)
    if not isinstance(encoding, Tiled):
        return classes.WGSplatFragLayout(encoding.shape)

    def real_dims(dims: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(dim if isinstance(dim, int) else classes.Replicated(dim.times) for dim in dims)

    dims = real_dims(encoding.warp_dims), real_dims(encoding.lane_dims), encoding.vector_dim
    return classes.TiledLayout(classes.Tiling(encoding.tiling), *dims)


def _is_signed(dtype: np.dtype[Any]) -> bool | None:
    is_signed: bool | None = import_module(MOSAIC).utils.is_signed(dtype)
    return is_signed


def _read(body: Any, arrays: dict[str, Any], result: Any) -> Emitted:
    """The dataflow comes from the IR itself, and the text from one printing of it."""
    inputs = {
        register: f"{name}[{number}]"
        for name, array in arrays.items()
        for number, register in enumerate(_arguments_of(body, list(arrays).index(name), array.registers.size))
    }
    state = ir.AsmState(body.owner.operation)
    spelt = {register.get_name(state): f"%{name}" for register, name in inputs.items()}
    spelt[f"%arg{len(inputs)}"] = f"%{SCRATCH}"

    dataflow = Dataflow(scratch=body.arguments[len(inputs)])
    instructions: list[Instruction] = []
    for operation, text in zip(list(body.operations)[:-1], _operation_texts(body.owner), strict=False):
        text = re.sub(r"%arg\d+", lambda name: spelt.get(name[0], name[0]), text)
        needs = dataflow.add(operation)
        own_inputs = tuple(inputs[value] for value in operands_of(operation) if value in inputs)
        has_data = bool(own_inputs) or has_effect(operation) or any(instructions[each].has_data for each in needs)
        instructions.append(Instruction(_op_name(operation), text, needs, own_inputs, has_data))

    returned: list[tuple[str, int | str]] = [
        (f"%{inputs[value]}", inputs[value]) if value in inputs else (value.get_name(state), dataflow.makers[value])
        for value in result.registers.flat
    ]
    return Emitted(repr(result.layout), tuple(result.shape), _dtype_name(result), instructions, returned)


def _arguments_of(body: Any, position: int, count: int) -> list[Any]:
    """Not the array's own registers, since the function may have assigned to those."""
    return list(body.arguments)[position * count : (position + 1) * count]


def _operation_texts(function: Any) -> list[str]:
    """An operation with regions goes on over indented lines, to a closing brace."""
    inside = textwrap.dedent("\n".join(str(function).strip().split("\n")[1:-1]))
    return re.split(r"\n(?=[^\s}^])", inside)


def _op_name(operation: Any) -> str:
    name: str = operation.operation.name
    if name == "llvm.inline_asm" and (ptx := PTX_INSTRUCTION.findall(operation.attributes["asm_string"].value)):
        return "+".join(dict.fromkeys(ptx))
    return name


def _dtype_name(array: Any) -> str:
    """NumPy's name, where there is a plain one."""
    name = str(array.mlir_dtype)
    if name == "i1":
        return "bool"
    if plain := re.fullmatch(r"(f|bf|i)(\d+)", name):
        return "u" * (array.is_signed is False) + PLAIN_TYPES[plain[1]] + plain[2]
    return re.sub(r"^f(\d)", r"float\1_", name).lower()
