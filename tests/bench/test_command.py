"""`workbench bench`, its goals, and the recordings that it makes."""

import shutil
import sys
from dataclasses import replace
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import pytest

import workbench as wb
from workbench.bench import Point, command, estimate, fingerprints, kernel_benchmark, load, recordings, suites
from workbench.bench.counting import Counting
from workbench.bench.goals import Goal
from workbench.bench.suites.case import Case
from workbench.cli import main

kernels = pytest.importorskip("workbench.kernels", exc_type=wb.WorkbenchError)


@pytest.fixture
def suite(gpu, monkeypatch, tmp_path):
    """Gives the cases of a family named "made_up", whose file uses the copy kernel. The other family is broken."""
    cases = []
    (tmp_path / "made_up.py").write_text("kernels.copy")
    monkeypatch.setattr(suites, "__file__", str(tmp_path / "__init__.py"))
    monkeypatch.setitem(sys.modules, f"{suites.__name__}.made_up", SimpleNamespace(CASES=cases))
    monkeypatch.setattr(command, "FAMILIES", ("missing", "made_up"))
    return cases


def case(name, contender, **members):
    usual = {"sizes": [1024, 2048], "inputs": jnp.ones, "size_label": "length", "reference": jnp.abs}
    return Case(name, {"ours": contender}, **usual | members)


def bench(folder, *options):
    return main(["bench", "--out", str(folder), *options])


def test_failures_cost_no_other_case_its_files(suite, tmp_path):
    suite.append(case("raises", lambda x: 1 / 0))
    suite.append(case("ill-formed", kernels.copy, sizes=[]))
    suite.append(case("wrong", lambda x: kernels.copy(x + 1)))
    suite.append(case("sound", kernels.copy, peers={"jax": jax.jit(jnp.abs), "absent": None}))
    assert bench(tmp_path / "out") == 1

    sound = load(tmp_path / "out/sound.json")
    assert [sound.speed_up(point) for point in sound.points] == pytest.approx([2, 1, 2, 1])
    assert {file.name for file in (tmp_path / "out").glob("sound.*")} == {"sound.json", "sound.csv", "sound.png"}

    faults = (tmp_path / "out/summary.txt").read_text().partition("Faults\n")[2].splitlines()
    assert {fault.partition(":")[0] for fault in faults} == {"missing", "raises", "ill-formed", "wrong"}


def test_an_interrupt_keeps_what_was_measured(suite, gpu, tmp_path):
    def interrupted(x):
        if x.size > 1024:
            raise KeyboardInterrupt
        return kernels.copy(x)

    suite += [case("first", interrupted), case("second", kernels.copy)]
    assert bench(tmp_path, "made_up") == 130
    first = load(tmp_path / "first.json")
    assert [point.status for point in first.points] == ["timed", "skipped"]
    assert first.points[0].note == "Its instructions were not counted. The run was interrupted."
    assert load(tmp_path / "second.json").notes == ["2 of 2 points were not measured. The run was interrupted."]


@pytest.mark.parametrize(("minutes", "timed"), [("2.5", [1, 2]), ("5.5", [2, 4])])
def test_the_time_is_shared_and_goals_get_more(suite, gpu, monkeypatch, tmp_path, minutes, timed):
    def slow(x):
        gpu.events.append(("point", x.size))
        gpu.run("kernel", 1)
        return x

    def clock():
        """Each point takes a minute."""
        return 60 * len({event for event in gpu.events if isinstance(event, tuple)})

    for module in ("command", "sweep"):
        monkeypatch.setattr(f"workbench.bench.{module}.time", SimpleNamespace(monotonic=clock))
    suite += [
        case("first", slow, sizes=[1, 2, 3, 4]),
        case("second", slow, sizes=[5, 6, 7, 8], goals=[Goal(1, "limit")]),
    ]
    assert bench(tmp_path, "made_up", "--minutes", minutes) == 0

    results = [load(tmp_path / f"{name}.json") for name in ("first", "second")]
    assert [sum(point.status == "timed" for point in result.points) for result in results] == timed
    assert "--minutes gives more" in results[0].notes[0]


def test_a_gpus_results_are_recordings_until_their_kernel_changes(suite, monkeypatch, tmp_path):
    suite.append(case("copy", kernels.copy, goals=[Goal(0.2, "limit", smallest=2048)]))
    assert bench(tmp_path / "out", "made_up") == 0
    assert "copy: 0.2× the copy bandwidth from 2,048: missed" in (tmp_path / "out/summary.txt").read_text()

    monkeypatch.setattr(recordings, "available_gpu", lambda: None)
    monkeypatch.setattr(recordings, "FOLDER", tmp_path / "out")
    monkeypatch.setattr(fingerprints, "KERNELS", shutil.copytree(fingerprints.KERNELS, tmp_path / "kernels"))
    recording = kernel_benchmark("copy")
    assert recording.provenance.startswith(f"Recorded {recording.date} on Pretend GPU")
    assert "recorded on Pretend GPU" in recording.view().picture().svg()

    source = tmp_path / "kernels/plain_copy.py"
    source.write_text(source.read_text().replace('"""', '"""Reworded. ', 1) + "\n# A comment.\n")
    (tmp_path / "kernels/row_softmax.py").unlink(missing_ok=True)
    assert not recording.stale

    source.write_text(source.read_text().replace("= 1024", "= 2048"))
    assert recording.stale
    assert "Stale: the code of plain_copy has changed" in repr(recording)
    assert "stale recording on Pretend GPU" in recording.view().picture().svg()


def test_with_a_gpu_a_lesson_measures_for_itself(suite, monkeypatch):
    monkeypatch.setattr(suites, "FAMILIES", ("made_up",))
    suite.append(case("copy", kernels.copy))
    assert kernel_benchmark("copy").provenance.startswith("Measured on Pretend GPU")
    with pytest.raises(wb.WorkbenchError, match="Did you mean copy"):
        kernel_benchmark("copi")

    monkeypatch.setattr(suites, "FAMILIES", ("never_imported", "made_up"))
    assert kernel_benchmark("copy").points


def test_a_tiny_case_is_counted_as_a_share_of_a_full_one():
    """One row of 64 leaves most of a program idle, as a batch that fills a GPU would not."""
    rows = case("copy", kernels.copy, sizes=[64], inputs=lambda size: jnp.ones((1, size)))
    experiment = suites.sweep_of("softmax", rows).result("").experiment
    point = Point("ours", {}, 64, "needs-gpu", bytes=2 * 4 * 64)

    counts = Counting(batches=2**10).counted(point, None, experiment, "sm_90").counts
    tiny = estimate(kernels.copy, jnp.ones(64), target="sm_90")
    assert counts.traffic == point.bytes
    assert counts.instructions == pytest.approx(tiny.instructions * 64 / 1024)


def test_a_fingerprint_follows_imports_and_is_the_same_on_every_python(monkeypatch, tmp_path):
    monkeypatch.setattr(fingerprints, "KERNELS", tmp_path)
    (tmp_path / "user.py").write_text("from workbench.kernels.outer import f")
    (tmp_path / "outer.py").write_text("def f():\n    from workbench.kernels import inner, outer")
    (tmp_path / "inner.py").write_text("class A:\n    def f(x, /, *, n: int = 0): return g(x[1:], f'{n}', k=None)")
    found = fingerprints.fingerprints_for(tmp_path / "user.py")
    assert list(found) == ["inner", "outer"]
    assert found["inner"] == "9680ad6eeb297a4b"


def test_what_ships_was_recorded_on_a_gpu():
    shipped = [load(recordings.FOLDER / f"{name}.json") for name in recordings.recorded_names()]
    assert [result.device for result in shipped if not (result.on_gpu and result.sources)] == []


@pytest.mark.parametrize(
    ("options", "message"), [(["softmx"], "Did you mean softmax"), (["--minutes", "0"], "must be a positive number")]
)
def test_bad_options(tmp_path, capsys, options, message):
    assert bench(tmp_path, *options) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("goal", "verdict"),
    [
        (Goal(0.5, "limit"), "0.5× the copy bandwidth: missed, at worst 0.250× at 1,024"),
        (Goal(0.4, "limit", smallest=2048), "0.4× the copy bandwidth from 2,048: met, at worst 0.500× at 4,096"),
        (Goal(1.5, "peers"), "1.5× the fastest peer: missed, at worst 1.000× at 1,024"),
        (Goal(1.9, "peers", on_average=True), "1.9× the fastest peer, on geometric average: met, 2.000×"),
        (Goal(2, "slow peer"), "2× slow peer: unmeasured at 1 of 2 sizes, at worst 3.000× at 1,024"),
        (Goal(2, "absent"), "2× absent: unmeasured"),
    ],
)
def test_verdicts(sample, goal, verdict):
    assert goal.verdict(sample) == verdict
    assert goal.verdict(replace(sample, on_gpu=False)).endswith(": unmeasured")
