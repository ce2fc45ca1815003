"""Triton's general layouts for tensors in registers: blocked, slice and linear."""

import operator
from abc import abstractmethod
from dataclasses import dataclass, field
from math import prod

from workbench.layouts.attribute import (
    CLUSTER,
    ORDER,
    POWERS,
    WARPS,
    Attribute,
    across_cluster,
    describe_cluster,
    require_bases,
    require_steps,
    require_triton_shape,
)
from workbench.layouts.encoding import (
    THREAD_AXES,
    about,
    require,
    require_order,
    require_own_shape,
    require_powers_of_two,
    require_rank,
    require_shape_rank,
)
from workbench.layouts.linear import Bases, Ints, Matrix, Table, Tile, extent_of, order_of, table_from_bases
from workbench.layouts.wording import by, count


@dataclass(frozen=True)
class Distributed(Attribute):
    """An encoding that deals a tensor out to the registers of threads."""

    @property
    def axes(self) -> tuple[str, ...]:
        return THREAD_AXES

    @abstractmethod
    def bases(self, shape: Ints) -> Bases: ...

    def sizes(self, shape: Ints) -> Ints:
        require_shape_rank(shape, self.rank)
        require_triton_shape(shape)
        bases = self.bases(shape)
        return tuple(1 << len(bases[axis]) for axis in self.axes)

    def table(self, shape: Ints) -> Table:
        return table_from_bases(self.bases(shape), shape)

    def vector(self, shape: Ints) -> int:
        """The longest run of registers that step through one dimension an element at a time."""
        registers = self.bases(shape)["register"]
        run = 1
        for basis in registers:
            if sum(registers[0]) != 1 or basis != [step * run for step in registers[0]]:
                break
            run *= 2
        return run


@dataclass(frozen=True)
class Blocked(Distributed):
    """Each thread holds a small block, a warp's threads lie side by side, and so do the warps."""

    kind = "blocked"

    size_per_thread: Ints = field(
        metadata=about("sizePerThread", "How many neighbouring elements a thread holds along each dimension", POWERS)
    )
    threads_per_warp: Ints = field(
        metadata=about("threadsPerWarp", "How many of a warp's lanes lie along each dimension", (*POWERS, 32, 64))
    )
    warps_per_cta: Ints = field(metadata=WARPS)
    order: Ints = field(metadata=ORDER)
    cga_layout: Matrix = field(default=(), metadata=CLUSTER)

    def check(self) -> None:
        require(self.rank > 0, "sizePerThread", self.size_per_thread, "have at least one entry")
        for name, counts in [
            ("sizePerThread", self.size_per_thread),
            ("threadsPerWarp", self.threads_per_warp),
            ("warpsPerCTA", self.warps_per_cta),
        ]:
            require_rank(name, counts, self.rank)
            require_powers_of_two(name, counts)

        lanes = prod(self.threads_per_warp)
        rule = f"multiply to a warp's 32 lanes (64 on AMD), not {lanes}"
        require(lanes in (32, 64), "threadsPerWarp", self.threads_per_warp, rule)

        require_rank("order", self.order, self.rank)
        require_order("order", self.order)
        require_steps(self.rank, CGALayout=self.cga_layout)

    @property
    def rank(self) -> int:
        return len(self.size_per_thread)

    @property
    def tile(self) -> Ints:
        factors = zip(self.size_per_thread, self.threads_per_warp, self.warps_per_cta, strict=True)
        return across_cluster([prod(counts) for counts in factors], self.cga_layout)

    def bases(self, shape: Ints) -> Bases:
        tile = Tile(self.rank, self.axes)
        tile.spread_each("register", self.size_per_thread, self.order)
        tile.spread_each("lane", self.threads_per_warp, self.order)
        tile.spread_each("warp", self.warps_per_cta, self.order)
        return without_spare_registers(tile.fit("register", shape, self.order, self.cga_layout))

    def describe(self, shape: Ints) -> list[str]:
        warp = [size * lanes for size, lanes in zip(self.size_per_thread, self.threads_per_warp, strict=True)]
        block = [size * warps for size, warps in zip(warp, self.warps_per_cta, strict=True)]
        sentences = [
            f"sizePerThread: a thread takes a patch of {by(self.size_per_thread)}.",
            f"threadsPerWarp: a warp lays its lanes' patches out as {by(self.threads_per_warp)}, covering {by(warp)}.",
            f"warpsPerCTA: the block lays its warps out as {by(self.warps_per_cta)}, covering {by(block)}.",
        ]
        if self.rank > 1:
            dims = ", then ".join(map(str, self.order))
            sentences.append(f"order: registers, lanes and warps are each numbered along dimension {dims}.")
        return sentences + describe_cluster(self.cga_layout, self.rank)


@dataclass(frozen=True)
class Slice(Distributed):
    """What is left of a parent layout when one dimension is squeezed out, as by a reduction."""

    kind = "slice"

    dim: int = field(metadata=about("dim", "The dimension of the parent that is squeezed out", range(4)))
    parent: Distributed = field(metadata=about("parent", "The layout before the dimension is squeezed out"))

    def check(self) -> None:
        require(isinstance(self.parent, Distributed), "parent", self.parent, "be a Triton layout of registers")
        require(self.parent.rank > 1, "parent", self.parent, "have rank 2 or more to be sliced")
        require(0 <= self.dim < self.parent.rank, "dim", self.dim, f"be from 0 to {self.rank}, a parent's dimension")

    @property
    def rank(self) -> int:
        return self.parent.rank - 1

    @property
    def tile(self) -> Ints:
        tile = self.parent.tile
        return tile[: self.dim] + tile[self.dim + 1 :]

    def parent_shape(self, shape: Ints, size: int) -> Ints:
        """`shape` with the squeezed dimension put back at the given size."""
        return (*shape[: self.dim], size, *shape[self.dim :])

    def bases(self, shape: Ints) -> Bases:
        bases = self.parent.bases(self.parent_shape(shape, 1))
        squeezed = {axis: [row[: self.dim] + row[self.dim + 1 :] for row in rows] for axis, rows in bases.items()}
        return without_spare_registers(squeezed)

    def describe(self, shape: Ints) -> list[str]:
        return [
            f"dim: this is its rank-{self.parent.rank} {self.parent.kind} parent with dimension {self.dim} squeezed "
            "out, as after a reduction along it or before a broadcast along it.",
            f"Threads that differ only along dimension {self.dim} of the parent now hold the same elements.",
        ]


@dataclass(frozen=True)
class Linear(Distributed):
    """A layout given by its bases."""

    kind = "linear"

    reg_bases: Matrix = field(metadata=about("register", "The step that each bit of a register's number makes"))
    lane_bases: Matrix = field(metadata=about("lane", "The step that each bit of a lane's number makes"))
    warp_bases: Matrix = field(metadata=about("warp", "The step that each bit of a warp's number makes"))
    block_bases: Matrix = field(metadata=about("block", "The step that each bit of a block's number makes"))

    def check(self) -> None:
        require(len(self.lane_bases) in (5, 6), "lane", self.lane_bases, "hold 5 bases for 32 lanes, or 6 for 64")
        require(self.rank > 0, "lane", self.lane_bases, "hold bases with at least one coordinate")
        self.check_bases()

    def check_bases(self) -> None:
        require_steps(self.rank, **self.printed())

    @property
    def rank(self) -> int:
        return len(self.lane_bases[0])

    @property
    def tile(self) -> Ints:
        return extent_of(self.reg_bases + self.lane_bases + self.warp_bases + self.block_bases, self.rank)

    def bases(self, shape: Ints) -> Bases:
        tile = Tile(self.rank, self.axes)
        tile.arrange(**self.printed())

        # Registers that only reach beyond the tensor are dropped, where lanes and warps would hold copies.
        tile.bases["register"] = [basis for basis in tile.bases["register"] if all(map(operator.lt, basis, shape))]
        return tile.fit("register", shape, order_of(self.reg_bases, self.rank), ())

    def describe(self, shape: Ints) -> list[str]:
        bases = self.bases(shape)
        lanes = bases["lane"]
        both = [first ^ second for first, second in zip(lanes[0], lanes[1], strict=True)]
        return [
            "Each bit of a register, lane, warp or block number has a basis: the step that the bit makes in the "
            "tensor. A position holds the XOR of the bases of its bits.",
            f"Lane 1 starts at {lanes[0]} and lane 2 at {lanes[1]}, so lane 3 starts at {both}.",
            f"There are {count(sum(map(len, bases.values())), 'bit')} in all.",
        ]


@dataclass(frozen=True)
class GenericLinear(Linear):
    """A linear layout whose warps may step along several dimensions at once."""

    kind = "generic_linear"
    has_own_shape = True

    def check_bases(self) -> None:
        require_bases(self.rank, **self.printed())
        for name, bases in self.printed().items():
            straight = all(sum(map(bool, basis)) <= 1 for basis in bases)
            require(straight or name == "warp", name, bases, "hold bases that each move along one dimension")

    def bases(self, shape: Ints) -> Bases:
        require_own_shape(shape, self.tile)
        return super().bases(shape)


def without_spare_registers(bases: Bases) -> Bases:
    """Drop the register bits that would only make a thread hold an element twice."""
    return bases | {"register": [basis for basis in bases["register"] if any(basis)]}
