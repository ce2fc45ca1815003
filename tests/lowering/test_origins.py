"""Source lines, held to what each line must compile to."""

import pytest
import triton
import triton.language as tl

import workbench as wb
from tests.sample_kernels import MATMUL_TILES, line_of, matmul, matmul_arguments, rows, softmax

SIGNS = {
    "ttir": {"tl.load": "tt.load", "tl.max": "arith.maxnumf", "tl.exp": "math.exp", "tl.store": "tt.store"},
    "ttgir": {"tl.max": "arith.maxnumf", "tl.sum": "arith.addf", "tl.exp": "math.exp"},
    "llir": {"tl.max": "call float @llvm.maxnum", "tl.exp": "fsub"},
    "ptx": {
        "tl.load": "ld.global",
        "tl.max": "max.f32",
        "tl.exp": "ex2.",
        "tl.sum": "add.f32",
        "tl.store": "st.global",
    },
    "sass": {"tl.load": "LDG", "tl.max": "FMNMX", "tl.exp": "MUFU.EX2", "tl.store": "STG"},
    "amdgcn": {"tl.load": "buffer_load", "tl.max": "v_max", "tl.exp": "v_exp", "tl.store": "buffer_store"},
}


def has_a_recorded_line(stage, number):
    """Triton 3.6 leaves one step of a reduction for AMD without."""
    if stage.name == "amdgcn":
        return [text.split() for text in stage.lines[:number] if text.split()[:1] == [".loc"]][-1][2] != "0"
    return stage.name != "llir" or "!dbg" in stage.lines[number - 1]


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "sm_100", "gfx942"])
def test_each_instruction_maps_to_the_line_that_asks_for_it_and_back(target):
    lowering = wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, target=target)
    for name, stage in lowering.stages.items():
        for call, sign in SIGNS[name].items():
            line = line_of(softmax, call)
            found = [number for number, text in enumerate(stage.lines, 1) if sign in text]
            found = [number for number in found if has_a_recorded_line(stage, number)]
            assert found, (name, sign)
            assert {stage.source_line(number) for number in found} == {line}, (name, sign)
            assert set(found) <= set(stage.lines_for(line))


def test_an_operation_with_a_region_maps_from_its_first_line():
    ttgir = wb.lower(matmul, *matmul_arguments(), **MATMUL_TILES, target="sm_90").stages["ttgir"]
    (loop,) = [number for number, text in enumerate(ttgir.lines, 1) if "scf.for" in text]
    assert ttgir.source_line(loop) == line_of(matmul, "for start")


def test_the_assemblers_slow_paths_belong_to_the_line_that_calls_them():
    @triton.jit
    def roots(x_ptr):
        x = tl.load(x_ptr + tl.arange(0, 128))
        x = x / (x + 1)
        x = tl.sqrt(x)
        tl.store(x_ptr + tl.arange(0, 128), x)

    lowering = wb.lower(roots, rows(dtype="float64"), target="sm_90")
    returns = {
        text: lowering.instructions(line_of(roots, text))["RET.REL.NODEC"]
        for text in ("def ", " / ", "tl.sqrt", "tl.store")
    }
    assert returns == {"def ": 0, " / ": 1, "tl.sqrt": 1, "tl.store": 0}


def test_a_line_with_no_code_and_a_line_past_the_end():
    ptx = wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, target="sm_90").stages["ptx"]
    assert (ptx.lines_for(1), ptx.source_line(1)) == ([], None)
    with pytest.raises(wb.WorkbenchError, match="no line 0"):
        ptx.source_line(0)
