"""Which earlier operations each operation of a straight run of Mosaic's MLIR needs, through shared memory too.

A load needs the stores that wrote what it reads. Addresses come from the thread's index by integer arithmetic, so
they are worked out here for all 128 threads.
"""

import operator
from collections.abc import Iterator
from typing import Any

import numpy as np
from jaxlib.mlir import ir
from numpy.typing import NDArray

from workbench.layouts.mosaic import THREADS

ARITHMETIC: dict[str, Any] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.divui": operator.floordiv,
    "arith.remui": operator.mod,
    "arith.andi": operator.and_,
    "arith.ori": operator.or_,
    "arith.xori": operator.xor,
    "arith.shli": operator.lshift,
    "arith.shrui": operator.rshift,
    "arith.index_cast": operator.pos,
    "arith.index_castui": operator.pos,
}


class Dataflow:
    """Takes the operations in order, and numbers them from 0."""

    def __init__(self, scratch: Any) -> None:
        self.makers: dict[Any, int] = {}
        self._scratch = scratch
        self._count = 0
        self._integers: dict[Any, NDArray[np.int64]] = {}
        self._writers: dict[int, int] = {}
        self._other_effects: list[int] = []
        """Barriers, and stores whose addresses are not known."""

    def add(self, operation: Any) -> tuple[int, ...]:
        """The numbers of the operations that this one needs."""
        needed = {self.makers[value] for value in operands_of(operation) if value in self.makers}
        addresses = self._addresses(operation)
        if is_load(operation):
            read = self._writers.keys() if addresses is None else self._writers.keys() & addresses
            needed |= {self._writers[address] for address in read} | set(self._other_effects)
        elif addresses is not None:
            self._writers |= dict.fromkeys(addresses, self._count)
        elif has_effect(operation):
            self._other_effects.append(self._count)

        self._evaluate(operation)
        self.makers |= dict.fromkeys(operation.results, self._count)
        self._count += 1
        return tuple(sorted(needed))

    def _addresses(self, operation: Any) -> list[int] | None:
        """All that any thread touches, for a plain load or store of the scratch memory."""
        if operation.operation.name not in ("vector.load", "vector.store"):
            return None
        *stored, memory, index = operation.operands
        if memory != self._scratch or index not in self._integers:
            return None

        (length,) = [*stored, *operation.results][0].type.shape
        addresses: list[int] = np.add.outer(self._integers[index], np.arange(length)).ravel().tolist()
        return addresses

    def _evaluate(self, operation: Any) -> None:
        name, attributes = operation.operation.name, operation.attributes
        if name in ("gpu.thread_id", "gpu.block_dim"):
            threads = THREADS if str(attributes["dimension"]).rstrip(">").endswith("x") else 1
            value = np.arange(THREADS) % threads if name == "gpu.thread_id" else np.full(THREADS, threads)
        elif name == "arith.constant" and isinstance(attributes["value"], ir.IntegerAttr):
            value = np.full(THREADS, attributes["value"].value)
        elif name in ARITHMETIC and all(operand in self._integers for operand in operation.operands):
            value = ARITHMETIC[name](*(self._integers[operand] for operand in operation.operands))
        else:
            return
        self._integers[operation.result] = value


def is_load(operation: Any) -> bool:
    return bool(operation.operation.name.endswith(".load"))


def has_effect(operation: Any) -> bool:
    """Whether it is there for something other than its result."""
    return all(str(result.type) == "!llvm.void" for result in operation.results)


def operands_of(operation: Any) -> Iterator[Any]:
    """With those of the operations inside it."""
    yield from operation.operands
    for region in operation.regions:
        for block in region:
            for inner in block:
                yield from operands_of(inner)
