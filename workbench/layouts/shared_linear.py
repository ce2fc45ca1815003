"""Triton's layouts of shared memory that are given by bases: linear, and padded."""

import dataclasses
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from workbench.layouts.attribute import (
    require_bases,
    require_steps,
    require_triton_shape,
)
from workbench.layouts.encoding import (
    about,
    require,
    require_own_shape,
    require_powers_of_two,
)
from workbench.layouts.linear import (
    Bases,
    Ints,
    Matrix,
    Table,
    Tile,
    extent_of,
    order_of,
)
from workbench.layouts.memory import Memory
from workbench.layouts.wording import count

_OFFSET = about("offset", "The step in the tensor that each bit of an offset makes")
_BLOCK = about("block", "The step in the tensor that each bit of a block's number makes")


@dataclass(frozen=True)
class OffsetBases(Memory):
    """Shared memory given by the basis of each bit of an offset."""

    has_own_shape = True

    offset_bases: Matrix = field(metadata=_OFFSET)
    cga_layout: Matrix = field(default=(), metadata=_BLOCK, kw_only=True)

    def check(self) -> None:
        require(any(self.offset_bases[:1]), "offset", self.offset_bases, "hold at least one basis")
        require_bases(self.rank, offset=self.offset_bases, block=self.cga_layout)

    @property
    def rank(self) -> int:
        return len(self.offset_bases[0])

    @property
    def tile(self) -> Ints:
        return extent_of(self.offset_bases + self.cga_layout, self.rank)

    def buffer_bases(self, shape: Ints) -> Bases:
        require_own_shape(shape, self.tile)
        groups = {"offset": self.offset_bases, "block": self.cga_layout}
        return {axis: [list(basis) for basis in groups[axis]] for axis in reversed(self.axes)}

    def describe_cluster(self) -> list[str]:
        return [f"block: it is spread over a cluster of {1 << len(self.cga_layout)} blocks."] if self.cga_layout else []


@dataclass(frozen=True)
class SharedLinear(OffsetBases):
    kind = "shared_linear"

    alignment: int = field(default=16, metadata=about("alignment", "The alignment in bytes", (16, 128, 1024)))

    def check(self) -> None:
        super().check()
        require_powers_of_two("alignment", self.alignment)

    @property
    def text(self) -> str:
        bases = self.spell({"offset": self.offset_bases, "block": self.cga_layout})
        return f"#ttg.shared_linear<{bases}, alignment = {self.alignment}>"

    def describe_buffer(self, shape: Ints) -> list[str]:
        return ["Each bit of an offset has a basis, a step in the tensor. An offset holds the XOR of its bits' bases."]


@dataclass(frozen=True)
class Padded(OffsetBases):
    """Unused slots after every so many elements shift each row to other banks."""

    kind = "padded_shared"

    interval_padding_pairs: Matrix = field(
        metadata=about("padding", "Pairs of an interval and the unused slots that follow each such interval")
    )

    def check(self) -> None:
        super().check()
        require_steps(self.rank, offset=self.offset_bases, block=self.cga_layout)

        pairs = self.interval_padding_pairs
        valid = {len(pair) for pair in pairs} == {2} and len({pair[0] for pair in pairs}) == len(pairs)
        require(valid, "padding", pairs, "hold pairs of an interval and its padding, with no interval twice")
        for pair in pairs:
            require_powers_of_two("padding", pair)

    @property
    def _plain_order(self) -> Ints | None:
        """The order of dimensions, if the bases do no more than store them in that order."""
        order = order_of(self.offset_bases, self.rank)
        return order if not self.cga_layout and self.offset_bases == plain_bases(self.tile, order) else None

    @property
    def text(self) -> str:
        pairs = ", ".join(f"{interval}:+{padding}" for interval, padding in self.interval_padding_pairs)
        entries: dict[str, Any] = {"offset": self.offset_bases, "block": self.cga_layout}
        if self._plain_order:
            entries = {"order": self._plain_order, "shape": self.tile}
        return f"#ttg.padded_shared<[{pairs}] {self.spell(entries)}>"

    def reshaped(self, shape: Ints) -> "Padded":
        if not self._plain_order:
            return self
        return dataclasses.replace(self, offset_bases=plain_bases(self.split(shape)[1], self._plain_order))

    def _padded(self, offset: Any) -> Any:
        """Where an offset, or an array of them, lands once the padding before it is counted."""
        return offset + sum(offset // interval * padding for interval, padding in self.interval_padding_pairs)

    def sizes(self, shape: Ints) -> Ints:
        *blocks, offsets = super().sizes(shape)
        return (*blocks, self._padded(offsets - 1) + 1)

    def bases(self, shape: Ints) -> Bases | None:
        return super().bases(shape) if self.sizes(shape) == super().sizes(shape) else None

    def table(self, shape: Ints) -> Table:
        packed = super().table(shape)
        table = np.full(self.sizes(shape), -1, np.int32)
        table[..., self._padded(np.arange(packed.shape[-1], dtype=np.int32))] = packed
        return table

    def describe_buffer(self, shape: Ints) -> list[str]:
        return [
            f"After every {count(interval, 'element')} come {count(padding, 'unused slot')}, "
            "which shift the rest to other banks."
            for interval, padding in self.interval_padding_pairs
        ]


def plain_bases(shape: Ints, order: Ints) -> Matrix:
    """The offset bases of a tensor stored densely, with `order[0]` contiguous."""
    require_triton_shape(shape)
    tile = Tile(len(shape), ["offset"])
    tile.grow("offset", shape, order)
    return tuple(map(tuple, tile.bases["offset"]))
