"""The layouts of Mosaic GPU's `FragmentedArray`, which always spans one warpgroup: 4 warps of 32 lanes.

A tiling turns each dimension that it cuts into two: which tile, and where in the tile. Tiling 64x16 by (64, 8)
gives (1, 2, 64, 8), and tiling that by (16, 8) gives (1, 2, 4, 1, 16, 8). A `TiledLayout` then hands some of
these dimensions to warps, some to lanes and one to the vector. The rest number the registers.
"""

import dataclasses
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np

from workbench.errors import WorkbenchError
from workbench.layouts.encoding import THREAD_AXES, Encoding, Level, about, require, require_own_shape
from workbench.layouts.limits import MAX_POSITIONS, MAX_RANK, check_limit
from workbench.layouts.linear import Ints, Matrix, Table
from workbench.layouts.wording import by, count, listing

WARPS, LANES = 4, 32
THREADS = WARPS * LANES


@dataclass(frozen=True)
class Replicated:
    """In place of a dimension: this many warps or lanes hold the same elements."""

    times: int

    def __post_init__(self) -> None:
        require(type(self.times) is int and self.times > 0, "times", self.times, "be a whole number of 1 or more")


@dataclass(frozen=True)
class Unreduced(Replicated):
    """In place of a dimension: this many warps or lanes each hold a partial result for the same elements."""


Dims = tuple[int | Replicated, ...]


@dataclass(frozen=True)
class Fragment(Encoding):
    @property
    def axes(self) -> tuple[str, ...]:
        return THREAD_AXES


@dataclass(frozen=True)
class Tiled(Fragment):
    kind = "tiled"

    tiling: Matrix = field(metadata=about("tiling", "The tiles, each cutting up the one before"))
    warp_dims: Dims = field(metadata=about("warp_dims", "The tiled dimensions that number the 4 warps, slowest first"))
    lane_dims: Dims = field(metadata=about("lane_dims", "The tiled dimensions that number the 32 lanes, slowest first"))
    vector_dim: int = field(metadata=about("vector_dim", "The tiled dimension inside a register", range(-1, -5, -1)))
    unreduced_operation: str | None = None

    def check(self) -> None:
        ranks = [len(tile) for tile in self.tiling]
        positive = bool(ranks) and all(min(tile, default=0) > 0 for tile in self.tiling)
        require(positive, "tiling", self.tiling, "hold at least one tile, with sizes of 1 or more")
        require(ranks == sorted(ranks, reverse=True), "tiling", self.tiling, "not rise in rank from tile to tile")
        check_limit(sum(ranks), MAX_RANK, "dimensions in a tiling")
        check_limit(prod(self.tile), MAX_POSITIONS, "elements in a tile")

        taken: set[int] = set()
        self._check_dims("vector_dim", (self.vector_dim,), taken)
        for name, dims, needed in [("warp_dims", self.warp_dims, WARPS), ("lane_dims", self.lane_dims, LANES)]:
            self._check_dims(name, dims, taken)
            sizes = self._sizes_of(dims)
            require(prod(sizes) == needed, name, dims, f"pick sizes that multiply to {needed}, not {list(sizes)}")

        unreduced = any(isinstance(dim, Unreduced) for dim in self.warp_dims + self.lane_dims)
        named = isinstance(self.unreduced_operation, str) if unreduced else self.unreduced_operation is None
        require(named, "unreduced_operation", self.unreduced_operation, "be a name just when a dimension is Unreduced")

    def _check_dims(self, name: str, dims: Any, taken: set[int]) -> None:
        require(isinstance(dims, tuple), name, dims, "be a tuple")
        check_limit(len(dims), MAX_RANK, f"entries in {name}")

        depth = sum(map(len, self.tiling))
        for dim in dims:
            if not isinstance(dim, Replicated):
                require(type(dim) is int and -depth <= dim < 0, name, dims, f"name dimensions from {-depth} to -1")
                require(dim not in taken, name, dims, f"not use dimension {dim} a second time")
                taken.add(dim)

    def _sizes_of(self, dims: Dims) -> Ints:
        tiled = self._tiled_shape(self.tile)
        return tuple(dim.times if isinstance(dim, Replicated) else tiled[dim] for dim in dims)

    def _tiled_shape(self, shape: Ints) -> Ints:
        if len(shape) < len(self.tile):
            raise WorkbenchError(f"The tile {by(self.tile)} needs a shape of rank {len(self.tile)}, not {by(shape)}.")

        for level, tile in enumerate(self.tiling, start=1):
            kept, cut = shape[: -len(tile)], shape[-len(tile) :]
            for size, part in zip(cut, tile, strict=True):
                if size % part:
                    raise WorkbenchError(
                        f"Level {level} of the tiling, {by(tile)}, does not divide "
                        f"{'the shape' if level == 1 else 'the tile before it,'} {by(cut)}: "
                        f"{size} is not a multiple of {part}."
                    )
            shape = (*kept, *(size // part for size, part in zip(cut, tile, strict=True)), *tile)
        return shape

    @property
    def text(self) -> str:
        unreduced = f", unreduced_operation={self.unreduced_operation!r}" if self.unreduced_operation else ""
        return (
            f"TiledLayout(tiling=Tiling(tiles={self.tiling}), warp_dims={self.warp_dims}, "
            f"lane_dims={self.lane_dims}, vector_dim={self.vector_dim}{unreduced})"
        )

    @property
    def tile(self) -> Ints:
        return self.tiling[0]

    def vector(self, shape: Ints) -> int:
        return self._sizes_of((self.vector_dim,))[0]

    def sizes(self, shape: Ints) -> Ints:
        copies = prod(dim.times for dim in self.warp_dims + self.lane_dims if isinstance(dim, Replicated))
        return 1, WARPS, LANES, prod(self._tiled_shape(shape)) * copies // THREADS

    def table(self, shape: Ints) -> Table:
        sizes = self._tiled_shape(shape)
        strides = tuple(prod(shape[dim + 1 :]) for dim in range(len(shape)))
        for tile in self.tiling:
            kept, cut = strides[: -len(tile)], strides[-len(tile) :]
            strides = (*kept, *(stride * part for stride, part in zip(cut, tile, strict=True)), *cut)

        registers = [dim for dim in range(-len(sizes), 0) if self._role(dim) == "register"]
        table = np.zeros(1, np.int32)
        for dim in reversed([*self.warp_dims, *self.lane_dims, *registers, self.vector_dim]):
            size, stride = (dim.times, 0) if isinstance(dim, Replicated) else (sizes[dim], strides[dim])
            table = np.add.outer(np.arange(size, dtype=np.int32) * stride, table).ravel()
        return table.reshape(1, WARPS, LANES, -1)

    def _role(self, dim: int) -> str:
        if dim in self.warp_dims:
            return "warp"
        if dim in self.lane_dims:
            return "lane"
        return "vector" if dim == self.vector_dim else "register"

    def levels(self, shape: Ints) -> tuple[Level, ...]:
        sizes = self._tiled_shape(shape)
        groups = [len(shape), *map(len, self.tiling)]
        start = -len(sizes)

        # Each group of tiled dimensions is one level, and lines up with the tensor's last dimensions.
        levels = []
        outer = shape
        for rank in groups:
            dims = range(start, start + rank)
            counts = (1,) * (len(shape) - rank) + tuple(sizes[dim] for dim in dims)
            roles = ("",) * (len(shape) - rank) + tuple(self._role(dim) if sizes[dim] > 1 else "" for dim in dims)
            extent = tuple(size // pieces for size, pieces in zip(outer, counts, strict=True))
            levels.append(Level(extent, counts, roles, _describe_level(outer, extent, counts, roles)))
            outer, start = extent, start + rank
        return tuple(levels)

    def describe(self, shape: Ints) -> list[str]:
        names = [name for name, known in NAMED.items() if known == self]
        sentences = [f"This is Mosaic GPU's {listing(names)}."] if names else []
        sentences += [f"Level {number}: {level.words}" for number, level in enumerate(self.levels(shape), start=1)]
        if self.unreduced_operation:
            sentences.append(
                f"An element's owners hold partial results, yet to be combined by {self.unreduced_operation}."
            )
        return sentences


def _describe_level(outer: Ints, extent: Ints, counts: Ints, roles: tuple[str, ...]) -> str:
    nouns = {"warp": "warps", "lane": "lanes", "register": "registers", "vector": "slots of a vector"}
    cuts = [f"dimension {dim} goes to {counts[dim]} {nouns[role]}" for dim, role in enumerate(roles) if role]
    if not cuts:
        return f"{by(outer)} is a single piece."

    pieces = "elements" if prod(extent) == 1 else f"pieces of {by(extent)}"
    return f"{by(outer)} is cut into {prod(counts)} {pieces}; {listing(cuts)}."


@dataclass(frozen=True)
class Untiled(Fragment):
    """A layout that is written with its shape."""

    shape: Ints

    def check(self) -> None:
        require(min(self.shape, default=1) > 0, "shape", self.shape, "hold only sizes of 1 or more")

    @property
    def tile(self) -> Ints:
        return self.shape or (1,)

    def reshaped(self, shape: Ints) -> Encoding:
        return dataclasses.replace(self, shape=shape)


@dataclass(frozen=True)
class Strided(Untiled):
    """The flattened array is dealt round the 128 threads, one vector at a time."""

    kind = "strided"
    has_own_shape = True

    vec_size: int = field(metadata=about("vec_size", "How many neighbouring elements make a vector", (1, 2, 4, 8, 16)))

    def check(self) -> None:
        super().check()
        require(self.vec_size > 0, "vec_size", self.vec_size, "be 1 or more")

    @property
    def text(self) -> str:
        return f"WGStridedFragLayout(shape={self.shape}, vec_size={self.vec_size})"

    def vector(self, shape: Ints) -> int:
        return self.vec_size

    def sizes(self, shape: Ints) -> Ints:
        require_own_shape(shape, self.tile)
        rule = f"have a multiple of {THREADS * self.vec_size} elements: {THREADS} threads times vec_size"
        require(prod(shape) % (THREADS * self.vec_size) == 0, "shape", shape, rule)
        return 1, WARPS, LANES, prod(shape) // THREADS

    def table(self, shape: Ints) -> Table:
        rounds = np.arange(prod(shape), dtype=np.int32).reshape(-1, THREADS, self.vec_size)
        return rounds.swapaxes(0, 1).reshape(self.sizes(shape))

    def describe(self, shape: Ints) -> list[str]:
        rounds = count(prod(shape) // (THREADS * self.vec_size), "round")
        return [
            f"vec_size: the array is flattened and cut into vectors of {self.vec_size}.",
            f"They are dealt to the {THREADS} threads in turn, in {rounds}, so a warp's accesses are contiguous.",
        ]


@dataclass(frozen=True)
class Splat(Untiled):
    """One value stands for every element, in every thread."""

    kind = "splat"

    shape: Ints = ()

    @property
    def text(self) -> str:
        return f"WGSplatFragLayout(shape={self.shape})"

    def sizes(self, shape: Ints) -> Ints:
        require_own_shape(shape, self.shape or shape)
        return 1, WARPS, LANES, prod(shape)

    def table(self, shape: Ints) -> Table:
        return np.broadcast_to(np.arange(prod(shape), dtype=np.int32), self.sizes(shape))

    def describe(self, shape: Ints) -> list[str]:
        return [
            "All the elements have one value, so every thread holds them all.",
            "The table lists each element for each thread, but a thread spends only one register on them.",
        ]


_QUAD = ((8, 8), (2,))
_QUAD_TRANSPOSED = ((8, 8), (2, 2), (2, 1))
_COLUMNS = Tiled(((8,), (2,)), (Replicated(4),), (Replicated(8), -2), -1)

NAMED = {
    "WGMMA_LAYOUT": Tiled(((64, 8), (16, 8), *_QUAD), (-7,), (-3, -2), -1),
    "WGMMA_ROW_LAYOUT": Tiled(((64,), (16,), (8,), (1,)), (-4,), (-2, Replicated(4)), -1),
    "WGMMA_COL_LAYOUT": _COLUMNS,
    "WGMMA_TRANSPOSED_LAYOUT": Tiled(((64, 8), (16, 8), *_QUAD_TRANSPOSED), (-10,), (-6, -3, -5), -2),
    "WGMMA_LAYOUT_ACC_32BIT": Tiled(((64, 8), (16, 8), *_QUAD, (1,)), (-8,), (-4, -3), -1),
    "WGMMA_LAYOUT_8BIT": Tiled(((64, 16), (16, 16), (8, 16), (4,)), (-7,), (-3, -2), -1),
    "WGMMA_LAYOUT_UPCAST_2X": Tiled(((64, 16), (16, 16), (8, 16), (8,), (4,)), (-8,), (-4, -2, -3), -1),
    "WGMMA_LAYOUT_UPCAST_4X": Tiled(((64, 32), (16, 32), (8, 32), (8,)), (-7,), (-3, -2), -1),
    "TCGEN05_LAYOUT": Tiled(((128, 8), (32, 8), *_QUAD), (-7,), (-3, -2), -1),
    "TCGEN05_ROW_LAYOUT": Tiled(((128,), (32,), (8,), (1,)), (-4,), (-2, Replicated(4)), -1),
    "TCGEN05_COL_LAYOUT": _COLUMNS,
    "TCGEN05_TRANSPOSED_LAYOUT": Tiled(((128, 8), (32, 8), *_QUAD_TRANSPOSED), (-10,), (-6, -3, -5), -2),
    "TMEM_NATIVE_LAYOUT": Tiled(((128, 2), (32, 2)), (-4,), (-2,), -1),
    "TMA_INDICES_LAYOUT": Tiled(((16,), (4,)), (-2,), (Replicated(32),), -1),
    "TMA_INDICES_4_LAYOUT": Tiled(((4,),), (Replicated(4),), (Replicated(32),), -1),
}
"""Mosaic's own constants."""
