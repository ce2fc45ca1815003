"""What the views of layouts really draw and say, against the model. Most use a saved page, which opens quickly."""

import base64
import colorsys
import io
import re

import numpy as np
import pytest
from PIL import Image

import workbench as wb
from workbench.views.layout_playground import BLOCKED, EXAMPLES, MMA

expect = pytest.importorskip("playwright.sync_api").expect

BY_ROWS = "#ttg.blocked<{sizePerThread = [1, 8], threadsPerWarp = [32, 1], warpsPerCTA = [2, 1], order = [1, 0]}>"
TWO_WAY = "#ttg.swizzled_shared<{vec = 8, perPhase = 2, maxPhase = 4, order = [1, 0]}>"


class Cells:
    """A grid on the page that shows this many rows and columns, found by where its canvas is painted."""

    def __init__(self, root, number, rows, columns):
        self.stage = root.locator(".wb-grid-stage").nth(number)
        self.rows, self.columns = rows, columns

    def pixels(self, canvas):
        """RGBA, without the three pixels that surround the cells."""
        self.stage.locator(f".wb-grid-{canvas}[style]").wait_for(state="attached")
        address = self.stage.locator(f".wb-grid-{canvas}").evaluate("canvas => canvas.toDataURL()")
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))))[3:-3, 3:-3]

    def cell_size(self):
        solid = self.pixels("cells")[..., 3] > 0
        return (solid.any(axis=1).sum() - 1) / self.rows, (solid.any(axis=0).sum() - 1) / self.columns

    def sample(self, canvas, down=0.5, across=0.5):
        height, width = self.cell_size()
        rows = ((np.arange(self.rows) + down) * height).astype(int)
        columns = ((np.arange(self.columns) + across) * width).astype(int)
        return self.pixels(canvas)[np.ix_(rows, columns)]

    def lit(self):
        return self.sample("marks")[..., 3] > 0

    def point(self, row, column):
        height, width = self.cell_size()
        return {"x": (column + 0.5) * width, "y": (row + 0.5) * height}

    def hover(self, row, column):
        self.stage.hover(position=self.point(row, column))

    def click(self, row, column):
        self.stage.click(position=self.point(row, column))


@pytest.fixture
def show(page, tmp_path):
    def show(result):
        page.goto(result.save(tmp_path / "view.html").as_uri())
        page.locator(".wb-grid-cells[style]").first.wait_for(state="attached")
        return page.locator(".wb-view")

    return show


def readout(view, number=0):
    return view.locator(".wb-readout").nth(number).text_content()


def mask(shape, elements):
    return np.isin(np.arange(np.prod(shape)).reshape(shape), elements)


@pytest.mark.parametrize(("text", "shape"), [(MMA, (64, 64)), ("WGMMA_LAYOUT", (64, 80))])
def test_each_element_has_the_colour_of_its_thread_in_the_legend(show, text, shape):
    layout = wb.layout(text, shape)
    view = show(layout)
    view.evaluate("view => { CanvasRenderingContext2D.prototype.fillText = () => {} }")
    threads = layout.first_positions // layout.sizes[-1]

    for colour_by, colours in [("lane", 32), ("warp", 128)]:
        view.get_by_label("colour by").select_option(colour_by)
        legend = Cells(view, 1, 4, 32).sample("cells").reshape(128, 4)
        assert len(np.unique(legend, axis=0)) == colours
        assert np.array_equal(Cells(view, 0, *shape).sample("cells"), legend[threads])

    hues = np.array([colorsys.rgb_to_hsv(*colour[:3] / 255)[0] for colour in legend]).reshape(4, 32)
    assert np.ptp(hues, axis=1).max() < 0.02


def test_an_element_names_and_lights_all_its_owners(show):
    layout = wb.layout(BLOCKED, (8, 16))
    view = show(layout)
    Cells(view, 0, 8, 16).hover(5, 6)

    assert readout(view) == "Element [5, 6] has 4 owners: warps 1, 3 · lanes 9, 13 · register 2"
    owners = [[warp, lane] for _, warp, lane, _ in layout.owners((5, 6))]
    assert np.argwhere(Cells(view, 1, 4, 32).lit()).tolist() == owners
    assert view.locator(".wb-vector .wb-marked").text_content() == "r25,6"


def test_a_thread_lights_its_elements_and_a_click_pins_it(show, page):
    layout = wb.layout("WGMMA_LAYOUT", (64, 24))
    view = show(layout)
    tensor, threads = Cells(view, 0, 64, 24), Cells(view, 1, 4, 32)

    threads.click(2, 7)
    page.mouse.move(0, 0)
    assert readout(view) == "Thread 71 holds 12 elements: warp 2 · lane 7"
    assert np.array_equal(tensor.lit(), mask(layout.shape, layout.table[0, 2, 7]))
    assert view.locator(".wb-vector").count() == 6

    page.keyboard.press("Escape")
    assert not tensor.lit().any()


def test_zooming_brings_threads_and_then_registers(show):
    view = show(wb.layout(BLOCKED, (64, 64)))
    view.evaluate("view => { CanvasRenderingContext2D.prototype.fillText = (text) => labels.push(text) }")

    def first_labels(button):
        view.evaluate("view => { window.labels = [] }")
        view.get_by_label(button).first.click()
        return view.evaluate("view => labels.slice(0, 4)")

    assert first_labels("Show all") == ["W0", "W1", "W2", "W3"]
    assert first_labels("Zoom to the labels") == ["T0", "T1", "T2", "T3"]
    assert [first_labels("Zoom in") for _ in range(3)][-1] == ["T0", "r0", "T0", "r1"]


def test_only_ctrl_and_the_wheel_zooms_and_a_drag_pans(show, page):
    view = show(wb.layout(BLOCKED, (1024, 1024)))
    stage = view.locator(".wb-grid-stage").first
    stage.hover(position={"x": 301, "y": 151})
    assert readout(view).startswith("Element [50, 150] ")

    cancelled = "(stage, ctrlKey) => !stage.dispatchEvent(new WheelEvent('wheel', { ctrlKey, cancelable: true }))"
    assert [stage.evaluate(cancelled, ctrl) for ctrl in (False, True)] == [False, True]

    page.mouse.down()
    stage.hover(position={"x": 1, "y": 1})
    page.mouse.up()
    stage.hover(position={"x": 31, "y": 31})
    assert readout(view).startswith("Element [60, 165] ")

    corner = view.locator(".wb-tick-row").first
    style = corner.get_attribute("style")
    page.keyboard.down("Control")
    page.mouse.wheel(0, -100)
    expect(corner).not_to_have_attribute("style", style)
    stage.hover(position={"x": 331, "y": 31})
    assert re.match(r"Element \[60, 27[56]\] ", readout(view))


def test_the_keyboard_walks_through_slices_and_blocks(show, page):
    text = "{sizePerThread = [1, 1, 1], threadsPerWarp = [1, 2, 32], warpsPerCTA = [1, 1, 1], order = [2, 1, 0]"
    view = show(wb.layout(text + ", CGALayout = [[1, 0, 0]]}", (2, 2, 32)))
    assert view.locator(".wb-tick-slice").all_text_contents() == ["[0, :, :]", "[1, :, :]", "block 0", "block 1"]

    view.locator(".wb-grid-stage").first.focus()
    for key in ["ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown", "ArrowDown"]:
        page.keyboard.press(key)
    assert readout(view) == "Element [1, 1, 1] is in thread 33: block 1 · warp 0 · lane 33 · register 0"


def test_memory_and_tensor_name_each_other(show):
    layout = wb.layout("f32[5,6]{0,1:T(4,4)}")
    view = show(layout)

    Cells(view, 0, 5, 6).hover(4, 5)
    assert readout(view) == f"Element [4, 5] is at offset {layout.owners((4, 5))[0][0]}"
    Cells(view, 1, 16, 4).hover(4, 1)
    assert readout(view) == "At offset 17 is padding"


def test_a_slice_is_linked_to_its_parent_and_its_bit_matrix(show):
    view = show(wb.layout(f"#ttg.slice<{{dim = 0, parent = {BLOCKED}}}>", (32,)))
    view.get_by_role("button", name="bit matrix").click()

    Cells(view, 0, 1, 32).hover(0, 13)
    assert np.argwhere(Cells(view, 2, 16, 32).lit()).tolist() == [[row, 13] for row in range(16)]
    assert view.locator("th.wb-set").all_text_contents() == ["0", "0", "1", "0", "2", "3"]

    Cells(view, 2, 16, 32).hover(9, 30)
    assert readout(view).startswith("Element [30] has 16 owners")


def test_a_tiling_steps_through_its_levels(show):
    layout = wb.layout("WGMMA_LAYOUT", (64, 80))
    view = show(layout)
    view.get_by_role("button", name="Level 2").click()

    expect(view).to_contain_text(layout.levels[1].words)
    colours = Cells(view, 2, 64, 8).sample("cells")[8::16, 0]
    assert len(np.unique(colours, axis=0)) == 4


def test_a_conversion_links_both_sides_and_its_map(show):
    conversion = wb.conversion(BLOCKED, MMA, (32, 32))
    view = show(conversion)

    Cells(view, 1, 4, 32).hover(1, 5)
    moved = conversion.source.table[0, 1, 5]
    assert np.array_equal(Cells(view, 2, 32, 32).lit(), mask((32, 32), moved))
    assert np.array_equal(Cells(view, 3, 4, 32).lit(), np.isin(conversion.target.table[0], moved).any(axis=-1))

    crossings = Cells(view, 4, 32, 32)
    crossings.hover(1, 6)
    assert [readout(view, side).split(":")[0][-8:] for side in (0, 1)] == ["thread 9", "thread 7"]
    expect(view).to_contain_text("Element [1, 6] crosses: lane")

    greens = crossings.sample("cells")[..., 1]
    assert np.array_equal(
        np.unique(255 - greens[conversion.by_element > 1], return_inverse=True)[1] + 2,
        conversion.by_element[conversion.by_element > 1],
    )


def test_a_reduction_grows_its_partial_result_step_by_step(show):
    view = show(wb.reduction(BLOCKED, 0, (32, 32)))
    Cells(view, 0, 32, 32).click(5, 9)

    for step, elements, owners in [
        ("start", "1 element", "warp 1 · lane 10"),
        ("in a thread", "2 elements", "warp 1 · lane 10"),
        ("lane XOR 16", "4 elements", "warp 1 · lanes 10, 26"),
        ("across warps", "32 elements", "warps 0–3 · lanes 2, 10, 18, 26"),
    ]:
        view.get_by_role("button", name=step).click()
        assert readout(view) == f"[5, 9] is in a result of {elements}, held by {owners}"
    assert Cells(view, 1, 4, 32).lit().sum() == 16


def test_banks_light_the_access_that_is_picked(show):
    conflicts = wb.bank_conflicts(BY_ROWS, TWO_WAY, 16, (16, 64))
    view = show(conflicts)
    tensor, memory = Cells(view, 0, 16, 64), Cells(view, 1, 16, 32)

    view.get_by_label("instruction").select_option("3")
    view.get_by_label("lanes").select_option("8–15")
    access = conflicts.access(3)
    assert np.array_equal(tensor.lit(), mask((16, 64), access.elements[8:16]))
    assert np.array_equal(memory.lit(), mask((16, 32), access.offsets[8:16] // 2))
    expect(view).to_contain_text("2-way conflict, served in 2 wavefronts")

    busy = Cells(view, 2, 2, 32).sample("cells")[..., 3] == 255
    assert [np.flatnonzero(row).tolist() for row in busy] == [np.unique(access.banks[8:16]).tolist()] * 2

    tensor.hover(3, 12)
    assert readout(view) == "[3, 12]: word 98, bank 2"
    tensor.click(3, 12)
    assert tensor.lit()[3, 12]


def test_the_canvas_has_a_pixel_for_each_of_a_dense_screens(browser, tmp_path):
    page = browser.new_page(device_scale_factor=2)
    page.goto(wb.layout(BLOCKED).save(tmp_path / "view.html").as_uri())
    canvas = page.locator(".wb-grid-cells[style]").first
    assert canvas.evaluate("canvas => canvas.width / canvas.clientWidth") == 2
    page.close()


def test_a_browser_draws_the_svg_as_pillow_draws_the_png(browser):
    picture = wb.layout(EXAMPLES["MMA operand"]).view().open("bit matrix").picture()
    page = browser.new_page(device_scale_factor=2)
    page.set_content(f'<body style="margin: 0">{picture.svg()}')
    files = [page.locator("svg").screenshot(), picture.png()]
    page.close()

    svg, png = (np.asarray(Image.open(io.BytesIO(file)).convert("RGB").resize((275, 200)), int) for file in files)
    assert np.abs(svg - png).mean() < 3


def test_the_playground_in_jupyterlab(lab):
    lab.open("import workbench as wb\nplay = wb.playground()\nplay", "print(play.layout.text)\nplay.set(shape=(4, 8))")
    view = lab.run(0).locator(".wb-view")
    text, error, title = view.get_by_label("Layout text"), view.get_by_role("alert"), view.locator(".wb-panel-title")

    view.get_by_label("threadsPerWarp 0").select_option("2")
    expect(error).to_contain_text("threadsPerWarp is [2, 8]")
    expect(text).to_have_value(BLOCKED)

    view.get_by_label("threadsPerWarp 1").select_option("16")
    expect(text).to_have_value(BLOCKED.replace("[4, 8]", "[2, 16]"))
    expect(error).to_be_hidden()
    Cells(view, 0, 16, 64).hover(1, 36)
    assert readout(view) == "Element [1, 36] is in thread 25: warp 0 · lane 25 · register 0"

    expect(lab.run(1)).to_contain_text("threadsPerWarp = [2, 16]")
    expect(title).to_have_text("blocked 4x8")
    expect(view.get_by_label("shape")).to_have_value("4x8")

    text.fill("<img src=x>")
    text.press("Enter")
    expect(error).to_contain_text("<img src=x>")
    assert view.locator("img").count() == 0

    view.get_by_label("Examples").select_option("Mosaic WGMMA")
    expect(title).to_have_text("tiled 64x8")

    brightness = {}
    for theme in ["Dark", "Light"]:
        lab.set_theme(theme)
        brightness[theme] = np.median(Image.open(io.BytesIO(view.screenshot())).convert("L"))
    assert brightness["Dark"] < 50 < 200 < brightness["Light"]
