"""Mosaic GPU's layouts against the index arithmetic that Mosaic itself emits."""

import math
import random

import numpy as np
import pytest

from tests.layouts.triton_cases import split
from workbench import WorkbenchError
from workbench.layouts import layout

BINARY = {"addi": np.add, "muli": np.multiply, "divui": np.floor_divide, "remui": np.remainder}


@pytest.fixture(scope="module")
def fa():
    return pytest.importorskip("jax.experimental.mosaic.gpu.fragmented_array")


@pytest.fixture
def ir(fa):
    """MLIR's Python module, inside a context."""
    from jax._src.interpreters import mlir
    from jaxlib.mlir import ir

    with mlir.make_ir_context(), ir.Location.unknown():
        yield ir


def evaluate(ir, operation, operands):
    """One operation's result for each of 128 threads."""
    name = operation.operation.name.split(".")[1]
    if name == "constant":
        return np.full(128, ir.IntegerAttr(operation.attributes["value"]).value)
    if name in ("thread_id", "block_dim"):
        threads = 128 if "x" in str(operation.attributes["dimension"]).split("dim")[-1] else 1
        return np.arange(128) % threads if name == "thread_id" else np.full(128, threads)
    return operands[0] if name.startswith("index_cast") else BINARY[name](*operands)


def mosaics_table(ir, theirs, shape):
    """`thread_idxs` gives the first slot of each register. The others step along the vector dimension."""
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        indices = [tuple(index) for index in theirs.thread_idxs(shape)]

    values = {}
    for operation in module.body:
        values[operation.results[0]] = evaluate(ir, operation, [values[value] for value in operation.operands])
    firsts = np.array([np.ravel_multi_index([values[value] for value in index], shape) for index in indices])

    if hasattr(theirs, "vec_size"):
        slots = np.arange(theirs.vec_size)
    else:
        strides = theirs.tiling.tile_strides(tuple(math.prod(shape[dim + 1 :]) for dim in range(len(shape))))
        slots = np.arange(theirs.vector_length) * strides[theirs.vector_dim]
    return (firsts.T[:, :, np.newaxis] + slots).reshape(1, 4, 32, -1)


def random_tiled(fa, rng):
    """Three levels of rank 2, which number the warps, the lanes and the vector, some of them replicated."""
    warp_copies, lane_copies = rng.choice([1, 1, 2]), rng.choice([1, 1, 4])
    vector = (1, rng.choice([2, 3, 4]))
    lanes = np.multiply(vector, split(rng, 32 // lane_copies, 2))
    warp = lanes * [rng.choice([1, 2, 3]), 2]
    whole = warp * split(rng, 4 // warp_copies, 2)

    warp_dims = [-8, -7] + [fa.Replicated(warp_copies)] * (warp_copies > 1)
    lane_dims = [-4, -3] + [fa.Replicated(lane_copies)] * (lane_copies > 1)
    rng.shuffle(warp_dims)
    rng.shuffle(lane_dims)

    tiling = fa.Tiling(tuple(tuple(map(int, tile)) for tile in (whole, warp, lanes, vector)))
    return fa.TiledLayout(tiling, tuple(warp_dims), tuple(lane_dims), -1, _check_canonical=False)


def test_every_named_constant(fa, ir):
    rng = random.Random(0)
    named = {name: theirs for name, theirs in vars(fa).items() if isinstance(theirs, fa.TiledLayout)}
    assert "WGMMA_LAYOUT" in named

    for name, theirs in named.items():
        shape = tuple(size * rng.choice([1, 2, 3]) for size in theirs.base_tile_shape)
        ours = layout(name, shape)
        assert np.array_equal(ours.table, mosaics_table(ir, theirs, shape)), name
        assert ours.vector == theirs.vector_length
        assert ours.encoding == layout(theirs).encoding == layout(f"mgpu.{name}").encoding
        assert name in ours.explain()


@pytest.mark.parametrize("seed", range(20))
def test_random_tilings(fa, ir, seed):
    rng = random.Random(seed)
    theirs = random_tiled(fa, rng)
    shape = (*rng.choice([(), (3,)]), *(size * rng.choice([1, 2]) for size in theirs.base_tile_shape))

    ours = layout(theirs, shape)
    assert np.array_equal(ours.table, mosaics_table(ir, theirs, shape))
    assert layout(ours.text, shape) == ours


@pytest.mark.parametrize(("shape", "vec_size"), [((256,), 1), ((48, 80), 2), ((2, 16, 24), 3)])
def test_strided(fa, ir, shape, vec_size):
    theirs = fa.WGStridedFragLayout(shape, vec_size)
    assert np.array_equal(layout(theirs).table, mosaics_table(ir, theirs, shape))


def test_attributes_in_a_dump(fa, ir):
    from jax._src.lib import mosaic_gpu_dialect
    from jax.experimental.mosaic.gpu.layouts import to_layout_attr

    mosaic_gpu_dialect.register_dialect(ir.Context.current)
    for theirs in (fa.WGMMA_ROW_LAYOUT, fa.WGStridedFragLayout((128, 4), 2), fa.WGSplatFragLayout((4,))):
        assert layout(str(to_layout_attr(theirs))) == layout(theirs)


def test_pallas_layouts(fa):
    from jax.experimental.pallas.mosaic_gpu import Layout

    assert layout(Layout.WGMMA) == layout("plgpu.Layout.WGMMA") == layout("WGMMA_LAYOUT")
    assert layout(Layout.WG_STRIDED((128, 4), vec_size=2)).vector == 2
    with pytest.raises(WorkbenchError, match="vec_size"):
        layout(Layout.WG_STRIDED)


@pytest.mark.parametrize("columns", [8, 80, 256])
def test_wgmma_is_the_accumulator_of_the_ptx_manual(columns):
    _, warp, lane, register = np.indices((1, 4, 32, columns // 2))
    row = 16 * warp + lane // 4 + 8 * (register // 2 % 2)
    column = 8 * (register // 4) + 2 * (lane % 4) + register % 2

    ours = layout("WGMMA_LAYOUT", (64, columns))
    assert np.array_equal(ours.table, row * columns + column)
    assert (ours.bases is None) == (columns == 80)


def test_levels():
    levels = layout("WGMMA_LAYOUT", (192, 24)).levels
    assert [level[:3] for level in levels] == [
        ((64, 8), (3, 3), ("register", "register")),
        ((16, 8), (4, 1), ("warp", "")),
        ((8, 8), (2, 1), ("register", "")),
        ((1, 2), (8, 4), ("lane", "lane")),
        ((1, 1), (1, 2), ("", "vector")),
    ]


def test_a_splat_is_in_every_thread():
    splat = layout("WGSplatFragLayout(shape=(2, 3))")
    assert len(splat.owners((1, 2))) == 128
    assert layout("WGSplatFragLayout()", (2, 3)) == splat


def test_unreduced_owners_hold_partial_results():
    text = "TiledLayout(Tiling(((64,), (16,), (8,), (1,))), (-4,), (-2, Unreduced(4)), -1, unreduced_operation='add')"
    assert layout(text) == layout("WGMMA_ROW_LAYOUT")
    assert "partial results" in layout(layout(text).text).explain()
