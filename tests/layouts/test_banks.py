import random

import numpy as np
import pytest

from tests.layouts import triton_cases as cases
from tests.layouts.triton_cases import HOPPER, ROWS, blocked_text, swizzled_text
from workbench import WorkbenchError
from workbench.layouts import bank_conflicts

A_ROW_A_LANE = blocked_text([1, 8], [32, 1], [4, 1], [1, 0])
PLAIN = swizzled_text(1, 1, 1)


def random_pairs(count):
    rng = random.Random(0)
    while count:
        held = rng.choice([cases.blocked, cases.mma_v2, cases.mma_operand, cases.mfma_operand, cases.linear])(rng)
        if held.rank == 2 and held.blocks == 1:
            count -= 1
            memory = cases.swizzled(rng, rank=2, clustered=0).text
            yield held, memory, rng.choice([8, 16, 32, 64]), cases.shape_of(rng, 2, low=7)


def test_excess_matches_gluon(ask_triton):
    seen = set()
    for held, memory, bits, shape in random_pairs(150):
        if held.lanes == 64 and cases.IS_3_6:
            continue  # 3.6 serves 64 lanes at once, where 3.9 serves 32

        theirs = ask_triton("excess", text=held.text, memory=memory, shape=shape, bits=bits, **held.counts)
        assert bank_conflicts(held.text, memory, bits, shape).excess == theirs, (held.text, memory, bits, shape)
        seen.add(theirs)
    assert seen >= {0, 1, 3, 7}


def test_a_wavefront_takes_one_word_from_each_bank():
    for held, memory, bits, shape in random_pairs(40):
        found = bank_conflicts(held.text, memory, bits, shape)
        access = found.access(found.accesses - 1, warp=held.warps - 1)
        assert np.array_equal(found.shared.table[access.offsets], access.elements)
        assert access.wavefronts.max() + 1 == found.wavefronts[0, -1, -1]

        for wavefront in np.unique(access.wavefronts):
            words = np.unique(access.offsets[access.wavefronts == wavefront] * bits // 32)
            assert len(np.unique(words % 32)) == len(words)


def test_reading_down_a_column():
    found = bank_conflicts(A_ROW_A_LANE, PLAIN, bits=16, shape=(128, 64))
    assert (found.excess, found.vector, found.accesses, found.lanes_per_phase) == (7, 8, 8, 8)
    assert "up to 32 wavefronts where 4 would do" in found.explain()

    access = found.access(1)
    assert access.banks[0].tolist() == access.banks[31].tolist() == [4, 4, 5, 5, 6, 6, 7, 7]
    assert access.wavefronts.tolist() == list(range(32))


@pytest.mark.parametrize(
    ("memory", "excess"),
    [
        (swizzled_text(8, 1, 8), 0),
        ("NVMMASharedLayout(128, 16)", 0),
        ("#ttg.padded_shared<[64:+8] {order = [1, 0], shape = [128, 64]}>", 0),
        ("#ttg.padded_shared<[128:+8] {order = [1, 0], shape = [128, 64]}>", 1),
    ],
)
def test_swizzling_and_padding_remove_conflicts(memory, excess):
    assert bank_conflicts(A_ROW_A_LANE, memory, shape=(128, 64)).excess == excess


def test_mosaic_counts_as_triton_does():
    assert bank_conflicts("WGMMA_LAYOUT", PLAIN, 16, (64, 64)).excess == bank_conflicts(HOPPER, PLAIN, 16).excess == 7
    assert bank_conflicts("WGMMA_LAYOUT", "bf16[64,72]{1,0}").excess == 0


def test_a_conflict_that_gluon_misses_is_shown():
    # Lane 1 wants the second half of a word in lane 0's bank.
    found = bank_conflicts(
        blocked_text([1, 1], [32, 1], [1, 1], [0, 1]), swizzled_text(1, 1, 2), bits=16, shape=(2, 64)
    )
    assert (found.excess, found.ways) == (0, 2)
    assert "Gluon counts an excess of 0" in found.explain()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bank_conflicts(PLAIN, ROWS), "first argument"),
        (lambda: bank_conflicts(ROWS, HOPPER), "second argument"),
        (lambda: bank_conflicts(ROWS, PLAIN, bits=12), "bits is 12"),
        (lambda: bank_conflicts(ROWS, PLAIN).access(0, warp=4), "warp is 4"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(WorkbenchError, match=message):
        call()
