"""NVIDIA's libdevice for Triton's interpreter, which has none of it.

Triton's own wrappers still check and broadcast the operands and name the result's type. Floats are computed in
float64 and rounded once, so the `fast_` forms get the exact value, which a GPU only comes near.
"""

import inspect
import math
import re
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np
import triton.language as tl
from triton.language.extra import libdevice
from triton.language.extra.cuda import libdevice as cuda_libdevice
from triton.runtime import interpreter

from workbench.errors import RunError

Function = Callable[..., Any]


def _each(function: Function, outside: Function = lambda *operands: math.nan) -> Function:
    """A function of Python's over arrays. Where it raises for an operand outside its domain, `outside` answers."""

    def total(*operands: float) -> Any:
        try:
            return function(*operands)
        except (ValueError, OverflowError):
            return outside(*operands)

    return np.vectorize(total, otypes=[np.float64])


def _of_bits(function: Callable[[int, int], int]) -> Function:
    """A function of an integer's bits, read as unsigned, and of their count."""
    return lambda x: np.vectorize(function, otypes=[np.uint64])(x.view(f"u{x.itemsize}").astype(object), 8 * x.itemsize)


def _round_half_away(x: Any) -> Any:
    whole = np.trunc(x)
    return whole + np.copysign(np.abs(x - whole) >= 0.5, x)


def _sinpi(x: Any) -> Any:
    return np.where(x == np.rint(x), 0 * x, np.sin(np.pi * np.fmod(x, 2)))


def _cospi(x: Any) -> Any:
    return np.where(np.abs(np.fmod(x, 1)) == 0.5, 0, np.cos(np.pi * np.fmod(x, 2)))


_erfc = _each(math.erfc)
_quantile = _each(NormalDist().inv_cdf, lambda p: {0: -math.inf, 1: math.inf}.get(p, math.nan))


def _erfinv(x: Any) -> Any:
    """Near zero, `1 - x` would lose the digits of x, and the series needs only two terms."""
    near_zero = math.sqrt(math.pi) / 2 * x * (1 + math.pi / 12 * x * x)
    return np.where(np.abs(x) < 1e-4, near_zero, np.copysign(_quantile((1 - np.abs(x)) / 2) / math.sqrt(2), x))


SAME_IN_NUMPY = """abs acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh exp exp2 expm1 floor fmod
hypot isinf isnan ldexp log log10 log1p log2 pow rint signbit sin sinh sqrt tan tanh trunc"""
FUNCTIONS: dict[str, Function] = {name: getattr(np, name) for name in SAME_IN_NUMPY.split()} | {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "divide": np.divide,
    "rcp": np.reciprocal,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "rcbrt": lambda x: 1 / np.cbrt(x),
    "rhypot": lambda x, y: 1 / np.hypot(x, y),
    "exp10": lambda x: 10.0**x,
    "scalbn": np.ldexp,
    "fma": lambda x, y, z: x.astype(np.longdouble) * y + z,
    "fdim": lambda x, y: np.where(x <= y, 0, x - y),
    "remainder": _each(math.remainder),
    "saturatef": lambda x: np.fmin(np.fmax(x, 0), 1),
    "nearbyint": np.rint,
    "llrint": np.rint,
    "round": _round_half_away,
    "llround": _round_half_away,
    "finitef": np.isfinite,
    "isfinited": np.isfinite,
    "sinpi": _sinpi,
    "cospi": _cospi,
    "erf": _each(math.erf),
    "erfc": _erfc,
    "erfinv": _erfinv,
    "erfcinv": lambda x: -_quantile(x / 2) / math.sqrt(2),
    "normcdf": lambda x: _erfc(-x / math.sqrt(2)) / 2,
    "normcdfinv": _quantile,
    "lgamma": _each(math.lgamma, lambda x: math.inf),
    "tgamma": _each(math.gamma, lambda x: math.copysign(math.inf, x) if x > -1 else math.nan),
    "popc": _of_bits(lambda x, width: x.bit_count()),
    "clz": _of_bits(lambda x, width: width - x.bit_length()),
    "ffs": _of_bits(lambda x, width: (x & -x).bit_length()),
    "brev": _of_bits(lambda x, width: int(f"{x:0{width}b}"[::-1], 2)),
    "mulhi": lambda x, y: x.astype(object) * y.astype(object) >> 8 * x.itemsize,
}
ROUNDINGS = {"rn": np.rint, "rz": np.trunc, "rd": np.floor, "ru": np.ceil}
TO_INTEGER = re.compile(r"(?:float|double)2(?:u?int|u?ll)_(r.)")
TO_FLOAT = re.compile(r"\w+2(?:float|double)_rn")


def provide_libdevice() -> None:
    """`tl.extra.libdevice` has only stubs, which the compiler swaps for those of its target."""
    for name, wrapper in list(vars(cuda_libdevice).items()):
        if inspect.isfunction(wrapper) and tl.core.is_builtin(wrapper):
            for module in (libdevice, cuda_libdevice):
                setattr(module, name, _interpreted(name, wrapper))


def _interpreted(name: str, wrapper: Function) -> Function:
    def compute(library: str, path: str, symbol: str, operands: list[Any], result: Any, is_pure: bool) -> Any:
        dtype = interpreter._get_np_dtype(result)
        values = _evaluate(name, [operand.data for operand in operands], dtype)
        return interpreter.TensorHandle(values.astype(dtype), result.scalar)

    def call(*operands: Any, **options: Any) -> Any:
        interpreter.interpreter_builder.create_extern_elementwise = compute
        try:
            return wrapper(*operands, **options, _semantic=interpreter.interpreter_semantic)
        finally:
            del interpreter.interpreter_builder.create_extern_elementwise

    call.__name__ = name
    return call


def _evaluate(name: str, operands: list[Any], dtype: np.dtype[Any]) -> Any:
    if "_as_" in name:
        return operands[0].view(dtype)
    if name == "nextafter":
        return np.nextafter(*operands)
    if TO_FLOAT.fullmatch(name):
        return operands[0]
    if rounding := TO_INTEGER.fullmatch(name):
        return ROUNDINGS[rounding[1]](np.nan_to_num(operands[0].astype(np.longdouble))).clip(
            np.iinfo(dtype).min, np.iinfo(dtype).max
        )

    exact = name[len("fast_") : -1] if name.startswith("fast_") else name.removesuffix("_rn")
    if exact not in FUNCTIONS:
        raise RunError(f"calls libdevice.{name}, which the interpreter cannot compute. Running it needs a GPU.")
    return FUNCTIONS[exact](*(each.astype(np.float64) if each.dtype.kind == "f" else each for each in operands))
