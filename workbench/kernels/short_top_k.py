"""Top-k of short rows, such as a router's scores for its experts: many rows to a program, through a sorting network.

The network starts by comparing neighbours and ends with few entries left, so most of its work is between neighbours.
An entry carries its own index, so any may stand next to any other. Putting each thread's own side by side turns most
of the shuffles into comparisons of two registers.
"""

from typing import Any

import triton
import triton.language as tl

from workbench.kernels.folding import FEWEST_LANES, folded
from workbench.kernels.ranking import Ranking, load_entries, store_entries
from workbench.runtime.running import launch

TILE, HELD_BY_THREAD = 2048, 16
ALWAYS_SHORT = 128
"""Up to here sorting costs less than the fixed price of a selection, whatever k is."""


@triton.jit
def short_top_k_kernel(
    x_ptr: tl.tensor,
    values_ptr: tl.tensor,
    indices_ptr: tl.tensor,
    rows: tl.tensor,
    cols: tl.tensor,
    k: tl.tensor,
    ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
    WIDTH: tl.constexpr,
    SLOTS: tl.constexpr,
    VECTOR: tl.constexpr,
) -> None:
    cols = cols // VECTOR * VECTOR
    first_row = tl.program_id(0).to(tl.int64) * ROWS
    last = tl.minimum(rows - first_row, ROWS).to(tl.int32) - 1

    row, col = folded(ROWS, BLOCK, WIDTH)
    entries = load_entries(x_ptr + first_row * cols + tl.minimum(row, last) * cols, col, cols)
    entries = entries.reshape(BLOCK // WIDTH, ROWS, WIDTH).permute(1, 2, 0).reshape(ROWS, BLOCK)
    best = tl.topk(entries, SLOTS)

    row, place = tl.arange(0, ROWS)[:, None], tl.arange(0, SLOTS)[None, :]
    store_entries(values_ptr, indices_ptr, (first_row + row) * k + place, best, (row <= last) & (place < k))


def is_short(ranking: Ranking[Any]) -> bool:
    """Whether the network costs less than a selection. Its cost grows with k, and a selection's hardly does."""
    return ranking.rows.length <= max(ALWAYS_SHORT, TILE // ranking.slots, 2 * ranking.slots)


def launch_short(ranking: Ranking[Any]) -> None:
    rows, block = ranking.rows, max(ranking.slots, triton.next_power_of_2(ranking.rows.length))
    width = min(max(FEWEST_LANES, block // HELD_BY_THREAD) * rows.vector, block)

    arguments = (rows.array, *ranking.outputs, rows.count, rows.length, ranking.k)
    settings = {"ROWS": TILE // block, "BLOCK": block, "WIDTH": width, "SLOTS": ranking.slots, "VECTOR": rows.vector}
    grid = (triton.cdiv(rows.count, TILE // block),)
    launch(short_top_k_kernel, grid, *arguments, **settings, num_warps=TILE // (32 * HELD_BY_THREAD))
