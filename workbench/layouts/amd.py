"""The accumulators of AMD's matrix instructions: MFMA on CDNA, with 64 lanes, and WMMA on RDNA, with 32."""

from abc import abstractmethod
from dataclasses import dataclass, field
from typing import Any

from workbench.layouts.attribute import WARPS, describe_cluster, require_steps
from workbench.layouts.encoding import THREAD_AXES, about, require, require_one_of, require_powers_of_two, require_rank
from workbench.layouts.linear import Ints, Matrix, Tile
from workbench.layouts.matmul import INSTRUCTION, Accumulator, M, N, operand_dims, spread_operand, without_steps_along
from workbench.layouts.wording import by, count

_TILES = about("tilesPerWarp", "How many neighbouring instructions a warp takes along each dimension", (1, 2, 4))
_TRANSPOSED = "Whether a thread's results lie along a row, which makes stores wider, or down a column"


def _instruction(rank: int, lanes: int, along: int, run: int, extent: Ints) -> Tile:
    """The pattern of every AMD instruction, whose `extent` is its number of lines and their length.

    The first lanes take a line each and hold a `run` at its start. The other lanes take the runs after those,
    and further registers whatever is then left of the lines.
    """
    lines, length = extent
    tile = Tile(rank, THREAD_AXES)
    tile.spread("register", along, run)
    tile.spread("lane", M if along == N else N, lines)
    tile.spread("lane", along, lanes // lines)
    tile.grow("register", [length] * rank, [along])
    return tile


def _describe(name: str, instruction: Tile, transposed: bool) -> str:
    results = count(1 << len(instruction.bases["register"]), "result")
    return (
        f"This is how the matrix cores' {name} leaves its result: one instruction makes {by(instruction.extent[M:])}, "
        f"and each lane holds {results} {'along a row' if transposed else 'down a column'}."
    )


@dataclass(frozen=True)
class WarpGrid(Accumulator):
    """An accumulator whose warps form a grid, each taking some neighbouring instructions."""

    warps_per_cta: Ints = field(metadata=WARPS, kw_only=True)
    tiles_per_warp: Ints = field(default=(), metadata=_TILES, kw_only=True)

    @abstractmethod
    def result_instruction(self) -> Tile: ...

    @abstractmethod
    def operand_instruction(self, index: int, k_width: int) -> Tile: ...

    def check_grid(self) -> None:
        self.check_warps(self.warps_per_cta)
        require_rank("tilesPerWarp", self.tiles, self.rank)
        require_powers_of_two("tilesPerWarp", self.tiles)
        require(self.tiles[:M] in ((), (1,)), "tilesPerWarp", self.tiles, "be 1 along the batch dimension")

    @property
    def rank(self) -> int:
        return len(self.warps_per_cta)

    @property
    def tiles(self) -> Ints:
        """Triton writes the default as any number of ones."""
        return (1,) * self.rank if set(self.tiles_per_warp) <= {1} else self.tiles_per_warp

    def operand_cluster(self, k: int) -> Matrix:
        """Triton splits these operands over a cluster just as it does the result, even along K."""
        return self.cga_layout

    def result(self, shape: Ints) -> Tile:
        tile = self.result_instruction()
        tile.spread("register", N, self.tiles[N])
        tile.spread("warp", N, self.warps_per_cta[N])
        tile.grow("register", shape, [N])

        tile.spread("register", M, self.tiles[M])
        tile.spread_each("warp", self.warps_per_cta, reversed(range(self.rank - 1)))
        return tile

    def operand(self, index: int, k_width: int, shape: Ints) -> Tile:
        k, other = operand_dims(index)
        tile = self.operand_instruction(index, k_width)
        tile.grow("register", shape, [k])
        tile.spread("register", other, self.tiles[other])
        spread_operand(tile, "warp", self.warps_per_cta, reversed(range(self.rank)), k)
        return tile


@dataclass(frozen=True)
class Mfma(WarpGrid):
    kind = "amd_mfma"

    version: int = field(metadata=about("version", "The generation of CDNA: 3 is gfx942", (1, 2, 3, 4)))
    warps_per_cta: Ints = field(metadata=WARPS)
    instr_shape: Ints = field(metadata=INSTRUCTION)
    transposed: bool = field(metadata=about("isTransposed", _TRANSPOSED))
    element_bitwidth: int = field(default=32, metadata=about("elementBitWidth", "The width of a result", (32, 64)))

    def printed(self) -> dict[str, Any]:
        return {"version": self.version} | super().printed()

    def check(self) -> None:
        require_one_of("version", self.version, (1, 2, 3, 4))
        require_one_of("elementBitWidth", self.element_bitwidth, (32, 64))
        self.check_grid()

        known = len(self.instr_shape) == 3 and self.instr_shape[:2] in [(32, 32), (16, 16), (64, 4), (4, 64)]
        require(known, "instrShape", self.instr_shape, "be [M, N, K], with M x N one of 32x32, 16x16, 64x4 and 4x64")
        require(self.transposed or self.instr_shape[0] != 64, "isTransposed", False, "be true for 64x4")

    def result_instruction(self) -> Tile:
        rows, columns, _ = self.instr_shape
        run = 4 if self.element_bitwidth == 32 else 1
        if self.transposed:
            return _instruction(self.rank, 64, N, run, (rows, columns))
        return _instruction(self.rank, 64, M, run, (columns, rows))

    def operand_instruction(self, index: int, k_width: int) -> Tile:
        lines = self.instr_shape[index]
        length = 16 * k_width if lines == 64 else 1
        return _instruction(self.rank, 64, operand_dims(index)[0], k_width, (lines, length))

    def describe(self, shape: Ints) -> list[str]:
        return [_describe("MFMA", self.result_instruction(), self.transposed), *self.describe_warps(self.warps_per_cta)]


@dataclass(frozen=True)
class WmmaInstruction(Accumulator):
    """What the two ways of writing a WMMA layout share."""

    kind = "amd_wmma"

    version: int = field(metadata=about("version", "The generation: 1 is RDNA3, 2 RDNA4, 3 gfx1250", (1, 2, 3)))
    transposed: bool = field(metadata=about("isTranspose", _TRANSPOSED))
    instr_shape: Ints = field(default=(16, 16, 16), metadata=INSTRUCTION, kw_only=True)

    def check_instruction(self) -> None:
        allowed = {
            1: [(16, 16, 16)],
            2: [(16, 16, 16), (16, 16, 32)],
            3: [(16, 16, 4), (16, 16, 32), (16, 16, 64), (16, 16, 128), (32, 16, 128)],
        }
        require_one_of("version", self.version, list(allowed))
        require_one_of("instrShape", self.instr_shape, allowed[self.version])

    def check_operand(self, index: int, k_width: int) -> None:
        require_one_of("kWidth", k_width, {1: (8, 16), 2: (4, 8, 16), 3: (2, 8, 16)}[self.version])

    def result_instruction(self) -> Tile:
        run = 1 if self.version == 1 else 8
        return _instruction(self.rank, 32, N if self.transposed else M, run, (16, self.instr_shape[0]))

    def operand_instruction(self, index: int, k_width: int) -> Tile:
        k, other = operand_dims(index)
        lanes = 16 if self.version == 1 else 32  # on RDNA3 both halves of a warp hold the same operands

        tile = _instruction(self.rank, lanes, k, k_width, (16, self.instr_shape[2] * lanes // 32))
        tile.copy("lane", 32 // lanes)
        tile.spread("register", other, self.instr_shape[1 - index if self.transposed else index] // 16)
        return tile


@dataclass(frozen=True)
class GridWmma(WmmaInstruction, WarpGrid):
    """WMMA as written up to Triton 3.6, with `warpsPerCTA`."""

    def check(self) -> None:
        self.check_instruction()
        self.check_grid()
        require(self.version > 1 or max(self.tiles) == 1, "tilesPerWarp", self.tiles, "be all ones in version 1")
        require(self.instr_shape[0] == 16, "instrShape", self.instr_shape, "be 16 by 16 beside warpsPerCTA")

    def describe(self, shape: Ints) -> list[str]:
        return [_describe("WMMA", self.result_instruction(), self.transposed), *self.describe_warps(self.warps_per_cta)]


@dataclass(frozen=True)
class Wmma(WmmaInstruction):
    """WMMA as written today, with bases that arrange whole instructions."""

    warp_bases: Matrix = field(default=(), metadata=about("warp", "The step of each bit of a warp, in instructions"))
    reg_bases: Matrix = field(default=(), metadata=about("register", "The steps within a warp, in instructions"))
    dims: int = field(default=2, metadata=about("rank", "2, or 3 with a batch dimension", (2, 3)))

    def check(self) -> None:
        self.check_instruction()
        require_one_of("rank", self.dims, (2, 3))
        require_steps(self.rank, register=self.reg_bases, warp=self.warp_bases)
        require_steps(self.rank, CGALayout=self.cga_layout)

    @property
    def rank(self) -> int:
        return self.dims

    def printed(self) -> dict[str, Any]:
        entries = super().printed()
        arrangement = {axis: entries.pop(axis, ()) for axis in ("register", "warp")}
        return entries | {"ctaLayout": arrangement}

    def result(self, shape: Ints) -> Tile:
        tile = self.result_instruction()
        tile.arrange(register=self.reg_bases, warp=self.warp_bases)
        return tile

    def operand(self, index: int, k_width: int, shape: Ints) -> Tile:
        k = operand_dims(index)[0] % self.rank
        registers = [basis for basis in without_steps_along(k, self.reg_bases) if any(basis)]

        tile = self.operand_instruction(index, k_width)
        tile.arrange(register=registers, warp=without_steps_along(k, self.warp_bases))
        return tile

    def describe(self, shape: Ints) -> list[str]:
        warps = count(1 << len(self.warp_bases), "warp")
        return [
            _describe("WMMA", self.result_instruction(), self.transposed),
            f"ctaLayout: its bases arrange whole instructions over {warps}, covering {by(self.result(shape).extent)}.",
            *describe_cluster(self.cga_layout, self.rank),
        ]
