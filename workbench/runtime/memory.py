"""The memory behind a launch's arrays, as blocks that can be copied to a worker or a GPU and back.

Arrays that overlap share a block, and each keeps its alignment, so views and aliases behave in the copy as they
would in place.
"""

import ctypes
import mmap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.errors import RunError, WorkbenchError
from workbench.runtime import cuda
from workbench.runtime.arrays import Array
from workbench.runtime.launches import Launch

ALIGNMENT = 16
PAGE = 256

Bytes = NDArray[np.uint8]


class Pages(NamedTuple):
    """Some of a block's content, for a worker that needs no more. The rest reads as zeros there."""

    numbers: NDArray[np.int64]
    content: Bytes
    """By [page, byte]."""
    tail: Bytes
    """What follows the block's last whole page. It is always sent."""

    @classmethod
    def of(cls, content: Bytes, numbers: NDArray[np.int64]) -> "Pages":
        whole = len(content) // PAGE
        numbers = numbers[numbers < whole]
        return cls(numbers, content[: whole * PAGE].reshape(whole, PAGE)[numbers], content[whole * PAGE :])


@dataclass(frozen=True)
class Block:
    """A run of addresses that holds one or more arrays."""

    start: int
    stop: int
    on_gpu: bool
    arrays: tuple[Array, ...]

    @property
    def size(self) -> int:
        return self.stop - self.start

    def read(self) -> Bytes:
        content = np.empty(self.size, np.uint8)
        self._copy(content.ctypes.data, self.start, self.size)
        return content

    def in_place(self) -> Bytes:
        """The memory itself, if it is the host's. It is valid while the block's arrays are alive."""
        if self.on_gpu:
            return self.read()
        return np.asarray((ctypes.c_uint8 * self.size).from_address(self.start), np.uint8)

    def check_writes(self, before: Bytes, after: Bytes) -> None:
        """Refuse a change to a read-only array, unless it came through a writable view of the same memory."""
        if not any(array.writable for array in self.arrays) and not np.array_equal(before, after):
            raise RunError(f"The kernel {read_only_complaint(self.arrays[0])}")

    def write(self, content: Bytes) -> None:
        self._copy(self.start, content.ctypes.data, self.size)

    def _copy(self, destination: int, source: int, size: int) -> None:
        if size:
            (cuda.copy if self.on_gpu else ctypes.memmove)(destination, source, size)


def blocks_of(arrays: list[Array]) -> list[Block]:
    blocks: list[Block] = []
    for array in sorted(arrays, key=lambda array: (array.on_gpu, array.address + array.span.start)):
        start, stop = array.address + array.span.start, array.address + array.span.stop
        if blocks and blocks[-1].on_gpu == array.on_gpu and start < blocks[-1].stop:
            last = blocks[-1]
            blocks[-1] = replace(last, stop=max(last.stop, stop), arrays=(*last.arrays, array))
        else:
            blocks.append(Block(start, stop, array.on_gpu, (array,)))
    return blocks


def moved(array: Array, blocks: list[Block], starts: list[int]) -> Array:
    """The array where it lies once each block has been copied to its new start."""
    for block, start in zip(blocks, starts, strict=True):
        if array in block.arrays:
            return replace(array, address=start + array.address - block.start)
    return array


def in_copies(launch: Launch, contents: Sequence[Bytes | Pages]) -> tuple[Launch, list[Bytes], list[int]]:
    """The launch on this process's own copy of each block, those copies, and the block that each array is in."""
    blocks = blocks_of(launch.arrays)
    copies = [_aligned_copy(content, block) for content, block in zip(contents, blocks, strict=True)]
    starts = [copy.ctypes.data for copy in copies]
    moved_launch = launch.with_arrays(lambda array: replace(moved(array, blocks, starts), on_gpu=False))
    return moved_launch, copies, [block_index(array, blocks) for array in launch.arrays]


def block_index(array: Array, blocks: list[Block]) -> int:
    return next(index for index, block in enumerate(blocks) if array in block.arrays)


def untouched_bytes(size: int) -> Bytes:
    """Zeros that take memory only where they are used. NumPy's own would take it two megabytes at a time."""
    return np.frombuffer(mmap.mmap(-1, size + 1, access=mmap.ACCESS_COPY), np.uint8, size)


def _aligned_copy(content: Bytes | Pages, block: Block) -> Bytes:
    shift = block.start % ALIGNMENT
    copy = untouched_bytes(shift + block.size)[shift:]
    if isinstance(content, Pages):
        end = block.size - len(content.tail)
        copy[:end].reshape(-1, PAGE)[content.numbers] = content.content
        copy[end:] = content.tail
    else:
        copy[:] = content
    return copy


def require_memory(arrays: list[Array]) -> None:
    for array in arrays:
        if array.owner is None:
            raise WorkbenchError(f"{array.name} is only a shape and a type. Running a kernel needs a real array.")


def read_only_complaint(array: Array) -> str:
    return f"stores to {array.name}, which is a JAX or read-only array. Pass a NumPy, torch or CuPy array to write to."
