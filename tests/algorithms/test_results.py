"""Each algorithm's steps against a reference that shares no code with it."""

import itertools
import math
import subprocess
import sys

import jax
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from jax.extend.random import threefry2x32_p

from workbench import WorkbenchError, algorithms
from workbench.algorithms.bins import expected_recall
from workbench.algorithms.placement import crossed, placed
from workbench.layouts import CROSSINGS

REAL_WARPS = "#ttg.blocked<{sizePerThread = [2], threadsPerWarp = [32], warpsPerCTA = [4], order = [0]}>"
ONES = 0xFFFFFFFF
PI = (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0)
rows = st.lists(st.integers(-5, 5) | st.floats(-1e3, 1e3) | st.just(-math.inf), min_size=2, max_size=70)


def noise(length):
    return np.random.default_rng(length).normal(size=length)


@given(rows.filter(lambda row: max(row) > -math.inf), st.sampled_from([8, 16, 128]))
def test_softmax_carries_the_maximum_and_sum_of_what_it_has_read(row, tile):
    run = algorithms.softmax(row, tile, dtype="float64")
    for number, step in enumerate(run.steps[1:], start=1):
        read = row[: number * tile]
        assert step.largest == max(read)
        assert step.total == pytest.approx(sum(math.exp(x - max(read)) for x in read if x > -math.inf))
    np.testing.assert_allclose(run.result, np.exp(np.array(row) - np.logaddexp.reduce(row)), rtol=1e-9, atol=1e-300)


@pytest.mark.parametrize(
    ("shift", "dtype", "fate"),
    [
        (0, "float32", "survives"),
        (100, "float32", "gives 20 NaNs and 0 zeros"),
        (-200, "float32", "0 / 0 gives 20 NaNs"),
        (-100, "float32", "subnormal"),
        (20, "float16", "divides by inf"),
    ],
)
def test_only_the_naive_softmax_breaks(shift, dtype, fate):
    x = (noise(20) + shift).astype(dtype)
    run = algorithms.softmax(x, dtype=dtype)
    np.testing.assert_allclose(run.result, jax.nn.softmax(x.astype(np.float32)), rtol=10 * np.finfo(dtype).eps)
    assert fate in run.verdict
    assert np.allclose(run.naive, run.result, rtol=1e-4) == (fate == "survives")


@pytest.mark.parametrize("order", ["stockham", "in place"])
def test_fft_is_numpys_at_every_length_and_radix(order):
    for length, radix in itertools.product([2, 4, 8, 16, 32, 64, 128, 256], [2, 4, 8, 16, 32]):
        if radix <= length:
            x = noise(2 * length).view(complex)
            run = algorithms.fft(x, radix, order=order)
            np.testing.assert_allclose(run.steps[-1].values, np.fft.fft(x), atol=1e-11)


@pytest.mark.parametrize(("order", "radix"), [("stockham", 2), ("stockham", 4), ("in place", 2), ("in place", 8)])
def test_the_wires_and_twiddles_that_are_drawn_make_the_transform(order, radix):
    x = values = noise(64).view(complex)
    for step in algorithms.fft(x, radix, order=order).steps[1:]:
        turned, values = values * np.exp(-2j * np.pi * step.twiddles / 32), np.zeros(32, complex)
        values[step.wiring.outputs] = np.fft.fft(turned[step.wiring.inputs])
    np.testing.assert_allclose(values, np.fft.fft(x), atol=1e-12)


def test_stockham_keeps_every_butterfly_in_a_thread_and_the_textbook_order_does_not():
    assert "192 butterflies within a thread." in algorithms.fft(noise(64)).verdict
    in_place = algorithms.fft(noise(256), order="in place", layout=REAL_WARPS)
    levels = [{CROSSINGS[each] for each in step.wiring.crossings} for step in in_place.steps[2:]]
    assert levels == [{"register"}] + [{"lane"}] * 5 + [{"warp"}] * 2


@given(rows, st.data())
def test_bitonic_top_k_is_a_stable_sort(row, data):
    k = data.draw(st.integers(1, len(row)))
    values, indices = algorithms.top_k(row, k).result
    expected = sorted(range(len(row)), key=lambda index: -row[index])[:k]
    assert (values.tolist(), indices.tolist()) == ([row[index] for index in expected], expected)


@pytest.mark.parametrize("k", [1, 2, 4, 16])
def test_the_drawn_network_selects_from_every_row_of_zeros_and_ones(k):
    """By the zero-one principle it then selects from any row."""
    bits = (np.arange(2**16)[:, np.newaxis] >> np.arange(16) & 1).astype(np.int8)
    expected = np.arange(k) < bits.sum(axis=1, keepdims=True)
    for step in algorithms.top_k(noise(16), k).steps[1:]:
        first, second = bits[:, step.wiring.inputs[:, 0]], bits[:, step.wiring.inputs[:, 1]]
        for outputs, values in zip(step.wiring.outputs.T, [first | second, first & second], strict=False):
            bits[:, outputs] = values
    assert np.array_equal(bits[:, :k], expected)


@given(rows.filter(lambda row: len(row) >= 8), st.integers(1, 8))
def test_approximate_top_k_selects_among_the_best_of_each_bin(row, k):
    def falling(indices):
        return sorted(indices, key=lambda index: (-row[index], index))

    run = algorithms.approx_top_k(row, k, 8)
    expected = falling(falling(range(start, len(row), 8))[0] for start in range(8))[:k]
    assert run.result[1].tolist() == expected
    assert run.recall.this_row == len(set(expected) & set(falling(range(len(row)))[:k])) / k


def test_recall_is_predicted_for_long_rows_and_better_for_short_ones():
    every_fall = [len(set(bins)) / 3 for bins in itertools.product(range(4), repeat=3)]
    assert expected_recall(3, 4) == pytest.approx(np.mean(every_fall))

    for length in (128, 4096):
        for bins, predicted, measured, _ in algorithms.approx_top_k(noise(length), 32, 64).recalls:
            exact = bins / 32 * (1 - math.comb(length - length // bins, 32) / math.comb(length, 32))
            assert measured == pytest.approx(exact, abs=0.015)
            assert (exact - predicted < 0.02) == (length == 4096)


@pytest.mark.parametrize(
    ("cipher", "counter_and_key", "expected"),
    [
        (algorithms.threefry, [0] * 4, [0x6B200159, 0x99BA4EFE]),
        (algorithms.threefry, [ONES] * 4, [0x1CB996FC, 0xBB002BE7]),
        (algorithms.threefry, PI[:4], [0xC4923A9C, 0x483DF7A0]),
        (algorithms.philox, [0] * 6, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        (algorithms.philox, [ONES] * 6, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (algorithms.philox, PI, [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]),
    ],
)
def test_the_last_round_is_random123s_known_answer(cipher, counter_and_key, expected):
    assert cipher(counter_and_key[-2:], counter_and_key[:-2]).steps[-1].state.tolist() == expected


def test_the_flipped_bit_gives_jaxs_encryption_of_the_other_counter():
    last = algorithms.threefry((1, 2), (3, 4), flip=32 + 7).steps[-1]
    assert np.array_equal(last.state ^ last.difference, threefry2x32_p.bind(*np.uint32([1, 2, 3, 4 ^ 1 << 7])))


def test_the_avalanche_starts_as_a_copy_and_ends_even():
    threefry, philox = algorithms.threefry().avalanche, algorithms.philox().avalanche
    assert np.array_equal(philox[0], np.eye(128))
    assert np.array_equal(philox[1, 32:64], np.eye(32, 128))  # x1 is only xored into x0
    assert not np.tril(threefry[0], -1).any()  # a carry only rises
    for last in (threefry[-1], philox[-1]):
        assert np.abs(last - 0.5).max() < 0.15


@pytest.mark.parametrize("generator", ["threefry", "threefry legacy"])
def test_the_counters_give_jaxs_stream(generator):
    with jax.threefry_partitionable(generator == "threefry"):
        expected = jax.random.bits(jax.random.key(7), (32,))
    run = algorithms.counters(generator, 32, key=7)
    assert np.array_equal(run.steps[-1].values, expected)
    assert "32 elements within a thread" in run.verdict


def test_philox_words_cross_lanes_if_a_thread_holds_one_element():
    run = algorithms.counters("philox", 16, layout=(1, 8, 2))
    assert run.verdict == "4 encryptions give 16 elements: 4 within a thread and 12 across lanes."
    assert np.array_equal(run.result[8:12], algorithms.philox(counter=2).result)


@pytest.mark.parametrize("spec", [None, (1, 2, 2), (4, 8, 4), REAL_WARPS, REAL_WARPS[:-2] + ", CGALayout = [[1]]}>"])
def test_a_crossing_is_that_between_the_nearest_owners(spec):
    layout = placed(spec, 16, run=2, threads=8)
    for source, target in itertools.product(range(16), repeat=2):
        pairs = itertools.product(layout.owners(source), layout.owners(target))
        nearest = min(next((4 - axis for axis in range(4) if a[axis] != b[axis]), 0) for a, b in pairs)
        assert crossed(layout, source, target) == nearest


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: algorithms.softmax([[1, 2], [3, 4]]), "one row"),
        (lambda: algorithms.softmax([[1, 2], [3]]), "list of numbers"),
        (lambda: algorithms.softmax([1, 1e5], dtype="float16"), "finite in float16"),
        (lambda: algorithms.softmax([-math.inf] * 2), "finite"),
        (lambda: algorithms.softmax(noise(100), 4), "larger tile"),
        (lambda: algorithms.softmax(tile=3), "power of two"),
        (lambda: algorithms.top_k([1, math.nan]), r"x\[1\] is NaN"),
        (lambda: algorithms.top_k([1j, 2]), "real numbers"),
        (lambda: algorithms.top_k(["a", "b"]), "real numbers"),
        (lambda: algorithms.top_k(np.zeros(257)), "2 to 256"),
        (lambda: algorithms.top_k(k=17), "1 to 16"),
        (lambda: algorithms.top_k(layout=(2, 4)), "lanes, warps"),
        (lambda: algorithms.top_k(layout="f32[16]{0}"), "layout of registers"),
        (lambda: algorithms.top_k(layout=REAL_WARPS.replace("[4]", "[4096]")), "limit"),
        (lambda: algorithms.fft([1, 2, 3]), "power of two"),
        (lambda: algorithms.fft([1, math.inf]), "finite"),
        (lambda: algorithms.fft(radix=32), "2 to 16"),
        (lambda: algorithms.fft(order="other"), "stockham or in place"),
        (lambda: algorithms.fft().replace(radx=4), "Did you mean radix"),
        (lambda: algorithms.approx_top_k(k=8, bins=4), "8 to 128"),
        (lambda: algorithms.approx_top_k(noise(2048), 8, 8), "more bins"),
        (lambda: algorithms.threefry(2**32), "given as 2 words"),
        (lambda: algorithms.threefry(flip=64), "0 to 63"),
        (lambda: algorithms.philox(counter=(1, 2)), "4 words"),
        (lambda: algorithms.counters("mersenne"), "philox or threefry"),
    ],
)
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(WorkbenchError, match=message):
        call()


def test_it_needs_no_compiler_or_jupyter():
    script = (
        "import sys; sys.modules.update(triton=None, jax=None, IPython=None); import workbench as wb;"
        "print(wb.algorithms.fft().view().picture().svg()[:4])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "<svg\n"
