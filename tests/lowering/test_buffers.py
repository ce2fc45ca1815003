"""Buffer assignment, against the totals that JAX reports and the rule that live arrays never overlap."""

import itertools

import jax
import numpy as np
import pytest

import workbench as wb
from tests.sample_jax import COMPILED, floats, layers, line_of

LAYERS = (floats(64, 128), floats(128, 256), floats(256, 32))


def running_product(rows):
    return jax.lax.scan(lambda total, row: (total * row + 1, total), rows[0], rows)[1]


@pytest.mark.parametrize(("function", "arguments"), [(layers, LAYERS), (running_product, [floats(8, 4096)])])
def test_the_totals_are_those_that_jax_reports(function, arguments):
    buffers = wb.lower(function, *arguments, target="cpu").buffers
    with jax.default_device(jax.devices("cpu")[0]):
        reported = jax.jit(function).lower(*arguments).compile().memory_analysis()

    assert buffers.bytes_for("argument") == reported.argument_size_in_bytes
    assert buffers.bytes_for("result") == reported.output_size_in_bytes
    assert buffers.bytes_for("temporary") == reported.temp_size_in_bytes > 0


@pytest.mark.parametrize("target", COMPILED)
def test_arrays_share_memory_only_by_taking_turns(target):
    buffers = wb.lower(layers, *LAYERS, target=target).buffers
    sharing = [
        (first, second)
        for first, second in itertools.combinations(buffers.arrays, 2)
        if first.allocation == second.allocation
        and max(first.offset, second.offset) < min(first.offset + first.size, second.offset + second.size)
    ]
    assert sharing
    assert all(first.end <= second.start for first, second in sharing)

    spectrum = next(array for array in buffers.arrays if array.type == "c64[64,129]")
    assert (spectrum.size, spectrum.line) == (64 * 129 * 8, line_of(layers, "fft.rfft"))
    assert buffers.steps[spectrum.start] == spectrum.name


def test_bytes_in_use_agree_with_marking_every_byte():
    buffers = wb.lower(layers, *LAYERS, target="cpu").buffers
    for step, size in enumerate(buffers.bytes_in_use):
        marks = {allocation: np.zeros(allocation.size, bool) for allocation in buffers.allocations}
        for array in buffers.arrays:
            marks[array.allocation][array.offset : array.offset + array.size] |= array.start <= step <= array.end
        assert size == sum(used.sum() for used in marks.values())


def test_a_donated_argument_holds_the_result():
    buffers = wb.lower(jax.jit(lambda x: x * x, donate_argnums=0), floats(1024), target="cpu").buffers
    assert [(each.role, each.size) for each in buffers.allocations] == [("argument and result", 4096)]
    assert max(buffers.bytes_in_use) == 4096
    assert repr(buffers.view()) == "4 KiB of memory · argument and result 4 KiB"


def test_the_picture_has_a_box_for_each_array_and_keeps_to_its_size():
    few = wb.lower(layers, *LAYERS, target="cpu").buffers
    sentences = [spot.sentence for spot in few.view().draw()[1]]
    assert all(str(array) in sentences for array in few.arrays)

    many = wb.lower(sum, [floats(16)] * 40, target="cpu").buffers.view().picture()
    assert "more allocations not drawn" in many.svg()
    assert many.height <= 330
