"""`wb.trace`: the join of the interpreter's addresses with the compiler's layouts and widths."""

import csv
import io
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
import triton
import triton.language as tl
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.sample_kernels import (
    descriptor_matmul,
    descriptors,
    double,
    line_of,
    matmul,
    negate_then_double,
    rows,
    strided_copy,
)
from workbench.runtime import progress, trace_launch, tracing
from workbench.runtime.cuda import attached_gpu


def floats(length):
    return np.arange(length, dtype="f4")


def figures(access):
    return access.bits, access.sectors, access.distinct_sectors, access.efficiency


def test_a_contiguous_load_wastes_nothing_and_no_array_changes():
    x, y = floats(2048), np.zeros(2048, "f4")
    trace = wb.trace(double, (2,), x, y, 2048, BLOCK=1024)

    lines = [line_of(double, "tl.load"), line_of(double, "tl.store")]
    assert [(a.op, a.array, a.line) for a in trace.accesses] == 2 * [
        ("load", "x_ptr", lines[0]),
        ("store", "y_ptr", lines[1]),
    ]
    assert {figures(access) for access in trace.accesses} == {(128, 128, 128, 1)}
    np.testing.assert_array_equal(trace.accesses[3].offsets, np.arange(1024, 2048))
    np.testing.assert_array_equal(trace.accesses[3].values, 2 * x[1024:])
    assert trace.mistakes == []
    assert not y.any()


def test_every_eighth_element():
    load, store = wb.trace(strided_copy, (1,), floats(1024), floats(128), 8, 1, BLOCK=128).accesses
    assert (figures(load), figures(store)) == ((32, 128, 128, 0.125), (32, 16, 16, 1))


def test_four_neighbours_loaded_one_at_a_time():
    """A bound that is not a multiple of 16 keeps the layout of four a thread, and takes the vectors away."""
    first, last = (a for a in wb.trace(double, (2,), floats(1000), floats(1000), 1000, BLOCK=512).accesses[::2])
    assert first.layout.vector == 4
    assert (figures(first), figures(last)) == ((32, 256, 64, 0.25), (32, 244, 61, 0.25))


@pytest.mark.parametrize(("start", "sectors"), [(0, 16), (4, 20), (8, 16), (1, 20)])
def test_a_view_keeps_its_distance_from_the_start_of_its_allocation(start, sectors):
    for _ in range(4):  # NumPy aligns an allocation to 16 bytes, so some begin in the middle of a sector
        load, _ = wb.trace(strided_copy, (1,), floats(300)[start:], floats(128), 1, 1, BLOCK=128).accesses
        assert load.sectors == sectors


@triton.jit
def gather(x_ptr, index_ptr, y_ptr, N: tl.constexpr):
    i = tl.arange(0, N)
    tl.store(y_ptr + i, tl.load(x_ptr + tl.load(index_ptr + i), mask=i % 5 != 0))


@settings(max_examples=5)
@given(st.integers(0, 2**16), st.sampled_from([("i1", 512), ("f2", 32), ("f8", 256)]), st.sampled_from([4, 40, 4000]))
def test_sector_counts_match_a_count_thread_by_thread(seed, kind, spread):
    dtype, length = kind
    x, index = np.zeros(4000, dtype), np.random.default_rng(seed).integers(0, spread, length, "i4")
    _, load, _ = wb.trace(gather, (1,), x, index, np.zeros(length, dtype), N=length).accesses
    assert load.bits == 8 * x.itemsize

    sectors = asked = 0
    for warp in load.layout.table[0]:
        for instruction in warp.T:
            wanted = {int(index[element]) * x.itemsize for element in instruction if element % 5}
            sectors += len({address // 32 for address in wanted})
            asked += len(wanted) * x.itemsize
    assert (load.sectors, load.efficiency) == (sectors, asked / (32 * sectors))


@triton.jit
def fetched(pointers):
    return tl.load(pointers)


@triton.jit
def crowded(x_ptr, y_ptr, total_ptr):
    i = tl.arange(0, 512)
    x = tl.load(x_ptr + i) + tl.load(x_ptr + 2 * i) + tl.load(total_ptr)
    x += fetched(x_ptr + 512 + i) + fetched(x_ptr + 3 * i)
    unused = tl.load(x_ptr + 4 * i)  # noqa: F841
    tl.atomic_add(
        y_ptr + i,
        x,
    )
    tl.store(total_ptr + tl.arange(0, 8), 1.0)


def test_each_access_of_a_line_or_a_helper_gets_its_own_width():
    trace = wb.trace(crowded, (1,), floats(2048), floats(512), floats(8))
    *loads, unused, atomic, store = trace.accesses
    assert [access.bits for access in loads] == [128, 32, 32, 128, 32]
    assert loads[3].line == line_of(fetched, "tl.load")
    assert (unused.efficiency, unused.distinct_sectors) == (None, 256)
    assert "removed" in unused.problem
    assert (atomic.op, atomic.bits, atomic.line) == ("atomic", 128, line_of(crowded, "atomic_add"))

    # Every warp loads a scalar, but only the first thread that holds an element stores it.
    assert (loads[2].sectors, store.sectors, store.bytes_asked) == (4, 1, 32)
    stores = [line for line in trace.lowering.stages["ptx"].lines if "st.global" in line]
    assert [line.lstrip()[0] for line in stores] == ["@"]


def test_an_unrolled_loop_whose_turns_differ():
    @triton.jit
    def kernel(x_ptr, y_ptr):
        i = tl.arange(0, 512)
        total = tl.zeros((512,), tl.float32)
        for shift in tl.static_range(0, 6, 2):
            total += tl.load(x_ptr + shift + i)
        tl.store(y_ptr + i, total)

    loads = wb.trace(kernel, (1,), floats(520), floats(512)).accesses[:3]
    assert [(load.loops, load.bits) for load in loads] == [({"shift": 0}, 128), ({"shift": 2}, 64), ({"shift": 4}, 128)]


def test_a_pipelined_loop():
    a, b, c = rows(64, 96, "f2"), rows(96, 128, "f2"), np.zeros((64, 128), "f2")
    trace = wb.trace(matmul, (1, 2), a, b, c, 64, 128, 96, BM=64, BN=64, BK=32, target="sm_80")
    assert "cp.async" in trace.lowering.stages["ptx"].text

    tiles = [access for access in trace.program(0, 1) if access.array == "b_ptr"]
    assert [(tile.iteration, tile.loops, tile.bits) for tile in tiles] == [
        (n, {"start": 32 * n}, 128) for n in range(3)
    ]
    np.testing.assert_array_equal(tiles[2].values, b[64:, 64:])


def test_the_copy_engine_has_no_threads():
    load = wb.trace(descriptor_matmul, (1, 1), *descriptors(), 64, target="sm_90").accesses[0]
    assert (load.efficiency, load.layout, load.distinct_sectors) == (None, None, 128 * 64 * 2 // 32)
    assert "copy engine" in load.explain()


def test_a_host_function_offers_each_launch_with_the_results_of_those_before():
    def in_place(x):
        double[(1,)](x, x, 100)
        return float(negate_then_double(x)[0])

    x = floats(100)
    trace = wb.trace(in_place, x, launch=2)
    assert trace.launches == ["double", "tuned_negate", "double"]
    np.testing.assert_array_equal(trace.accesses[0].values[:100], -2 * floats(100))
    np.testing.assert_array_equal(trace.launch(0).accesses[0].values[:100], floats(100))
    np.testing.assert_array_equal(x, floats(100))


@triton.jit
def chase(next_ptr, y_ptr, HOPS: tl.constexpr):
    at = tl.program_id(0)
    for _ in range(HOPS):
        at = tl.load(next_ptr + at)
    tl.store(y_ptr + tl.program_id(0), at)


@pytest.mark.parametrize("hops", [2, 6])
def test_of_a_vast_grid_only_the_programs_shown_are_run(hops):
    """The array is large enough to be sent by pages, which a program finds only as it reads them."""
    length = 1 << 20
    following = np.random.default_rng(0).permutation(length).astype("i4")
    trace = wb.trace(chase, (length,), following, np.zeros(length, "i4"), HOPS=hops)

    at = 777_777
    for _ in range(hops):
        at = following[at]
    assert trace.program(777_777)[-1].values.tolist() == [at]
    assert "4 of 1,048,576 programs" in repr(trace)


def test_a_whole_launch_goes_on_from_one_job_to_the_next_and_shows_progress(monkeypatch):
    @triton.jit
    def tickets(counter_ptr, y_ptr):
        tl.store(y_ptr + tl.program_id(0), tl.atomic_add(counter_ptr, 1))

    shown = []
    monkeypatch.setattr(progress, "SHORTEST_JOB", 0.01)
    monkeypatch.setattr(progress, "show_progress", shown.append)
    counter, y = np.zeros(1, "i4"), np.zeros(300, "i4")
    stores = wb.trace(tickets, (300,), counter, y).accesses[1::2]
    assert [store.values.item() for store in stores] == list(range(300))
    assert re.match(r"Tracing tickets: \d+ of 300 programs", shown[0])
    assert shown[-1] == ""


def test_past_the_memory_limit_mistakes_can_still_be_had(monkeypatch):
    monkeypatch.setattr(tracing, "MOST_BYTES", 1 << 20)
    monkeypatch.setattr(trace_launch, "MOST_BYTES", 1 << 20)
    trace = wb.trace(double, (200,), floats(204800), floats(204801), 204800, BLOCK=1024)
    with pytest.raises(wb.WorkbenchError, match=r"1 MB that a trace may keep.*\.program\(i\)"):
        trace.accesses  # noqa: B018
    assert [mistake.kind for mistake in trace.mistakes] == ["unwritten"]


def test_bad_requests():
    arguments = floats(8), floats(8), 8
    with pytest.raises(wb.WorkbenchError, match="grid comes before"):
        wb.trace(double, *arguments)
    with pytest.raises(wb.WorkbenchError, match="cannot be gfx942"):
        wb.trace(double, (1,), *arguments, target="gfx942")
    with pytest.raises(wb.CompileError, match="power of 2"):
        wb.trace(double, (1,), *arguments, BLOCK=100)
    with pytest.raises(wb.WorkbenchError, match=r"no program \(1,\)"):
        wb.trace(double, (1,), *arguments).program(1)
    assert wb.trace(double, (0,), *arguments).accesses == []


SECTOR_METRICS = {
    "load": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "store": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
}
PROFILED = {
    "contiguous": "double, (4,), floats(4096), floats(4096), 4096, BLOCK=1024",
    "one at a time": "double, (2,), floats(1000), floats(1000), 1000, BLOCK=512",
    "strided": "strided_copy, (1,), floats(4096), floats(4096), 8, 3, BLOCK=512",
}


@pytest.mark.gpu
@pytest.mark.skipif(not (attached_gpu() and shutil.which("ncu")), reason="needs a GPU and Nsight Compute")
@pytest.mark.parametrize("name", PROFILED)
def test_sector_counts_are_those_of_nsight_compute(name):
    preamble = "from tests.runtime.test_tracing import *; from workbench.runtime.running import launch"
    command = ["ncu", "--csv", "--metrics", ",".join(SECTOR_METRICS.values())]
    profiled = subprocess.run(
        [*command, sys.executable, "-c", f"{preamble}; launch({PROFILED[name]})"], text=True, capture_output=True
    )
    if "ERR_NVGPUCTRPERM" in profiled.stdout + profiled.stderr:
        pytest.skip("this user may not read the GPU's counters")
    assert profiled.returncode == 0, profiled.stdout + profiled.stderr

    table = csv.DictReader(io.StringIO(profiled.stdout[profiled.stdout.index('"ID"') :]))
    measured = {row["Metric Name"]: float(row["Metric Value"].replace(",", "")) for row in table}
    accesses = eval(f"wb.trace({PROFILED[name]})").accesses
    assert measured == {
        metric: sum(access.sectors for access in accesses if access.op == op) for op, metric in SECTOR_METRICS.items()
    }
