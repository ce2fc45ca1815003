"""Real JupyterLab on loopback, driven by Chromium."""

import itertools
import os
import re
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.jupyter_server import listening_server, need


@pytest.fixture(scope="session")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    need(program, "Chromium on PATH")
    sync_api.expect.set_options(timeout=60_000)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A 1280-pixel window. A test fails if the page throws or asks for anything beyond this machine."""
    context = browser.new_context(viewport={"width": 1280, "height": 1100})
    page = context.new_page()
    faults = []
    local = ("http://127.0.0.1", "file:", "data:", "blob:")
    page.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    others = re.compile(r"/static/lab/|\[anywidget\] Failed to initialize")  # late_start.js gets over the second
    page.on("pageerror", lambda error: others.search(error.stack or "") or faults.append(error.stack))
    yield page
    context.close()
    assert not faults


@pytest.fixture(scope="session")
def lab_server(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("lab")
    root = home / "root"
    root.mkdir()
    token = secrets.token_hex(16)
    private = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ["CONFIG", "DATA", "RUNTIME"]}
    quiet = home / "CONFIG/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    quiet.parent.mkdir(parents=True)
    quiet.write_text('{"fetchNews": "false"}')
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={root}"]
    command += ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser", "--LabApp.news_url=None"]
    with (home / "log").open("w") as log:
        server = subprocess.Popen(command, env=os.environ | private | {"JUPYTER_TOKEN": token}, stdout=log, stderr=log)
    try:
        url = listening_server(server, Path(private["JUPYTER_RUNTIME_DIR"]))["url"]
        yield root, url, token
    finally:
        server.terminate()
        server.wait()


class Lab:
    """One notebook, open in JupyterLab."""

    numbers = itertools.count()

    def __init__(self, page, root, url, token):
        self.page, self.root, self.url, self.token = page, root, url, token

    def open(self, *cells):
        """Open a new notebook with these code cells."""
        import nbformat

        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        name = f"test-{next(self.numbers)}.ipynb"
        nbformat.write(notebook, self.root / name)
        self.open_file(name)

    def open_file(self, name):
        self.page.goto(f"{self.url}lab/tree/{name}?reset&token={self.token}")
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'",
            timeout=120_000,
        )
        self.page.evaluate("jupyterapp.shell.collapseLeft()")

    def command(self, name, **arguments):
        script = """([name, args]) => new Promise((resolve, reject) => {
            jupyterapp.commands.execute(name, args).then(() => resolve(), reject);
            setTimeout(() => reject(new Error(`${name} did not end`)), 120000);
        })"""
        self.page.evaluate(script, [name, arguments])

    def run(self, index):
        """Run one cell to its end, and return its output area."""
        self.page.evaluate("index => { jupyterapp.shell.currentWidget.content.activeCellIndex = index }", index)
        self.command("notebook:run-cell")
        return self.page.locator(f'.jp-Cell[data-windowed-list-index="{index}"] .jp-Cell-outputArea')

    def set_theme(self, theme):
        """Switch to "Light" or "Dark"."""
        self.command("apputils:change-theme", theme=f"JupyterLab {theme}")
        self.page.wait_for_selector(f'body[data-jp-theme-name="JupyterLab {theme}"]', state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")


@pytest.fixture
def lab(page, lab_server):
    lab = Lab(page, *lab_server)
    yield lab
    page.evaluate("window.jupyterapp?.serviceManager.sessions.shutdownAll()")
