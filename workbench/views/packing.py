"""Arrays of integers, made small for the trip to the browser. packing.js reads them."""

import numpy as np
from numpy.typing import NDArray

from workbench.views.base import State

Integers = NDArray[np.integer]


def packed(array: Integers) -> State:
    """Two lists such that entry i of the flattened array is `high[i // len(low)] ^ low[i % len(low)]`.

    For a linear layout each list is about the square root of the table in length: 32 kB in place of 64 MB at
    4096 × 4096. Any other array goes whole, as `high`.
    """
    entries = array.ravel()

    width = 1 << (entries.size.bit_length() // 2)
    if entries.size % width == 0:
        rows = entries.reshape(-1, width)
        high, low = rows[:, 0], rows[0] ^ entries[0]
        if np.array_equal(rows, np.bitwise_xor.outer(high, low)):
            return {"high": _bytes(high), "low": _bytes(low)}

    return {"high": _bytes(entries), "low": _bytes(np.zeros(1, dtype=int))}


def _bytes(entries: Integers) -> bytes:
    return entries.astype("<i4").tobytes()
