"""Lesson 5: fragmented arrays in Mosaic GPU."""

from typing import Any

import numpy as np

import workbench as wb
from workbench.course.exercises.blocked import element_at
from workbench.course.expectations import expect_layout, expect_number, whole_numbers
from workbench.course.model import exercise, expect


@exercise(
    stub="fragment_registers = ...  # (registers, elements in each)",
    hint="A warpgroup has 128 threads and nothing is held twice. In this layout a lane holds pairs of neighbours.",
)
def fragment_registers(answer: Any) -> None:
    """**Predict.** A `FragmentedArray` of 128 × 40 is in `WGMMA_LAYOUT`. Each of its registers is a short vector. How
    many registers does a thread have, and how many elements are in each?
    """
    registers, length = whole_numbers(answer, "registers", "elements in each")
    given = wb.layout("WGMMA_LAYOUT", (128, 40))
    expect_number(length, given.vector, "the elements in a register")
    expect_number(registers, given.sizes[-1] // given.vector, "the registers")


@exercise(
    stub="row_sum_shuffles = ...  # for each thread",
    hint="How many lanes share a row, and so how many rounds halve them to one? How many rows has a thread a part of?",
)
def row_sum_shuffles(answer: Any) -> str:
    """**Predict.** Each row of a 64 × 64 `float32` array in `WGMMA_LAYOUT` is summed. A thread first adds up what it
    holds of each row. How many shuffles does it then make?
    """
    expect_number(answer, wb.reduction("WGMMA_LAYOUT", axis=1, shape=(64, 64)).shuffles, "the shuffles")
    return "No row leaves its warp, so a softmax on a tensor core's result needs no shared memory."


@exercise(
    stub='''
    wgmma_bases = """#ttg.linear<{
        register = [[0, 1], [0, 2], [0, 4]],
        lane = [[0, 8], [1, 0], [2, 0], [4, 0], [8, 0]],
        warp = [[16, 0], [32, 0]],
        block = []
    }>"""
    ''',
    hint='A basis is what one bit reaches alone. Hover lanes 1, 2, 4, 8 and 16 in wb.layout("WGMMA_LAYOUT").',
)
def wgmma_bases(answer: Any) -> str:
    """**Design a layout.** Write Mosaic's `WGMMA_LAYOUT` for a 64 × 16 array as one of Triton's linear layouts. The
    bases below are the right nine, but some are in the wrong places.
    """
    given, wanted = expect_layout(answer, (64, 16), "linear"), wb.layout("WGMMA_LAYOUT", (64, 16))
    expect(given.sizes == wanted.sizes, f"A thread should have {wanted.sizes[-1]} registers, not {given.sizes[-1]}.")
    for _, warp, lane, register in np.argwhere(given.table != wanted.table)[:1].tolist():
        where = f"Register {register} of lane {lane} in warp {warp} holds {element_at(given, warp, lane, register)}"
        expect(False, f"{where}, and in WGMMA_LAYOUT it holds {element_at(wanted, warp, lane, register)}.", given)
    return "The two compilers spell it differently, and the hardware leaves them no choice about the table."
