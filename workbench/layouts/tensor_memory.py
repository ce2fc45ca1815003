"""Blackwell's tensor memory: 128 rows of 32-bit columns beside each SM's tensor cores.

As in Triton, the "col" axis counts slots of one element, so two 16-bit slots make one hardware column.
"""

from dataclasses import dataclass, field

from workbench.errors import WorkbenchError
from workbench.layouts.attribute import across_cluster, require_steps
from workbench.layouts.encoding import about, require, require_one_of, require_powers_of_two
from workbench.layouts.linear import Bases, Ints, Tile, block_share
from workbench.layouts.memory import Memory
from workbench.layouts.wording import by


@dataclass(frozen=True)
class RowsAndColumns(Memory):
    dialect = "ttng"

    @property
    def rank(self) -> int:
        return 2

    @property
    def axes(self) -> tuple[str, ...]:
        return ("block", "row", "col") if self.cga_layout else ("row", "col")

    @property
    def text(self) -> str:
        return f"#{self.dialect}.{self.kind}_encoding<{self.entries(**self.printed())}>"


@dataclass(frozen=True)
class TensorMemory(RowsAndColumns):
    """An accumulator or an operand of `tcgen05.mma`."""

    kind = "tensor_memory"

    block_m: int = field(metadata=about("blockM", "The rows of one instruction's result", (64, 128)))
    block_n: int = field(metadata=about("blockN", "The columns of one instruction's result", (8, 16, 32, 64, 128, 256)))
    col_stride: int = field(metadata=about("colStride", "The slots from one column to the next", (1, 2, 4)))
    two_ctas: bool = field(default=False, metadata=about("twoCTAs", "Whether a pair of blocks shares an instruction"))
    fp4_padded: bool = field(default=False, metadata=about("fp4Padded", "Whether a spare byte follows each of fp4"))

    def check(self) -> None:
        require_one_of("blockM", self.block_m, (64, 128))
        require_powers_of_two("blockN", self.block_n)
        require(self.block_n <= 512, "blockN", self.block_n, "be at most 512")
        require_one_of("colStride", self.col_stride, (1,) if self.fp4_padded else (1, 2, 4))
        require_steps(self.rank, CGALayout=self.cga_layout)

        paired = self.cga_layout[:1] == ((1, 0),)
        require(paired or not self.two_ctas, "CGALayout", self.cga_layout, "begin with [1, 0] when twoCTAs is true")

    @property
    def tile(self) -> Ints:
        return across_cluster((self.block_m, self.block_n), self.cga_layout)

    def buffer_bases(self, shape: Ints) -> Bases:
        share = block_share(shape, self.cga_layout)
        columns = min(self.block_n, shape[1])
        halved = self.block_m == 64 and self.two_ctas
        if share[0] < self.block_m or share[1] < columns or (halved and columns < 2):
            raise WorkbenchError(f"The shape {by(shape)} leaves a block {by(share)}, too small for blockM and blockN.")

        tile = Tile(self.rank, self.axes)
        tile.copy("col", 2 if self.fp4_padded else self.col_stride)
        tile.spread("row", 0, self.block_m)
        tile.spread("col", 1, columns // 2 if halved else columns)

        if halved:
            tile.spread("row", 1, 2)
        elif self.block_m == 64:
            self._interleave(tile, share)
        return tile.fit("col", shape, [0, 1], self.cga_layout)

    def _interleave(self, tile: Tile, share: Ints) -> None:
        """64 rows fill only the first 16 of each warp's 32. The next instruction, if any, takes the other 16."""
        if share[0] > tile.extent[0]:
            tile.spread("row", 0, 2)
        elif share[1] > tile.extent[1]:
            tile.spread("row", 1, 2)
        else:
            tile.copy("row", 2)
        tile.bases["row"].insert(4, tile.bases["row"].pop())

    def describe_buffer(self, shape: Ints) -> list[str]:
        sentences = [
            "Tensor memory has 128 rows, and each of four warps can reach 32 of them.",
            f"blockM and blockN: the tensor is stored in pieces of {self.block_m}x{self.block_n}, one an instruction.",
        ]
        if self.block_m == 64 and self.two_ctas:
            sentences.append("twoCTAs: the left half of a piece takes rows 0 to 63, and the right half the rest.")
        elif self.block_m == 64:
            sentences.append("A piece takes 16 of each warp's rows. The next piece, if any, takes the other 16.")
        if self.col_stride > 1:
            sentences.append(f"colStride: only one slot in {self.col_stride} is used.")
        return sentences


@dataclass(frozen=True)
class TensorMemoryScales(RowsAndColumns):
    """The scale factors of a block-scaled `tcgen05.mma`."""

    kind = "tensor_memory_scales"

    def check(self) -> None:
        require_steps(self.rank, CGALayout=self.cga_layout)

    @property
    def tile(self) -> Ints:
        return across_cluster((128, 4), self.cga_layout)

    def makes_copies(self, axis: str, bit: int) -> bool:
        return axis == "block" or (axis == "row" and bit >= 5)

    def buffer_bases(self, shape: Ints) -> Bases:
        tile = Tile(self.rank, self.axes)
        tile.spread("row", 0, 32)
        tile.copy("row", 4)
        tile.spread("col", 1, 4)
        tile.spread("col", 0, 2)
        return tile.fit("col", shape, [0, 1], self.cga_layout)

    def describe_buffer(self, shape: Ints) -> list[str]:
        return [
            "Each of four warps can reach only its own 32 rows of tensor memory, so each has a copy of every scale.",
            "Four scales that are neighbours along K share one 32-bit column.",
        ]
