"""Softmax and top-k held to their budgets on sm_90, in instructions for each element."""

import re
from functools import cache

import jax
import pytest

import workbench as wb
from workbench import kernels
from workbench.bench.estimates import estimate
from workbench.compilers.jax_targets import missing_gpu_wheels

ELEMENTS = 2**27
MOST_STEPS = 32
"""The worst case of top-k's search for a threshold, which halves a 32-bit range each time."""


def rows_of(cols, dtype="float32"):
    return jax.ShapeDtypeStruct((ELEMENTS // cols, cols), dtype)


@cache
def cost_of(function, cols, dtype, *args):
    return estimate(function, rows_of(cols, dtype), *args, target="sm_90", unknown_trips=MOST_STEPS)


def passes_of(cost, kind, itemsize=4):
    """How many times over the array is loaded or stored."""
    return sum(moved for (each, _), moved in cost.accesses.items() if each == kind) / (ELEMENTS * itemsize)


@pytest.mark.parametrize("name", [name for name in kernels.__all__ if "softmax" in name or "top_k" in name])
def test_each_rung_lowers_to_layouts_linked_to_its_source(name):
    k = [4] if "top_k" in name else []
    lowering = wb.lower(getattr(kernels, name), rows_of(1024), *k, target="sm_90")

    loads = [value for value in lowering.values if value.op == "tt.load"]
    assert loads[0].layout.table.size >= 128
    assert (lowering.sources[0].file, loads[0].line) in {place for source in lowering.sources for place in source.lines}


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("cols", [64, 1000, 32768, 131072])
def test_softmax(cols, dtype):
    cost = cost_of(kernels.softmax, cols, dtype)
    assert cost.instructions / ELEMENTS <= 16
    assert cost.share_at_least(128) == 1
    assert cost.spill_bytes == 0


@pytest.mark.parametrize(
    ("cols", "dtype", "budget"), [(4097, "float16", 16), (30522, "float32", 16), (50257, "bfloat16", 20)]
)
def test_softmax_keeps_wide_accesses_on_ragged_rows(cols, dtype, budget):
    cost = cost_of(kernels.softmax, cols, dtype)
    assert cost.instructions / ELEMENTS <= budget
    assert cost.share_at_least(128) > 0.96  # the rest is the ends, counted as if every thread had one
    assert cost.spill_bytes == 0


@pytest.mark.parametrize(("cols", "shuffles"), [(17, 3), (1000, 0.4)])
def test_a_short_row_of_softmax_stays_in_a_few_lanes(cols, shuffles):
    cost = cost_of(kernels.softmax, cols, "float32")
    assert cost.opcodes["SHFL"] / ELEMENTS <= shuffles
    assert cost.opcodes["BAR"] == 0


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_cluster_softmax(dtype):
    cost = cost_of(kernels.softmax_cluster, 131072, dtype)
    assert cost.instructions / ELEMENTS <= 16
    assert cost.share_at_least(128) > 0.97
    assert cost.spill_bytes == 0


def test_the_cluster_reads_the_row_once_and_waits_between_storing_and_loading_summaries():
    lowering = cost_of(kernels.softmax_cluster, 131072, "float32").launches[0].lowering
    events = " ".join(re.findall(r"LDG|STG|UCGABAR_WAIT", lowering.stages["sass"].text))

    assert re.fullmatch(r"(LDG ){16}STG STG UCGABAR_WAIT LDG LDG (STG ?){16}(UCGABAR_WAIT)?", events), events
    assert ".reqnctapercluster 8" in lowering.stages["ptx"].text


@pytest.mark.parametrize(
    ("name", "cols", "reads", "writes"),
    [
        ("softmax_unfused", 8192, 4, 2),
        ("softmax_fused", 8192, 1, 1),
        ("softmax_online", 8192, 2, 1),
        ("softmax_split", 8192, 2, 1),
        ("softmax", 131072, 1.75, 1),
    ],
)
def test_each_softmax_makes_the_passes_that_it_says(name, cols, reads, writes):
    cost = cost_of(getattr(kernels, name), cols, "float32")
    assert (passes_of(cost, "load"), passes_of(cost, "store")) == pytest.approx((reads, writes), rel=0.07)


@pytest.mark.skipif(bool(missing_gpu_wheels()), reason="needs JAX's CUDA plugin")
def test_mosaic_softmax_is_within_budget_and_addresses_with_64_bits():
    lowering = wb.lower(kernels.softmax_mosaic, jax.ShapeDtypeStruct((2**21, 4096), "float32"), target="sm_90")
    sass = lowering.stages["sass"].text

    assert re.findall(r"(?:LDG|STG)\S*", sass) == 8 * ["LDG.E.128"] + 8 * ["STG.E.128"]
    assert len(re.findall(r"(?<!NOP)\s*;", sass)) <= 16 * 32
    assert re.search(r"mul\.wide\.u32.*, 16384;", lowering.stages["ptx"].text)
    assert lowering.resources.spill_bytes == 0


@pytest.mark.parametrize(
    ("cols", "k", "dtype"),
    [(4096, 32, "float32"), (32768, 64, "float32"), (131072, 256, "float32"), (4096, 8, "bfloat16")],
)
def test_top_k_even_at_its_worst(cols, k, dtype):
    cost = cost_of(kernels.top_k, cols, dtype, k)
    assert cost.instructions / ELEMENTS <= 40
    assert cost.share_at_least(128) > 0.93  # the rest is the k winners, and the maxima on their way out
    assert passes_of(cost, "load", rows_of(1, dtype).dtype.itemsize) < 1.25
    assert cost.spill_bytes == 0


@pytest.mark.parametrize(("cols", "k"), [(8, 2), (100, 1), (256, 2)])
def test_top_k_of_short_rows(cols, k):
    cost = cost_of(kernels.top_k, cols, "float32", k)
    assert cost.instructions / ELEMENTS <= 40
    assert cost.accesses["load", 32] == 0


@pytest.mark.parametrize(("cols", "k"), [(4096, 32), (32768, 64), (131072, 256)])
def test_approx_top_k_does_less_than_top_k(cols, k):
    exact, approximate = (cost_of(function, cols, "float32", k) for function in (kernels.top_k, kernels.approx_top_k))
    assert approximate.instructions < exact.instructions
    assert approximate.accesses.total() < exact.accesses.total()
    assert approximate.share_at_least(128) > 0.97
    assert approximate.spill_bytes == 0


def test_each_rung_of_top_k_is_cheaper_than_the_last():
    naive, bitonic, tuned = (
        cost_of(function, 4096, "float32", 32).instructions
        for function in (kernels.top_k_naive, kernels.top_k_bitonic, kernels.top_k)
    )
    assert naive > 1.5 * bitonic > 6 * tuned
