"""Checks each access that an interpreted kernel makes.

The kernel never sees a real address. Each argument gets a made-up one, far from all others, so however far a
pointer strays its high bits still say which argument it came from, and it cannot land in a neighbour.
"""

from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from workbench.errors import RunError
from workbench.runtime.arrays import Array
from workbench.runtime.memory import ALIGNMENT, read_only_complaint

ZONE_BITS = 52
MIDDLE = 1 << (ZONE_BITS - 1)

Offsets = NDArray[np.int64]


class Bounds:
    def __init__(self) -> None:
        self._arrays: dict[int, Array] = {}
        self._gaps: dict[int, NDArray[np.bool_] | None] = {}

    def admit(self, array: Array) -> Array:
        """The array at its made-up address, in the middle of a zone of its own."""
        zone = len(self._arrays) + 1
        self._arrays[zone] = array
        self._gaps[zone] = _gaps_of(array)
        return replace(array, address=self._origin(zone))

    def __call__(
        self, addresses: NDArray[np.uint64], mask: NDArray[np.bool_], size: int, writes: bool
    ) -> NDArray[np.uint64]:
        """The real addresses of an access of `size` bytes an element, once all that `mask` lets through are good."""
        made_up = np.asarray(addresses).astype(np.int64)
        zones = made_up >> ZONE_BITS
        real = np.zeros_like(made_up)

        remaining = mask
        while remaining.any():
            zone = int(zones[remaining][0])
            if zone not in self._arrays:
                raise RunError(f"{'stores' if writes else 'loads'} through a pointer that comes from no argument.")
            chosen = remaining & (zones == zone)
            offsets = made_up[chosen] - self._origin(zone)
            self._check(zone, offsets, size, writes)
            real[chosen] = offsets + self._arrays[zone].address
            remaining = remaining & ~chosen
        return real.view(np.uint64)

    def _origin(self, zone: int) -> int:
        return (zone << ZONE_BITS) + MIDDLE + self._arrays[zone].address % ALIGNMENT

    def _check(self, zone: int, offsets: Offsets, size: int, writes: bool) -> None:
        array, gaps = self._arrays[zone], self._gaps[zone]
        if writes and not array.writable:
            raise RunError(read_only_complaint(array))

        span = array.span
        outside = (offsets < span.start) | (offsets + size > span.stop)
        if outside.any():
            elements = np.prod(array.shape, dtype=int)
            fault = f"out of bounds: {array.name} has {elements:,} elements, in shape {array.shape}"
            raise _stray(array, offsets[outside], writes, f"{fault}. Check the mask and the offsets.")

        if gaps is not None and (between := gaps[offsets - span.start] | gaps[offsets - span.start + size - 1]).any():
            strides = tuple(stride // array.itemsize for stride in array.strides)
            fault = f"out of bounds: {array.name} is a view of shape {array.shape} whose strides {strides} skip it"
            raise _stray(array, offsets[between], writes, f"{fault}. Use those strides, or pass a contiguous copy.")

        if (misaligned := (offsets + array.address) % size != 0).any():
            raise _stray(array, offsets[misaligned], writes, f"not aligned to {size} bytes, which faults on a GPU.")


def _stray(array: Array, offsets: Offsets, writes: bool, fault: str) -> RunError:
    others = f" (and {len(offsets) - 1:,} more)" if len(offsets) > 1 else ""
    verb = "stores to" if writes else "loads"
    return RunError(f"{verb} {array.name}[{offsets[0] // array.itemsize}]{others}, which is {fault}")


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
