"""What all of Triton's encodings share: MLIR text, shapes of powers of two, and clusters."""

import dataclasses
from abc import abstractmethod
from math import prod
from typing import Any, ClassVar

from workbench.errors import WorkbenchError
from workbench.layouts.encoding import Encoding, about, require
from workbench.layouts.limits import MAX_POSITIONS, check_limit
from workbench.layouts.linear import Ints, Matrix, count_independent, extent_of, flat_index, is_power_of_two
from workbench.layouts.wording import by, count

POWERS = (1, 2, 4, 8, 16)
CLUSTER = about("CGALayout", "For each bit of a block's number in its cluster, the step to that block's part")
WARPS = about("warpsPerCTA", "How many warps lie along each dimension", POWERS)
ORDER = about("order", "The dimensions, from the one that varies fastest to the slowest")


@dataclasses.dataclass(frozen=True)
class Attribute(Encoding):
    """An encoding that Triton prints as an MLIR attribute."""

    dialect: ClassVar[str] = "ttg"

    @property
    @abstractmethod
    def rank(self) -> int: ...

    @property
    def text(self) -> str:
        return f"#{self.dialect}.{self.kind}<{{{self.entries(**self.printed())}}}>"

    def printed(self) -> dict[str, Any]:
        """The fields that the text shows, by their MLIR names. Like Triton, it leaves out those at their default."""
        return {
            field.metadata["name"]: getattr(self, field.name)
            for field in self.declared()
            if field.metadata and getattr(self, field.name) != field.default
        }

    def entries(self, **values: Any) -> str:
        return ", ".join(f"{name} = {self.spell(value)}" for name, value in values.items())

    def spell(self, value: Any) -> str:
        if isinstance(value, Encoding):
            return value.text
        if isinstance(value, dict):
            return f"{{{self.entries(**value)}}}"
        if isinstance(value, tuple):
            return f"[{', '.join(map(self.spell, value))}]"
        return str(value).lower() if isinstance(value, bool) else str(value)


def require_triton_shape(shape: Ints) -> None:
    for size in shape:
        if not is_power_of_two(size):
            raise WorkbenchError(
                f"The shape {by(shape)} has a dimension of {size}, but Triton's must be powers of two. "
                f"A kernel would use {1 << size.bit_length()} and mask the rest."
            )


def require_bases(rank: int, **groups: Matrix) -> None:
    """Check that bases are well formed, and that between them they reach every element of their extent."""
    for name, bases in groups.items():
        well_formed = all(len(basis) == rank and min(basis) >= 0 for basis in bases)
        require(well_formed, name, bases, f"hold bases of {count(rank, 'coordinate')} (the rank), none negative")

    every = [basis for bases in groups.values() for basis in bases]
    extent = extent_of(every, rank)
    check_limit(max(1 << len(every), prod(extent)), MAX_POSITIONS, f"positions in {', '.join(groups)}")

    reached = 1 << count_independent(flat_index(basis, extent) for basis in every)
    if reached != prod(extent):
        raise WorkbenchError(
            f"The bases of {', '.join(groups)} reach only {reached} of the {prod(extent)} places in {by(extent)}, "
            "but they must reach them all."
        )


def require_steps(rank: int, **groups: Matrix) -> None:
    """Check bases that only deal out the bits of the coordinates: each is zero, or one bit that no other has."""
    require_bases(rank, **groups)
    taken = set()
    for name, bases in groups.items():
        for basis in filter(any, bases):
            fresh = sum(map(int.bit_count, basis)) == 1 and basis not in taken
            require(fresh, name, bases, "hold zeros or unrepeated steps of a power of two along one dimension")
            taken.add(basis)


def across_cluster(share: Ints | list[int], cluster: Matrix) -> Ints:
    """The shape that a cluster covers when each of its parts has the shape `share`."""
    return tuple(size * parts for size, parts in zip(share, extent_of(cluster, len(share)), strict=True))


def describe_cluster(cluster: Matrix, rank: int) -> list[str]:
    if not cluster:
        return []

    blocks = 1 << len(cluster)
    parts = extent_of(cluster, rank)
    sharing = count(blocks // prod(parts), "block")
    return [f"CGALayout: a cluster of {blocks} blocks cuts the tensor into {by(parts)} parts, each held by {sharing}."]
