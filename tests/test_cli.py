"""The `workbench` command, and what importing the package costs."""

import json
import os
import socket
import subprocess
import sys
import urllib.request
from importlib.util import find_spec
from pathlib import Path

import pytest

import workbench as wb
from tests.jupyter_server import listening_server
from workbench import doctor, lessons
from workbench.cli import main

SAMPLES = Path(__file__).parent / "samples"


def test_importing_loads_no_compiler_and_every_public_name_exists():
    script = "import sys, workbench; print({'triton', 'jax', 'IPython', 'numpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
    assert all(callable(getattr(wb, name)) for name in wb.__all__)


def test_layout(tmp_path, capsys):
    assert main(["layout", "WGMMA_LAYOUT", "--shape", "64x80", "--out", str(tmp_path / "a.svg")]) == 0
    assert wb.layout("WGMMA_LAYOUT", (64, 80)).explain() in capsys.readouterr().out
    assert "<svg" in (tmp_path / "a.svg").read_text()

    assert main(["layout", "WGMA_LAYOUT"]) == 1
    assert "Did you mean WGMMA_LAYOUT" in capsys.readouterr().err


def test_show(tmp_path, capsys):
    assert main(["show", str(SAMPLES / "version_1.wbl"), "--out", str(tmp_path / "a.html")]) == 0
    shown = capsys.readouterr().out
    for expected in ("double(BLOCK=512) for sm_90", "no spills", "4 elements a thread", "[narrow-access]"):
        assert expected in shown
    assert "<title>Explorer of double" in (tmp_path / "a.html").read_text()

    assert main(["show", str(SAMPLES / "sine_2022.ttgir")]) == 0
    assert "%8 (512): not understood" in capsys.readouterr().out


def test_show_keeps_a_files_text_from_the_terminal(tmp_path, capsys):
    lowering = wb.load(SAMPLES / "sine_2022.ttgir")
    lowering.name = "a\x1b[2Jb"
    assert main(["show", str(lowering.save(tmp_path / "a.wbl"))]) == 0
    assert capsys.readouterr().out.startswith("a\ufffd[2Jb")


def test_doctor_tries_things_and_tells_a_missing_one_from_a_broken_one(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    assert main(["doctor"]) == 0
    assert "sm_80, sm_90, sm_100, gfx942" in capsys.readouterr().out

    monkeypatch.setattr(doctor, "installed_versions", lambda *names: {})
    monkeypatch.setitem(doctor.CHECKS, "Layouts", lambda: 1 / 0)
    assert main(["doctor"]) == 1
    report = capsys.readouterr().out
    assert "broken  ZeroDivisionError" in report
    assert "no      Run: pip install triton" in report


@pytest.mark.skipif(not find_spec("jupyterlab"), reason="needs JupyterLab")
def test_lab_opens_on_the_first_lesson_and_keeps_a_learners_edits(tmp_path):
    folder = tmp_path / "my lessons"
    folder.mkdir()
    (folder / "01-tour.ipynb").write_text("my edits")
    private = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ["CONFIG", "DATA", "RUNTIME"]}
    command = [sys.executable, "-m", "workbench", "lab", folder, "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    with subprocess.Popen(command, env=os.environ | private, stderr=subprocess.DEVNULL) as server:
        try:
            about = listening_server(server, tmp_path / "RUNTIME")
            opened = urllib.request.urlopen(f"{about['url']}?token={about['token']}", timeout=60)
        finally:
            server.terminate()

    assert about["token"]
    assert "/lab/tree/01-tour.ipynb" in opened.url
    assert (folder / "01-tour.ipynb").read_text() == "my edits"
    shipped = Path(__file__).parent.parent / "notebooks"
    assert {file.name for file in folder.glob("*.ipynb")} == {file.name for file in shipped.glob("*.ipynb")}


@pytest.mark.skipif(not find_spec("jupyterlab"), reason="needs JupyterLab")
def test_lab_tells_an_upgrade_from_an_edit_and_keeps_to_the_port_given(tmp_path, monkeypatch):
    def reword(path):
        lesson = json.loads(path.read_text())
        lesson["cells"][0]["source"] = "Other words"
        path.write_text(json.dumps(lesson))

    former, folder = tmp_path / "former", tmp_path / "lessons"
    lessons.copy_lessons(former)
    reword(former / "03-memory.ipynb")
    monkeypatch.setattr(lessons, "shipped", lambda _: former)
    reword(lessons.copy_lessons(folder))

    private = {f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ["CONFIG", "DATA", "RUNTIME"]}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "-m", "workbench", "lab", folder, "--no-browser", "--allow-root", "--ip=127.0.0.1"]
        command += [f"--port={taken.getsockname()[1]}"]
        ended = subprocess.run(command, env=os.environ | private, capture_output=True, text=True, timeout=120)

    assert "other editions of 03-memory.ipynb. Your copies are kept." in ended.stderr
    assert "Other words" in (folder / "03-memory.ipynb").read_text()
    assert (ended.returncode, "is not available" in ended.stderr) == (1, True)
