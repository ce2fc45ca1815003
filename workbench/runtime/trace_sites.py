"""Joins an access that the interpreter made with the layout and the vector width that the compiler gave it.

The two meet at a position in the source. One line may hold several loads, so columns count too: Python knows where
each call begins and ends, and the compiler puts each operation somewhere inside its call.
"""

import ast
import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.errors import Place
from workbench.layouts import Layout
from workbench.lowering import Lowering, Source
from workbench.lowering.operations import Operation
from workbench.lowering.origins import Origin, assembly_origins, mlir_origins
from workbench.lowering.ttgir_findings import VERBS, access_widths
from workbench.lowering.values import Value

LANES = 32
IDLE = -1
COLUMNS = 10_000
"""A position is `line * COLUMNS + column`, so the readers of line numbers can read it."""

OPS = VERBS | {"atomic_rmw": "atomic", "atomic_cas": "atomic", "atomic_load": "load", "atomic_store": "store"}
LINE_AND_COLUMN = re.compile(r'(\.py"?:|\.loc\s+\d+ |inlined_at \d+ )(\d+)([: ])(\d+)')
PTX_ATOMIC = re.compile(r"\b(?:atom|red)\.[\w.:]*?(?:\.v(\d))?\.b?[bfsu](\d+)(?:x(2))?\s")
PROGRAM_SIZE = re.compile(r'"ttg.num-ctas" = (\d+).*"ttg.num-warps" = (\d+)')

BY_COPY_ENGINE = "The copy engine (TMA) moves this tile, so no thread touches it."
REMOVED = "The compiled kernel has no such access here: the compiler removed it, or merged it with another."
VARIOUS = "The compiler made several versions of this access, which differ in layout or width."


class Call(NamedTuple):
    """A call in the user's source. No two calls end at the same position."""

    file: str
    line: int
    end: int


Site = tuple[Call, ...]
"""The call that makes an access, and then those that led to it from the kernel."""


@dataclass(frozen=True)
class Compiled:
    """How the threads of a program make one access."""

    layout: Layout | None
    """None for a scalar, which every thread holds."""
    warps: int
    vector: int
    """The elements that a thread moves with one instruction."""
    writes: bool

    @cached_property
    def elements(self) -> NDArray[np.int32]:
        """By [warp, instruction, lane, place in the vector]: the row-major index of the element, or IDLE.

        A thread that holds an element twice moves it once. Every thread that holds one loads it, but only the
        first stores it.
        """
        table = self.layout.table if self.layout else np.zeros((1, self.warps, LANES, 1), np.int32)
        if self.writes:
            firsts = self.layout.first_positions.ravel()[table] if self.layout else 0
            moved = np.where(firsts == np.arange(table.size).reshape(table.shape), table, IDLE)
        else:
            moved = table
        _, registers = np.unique(table[0, 0, 0], return_index=True)
        return moved[..., np.sort(registers)].reshape(self.warps, LANES, -1, self.vector).swapaxes(1, 2)


class Sites:
    """The accesses of a compiled kernel, to be looked up by site."""

    def __init__(self, lowering: Lowering) -> None:
        ttgir, ptx = lowering.stages["ttgir"], lowering.stages["ptx"]
        self._calls = {
            Call(source.file, node.lineno, _span(node)[-1]): node
            for source in lowering.sources
            for node in ast.walk(parsed(source))
            if isinstance(node, ast.Call)
        }
        self._files = {source.file for source in lowering.sources}
        size = PROGRAM_SIZE.search(ttgir.text)
        self._warps = math.prod(map(int, size.groups())) if size else 1

        origins = mlir_origins(_with_columns(ttgir.lines))
        self._operations = [(each, self._own(origins[each.ir_line - 1])) for each in lowering.operations]
        self._instructions = [
            (op, bits, self._own(origin))
            for line, origin in zip(ptx.lines, assembly_origins(_with_columns(ptx.lines)), strict=True)
            for op, bits in _accesses_in(line)
        ]
        self._found: dict[tuple[object, ...], list[Compiled] | str] = {}

    def versions(self, site: Site, op: str, shape: tuple[int, ...], size: int) -> list[Compiled] | str:
        """How an access with `size` bytes an element was compiled, or else why that is unknown.

        There is one version, unless a loop was unrolled into copies that differ. Then there is one for each copy.
        """
        key = (site, op, shape, size)
        if key not in self._found:
            self._found[key] = self._versions(*key)
        return self._found[key]

    def _versions(self, site: Site, op: str, shape: tuple[int, ...], size: int) -> list[Compiled] | str:
        here = [operation for operation, origin in self._operations if self._is_at(origin, site)]
        if any("tma" in operation.name for operation in here):
            return BY_COPY_ENGINE

        found = (_pointers(operation) for operation in here if OPS.get(operation.name.partition(".")[2]) == op)
        pointers = [value for value in found if value]
        origins = {origin for origin in {each[2] for each in self._instructions} if self._is_at(origin, site)}
        widths = [max(1, bits // (8 * size)) for kind, bits, at in self._instructions if kind == op and at in origins]
        if not widths or not any((value.shape or (1,)) == shape for value in pointers):
            return REMOVED
        if problem := next((value.problem for value in pointers if value.problem), ""):
            return problem

        shares = [len(np.unique(value.layout.table[0, 0, 0])) if value.layout else 1 for value in pointers]
        if (vectors := _vectors(widths, shares)) is None:
            return VARIOUS
        pairs = zip(pointers, vectors, strict=True)
        versions = [self._compiled(value, vector, op) for value, vector in pairs if (value.shape or (1,)) == shape]
        return versions[:1] if all(version == versions[0] for version in versions) else versions

    def _compiled(self, pointers: Value, vector: int, op: str) -> Compiled:
        warps = math.prod(pointers.layout.sizes[:2]) if pointers.layout else self._warps
        return Compiled(pointers.layout, warps, vector, op != "load")

    def _own(self, origin: Origin) -> Origin:
        return tuple(place for place in origin if place.file in self._files)

    def _is_at(self, origin: Origin, site: Site) -> bool:
        """A function that is not inlined knows nothing of its callers, so its origins are shorter."""
        return bool(origin) and all(map(self._is_inside, origin, site))

    def _is_inside(self, place: Place, call: Call) -> bool:
        """Triton 3.9 gives the call's second column, and 3.6 the start of its last argument."""
        node = self._calls.get(call)
        if node is None or place.file != call.file or place.line not in _span(node):
            return False
        inner = (part for argument in [*node.args, *node.keywords] for part in ast.walk(argument))
        return not any(place.line in _span(part) for part in inner if isinstance(part, ast.Call))


@cache
def parsed(source: Source) -> ast.Module:
    return ast.parse("\n" * (source.first_line - 1) + source.text)


def _span(node: ast.expr) -> range:
    """The positions after the node's first, up to its end."""
    assert node.end_lineno is not None
    assert node.end_col_offset is not None
    return range(node.lineno * COLUMNS + node.col_offset + 1, node.end_lineno * COLUMNS + node.end_col_offset + 1)


def _with_columns(lines: Iterable[str]) -> list[str]:
    """The lines of a stage, with a position in place of each line number."""

    def position(match: re.Match[str]) -> str:
        before, line, between, column = match.groups()
        return f"{before}{int(line) * COLUMNS + int(column)}{between}0"

    return [LINE_AND_COLUMN.sub(position, line) if "loc" in line else line for line in lines]


def _pointers(operation: Operation) -> Value | None:
    return next((value for value in operation.operands if "ptr" in value.dtype), None)


def _accesses_in(line: str) -> list[tuple[str, int]]:
    """If a line of PTX reaches global memory: how, and with how many bits a thread."""
    if "global" not in line:
        return []
    if atomic := PTX_ATOMIC.search(line):
        return [("atomic", math.prod(map(int, atomic.groups("1"))))]
    return list(access_widths([line]))


def _vectors(widths: list[int], shares: list[int]) -> list[int] | None:
    """The elements that each copy of an access moves at a time, from those of all their instructions in order.

    Each copy takes as many instructions as move a thread's share. None if they cannot be dealt out so.
    """
    if len(set(widths)) == 1:
        return None if any(share % widths[0] for share in shares) else widths[:1] * len(shares)
    vectors = []
    for share in shares:
        own = widths[: share // widths[0]] if widths else []
        if sum(own) != share or len(set(own)) > 1:
            return None
        vectors.append(own[0])
        widths = widths[len(own) :]
    return vectors
