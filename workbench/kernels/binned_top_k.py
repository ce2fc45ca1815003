"""Approximate top-k: deal each row into bins, keep the best of each, and select among those.

A winner is lost only when it shares a bin with a better one. With k winners falling at random into b bins, the
expected share that survives is the share of bins hit: (b / k) × (1 - (1 - 1/b)^k), or about 1 - (k - 1) / 2b.
"""

from numbers import Real

import triton
import triton.language as tl

from workbench.algorithms.bins import expected_recall
from workbench.errors import WorkbenchError
from workbench.kernels.grouped_top_k import top_k
from workbench.kernels.ranking import Ranking, load_keys
from workbench.kernels.rows import VECTOR_BYTES, AnyArray, Rows
from workbench.kernels.selection import FEWEST_SLOTS, MOST_KEYS, select, store_sorted, threshold_range, warps_for
from workbench.runtime.running import launch

MARGIN = 2 / 3
"""The share of the allowed misses to plan for, so that a small batch meets the target too."""
LOADS_IN_FLIGHT = 8
"""For each thread: the vectors that it asks for before it needs the first."""
SPARSEST = 1024
"""With more elements than this for each slot, `top_k` costs hardly more than the one read that both must make."""
LONG_ROW, ENOUGH_ROWS = 131072, 128
"""One program reads each row, so a few long rows would leave most of the GPU idle."""


@triton.jit
def approx_top_k_kernel(
    x_ptr: tl.tensor,
    values_ptr: tl.tensor,
    indices_ptr: tl.tensor,
    cols: tl.tensor,
    k: tl.tensor,
    BINS: tl.constexpr,
    DEPTH: tl.constexpr,
    SLOTS: tl.constexpr,
    VECTOR: tl.constexpr,
) -> None:
    cols = cols // VECTOR * VECTOR
    row_ptr = x_ptr + tl.program_id(0).to(tl.int64) * cols

    # Element i goes to bin i % BINS. So a bin stays in one thread, and neighbours, which are often alike, never meet.
    best = tl.full((BINS,), -(2**31), tl.int32)
    best_start = tl.zeros((BINS,), tl.int32)
    for first in range(0, cols, DEPTH * BINS):
        for layer in tl.static_range(DEPTH):
            start = first + layer * BINS
            keys = load_keys(row_ptr, start + tl.arange(0, BINS), cols)
            best_start = tl.where(keys > best, start, best_start)
            best = tl.maximum(keys, best)

    low, high = threshold_range(best, SLOTS)
    bins, _ = select(best, low, high, SLOTS)
    store_sorted(row_ptr, cols, tl.gather(best_start, bins, axis=0) + bins, values_ptr, indices_ptr, k)


def approx_top_k(x: AnyArray, k: int, recall: float = 0.95) -> tuple[AnyArray, AnyArray]:
    """About the k largest of each row, in falling order, and their int32 indices.

    On average at least the share `recall` of them are among the true k largest, and the first is always the
    maximum. Where bins would be no faster than `top_k`, the result is `top_k`'s.
    """
    ranking = Ranking(x, k)
    if not isinstance(recall, Real) or not 0 < recall <= 1:
        raise WorkbenchError(f"recall is a share, above 0 and at most 1, such as 0.95. It cannot be {recall!r}.")

    rows, slots = ranking.rows, max(ranking.slots, FEWEST_SLOTS)
    bins = None if ranking.is_empty else _bins_for(rows, ranking.k, slots, recall)
    if bins is None:
        return top_k(x, k)

    warps = max(warps_for(bins, slots), min(triton.next_power_of_2(rows.length) // 16384, 8))
    depth = max(1, LOADS_IN_FLIGHT * VECTOR_BYTES * 32 * warps // (bins * rows.array.itemsize))
    settings = {"BINS": bins, "DEPTH": depth, "SLOTS": slots, "VECTOR": rows.vector, "num_warps": warps}
    launch(approx_top_k_kernel, (rows.count,), rows.array, *ranking.outputs, rows.length, ranking.k, **settings)
    return ranking.result()


def _bins_for(rows: Rows, k: int, slots: int, recall: float) -> int | None:
    """The fewest bins that are enough, or None where the exact kernel is the better choice."""
    if recall == 1 or rows.length > SPARSEST * slots or (rows.length > LONG_ROW and rows.count < ENOUGH_ROWS):
        return None

    # Long rows get more than recall asks for, since bins are what the threads share out.
    one_load = 32 * VECTOR_BYTES // rows.array.itemsize
    bins = max(one_load, 2 * slots, min(triton.next_power_of_2(rows.length) // 128, 1024))
    while bins <= MOST_KEYS and 1 - expected_recall(k, bins) > MARGIN * (1 - recall):
        bins *= 2
    return bins if bins <= min(MOST_KEYS, rows.length // 8) else None
