import json
from dataclasses import replace

import pytest

import workbench as wb
from workbench.bench import BenchmarkResult, Point, load

NAME = '=1+1, "<b>$x$</b>"'


@pytest.fixture
def result():
    points = [Point(NAME, {"BLOCK": "64"}, 1024, "timed", 8192, [1e-6, 2e-6, 4e-6]), Point("b", {}, 8, "failed")]
    limit = Point("copy", {}, 2**20, "timed", 2**21, [1e-4, 2e-4])
    return BenchmarkResult(points, limit, "a made-up card", True, "2020-01-02", {"jax": "1"}, "By hand.")


def test_a_saved_result_comes_back_as_recorded(result, tmp_path):
    loaded = load(result.save(tmp_path / "run.json"))
    assert loaded == replace(result, recorded=True)
    assert loaded.provenance == "Recorded 2020-01-02 on a made-up card; jax 1."


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content.pop("format"), "not a saved benchmark"),
        (lambda content: content.update(version=99), "format version 99"),
        (lambda content: content.pop("points"), "damaged"),
        (lambda content: content.update(device=3), "damaged"),
        (lambda content: content["points"][0].update(samples=[1.0, -1.0]), "damaged"),
        (lambda content: content["points"][0].update(size="big"), "damaged"),
    ],
)
def test_a_damaged_file_is_refused(result, tmp_path, damage, message):
    path = result.save(tmp_path / "run.json")
    damage(content := json.loads(path.read_text()))
    path.write_text(json.dumps(content))
    with pytest.raises(wb.WorkbenchError, match=message):
        load(path)


def test_a_cut_or_missing_file_is_refused(result, tmp_path):
    path = result.save(tmp_path / "run.json")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(wb.WorkbenchError, match="damaged"):
        load(path)
    with pytest.raises(wb.WorkbenchError, match="Cannot read"):
        load(tmp_path / "none.json")


def test_a_name_stays_text_in_a_picture(result, tmp_path):
    assert "&lt;b&gt;$x$&lt;/b&gt;" in result.save(tmp_path / "run.svg").read_text()
    assert "<b>$x$" not in result.save(tmp_path / "run.html").read_text()
