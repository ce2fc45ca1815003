"""Triton's swizzled layouts of shared memory, which spread the elements of a column over different banks."""

from dataclasses import dataclass, field
from math import prod

import numpy as np

from workbench.errors import WorkbenchError
from workbench.layouts.attribute import ORDER, POWERS, across_cluster, require_steps
from workbench.layouts.encoding import (
    about,
    require,
    require_one_of,
    require_order,
    require_powers_of_two,
)
from workbench.layouts.linear import Bases, Ints, Tile, block_share, flat_index
from workbench.layouts.memory import Memory
from workbench.layouts.wording import by, count, every

_TMA_BOX = 256
"""The most that one TMA copy moves along a dimension."""


@dataclass(frozen=True)
class Swizzled(Memory):
    """Rows are stored in order, and within a row the groups of `vec` elements are permuted by an XOR."""

    kind = "swizzled_shared"

    vec: int = field(metadata=about("vec", "How many neighbouring elements stay together", POWERS))
    per_phase: int = field(metadata=about("perPhase", "How many neighbouring rows share a phase", POWERS))
    max_phase: int = field(metadata=about("maxPhase", "How many phases there are before they repeat", POWERS))
    order: Ints = field(metadata=ORDER)

    def check(self) -> None:
        require_powers_of_two("vec", self.vec)
        require_powers_of_two("perPhase", self.per_phase)
        require_powers_of_two("maxPhase", self.max_phase)
        require_order("order", self.order)
        require_steps(self.rank, CGALayout=self.cga_layout)

    @property
    def rank(self) -> int:
        return len(self.order)

    @property
    def tile(self) -> Ints:
        """One period of the swizzle, and at least 8x8 so that there is something to see."""
        period = dict(zip(self.order, [self.vec * self.max_phase, self.per_phase * self.max_phase], strict=False))
        return across_cluster(
            [max(8, period[dim]) if dim in period else 1 for dim in range(self.rank)], self.cga_layout
        )

    def phase(self, row: int) -> int:
        return row // self.per_phase % self.max_phase

    def buffer_bases(self, shape: Ints) -> Bases:
        share = block_share(shape, self.cga_layout)
        tile = Tile(self.rank, self.axes)
        tile.grow("offset", share, self.order)

        if self.rank > 1:
            column, row = self.order[:2]
            for basis in tile.bases["offset"]:
                basis[column] ^= self.vec * self.phase(basis[row]) % share[column]
        return tile.fit("offset", shape, self.order, self.cga_layout)

    def describe_buffer(self, shape: Ints) -> list[str]:
        stored = f"order: neighbours along dimension {self.order[0]} are stored together; call that a row."
        if self.rank == 1 or self.max_phase == 1 or self.vec >= shape[self.order[0]]:
            return [stored, "Nothing is swizzled: each row is stored in order."]

        phases = ", ".join(str(self.phase(row)) for row in range(min(16, shape[self.order[1]])))
        return [
            stored,
            f"vec: a row is cut into groups of {count(self.vec, 'element')}, and group g is stored at g XOR the row's "
            "phase, so a column is spread over different banks.",
            f"perPhase and maxPhase: the phase changes {every(self.per_phase, 'row')} and takes "
            f"{self.max_phase} values. The first rows have phases {phases}.",
        ]


@dataclass(frozen=True)
class Rotating(Swizzled):
    """AMD's swizzle for data written along one dimension and read along the other."""

    kind = "amd_rotating_shared"

    def phase(self, row: int) -> int:
        period = row // (self.per_phase * self.max_phase)
        return super().phase(row) ^ period % self.max_phase

    def describe_buffer(self, shape: Ints) -> list[str]:
        rows = every(self.per_phase * self.max_phase, "row")
        return [*super().describe_buffer(shape), f"The phase is also XORed with a count that goes up {rows}."]


@dataclass(frozen=True)
class Nvmma(Memory):
    """The swizzles that NVIDIA's tensor cores read and that TMA writes."""

    kind = "nvmma_shared"

    swizzle_byte_width: int = field(
        metadata=about("swizzlingByteWidth", "The bytes in one row of the swizzle; 0 for none", (0, 32, 64, 128))
    )
    transposed: bool = field(metadata=about("transposed", "Whether the first dimension is contiguous, not the last"))
    element_bitwidth: int = field(metadata=about("elementBitWidth", "The bits in an element", (8, 16, 32, 64)))
    fp4_padded: bool = field(default=False, metadata=about("fp4Padded", "Whether 8 spare bytes follow each 8 of fp4"))
    dims: int = field(default=2, metadata=about("rank", "The number of dimensions", (1, 2, 3, 4, 5)))

    def check(self) -> None:
        require_one_of("swizzlingByteWidth", self.swizzle_byte_width, (0, 32, 64, 128))
        require_one_of("elementBitWidth", self.element_bitwidth, (8, 16, 32, 64))
        require_one_of("rank", self.dims, range(2 if self.swizzle_byte_width else 1, 6))
        require_steps(self.rank, CGALayout=self.cga_layout)

        checked = self.swizzle_byte_width > 0 or self.rank <= 2 or not self.transposed
        require(checked, "transposed", True, "be false above rank 2 when there is no swizzle")

        fits_fp4 = (self.swizzle_byte_width, self.element_bitwidth) == (128, 8)
        require(fits_fp4 or not self.fp4_padded, "fp4Padded", True, "be false but for 8 bits with a 128-byte swizzle")

    @property
    def rank(self) -> int:
        return self.dims

    @property
    def _contiguous(self) -> int:
        return 0 if self.transposed else self.rank - 1

    @property
    def _width(self) -> int:
        """The elements in one row of the swizzle."""
        return 8 * self.swizzle_byte_width // self.element_bitwidth // (2 if self.fp4_padded else 1)

    @property
    def tile(self) -> Ints:
        share = [*[1] * self.rank, 8, self._width or 8][-self.rank :]
        return across_cluster(share[::-1] if self.transposed else share, self.cga_layout)

    def buffer_bases(self, shape: Ints) -> Bases:
        box = [min(size, _TMA_BOX) for size in block_share(shape, self.cga_layout)]
        tile = Tile(self.rank, self.axes)
        if self.swizzle_byte_width:
            self._require_room(shape, box)
            box[self._contiguous] = self._width
            tile.arrange(offset=self._swizzled_box(box))
        else:
            tile.grow("offset", box, [self._contiguous, *reversed(range(self.rank))])
        return tile.fit("offset", shape, range(self.rank), self.cga_layout)

    def _require_room(self, shape: Ints, box: list[int]) -> None:
        columns = box[self._contiguous]
        if columns < self._width or prod(box) // columns < 8:
            raise WorkbenchError(
                f"The shape {by(shape)} is too small for swizzlingByteWidth = {self.swizzle_byte_width}: a block needs "
                f"at least 8 rows of {self._width} elements along dimension {self._contiguous}."
            )

    def _swizzled_box(self, box: list[int]) -> list[list[int]]:
        """The bases of one TMA box. Triton swizzles it as a matrix, and then reshapes that to the box's rank."""
        matrix = (prod(box[:-1]), box[-1])
        if self.transposed:
            matrix, box = matrix[::-1], box[1:] + box[:1]

        phases = self.swizzle_byte_width // 16
        core = Swizzled(self._width // phases, 8 // phases, phases, (1, 0)).buffer_bases((8, self._width))["offset"]
        if self.fp4_padded:
            core.insert(3, [0, 0])
        require(matrix[0] >= 8, "shape", tuple(box), "have at least 8 along the last dimension when transposed")

        tile = Tile(2, ["offset"])
        tile.arrange(offset=core)
        tile.grow("offset", matrix, [0, 1])

        indices = [flat_index(basis, matrix) for basis in tile.bases["offset"]]
        bases = np.stack(np.unravel_index(indices, box), axis=1)
        return list(np.roll(bases, int(self.transposed), axis=1).tolist())

    def describe_buffer(self, shape: Ints) -> list[str]:
        stored = f"Neighbours along dimension {self._contiguous} are stored together; call that a row."
        if not self.swizzle_byte_width:
            return [
                stored,
                f"Nothing is swizzled. It is stored in boxes of at most {_TMA_BOX} a side, as TMA copies it.",
            ]

        phases = self.swizzle_byte_width // 16
        return [
            stored,
            f"swizzlingByteWidth: the tensor is stored in strips {self.swizzle_byte_width} bytes wide, which is "
            f"{self._width} elements.",
            f"In a strip, a row's {phases} chunks of 16 bytes are permuted by XOR with a phase that changes "
            f"{every(8 // phases, 'row')}, so the same chunk of 8 rows covers all 32 banks.",
        ]
