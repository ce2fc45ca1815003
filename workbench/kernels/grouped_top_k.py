"""Tuned top-k: rank groups of neighbours by their maxima, and look inside only the best k.

A group that is not among the best k cannot hold a winner, since k other groups each have something better. So most
elements are read once, cost about six instructions, and are never looked at again. Groups are runs of neighbours
and stay in order, so a tie between groups goes to the lowest index just as a tie between elements does.

A row too long for one program gets a pyramid. A launch that fills the whole GPU writes out each group's maximum,
and those maxima are a shorter row to rank. The last launch starts at the top of the pyramid and works down.
"""

from typing import Any

import triton
import triton.language as tl

from workbench.kernels.ranking import Ranking, load_keys, store_keys
from workbench.kernels.rows import AnyArray, Rows, check_knobs
from workbench.kernels.selection import FEWEST_SLOTS, MOST_KEYS, log2, select, store_sorted, threshold_range, warps_for
from workbench.kernels.short_top_k import is_short, launch_short
from workbench.runtime.outputs import Output
from workbench.runtime.running import launch

LARGEST_GROUP = 64
LONGEST_TOP, LOADED_BY_THREAD = 32768, 128
"""The most elements that one program, and one of its threads, reads to find the top level's maxima."""
MAXIMA_TILE = 4096


@triton.jit
def group_maxima(
    row_ptr: tl.tensor, cols: tl.tensor, GROUP: tl.constexpr, BLOCK: tl.constexpr, VECTOR: tl.constexpr
) -> tl.tensor:
    """The largest key in each of the first BLOCK groups, with each held by one thread only.

    A group spans several lanes, and `tl.max` would leave its maximum in all of them, to be counted over and over
    by each. So `tl.max` takes only what one load gave a thread, and `tl.split` deals out the rest.
    """
    loaded: tl.constexpr = min(GROUP, VECTOR)
    keys = load_keys(row_ptr, tl.arange(0, BLOCK * GROUP), cols)
    if loaded > 1:
        keys = tl.max(tl.reshape(keys, (keys.numel // loaded, loaded)), axis=1)

    for _ in tl.static_range(log2(GROUP // loaded)):
        left, right = tl.split(tl.reshape(keys, (keys.numel // 2, 2)))
        keys = tl.maximum(left, right)
    return keys


@triton.jit
def maxima_kernel(
    x_ptr: tl.tensor,
    maxima_ptr: tl.tensor,
    cols: tl.tensor,
    groups: tl.tensor,
    GROUP: tl.constexpr,
    BLOCK: tl.constexpr,
    VECTOR: tl.constexpr,
) -> None:
    cols = cols // VECTOR * VECTOR
    tiles = tl.cdiv(groups, BLOCK)
    row = (tl.program_id(0) // tiles).to(tl.int64)
    first = tl.program_id(0) % tiles * BLOCK

    maxima = group_maxima(x_ptr + row * cols + first * GROUP, cols - first * GROUP, GROUP, BLOCK, VECTOR)
    group = first + tl.arange(0, BLOCK)
    store_keys(maxima_ptr + row * groups + group, maxima, group < groups)


@triton.jit
def top_k_kernel(
    values_ptr: tl.tensor,
    indices_ptr: tl.tensor,
    k: tl.tensor,
    level_ptrs: tl.tuple,
    lengths: tl.tuple,
    GROUPS: tl.constexpr,
    BLOCK: tl.constexpr,
    SLOTS: tl.constexpr,
    VECTORS: tl.constexpr,
) -> None:
    """Level 0 is the row itself, and each later level holds the maxima of the groups of the one before."""
    row = tl.program_id(0).to(tl.int64)
    top: tl.constexpr = len(level_ptrs) - 1

    cols = lengths[top] // VECTORS[top] * VECTORS[top]
    maxima = group_maxima(level_ptrs[top] + row * cols, cols, GROUPS[top], BLOCK, VECTORS[top])
    low, high = threshold_range(maxima, SLOTS)
    winners, low = select(maxima, low, high, SLOTS)

    # Each winning group has a member that reaches the last threshold, so the next search starts from there.
    for level in tl.static_range(top, -1, -1):
        if GROUPS[level] > 1:
            cols = lengths[level] // VECTORS[level] * VECTORS[level]
            members = winners[:, None] * GROUPS[level] + tl.arange(0, GROUPS[level])[None, :]
            keys = load_keys(level_ptrs[level] + row * cols, members, cols)
            best, low = select(tl.reshape(keys, (keys.numel,)), low, high, SLOTS)
            winners = tl.gather(winners, best // GROUPS[level], axis=0) * GROUPS[level] + best % GROUPS[level]

    store_sorted(level_ptrs[0] + row * lengths[0], lengths[0], winners, values_ptr, indices_ptr, k)


def top_k(
    x: AnyArray, k: int, *, one_launch_up_to: int = 8192, num_warps: int | None = None
) -> tuple[AnyArray, AnyArray]:
    """The k largest of each row in falling order, and their int32 indices. Of equal elements the first ones win.

    Rows longer than `one_launch_up_to` have their groups' maxima written out by a launch of their own. So do all
    over 32,768, and none with fewer than 16 elements for each result.
    """
    check_knobs(num_warps)
    ranking = Ranking(x, k)
    if ranking.is_empty:
        return ranking.result()

    if is_short(ranking):
        launch_short(ranking)
    else:
        _launch_pyramid(ranking, x, one_launch_up_to, num_warps)
    return ranking.result()


def _launch_pyramid(ranking: Ranking[Any], x: Any, one_launch_up_to: int, num_warps: int | None) -> None:
    slots = max(ranking.slots, FEWEST_SLOTS)
    levels, groups = [ranking.rows], []
    while levels[-1].length > min(max(one_launch_up_to, 16 * slots), LONGEST_TOP):
        groups.append(_group_size(levels[-1].length, slots))
        levels.append(_maxima_of(levels[-1], groups[-1], x))

    # The top level's maxima never go to memory, and cost more to select from than members do. So lean to fewer.
    top_length = triton.next_power_of_2(levels[-1].length)
    groups.append(_group_size(2 * top_length, slots))
    block = top_length // groups[-1]
    warps = max(warps_for(max(block, slots * max(groups)), slots), top_length // (32 * LOADED_BY_THREAD))

    arguments = (ranking.k, tuple(level.array for level in levels), tuple(level.length for level in levels))
    settings = {
        "GROUPS": tuple(groups),
        "BLOCK": block,
        "SLOTS": slots,
        "VECTORS": tuple(level.vector for level in levels),
    }
    launch(top_k_kernel, (ranking.rows.count,), *ranking.outputs, *arguments, **settings, num_warps=num_warps or warps)


def _group_size(length: int, slots: int) -> int:
    """There are length / group maxima to select from and then slots × group members, so balance the two."""
    balanced = 1 << (triton.cdiv(length, slots) - 1).bit_length() // 2
    group = min(balanced, LARGEST_GROUP, MOST_KEYS // slots)
    return group if group >= 4 else 1


def _maxima_of(rows: Rows, group: int, model: Any) -> Rows:
    """The next level of the pyramid. Its rows are padded with the lowest key, so that each starts on a vector."""
    groups = triton.cdiv(rows.length, 16 * group) * 16
    maxima = Output("maxima", model, (rows.count, groups)).argument

    block = MAXIMA_TILE // group
    grid = (rows.count * triton.cdiv(groups, block),)
    settings = {"GROUP": group, "BLOCK": block, "VECTOR": rows.vector, "num_warps": 2}
    launch(maxima_kernel, grid, rows.array, maxima, rows.length, groups, **settings)
    return Rows(maxima)
