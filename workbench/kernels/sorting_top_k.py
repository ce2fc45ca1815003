"""The first two rungs of top-k: take the maximum k times, and keep the best k with a sorting network."""

import triton
import triton.language as tl

from workbench.kernels.ranking import Ranking, load_entries, store_entries
from workbench.kernels.rows import AnyArray, check_knobs
from workbench.runtime.running import launch

LOWEST_ENTRY = tl.constexpr(-(2**63))
HIGHEST_ENTRY = tl.constexpr(2**63 - 1)


@triton.jit
def naive_top_k_kernel(
    x_ptr: tl.tensor, values_ptr: tl.tensor, indices_ptr: tl.tensor, cols: tl.tensor, k: tl.tensor, BLOCK: tl.constexpr
) -> None:
    row = tl.program_id(0).to(tl.int64)

    ceiling = tl.full((), HIGHEST_ENTRY, tl.int64)
    for place in range(k):
        best = tl.full((BLOCK,), LOWEST_ENTRY, tl.int64)
        for start in range(0, cols, BLOCK):
            entries = load_entries(x_ptr + row * cols, start + tl.arange(0, BLOCK), cols)
            best = tl.where((entries <= ceiling) & (entries > best), entries, best)

        winner = tl.max(best, axis=0)
        store_entries(values_ptr, indices_ptr, row * k + place, winner, None)
        ceiling = winner - 1


def top_k_naive(x: AnyArray, k: int, *, BLOCK: int = 1024, num_warps: int = 4) -> tuple[AnyArray, AnyArray]:
    """Top-k by finding the largest element, then the largest below that, and so on. It reads each row k times."""
    check_knobs(num_warps, BLOCK)
    ranking = Ranking(x, k)
    if not ranking.is_empty:
        rows = ranking.rows
        arguments = (rows.array, *ranking.outputs, rows.length, ranking.k)
        launch(naive_top_k_kernel, (rows.count,), *arguments, BLOCK=BLOCK, num_warps=num_warps)
    return ranking.result()


@triton.jit
def bitonic_top_k_kernel(
    x_ptr: tl.tensor,
    values_ptr: tl.tensor,
    indices_ptr: tl.tensor,
    rows: tl.tensor,
    cols: tl.tensor,
    k: tl.tensor,
    ROWS: tl.constexpr,
    BLOCK: tl.constexpr,
    SLOTS: tl.constexpr,
    LOOPS: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    row_ptr = x_ptr + tl.minimum(row, rows - 1) * cols
    col = tl.arange(0, BLOCK)[None, :]

    best = tl.topk(load_entries(row_ptr, col, cols), SLOTS)
    if LOOPS:
        for start in range(BLOCK, cols, BLOCK):
            # Set a rising list against a falling one, and the larger of each pair are the best half of both.
            rising = tl.flip(tl.topk(load_entries(row_ptr, start + col, cols), SLOTS), 1)
            best = tl.bitonic_merge(tl.maximum(best, rising), descending=True)

    place = tl.arange(0, SLOTS)[None, :]
    store_entries(values_ptr, indices_ptr, row * k + place, best, (row < rows) & (place < k))


def top_k_bitonic(x: AnyArray, k: int) -> tuple[AnyArray, AnyArray]:
    """Top-k by passing each tile through a sorting network, and merging its best k with the best so far.

    It reads each row once, but every element goes through about (log2 k)² / 2 exchanges of 64 bits.
    """
    ranking = Ranking(x, k)
    if not ranking.is_empty:
        rows, slots = ranking.rows, ranking.slots
        tile = max(1024, 2 * slots)
        block = min(tile, max(slots, triton.next_power_of_2(rows.length)))

        arguments = (rows.array, *ranking.outputs, rows.count, rows.length, ranking.k)
        settings = {"ROWS": tile // block, "BLOCK": block, "SLOTS": slots, "LOOPS": rows.length > block}
        grid = (triton.cdiv(rows.count, tile // block),)
        launch(bitonic_top_k_kernel, grid, *arguments, **settings, num_warps=tile // 256)
    return ranking.result()
