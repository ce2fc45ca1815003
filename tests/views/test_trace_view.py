"""What the trace's pictures say, read back from their cells."""

import numpy as np
import pytest

import workbench as wb
from tests.sample_kernels import double, rows, strided_copy, transpose
from workbench.views.grid import BLANK
from workbench.views.trace_frame import Frame, Program
from workbench.views.trace_grids import COLOUR, Kind


def colours(grid):
    """By [row, column]."""
    numbers = grid.numbers.reshape(grid.arrangement.rows, -1)
    return np.where(numbers == BLANK, BLANK, COLOUR.of(numbers))


def test_each_cell_has_its_thread_or_its_fault():
    trace = wb.trace(double, (2,), rows(1, 1000), rows(1, 900), 1000, BLOCK=512)
    grids = Frame(Program(trace, 1), 1).grids
    expected = [*[Kind.UNTOUCHED] * 512, *np.arange(388) // 4, *[Kind.STRAY] * 100, *[Kind.MASKED] * 24]
    assert colours(grids.array).ravel().tolist() == expected

    # Warp 1's third instruction takes the third of each of its threads' four neighbours.
    row = colours(grids.sectors)[4 + 2].reshape(32, 4)
    assert row[:, 2].tolist() == list(range(32, 64))
    assert (row[:, [0, 1, 3]] == Kind.WASTED).all()
    assert (colours(grids.sectors) != BLANK).sum() == 8 * grids.access.sectors


def test_a_column_of_a_wide_matrix_is_drawn_as_a_column_where_it_lies():
    x = rows(128, 1024)
    trace = wb.trace(strided_copy, (1,), x[:, 700:], rows(1, 128), 1024, 1, BLOCK=128)
    grid = Frame(Program(trace, 0), 0).grids.array
    assert grid.arrangement.row_numbers == tuple(range(128))
    assert colours(grid)[:, 0].tolist() == list(range(128))
    assert grid.labellings[-1].names[1:] == tuple(f"={value:.3g}" for value in x[:, 700])


def test_races_and_unwritten_elements_are_on_the_picture_that_opens(tmp_path):
    view = wb.trace(transpose, (2,), rows(16, 16), rows(17, 16), N=16).view()
    shown = view.state()["shown"]
    assert (shown["program"], shown["step"]) == (1, 1)
    assert colours(Frame(Program(view.trace, 1), 1).grids.array).tolist() == [[Kind.RACE] * 16] * 16 + [
        [Kind.UNWRITTEN] * 16
    ]
    picture = view.save(tmp_path / "trace.svg").read_text()
    assert "and so does program 0" in picture
    assert "never written" in picture


def test_stepping_from_python():
    view = wb.trace(double, (3,), rows(1, 300), rows(1, 300), 300).view()
    assert "program 2, access 1 of 0–1" in view.show(program=2, step=1).picture().svg()
    with pytest.raises(wb.WorkbenchError, match="step must be from 0 to 1"):
        view.show(step=2)


def test_a_launch_with_no_programs_still_has_a_picture():
    view = wb.trace(double, (0,), rows(), rows(), 0).view()
    assert view.state()["shown"]["frames"] == {}
    assert "0 programs" in view.picture().svg()
