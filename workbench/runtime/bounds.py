"""Checks each access that an interpreted kernel makes.

The kernel never sees a real address. Each argument gets a made-up one, far from all others, so however far a
pointer strays its high bits still say which argument it came from, and it cannot land in a neighbour.
"""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from workbench.errors import RunError
from workbench.runtime.arrays import Array
from workbench.runtime.memory import ALIGNMENT, read_only_complaint

ZONE_BITS = 52
MIDDLE = 1 << (ZONE_BITS - 1)

Addresses = NDArray[np.uint64]
Offsets = NDArray[np.int64]
Mask = NDArray[np.bool_]


class Fault(NamedTuple):
    """The elements of an access that a GPU should never be asked for, and what is wrong with them."""

    strays: Mask
    complaint: str


class Bounds:
    def __init__(self) -> None:
        self.arrays: list[Array] = []
        """Those admitted, at their real addresses."""
        self._spans: list[range] = []
        self._gaps: list[Mask | None] = []

    def admit(self, array: Array) -> Array:
        """The array at its made-up address, in the middle of a zone of its own."""
        self.arrays.append(array)
        self._spans.append(array.span)
        self._gaps.append(_gaps_of(array))
        return replace(array, address=self._origin(len(self.arrays) - 1))

    def __call__(self, addresses: Addresses, mask: Mask, size: int, writes: bool) -> Addresses:
        """The real addresses of an access of `size` bytes an element, once all that `mask` lets through are good."""
        real = np.zeros(mask.shape, np.int64)
        for index, offsets, chosen in self.parts(addresses, mask, writes):
            array = self.arrays[index]
            if writes and not array.writable and chosen.any():
                raise RunError(read_only_complaint(array))
            if fault := self.fault(index, offsets, chosen, size, writes):
                raise RunError(fault.complaint)
            np.add(offsets, array.address, out=real, where=chosen)
        return real.view(np.uint64)

    def parts(self, addresses: Addresses, mask: Mask, writes: bool) -> Iterator[tuple[int, Offsets, Mask]]:
        """For each array that an access reaches: its index, all byte offsets from it, and which of them are its own.

        An access that is wholly masked has one part too, if its first pointer comes from an argument.
        """
        made_up = np.asarray(addresses).astype(np.int64)
        indices = (made_up >> ZONE_BITS) - 1
        while True:
            first = mask.argmax()
            index = int(indices.flat[first])
            if not 0 <= index < len(self.arrays):
                if mask.flat[first]:
                    raise RunError(f"{'stores' if writes else 'loads'} through a pointer that comes from no argument.")
                return

            chosen = mask & (indices == index)
            yield index, made_up - self._origin(index), chosen
            mask = mask ^ chosen
            if not np.count_nonzero(mask):
                return

    def fault(self, index: int, offsets: Offsets, chosen: Mask, size: int, writes: bool) -> Fault | None:
        """What is wrong with one part of an access, if anything is."""
        array, span, gaps = self.arrays[index], self._spans[index], self._gaps[index]
        outside = chosen & ((offsets < span.start) | (offsets > span.stop - size))
        misaligned = chosen & ((offsets + array.address) & (size - 1) != 0)
        between = np.zeros_like(chosen)
        if gaps is not None and gaps.size:
            firsts = offsets - span.start
            between = chosen & (gaps.take(firsts, mode="clip") | gaps.take(firsts + size - 1, mode="clip"))

        strays = outside | between | misaligned
        if not np.count_nonzero(strays):
            return None

        if outside.any():
            fault = f"out of bounds: {array.name} has {math.prod(array.shape):,} elements, in shape {array.shape}"
            return Fault(strays, _stray(array, offsets[outside], writes, f"{fault}. Check the mask and the offsets."))
        if between.any():
            strides = tuple(stride // array.itemsize for stride in array.strides)
            fault = f"out of bounds: {array.name} is a view of shape {array.shape} whose strides {strides} skip it"
            advice = "Use those strides, or pass a contiguous copy."
            return Fault(strays, _stray(array, offsets[between], writes, f"{fault}. {advice}"))
        fault = f"not aligned to {size} bytes, which faults on a GPU."
        return Fault(strays, _stray(array, offsets[misaligned], writes, fault))

    def _origin(self, index: int) -> int:
        return ((index + 1) << ZONE_BITS) + MIDDLE + self.arrays[index].address % ALIGNMENT


def _stray(array: Array, offsets: Offsets, writes: bool, fault: str) -> str:
    others = f" (and {len(offsets) - 1:,} more)" if len(offsets) > 1 else ""
    verb = "stores to" if writes else "loads"
    return f"{verb} {array.name}[{offsets[0] // array.itemsize}]{others}, which is {fault}"


def _gaps_of(array: Array) -> NDArray[np.bool_] | None:
    """Which bytes of a strided view's span belong to none of its elements; None for a dense array."""
    reach = array.itemsize
    for stride, length in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if length > 1 and stride > reach:
            break
        reach += stride * (length - 1)
    else:
        return None

    gaps = np.ones(len(array.span), bool)
    if gaps.size:
        as_strided(gaps[-array.span.start :], (*array.shape, array.itemsize), (*array.strides, 1))[...] = False
    return gaps
