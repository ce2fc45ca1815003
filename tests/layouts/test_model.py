import pickle
import subprocess
import sys

import numpy as np
import pytest

from tests.layouts.triton_cases import HOPPER, ROWS, blocked_text
from workbench import WorkbenchError
from workbench.layouts import layout

VECTOR = blocked_text([4], [32], [4], [0])
COLUMN = f"#ttg.slice<{{dim = 1, parent = {ROWS}}}>"


def test_table_and_owners():
    rows = layout(ROWS, (32, 32))

    assert rows.axes == ("block", "warp", "lane", "register")
    assert rows.table.shape == rows.sizes == (1, 4, 32, 8)
    assert rows.table[0, 1, 9].tolist() == [32 * row + column for row in (5, 21) for column in range(4, 8)]
    assert rows.owners((21, 6)) == [(0, 1, 9, 6)]
    assert np.array_equal(rows.table.ravel()[rows.first_positions], np.arange(1024).reshape(32, 32))

    with pytest.raises(ValueError, match="read-only"):
        rows.table[0] = 0


def test_a_slice_has_copies_and_a_parent():
    column = layout(COLUMN, 16)

    assert column.owners(5) == [(0, 1, lane, 0) for lane in range(8, 16)]
    assert column.first_positions[5] == 32 + 8
    assert column.parent == (layout(ROWS, (16, 32)), 1)
    assert column.parent.layout.parent is None
    assert "8 owners, in different lanes." in column.explain()


@pytest.mark.parametrize("index", [(16, 0), (-1, 0), (1,), (1, 2, 3), (0.5, 1), "a", None, (10**5000, 0)], ids=type)
def test_owners_of_no_element(index):
    with pytest.raises(WorkbenchError, match="index"):
        layout(ROWS).owners(index)


@pytest.mark.parametrize(
    ("spec", "shape", "summary", "vector"),
    [
        (VECTOR, 1024, "4 elements a thread × 32 lanes × 4 warps, twice", 4),
        (VECTOR, 128, "4 elements a thread × 32 lanes × 4 warps, each element held 4 times", 4),
        (
            blocked_text([1], [64], [1], [0], ", CGALayout = [[1]]"),
            128,
            "1 element a thread × 64 lanes × 1 warp × 2 blocks",
            1,
        ),
        (HOPPER, None, "32 elements a thread × 32 lanes × 4 warps", 2),
        ("WGMMA_LAYOUT", "64x80", "4 elements a thread × 32 lanes × 4 warps, 10 times", 2),
    ],
)
def test_summary_and_vector(spec, shape, summary, vector):
    assert (layout(spec, shape).summary, layout(spec, shape).vector) == (summary, vector)


def test_explanation_uses_the_layouts_numbers():
    words = layout(ROWS, (64, 16)).explain()

    assert "as 4x8, covering 4x32" in words
    assert "laid down 4 times" in words
    assert "overhangs" in words
    assert "Thread 1 holds [0, 4], [0, 5], [0, 6], [0, 7], [16, 4]" in words


def test_equality_and_repr_follow_the_table():
    mosaic, triton = layout("WGMMA_LAYOUT", (64, 64)), layout(HOPPER)
    assert {mosaic, pickle.loads(pickle.dumps(mosaic))} == {triton}
    assert mosaic.bases == triton.bases
    assert mosaic.checksum == triton.checksum

    rows = layout(ROWS)
    assert rows != rows.replace(order=(0, 1))
    assert repr(rows) != repr(rows.replace(order=(0, 1)))


def test_replacing_fields():
    changed = layout(COLUMN).replace(shape="64", dim=0, **{"parent.sizePerThread": "[2, 8]", "parent.order": [0, 1]})
    assert changed == layout(f"#ttg.slice<{{dim = 0, parent = {blocked_text([2, 8], [4, 8], [4, 1], [0, 1])}}}>", 64)
    assert layout("WGStridedFragLayout((128,), 1)").replace(shape=(2, 256), vec_size=4).table[0, 0, 1, 0] == 4

    with pytest.raises(WorkbenchError, match="Did you mean warpsPerCTA"):
        layout(ROWS).replace(warpsPerCta=(2, 2))
    with pytest.raises(WorkbenchError, match=r"order: .*\[1, 0"):
        layout(ROWS).replace(order="[1, 0")


@pytest.mark.parametrize(
    "spec",
    [
        COLUMN,
        f"#ttg.dot_op<{{opIdx = 0, parent = {HOPPER}, kWidth = 2}}>",
        "AMDMFMALayout(3, [16, 16, 16], True, [2, 2])",
        "AMDWMMALayout(2, True, [[0, 1]])",
        "NVMMASharedLayout(64, 16)",
        "PaddedSharedLayout.with_identity_for([[8, 2]], [4, 8], [1, 0])",
        "TensorMemoryLayout((128, 64), 1)",
        "WGMMA_ROW_LAYOUT",
        "f32[3,5]{1,0:T(*,2)}",
    ],
)
def test_fields_can_be_set_to_their_own_values(spec):
    original = layout(spec)
    assert original.fields
    assert original.replace(**{field.name: field.text for field in original.fields}).encoding == original.encoding
    assert original.replace(**{field.name: field.value for field in original.fields}).encoding == original.encoding


def test_no_compiler_is_imported():
    program = (
        "import sys; from workbench.layouts import layout; layout('WGMMA_LAYOUT').explain();"
        "print([name for name in ('triton', 'jax', 'workbench.views') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout == "[]\n"
