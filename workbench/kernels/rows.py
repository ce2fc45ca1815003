"""An array as the kernels that work along its last axis see it: a dense matrix of rows."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, TypeVar

from workbench.errors import WorkbenchError
from workbench.runtime.arrays import Array
from workbench.runtime.outputs import dense_input

AnyArray = TypeVar("AnyArray")

VECTOR_BYTES = 16
"""The most that a thread can load or store with one instruction."""
LONGEST_ROW = 2**31 - 2**20
"""A column's number must fit in 32 bits, even in the part of a tile that hangs over the row's end."""


@dataclass(frozen=True)
class Rows:
    array: Array

    @property
    def count(self) -> int:
        return math.prod(self.array.shape[:-1])

    @property
    def length(self) -> int:
        return self.array.shape[-1]

    @property
    def is_empty(self) -> bool:
        return 0 in self.array.shape

    @property
    def vector(self) -> int:
        """The elements in the widest access that never straddles two rows.

        Triton notes only whether an integer is a multiple of 16. A kernel tells it of a smaller factor by writing
        `cols // VECTOR * VECTOR`, which changes no value.
        """
        return math.gcd(self.length, self.widest_vector)

    @property
    def widest_vector(self) -> int:
        return VECTOR_BYTES // self.array.itemsize

    @property
    def is_ragged(self) -> bool:
        """Whether some rows start in the middle of a 16-byte vector."""
        return self.vector < self.widest_vector


def rows_of(x: Any, operation: str, dtypes: Collection[str]) -> Rows:
    """The rows of `x`, which must hold one of `dtypes`."""
    array = dense_input("x", x)
    check_rows(operation, array.shape, array.dtype, dtypes)
    return Rows(array)


def check_rows(operation: str, shape: tuple[int, ...], dtype: str, dtypes: Collection[str]) -> None:
    if dtype not in dtypes:
        raise WorkbenchError(
            f"{operation} takes {', '.join(dtypes)}, and x holds {dtype}. Convert it first, to float32 say."
        )
    if not shape:
        raise WorkbenchError(f"{operation} works along the last axis, and x has none. Reshape it to (1,).")
    if shape[-1] > LONGEST_ROW:
        raise WorkbenchError(
            f"{operation} takes rows of up to {LONGEST_ROW:,} elements, and x has {shape[-1]:,}. Split them."
        )


def check_knobs(num_warps: int | None, BLOCK: int = 1) -> None:
    """The interpreter ignores warps, so without this a wrong count would fail only on a GPU."""
    if num_warps not in (None, 1, 2, 4, 8, 16, 32):
        raise WorkbenchError(f"num_warps must be 1, 2, 4, 8, 16 or 32, and is {num_warps!r}.")
    if not isinstance(BLOCK, int) or BLOCK not in (2**power for power in range(17)):
        raise WorkbenchError(f"BLOCK must be a power of two, up to 65,536, and is {BLOCK!r}.")
