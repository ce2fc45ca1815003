"""What bases do not show: buffers, padding and unused slots."""

import numpy as np
import pytest

from tests.layouts.triton_cases import swizzled_text
from workbench.layouts import layout

SWIZZLE = swizzled_text(2, 1, 2)


def test_buffers_follow_one_another():
    single = layout(SWIZZLE, (2, 4))
    three = layout(f"!ttg.memdesc<3x2x4xf16, {SWIZZLE}, #ttg.shared_memory, mutable>")

    assert single.table.tolist() == [0, 1, 2, 3, 6, 7, 4, 5]
    assert three.table.tolist() == [8 * buffer + index for buffer in range(3) for index in single.table]
    assert three.bases is None
    assert "3 buffers of 2x4" in three.explain()


def test_a_power_of_two_of_buffers_is_linear():
    assert layout(SWIZZLE, (2, 2, 4)).bases == {"offset": [[0, 0, 1], [0, 0, 2], [0, 1, 2], [1, 0, 0]]}


@pytest.mark.parametrize("shape", [(3,), (3, 1)])
def test_a_barrier_for_each_stage(shape):
    barriers = layout("#ttg.swizzled_shared<{vec = 1, perPhase = 1, maxPhase = 1, order = [0]}>", shape)
    assert barriers.table.tolist() == [0, 1, 2]


@pytest.mark.parametrize(("view", "allocation"), [("8x4", "3x8x4"), ("8x2", "8x4")])
def test_a_view_is_laid_out_as_its_allocation(view, allocation):
    assert layout(f"!ttg.memdesc<{view}xf16, {SWIZZLE}, #smem, mutable, {allocation}>") == layout(SWIZZLE, (8, 4))


def test_paddings_add_up_where_intervals_end_together():
    padded = layout("#ttg.padded_shared<[2:+1, 4:+2] {order = [0], shape = [8]}>")

    assert padded.table.tolist() == [0, 1, -1, 2, 3, -1, -1, -1, 4, 5, -1, 6, 7]
    assert padded.bases is None
    assert padded.summary == "13 offsets, with 5 of padding"
    assert padded.replace(shape=(4,)).table.tolist() == [0, 1, -1, 2, 3]


def test_fp4_leaves_the_second_half_of_each_16_bytes_unused():
    table = layout("NVMMASharedLayout(128, 8, fp4_padded=True)", (8, 64)).table
    assert table[:24].tolist() == [*range(8), *[-1] * 8, *range(8, 16)]
    assert sorted(table[table >= 0]) == list(range(8 * 64))


def test_each_block_of_a_cluster_has_its_own_offsets():
    halves = layout("SwizzledSharedLayout(1, 1, 1, [1, 0], [[0, 1]])", (2, 4))
    assert halves.axes == ("block", "offset")
    assert halves.table.tolist() == [[0, 1, 4, 5], [2, 3, 6, 7]]


def test_64_rows_of_tensor_memory_use_half_of_each_warps():
    table = layout("TensorMemoryLayout((64, 8), col_stride=2)").table

    assert table.shape == (128, 16)
    assert np.flatnonzero(table[:, 0] >= 0).tolist() == [32 * warp + row for warp in range(4) for row in range(16)]
    assert table[32, :4].tolist() == [16 * 8, -1, 16 * 8 + 1, -1]


def test_buffers_of_tensor_memory_take_further_columns():
    buffers = layout("TensorMemoryLayout((128, 8), 1)", (3, 128, 8))
    assert buffers.owners((2, 5, 1)) == [(5, 17)]


def test_each_warp_has_a_copy_of_the_scales():
    assert layout("TensorMemoryScalesLayout()").owners((33, 2)) == [(1, 6), (33, 6), (65, 6), (97, 6)]
