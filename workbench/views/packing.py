"""Arrays of integers, made small for the trip to the browser. packing.js reads them."""

import math

import numpy as np
from numpy.typing import NDArray

from workbench.views.base import State

Integers = NDArray[np.integer]

MOST_WIDTHS = 64
BATCH = 64


def packed(array: Integers) -> State:
    """Two lists such that entry i of the flattened array is `high[i // len(low)] ^ low[i % len(low)]`, or their sum.

    A linear layout is such an XOR and a strided one such a sum, so each list is about the square root of the table in
    length: 32 kB in place of 64 MB at 4096 × 4096. Any other array goes whole, as `high`.
    """
    entries = array.ravel().astype(np.int32, copy=False)  # so that a sum wraps as it does in the browser
    for width in _widths(entries.size):
        rows = entries.reshape(-1, width)
        for combine, undo in [(np.bitwise_xor, np.bitwise_xor), (np.add, np.subtract)]:
            high, low = rows[:, 0], undo(rows[0], entries[0])
            if all(np.array_equal(rows[some], combine.outer(high[some], low)) for some in _in_batches(len(rows))):
                return {"high": _bytes(high), "low": _bytes(low), "isSum": combine is np.add}

    return {"high": _bytes(entries), "low": _bytes(np.zeros(1, dtype=int)), "isSum": False}


def _widths(size: int) -> list[int]:
    """The lengths of row that would save the most, the best first."""
    numbers = np.arange(2, math.isqrt(size) + 1)
    divisors = numbers[size % numbers == 0].tolist()[::-1]
    return [width for divisor in divisors for width in dict.fromkeys([size // divisor, divisor])][:MOST_WIDTHS]


def _in_batches(rows: int) -> list[slice]:
    """A wrong width nearly always shows in a few rows from all over, at a small part of the cost."""
    return [slice(1, None, rows // 4 + 1), *(slice(start, start + BATCH) for start in range(0, rows, BATCH))]


def _bytes(entries: Integers) -> bytes:
    return entries.astype("<i4").tobytes()
