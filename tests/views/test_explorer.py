"""The explorer from Python: knobs, its four forms, and what is sent to the browser."""

import gc
import re
import threading

import jax
import psutil
import pytest

import workbench as wb
from tests.sample_kernels import negate_then_double, rows, softmax, tuned_negate
from workbench.runtime.compiling import EARLY_WORKER, LATE_WORKER
from workbench.views import explorer
from workbench.views.explorer_frame import Frame, Part
from workbench.views.listing import ir_tokens
from workbench.views.page import compressed

X = rows()


def loaded(view):
    return next(value for value in view.lowering.values if value.op.endswith("load"))


def test_a_knob_changes_the_lowering_and_a_setting_is_compiled_once():
    view = wb.explore(softmax, X, X, 1024, BLOCK=[1024, 2048], num_warps=[4, 8], target="sm_90")
    first = view.lowering
    assert "<Layout blocked 1024: 4 elements a thread × 32 lanes × 4 warps, twice" in repr(view)

    view.set(num_warps=2, target="gfx942")
    assert view.settings == {"BLOCK": 1024, "num_warps": 2, "target": "gfx942"}
    assert loaded(view).layout.sizes == (1, 2, 64, 8)
    view.set(num_warps=4, target="sm_90")
    assert view.lowering is first


def test_a_setting_that_fails_raises_and_the_next_works():
    view = wb.explore(softmax, X, X, 1024, BLOCK=[1024, 1000])
    with pytest.raises(wb.CompileError, match="power of 2"):
        view.set(BLOCK=1000)
    assert view.state()["failure"]["row"] == 2
    view.set(BLOCK=1024)
    assert (view.state()["failure"], loaded(view).shape) == (None, (1024,))

    with pytest.raises(wb.WorkbenchError, match=r"no knob BLOK\. Did you mean BLOCK"):
        view.set(BLOK=2)
    with pytest.raises(wb.WorkbenchError, match="empty list"):
        wb.explore(softmax, X, X, 1024, BLOCK=[])


def test_rapid_turns_end_on_the_last():
    view = wb.explore(softmax, X, X, 1024, BLOCK=[2**power for power in range(7, 15)])
    before = set(threading.enumerate())
    for index in [*range(8), 2]:
        view.receive("wanted", [index, 0])
    assert loaded(view).shape == (512,)
    for thread in set(threading.enumerate()) - before:
        thread.join(0.5)
    assert view.state()["shown"] == [2, 0]


def test_a_turn_in_the_browser_keeps_the_mesh_and_settings_that_jax_had():
    def scaled(x, by):
        return x * by * jax.sharding.get_abstract_mesh().size

    with jax.enable_x64(True), jax.sharding.use_abstract_mesh(jax.sharding.AbstractMesh((4,), ("rows",))):
        view = wb.explore(scaled, jax.ShapeDtypeStruct((8,), "float64"), by=[2, 3], target="tpu")
    view.receive("wanted", [1, 0])
    assert re.findall(r"mul \w+ (\d)\.0:f64", view.lowering.stages["jaxpr"].text) == ["3", "4"]


def test_a_huge_array_is_described_and_the_explorer_opens_on_one_that_it_can_draw():
    weights, x = (jax.ShapeDtypeStruct(shape, "float32") for shape in [(50257, 768), (768, 1000)])
    view = wb.explore(lambda weights, x: weights @ x, weights, x, target="cpu")
    values = view.state()["values"]
    opening = values["types"][values["typeOf"][values["opening"]["value"]]]
    assert (opening["text"], opening["layout"]) == ("768 × 1000 × f32", 0)
    assert sum("too large: 38597376 offsets" in each.get("note", "") for each in values["types"]) == 1
    assert len(compressed(view.state())) < 100_000


def test_launches_and_configs_become_knobs():
    view = wb.explore(negate_then_double, X)
    knobs = dict(view.state()["knobs"])
    assert knobs["launch"] == ["0: tuned_negate", "1: double"]
    assert knobs["config"][1] == "1: BLOCK=512 num_warps=2 num_stages=3"

    view.set(config=1)
    assert loaded(view).shape == (512,)
    view.set(launch=1)
    assert (view.lowering.name, dict(view.state()["knobs"])) == ("double", knobs)
    assert list(wb.explore(tuned_negate, X, X, 8, config=1).settings) == ["target"]


def test_only_the_open_stage_is_sent():
    lowering = wb.lower(softmax, X, X, 1024, BLOCK=1024, target="sm_90")
    list(lowering.stages.values())
    view = lowering.view()
    assert (view.state()["listing"]["key"], "ld.global" in str(view.state())) == ("listing ttgir 0", False)
    view.receive("stage", "ptx")
    assert b"ld.global" in view.state()["listing"]["text"]


def test_a_pass_shows_what_it_removed_above_what_it_added():
    frame = Frame(wb.lower(softmax, X, X, 1024, BLOCK=1024, target="sm_90"))
    coalesce = frame.make(Part("pass", "ttgir", 1))
    lines = coalesce["listing"]["text"].decode().split("\n")
    assert [re.search(r"tt\.\w+", text)[0] for _, text in coalesce["removed"]] == ["tt.load", "tt.store"]
    assert all(before in coalesce["added"] for before, _ in coalesce["removed"])
    assert {re.search(r"ttg?\.\w+", lines[number - 1])[0] for number in coalesce["added"]} == {
        *("ttg.blocked", "ttg.convert_layout", "tt.load", "tt.store")
    }


def test_highlighting_loses_no_text_and_finds_each_stages_operations():
    lowering = wb.lower(softmax, X, X, 1024, BLOCK=1024, target="sm_90")
    for name, op in {"ttgir": '"tt.reduce"', "llir": "fsub", "ptx": "ld.global.v4.b32", "sass": "LDG.E.128"}.items():
        lines = lowering.stages[name].lines
        assert ["".join(text for _, text in ir_tokens(line)) for line in lines] == lines
        assert any(("op", op) in ir_tokens(line) for line in lines), name


def test_pictures_of_a_kernel_and_of_a_diff(tmp_path):
    four, one = (wb.lower(softmax, X, X, 1024, BLOCK=1024, num_warps=n, target="sm_90") for n in (4, 1))
    assert four.resources
    explorer = four.save(tmp_path / "a.svg").read_text()
    assert all(text in explorer for text in ("tt.load", "T127", "two 128-bit loads"))
    diff = wb.diff(four, one).save(tmp_path / "b.svg").read_text()
    assert all(text in diff for text in ("num_warps=4  →  num_warps=1", "bytes shared 16 → 0"))

    wide = wb.lower(softmax, X.astype("f8"), X, 1024, BLOCK=1024, num_warps=4, target="sm_90")
    assert wb.diff(four, wide).view().state()["titles"] == ["x_ptr=tt.ptr<f32>", "x_ptr=tt.ptr<f64>"]


def test_turning_on_and_on_leaves_nothing_more_behind(monkeypatch):
    widget_models = pytest.importorskip("ipywidgets.widgets.widget")._instances
    from workbench.views.widget import widget_for

    monkeypatch.setattr(explorer, "REMEMBERED_SETTINGS", 4)
    view = wb.explore(softmax, X, X, 128, BLOCK=[128], maxnreg=[64], target="sm_90")
    view._widget = widget_for(view)

    def held_after(turns):
        for registers in turns:
            view.set(maxnreg=registers)
        view._finish()
        for thread in set(threading.enumerate()) - before:
            if "_add_late" in thread.name or "_make_parts" in thread.name:
                thread.join(60)
        gc.collect()
        frames = [each for each in gc.get_objects() if isinstance(each, Frame) and "maxnreg" in each.lowering.settings]
        files = [file for worker in (EARLY_WORKER, LATE_WORKER) for file in worker._folder.iterdir()]
        return len(frames), len(files), len(psutil.Process().children()), len(widget_models), threading.active_count()

    before = set(threading.enumerate())
    early, late = held_after(range(65, 71)), held_after(range(71, 101))
    assert early[0] == 4
    assert all(after <= at_first for at_first, after in zip(early, late, strict=True)), (early, late)
