"""Layouts that are linear over GF(2).

Each bit of a position has a *basis*: the coordinates of the element at the position with only that bit set.
Any other position holds the XOR of the bases of its bits. With lane bases (0, 1), (0, 2), (1, 0), lane
5 = 0b101 holds (0, 1) ^ (1, 0) = (1, 1). A basis of zeros changes nothing, so its bit makes copies.
"""

from collections.abc import Iterable, Sequence
from math import prod

import numpy as np
from numpy.typing import NDArray

Ints = tuple[int, ...]
Matrix = tuple[Ints, ...]
Table = NDArray[np.int32]
Bases = dict[str, list[list[int]]]
"""For each axis, fastest first, the basis of each bit, lowest first."""


def is_power_of_two(number: int) -> bool:
    return number > 0 and number & (number - 1) == 0


def log2(power_of_two: int) -> int:
    return power_of_two.bit_length() - 1


def flat_index(coordinates: Sequence[int], shape: Ints) -> int:
    """The row-major index of an element."""
    index = 0
    for coordinate, size in zip(coordinates, shape, strict=True):
        index = index * size + coordinate
    return index


def extent_of(bases: Iterable[Sequence[int]], rank: int) -> Ints:
    """The smallest shape that holds everything the bases reach."""
    rows = [[0] * rank, *bases]
    return tuple(1 << max(column).bit_length() for column in zip(*rows, strict=True))


def order_of(bases: Iterable[Sequence[int]], rank: int) -> Ints:
    """The dimensions in the order that the bases first step along them, then the rest from the last."""
    stepped = [dim for basis in bases for dim, step in enumerate(basis) if step]
    return tuple(dict.fromkeys([*stepped, *reversed(range(rank))]))


def count_independent(vectors: Iterable[int]) -> int:
    """The rank of some bit vectors, by Gaussian elimination."""
    pivots: list[int] = []
    for vector in vectors:
        for pivot in pivots:
            vector = min(vector, vector ^ pivot)
        if vector:
            pivots.append(vector)
    return len(pivots)


def span(vectors: Sequence[int]) -> Table:
    """Entry i is the XOR of the vectors picked by the bits of i."""
    entries = np.zeros(1 << len(vectors), np.int32)
    for bit, vector in enumerate(vectors):
        known = 1 << bit
        np.bitwise_xor(entries[:known], vector, out=entries[known : 2 * known])
    return entries


def table_from_bases(bases: Bases, shape: Ints) -> Table:
    vectors = [flat_index(basis, shape) for axis in bases.values() for basis in axis]
    sizes = [1 << len(axis) for axis in reversed(bases.values())]
    return span(vectors).reshape(sizes)


def bases_from_table(table: Table, axes: Sequence[str], shape: Ints) -> Bases | None:
    """The bases that give this table, or None if there are none."""
    if not is_power_of_two(table.size) or not is_power_of_two(prod(shape)) or table.min() < 0:
        return None

    bases: Bases = {}
    stride = 1
    for axis, size in zip(reversed(axes), reversed(table.shape), strict=True):
        elements = [table.flat[stride << bit] for bit in range(log2(size))]
        bases[axis] = [[int(coordinate) for coordinate in np.unravel_index(element, shape)] for element in elements]
        stride *= size

    return bases if np.array_equal(table_from_bases(bases, shape), table) else None


class Tile:
    """Bases under construction. Each step places new bits just beyond what the tile covers so far."""

    def __init__(self, rank: int, axes: Sequence[str]) -> None:
        self.extent = [1] * rank
        self.bases: Bases = {axis: [] for axis in reversed(axes)}

    def spread(self, axis: str, dim: int, count: int) -> None:
        """Lay `count` of the tile side by side along `dim`, told apart by new bits of `axis`."""
        for _ in range(log2(count)):
            basis = [0] * len(self.extent)
            basis[dim] = self.extent[dim]
            self.bases[axis].append(basis)
            self.extent[dim] *= 2

    def spread_each(self, axis: str, counts: Sequence[int], order: Iterable[int]) -> None:
        for dim in order:
            self.spread(axis, dim, counts[dim])

    def copy(self, axis: str, count: int) -> None:
        """Make `count` positions along `axis` hold the same elements."""
        self.bases[axis] += [[0] * len(self.extent) for _ in range(log2(count))]

    def arrange(self, **steps: Sequence[Sequence[int]]) -> None:
        """Add bits whose bases are given in units of whole tiles."""
        for axis, rows in steps.items():
            self.bases[axis] += [[step * size for step, size in zip(row, self.extent, strict=True)] for row in rows]

        tiles = extent_of((row for rows in steps.values() for row in rows), len(self.extent))
        self.extent = [count * size for count, size in zip(tiles, self.extent, strict=True)]

    def grow(self, axis: str, shape: Sequence[int], order: Iterable[int]) -> None:
        """Repeat the tile along `axis` until it covers `shape`."""
        for dim in order:
            self.spread(axis, dim, max(1, shape[dim] // self.extent[dim]))

    def clip(self, shape: Sequence[int]) -> None:
        """Wrap whatever lies outside `shape` back onto it, which makes copies."""
        for axis, rows in self.bases.items():
            self.bases[axis] = [[step % size for step, size in zip(row, shape, strict=True)] for row in rows]
        self.extent = [min(pair) for pair in zip(self.extent, shape, strict=True)]

    def fit(self, axis: str, shape: Ints, order: Iterable[int], cluster: Matrix) -> Bases:
        """Cover one block's share of `shape` by repeating along `axis`, then lay out the cluster's blocks."""
        share = block_share(shape, cluster)
        self.grow(axis, share, order)
        self.clip(share)

        if cluster:
            self.arrange(block=cluster)
            self.clip(shape)
        return self.bases


def block_share(shape: Ints, cluster: Matrix) -> Ints:
    """The shape of the part that one block of a cluster holds."""
    parts = extent_of(cluster, len(shape))
    return tuple(max(1, size // count) for size, count in zip(shape, parts, strict=True))
