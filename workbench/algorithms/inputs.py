"""Checking what a learner passes in."""

import reprlib
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.errors import WorkbenchError
from workbench.layouts.encoding import require, require_powers_of_two


def read_row(x: Any, longest: int, dtype: type[np.inexact[Any]] = np.float64) -> NDArray[Any]:
    """A copy of one row of numbers, none of them NaN."""
    try:
        row = np.asarray(x)
    except (TypeError, ValueError, RuntimeError) as error:
        raise WorkbenchError(f"x must be a list of numbers or an array on the host. NumPy says: {error}") from None

    if not np.can_cast(row.dtype, dtype, "same_kind"):
        kind = "complex" if dtype is np.complex128 else "real"
        raise WorkbenchError(f"x must hold {kind} numbers, and is {reprlib.repr(x)}.")
    if row.ndim != 1:
        raise WorkbenchError(f"x must be one row, and has the shape {row.shape}. Pass a list, or a row such as x[0].")
    if not 2 <= len(row) <= longest:
        raise WorkbenchError(f"x must have from 2 to {longest:,} elements to be drawn, and has {len(row):,}.")

    row = row.astype(dtype)
    if np.isnan(row).any():
        raise WorkbenchError(f"x[{np.isnan(row).argmax()}] is NaN. Replace it with a number.")
    return row


def read_integer(name: str, value: Any, lowest: int, highest: int) -> int:
    is_whole = isinstance(value, Integral) and not isinstance(value, bool)
    require(is_whole and lowest <= value <= highest, name, value, f"be a whole number from {lowest} to {highest:,}")
    return int(value)


def read_power_of_two(name: str, value: Any, lowest: int, highest: int) -> int:
    number = read_integer(name, value, lowest, highest)
    require_powers_of_two(name, number)
    return number


def next_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()


def shuffled(length: int, seed: int) -> NDArray[np.int64]:
    """The numbers from 1 to `length`, in an order that no version of NumPy will change."""
    return np.random.RandomState(seed).permutation(length).astype(np.int64) + 1


def ranks_of(row: NDArray[Any]) -> NDArray[np.intp]:
    """Each element's place in falling order. Of equal elements the first wins, as in the kernels."""
    return np.argsort(np.argsort(-row, kind="stable"))
