"""The explorer in real JupyterLab, and as a saved page."""

import re
from pathlib import Path

import pytest

import workbench as wb
from tests.sample_kernels import rows, softmax

expect = pytest.importorskip("playwright.sync_api").expect

KERNEL = """import numpy as np, triton, triton.language as tl, workbench as wb
@triton.jit
def softmax(x_ptr, y_ptr, n, BLOCK: tl.constexpr):
    cols = tl.arange(0, BLOCK)
    x = tl.load(x_ptr + cols, cols < n, -float("inf"))
    top = tl.exp(x - tl.max(x, axis=0))
    tl.store(y_ptr + cols, top / tl.sum(top, axis=0), cols < n)
x = np.zeros(1024, np.float32)
view = wb.explore(softmax, x, x, 1024, BLOCK=[1024, 1000], num_warps=[4, 1], target="sm_90")
view"""
OLD = Path(__file__).parent.parent / "samples/sine_2022.ttgir"


class Explorer:
    def __init__(self, root):
        self.root = root
        self.source, self.stage = (root.get_by_role("listbox", name=name) for name in ("Source", "Stage"))
        self.summary = root.locator(".wb-panel-summary")

    def line(self, number):
        return self.source.locator(f'[data-line="{number}"]')

    def open(self, title):
        self.root.get_by_role("tab", name=title, exact=True).click()

    def chosen_rows(self):
        """Scrolls to the end of the stage, since only the rows in sight exist."""
        script = """pane => {
            const found = {};
            for (let top = 0; top < pane.scrollHeight; top += 200) {
                pane.scrollTop = top;
                pane.dispatchEvent(new Event("scroll"));
                for (const row of pane.querySelectorAll(".wb-chosen")) found[row.dataset.line] = row.textContent;
            }
            return Object.values(found);
        }"""
        return self.stage.evaluate(script)

    def expect_warm_colours(self, wanted):
        """Warp 0 is painted blue, and two of the next three are orange and yellow."""
        script = """([canvas, wanted]) => {
            const {data} = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
            const has = (more, less) => data.some((_, i) => i % 4 === 0 && data[i + more] > data[i + less] + 80);
            return has(2, 0) && has(0, 2) === wanted;
        }"""
        canvas = self.root.locator(".wb-grid-cells").first
        canvas.page.wait_for_function(script, arg=[canvas.element_handle(), wanted])


def test_click_a_line_turn_a_knob_and_step_through_the_passes(lab):
    lab.open(KERNEL, "view.settings['num_warps']", KERNEL.replace("    x = ", "    # edited\n    x = "))
    explorer = Explorer(lab.run(0))
    expect(explorer.summary).to_have_text("4 elements a thread × 32 lanes × 4 warps, twice")
    expect(explorer.root.locator(".wb-resources")).to_contain_text("no spills · 16 B shared")
    expect(explorer.line(5)).to_have_class(re.compile("wb-chosen"))
    explorer.expect_warm_colours(True)

    explorer.line(7).click()
    explorer.open("SASS")
    explorer.stage.locator(".wb-chosen").first.wait_for()
    expect(explorer.stage).to_have_attribute("data-stage", "sass")
    assert sum("STG.E.128" in row for row in explorer.chosen_rows()) == 2
    explorer.stage.locator(".wb-op", has_text="NOP").last.hover()
    expect(explorer.root.locator(".wb-hint")).to_contain_text("NOP: ")

    explorer.line(4).click()
    explorer.open("TTGIR")
    explorer.stage.locator(".wb-row", has_text="tt.load").click(position={"x": 10, "y": 10})
    expect(explorer.line(5)).to_have_class(re.compile("wb-chosen"))

    explorer.root.get_by_label("convert-triton-to-tritongpu").click()
    expect(explorer.summary).to_contain_text("1 element a thread")
    lab.page.keyboard.press("ArrowRight")
    expect(explorer.root.locator(".wb-timeline b")).to_have_text("tritongpu-coalesce")
    expect(explorer.summary).to_contain_text("4 elements a thread")
    expect(explorer.stage.locator(".wb-removed").first).to_contain_text("tt.load")
    explorer.open("TTGIR")

    explorer.root.get_by_label("BLOCK").select_option("1000")
    expect(explorer.root.get_by_role("alert")).to_contain_text("line 4: arange's range must be a power of 2")
    expect(explorer.line(4)).to_have_class(re.compile("wb-at-fault"))
    expect(explorer.summary).to_contain_text("4 warps")

    explorer.root.get_by_label("BLOCK").select_option("1024")
    explorer.root.get_by_label("num_warps").select_option("1")
    expect(explorer.summary).to_contain_text("1 warp")
    expect(explorer.root.locator(".wb-resources")).to_contain_text("no spills · 0 B shared")
    expect(explorer.root.locator(".wb-findings")).to_contain_text("line 5: eight 128-bit loads")
    explorer.expect_warm_colours(False)
    expect(lab.run(1)).to_contain_text("1")

    kernel = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
    lab.page.evaluate(f"code => void {kernel}.requestExecute({{code}})", "import time; time.sleep(2)")
    explorer.root.get_by_label("num_warps").select_option("4")
    assert "4 warps" in explorer.summary.text_content()  # a setting seen before needs no Python

    edited = Explorer(lab.run(2))
    expect(edited.line(5)).to_contain_text("# edited")
    expect(edited.root.locator(".wb-findings")).to_contain_text("line 6: two 128-bit loads")


def test_knobs_work_after_a_start_that_anywidget_gave_up_on(lab):
    slow = """from workbench.views import widget
quick = widget._widget_script
widget._widget_script = lambda name: "await new Promise((resolve) => setTimeout(resolve, 2500));" + quick(name)"""
    lab.open(slow, KERNEL)
    lab.run(0)
    throttle = {"offline": False, "latency": 400, "downloadThroughput": 100_000, "uploadThroughput": 50_000}
    lab.page.context.new_cdp_session(lab.page).send("Network.emulateNetworkConditions", throttle)

    explorer = Explorer(lab.run(1))
    expect(explorer.root.locator(".wb-resources")).to_contain_text("16 B shared")
    explorer.root.get_by_label("num_warps").select_option("1")
    expect(explorer.summary).to_contain_text("1 warp")


def test_running_a_cell_again_closes_its_widgets_unless_another_cell_shows_them(lab):
    lab.open(KERNEL, "view", "from ipywidgets.widgets.widget import _instances; print(len(_instances))")
    lab.run(0)
    first = Explorer(lab.run(1))
    for _ in range(3):
        latest = Explorer(lab.run(0))
    expect(lab.run(2)).to_have_text("4")  # two views, each with ipywidgets' own layout

    for view in (first, latest):
        view.root.get_by_label("num_warps").select_option("1")
        expect(view.summary).to_contain_text("× 1 warp")
        expect(view.stage).to_have_css("overflow-y", "auto")


def test_an_interrupted_compile_leaves_the_notebook_working(lab):
    endless = KERNEL.replace("    x = ", "    for _ in tl.static_range(10**12): pass\n    x = ")
    lab.open("kept = 7", endless.replace("view =", "print('started', flush=True)\nview ="), KERNEL + ", kept")
    lab.run(0)
    lab.page.evaluate("() => { jupyterapp.shell.currentWidget.content.activeCellIndex = 1 }")
    lab.page.evaluate("() => { jupyterapp.commands.execute('notebook:run-cell').catch(() => {}) }")
    expect(lab.page.locator(".jp-OutputArea").nth(1)).to_contain_text("started")
    lab.page.wait_for_timeout(2000)
    lab.command("notebook:interrupt-kernel")
    expect(lab.page.locator(".jp-OutputArea").nth(1)).to_contain_text("KeyboardInterrupt")
    expect(lab.run(2)).to_contain_text(re.compile(r"Explorer of softmax.*7\)", re.DOTALL))


def test_a_saved_page_has_every_stage_and_the_passes(page, tmp_path):
    lowering = wb.lower(softmax, rows(), rows(), 1001, BLOCK=1024, target="sm_90")
    page.goto(lowering.save(tmp_path / "a.html").as_uri())
    explorer = Explorer(page)
    page.get_by_label("tritongpu-coalesce", exact=True).click()
    expect(page.locator(".wb-hint")).to_contain_text("Picks a layout for each load")
    explorer.open("PTX")
    page.locator(".wb-finding", has_text="the store moves 32 bits").click()
    expect(explorer.source.locator(".wb-chosen")).to_contain_text("tl.store")
    expect(explorer.stage.locator(".wb-chosen", has_text="st.global.b32").first).to_be_visible()


def test_a_dumps_text_stays_text_and_a_bad_encoding_marks_one_value(page, tmp_path):
    markup = "</script><img src=x onerror=alert(1)>"
    (tmp_path / "a.ttgir").write_text(OLD.read_text().replace("__nv_sinf", markup))
    lowering = wb.load(tmp_path / "a.ttgir")
    lowering.name = markup
    page.goto(lowering.save(tmp_path / "a.html").as_uri())

    explorer = Explorer(page)
    expect(page.locator(".wb-name")).to_have_text(markup)
    expect(explorer.stage).to_contain_text(markup)
    expect(page.locator("img[src=x]")).to_have_count(0)
    explorer.stage.get_by_text("%8").click()
    expect(page.locator(".wb-value-note")).to_contain_text("Its layout cannot be drawn")
    explorer.stage.get_by_text("%6").last.click()
    expect(page.locator(".wb-panel-title")).to_contain_text("%6")


def test_a_long_stage_has_only_the_rows_in_sight(page, tmp_path):
    head, body = OLD.read_text().split("    %0 =")
    filler = "".join(f"    %c{n} = arith.constant {n} : i32\n" for n in range(50_000))
    (tmp_path / "a.ttgir").write_text(f"{head}{filler}    %0 ={body}")
    page.goto(wb.load(tmp_path / "a.ttgir").save(tmp_path / "a.html").as_uri())

    stage = Explorer(page).stage
    expect(stage.locator('[data-line="50010"]')).to_contain_text("tt.load")
    stage.evaluate("pane => pane.scrollTo(0, 20 * 25000)")
    expect(stage.locator('[data-line="25005"]')).to_contain_text("%c25000 =")
    assert stage.locator(".wb-row").count() < 100


def test_a_diff(page, tmp_path):
    four, one = (wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, num_warps=n, target="sm_90") for n in (4, 1))
    page.goto(wb.diff(four, one).save(tmp_path / "a.html").as_uri())
    expect(page.locator(".wb-removed").first).to_contain_text("warpsPerCTA = [4]")
    expect(page.locator(".wb-added").first).to_contain_text("warpsPerCTA = [1]")
    expect(page.locator(".wb-panel-summary")).to_contain_text(["4 warps", "1 warp"])
    page.get_by_role("button", name="next change").click()
    expect(page.get_by_text("change 2 of")).to_be_visible()

    page.get_by_role("tab", name="TTIR").click()
    expect(page.locator(".wb-resources")).to_have_text("TTIR: the same")
    page.get_by_role("tab", name="SASS").click()
    left, right = page.get_by_role("listbox").all()
    left.evaluate("pane => pane.scrollTo(0, 1000)")
    expect(right).to_have_js_property("scrollTop", 1000)
