"""Lesson 2: blocked encodings."""

from typing import Any

import numpy as np

import workbench as wb
from workbench.course.expectations import expect_layout, expect_number, whole_numbers
from workbench.course.model import exercise, expect
from workbench.layouts import Layout

PATCHES = "#ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [4, 8], warpsPerCTA = [2, 2], order = [1, 0]}>"


def element_at(layout: Layout, warp: int, lane: int, register: int) -> tuple[int, ...]:
    """The coordinates of what a position holds, once it is known that the layout has such a position."""
    for name, number, size in zip(layout.axes[1:], (warp, lane, register), layout.sizes[1:], strict=True):
        expect(0 <= number < size, f"The {name}s go from 0 to {size - 1}, so there is no {name} {number}.")
    return tuple(map(int, np.unravel_index(layout.table[0, warp, lane, register], layout.shape)))


def expect_owner(answer: Any, layout: Layout, element: tuple[int, ...]) -> None:
    warp, lane, register = whole_numbers(answer, "warp", "lane", "register")
    held = element_at(layout, warp, lane, register)
    expect(held == element, f"Register {register} of lane {lane} in warp {warp} holds {held}, not {element}.")


@exercise(
    stub="blocked_owner = ...  # (warp, lane, register)",
    hint="A warp covers 8 × 16 and a thread 2 × 2. Find the warp, then the patch inside it. Columns count first.",
)
def blocked_owner(answer: Any) -> None:
    """**Predict.** A 16 × 32 tensor has this layout. Which warp, lane and register hold the element in row 11, column
    6? Everything counts from 0.

    ```
    #ttg.blocked<{sizePerThread = [2, 2], threadsPerWarp = [4, 8], warpsPerCTA = [2, 2], order = [1, 0]}>
    ```
    """
    expect_owner(answer, wb.layout(PATCHES, (16, 32)), (11, 6))


@exercise(
    stub="copies_held = ...  # threads that hold each element",
    hint="The layout's tile is 16 × 32. Along each dimension, how many times does the tensor fit in it?",
)
def copies_held(answer: Any) -> str:
    """**Predict.** The same layout is given a tensor of only 8 × 8. How many threads hold each element?"""
    expect_number(answer, len(wb.layout(PATCHES, (8, 8)).owners((0, 0))), "the threads that hold an element")
    return "Every thread must hold something, so the spare ones hold copies, and repeat the same arithmetic."


@exercise(
    stub=f'row_per_warp = "{PATCHES}"',
    hint="Put all 32 lanes along the row and all 4 warps down the rows. Then how much is left for each lane?",
)
def row_per_warp(answer: Any) -> str:
    """**Design a layout.** Change this one so that in a 4 × 128 tensor each warp holds exactly one row, and each lane
    holds four neighbours in it.
    """
    given = expect_layout(answer, (4, 128), "blocked")
    rows, columns = np.divmod(given.table[0], 128)
    for warp in range(4):
        held = np.unique(rows[warp]).tolist()
        expect(len(held) == 1, f"Warp {warp} holds parts of rows {held}.", given)

    first = np.unique(columns[0, 0]).tolist()
    expect(first == [0, 1, 2, 3], f"Lane 0 holds columns {first}, and should hold [0, 1, 2, 3].", given)
    return "A sum along a row now needs only shuffles, since it never leaves its warp."
