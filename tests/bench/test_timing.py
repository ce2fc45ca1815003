"""The path that a GPU takes, against a stand-in for the driver and for CUPTI."""

import itertools
import time

import jax.numpy as jnp
import numpy as np
import pytest

import workbench as wb
from workbench.runtime import cuda, timing


def test_the_cards_rates_come_from_the_driver(gpu):
    card = wb.benchmark(lambda x: gpu.run("kernel", 1), [4], jnp.ones).card
    assert (card.name, card.target) == ("Pretend GPU", "sm_90")
    assert card.bandwidth == 2 * 1e9 * 4096 / 8
    assert card.issue_rate == 100 * 128 * 1e9


def test_each_call_is_waited_for_and_meets_a_cold_cache(gpu):
    samples = timing.time_call(lambda: gpu.run("kernel", 250)).samples
    assert samples == pytest.approx([250e-6] * timing.MOST_REPEATS)

    timed = ["clear 4096", "wait", "kernel", "wait"] * timing.MOST_REPEATS
    assert gpu.events == ["kernel", "wait", "kernel", "wait", "record", *timed, "stop"]


def test_a_sample_sums_the_kernels_of_its_own_call(gpu):
    calls = itertools.count(-1)

    def call():
        number = next(calls)
        for name, microseconds in [("twice", number), ("once", 100 * number), ("twice", 10 * number)]:
            gpu.run(name, microseconds)

    samples, kernels = timing.time_call(call)
    numbers = np.arange(1, timing.MOST_REPEATS + 1)
    assert samples == pytest.approx(111e-6 * numbers)
    assert kernels == pytest.approx({"twice": 11e-6 * numbers.mean(), "once": 100e-6 * numbers.mean()})


def test_a_slow_call_is_repeated_less(gpu):
    def call():
        time.sleep(0 if gpu.is_recording else timing.TIMED_SECONDS / 3)
        gpu.run("kernel", 1)

    assert len(timing.time_call(call).samples) == timing.FEWEST_REPEATS


@pytest.mark.parametrize(
    ("kernels", "message"),
    [
        (lambda number: [], "no kernel on the GPU"),
        (lambda number: [("usual", 1)] + [("rare", 1)] * (number == 7), "different kernels"),
        (lambda number: [("unfinished", 0)], "no valid time"),
    ],
)
def test_what_cannot_be_timed_is_refused(gpu, kernels, message):
    calls = itertools.count()
    with pytest.raises(wb.WorkbenchError, match=message):
        timing.time_call(lambda: [gpu.run(*kernel) for kernel in kernels(next(calls))])


def test_only_a_fault_costs_a_new_worker(gpu):
    def faults(x):
        gpu.has_faulted = True
        cuda.synchronize()

    contenders = {"raises": lambda x: 1 / 0, "faults": faults, "sound": lambda x: gpu.run("kernel", 1)}
    result = wb.benchmark(contenders, [4], jnp.ones)
    assert [point.status for point in result.points] == ["failed", "failed", "timed"]
    assert "CUDA error 700" in result.points[1].note
    assert gpu.restarts == 1 + 1  # and once at the end


@pytest.mark.parametrize(("kind", "passes"), [("copy", 2), ("read", 1), ("write", 1)])
def test_the_limit_is_the_quickest_way(gpu, kind, passes):
    limit = wb.benchmark(lambda x: gpu.run("kernel", 1), [4], jnp.ones, limit=kind).limit
    assert limit.contender == kind
    assert limit.throughput == pytest.approx(passes * limit.size / 10e-6)


def test_the_limit_kernels_touch_every_element_128_bits_at_a_time():
    pytest.importorskip("triton")
    from workbench.bench import estimate, limit_kernels, limits

    x = np.random.default_rng(0).random(2 * max(limits.BLOCKS), np.float32)
    np.testing.assert_allclose(limit_kernels.read(x, 4096), x.reshape(-1, 4096).sum(axis=1), rtol=1e-4)
    np.testing.assert_array_equal(limit_kernels.write(x, 4096), np.arange(x.size))
    for block in limits.BLOCKS:
        assert estimate(limit_kernels.read, x, block).accesses["load", 128] == x.nbytes
        assert estimate(limit_kernels.write, x, block).accesses == {("store", 128): x.nbytes}


def test_an_autotuned_kernel_gets_its_fastest_config_that_launches(gpu, monkeypatch):
    import triton

    from tests.sample_kernels import tuned_negate
    from workbench.bench import jobs

    def launch(bound):
        if bound.kwargs["BLOCK"] == 64:
            raise triton.OutOfResources(2, 1, "shared memory")
        gpu.run("negate", {128: 30, 256: 10, 512: 20}[bound.kwargs["BLOCK"]])

    def negate(x, **choice):
        configs = [triton.Config({"BLOCK": block}) for block in (64, 128, 256, 512)]
        triton.autotune(configs, key=[])(tuned_negate.fn)[(1,)](x, x, 64, **choice)

    monkeypatch.setattr(jobs, "launch_here", launch)
    best, chosen = wb.benchmark({"best": negate, "chosen": lambda x: negate(x, config=3)}, [64], jnp.ones).points
    assert (best.seconds, chosen.seconds) == pytest.approx((10e-6, 20e-6))
    assert "Of its 4 configs, this is BLOCK=256" in best.note


def test_figures_that_would_mislead_carry_a_note(gpu):
    def kernel(x):
        gpu.run("kernel", 1)

    assert wb.benchmark(kernel, [1024], jnp.ones).notes == []
    assert "L2 cache" in wb.benchmark(kernel, [1024], np.ones).notes[0]
    assert "faster than the card's memory" in wb.benchmark(kernel, [1024], jnp.ones, bytes=lambda x: 1e9).notes[0]


@pytest.mark.gpu
def test_a_real_copy_is_neither_faster_than_memory_nor_far_slower():
    """With no GPU, the same call gives a copy on the CPU and an estimate."""
    pytest.importorskip("triton")
    from workbench import kernels

    size = 2**27 if cuda.attached_gpu() else 2**10
    result = wb.benchmark({"triton": kernels.copy, "jax": jnp.abs}, [size], jnp.arange, reference=jnp.abs)
    ours, theirs = result.points
    assert (ours.status, theirs.status) == ("timed" if result.on_gpu else "needs-gpu", "timed"), result.notes
    assert result.bound(ours) == pytest.approx(result.card.bandwidth)
    assert list(ours.kernels) == ["copy_kernel"] * result.on_gpu  # making the output must launch nothing
    for point in [ours, theirs, result.limit] if result.on_gpu else []:
        assert 0.3 < point.throughput / result.card.bandwidth < 1.05
