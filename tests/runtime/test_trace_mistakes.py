"""The mistakes that a trace finds, and the sound kernels in which it must find none."""

import numpy as np
import pytest
import triton
import triton.language as tl

import workbench as wb
from tests.sample_kernels import double, line_of, rows, softmax, strided_copy
from workbench import kernels


def zeros(*shape):
    return np.zeros(shape, "f4")


def found(trace):
    return [(mistake.kind, mistake.array, mistake.line) for mistake in trace.mistakes]


@triton.jit
def moved(x_ptr, y_ptr, SOURCE: tl.constexpr, TARGET: tl.constexpr):
    """Each program copies 32 elements. The steps say how far apart the programs read, and write."""
    i = tl.arange(0, 32)
    x = tl.load(x_ptr + tl.program_id(0) * SOURCE + i)
    tl.store(y_ptr + tl.program_id(0) * TARGET + i, x)


def test_a_missing_mask_shows_at_once_even_in_a_large_grid():
    trace = wb.trace(moved, (1000,), zeros(31990), zeros(31990), SOURCE=32, TARGET=32)
    load, store = trace.mistakes_so_far
    assert not trace.is_checked
    assert (load.kind, load.line, load.program) == ("out-of-bounds", line_of(moved, "tl.load"), 999)
    assert (store.array, store.offsets.tolist()) == ("y_ptr", list(range(31990, 32000)))


def test_two_programs_store_to_one_element():
    trace = wb.trace(moved, (2,), zeros(64), zeros(62), SOURCE=32, TARGET=30)
    assert found(trace) == [("race", "y_ptr", line_of(moved, "tl.store"))]
    assert trace.mistakes[0].offsets.tolist() == [30, 31]
    assert "program 1 stores to y_ptr[30], and so does program 0" in trace.mistakes[0].message


@pytest.mark.parametrize(("start", "verb"), [(0, "tl.load"), (64, "tl.store")])
def test_a_program_reads_what_another_writes_through_an_alias(start, verb):
    memory = zeros(128)
    trace = wb.trace(moved, (2,), memory[start : start + 64], memory[32:96], SOURCE=32, TARGET=32)
    assert [(kind, line) for kind, _, line in found(trace)] == [("race", line_of(moved, verb))]


def test_lanes_of_one_store_race_only_if_they_disagree():
    assert found(wb.trace(strided_copy, (1,), zeros(8), zeros(1), 1, 0, BLOCK=8)) == []
    assert wb.trace(strided_copy, (1,), rows(1, 8), zeros(1), 1, 0, BLOCK=8).mistakes[0].kind == "race"


def test_a_grid_that_is_too_small():
    (mistake,) = wb.trace(softmax, (3,), rows(5, 100), zeros(5, 100), 100, BLOCK=128).mistakes
    assert (mistake.kind, mistake.line) == ("unwritten", line_of(softmax, "tl.store"))
    assert "200 of the 500 elements of y_ptr are never written, from y_ptr[3, 0] on" in mistake.message
    assert mistake.offsets.tolist() == list(range(300, 500))


def test_only_a_views_own_elements_need_writing():
    assert found(wb.trace(strided_copy, (1,), zeros(8), zeros(32)[::-4], 1, -4, BLOCK=8)) == []
    (mistake,) = wb.trace(strided_copy, (1,), zeros(8), zeros(40)[::-4], 1, -4, BLOCK=8).mistakes
    assert mistake.offsets.tolist() == [-32, -36]


def test_a_forgotten_store():
    @triton.jit
    def kernel(x_ptr, y_ptr):
        tl.load(x_ptr)

    assert found(wb.trace(kernel, (1,), zeros(4), zeros(4))) == [("unwritten", "y_ptr", line_of(kernel, "def "))]


def test_a_loop_that_never_ends_is_stopped_at_its_line():
    @triton.jit
    def kernel(x_ptr):
        while tl.max(tl.load(x_ptr + tl.arange(0, 2**13))) == 0:
            pass

    (mistake,) = wb.trace(kernel, (1,), np.zeros(2**13, "i8"), num_warps=32).mistakes
    assert (mistake.kind, mistake.line) == ("failure", line_of(kernel, "while"))
    assert "Check that its loops end" in mistake.message


def test_programs_that_draw_their_places_from_a_counter_do_not_race_when_run_alone():
    @triton.jit
    def kernel(counter_ptr, y_ptr):
        tl.store(y_ptr + tl.atomic_add(counter_ptr, 1), 1.0)

    trace = wb.trace(kernel, (200,), np.zeros(1, "i4"), zeros(200))
    assert trace.program(100)[1].offsets.tolist() == trace.program(0)[1].offsets.tolist() == [0]
    assert trace.mistakes_so_far == trace.mistakes == []


def test_sound_kernels_have_no_mistakes():
    @triton.jit
    def histogram(x_ptr, counts_ptr):
        tl.atomic_add(counts_ptr + tl.load(x_ptr + tl.arange(0, 32)), 1)

    x = rows(1, 300)
    assert found(wb.trace(double, (3,), x, x, 300)) == []
    assert found(wb.trace(histogram, (4,), np.ones(32, "i4"), np.zeros(8, "i4"))) == []
    assert found(wb.trace(kernels.softmax, rows(3, 100))) == []
