"""What nbval cannot see for itself."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

LESSONS = sorted((Path(__file__).parent.parent / "notebooks").glob("*.ipynb"))


@pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)
def test_a_lesson_is_committed_executed_small_and_with_no_widget(lesson):
    text = lesson.read_text()
    code = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))  # or nbval compares nothing
    assert "jupyter.widget" not in text
    assert "image/png" in text
    assert len(text.encode()) < 1_000_000


def test_a_changed_result_fails(tmp_path):
    pytest.importorskip("nbval")
    notebook = json.loads(LESSONS[0].read_text())
    notebook["cells"] = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"][:3]
    (tmp_path / "changed.ipynb").write_text(json.dumps(notebook).replace("num_warps=[4, 1, 8]", "num_warps=[8, 1]"))

    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-p", "no:cacheprovider"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed, 2 passed" in result.stdout
