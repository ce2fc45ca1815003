import jax
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import workbench as wb
from tests.far_offsets import run_last_program
from workbench import kernels
from workbench.runtime.outputs import to_numpy

pytestmark = pytest.mark.gpu

LENGTHS = [2**power for power in range(15)]
TAPS = np.float32([0.5, -1.0, 2.0])


def reals(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def complexes(*shape):
    return reals(*shape, 2).view(np.complex64)[..., 0]


def exact(function, x):
    """NumPy's transform in float64. It would keep to float32 if given that."""
    return function(x.astype(np.result_type(x, np.float64)))


def convolved(x, h):
    """By the definition, with no Fourier transform."""
    doubled = np.concatenate([x, x], axis=-1, dtype=np.float64)[..., x.shape[-1] + 1 - len(h) :]
    return np.apply_along_axis(np.convolve, -1, doubled, h.astype(np.float64), "valid")


def assert_close(result, expected, tolerance=2e-6):
    """Each element, to within `tolerance` of the largest of its row."""
    result = to_numpy(result)
    assert (result.shape, result.dtype) == (expected.shape, np.complex64 if np.iscomplexobj(expected) else np.float32)
    assert (np.abs(result - expected) <= tolerance * np.abs(expected).max(axis=-1, keepdims=True)).all()


OPERATIONS = {
    "fft": (kernels.fft, complexes, np.fft.fft, 0),
    "ifft": (kernels.ifft, complexes, np.fft.ifft, 0),
    "fft of reals": (kernels.fft, reals, np.fft.fft, 0),
    "rfft": (kernels.rfft, reals, np.fft.rfft, 0),
    "irfft": (kernels.irfft, complexes, np.fft.irfft, 1),
    "fft_conv": (lambda x, **options: kernels.fft_conv(x, TAPS, **options), reals, lambda x: convolved(x, TAPS), 0),
}
each_operation = pytest.mark.parametrize(("function", "make", "oracle", "extra"), OPERATIONS.values(), ids=OPERATIONS)


@pytest.mark.parametrize("length", LENGTHS)
def test_every_length(length):
    x = complexes(2, length)
    assert_close(kernels.fft(x), exact(np.fft.fft, x))
    assert_close(kernels.rfft(x.real), exact(np.fft.rfft, x.real))


@pytest.mark.parametrize("length", [2, 4, 32, 512, 4096, 16384])
def test_the_inverses_and_a_filter_as_long_as_the_rows(length):
    x, spectrum, h = complexes(2, length), complexes(2, length // 2 + 1), reals(length)
    assert_close(kernels.ifft(x), exact(np.fft.ifft, x))
    assert_close(kernels.irfft(spectrum), exact(np.fft.irfft, spectrum))
    assert_close(kernels.fft_conv(x.real, h), convolved(x.real, h))


@settings(max_examples=20)
@given(
    st.sampled_from(list(OPERATIONS)),
    st.lists(st.integers(1, 3), max_size=2),
    st.sampled_from(LENGTHS[2:10]),
    st.sampled_from([2, 4, 8, 16, 32]),
    st.sampled_from([1, 2, 4]),
)
def test_any_batch_and_setting(name, batch, length, radix, num_warps):
    function, make, oracle, extra = OPERATIONS[name]
    x = make(*batch, length + extra)
    assert_close(function(x, radix=radix, num_warps=num_warps), exact(oracle, x))


@pytest.mark.parametrize(
    ("rung", "length"),
    [
        *[(rung, length) for rung in ("fft_naive", "fft_radix2", "fft_radix16") for length in (2, 1024)],
        *[("fft_dot", length) for length in (256, 512, 4096)],
    ],
)
def test_every_rung(rung, length):
    x = complexes(3, length)
    assert_close(getattr(kernels, rung)(x), exact(np.fft.fft, x), tolerance=2e-5 if rung == "fft_dot" else 2e-6)


@pytest.mark.parametrize(
    ("rung", "options"), [("fft_conv_unfused", {}), ("fft_conv_prepared", {}), ("fft_conv", {"tiles_each": 2})]
)
def test_every_rung_of_convolution(rung, options):
    x, h = reals(37, 256), reals(256)
    assert_close(getattr(kernels, rung)(x, h, **options), convolved(x, h))


@each_operation
def test_a_row_is_not_touched_by_its_neighbours(function, make, oracle, extra):
    x = make(6, 64 + extra)
    x[0, 5], x[2, 6], x[4], x[5] = np.nan, np.inf, x[4] * 1e30, x[5] * 1e-30

    y = function(x)
    assert not np.isfinite(y[[0, 2]]).any()
    assert_close(y[[1, 3, 4, 5]], exact(oracle, x[[1, 3, 4, 5]]))


@each_operation
def test_no_rows(function, make, oracle, extra):
    one_row = function(make(8 + extra))
    none = function(make(2, 0, 8 + extra))
    assert (none.shape, none.dtype) == ((2, 0, *one_row.shape), one_row.dtype)


@each_operation
def test_a_view_that_starts_off_alignment(function, make, oracle, extra):
    x = make(3 * (16 + extra) + 1)[1:].reshape(3, -1)
    assert_close(function(x), exact(oracle, x))


@each_operation
def test_returns_the_kind_it_was_given_for_a_transposed_conjugate(convert, function, make, oracle, extra):
    x = make(8 + extra, 3)
    given = convert(x).T.conj()

    y = function(given)
    assert (type(y), y.device) == (type(given), given.device)
    assert_close(y, exact(oracle, x.T.conj()))


@each_operation
def test_far_offsets(function, make, oracle, extra):
    x = make(3, 256 + extra)
    expected = exact(oracle, x)
    whole = jax.ShapeDtypeStruct((2**25 + 3, x.shape[1]), x.dtype)
    ends = {"x": x, "y": np.zeros(expected.shape, np.complex64 if np.iscomplexobj(expected) else np.float32)}

    options = {"tiles_each": 1} if oracle is OPERATIONS["fft_conv"][2] else {}
    assert_close(run_last_program(function, whole, ends=ends, **options)["y"], expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: kernels.fft(complexes(2, 1000)),
            "power of two from 1 to 16384, and these have 1000. Pad them to 1024",
        ),
        (lambda: kernels.ifft(complexes(32768)), "these have 32768. Use jax.numpy.fft"),
        (lambda: kernels.rfft(reals(3, 0)), "these have 0"),
        (lambda: kernels.irfft(complexes(8)), "plus one frequencies.* these have 8"),
        (lambda: kernels.irfft(complexes(1)), "from 2 to 8193"),
        (lambda: kernels.fft(np.ones(8)), "complex64 or float32, and x holds float64"),
        (lambda: kernels.rfft(complexes(8)), "takes float32, and x holds complex64"),
        (lambda: kernels.fft(np.ones((), np.complex64)), "last axis"),
        (lambda: kernels.fft([1, 2]), "is a list"),
        (lambda: kernels.fft(complexes(8), radix=3), "radix must be"),
        (lambda: kernels.fft(complexes(8), num_warps=0), "num_warps must be"),
        (lambda: kernels.fft_dot(complexes(64)), "from 256 to 4096"),
        (lambda: kernels.fft_dot(complexes(256), precision="fp8"), "precision must be"),
        (lambda: kernels.fft_conv(reals(8), reals(9)), r"1 to 8 taps, and has shape \(9,\)"),
        (lambda: kernels.fft_conv(reals(2, 8), reals(2, 8)), "one filter for all the rows"),
        (lambda: kernels.fft_conv(reals(8), complexes(8)), "h holds complex64"),
        (lambda: kernels.fft_conv(reals(8), TAPS, tiles_each=0), "positive integer"),
        (lambda: kernels.fft_conv_unfused(reals(8), TAPS), "Pad it with zeros to 8"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        call()
