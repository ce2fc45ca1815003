"""Every Triton encoding against the installed compiler, on seeded random fields and shapes."""

import random

import numpy as np
import pytest

from tests.layouts import triton_cases as cases
from workbench import WorkbenchError
from workbench.layouts import layout

EXAMPLES = 30


def answered(ask_triton, question, make):
    """Random cases that Triton accepts, each with its shape and Triton's answer. Most must be accepted."""
    rng = random.Random(make.__name__)
    found = []
    for _ in range(EXAMPLES):
        case = make(rng)
        shape = case.shape or cases.shape_of(rng, case.rank, high=15)
        bits = {} if question == "registers" else {"bits": case.bits}

        if answer := ask_triton(question, text=case.text, shape=shape, **bits, **case.counts):
            found.append((case, shape, answer))
        elif not cases.IS_3_6:  # 3.6 also refuses some small shapes that later versions accept
            with pytest.raises(WorkbenchError):
                layout(case.text, shape)

    assert len(found) > EXAMPLES // 4
    return found


def assert_reads_every_spelling(ours, answer):
    assert layout(answer["type"]) == ours
    assert layout(ours.text, ours.shape) == ours
    assert layout(answer.get("gluon", ours.text), ours.shape) == ours


def comparable(bases):
    """Triton 3.6 keeps the spare registers of a blocked layout larger than its tensor, where 3.9 drops them."""
    return bases | {"register": [basis for basis in bases["register"] if any(basis) or not cases.IS_3_6]}


@pytest.mark.parametrize("make", cases.REGISTERS)
def test_registers_match_triton(ask_triton, make):
    for case, shape, answer in answered(ask_triton, "registers", make):
        ours = layout(case.text, shape)
        assert comparable(ours.bases) == comparable(answer["bases"]), (case.text, shape)
        assert_reads_every_spelling(ours, answer)
        assert f"{case.lanes} lanes" in ours.explain()


@pytest.mark.parametrize("make", cases.REGISTERS)
def test_triton_reads_our_text(ask_triton, make):
    rng = random.Random(0)
    for case in [make(rng) for _ in range(4)]:
        ours = layout(case.text)
        answer = ask_triton("registers", text=ours.text, shape=ours.shape, **case.counts)
        assert layout(answer["type"]) == ours


@pytest.mark.parametrize("make", cases.SHARED)
def test_shared_memory_matches_triton(ask_triton, make):
    for case, shape, answer in answered(ask_triton, "shared", make):
        ours = layout(case.text, shape)
        assert ours.bases == answer["bases"], (case.text, shape)
        assert_reads_every_spelling(ours, answer)
        assert "offset" in ours.explain()


@pytest.mark.skipif(cases.IS_3_6, reason="Triton 3.6 aborts when asked for the bases of tensor memory")
@pytest.mark.parametrize("make", cases.TENSOR_MEMORY)
def test_tensor_memory_matches_triton(ask_triton, make):
    for case, shape, answer in answered(ask_triton, "tensor_memory", make):
        ours = layout(case.text, shape)
        assert {axis: ours.bases[axis] for axis in ("row", "col")} == answer["bases"], (case.text, shape)
        assert_reads_every_spelling(ours, answer)
        assert "128 rows" in ours.explain()


@pytest.mark.parametrize(
    ("fields", "shape"),
    [
        ("[8:+2] {order = [0, 1], shape = [4, 16]}", [4, 16]),
        ("[4:+1, 16:+4] {offset = [[0, 1], [0, 2], [2, 0], [4, 0], [1, 0]], block = []}", [8, 4]),
    ],
)
def test_padded_memory_holds_elements_in_tritons_order(ask_triton, fields, shape):
    text = f"#ttg.padded_shared<{fields}>"
    answer = ask_triton("shared", text=text, shape=shape, bits=16)
    unpadded = layout(f"SharedLinearLayout({answer['bases']['offset']})")

    ours = layout(text)
    assert ours.table[ours.table >= 0].tolist() == unpadded.table.tolist()
    assert ours.text == text
    assert_reads_every_spelling(ours, answer)


@pytest.mark.parametrize("make", [cases.blocked, cases.mfma_operand, cases.linear])
def test_table_is_what_tritons_linear_layout_gives(make):
    tools = pytest.importorskip("triton.tools")
    rng = random.Random(0)
    case = make(rng)
    ours = layout(case.text, cases.shape_of(rng, case.rank, low=9))
    dims = [f"dim{dim}" for dim in range(case.rank)]
    theirs = tools.LinearLayout.from_bases(list(ours.bases.items()), dims)

    for _ in range(100):
        position = tuple(map(rng.randrange, ours.sizes))
        element = theirs.apply(dict(zip(ours.axes, position, strict=True)))
        assert ours.table[position] == np.ravel_multi_index([element[dim] for dim in dims], ours.shape)


def test_gluon_objects():
    gl = pytest.importorskip("triton.experimental.gluon.language")
    rows = gl.BlockedLayout([1, gl.constexpr(4)], [4, 8], [4, 1], [1, 0])

    assert layout(rows) == layout(gl.constexpr(rows)) == layout(cases.ROWS)
    assert layout(gl.SliceLayout(1, rows)).parent == (layout(rows), 1)
    assert layout(gl.NVMMADistributedLayout([3, 0], [4, 1], [16, 64, 16])) == layout(cases.HOPPER)
    assert layout(gl.NVMMASharedLayout(128, 16), (8, 64)) == layout(cases.swizzled_text(8, 1, 8), (8, 64))
    assert layout(gl.PaddedSharedLayout.with_identity_for([[2, 1]], [4], [0])).table.tolist() == [0, 1, -1, 2, 3]

    with pytest.raises(WorkbenchError, match="yet to choose"):
        layout(gl.AutoLayout())
