"""Kernels from cells and modules, with all that they refer to."""

import fractions
import importlib
import linecache
import subprocess
import sys
import threading

import numpy as np
import pytest
import triton
import triton.language as tl

import workbench as wb
from tests.sample_kernels import double, line_of, rows, scaled
from workbench.compilers.parcels import pack

FILL = "@triton.jit\ndef fill(y_ptr):\n    tl.store(y_ptr + tl.arange(0, 4), {})\n"


def run_cell(text, namespace=None):
    """As IPython does: the text is in the line cache, and in no file."""
    name = f"<cell {hash(text)}>"
    linecache.cache[name] = (len(text), None, text.splitlines(keepends=True), name)
    namespace = {"__name__": "__main__", "triton": triton, "tl": tl} if namespace is None else namespace
    exec(compile(text, name, "exec"), namespace)
    return namespace


def filled(kernel, **kwargs):
    y = np.zeros(4, np.float32)
    wb.run(kernel, (1,), y, **kwargs)
    return y[0]


def test_an_edited_cell_shows_its_new_code_and_lines():
    first = wb.lower(run_cell(FILL.format("1.5"))["fill"], rows())
    second = wb.lower(run_cell("\n\n" + FILL.format("2.5"))["fill"], rows())

    assert "1.5" in first.stages["ttir"].text
    assert "2.5" in second.stages["ttir"].text
    assert second.sources[0].file == "cell.py"
    assert (bool(second.stages["ptx"].lines_for(3)), bool(second.stages["ptx"].lines_for(5))) == (False, True)
    assert first.stages["ptx"].lines_for(3)  # computed after the edit, from the code as it was


def test_a_changed_global_and_a_helper_in_another_cell_are_seen():
    cells = run_cell("@triton.jit\ndef value():\n    return LEVEL + 0.5\n")
    run_cell(FILL.format("value()"), cells)
    for level in (1.0, 2.0):
        cells["LEVEL"] = tl.constexpr(level)
        assert filled(cells["fill"]) == level + 0.5
    assert [source.file for source in wb.lower(cells["fill"], rows()).sources] == ["cell.py", "cell-2.py"]


def test_a_reloaded_module_is_seen_even_under_one_of_tritons_file_names(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    for value in ("1.0", "22.0"):
        (tmp_path / "standard.py").write_text(f"import triton\n@triton.jit\ndef value():\n    return {value}\n")
        linecache.checkcache()
        cells = run_cell(FILL.format("standard.value()"))
        cells["standard"] = importlib.reload(importlib.import_module("standard"))
        assert filled(cells["fill"]) == float(value)
    assert wb.lower(cells["fill"], rows()).sources[1].file == "standard-2.py"
    del sys.modules["standard"]


def test_a_global_with_a_locals_name_is_left_behind():
    cells = run_cell(FILL.format("3.0"))
    cells["y_ptr"] = threading.Lock()
    assert filled(cells["fill"]) == 3


def test_closures_recursion_and_functions_as_arguments():
    start = tl.constexpr(1.0)

    @triton.constexpr_function
    def less(depth):
        return depth - 1

    @triton.jit
    def repeat(x, step: tl.constexpr, depth: tl.constexpr):
        if depth > 0:
            x = repeat(step(x), step, less(depth))
        return x

    @triton.jit
    def fill(y_ptr, step: tl.constexpr, dtype: tl.constexpr = tl.float32):
        tl.store(y_ptr + tl.arange(0, 4), repeat(tl.full((4,), start, dtype), step, 3))

    assert filled(fill, step=scaled) == 8


def test_a_helpers_code_maps_to_its_own_line_and_to_the_call():
    sass = wb.lower(double, rows(), rows(), 1024, target="sm_90").stages["sass"]
    inside, call = sass.lines_for(line_of(scaled, "x * SCALE")), sass.lines_for(line_of(double, "scaled(x)"))
    assert inside == call
    assert [op for op in ("FADD", "FMUL") if op in sass.lines[inside[0] - 1]]


def test_a_script_with_no_main_guard_under_triton_interpret(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    (tmp_path / "script.py").write_text(
        "import sys, numpy as np, workbench as wb\nfrom tests.sample_kernels import *\n"
        "x, y = rows(), rows()\nwb.run(softmax, (4,), x, y, 1024, BLOCK=1024)\n"
        "print(y.sum().round(3), wb.lower(softmax, x, y, 1024, BLOCK=1024).resources.spill_bytes)\n"
    )
    monkeypatch.setenv("PYTHONPATH", ".")
    assert subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True, timeout=200) == "4.0 0\n"


def test_a_global_that_cannot_travel_is_named_as_the_cause():
    cells = run_cell(FILL.format("LOCK"))
    cells["LOCK"] = threading.Lock()
    with pytest.raises(wb.WorkbenchError, match="lock"):
        wb.lower(cells["fill"], rows())


def test_a_librarys_class_method_travels_by_name(monkeypatch):
    class Mine(fractions.Fraction):
        pass

    monkeypatch.setattr(fractions, "numbers", threading.Lock())  # a global of the method's that cannot be pickled
    parcel = pack(Mine.from_float)
    monkeypatch.undo()
    assert (type(half := parcel.open()(0.5)).__name__, half) == ("Mine", 0.5)
