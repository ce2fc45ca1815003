import re
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import workbench as wb
from workbench.bench import Point


def drawing(result, plot, number=0):
    return ElementTree.fromstring(result.view().open(plot, number).picture().svg())


def texts(svg):
    return [node.text for node in svg.iterfind(".//{*}text")]


def markers(svg):
    """Where each point is drawn, by its index in the result. Heights grow downwards."""
    groups = {group.get("id", ""): group for group in svg.iterfind(".//{*}g")}
    used = {int(name.split("-")[-1]): group.find(".//{*}use") for name, group in groups.items() if "wb-point" in name}
    return {index: (float(use.get("x")), float(use.get("y"))) for index, use in used.items()}


def rule_height(svg):
    """The dashed line's. A legend's sample is not clipped, and has no dashes either."""
    (dashed,) = (path for path in svg.iterfind(".//{*}path") if "dasharray" in path.get("style", ""))
    return float(re.findall(r"[\d.]+", dashed.get("d"))[1])


def test_throughput_is_drawn_to_scale_under_the_limit(sample):
    svg = drawing(sample, "throughput")
    at = markers(svg)
    assert sorted(at) == [0, 1, 4, 5, 6, 7]

    # These are at 250, 500 and 1,000 GB/s.
    assert at[6][1] - rule_height(svg) == pytest.approx(2 * (at[0][1] - at[6][1]), abs=0.01)
    assert at[0][0] < at[6][0]
    assert "a plain copy of 0.477 MiB: 1,000 GB/s" in texts(svg)


def test_speed_up_is_over_the_fastest_peer(sample):
    svg = drawing(sample, "speed-up")
    at = markers(svg)
    assert sorted(at) == [0, 1, 6]
    assert at[0][1] == pytest.approx(rule_height(svg), abs=0.01)
    assert at[0][1] - at[6][1] == pytest.approx(6 * (at[1][1] - at[0][1]), abs=0.01)  # 4, 1 and 0.5


def test_the_roofline_places_points_by_their_counts(sample):
    at = markers(drawing(sample, "roofline"))
    assert at[0][0] == at[6][0] < at[1][0]
    assert at[1][1] < at[6][1] < at[0][1]  # 2.5, 1 and 0.5 trillion instructions a second


def test_a_heat_map_for_each_size_names_its_gaps(sample):
    assert "500" in texts(drawing(sample, "heat map", 0))
    assert {"250", "125", "spills", "wrong", "failed", "BLOCK", "num_warps"} <= set(
        texts(drawing(sample, "heat map", 1))
    )


def test_with_no_gpu_each_figure_is_named_for_what_it_is(sample):
    points = [replace(point, status="needs-gpu", samples=[]) if point.counts else point for point in sample.points]
    result = replace(sample, points=points, on_gpu=False, recorded=False, sources={})
    assert result.view().plots == ["throughput", "roofline", "heat map"]

    titles = {"Throughput, measured on the CPU", "Bound on a made-up card, estimated"}
    assert titles <= set(texts(drawing(result, "throughput")))
    assert any("Roofline on a made-up card, estimated" in text for text in texts(drawing(result, "roofline")))
    assert any("counted for sm_90 and not timed" in text for text in texts(drawing(result, "heat map")))


def test_many_settings_are_drawn_as_the_best_at_each_size(sample):
    points = [Point("ours", {"n": str(n)}, 8, "timed", 8, [1 + abs(n - 5)] * 2) for n in range(20)]
    svg = drawing(replace(sample, points=points), "throughput")
    assert list(markers(svg)) == [5]
    assert "ours, best setting" in texts(svg)


def test_a_run_stopped_before_its_first_point_still_draws(sample):
    skipped = Point("ours", {}, 8, "skipped", note="The run was interrupted.")
    svg = drawing(replace(sample, points=[skipped], limit=skipped), "throughput")
    assert "1 of 1 points were not measured. The run was interrupted." in texts(svg)


def test_a_name_stays_text(sample, tmp_path):
    name = "_<b>$x$\0名</b>"
    result = replace(sample, points=[replace(sample.points[4], contender=name)])
    assert "_<b>$x$ 名</b>" in texts(drawing(result, "throughput"))
    assert "<b>$x$" not in result.save(tmp_path / "run.html").read_text()


def test_what_cannot_be_shown_says_why(sample):
    view = replace(sample, points=sample.points[4:6]).view()
    with pytest.raises(wb.WorkbenchError, match="needs a knob"):
        view.open("heat map")
    with pytest.raises(wb.WorkbenchError, match="from 0 to 0"):
        view.open("throughput", 1)
    with pytest.raises(wb.WorkbenchError, match="does not keep its kernels"):
        view.explore(sample.points[0])
