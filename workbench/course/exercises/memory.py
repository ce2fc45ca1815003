"""Lesson 3: coalescing, vector width, masks and alignment."""

from typing import Any

import numpy as np

import workbench as wb
from workbench.course.exercises.inputs import TARGET, floats, random
from workbench.course.expectations import Wanted, expect_layout, expect_number, expect_stores, expect_wide_accesses
from workbench.course.model import exercise, expect

SECTOR_BYTES = 32


@exercise(
    stub="sectors_fetched = ...  # for one load by one warp",
    hint="Work out the byte at which the first lane starts and the byte at which the last ends. Is any sector skipped?",
)
def sectors_fetched(answer: Any) -> str:
    """**Predict.** Memory is fetched in aligned *sectors* of 32 bytes. An array of `float32` starts at the start of a
    sector, and lane `i` of a warp loads its element `3 * i + 4`. How many sectors does that one load fetch?
    """
    sectors = len(np.unique((3 * np.arange(32) + 4) * 4 // SECTOR_BYTES))
    expect_number(answer, sectors, "the sectors")
    return f"The warp uses 128 of the {sectors * SECTOR_BYTES} bytes that it fetches."


@exercise(
    stub="""
    coalesced_layout = (
        "#ttg.blocked<{sizePerThread = [1, 1], threadsPerWarp = [32, 1], warpsPerCTA = [1, 4], order = [0, 1]}>"
    )
    """,
    hint="128 bits is 8 elements, so 8 lanes fill a row. The other lanes go down the rows, and `order` says so.",
)
def coalesced_layout(answer: Any) -> str:
    """**Design a layout** of 4 warps for loading a row-major 64 × 64 array of `float16`. A thread's first load must be
    128 bits wide, each lane must take the 128 bits that follow those of the lane before it, and no element may be
    loaded twice.
    """
    given = expect_layout(answer, (64, 64), "blocked")
    first = given.table[0, 0, :, :8]
    expect(first[0].tolist() == list(range(8)), f"Thread 0 starts with the elements at {first[0].tolist()}.", given)
    for lane, start in enumerate(first[:, 0].tolist()):
        expect(start == 8 * lane, f"Lane {lane} starts at element {start}, and should start at {8 * lane}.", given)
    expect(given.table.size == 64 * 64, f"Each element is loaded {given.table.size // 64**2} times.", given)
    return "One load by a warp now brings 512 bytes in a row."


@exercise(
    stub="""
    @triton.jit
    def gather_rows(table_ptr, starts_ptr, out_ptr, WIDTH: tl.constexpr):
        row = tl.program_id(0)
        cols = tl.arange(0, WIDTH)
        start = tl.load(starts_ptr + row)
        values = tl.load(table_ptr + start + cols)
        tl.store(out_ptr + row * WIDTH + cols, values)
    """,
    hint="The compiler knows nothing of `start`. Tell it with tl.multiple_of, which on a pointer would count bytes.",
)
def gather_rows(answer: Any) -> str:
    """**Mend a kernel.** This one copies rows that start at given places in a table of `float32`. It is right, but it
    loads 32 bits at a time. Every start is a multiple of 4 elements. Make its loads and stores of rows 128 bits wide.
    """
    table, starts = floats(4096), 4 * random.integers(0, 896, 5, dtype=np.int32)
    wanted = table[starts[:, np.newaxis] + np.arange(512)]
    expect_stores(answer, (len(starts),), table, starts, Wanted(wanted), WIDTH=512)
    expect_wide_accesses(wb.lower(answer, table, starts, wanted, WIDTH=512, target=TARGET))
    return "The compiler takes your word for it: with a start that broke the promise, a GPU would fault."
