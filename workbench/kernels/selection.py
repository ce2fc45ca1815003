"""Picking the best few of the keys that a program holds, without sorting them.

Counting is cheap: two instructions a key. So guess a threshold, count the keys that reach it, and halve the range
of the guess until just enough do. Only those few are ever sorted.
"""

import triton
import triton.language as tl

from workbench.kernels.ranking import load_entries, store_entries

FEWEST_SLOTS = 8
"""Selecting fewer costs no less, so smaller values of k share one compilation."""
MOST_KEYS = 8192
"""The most to select from at once: 32 for each thread of 8 warps."""
SIGN = tl.constexpr(-(2**31))


def warps_for(keys: int, slots: int) -> int:
    """As few as can hold the keys, since each step's sum must cross them all.

    In a lone warp a gather is a shuffle for each pair of registers, so beyond one slot a lane it takes two warps.
    """
    return max(keys // (32 * 32), triton.cdiv(slots, 128), 1 if slots <= 32 else 2)


@triton.constexpr_function
def log2(power: int) -> int:
    return power.bit_length() - 1


@triton.jit
def threshold_range(keys: tl.tensor, SLOTS: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """A key that at least SLOTS of `keys` reach, and the highest. Deal them into SLOTS hands: each has a best."""
    best_of_hand = tl.max(tl.reshape(keys, (keys.numel // SLOTS, SLOTS)), axis=0)
    return tl.min(best_of_hand, axis=0), tl.max(best_of_hand, axis=0)


@triton.jit
def count_reaching(keys: tl.tensor, threshold: tl.tensor) -> tl.tensor:
    """How many keys are at least `threshold`, which must not be the lowest integer.

    With both made unsigned, key - threshold carries out of 32 bits just when the key reaches it. Adding up carries
    takes two instructions a key, where adding up comparisons takes over three.
    """
    unsigned_keys = (keys ^ SIGN).to(tl.uint32).to(tl.uint64)
    carries = (unsigned_keys + (-(threshold ^ SIGN)).to(tl.uint32)) >> 32
    return tl.sum(carries.to(tl.int32), axis=0)


@triton.jit
def select(keys: tl.tensor, low: tl.tensor, high: tl.tensor, SLOTS: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """The positions of the best SLOTS keys, in rising order, and a threshold that they all reach.

    At least SLOTS keys must reach `low`, and none may pass `high`.
    """
    above = 0
    while low < high:
        middle = (low | high) - ((low ^ high) >> 1)  # the mean, rounded up, with no overflow
        count = count_reaching(keys, middle)

        # A count of exactly SLOTS moves both ends, past each other. Without ties that comes long before step 32.
        low = tl.where(count >= SLOTS, middle, low)
        high = tl.where(count <= SLOTS, middle - 1, high)
        above = tl.where(count < SLOTS, count, above)

    # Keys above the threshold all win, and those on it fill the remaining slots from the left. One scan counts both.
    seen = tl.cumsum(tl.where(keys > low, 1 << 16, (keys == low).to(tl.int32)), axis=0)
    winners_so_far = (seen >> 16) + tl.minimum(seen & 0xFFFF, SLOTS - above)
    return positions_of_steps(winners_so_far, SLOTS), low


@triton.jit
def positions_of_steps(counts: tl.tensor, SLOTS: tl.constexpr) -> tl.tensor:
    """Where a running count first passes 0, 1, 2 and so on.

    A winner cannot send itself to its slot, as Triton has no scatter. So each slot finds its winner by binary search.
    """
    slot = tl.arange(0, SLOTS)
    position = tl.zeros((SLOTS,), tl.int32)

    # Unrolled, the whole search would be repeated in each layout that its result is wanted in. A while loop is not.
    step = tl.full((), counts.numel // 2, tl.int32)
    while step > 0:
        count = tl.gather(counts, position + step - 1, axis=0)
        position = tl.where(count <= slot, position + step, position)
        step //= 2
    return position


@triton.jit
def store_sorted(
    row_ptr: tl.tensor, cols: tl.tensor, winners: tl.tensor, values_ptr: tl.tensor, indices_ptr: tl.tensor, k: tl.tensor
) -> None:
    """Sort the elements at `winners`, and store the best k as this program's row of the results."""
    entries = tl.sort(load_entries(row_ptr, winners, cols), descending=True)
    place = tl.arange(0, winners.numel)
    store_entries(values_ptr, indices_ptr, tl.program_id(0).to(tl.int64) * k + place, entries, place < k)
