"""XLA's array layouts, such as `f32[3,5]{1,0:T(2,2)}`: an order of dimensions, then tiles.

The numbers in braces list the dimensions from minor (contiguous) to major. Each tile then stores the most minor
dimensions tile by tile, the first padding them to fit. A `*` merges a dimension into the next.
"""

import re
from dataclasses import dataclass, field
from math import ceil, prod
from typing import NamedTuple

import numpy as np

from workbench.errors import WorkbenchError
from workbench.layouts.encoding import Encoding, about, require, require_order, require_shape_rank
from workbench.layouts.limits import MAX_POSITIONS, MAX_RANK, check_limit
from workbench.layouts.linear import Ints, Matrix, Table
from workbench.layouts.wording import by, excerpt

MERGE = -1

ARRAY = re.compile(r"\b(?:pred|bf16|[fsuc]\d\w{0,12})\[([^\]]{0,200})\](?:\s?(\{[^}]{0,200}\}))?")
"""An array's type, with its dimensions and perhaps its layout as groups."""

_BRACES = re.compile(r"\{([\d,]*)(?::(?:T((?:\([\d,*]+\))+))?(?:L\((\d+)\))?(?:[ES]\(\d+\))*)?\}")


class Cut(NamedTuple):
    """How one tile applies to the array as it stands."""

    merged: Ints
    """The array's shape once the dimensions marked `*` are merged."""
    tile: Ints

    @property
    def kept(self) -> Ints:
        return self.merged[: -len(self.tile)]

    @property
    def minor(self) -> Ints:
        return self.merged[-len(self.tile) :]

    @property
    def counts(self) -> Ints:
        return tuple(ceil(size / part) for size, part in zip(self.minor, self.tile, strict=True))

    @property
    def pads(self) -> bool:
        return prod(self.counts + self.tile) > prod(self.minor)

    def apply(self, array: Table) -> Table:
        padded = (*self.kept, *(count * part for count, part in zip(self.counts, self.tile, strict=True)))
        whole = np.full(padded, -1, np.int32)
        whole[tuple(map(slice, self.merged))] = array.reshape(self.merged)

        pairs = [size for pair in zip(self.counts, self.tile, strict=True) for size in pair]
        split = whole.reshape(-1, *pairs)
        return split.transpose(0, *range(1, split.ndim, 2), *range(2, split.ndim, 2)).ravel()


@dataclass(frozen=True)
class Xla(Encoding):
    kind = "xla"

    minor_to_major: Ints = field(metadata=about("minor_to_major", "The dimensions, from contiguous to slowest"))
    tiles: Matrix = field(default=(), metadata=about("tiles", "The tiles, applied in turn; -1 merges a dimension"))
    alignment: int = field(
        default=1, metadata=about("alignment", "The size is padded to a multiple of this", (1, 8, 128))
    )

    def check(self) -> None:
        require_order("minor_to_major", self.minor_to_major)
        require(self.alignment > 0, "alignment", self.alignment, "be 1 or more")
        check_limit(sum(map(len, self.tiles)), MAX_RANK, "dimensions in a tiling")
        for tile in self.tiles:
            valid = bool(tile) and tile[-1] > 0 and all(part > 0 or part == MERGE for part in tile)
            require(valid, "tiles", self.tiles, "hold sizes of 1 or more, with any * before the last")

    @property
    def text(self) -> str:
        tiles = "".join(f"({','.join('*' if part == MERGE else str(part) for part in tile)})" for tile in self.tiles)
        extras = (f"T{tiles}" if tiles else "") + (f"L({self.alignment})" if self.alignment > 1 else "")
        return "{" + ",".join(map(str, self.minor_to_major)) + (f":{extras}" if extras else "") + "}"

    @property
    def axes(self) -> tuple[str, ...]:
        return ("offset",)

    @property
    def tile(self) -> Ints:
        first = self.tiles[0] if self.tiles else (4, 8)
        sizes = dict(zip(self.minor_to_major, reversed(first), strict=False))
        return tuple(abs(sizes.get(dim, 1)) for dim in range(len(self.minor_to_major)))

    def _cuts(self, shape: Ints) -> list[Cut]:
        cuts: list[Cut] = []
        stored = tuple(shape[dim] for dim in reversed(self.minor_to_major))
        for tile in self.tiles:
            stored = (1,) * (len(tile) - len(stored)) + stored
            merged = [*stored[: -len(tile)], 1]
            for size, part in zip(stored[-len(tile) :], tile, strict=True):
                merged[-1] *= size
                if part != MERGE:
                    merged.append(1)

            cut = Cut(tuple(merged[:-1]), tuple(part for part in tile if part != MERGE))
            if cuts and cut.pads:
                raise WorkbenchError(
                    f"Level {len(cuts) + 1} of the tiles, {by(cut.tile)}, does not divide {by(cut.minor)}. "
                    "Only the first tile may pad."
                )

            cuts.append(cut)
            stored = (*cut.kept, *cut.counts, *cut.tile)
        return cuts

    def sizes(self, shape: Ints) -> Ints:
        require_shape_rank(shape, len(self.minor_to_major))
        size = max([prod(shape), *(prod(cut.kept + cut.counts + cut.tile) for cut in self._cuts(shape))])
        return (size + -size % self.alignment,)

    def table(self, shape: Ints) -> Table:
        table = np.arange(prod(shape), dtype=np.int32).reshape(shape).transpose(self.minor_to_major[::-1]).ravel()
        for cut in self._cuts(shape):
            table = cut.apply(table)
        return np.pad(table, (0, -table.size % self.alignment), constant_values=-1)

    def describe(self, shape: Ints) -> list[str]:
        dims = ", then ".join(map(str, self.minor_to_major))
        sentences = [f"minor_to_major: from fastest to slowest, memory runs along dimension {dims}."]
        for number, cut in enumerate(self._cuts(shape), start=1):
            padded = ", padded at the edges" if cut.pads else ""
            sentences.append(
                f"Tile {number}: the most minor {by(cut.minor)} is stored as {by(cut.counts)} tiles of "
                f"{by(cut.tile)}{padded}, each tile contiguous."
            )
        return sentences


def read_braces(text: str) -> Xla:
    """Read `{1,0:T(8,128)(2,1)}`. The element size E and the memory space S move nothing, and are passed over."""
    found = _BRACES.fullmatch("".join(text.split()))
    if not found:
        raise WorkbenchError(
            f"Cannot read {excerpt(text)} as an XLA layout. Write minor_to_major and then any tiles, "
            "as in {1,0:T(8,128)}; of the other attributes only L, E and S are known."
        )

    tiles = tuple(read_list("tiles", tile) for tile in re.findall(r"\((.*?)\)", found[2] or ""))
    return Xla(read_list("minor_to_major", found[1]), tiles, *read_list("alignment", found[3] or "1"))


def read_list(name: str, text: str) -> Ints:
    entries = [entry.strip() for entry in text.split(",")]
    valid = all(re.fullmatch(r"[0-9]{1,20}|\*", entry) for entry in entries)
    require(valid, name, text, "be one or more whole numbers with commas between them")

    numbers = tuple(MERGE if entry == "*" else int(entry) for entry in entries)
    check_limit(max(numbers), MAX_POSITIONS, f"for a number in {name}")
    return numbers
