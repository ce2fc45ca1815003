import random

import numpy as np
import pytest

from tests.layouts import triton_cases as cases
from tests.layouts.triton_cases import HOPPER, ROWS, blocked_text
from workbench import WorkbenchError
from workbench.layouts import CROSSINGS, conversion, layout


def by_search(source, target):
    """For each position of the target, the cheapest crossing from any owner, trying every one."""
    crossed = np.zeros(target.sizes, int)
    positions = np.indices(source.sizes).reshape(4, -1).T
    for element in np.unique(target.table):
        owners = positions[source.table.ravel() == element]
        for position in np.argwhere(target.table == element):
            crossed[tuple(position)] = ((owners != position) * [4, 3, 2, 1]).max(axis=1).min()
    return crossed


@pytest.mark.parametrize("seed", range(12))
def test_crossings_are_the_cheapest_possible(seed):
    rng = random.Random(seed)
    by_threads = {}
    while True:
        candidate = layout(cases.linear(rng, rank=2).text, (16, 8))
        if (source := by_threads.setdefault(candidate.sizes[:3], candidate)) != candidate:
            break

    found = conversion(source, candidate)
    expected = by_search(source, candidate)
    assert np.array_equal(found.by_position, expected)
    assert found.by_element.ravel().tolist() == [expected[candidate.table == element].max() for element in range(128)]


def test_layouts_that_are_not_linear():
    found = conversion("WGMMA_LAYOUT", "WGMMA_TRANSPOSED_LAYOUT", (64, 24))
    assert np.array_equal(found.by_position, by_search(found.source, found.target))
    assert found.crosses == "lane"


def test_a_renaming_is_what_triton_calls_trivial(ask_triton):
    rng = random.Random(0)
    verdicts = set()
    for _ in range(100):
        lanes, shape = rng.choice([[32, 1], [4, 8]]), cases.shape_of(rng, 2, high=9)
        patch = cases.shape_of(rng, 2, high=2)
        source = blocked_text(patch, lanes, [1, 1], [0, 1])
        target = blocked_text(rng.choice([patch, [1, 1]]), lanes, [1, 1], rng.sample([0, 1], 2))

        found = conversion(source, target, shape)
        assert found.is_renaming == ask_triton("is_trivial", text=source, other=target, shape=shape, warps=1)
        verdicts.add((found.crosses, found.is_renaming))
    assert verdicts == {("nothing", True), ("register", True), ("register", False), ("lane", False)}


@pytest.mark.parametrize(
    ("source", "target", "crosses"),
    [
        ("WGMMA_LAYOUT", layout(HOPPER), "nothing"),
        (layout(HOPPER), f"#ttg.dot_op<{{opIdx = 0, parent = {HOPPER}, kWidth = 2}}>", "nothing"),
        (layout(HOPPER, (128, 128)), "WGMMA_LAYOUT", "nothing"),
        (blocked_text([2, 2], [32, 1], [1, 1], [0, 1]), blocked_text([2, 2], [32, 1], [1, 1], [1, 0]), "register"),
        (blocked_text([1], [32], [1], [0]), blocked_text([2], [32], [1], [0]), "lane"),
        (ROWS, HOPPER, "warp"),
        (*(blocked_text([1], [32], [1], [0], f", CGALayout = [[{step}]]") for step in (1, 0)), "block"),
    ],
)
def test_what_a_conversion_crosses(source, target, crosses):
    found = conversion(source, target)
    assert found.crosses == crosses
    assert found.by_element.max() == CROSSINGS.index(crosses)
    assert f"crosses {crosses}" in repr(found)


def test_explanation_counts_the_elements():
    found = conversion(blocked_text([1], [32], [1], [0]), blocked_text([2], [32], [1], [0]))
    assert found.counts == {"nothing": 2, "register": 0, "lane": 62, "warp": 0, "block": 0}
    assert "2 stay in place; 62 change lane" in found.explain()


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (layout(ROWS, (32, 32)), "16x32 and 32x32"),
        (ROWS.replace("[4, 1]", "[8, 1]"), "4 warps and the target has 8"),
        (cases.swizzled_text(1, 1, 1), "layout of registers"),
    ],
)
def test_layouts_that_cannot_be_converted(target, message):
    with pytest.raises(WorkbenchError, match=message):
        conversion(layout(ROWS), target)
