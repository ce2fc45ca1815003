"""The JupyterLab extension and its part of the server, as installed, and the cell magic in a real notebook."""

import json
import shutil
import urllib.error
import urllib.request
from pathlib import Path

import pytest

import workbench as wb
from workbench.views.listing import ir_tokens

expect = pytest.importorskip("playwright.sync_api").expect

SAMPLES = Path(__file__).parent.parent / "samples"
MARKUP = "</script><img src=x onerror=document.title='ran'>"
DUMP = (SAMPLES / "sine_2022.ttgir").read_text()
OPEN_TAB = "[...jupyterapp.shell.widgets('main')].find(widget => widget.isVisible)"
MAGIC = """%%explore double(x, BLOCK=[512, 128], target="sm_90")
import numpy as np, triton, triton.language as tl
x = np.zeros(512, np.float32)
@triton.jit
def double(x_ptr, BLOCK: tl.constexpr):
    at = x_ptr + tl.arange(0, BLOCK)
    tl.store(at, 2 * tl.load(at))"""


@pytest.fixture(scope="module")
def root(lab_server):
    root = lab_server[0]
    (root / "dumps").mkdir()
    shutil.copyfile(SAMPLES / "version_1.wbl", root / "dumps/double.wbl")
    (root / "dumps/sine #1.ttgir").write_text(f"// {MARKUP}\n{DUMP}")
    (root / f"dumps/{MARKUP.removeprefix('</script>')}.ptx").write_text("Not an assembly")
    stages = wb.load(SAMPLES / "version_1.wbl").stages
    for suffix, stage in {"ttgir": "ttgir", "mlir": "ttir", "ptx": "ptx", "sass": "sass"}.items():
        (root / f"dumps/double.{suffix}").write_text("\n".join(stages[stage].lines[:45]))
    return root


def open_lab(lab):
    lab.page.goto(f"{lab.url}lab?reset&token={lab.token}")
    lab.page.wait_for_function("window.jupyterapp")
    lab.page.evaluate("jupyterapp.restored.then(() => {})")


def post(lab_server, what, body, is_logged_in=True):
    _, url, token = lab_server
    headers = {"Authorization": f"token {token}"} if is_logged_in else {"Cookie": "_xsrf=a", "X-XSRFToken": "a"}
    request = urllib.request.Request(f"{url}kernel-workbench/{what}", json.dumps(body).encode(), headers)
    try:
        response = urllib.request.urlopen(request, timeout=120)
    except urllib.error.HTTPError as refusal:
        response = refusal
    with response:
        return response.status, json.load(response)


def test_files_open_in_the_explorer_from_the_file_browser(lab, root):
    page = lab.page
    page.emulate_media(color_scheme="null")
    open_lab(lab)
    lab.command("filebrowser:open-path", path="dumps")
    files, document = page.locator(".jp-DirListing-item"), page.locator(".wb-document:visible")
    frame = document.frame_locator("iframe")

    files.filter(has_text="double.wbl").dblclick()
    expect(frame.locator(".wb-panel-summary")).to_contain_text("4 elements a thread")
    frame.get_by_role("tab", name="PTX", exact=True).click()
    expect(frame.get_by_role("listbox", name="Stage")).to_contain_text(".global")
    assert frame.locator("body").evaluate("() => origin") == "null"
    assert document.locator("iframe").bounding_box() == pytest.approx(document.bounding_box(), abs=2)

    expect(frame.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    lab.set_theme("Dark")
    try:
        expect(frame.locator("body")).to_have_css("background-color", "rgb(17, 17, 17)")
    finally:
        lab.set_theme("Light")

    files.filter(has_text="onerror").dblclick()
    expect(document).to_contain_text("onerror=document.title='ran'>.ptx holds nothing that can be opened")
    assert document.locator("img").count() == 0

    files.filter(has_text="sine #1").dblclick()
    stage = frame.get_by_role("listbox", name="Stage")
    expect(stage).to_contain_text(MARKUP)
    assert frame.locator("img[onerror]").count() == 0

    saved = {"type": "file", "format": "text", "content": f"// edited\n{DUMP}"}
    page.evaluate("saved => jupyterapp.serviceManager.contents.save('dumps/sine #1.ttgir', saved)", saved)
    expect(stage).to_contain_text("// edited")


def test_the_editor_highlights_what_the_explorer_does(lab, root):
    open_lab(lab)
    languages = {"ttgir": "triton-ir", "mlir": "mlir", "ptx": "ptx", "sass": "nvidia-sass"}
    for suffix, language in languages.items():
        lab.command("docmanager:open", path=f"dumps/double.{suffix}", factory="Editor")
        editor = lab.page.locator(".jp-FileEditor:visible")
        lines = (root / f"dumps/double.{suffix}").read_text().split("\n")
        wanted = "".join(text for line in lines for kind, text in ir_tokens(line) if kind)
        expect(editor.locator(".cm-line span").first).to_be_visible()

        assert lab.page.evaluate(f"{OPEN_TAB}.content.model.mimeType") == f"text/x-{language}"
        spans = editor.locator(".cm-line span[class^=ͼ]")
        expect(spans.last).to_have_text(next(t for line in lines[::-1] for k, t in ir_tokens(line)[::-1] if k))
        assert "".join(spans.all_text_contents()) == wanted
        assert len(set(spans.evaluate_all("spans => spans.map(span => getComputedStyle(span).color)"))) >= 3


def test_the_launcher_opens_the_course_and_the_magic_an_explorer(lab, root):
    open_lab(lab)
    lab.command("launcher:create")
    lab.page.locator(".jp-LauncherCard:visible", has_text="GPU Kernel Course").click()
    first = "kernel-workbench-lessons/01-tour.ipynb"
    lab.page.wait_for_function(f"path => {OPEN_TAB}?.context?.path === path", arg=first)
    expect(lab.page.locator(".jp-Notebook h1").first).to_be_visible()

    lab.open("%load_ext workbench", MAGIC)
    lab.run(0)
    output = lab.run(1)
    expect(output.locator(".wb-panel-summary")).to_contain_text("4 elements a thread")
    expect(output.get_by_role("listbox", name="Source").locator('[data-line="7"]')).to_contain_text("tl.store")
    output.get_by_label("BLOCK").select_option("128")
    expect(output.locator(".wb-panel-summary")).to_contain_text("1 element a thread")


def test_the_course_is_never_copied_over_a_learners_work(lab_server, root):
    status, answer = post(lab_server, "lessons", {})
    first = root / answer["path"]
    assert (status, first.name) == (200, "01-tour.ipynb")

    first.write_text("my edits")
    assert post(lab_server, "lessons", {}) == (status, answer)
    assert first.read_text() == "my edits"
    first.unlink()


def test_only_files_inside_the_root_are_opened_and_only_after_logging_in(lab_server, root):
    outside = root.parent / "outside.ttgir"
    for file in (outside, root / ".hidden.ttgir"):
        file.write_text(DUMP)
    (root / "link.ttgir").symlink_to(outside)

    refusals = {"../outside.ttgir": 403, str(outside): 403, "link.ttgir": 403, "a\0": 403}
    refusals |= {".hidden.ttgir": 404, "missing.ptx": 404, "dumps": 400, 3: 400}
    assert {path: post(lab_server, "page", {"path": path})[0] for path in refusals} == refusals
    for what in ("page", "lessons"):
        assert post(lab_server, what, {"path": "dumps/double.wbl"}, is_logged_in=False)[0] == 403


def test_reading_has_a_time_limit_and_imports_nothing_from_beside_the_file(tmp_path, monkeypatch):
    from workbench.server import page_of

    monkeypatch.chdir(tmp_path)
    (tmp_path / "numpy.py").write_text("raise SystemExit('the wrong NumPy')")
    assert "<title>Explorer of double" in page_of(SAMPLES / "version_1.wbl", 120)
    with pytest.raises(wb.WorkbenchError, match=r"not ready after 0\.01 s"):
        page_of(SAMPLES / "version_1.wbl", 0.01)
