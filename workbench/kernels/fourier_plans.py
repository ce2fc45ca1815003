"""What an FFT settles before it launches: its checked input, its table of twiddle factors and its tile."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError
from workbench.runtime import cuda
from workbench.runtime.arrays import Array, as_argument
from workbench.runtime.outputs import dense_input

LONGEST = 16384
"""A row of this many complex64 fills half of a multiprocessor's registers."""
RADICES = (2, 4, 8, 16, 32)
WARPS = (1, 2, 4, 8, 16, 32)
WARP = 32


def signal(operation: str, name: str, value: Any, dtypes: tuple[str, ...]) -> Array:
    """A dense array of one of `dtypes`, with a last axis to work along."""
    array = dense_input(name, value, allow_complex=True)
    if array.dtype not in dtypes:
        raise WorkbenchError(f"{operation} takes {' or '.join(dtypes)}, and {name} holds {array.dtype}. Convert it.")
    if not array.shape:
        raise WorkbenchError(f"{operation} works along the last axis, and {name} has none. Reshape it to (1,).")
    return array


def rows_and_length(
    operation: str, shape: tuple[int, ...], shortest: int = 1, longest: int = LONGEST
) -> tuple[int, int]:
    length = shape[-1]
    if not shortest <= length <= longest or length & (length - 1):
        padded = max(shortest, 1 << (length - 1).bit_length())
        way_out = f"Pad them to {padded}, or use" if 0 < length < longest else "Use"
        raise WorkbenchError(
            f"{operation} takes rows whose length is a power of two from {shortest} to {longest}, and these have "
            f"{length}. {way_out} jax.numpy.fft."
        )
    return math.prod(shape[:-1]), length


def twiddle_table(length: int) -> Array:
    """Entry L + k is exp(-i pi k / L), for each power of two L < `length` and k < L, so that lanes read neighbours.

    A table is both faster and more exact than `tl.sin` and `tl.cos`. Each is the start of the longest.
    """
    return replace(_longest_table(), shape=(2 * length,))


@cache
def _longest_table() -> Array:
    turns = [np.arange(2**stage) / 2 ** (stage + 1) for stage in range(LONGEST.bit_length() - 1)]
    return constant("table", unit_roots(np.concatenate([[0], *turns])))


def unit_roots(turns: np.ndarray) -> np.ndarray:
    """exp(-2 pi i turns) as pairs of float32. The first rounding makes the zeros exact."""
    roots: np.ndarray = np.exp(-2j * np.pi * turns).round(15)
    return roots.astype(np.complex64).view(np.float32)


def constant(name: str, values: np.ndarray) -> Array:
    """An array for kernels to read. Where there is a GPU it moves there, for the life of the process."""
    array: Array = replace(as_argument(name, values), writable=False)
    if cuda.attached_gpu() is None:
        return array
    address = cuda.allocate(values.nbytes)
    cuda.copy(address, array.address, values.nbytes)
    return replace(array, address=address, on_gpu=True)


@dataclass(frozen=True)
class Tile:
    """What one program transforms: `rows` rows of `length` complex points, `radix` of a row to a thread."""

    length: int
    radix: int
    rows: int
    num_warps: int

    def count(self, rows: int) -> int:
        return -(-rows // self.rows)

    def settings(self, rows: int) -> dict[str, Any]:
        shape = {"N": self.length, "RADIX": self.radix, "ROWS": self.rows}
        return shape | {"RAGGED": rows % self.rows != 0, "num_warps": self.num_warps}


def tile_for(length: int, radix: int | None, num_warps: int | None, largest_radix: int = 32) -> Tile:
    """By default, the least radix that needs no extra pass, and four warps or as many as one row needs."""
    if radix is None:
        # With fewer than two passes a thread would own a whole row, and its neighbour's loads would be far away.
        stages = length.bit_length() - 1
        passes = max(2, math.ceil(stages / math.log2(largest_radix)))
        radix = 2 ** math.ceil(stages / passes)
    elif radix not in RADICES:
        raise WorkbenchError(f"radix must be one of {RADICES}, and is {radix!r}.")
    radix = min(radix, length)

    num_warps = checked_warps(num_warps, default=min(max(4, length // radix // WARP), WARPS[-1]))
    return Tile(length, radix, max(1, num_warps * WARP * radix // length), num_warps)


def checked_warps(num_warps: int | None, default: int) -> int:
    if num_warps not in (None, *WARPS):
        raise WorkbenchError(f"num_warps must be one of {WARPS}, and is {num_warps!r}.")
    return num_warps or default
