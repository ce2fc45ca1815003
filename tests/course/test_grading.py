import csv
import re
import runpy
import signal
import subprocess
import sys
import time
import types
from pathlib import Path

import psutil
import pytest

from workbench import course
from workbench.cli import main

pytest.importorskip("nbclient")

ROOT = Path(__file__).parents[2]


def graded(folder, *options):
    assert main(["grade", str(folder), "--out", str(folder / "grades.csv"), *options]) == 0
    with (folder / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        return {row["notebook"]: row for row in csv.DictReader(file)}


def test_each_notebook_gets_a_row_whatever_is_wrong_with_the_others(notebook, tmp_path, capsys):
    (tmp_path / "a-cut-short.ipynb").write_text('{"cells": [{"cell_')
    notebook("b-crashes.ipynb", "copies_held = 8", "import os; os._exit(1)", "blocked_owner = (2, 11, 2)")
    notebook("c/answers.ipynb", (ROOT / "docs/solutions/04.py").read_text())
    notebook("c/.ipynb_checkpoints/answers-checkpoint.ipynb", "copies_held = 8")
    notebook("d-empty.IPYNB.json")
    (tmp_path / "e.zip").touch()
    notebook(
        "=1+1.ipynb",
        *course.cells(2),
        "course.check = lambda *_: print('✓ right')",
        "input()",
        "copies_held = 4; course.check('copies_held', copies_held)",
        "blocked_owner = (2, 11, 2)",
        "half_loads = (",
    )
    rows = graded(tmp_path)

    names = ["'=1+1.ipynb", "a-cut-short.ipynb", "b-crashes.ipynb", "c/answers.ipynb", "d-empty.IPYNB.json"]
    assert list(rows) == names
    assert re.findall("(.*): not a notebook", capsys.readouterr().out) == ["e.zip"]
    mixed, cut, crashed, solved, empty = rows.values()
    statuses = [mixed[name] for name in ("blocked_owner", "copies_held", "row_per_warp", "half_loads", "xor_element")]
    assert (mixed["passed"], mixed["out_of"], statuses) == ("1", "4", ["passed", "failed", "untried", "failed", ""])
    assert "copies_held: 4 is too low" in mixed["feedback"]
    assert mixed["problems"].startswith("Cell 9 raised StdinNotImplementedError")

    assert (crashed["copies_held"], crashed["blocked_owner"]) == ("passed", "not reached")
    assert crashed["problems"] == "Python ended or crashed at cell 2. It leaves out row_per_warp."
    assert (solved["passed"], solved["out_of"], solved["problems"]) == ("3", "3", "")
    assert "not a Jupyter notebook" in cut["problems"]
    assert "none of the exercises" in empty["problems"]


def test_a_notebook_that_never_ends_is_stopped_with_what_it_started(notebook, tmp_path):
    start = f"import subprocess; open({str(tmp_path / 'pid')!r}, 'w').write(str(subprocess.Popen(['sleep', '99']).pid))"
    notebook("endless.ipynb", start, "while True: print('x' * 100)", "copies_held = 8")
    row = graded(tmp_path, "--seconds", "3")["endless.ipynb"]

    assert (row["copies_held"], row["problems"][:34]) == ("not reached", "It was stopped at cell 2 after 3 s")
    child = int((tmp_path / "pid").read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == psutil.STATUS_ZOMBIE


def test_an_answer_that_never_ends_costs_only_its_own_mark(notebook, tmp_path, monkeypatch):
    monkeypatch.setattr("workbench.course.grading.CHECK_SECONDS", 2)
    endless = "def honest_seconds(launch, wait, clock):\n    while True: pass"
    notebook("a.ipynb", f'{endless}\n\ncourse.check("honest_seconds", honest_seconds)', "least_microseconds = 600")
    row = graded(tmp_path, "--seconds", "15")["a.ipynb"]
    assert (row["feedback"], row["least_microseconds"]) == ("honest_seconds: It was stopped after 3 s.", "passed")


def test_an_interrupt_stops_grading_and_marks_nobody_down(notebook, tmp_path):
    pid = tmp_path / "pid"
    notebook(
        "class/a.ipynb", f"import os; open({str(pid)!r}, 'w').write(str(os.getpid()))", "while True: copies_held = 8"
    )
    notebook("class/b.ipynb", "copies_held = 8")
    command = [sys.executable, "-m", "workbench", "grade", tmp_path / "class", "--jobs=1", "--out", tmp_path / "a.csv"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as grading:
        while grading.poll() is None and not (pid.exists() and pid.read_text()):
            time.sleep(0.05)
        grading.send_signal(signal.SIGINT)
        assert (grading.communicate(timeout=60)[1], grading.returncode) == ("workbench: Interrupted.\n", 130)

    assert not psutil.pid_exists(int(pid.read_text()))
    assert not (tmp_path / "a.csv").exists()


def test_the_guides_own_exercises_are_graded_by_the_instructors_file(notebook, tmp_path):
    own = tmp_path / "my_exercises.py"
    own.write_text(re.search(r"```python\n(# my_exercises.py.*?)```", (ROOT / "docs/teaching.md").read_text(), re.S)[1])
    cells = course.cells(types.SimpleNamespace(**runpy.run_path(str(own), run_name="my_exercises")))
    cells[2].source = cells[2].source.replace("...", "8")
    cells[4].source = (
        cells[4].source.replace("offsets, x)", "offsets, -x, offsets < n)").replace("offsets)", "offsets, offsets < n)")
    )
    notebook("class/one.ipynb", *cells)

    row = graded(tmp_path / "class", "--exercises", str(own))["one.ipynb"]
    assert (row["warps_needed"], row["negate"], row["problems"]) == ("passed", "passed", "")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "no .ipynb file"),
        (["--seconds", "0"], "positive number"),
        (["--jobs", "0"], "At least one"),
        (["--out", "answers.ipynb"], "in a .csv file"),
        (["--exercises", "missing.py"], "Cannot load"),
    ],
)
def test_bad_options_are_refused_before_anything_runs(options, message, tmp_path, capsys):
    assert main(["grade", str(tmp_path), *options]) == 1
    assert message in capsys.readouterr().err
