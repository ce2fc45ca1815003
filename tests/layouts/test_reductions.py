import random
import re

import numpy as np
import pytest

from tests.layouts import triton_cases as cases
from tests.layouts.triton_cases import ROWS, blocked_text
from workbench import WorkbenchError
from workbench.layouts import layout, reduction


def assert_steps_add_up(found):
    """Carry the steps out on real numbers, in every thread, for the line that its register 0 is on."""
    source = found.layout
    values = np.random.default_rng(0).integers(1000, size=source.shape)
    sums = np.broadcast_to(values.sum(axis=found.axis, keepdims=True), source.shape)

    held = values.ravel()[source.table]
    for step in found.steps:
        axis = source.axes.index(step.level)
        numbers = np.arange(1 if step.level == "register" else held.shape[axis])
        held = sum(held.take(numbers ^ partner, axis) for partner in step.partners)
    assert np.array_equal(held[..., 0], sums.ravel()[source.table[..., 0]])


@pytest.mark.parametrize("make", cases.REGISTERS)
def test_the_steps_compute_the_sum(make):
    rng = random.Random(0)
    for case in [make(rng) for _ in range(10)]:
        assert_steps_add_up(reduction(case.text, rng.randrange(case.rank), cases.shape_of(rng, case.rank)))


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("name", ["WGMMA_LAYOUT", "WGMMA_TRANSPOSED_LAYOUT", "WGMMA_LAYOUT_UPCAST_2X"])
def test_mosaic_layouts_that_are_not_linear(name, axis):
    assert_steps_add_up(reduction(name, axis, (192, 48)))


@pytest.mark.parametrize("seed", range(15))
def test_shuffles_and_barriers_match_tritons_ptx(ask_triton, seed):
    rng = random.Random(seed)
    case = cases.blocked(rng, rank=2, lanes=32, clustered=0)
    shape, axis = cases.shape_of(rng, 2, low=4, high=10), rng.randrange(2)

    ptx = ask_triton("reduction_ptx", text=case.text, shape=shape, axis=axis, warps=case.warps)
    within_warps = re.split(r"st\.shared|stmatrix", ptx)[0]
    masks = [int(mask) for mask in re.findall(r"shfl\.sync\.bfly\.b32\s+\S+ \S+ (\d+)", within_warps)]

    found = reduction(case.text, axis, shape)
    assert found.shuffles == len(masks)
    assert [step.partners[1] for step in found.steps if step.level == "lane"] == list(dict.fromkeys(masks))
    assert (found.crosses == "warp") == ("bar.sync" in ptx)


def test_groups_show_what_has_been_combined():
    found = reduction(blocked_text([1, 2], [16, 2], [1, 2], [1, 0]), shape=(16, 16))

    assert [(step.level, step.partners, step.groups.tolist()) for step in found.steps] == [
        ("register", (0, 1, 2, 3), [0, 0, 1, 1, 2, 2, 3, 3] * 2),
        ("lane", (0, 1), [0, 0, 0, 0, 1, 1, 1, 1] * 2),
        ("warp", (0, 1), [0] * 16),
    ]
    assert "lane XOR 1. That leaves 2 partial results" in found.explain()
    assert "register, lane and warp" in repr(found)


def test_an_axis_of_one_element_needs_no_steps():
    assert reduction(ROWS, 1, (16, 1)).crosses == "nothing"


@pytest.mark.parametrize(
    ("spec", "axis", "message"),
    [
        (ROWS, 2, "axis is 2"),
        (ROWS, "rows", "axis"),
        ("f32[4,4]", 0, "layout of registers"),
        ("DistributedLinearLayout([], [[0, 1], [0, 2], [0, 4], [0, 8], [0, 16]], [[1, 1]], [], [2, 32])", 0, "mix"),
    ],
)
def test_bad_arguments(spec, axis, message):
    with pytest.raises(WorkbenchError, match=message):
        reduction(layout(spec), axis).explain()
