"""Which device holds which part of each array, and the collectives that move data between devices."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.lowering.hlo import Instruction, needed_stage, read_instructions
from workbench.lowering.hlo_kernels import COLLECTIVES
from workbench.lowering.stage import Stage

Devices = tuple[int, ...]
Block = tuple[tuple[int, int], ...]
"""Where a part starts and stops along each dimension."""

ARRAY_LINE = re.compile(r"(\S.*): (\S+)\[([\d,]*)\]")
PART_LINE = re.compile(r"  \[(.*)\] on (.*)")
LISTED_GROUPS = re.compile(r"(?:replica_groups|source_target_pairs)=\{((?:\{[\d,]*\},?)*)\}")
COUNTED_ORDER = r"\[([\d,]+)\](?:T\(([\d,]+)\))?"
COUNTED_GROUPS = re.compile(rf"replica_groups=\[(\d+),\d+\]<={COUNTED_ORDER}")
MESH_GROUPS = re.compile(r"replica_groups=mesh\[(.*?)\](?:, ?device_ids=\((.*?)\))? \{(.*?)\}")


@dataclass(frozen=True)
class ShardedArray:
    name: str
    dtype: str
    shape: tuple[int, ...]
    parts: dict[Block, Devices]

    @property
    def title(self) -> str:
        return f"{self.name}  {' × '.join([*map(str, self.shape), self.dtype])}"

    @property
    def pieces(self) -> tuple[int, ...]:
        """How many each dimension is cut into."""
        return tuple(len(set(bounds)) for bounds in zip(*self.parts, strict=True))

    @property
    def summary(self) -> str:
        cuts = [f"dim {dim} in {pieces}" for dim, pieces in enumerate(self.pieces) if pieces > 1]
        copies = len(next(iter(self.parts.values())))
        return ", ".join([*(cuts or ["whole"]), *[f"{copies} copies"] * (copies > 1)])


@dataclass(frozen=True)
class Collective:
    name: str
    op: str
    type: str
    """Of what each device ends up with."""
    groups: tuple[Devices, ...]
    """The devices that work together. For a collective-permute, each sender with its receiver."""
    line: int | None

    @property
    def title(self) -> str:
        where = f"line {self.line}: " if self.line else ""
        return f"{where}{self.op} to {self.type}"

    @property
    def meaning(self) -> str:
        return COLLECTIVES[self.op]

    def __str__(self) -> str:
        if self.op == "collective-permute":
            return f"{self.title}, {' '.join('{}→{}'.format(*pair) for pair in self.groups)}"
        return f"{self.title} among {' '.join('{' + ','.join(map(str, group)) + '}' for group in self.groups)}"


@dataclass(frozen=True)
class Shards(Displayable):
    view_name = "shards_view:ShardsView"

    arrays: list[ShardedArray]
    """The arguments that are used, then the results."""
    collectives: list[Collective]

    @property
    def devices(self) -> list[int]:
        return sorted({device for array in self.arrays for holders in array.parts.values() for device in holders})

    def __repr__(self) -> str:
        lines = [f"{len(self.devices)} devices", *map(_array_text, self.arrays)]
        return "\n".join([*lines, *(map(str, self.collectives) if self.collectives else ["No collectives"])])


def write_shards(arrays: Iterable[tuple[str, Any, dict[int, tuple[slice, ...]]]]) -> str:
    """The text of the stage, from each array's name, its abstract value and the index of each device's part."""
    texts = []
    for name, array, indices in arrays:
        parts: dict[Block, Devices] = {}
        for device, index in sorted(indices.items()):
            block = tuple(cut.indices(size)[:2] for cut, size in zip(index, array.shape, strict=True))
            parts[block] = (*parts.get(block, ()), device)
        texts.append(_array_text(ShardedArray(name, str(array.dtype), array.shape, dict(sorted(parts.items())))))
    return "\n".join(texts)


def block_text(block: Block) -> str:
    return "[" + ", ".join(f"{start}:{stop}" for start, stop in block) + "]"


def _array_text(array: ShardedArray) -> str:
    parts = [f"  {block_text(block)} on {', '.join(map(str, devices))}" for block, devices in array.parts.items()]
    return "\n".join([f"{array.name}: {array.dtype}[{','.join(map(str, array.shape))}]", *parts])


def read_shards(stages: Mapping[str, Stage]) -> Shards:
    """How XLA spread a function over its devices."""
    hlo = needed_stage(stages, "hlo", "Shards")
    if "shards" not in stages:
        raise WorkbenchError("This lowering has no shards. Give an argument a NamedSharding over several devices.")

    arrays: list[ShardedArray] = []
    for line in stages["shards"].lines:
        if array := ARRAY_LINE.fullmatch(line):
            arrays.append(ShardedArray(array[1], array[2], _numbers(array[3]), {}))
        elif part := PART_LINE.fullmatch(line):
            bounds = _numbers(part[1])
            arrays[-1].parts[tuple(zip(bounds[::2], bounds[1::2], strict=True))] = _numbers(part[2])

    shards = Shards(arrays, [])
    for each in read_instructions(hlo.lines):
        if (op := each.op.removesuffix("-start")) in COLLECTIVES:
            groups = device_groups(each.rest) or (tuple(shards.devices),)
            line_number = hlo.source_line(each.ir_line)
            shards.collectives.append(Collective(each.name, op, _result_type(each), groups, line_number))
    return shards


def device_groups(attributes: str) -> tuple[Devices, ...]:
    """XLA lists the groups, or reshapes a count of the devices, or names axes of a mesh. No groups means all."""
    if listed := LISTED_GROUPS.search(attributes):
        return tuple(_numbers(group) for group in re.findall(r"\{(.*?)\}", listed[1]))
    if counted := COUNTED_GROUPS.search(attributes):
        return _rows(_counted_order(counted[2], counted[3]).reshape(int(counted[1]), -1))
    if mesh := MESH_GROUPS.search(attributes):
        return _mesh_groups(*mesh.groups(""))
    return ()


def _mesh_groups(axes_text: str, order_text: str, chosen_text: str) -> tuple[Devices, ...]:
    """In `mesh['a'=2,'b'=4] {'b':(2)2}`, a group varies along a part of b: of size 2, after a part of size 2."""
    sizes = {name: int(size) for name, size in re.findall(r"'(.*?)'=(\d+)", axes_text)}
    count = math.prod(sizes.values())
    counted = re.match(COUNTED_ORDER, order_text + ")")
    order = _counted_order(*counted.groups()).ravel() if counted else np.array(_numbers(order_text) or range(count))

    positions = np.arange(count)
    offsets, is_first = np.zeros(1, int), np.ones(count, bool)
    for name, before, part in re.findall(r"'(.*?)'(?::\((\d+)\)(\d+))?", chosen_text):
        size = int(part or sizes[name])
        stride = math.prod(list(sizes.values())[list(sizes).index(name) :]) // (int(before or 1) * size)
        offsets = np.add.outer(offsets, np.arange(size) * stride).ravel()
        is_first &= positions // stride % size == 0
    return _rows(order[np.add.outer(positions[is_first], offsets)])


def _counted_order(shape: str, transposition: str | None) -> np.ndarray[Any, Any]:
    order = np.arange(math.prod(_numbers(shape))).reshape(_numbers(shape))
    return order.transpose(_numbers(transposition)) if transposition else order


def _result_type(collective: Instruction) -> str:
    """The start of an asynchronous gather or permute has a pair of its operands and its results."""
    types = re.findall(r"\w+\[[\d,]*\]", collective.type)
    if collective.op in ("all-gather-start", "collective-permute-start"):
        operands = collective.rest.partition(")")[0].count("%")
        types = types[operands : 2 * operands]
    return ", ".join(types) if len(set(types)) > 1 or len(types) == 1 else f"{len(types)} × {types[0]}"


def _rows(table: np.ndarray[Any, Any]) -> tuple[Devices, ...]:
    return tuple(map(tuple, table.tolist()))


def _numbers(text: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", text)))
