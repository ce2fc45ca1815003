"""XLA's layouts. Orders are checked against real buffers; tiles, which only a TPU stores, by XLA's formula."""

import ctypes
import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.layouts import layout


@pytest.mark.parametrize("major_to_minor", list(itertools.permutations(range(3))))
def test_order_matches_a_real_buffer(major_to_minor):
    jax = pytest.importorskip("jax")
    from jax.experimental.layout import Format, Layout

    wanted = Format(Layout(major_to_minor), jax.device_put(0, jax.devices("cpu")[0]).sharding)
    array = jax.jit(lambda: jax.numpy.arange(30, dtype="int32").reshape(2, 3, 5), out_shardings=wanted)()
    stored = (ctypes.c_int32 * 30).from_address(array.block_until_ready().unsafe_buffer_pointer())

    braces = ",".join(map(str, reversed(major_to_minor)))
    assert layout(f"s32[2,3,5]{{{braces}}}").table.tolist() == list(stored)
    assert layout(wanted.layout, (2, 3, 5)).table.tolist() == list(stored)


def offset_by_formula(index, shape, tiles):
    """Each tile turns an index e into (e // t, e % t), and the bounds d into (ceil(d / t), t)."""
    index, shape = np.array(index), np.array(shape)
    for tile in tiles:
        kept = len(shape) - len(tile)
        index = np.concatenate([index[:kept], *np.divmod(index[kept:], tile)])
        shape = np.concatenate([shape[:kept], -(-shape[kept:] // tile), tile])
    return np.ravel_multi_index(index, shape)


@given(
    shape=st.lists(st.integers(1, 5), min_size=3, max_size=3),
    order=st.permutations(range(3)),
    first=st.lists(st.integers(1, 4), min_size=1, max_size=3),
    second=st.lists(st.integers(1, 2), max_size=3),
)
def test_tiles_follow_xlas_formula(shape, order, first, second):
    tiles = [[2 * size for size in first], second[: len(first)]] if second else [first]
    written = "".join(f"({','.join(map(str, tile))})" for tile in tiles)
    ours = layout(f"f32{shape}{{{','.join(map(str, order))}:T{written}}}")
    assert layout(ours.text, shape) == ours
    assert np.count_nonzero(ours.table >= 0) == np.prod(shape)

    for index in np.ndindex(*shape):
        physical = [[values[dim] for dim in reversed(order)] for values in (index, shape)]
        assert ours.owners(index) == [(offset_by_formula(*physical, tiles),)]


def test_a_star_merges_dimensions():
    merged = layout("f32[2,7,8,11,10]{4,3,2,1,0:T(*,*,2,*,3)}")
    assert np.array_equal(merged.table, layout("f32[112,110]{1,0:T(2,3)}").table)


def test_a_line_of_hlo():
    line = "%copy.1 = bf16[2,4]{1,0:T(2,4)(2,1)S(1)} copy(%p), metadata={op_name='x'}"
    assert layout(line).table.tolist() == [0, 4, 1, 5, 2, 6, 3, 7]


def test_defaults():
    assert layout("f32[2,3]").bases is None
    assert layout("f32[2,3]").table.tolist() == list(range(6))
    assert layout("f32[2,2]{0,1}").bases == {"offset": [[1, 0], [0, 1]]}
    assert layout("{0,1:T(8,128)}").shape == (128, 8)
    assert layout("f32[3]{0:L(4)}").table.tolist() == [0, 1, 2, -1]
