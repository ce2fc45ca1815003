"""Mends the arithmetic that Triton's interpreter gets wrong without a word: narrow floats, NaNs and edge cases."""

from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np
import triton.language as tl
from triton._C.libtriton import ir
from triton.runtime import interpreter

from workbench.errors import RunError

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOAT8 = {
    "fp8e4nv": ml_dtypes.float8_e4m3fn,
    "fp8e5": ml_dtypes.float8_e5m2,
    "fp8e4b8": ml_dtypes.float8_e4m3fnuz,
    "fp8e5b16": ml_dtypes.float8_e5m2fnuz,
}
Builder, Handle = interpreter.InterpreterBuilder, interpreter.TensorHandle


def correct_numerics() -> None:
    _use_real_bfloat16()
    _round_as_a_gpu_does()
    _correct_elementwise()
    _correct_reductions()
    _correct_atomics()


def numbers_in(handle: Any) -> Any:
    """A tensor's values as NumPy numbers. Triton keeps those of fp8 as their bits."""
    return handle.data.view(FLOAT8[handle.dtype.name]) if handle.dtype.name in FLOAT8 else handle.data


def _use_real_bfloat16() -> None:
    """Triton keeps bf16 as uint16 and adds the bit patterns. With ml_dtypes' type, NumPy does the arithmetic."""
    native = interpreter._interpreter
    load, store, tritons_type = native.load, native.store, interpreter._get_np_dtype
    numpy_types = {"bf16": BFLOAT16}

    def numpy_type(type_: Any) -> Any:
        """Triton builds its table anew at each call, which is a tenth of a program's time."""
        scalar = type_.scalar
        name = "pointer" if scalar.is_ptr() else scalar.name
        if name not in numpy_types:
            numpy_types[name] = tritons_type(scalar)
        return numpy_types[name]

    def load_bits(pointers: Any, mask: Any, other: Any, dtype: Any) -> Any:
        """3.9's native load knows only NumPy's own types."""
        if dtype != BFLOAT16:
            return load(pointers, mask, other, dtype)
        return load(pointers, mask, other.view(np.uint16), np.dtype(np.uint16)).view(dtype)

    def store_bits(pointers: Any, values: Any, mask: Any) -> None:
        store(pointers, values.view(np.uint16) if values.dtype == BFLOAT16 else values, mask)

    native.load, native.store = load_bits, store_bits
    interpreter._get_np_dtype = numpy_type
    Builder.cast_impl = lambda self, source, to: Handle(source.data.astype(numpy_type(to)), to.scalar)
    Builder.get_bf16 = lambda self, value: Handle(np.array([value], BFLOAT16), tl.bfloat16)


def _round_as_a_gpu_does() -> None:
    """Triton's own conversion rounds ties up, drops the carry, and mistakes what overflows, underflows or is NaN."""

    def convert(data: Any, source: Any, to: Any, rounding: Any) -> Any:
        for name in {source.name, to.name} & {"fp8e4b15"}:
            raise RunError(f"converts {name}, which the interpreter cannot compute. Running it needs a GPU.")
        exact = numbers_in(Handle(data, source)).astype(np.float64)
        kind = FLOAT8.get(to.name) or interpreter._get_np_dtype(to)
        if to.name in FLOAT8:  # the hardware's conversion saturates
            largest = float(ml_dtypes.finfo(kind).max)  # type: ignore[no-untyped-call]
            exact = exact.clip(-largest, largest)

        nearest = exact.astype(kind)
        bits = nearest.view(f"u{nearest.itemsize}")
        return bits - (np.abs(nearest.astype(np.float64)) > np.abs(exact)) if rounding == ir.ROUNDING_MODE.RTZ else bits

    def convert_tensor(self: Any, source: Any, to: Any, rounding: Any) -> Any:
        bits = convert(source.data, source.dtype.scalar, to.scalar, rounding)
        return Handle(bits.view(interpreter._get_np_dtype(to)), to.scalar)

    interpreter._convert_float = convert
    Builder.create_fp_to_fp = convert_tensor


def _correct_elementwise() -> None:
    """But for the type of a comparison, these are faults of 3.6 that 3.9 has mended."""

    def binary(self: Any, left: Any, right: Any, op: Callable[..., Any]) -> Any:
        if left.data.dtype == bool and right.data.dtype == bool:  # int1 wraps, where NumPy's bool saturates
            return Handle((op(left.data.astype(np.int8), right.data.astype(np.int8)) & 1).astype(bool), tl.int1)
        result, dtype = op(left.data, right.data), left.dtype.scalar
        if result.dtype == bool:
            return Handle(result, tl.int1)
        return Handle(result.astype(interpreter._get_np_dtype(dtype), copy=False), dtype)

    def clamp(self: Any, x: Any, low: Any, high: Any, nans: Any) -> Any:
        larger, smaller = (np.fmax, np.fmin) if nans == ir.PROPAGATE_NAN.NONE else (np.maximum, np.minimum)
        return binary(self, binary(self, x, low, larger), high, smaller)

    def fused(self: Any, x: Any, y: Any, z: Any) -> Any:
        wide = np.longdouble if z.data.dtype == np.float64 else np.float64
        return Handle((x.data.astype(wide) * y.data.astype(wide) + z.data.astype(wide)).astype(z.data.dtype), z.dtype)

    def high_half(self: Any, left: Any, right: Any) -> Any:
        size = left.data.itemsize
        x, y = (each.data.view(f"u{size}").astype(object if size == 8 else np.uint64) for each in (left, right))
        return Handle((x * y >> 8 * size).astype(f"u{size}").view(left.data.dtype), left.dtype.scalar)

    def histogram(self: Any, values: Any, bins: int, mask: Any) -> Any:
        is_counted = (values.data >= 0) & (values.data < bins) & (True if mask is None else mask.data)
        return Handle(np.bincount(values.data[is_counted].astype(np.int64), minlength=bins).astype(np.int32), tl.int32)

    Builder.binary_op = binary
    Builder.create_minnumf = lambda self, left, right: binary(self, left, right, np.fmin)
    Builder.create_maxnumf = lambda self, left, right: binary(self, left, right, np.fmax)
    Builder.create_clampf = clamp
    Builder.create_umulhi = high_half
    Builder.create_histogram = histogram
    if not hasattr(interpreter._interpreter, "fma_fp32"):  # 3.9 has the processor's own
        Builder.create_fma = fused


def _correct_reductions() -> None:
    """NumPy would round a narrow sum after each addition in turn, and stop at 256 ones; a GPU adds as a tree.

    Triton also runs an element at a time the reductions that it does not know, such as the XOR by which `tl.sort`,
    `tl.topk` and `tl.flip` exchange.
    """
    reduce, standard = interpreter.ReduceOps.apply_impl, tl.standard
    ufuncs = {
        standard._sum_combine: np.add,
        standard._xor_combine: np.bitwise_xor,
        standard._or_combine: np.bitwise_or,
        standard._elementwise_max: np.fmax,
        standard._elementwise_min: np.fmin,
    }

    def widened(tensor: Any) -> Any:
        return (
            tensor.handle.data.astype(np.float32) if tensor.dtype in (tl.float16, tl.bfloat16) else tensor.handle.data
        )

    def reduce_whole(self: Any, tensors: Any) -> Any:
        if self.combine_fn not in ufuncs:
            return reduce(self, tensors)
        data = ufuncs[self.combine_fn].reduce(widened(tensors[0]), self.axis, keepdims=self.keep_dims)
        return self.to_tensor(np.asarray(data).astype(tensors[0].handle.data.dtype), tensors[0].dtype)

    interpreter.ReduceOps.apply_impl = reduce_whole
    interpreter.ScanOps.cumsum = lambda self, x: [self.to_tensor(np.cumsum(widened(x), self.axis), x.dtype)]


def _correct_atomics() -> None:
    """The native atomics take every array for contiguous, which a split or a broadcast is not, and lack bf16."""
    native = interpreter._interpreter
    modify, swap = native.atomic_rmw, native.atomic_cas

    def add_bfloat16(pointers: Any, values: Any, mask: Any) -> Any:
        before = np.zeros_like(values)
        for index in zip(*np.nonzero(mask), strict=True):
            one = tuple(slice(at, at + 1) for at in index)
            before[one] = native.load(pointers[one], mask[one], before[one], BFLOAT16)
            native.store(pointers[one], before[one] + values[one], mask[one])
        return before

    def modify_any(op: Any, pointers: Any, values: Any, mask: Any, order: Any) -> Any:
        pointers, values, mask = map(np.ascontiguousarray, np.broadcast_arrays(pointers, values, mask.astype(bool)))
        if values.dtype == BFLOAT16 and op == native.RMW_OP.FADD:
            return add_bfloat16(pointers, values, mask)
        if op == native.RMW_OP.XCHG:
            return modify(op, pointers, values.view(f"u{values.itemsize}"), mask, order).view(values.dtype)
        return modify(op, pointers, values, mask, order)

    def swap_any(pointers: Any, expected: Any, values: Any, order: Any) -> Any:
        pointers, expected, values = map(np.ascontiguousarray, np.broadcast_arrays(pointers, expected, values))
        bits = f"u{values.itemsize}"
        return swap(pointers, expected.view(bits).copy(), values.view(bits), order).view(values.dtype)

    native.atomic_rmw, native.atomic_cas = modify_any, swap_any
