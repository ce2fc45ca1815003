import jax
import numpy as np
import pytest
import triton
import triton.language as tl
from hypothesis import given, settings
from hypothesis import strategies as st
from jax.extend.random import threefry_2x32

import workbench as wb
from tests.far_offsets import run_last_program
from workbench import kernels
from workbench.kernels.philox import philox4x32
from workbench.kernels.random_distributions import to_normal
from workbench.kernels.threefry import threefry2x32
from workbench.runtime.outputs import to_numpy

pytestmark = pytest.mark.gpu

SEEDS = st.sampled_from([0, 1, -1, 2**31, 2**32 + 5]) | st.integers(-(2**63), 2**63 - 1)
SHAPES = st.lists(st.integers(0, 19), max_size=3).map(tuple) | st.tuples(st.integers(2000, 9000))
ONES = 0xFFFFFFFF
PI = (0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344, 0xA4093822, 0x299F31D0)


@triton.jit
def threefry_once(x):
    x0, x1 = threefry2x32(tl.load(x + 2), tl.load(x + 3), tl.load(x), tl.load(x + 1), ())
    tl.store(x, x0)
    tl.store(x + 1, x1)


@triton.jit
def philox_once(x):
    words = philox4x32(tl.load(x + 4), tl.load(x + 5), tl.load(x), tl.load(x + 1), tl.load(x + 2), tl.load(x + 3))
    for index in tl.static_range(4):
        tl.store(x + index, words[index])


@triton.jit
def tritons_philox(out, seed, first):
    offsets = tl.arange(0, 1024)
    words = tl.randint4x(seed, first + offsets.to(tl.int64))
    for index in tl.static_range(4):
        tl.store(out + 4 * offsets + index, words[index])


@triton.jit
def normal_of(bits, out):
    offsets = tl.arange(0, 4096)
    tl.store(out + offsets, to_normal(tl.load(bits + offsets)))


def philox_stream(seed, start=0):
    out = np.zeros(4096, np.uint32)
    wb.run(tritons_philox, (1,), out, seed, start // 4)
    return out


def assert_same(result, expected):
    np.testing.assert_array_equal(to_numpy(result), np.asarray(expected), strict=True)


@pytest.mark.parametrize(
    ("kernel", "counter_and_key", "expected"),
    [
        (threefry_once, [0] * 4, [0x6B200159, 0x99BA4EFE]),
        (threefry_once, [ONES] * 4, [0x1CB996FC, 0xBB002BE7]),
        (threefry_once, PI[:4], [0xC4923A9C, 0x483DF7A0]),
        (philox_once, [0] * 6, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
        (philox_once, [ONES] * 6, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
        (philox_once, PI, [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1]),
    ],
)
def test_known_answers_of_random123(kernel, counter_and_key, expected):
    words = np.array(counter_and_key, np.uint32)
    wb.run(kernel, (1,), words)
    assert words[: len(expected)].tolist() == expected


@settings(max_examples=12)
@given(SEEDS, SHAPES, st.booleans(), st.booleans())
def test_as_jax_in_each_of_its_modes(seed, shape, partitionable, wide_seeds):
    with jax.threefry_partitionable(partitionable), jax.enable_x64(wide_seeds):
        key = jax.random.key(seed)
        assert_same(kernels.random_bits(seed, shape), jax.random.bits(key, shape, "uint32"))
        assert_same(kernels.uniform(key, shape), jax.random.uniform(key, shape, "float32"))


@pytest.mark.parametrize("partitionable", [True, False])
@pytest.mark.parametrize("count", [1, 4096, 4099])
def test_a_mode_that_is_named_overrides_jaxs_setting(partitionable, count):
    with jax.threefry_partitionable(partitionable):
        expected = jax.random.bits(jax.random.key(7), (count,))
    with jax.threefry_partitionable(not partitionable):
        assert_same(kernels.random_bits(7, count, partitionable=partitionable), expected)


def test_normal_is_jaxs_to_rounding():
    """JAX 0.11 and 0.12 themselves differ by 5e-6 in the tails."""
    expected = jax.random.normal(jax.random.key(3), (50, 1000))
    np.testing.assert_allclose(to_numpy(kernels.normal(3, (50, 1000))), expected, rtol=1e-5)


def test_normal_far_into_both_tails():
    steps = np.geomspace(1, 2**22, 2048).astype(np.uint32) - 1
    mantissas = np.concatenate([steps, 2**23 - 1 - steps])
    out = np.zeros(4096, np.float32)
    wb.run(normal_of, (1,), mantissas << 9, out)

    with jax.enable_x64(True):
        expected = np.sqrt(2) * jax.scipy.special.erfinv(mantissas / 2**22 - 1 + 2**-24)
    np.testing.assert_allclose(out, expected, rtol=1e-5)


@pytest.mark.parametrize(
    ("rung", "options"),
    [
        ("threefry_simple", {}),
        ("threefry_tuned", {"multiplied": 3, "BLOCK": 512, "num_warps": 2}),
        ("threefry_tuned", {"multiplied": 8}),
        ("threefry_mosaic", {}),
    ],
)
def test_every_rung_of_threefry_gives_the_same_stream(rung, options):
    key = jax.random.split(jax.random.key(1))[1]
    assert_same(getattr(kernels, rung)(key, (3, 701), **options), jax.random.bits(key, (3, 701)))


@pytest.mark.parametrize("shape", [(), (0, 3), (2, 512)])
def test_mosaic_with_an_integer_seed(shape):
    assert_same(kernels.threefry_mosaic(-9, shape, BLOCK=512), jax.random.bits(jax.random.key(-9), shape))


@pytest.mark.parametrize(("seed", "count"), [(0, 4096), (2**40 + 2**31, 4093), (-2, 1)])
def test_philox_is_tritons(seed, count):
    expected = philox_stream(seed)[:count]
    assert_same(kernels.random_bits(seed, count, generator="philox"), expected)
    assert_same(kernels.philox_simple(seed, count), expected)
    assert_same(kernels.uniform(seed, count, generator="philox"), ((expected >> 9) / 2**23).astype(np.float32))


@pytest.mark.parametrize("rung", [kernels.threefry_simple, kernels.threefry_tuned, kernels.philox_tuned])
@pytest.mark.parametrize("start", [2**31, 2**34])
def test_far_offsets(rung, start):
    like, ends = jax.ShapeDtypeStruct((), "uint32"), {"out": np.zeros(100, np.uint32)}
    result = run_last_program(rung, 5, start + 100, like=like, ends=ends)["out"]

    high, low = np.divmod(start + np.arange(100), 2**32)
    x0, x1 = threefry_2x32(jax.random.PRNGKey(5), np.uint32([high, low]))
    assert_same(result, philox_stream(5, start)[:100] if rung is kernels.philox_tuned else x0 ^ x1)


def test_far_offsets_in_the_legacy_mode():
    half, like, ends = 2**30 + 2**20 + 50, jax.ShapeDtypeStruct((), "uint32"), {"out": np.zeros(50, np.uint32)}
    result = run_last_program(kernels.random_bits, 5, 2 * half, partitionable=False, like=like, ends=ends)["out"]
    first = np.arange(half - 50, half)
    assert_same(result, threefry_2x32(jax.random.PRNGKey(5), np.uint32([first, first + half]))[1])


def test_the_result_is_of_the_kind_of_like_or_else_of_the_key(convert):
    like = convert(np.zeros(1, np.float32))
    result = kernels.uniform(np.int64(4), [5], like=like)
    assert (type(result), result.device) == (type(like), like.device)
    assert_same(result, jax.random.uniform(jax.random.key(4), (5,)))

    assert isinstance(kernels.uniform(jax.random.PRNGKey(4), 5), jax.Array)
    assert isinstance(kernels.uniform(np.uint32([0, 4]), 5), np.ndarray)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernels.uniform(0.5, 4), "seed must be an integer.* a float"),
        (lambda: kernels.uniform(2**63, 4), "64-bit"),
        (lambda: kernels.uniform(jax.random.split(jax.random.key(0), 3), 4), r"one JAX key.*uint32\[3, 2\]"),
        (lambda: kernels.uniform(jax.random.key(0, impl="rbg"), 4), "threefry2x32"),
        (lambda: jax.jit(lambda key: kernels.uniform(key, 4))(jax.random.key(0)), "outside jax.jit"),
        (lambda: jax.jit(lambda seed: kernels.uniform(seed, 4))(0), "seed must be an integer"),
        (lambda: kernels.uniform(0, (2, -1)), "negative"),
        (lambda: kernels.uniform(0, 1e3), "tuple of integers"),
        (lambda: kernels.uniform(0, 4, like="cuda"), "like must be"),
        (lambda: kernels.uniform(0, 4, generator="mersenne"), "generator must be"),
        (lambda: kernels.uniform(0, 4, generator="philox", partitionable=True), "only one"),
        (lambda: kernels.uniform(0, 2**32, partitionable=False, like=jax.ShapeDtypeStruct((), "int8")), "split"),
        (lambda: kernels.threefry_tuned(0, 4, BLOCK=1000), "power of two"),
        (lambda: kernels.threefry_tuned(0, 4, multiplied=9), "from 0 to 8"),
        (lambda: kernels.philox_tuned(0, 4, distribution="gamma"), "bits, uniform, normal"),
        (lambda: kernels.threefry_mosaic(0, 4, BLOCK=128), "512 or more"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        call()
