"""Shards and collectives on virtual devices, against NumPy's own splitting of a mesh and an array."""

import jax
import numpy as np
import pytest
from jax import lax
from jax.sharding import AbstractMesh, AxisType

import workbench as wb
from tests.sample_jax import COMPILED, floats, line_of
from workbench.lowering.shards import device_groups

MESH = AbstractMesh((2, 4), ("rows", "columns"), axis_types=(AxisType.Auto,) * 2)
DEVICES = np.arange(8).reshape(2, 4)


def placed(shape, *axes, mesh=MESH):
    return floats(*shape).update(sharding=jax.NamedSharding(mesh, jax.P(*axes)))


def groups(table):
    return tuple(map(tuple, table.tolist()))


def product(x, weights):
    return x @ weights


@pytest.mark.parametrize("target", COMPILED)
def test_a_product_over_a_split_axis_needs_an_all_reduce(target):
    shards = wb.lower(product, placed((64, 128), "rows", "columns"), placed((128, 32), "columns"), target=target).shards
    x, weights, result = shards.arrays

    assert x.parts == {
        ((32 * row, 32 * row + 32), (32 * column, 32 * column + 32)): (DEVICES[row, column],)
        for row, column in np.ndindex(2, 4)
    }
    assert tuple(weights.parts.values()) == groups(DEVICES.T)
    assert (result.pieces, result.summary) == ((2, 1), "dim 0 in 2, 4 copies")

    (collective,) = shards.collectives
    assert (collective.op, collective.type, collective.groups) == ("all-reduce", "f32[32,32]", groups(DEVICES))
    assert collective.line == line_of(product, "@")


@pytest.mark.parametrize("target", COMPILED)
def test_the_collectives_of_a_shard_map(target):
    ring = [(column, (column + 1) % 4) for column in range(4)]

    def body(part):
        passed = lax.ppermute(part, "columns", ring)
        return lax.all_gather(passed, "rows", tiled=True)

    spec = jax.P("rows", "columns")
    function = jax.shard_map(body, mesh=MESH, in_specs=spec, out_specs=spec)
    permute, gather = wb.lower(function, placed((8, 16), *spec), target=target).shards.collectives

    assert set(permute.groups) == {(row[sender], row[receiver]) for row in DEVICES for sender, receiver in ring}
    assert (permute.type, permute.line) == ("f32[4,4]", line_of(body, "ppermute"))
    assert (gather.op, gather.type, gather.groups) == ("all-gather", "f32[8,4]", groups(DEVICES.T))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{0,2},{1,3}}", np.array([[0, 2], [1, 3]])),
        ("[2,4]<=[8]", DEVICES),
        ("[4,2]<=[2,4]T(1,0)", DEVICES.T),
        ("mesh['a'=2,'b'=4] {'a'}", DEVICES.T),
        ("mesh['a'=2,'b'=4] {'b','a'}", DEVICES.T.reshape(1, 8)),
        ("mesh['a'=8] {'a':(2)2}", np.arange(8).reshape(2, 2, 2).transpose(0, 2, 1).reshape(4, 2)),
        ("mesh['a'=4,'b'=2], device_ids=([2,4]T(1,0)) {'b'}", DEVICES.T),
    ],
)
def test_each_way_that_xla_writes_groups(text, expected):
    assert device_groups(f"%x), channel_id=1, replica_groups={text}, to_apply=%add") == groups(expected)


def test_the_picture_puts_each_part_where_it_lies_in_the_array():
    shards = wb.lower(lambda x: -x, placed((4, 8, 3), "rows", "columns"), target="cpu").shards
    spots = [spot for spot in shards.view().draw()[1] if spot.sentence.startswith("x[")]

    in_reading_order = sorted(spots, key=lambda spot: (spot.y, spot.x))
    assert [spot.sentence[-1] for spot in in_reading_order] == list("01234567")
    assert len({spot.y for spot in spots}) == 2
    assert "no collectives" in shards.view().picture().svg()


def test_no_shards_and_too_many_devices_are_explained():
    with pytest.raises(wb.WorkbenchError, match="Give an argument a NamedSharding"):
        _ = wb.lower(lambda x: -x, floats(8), target="cpu").shards
    with pytest.raises(wb.WorkbenchError, match="64 virtual devices"):
        wb.lower(lambda x: -x, placed((128,), "x", mesh=AbstractMesh((128,), ("x",))), target="cpu")
