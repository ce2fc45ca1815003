import csv
import itertools
import json
from dataclasses import replace
from pathlib import Path

import pytest

import workbench as wb
from workbench.bench import Counts, Point, load

SAMPLE = Path(__file__).with_name("version_1.json")


def rows_of(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_first_version_of_the_format_opens_whole(sample, tmp_path):
    assert json.loads(sample.save(tmp_path / "again.json").read_text()) == json.loads(SAMPLE.read_text())
    assert sample.points[1].counts == Counts(instructions=20_480_000, traffic=1_024_000, spill_bytes=16)
    assert sample.provenance == (
        "Recorded 2027-01-04 on a made-up card; triton 3.6.0. Stale: the code of a_module_now_gone has changed since."
    )


def test_figures_follow_from_the_samples_and_counts(sample):
    light, heavy = sample.points[:2]
    assert (light.seconds, light.throughput) == pytest.approx((4.096e-6, 250e9))
    assert light.spread == pytest.approx((250e9 / 1.5, 250e9 / 0.75))
    assert (sample.speed_up(light), sample.speed_up(heavy)) == pytest.approx((1, 0.5))
    assert sample.bound(light) == pytest.approx(sample.card.bandwidth)
    assert sample.bound(heavy) == pytest.approx(sample.card.issue_rate / 20)


def test_notes_say_what_is_missing_and_where(sample):
    assert sample.notes == [
        "ours, BLOCK=128, num_warps=4: Not timed, because check said no.",
        "ours, BLOCK=128, num_warps=8: It crashed (SIGABRT).",
        "1 of 9 points were not measured. The run was interrupted.",
    ]


@pytest.mark.parametrize(
    ("failing", "name"),
    [
        (lambda a, b, size: True, "f"),
        (lambda a, b, size: a == "1", "f, a=1"),
        (lambda a, b, size: b == "0" and size == 8, "f, b=0 at 8"),
        (lambda a, b, size: a == b, "f, in some settings"),
    ],
)
def test_a_shared_note_is_given_once_under_what_its_points_share(sample, failing, name):
    settings = itertools.product("01", "01", [8, 16])
    points = [Point("f", {"a": a, "b": b}, n, "failed", note="No." * failing(a, b, n)) for a, b, n in settings]
    assert replace(sample, points=points).notes == [f"{name}: No."]


def test_csv_has_a_row_for_each_point_and_the_limit(sample, tmp_path):
    rows = rows_of(sample.save(tmp_path / "run.csv"))
    assert [row["role"] for row in rows[3:7]] == ["contender", "peer", "peer", "contender"]
    assert (rows[6]["knob_BLOCK"], rows[6]["size"], float(rows[6]["speed_up"])) == ("64", "4096", pytest.approx(4))
    assert (rows[2]["status"], rows[2]["bytes_per_second"]) == ("wrong", "")
    assert (len(rows), rows[-1]["role"], float(rows[-1]["bytes_per_second"])) == (10, "limit", pytest.approx(1e12))


@pytest.mark.parametrize("name", ["=1+1", '+A1, "b"\nc', "-2+3", "@SUM(A1)", "\t=1"])
def test_a_name_stays_text_in_a_spreadsheet(sample, tmp_path, name):
    point = Point(name, {"shift": "-1", "kind": name}, 8, "failed", note=name)
    row = rows_of(replace(sample, points=[point]).save(tmp_path / "run.csv"))[0]
    assert row["name"] == row["knob_kind"] == row["note"] == f"'{name}"
    assert row["knob_shift"] == "-1"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content.pop("format"), "not a saved benchmark"),
        (lambda content: content.update(version=99), "format version 99"),
        (lambda content: content.pop("points"), "damaged.*points"),
        (lambda content: content.update(device=3), "device cannot be 3"),
        (lambda content: content.update(extra=3), "extra cannot be"),
        (lambda content: content["card"].update(bandwidth=0), "is zero"),
        (lambda content: content["points"][0].update(samples=[1.0, -1.0]), "samples cannot be -1"),
        (lambda content: content["points"][0].update(samples=[1.0]), "two samples"),
        (lambda content: content["points"][0].update(size=float("nan")), "size cannot be nan"),
        (lambda content: content["points"][0].update(size=10**400), "damaged"),
        (lambda content: content["points"][0].update(status="fine"), "status cannot be"),
        (lambda content: content["points"][0].update(knobs={"BLOCK": [1]}), "knobs cannot be"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, damage, message):
    damage(content := json.loads(SAMPLE.read_text()))
    (tmp_path / "run.json").write_text(json.dumps(content))
    with pytest.raises(wb.WorkbenchError, match=message):
        load(tmp_path / "run.json")


def test_a_cut_or_missing_file_is_refused(tmp_path):
    (tmp_path / "run.json").write_bytes(SAMPLE.read_bytes()[:100])
    with pytest.raises(wb.WorkbenchError, match="damaged"):
        load(tmp_path / "run.json")
    with pytest.raises(wb.WorkbenchError, match="Cannot read"):
        load(tmp_path / "none.json")


def test_an_unknown_suffix_lists_the_known(sample, tmp_path):
    with pytest.raises(wb.WorkbenchError, match=r"\.json or \.csv"):
        sample.save(tmp_path / "run.xlsx")
