"""Mends the arithmetic that Triton's interpreter gets wrong without a word, or lacks: bf16 and libdevice."""

import inspect
import math
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import triton.language as tl
from triton._C.libtriton import ir
from triton.language.extra import libdevice
from triton.language.extra.cuda import libdevice as cuda_libdevice
from triton.runtime import interpreter

from workbench.errors import RunError

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOAT8 = {
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp8e5": ml_dtypes.float8_e5m2,
    "fp8e4b8": ml_dtypes.float8_e4m3fnuz,
    "fp8e5b16": ml_dtypes.float8_e5m2fnuz,
}

SAME_IN_NUMPY = """abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh exp exp2 expm1 floor fmod
hypot isinf isnan log log10 log1p log2 pow rint signbit sin sinh sqrt tan tanh trunc"""
LIBDEVICE: dict[str, Callable[..., Any]] = {name: getattr(np, name) for name in SAME_IN_NUMPY.split()} | {
    "add_rn": np.add,
    "sub_rn": np.subtract,
    "mul_rn": np.multiply,
    "div_rn": np.divide,
    "sqrt_rn": np.sqrt,
    "rcp_rn": np.reciprocal,
    "nearbyint": np.rint,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "exp10": lambda x: 10.0**x,
    "fma": lambda x, y, z: x * y + z,
    "round": lambda x: np.trunc(x + np.copysign(0.5, x)),
    "erf": np.vectorize(math.erf),
    "erfc": np.vectorize(math.erfc),
}


def correct_numerics() -> None:
    _use_real_bfloat16()
    _reduce_xor_in_numpy()
    for module in (libdevice, cuda_libdevice):
        for name, member in list(vars(module).items()):
            if inspect.isfunction(member) and not name.startswith("_"):
                setattr(module, name, _libdevice_function(name))


def numbers_in(handle: Any) -> Any:
    """A tensor's values as NumPy numbers. Triton keeps those of fp8 as their bits."""
    return handle.data.view(FLOAT8[handle.dtype.name]) if handle.dtype.name in FLOAT8 else handle.data


def _use_real_bfloat16() -> None:
    """Triton keeps bf16 as uint16 and adds the bit patterns. With ml_dtypes' type, NumPy does the arithmetic."""
    builder, native = interpreter.InterpreterBuilder, interpreter._interpreter
    load, store = native.load, native.store
    numpy_type, convert, add_up = interpreter._get_np_dtype, builder.create_fp_to_fp, interpreter.ReduceOps.sum

    def cast(self: Any, source: Any, to: Any) -> Any:
        return interpreter.TensorHandle(source.data.astype(interpreter._get_np_dtype(to)), to.scalar)

    def convert_float(self: Any, source: Any, to: Any, rounding: Any) -> Any:
        widths = source.dtype.scalar.primitive_bitwidth, to.scalar.primitive_bitwidth
        is_numpys = min(widths) > 8 and rounding != ir.ROUNDING_MODE.RTZ
        return cast(self, source, to) if is_numpys else convert(self, source, to, rounding)

    def sum_widely(self: Any, tensor: Any) -> Any:
        """NumPy would round after each addition in turn, and stop growing at 256 ones; a GPU adds as a tree."""
        if tensor.dtype != tl.bfloat16:
            return add_up(self, tensor)
        return self.to_tensor(tensor.handle.data.sum(self.axis, np.float32, keepdims=self.keep_dims), tensor.dtype)

    def load_bits(pointers: Any, mask: Any, other: Any, dtype: Any) -> Any:
        """3.9's native load knows only NumPy's own types."""
        if dtype != BFLOAT16:
            return load(pointers, mask, other, dtype)
        return load(pointers, mask, other.view(np.uint16), np.dtype(np.uint16)).view(dtype)

    def store_bits(pointers: Any, values: Any, mask: Any) -> None:
        store(pointers, values.view(np.uint16) if values.dtype == BFLOAT16 else values, mask)

    native.load, native.store = load_bits, store_bits
    interpreter._get_np_dtype = lambda type_: BFLOAT16 if type_.scalar == tl.bfloat16 else numpy_type(type_)
    interpreter.ReduceOps.sum = sum_widely
    builder.cast_impl = cast
    builder.create_fp_to_fp = convert_float
    builder.get_bf16 = lambda self, value: interpreter.TensorHandle(np.array([value], BFLOAT16), tl.bfloat16)


def _reduce_xor_in_numpy() -> None:
    """`tl.sort`, `tl.topk` and `tl.flip` exchange by `tl.xor_sum`, which Triton runs an element at a time."""
    reduce = interpreter.ReduceOps.apply_impl

    def reduce_quickly(self: Any, tensors: Any) -> Any:
        if self.combine_fn is not tl.standard._xor_combine:
            return reduce(self, tensors)
        data = np.bitwise_xor.reduce(tensors[0].handle.data, self.axis, keepdims=self.keep_dims)
        return self.to_tensor(data, tensors[0].dtype)

    interpreter.ReduceOps.apply_impl = reduce_quickly


def _libdevice_function(name: str) -> Callable[..., Any]:
    """Computes in float64 and rounds once. The `fast_` forms get the exact value, which a GPU only comes near."""
    exact = name.removeprefix("fast_").removesuffix("f").replace("divide", "div_rn") if "fast_" in name else name

    def call(*operands: Any) -> Any:
        if exact not in LIBDEVICE:
            raise RunError(f"calls libdevice.{name}, which the interpreter cannot compute. Running it needs a GPU.")

        tensors = [interpreter.interpreter_semantic.to_tensor(operand) for operand in operands]
        exact_type = np.float64 if tensors[0].dtype.is_floating() else None
        result = LIBDEVICE[exact](*(np.asarray(tensor.handle.data, exact_type) for tensor in tensors))
        dtype = tl.int1 if result.dtype == bool else tensors[0].dtype
        handle = interpreter.TensorHandle(result.astype(interpreter._get_np_dtype(dtype)), dtype)
        return tl.tensor(handle, tl.block_type(dtype, list(result.shape)) if any(t.shape for t in tensors) else dtype)

    return call
