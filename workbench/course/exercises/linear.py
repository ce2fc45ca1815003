"""Lesson 4: linear layouts, conversions, swizzles and bank conflicts."""

from typing import Any

import numpy as np

import workbench as wb
from workbench.course.expectations import expect_layout, whole_numbers
from workbench.course.model import exercise, expect
from workbench.layouts import CROSSINGS

SWIZZLED = "#ttg.shared_linear<{offset = [[0, 1], [0, 2], [0, 4], [0, 8], [1, 4], [2, 8], [4, 0]]}, alignment = 16>"
WHOLE_ROWS = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
ROW_A_LANE = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [32, 1], warpsPerCTA = [2, 2], order = [1, 0]}>"


@exercise(
    stub="xor_element = ...  # (row, column)",
    hint="In binary, 54 has bits 1, 2, 4 and 5. XOR the bases of those bits, and do not add them.",
)
def xor_element(answer: Any) -> str:
    """**Predict.** An 8 × 16 tensor lies in shared memory in a linear layout with these bases, one `[row, column]` for
    each bit of the offset, the lowest first. Which element is at offset 54?

    ```
    offset = [[0, 1], [0, 2], [0, 4], [0, 8], [1, 4], [2, 8], [4, 0]]
    ```
    """
    element = whole_numbers(answer, "row", "column")
    [(offset,)] = wb.layout(SWIZZLED, (8, 16)).owners(element)
    expect(offset == 54, f"{element} is at offset {offset}.")
    return "A basis that moves along both dimensions at once is all that a swizzle is."


@exercise(
    stub='conflict_free = "#ttg.swizzled_shared<{vec = 8, perPhase = 1, maxPhase = 1, order = [1, 0]}>"',
    hint="A row is 64 bytes, so two rows span the banks and can share a phase. How many groups of 8 has a row?",
)
def conflict_free(answer: Any) -> str:
    """**Design a layout** of shared memory for a 64 × 32 tile of `float16`. Threads read it in the layout below, with
    neighbouring lanes on neighbouring rows. Find a swizzle with no bank conflicts that keeps each read 128 bits wide.

    ```
    #ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [32, 1], warpsPerCTA = [2, 2], order = [1, 0]}>
    ```
    """
    banks = wb.bank_conflicts(ROW_A_LANE, expect_layout(answer, (64, 32), "swizzled_shared"), bits=16)
    expect(banks.vector == 8, f"A lane can now read only {16 * banks.vector} bits at a time.", banks)
    expect(banks.ways == 1, f"{banks.ways} lanes of one phase want different words of one bank.", banks)
    return "Each phase of eight lanes now covers all 32 banks once."


@exercise(
    stub=f'within_warps = "{WHOLE_ROWS}"',
    hint="In the tensor cores' layout each warp has 16 whole rows. Make a warp's part of your layout 16 rows high.",
)
def within_warps(answer: Any) -> str:
    """**Design a layout.** A 64 × 64 result leaves Hopper's tensor cores in `WGMMA_LAYOUT`. To store it, each thread
    should hold runs of 8 along a row. Converting to the layout below gives that, but through shared memory. Find a
    blocked layout with such runs that no element has to leave its warp to reach.
    """
    given = expect_layout(answer, (64, 64), "blocked")
    first = given.table[0, 0, 0, :8].tolist()
    expect(first == list(range(8)), f"Thread 0 starts with the elements at {first}, which is no run of 8.", given)

    moves = wb.conversion("WGMMA_LAYOUT", given)
    leaving = np.argwhere(moves.by_element >= CROSSINGS.index("warp")).tolist()
    expect(not leaving, f"{len(leaving):,} elements change warps, from {tuple(*leaving[:1])} on.", moves)
    return "Shuffles could do this conversion, with no barrier."
