"""Diffs hide renumbering and nothing else."""

import difflib
import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.sample_kernels import line_of, rows, softmax
from workbench.lowering.alignment import aligned

MODULE = """#blocked = #ttg.blocked<{sizePerThread = [1], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>
tt.func @k(%arg0: f32, %arg1: f32) {
  %0 = math.exp %arg0 : f32 loc(#loc1)
  %1 = math.sin %arg1 : f32 loc(#loc2)
  %2 = arith.subf %0, %1 : f32 loc(#loc2)
  %3 = tt.splat %2 : f32 -> tensor<128xf32, #blocked> loc(#loc2)
}
#loc1 = loc("k.py":1:1)
"""


def changes(left, right):
    return [(pair.left, pair.right) for pair in aligned(left, right) if not pair.is_same]


def test_names_aliases_and_locations_are_noise():
    renumbered = re.sub(r"%(\w+)", r"%v_\1", MODULE).replace("#blocked", "#blocked7").replace("loc1", "loc9")
    assert changes(MODULE, "\n" + renumbered) == []


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("subf %0, %1", "subf %1, %0", [5]),
        ("exp %arg0", "exp %arg1", [3]),
        ("math.exp", "math.cos", [3]),
    ],
)
def test_a_real_change_marks_its_own_line(old, new, lines):
    assert changes(MODULE, MODULE.replace(old, new)) == [(line, line) for line in lines]


def test_an_alias_that_stands_for_another_layout_marks_its_uses():
    assert changes(MODULE, MODULE.replace("Thread = [1]", "Thread = [2]")) == [(1, 1), (6, 6)]


@given(*[st.lists(st.sampled_from("abcd"), max_size=30)] * 2)
def test_every_line_appears_once_and_in_order(left, right):
    pairs = aligned("\n".join(left), "\n".join(right))
    assert [pair.left for pair in pairs if pair.left] == list(range(1, len(left) + 1))
    assert [pair.right for pair in pairs if pair.right] == list(range(1, len(right) + 1))
    assert all(left[pair.left - 1] == right[pair.right - 1] for pair in pairs if pair.is_same)


def test_a_long_text_is_matched_as_well_as_difflib_would():
    draw = random.Random(0)
    left = [f"op{draw.randrange(400)}" for _ in range(3000)]
    right = [line if draw.random() < 0.9 else "other" for line in left[:1000] + ["new"] * 700 + left[1300:]]
    best = sum(block.size for block in difflib.SequenceMatcher(None, left, right, False).get_matching_blocks())
    assert sum(pair.is_same for pair in aligned("\n".join(left), "\n".join(right))) >= 0.99 * best


def test_two_settings_of_a_kernel():
    four, one = (wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, num_warps=n, target="sm_90") for n in (4, 1))
    diff = wb.diff(four, one)

    assert diff.settings == {"num_warps": ("4", "1")}
    assert [name for name in diff.stage_names if not diff.stage(name).changed] == ["ttir"]
    ((before, after),) = diff.layouts
    assert (before.line, before.layout.sizes[1], after.layout.sizes[1]) == (line_of(softmax, "tl.load"), 4, 1)
    assert diff.resources["shared_bytes"] == (16, 0)
    assert diff.instruction_mix["global memory"] == (4, 16)


def test_a_kernel_is_the_same_as_its_dump(dumped):
    live = wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, target="sm_90")
    diff = wb.diff(live, wb.load(dumped / "cache", kernel="softmax"))
    assert [name for name in diff.stage_names if not diff.stage(name).changed] == list(live.stages)
    assert diff.layouts == []


def test_what_cannot_be_compared():
    with pytest.raises(wb.WorkbenchError, match="got a str"):
        wb.diff("a.ttgir", "b.ttgir")
