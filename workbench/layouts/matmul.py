"""The layouts of a matrix multiplication: NVIDIA's accumulators, and the operands of any accumulator.

The hardware fixes how one instruction's result is held, and also how its two operands must be.
"""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field

from workbench.layouts.attribute import (
    CLUSTER,
    WARPS,
    across_cluster,
    describe_cluster,
    require_steps,
)
from workbench.layouts.distributed import Blocked, Distributed
from workbench.layouts.encoding import about, require, require_one_of, require_powers_of_two
from workbench.layouts.linear import Bases, Ints, Matrix, Tile
from workbench.layouts.wording import by

M, N = -2, -1
"""The rows and the columns. A batch dimension may come before them."""

INSTRUCTION = about("instrShape", "The M, N and K of one instruction", (4, 8, 16, 32, 64, 128, 256))


def operand_dims(index: int) -> tuple[int, int]:
    """An operand's K dimension, which the product sums over, and its other one."""
    return (N, M) if index == 0 else (M, N)


@dataclass(frozen=True)
class Accumulator(Distributed):
    """The result of a matrix multiplication."""

    cga_layout: Matrix = field(default=(), metadata=CLUSTER, kw_only=True)

    @abstractmethod
    def result(self, shape: Ints) -> Tile:
        """One block's pattern for the result."""

    @abstractmethod
    def operand(self, index: int, k_width: int, shape: Ints) -> Tile:
        """One block's pattern for operand A (0) or B (1), in which a thread holds runs of `k_width` along K."""

    def check_operand(self, index: int, k_width: int) -> None:
        require_powers_of_two("kWidth", k_width)

    def operand_cluster(self, k: int) -> Matrix:
        """Every block needs all of K."""
        return without_steps_along(k, self.cga_layout)

    @property
    def tile(self) -> Ints:
        return across_cluster(self.result((1,) * self.rank).extent, self.cga_layout)

    def bases(self, shape: Ints) -> Bases:
        tile = self.result(shape)
        return tile.fit("register", shape, reversed(range(self.rank)), self.cga_layout)

    def check_warps(self, warps: Ints) -> None:
        require(len(warps) in (2, 3), "warpsPerCTA", warps, "have rank 2, or 3 with a batch dimension")
        require_powers_of_two("warpsPerCTA", warps)
        require_steps(self.rank, CGALayout=self.cga_layout)

    def describe_warps(self, warps: Ints) -> list[str]:
        block = by(self.result((1,) * self.rank).extent)
        sentence = f"warpsPerCTA: the block lays its warps out as {by(warps)}, covering {block}."
        return [sentence, *describe_cluster(self.cga_layout, self.rank)]


def spread_operand(tile: Tile, axis: str, counts: Ints, order: Iterable[int], k: int) -> None:
    """Lay out lanes or warps as in the result. Those that differ only along K need the same elements."""
    for dim in order:
        if dim == k % len(counts):
            tile.copy(axis, counts[dim])
        else:
            tile.spread(axis, dim, counts[dim])


@dataclass(frozen=True)
class NvidiaMma(Accumulator):
    """The accumulator of `mma.sync` (version 2) or `wgmma` (version 3)."""

    kind = "nvidia_mma"

    version: int = field(metadata=about("versionMajor", "2 is Ampere's mma.sync, 3 is Hopper's wgmma", (2, 3)))
    version_minor: int = field(metadata=about("versionMinor", "1 is Turing; it does not change the layout", (0, 1)))
    warps_per_cta: Ints = field(metadata=WARPS)
    instr_shape: Ints = field(metadata=INSTRUCTION)

    def check(self) -> None:
        require(self.version in (2, 3), "versionMajor", self.version, "be 2 or 3; Triton has dropped Volta's 1")
        self.check_warps(self.warps_per_cta)

        if self.version == 2:
            batch = (1,) * (self.rank - 2)
            require_one_of("instrShape", self.instr_shape, [(*batch, 16, 8), (*batch, 8, 8)])
        else:
            require(self.rank == 2, "warpsPerCTA", self.warps_per_cta, "have rank 2 in version 3")
            valid = len(self.instr_shape) == 3 and self.instr_shape[0] == 16 and 8 <= self.instr_shape[1] <= 256
            require(valid, "instrShape", self.instr_shape, "be [16, N, K] in version 3, with N from 8 to 256")
            require_powers_of_two("instrShape", self.instr_shape)

    def check_operand(self, index: int, k_width: int) -> None:
        super().check_operand(index, k_width)
        require(index == 0 or self.version == 2, "opIdx", index, "be 0, as wgmma reads operand B from shared memory")

    @property
    def rank(self) -> int:
        return len(self.warps_per_cta)

    @property
    def _instruction(self) -> Ints:
        return self.instr_shape[-2:] if self.version == 2 else self.instr_shape[:2]

    @property
    def _warp_order(self) -> list[int]:
        """The four warps of a wgmma lie one above another."""
        return list(reversed(range(self.rank))) if self.version == 2 else [0, 1]

    def _fragment(self, along: int, across: int, run: int, extent: Ints) -> Tile:
        """Four lanes make a line, each with a `run` along it; eight lines fill the warp; registers do the rest."""
        tile = Tile(self.rank, self.axes)
        tile.spread("register", along, run)
        tile.spread("lane", along, 4)
        tile.spread("lane", across, 8)
        tile.spread("register", across, extent[0] // 8)
        tile.spread("register", along, extent[1] // (4 * run))
        return tile

    def result(self, shape: Ints) -> Tile:
        tile = self._fragment(N, M, 2, self._instruction)
        tile.spread_each("warp", self.warps_per_cta, self._warp_order)
        return tile

    def operand(self, index: int, k_width: int, shape: Ints) -> Tile:
        k, other = operand_dims(index)
        lines = self._instruction[0] if index == 0 else 8
        runs = self._instruction[0] // 2

        tile = self._fragment(k, other, k_width, (lines, runs * k_width))
        spread_operand(tile, "warp", self.warps_per_cta, self._warp_order, k)
        return tile

    def describe(self, shape: Ints) -> list[str]:
        name = "mma.sync" if self.version == 2 else "wgmma"
        return [
            f"This is how the tensor cores' {name} leaves its result: a warp holds {by(self._instruction)} of it.",
            "Each 8x8 piece has four lanes to a row, and a lane holds two neighbouring columns.",
            *self.describe_warps(self.warps_per_cta),
        ]


@dataclass(frozen=True)
class DotOperand(Distributed):
    """An operand of `tl.dot`, held as the instruction that makes `parent` needs it."""

    kind = "dot_op"

    operand_index: int = field(metadata=about("opIdx", "0 for A and 1 for B in A @ B", (0, 1)))
    parent: Accumulator | Blocked = field(metadata=about("parent", "The layout of the product"))
    k_width: int = field(
        default=0, metadata=about("kWidth", "How many neighbours along K a thread holds", (1, 2, 4, 8, 16))
    )

    def check(self) -> None:
        require_one_of("opIdx", self.operand_index, (0, 1))
        if isinstance(self.parent, Accumulator):
            self.parent.check_operand(self.operand_index, self.k_width)
            return

        valid = isinstance(self.parent, Blocked) and self.rank > 1
        require(valid, "parent", self.parent, "be an MMA, MFMA or WMMA layout, or a blocked one of rank 2 or more")
        require(self.k_width == 0, "kWidth", self.k_width, "be 0 or left out when the parent is blocked")

    @property
    def rank(self) -> int:
        return self.parent.rank

    @property
    def _k(self) -> int:
        return operand_dims(self.operand_index)[0] % self.rank

    @property
    def _cluster(self) -> Matrix:
        if isinstance(self.parent, Accumulator):
            return self.parent.operand_cluster(self._k)
        return without_steps_along(self._k, self.parent.cga_layout)

    @property
    def tile(self) -> Ints:
        return across_cluster(self._pattern((1,) * self.rank).extent, self._cluster)

    def bases(self, shape: Ints) -> Bases:
        order = self.parent.order if isinstance(self.parent, Blocked) else (*operand_dims(self.operand_index), 0)
        return self._pattern(shape).fit("register", shape, order, self._cluster)

    def _pattern(self, shape: Ints) -> Tile:
        if isinstance(self.parent, Accumulator):
            return self.parent.operand(self.operand_index, self.k_width, shape)

        patch = list(self.parent.size_per_thread)
        patch[self._k] = shape[self._k]

        tile = Tile(self.rank, self.axes)
        tile.spread_each("register", patch, self.parent.order)
        spread_operand(tile, "lane", self.parent.threads_per_warp, self.parent.order, self._k)
        spread_operand(tile, "warp", self.parent.warps_per_cta, self.parent.order, self._k)
        return tile

    def describe(self, shape: Ints) -> list[str]:
        name, lines = ("A", "rows") if self.operand_index == 0 else ("B", "columns")
        if isinstance(self.parent, Blocked):
            along_k = "With no matrix instruction, each thread multiplies and adds alone, so it holds all of K."
        else:
            along_k = f"kWidth: a thread holds runs of {self.k_width} along K."
        return [
            f"opIdx: this is operand {name} of A @ B, whose product has the layout {self.parent.kind}. "
            f"K, which the product sums over, is dimension {self._k}.",
            along_k,
            f"Warps that work on the same {lines} of the product hold the same elements of {name}.",
        ]


def without_steps_along(dim: int, bases: Matrix) -> Matrix:
    return tuple(tuple(0 if each == dim else step for each, step in enumerate(basis)) for basis in bases)
