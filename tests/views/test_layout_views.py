"""The static and text forms of the views of layouts, and what they send to the browser."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import workbench as wb
from workbench.views.bit_matrix import bit_matrix
from workbench.views.layout_grids import holders
from workbench.views.layout_panel import panel_drawing
from workbench.views.layout_playground import BLOCKED, EXAMPLES, MMA, SWIZZLED

VECTOR = "#ttg.blocked<{{sizePerThread = [{}], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}}>"
BY_ROWS = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [32, 1], warpsPerCTA = [2, 1], order = [1, 0]}>"
CLUSTER = (
    "#ttg.blocked<{sizePerThread = [1, 1, 2], threadsPerWarp = [1, 8, 8], warpsPerCTA = [2, 2, 1], "
    "order = [2, 1, 0], CGALayout = [[1, 0, 0], [0, 0, 0]]}>"
)
PADDED = "f32[5,6]{0,1:T(4,4)}"

RESULTS = {
    **{name: wb.layout(text) for name, text in EXAMPLES.items()},
    "cluster": wb.layout(CLUSTER, (4, 16, 16)),
    "padded": wb.layout(PADDED),
    "prime length": wb.layout("f32[1031]{0}"),
    "one element": wb.layout(VECTOR.format(1), (1,)),
    "large": wb.layout(BLOCKED, (1024, 1024)),
    "conversion": wb.conversion("WGMMA_LAYOUT", BLOCKED, (64, 64)),
    "reduction": wb.reduction(CLUSTER, 0, (4, 16, 16)),
    "reduction of nothing": wb.reduction(BLOCKED, 1, (16, 1)),
    "banks": wb.bank_conflicts(BY_ROWS, SWIZZLED, 64, (64, 64)),
}


def texts(picture):
    """Every text in the picture, in the order that it was drawn: labels go row by row."""
    return [node.text or "" for node in ElementTree.fromstring(picture.svg()).iterfind(".//{*}text")]


def matching(pattern, picture):
    return [text for text in texts(picture) if re.fullmatch(pattern, text)]


@pytest.mark.parametrize("name", RESULTS)
def test_every_view_saves_in_each_format_and_stays_small(name, tmp_path):
    result = RESULTS[name]
    png, svg, html = (result.save(tmp_path / f"figure.{suffix}") for suffix in ["png", "svg", "html"])

    assert Image.open(png).width == 2 * float(ElementTree.parse(svg).getroot().get("width")) == 2200
    assert png.stat().st_size < 150_000
    assert html.stat().st_size < 500_000
    assert repr(result.view()) == repr(result)


@pytest.mark.parametrize(("text", "shape"), [(CLUSTER, (2, 4, 8)), ("WGMMA_ROW_LAYOUT", (64,)), (PADDED, None)])
def test_holders_are_the_models_owners(text, shape):
    layout = wb.layout(text, shape)
    for index, positions in zip(np.ndindex(layout.shape), holders(layout), strict=True):
        assert list(zip(*np.unravel_index(positions, layout.sizes), strict=True)) == layout.owners(index)


@pytest.mark.parametrize(("text", "shape"), [(VECTOR.format(4), (1024,)), (VECTOR.format(1), (1024,)), (MMA, (32, 32))])
def test_the_picture_labels_each_run_with_its_thread(text, shape):
    layout = wb.layout(text, shape)
    threads = layout.first_positions.ravel()[:: layout.vector] // layout.sizes[-1]

    numbers = [label.removeprefix("T") for label in texts(panel_drawing(layout, 1100))]
    assert " ".join(map(str, threads)) in " ".join(numbers)


def test_a_shared_element_is_labelled_with_all_its_owners():
    layout = wb.layout(f"#ttg.slice<{{dim = 1, parent = {BLOCKED}}}>", (16,))
    picture = panel_drawing(layout, 1100, height=300)
    assert matching(r"T\d.*", picture) == [f"T{8 * row}–{8 * row + 7}" for row in range(16)]


def test_a_tensor_too_fine_for_labels_also_gets_its_corner_enlarged():
    picture = panel_drawing(wb.layout(BLOCKED, (64, 64)), 1100)

    assert matching(r"W\d", picture) == ["W0", "W1", "W2", "W3"] * 4
    assert matching(r"T\d+", picture)[:17] == [f"T{thread}" for thread in [*range(8), *range(8), 8]]
    assert len(matching(r".*\(part\)", picture)) == 1


def test_memory_is_labelled_with_its_elements_and_padding_is_not():
    layout = wb.layout(PADDED)
    held = [",".join(map(str, np.unravel_index(element, layout.shape))) for element in layout.table if element >= 0]
    assert matching(r"\d+,\d+", panel_drawing(layout, 1100)) == held


def test_each_warp_has_its_own_hue_in_the_png():
    picture = panel_drawing(wb.layout("WGMMA_LAYOUT", (64, 64)), 1100)
    column = np.asarray(Image.open(io.BytesIO(picture.png())).convert("RGB").convert("HSV"))[:, 100]

    coloured = column[column[:, 1] > 30][:, 0].astype(int)
    changes = np.flatnonzero(np.abs(np.diff(coloured[:370])) > 15)
    assert np.allclose(changes, [95, 190, 285], atol=12)


def test_the_bit_matrix_times_a_position_is_its_element():
    layout = wb.layout(EXAMPLES["MMA operand"])
    columns = np.array(bit_matrix(layout.bases, layout.shape).columns)

    bits = np.arange(layout.table.size)[:, np.newaxis] >> np.arange(len(columns)) & 1
    assert np.array_equal(np.bitwise_xor.reduce(bits * columns, axis=1), layout.table.ravel())


def test_a_tiling_is_drawn_level_by_level():
    picture = wb.layout("WGMMA_LAYOUT", (64, 24)).view().picture()
    drawn = texts(picture)
    labels = [text for text in drawn[drawn.index("Level 1") :] if re.fullmatch(r"[WLr]\d+", text)]

    lanes = [f"L{lane}" for lane in range(32)]
    assert labels == ["r0", "r4", "r8", "W0", "W1", "W2", "W3", "r0", "r2", *lanes, "r0", "r1"]


def test_the_picture_follows_the_open_detail():
    view = wb.layout(BLOCKED).view()
    assert "warp = [[4, 0], [8, 0]]" not in texts(view.picture())
    assert "warp = [[4, 0], [8, 0]]" in texts(view.open("bit matrix").picture())

    with pytest.raises(wb.WorkbenchError, match="no 'tiling'"):
        view.open("tiling")


def test_a_reduction_is_labelled_with_the_threads_that_hold_each_partial_result():
    labels = matching(r"T\d.*", wb.reduction(BLOCKED, 1, (16, 16)).view().picture())

    after_registers = ["T0,4", "T1,5", "T2,6", "T3,7"]
    assert labels == [*after_registers, *["T0,2,4,6", "T1,3,5,7"] * 2, "T0–7"]


def test_the_playground_changes_from_python_and_keeps_its_layout_on_an_error():
    playground = wb.playground(BLOCKED, (16, 32))
    playground.set(shape=(32, 32), warpsPerCTA=[2, 2])
    expected = wb.layout(BLOCKED.replace("[4, 1]", "[2, 2]"), (32, 32))
    assert playground.layout == expected

    with pytest.raises(wb.WorkbenchError, match="sizePerThread"):
        playground.set(sizePerThread=[3, 1])
    assert playground.layout == expected

    playground.set("WGMMA_LAYOUT", (64, 80))
    assert playground.layout == wb.layout("WGMMA_LAYOUT", (64, 80))


def test_a_vector_is_wrapped_alike_on_both_sides_of_a_conversion_and_in_its_map():
    runs = "#ttg.blocked<{{sizePerThread = [{}], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}}>"
    state = wb.conversion(runs.format(1), runs.format(4), shape=(1024,)).view().state()
    grids = [state["map"], *(side["panel"]["tensor"] for side in state["sides"])]
    assert len({grid["arrangement"]["columns"] for grid in grids}) == 1
