import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from workbench.views.arrangement import Size, arrange, matrix
from workbench.views.grid import BLANK, Digit, Grid
from workbench.views.packing import packed

ROOM = Size(720, 200)


def unpacked(state):
    high, low = (np.frombuffer(state[key], "<i4") for key in ("high", "low"))
    return (np.add if state["isSum"] else np.bitwise_xor).outer(high, low).ravel()


@given(st.lists(st.integers(-1, 3), min_size=1, max_size=16))
def test_any_array_survives_packing(entries):
    assert unpacked(packed(np.array(entries))).tolist() == entries


def test_a_sum_that_would_wrap_in_a_narrow_type():
    assert unpacked(packed(np.uint8([5, 4, 3, 9, 8, 7]))).tolist() == [5, 4, 3, 9, 8, 7]


@pytest.mark.parametrize(
    ("text", "shape", "most_entries"),
    [("WGMMA_LAYOUT", (1024, 1024), 2048), ("WGMMA_LAYOUT", (960, 1000), 9000), ("{0,1}", (21, 50257), 4000)],
)
def test_a_regular_table_packs_to_about_its_square_root(text, shape, most_entries):
    layout = wb.layout(text, shape)
    for table in (layout.table, layout.first_positions):
        state = packed(table)
        assert np.array_equal(unpacked(state), table.ravel())
        assert len(state["high"]) + len(state["low"]) <= 4 * most_entries


def test_one_odd_entry_in_a_regular_table_is_kept():
    entries = np.arange(300 * 700)
    entries[-2] = 5
    assert np.array_equal(unpacked(packed(entries)), entries)


@given(st.lists(st.sampled_from([1, 2, 3, 8, 33, 200]), min_size=1, max_size=4).filter(lambda s: math.prod(s) < 10**5))
def test_an_arrangement_shows_every_element_once_and_in_order(shape):
    shown = arrange(tuple(shape), ROOM)
    grid = Grid("", shown, np.zeros((math.prod(shape), 1), int), {})

    cells = np.stack([grid.cells_at(at, np.arange(shown.rows), np.arange(shown.columns)) for at in range(shown.slices)])
    assert cells[cells != BLANK].tolist() == list(range(math.prod(shape)))


@pytest.mark.parametrize(
    ("shape", "directions", "slice_name"),
    [
        ((1024,), "dim 0 →  in rows of 64", "[:]"),
        ((256, 1), "dim 0 →  in rows of 32", "[:, 0]"),
        ((2, 1, 8, 16), "dim 2 ↓  dim 3 →", "[{}, 0, :, :]"),
        ((8, 16, 1), "dim 0 ↓  dim 1 →", "[:, :, 0]"),
    ],
)
def test_an_arrangement_names_the_dimensions_that_it_draws(shape, directions, slice_name):
    shown = arrange(shape, ROOM, run=4)
    assert (shown.directions, shown.slice_name) == (directions, slice_name)


def test_a_patch_never_spans_different_values():
    numbers = np.array([[0, 0, 0, 0, 1, 1], [0, 0, 0, 0, 1, 1], [2, 2, 2, 2, 2, 2], [2, 2, 2, 2, 2, 2]])
    grid = Grid("", matrix(4, 6, ""), numbers.reshape(-1, 1), {})

    assert grid.patch(Digit(1)) == (2, 2)
    assert grid.patch(Digit(2)) == (2, 6)
