"""The way out of the mistakes that people make who come to Triton from NumPy. Triton's own words seldom give one."""

import re

import triton.language as tl
from triton.language.extra import libdevice

from workbench.errors import suggestion

NO_ARRAY = (
    "An argument is a pointer, not an array. Use tl.load(x_ptr + offsets) and tl.store(y_ptr + offsets, values), "
    "and pass a length as an argument of its own."
)
NO_NUMPY = "NumPy and math do not work on a kernel's values. Use tl, as in tl.arange, tl.exp and tl.float16."
ROUND_UP = "Pass a BLOCK: tl.constexpr that is rounded up to a power of two, and mask with offsets < n."

MISLEADING = re.compile(
    r"Did you forget to add @triton\.jit|no attribute '(?:to_tensor|is_ptr|type|scalar)'|must be real number|no len\(\)"
)
"""Errors from deep inside Triton, which say only that some Python got hold of a tensor."""

PLAIN_GLOBAL = re.compile(r"Cannot access global variable (\w+)")
MISSING = re.compile(r"(?:module 'triton\.language'|'tensor' object) has no attribute '([a-z]\w*)'")
IN_PLACE_OF = {"astype": "Use x.to(tl.float16).", "mean": "Use tl.sum(x) / n."}

ADVICE = {
    r"arange's arguments must be|arange's range must be|Shape element \d must": ROUND_UP,
    r"invalid operands of type pointer": (
        "Only an integer can be added to a pointer. Use tl.load for its values, and // to divide an offset."
    ),
    r"Boolean value of Tensor": "All the elements take one branch. Pass the condition as a mask, or use tl.where.",
    r"__setitem__ is not supported": "Write to memory with tl.store, and change some elements with tl.where.",
    r"unsupported tensor index": (
        "Elements are spread over threads, so only : and None can index. Pick with tl.where, or load just those."
    ),
    r"for \*\*|__pow__": "Write x * x, or use libdevice.pow.",
    r"MatMult": "Use tl.dot.",
    r"Expected dtype \['fp32', 'fp64'\]": "Convert first, with .to(tl.float32).",
    r"^sum is not defined": "Use tl.sum.",
    r"Mask argument cannot be block type": "Add the offsets to the pointer, so that there is one for each element.",
    r"^AssertionError\(\)$": "In Gluon, see that each layout is for this target: AMD's warps have 64 lanes.",
}


def with_advice(reason: str, code: str) -> str:
    """Triton's reason for refusing the expression `code`, and what to do about it where that is known."""
    if plain := PLAIN_GLOBAL.match(reason):
        return (
            f"{plain[1]} is a plain Python global, which a kernel cannot read. "
            "Put @triton.jit above a function, and wrap a value in tl.constexpr(...)."
        )
    if MISLEADING.search(reason) and re.search(r"(?<![\w.])(?:np|numpy|jnp|math)\.", code):
        return NO_NUMPY
    if MISLEADING.search(reason) and re.search(r"\w\[\w|\blen\(", code):
        return NO_ARRAY

    missing = MISSING.search(reason)
    known = (advice for pattern, advice in ADVICE.items() if re.search(pattern, reason))
    advice = _in_place_of(missing[1]) if missing else next(known, "")
    return f"{re.sub(r' at 0x[0-9a-f]+', '', reason).rstrip('.')}. {advice}" if advice else reason


def _in_place_of(name: str) -> str:
    if hasattr(libdevice, name):
        return f"Use libdevice.{name}, after: from triton.language.extra import libdevice"
    return IN_PLACE_OF.get(name) or suggestion(name, dir(tl)).strip()
