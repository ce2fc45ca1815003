"""The static forms of the algorithms' views, and what Python does with the browser's requests."""

import json
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

from workbench import WorkbenchError, algorithms
from workbench.views.scene import CROSSING_COLOURS

EVERY = [getattr(algorithms, name) for name in algorithms.__all__ if name.islower()]


def shapes(view, tag):
    return list(ElementTree.fromstring(view.picture().svg()).iterfind(f".//{{*}}{tag}"))


def texts(view):
    return [shape.text for shape in shapes(view, "text")]


@pytest.mark.parametrize("make", EVERY)
def test_every_step_has_its_own_picture_and_the_boxes_give_the_run_back(make):
    view = make().view()
    before = view.state()
    steps = range(len(view.algorithm.steps))
    assert len({view._scene.at(step).svg() for step in steps}) == len(steps)

    view.receive("request", {"settings": {each["name"]: each["text"] for each in before["run"]["settings"]}})
    assert view.algorithm.settings.keys() == {each["name"] for each in before["run"]["settings"]}
    assert json.dumps(view.state()) == json.dumps(before)


@pytest.mark.parametrize(
    "make",
    [
        lambda: algorithms.softmax([0, 0]),
        lambda: algorithms.softmax([-np.inf, -np.inf, -1e308, 1e308, 0], 2, dtype="float64"),
        lambda: algorithms.fft([0, 0]),
        lambda: algorithms.fft(np.arange(256), 16),
        lambda: algorithms.top_k([1, np.inf, -np.inf], 3),
        lambda: algorithms.top_k(np.arange(64), 64, layout=(1, 32, 4)),
        lambda: algorithms.approx_top_k([1, 2], 1),
        lambda: algorithms.approx_top_k(np.arange(2001), 5),
        lambda: algorithms.counters("threefry legacy", 256),
    ],
)
def test_extreme_input_stays_inside_the_picture(make):
    run = make().view().state()["run"]
    spots = [spot for layer in run["layers"] for spot in layer["spots"]]
    assert spots
    assert all(0 <= spot["x"] <= spot["x"] + spot["width"] <= run["width"] for spot in spots)
    assert all(0 <= spot["y"] <= spot["y"] + spot["height"] <= run["height"] for spot in spots)
    assert not any("nan" in layer["svg"] or '="-' in layer["svg"] for layer in run["layers"])


def test_a_wire_has_the_colour_of_its_crossing_from_its_step_on():
    view = algorithms.top_k(range(16), 16, layout=(2, 4, 2)).view()

    def wires(step):
        strokes = Counter(shape.get("stroke") for shape in shapes(view.at(step), "path"))
        return [strokes[colour] - 1 for colour in CROSSING_COLOURS[1:4]]  # the legend has one of each

    # Ten rounds of eight comparisons: four are 1 apart, five are 2 or 4 apart, and one is 8 apart.
    assert [wires(0), wires(2), wires(-1)] == [[0, 0, 0], [8, 8, 0], [32, 40, 8]]


def test_the_last_picture_has_the_result_and_the_first_has_not():
    for run, labels in [
        (algorithms.fft([1, 2, 3, 5]), {"11", "-2+3i", "-3", "-2-3i"}),
        (algorithms.fft([1231, 3]), {"1234", "1228"}),
        (algorithms.softmax([100, 100, 100, 100]), {".25", "NaN", "inf"}),
        (algorithms.threefry(0, 0), {"6b200159", "99ba4efe"}),
        (algorithms.counters("philox", key=0), {"6627e8d5", "9b00dbd8"}),
    ]:
        assert labels <= set(texts(run.view()))
        assert not labels & set(texts(run.view().at(0)))


def test_a_bad_request_keeps_the_run_and_says_why():
    view, heard = algorithms.fft().view(), {}
    view.publish = lambda **changes: heard.update(changes)
    for settings, message in [
        ({"x": "1, two"}, "x must be numbers"),
        ({"x": "1 " * 200_000}, "longer than"),
        ({"radix": "3"}, "power of two"),
        ({"layout": "{[]: 1}"}, "layout"),
    ]:
        view.receive("request", {"settings": settings})
        assert message in heard.pop("error")
    assert not heard

    view.receive("request", {"settings": {"x": "[1 2j, 3 4]", "radix": "4"}})
    np.testing.assert_allclose(view.algorithm.result, np.fft.fft([1, 2j, 3, 4]))
    assert (heard["error"], heard["step"]) == ("", 1)
    with pytest.raises(WorkbenchError, match="step is 2"):
        view.at(2)


def test_the_text_form_and_the_files(tmp_path):
    run = algorithms.top_k([3, 1, 4, 1], 2, layout=(2, 2, 1))
    expected = "<Bitonic top 2 of 4, in 3 steps. In all, 5 comparisons: 3 within a thread and 2 across lanes.>"
    assert repr(run) == repr(run.view()) == expected
    for suffix, start in [("png", b"\x89PNG"), ("svg", b"<svg"), ("html", b"<!doctype")]:
        assert run.save(tmp_path / f"run.{suffix}").read_bytes().lower().startswith(start.lower())
