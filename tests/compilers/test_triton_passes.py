"""Stepping through the passes, against the pipeline run whole and against Triton's own MLIR_ENABLE_DUMP."""

import pytest

import workbench as wb
from tests.sample_kernels import SWIZZLED, line_of, rows, softmax, through_shared
from workbench.lowering.alignment import aligned


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "sm_100", "gfx942"])
def test_the_passes_lead_from_each_stage_to_the_next(target):
    lowering = wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, target=target)
    ttir, ttgir, llir = (lowering.stages[name].text for name in ("ttir", "ttgir", "llir"))

    assert lowering.passes_for("ttir")[-1].text == ttir == lowering.passes_for("ttgir")[0].before
    assert lowering.passes_for("ttgir")[-1].text == ttgir == lowering.passes_for("llir")[0].before
    assert lowering.passes[-1].text == llir
    assert 5 < sum(step.changed for step in lowering.passes) < len(lowering.passes) / 2
    assert [step.name for step in lowering.passes if not step.purpose] == []


def test_a_gluon_kernels_passes():
    lowering = wb.lower(through_shared, rows(), rows(), SWIZZLED, target="sm_90")
    assert list(lowering.stages)[:2] == ["gluon", "ttgir"]
    assert lowering.passes[0].before == lowering.stages["gluon"].text
    assert lowering.passes_for("ttgir")[-1].text == lowering.stages["ttgir"].text
    assert all(step.purpose for step in lowering.passes)


def test_each_pass_leaves_what_tritons_own_dump_shows(dumped):
    logged = wb.load(dumped / "log.txt", kernel="softmax")
    live = wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, target="sm_90")

    for stage in ("ttir", "ttgir"):
        assert len(live.passes_for(stage)) > 5
        for ours, theirs in zip(live.passes_for(stage), logged.passes_for(stage), strict=False):
            assert (ours.name, ours.changed) == (theirs.name, theirs.changed)
            assert all(pair.is_same for pair in aligned(ours.text, theirs.text))


def test_coalescing_changes_the_loads_layout():
    lowering = wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, target="sm_90")
    vectors = {}
    for step in lowering.passes_for("ttgir")[:2]:
        (load,) = [value for value in lowering.after(step).values if value.op == "tt.load"]
        assert load.line == line_of(softmax, "tl.load")
        vectors[step.name] = load.layout.table[0, 0, 0, :2].tolist()
    assert vectors == {"convert-triton-to-tritongpu": [0, 128], "tritongpu-coalesce": [0, 1]}
