"""The order that every top-k kernel ranks by, and the arrays that they all fill.

Floats compare awkwardly: a NaN is neither above nor below anything, and -0 equals +0. So the kernels compare keys,
integers that rise as the elements do, in the total order of IEEE 754 that `jax.lax.top_k` follows on the CPU:

    -NaN < -inf < ... < -0 < +0 < ... < +inf < +NaN

Of two equal elements the one at the lower index ranks higher.
"""

import operator
from typing import Any, Generic

import triton
import triton.language as tl

from workbench.errors import WorkbenchError
from workbench.kernels.rows import AnyArray, rows_of
from workbench.runtime.outputs import Output

DTYPES = ("float32", "float16", "bfloat16", "int32", "int16", "int8")
"""A key and an index must fit in 64 bits together."""
LARGEST_K = 1024


@triton.constexpr_function
def bits_type(dtype: tl.dtype) -> tl.dtype:
    return {8: tl.int8, 16: tl.int16, 32: tl.int32}[dtype.primitive_bitwidth]


@triton.jit
def flip_negatives(bits: tl.tensor, dtype: tl.constexpr) -> tl.tensor:
    """Turns an element's bits into its key, and a key back into the bits.

    A float is a sign and a magnitude, so as integers the negative ones run backwards until the magnitude is inverted.
    """
    if dtype == tl.float32:
        bits ^= (bits >> 31) & 0x7FFFFFFF
    elif dtype.is_floating():
        bits ^= (bits.to(tl.uint32) >> 17).to(tl.int32)  # widening from 16 bits left copies of the sign at the top
    return bits


@triton.jit
def load_keys(row_ptr: tl.tensor, col: tl.tensor, cols: tl.tensor) -> tl.tensor:
    """The keys at `col`. Past the row's end they are the lowest that there is, and so lose even a tie."""
    dtype: tl.constexpr = row_ptr.dtype.element_ty
    lowest: tl.constexpr = -1 if dtype.is_floating() else -(1 << (dtype.primitive_bitwidth - 1))
    bits = tl.load(row_ptr.to(tl.pointer_type(bits_type(dtype))) + col, mask=col < cols, other=lowest)
    return flip_negatives(bits.to(tl.int32), dtype)


@triton.jit
def store_keys(pointers: tl.tensor, keys: tl.tensor, mask: tl.tensor) -> None:
    """Store the elements that `keys` stand for."""
    dtype: tl.constexpr = pointers.dtype.element_ty
    tl.store(pointers, flip_negatives(keys, dtype).to(bits_type(dtype)).to(dtype, bitcast=True), mask=mask)


@triton.jit
def load_entries(row_ptr: tl.tensor, col: tl.tensor, cols: tl.tensor) -> tl.tensor:
    """Each key with its inverted index below it, in 64 bits. No two are equal, and the larger ranks higher."""
    return (load_keys(row_ptr, col, cols).to(tl.int64) << 32) | (~col).to(tl.uint32).to(tl.int64)


@triton.jit
def store_entries(
    values_ptr: tl.tensor, indices_ptr: tl.tensor, offsets: tl.tensor, entries: tl.tensor, mask: tl.tensor
) -> None:
    store_keys(values_ptr + offsets, (entries >> 32).to(tl.int32), mask)
    tl.store(indices_ptr + offsets, ~entries.to(tl.int32), mask=mask)


class Ranking(Generic[AnyArray]):
    """One call's checked arguments, and its two results waiting to be filled."""

    def __init__(self, x: AnyArray, k: Any) -> None:
        self.rows = rows_of(x, "Top-k", DTYPES)
        self.k = _checked_k(k, self.rows.length)
        self.is_empty = self.rows.is_empty or self.k == 0

        shape = (*self.rows.array.shape[:-1], self.k)
        self._values, self._indices = Output("values", x, shape), Output("indices", x, shape, "int32")
        self.outputs = self._values.argument, self._indices.argument

    @property
    def slots(self) -> int:
        """How many a kernel selects, since a tensor's length is a power of two. It stores only the first k."""
        return max(2, int(triton.next_power_of_2(self.k)))

    def result(self) -> tuple[AnyArray, AnyArray]:
        return self._values.result(), self._indices.result()


def _checked_k(k: Any, length: int) -> int:
    try:
        count = operator.index(k)
    except TypeError:
        raise WorkbenchError(f"k must be an integer, and is {k!r}.") from None

    if not 0 <= count <= length:
        raise WorkbenchError(f"k must be from 0 to the length of a row, which is {length:,}, and is {count:,}.")
    if count > LARGEST_K:
        raise WorkbenchError(f"k can be at most {LARGEST_K:,}, and is {count:,}. For more, sort the rows.")
    return count
