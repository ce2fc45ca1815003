"""What Triton's layouts of shared memory and tensor memory have in common: buffers, clusters and unused slots."""

from abc import abstractmethod
from dataclasses import dataclass, field
from math import prod

import numpy as np

from workbench.layouts.attribute import CLUSTER, Attribute, describe_cluster, require_triton_shape
from workbench.layouts.encoding import require_shape_rank
from workbench.layouts.linear import Bases, Ints, Matrix, Table, is_power_of_two, log2, table_from_bases
from workbench.layouts.wording import by, count


@dataclass(frozen=True)
class Memory(Attribute):
    """An encoding of one buffer. A shape with one more dimension, at the front, is that many buffers in a row."""

    cga_layout: Matrix = field(default=(), metadata=CLUSTER, kw_only=True)

    @abstractmethod
    def buffer_bases(self, shape: Ints) -> Bases: ...

    @abstractmethod
    def describe_buffer(self, shape: Ints) -> list[str]: ...

    @property
    def axes(self) -> tuple[str, ...]:
        return ("block", "offset") if self.cga_layout else ("offset",)

    def makes_copies(self, axis: str, bit: int) -> bool:
        """Whether a basis of zeros at this bit repeats elements. Otherwise it leaves slots unused."""
        return axis == "block"

    def split(self, shape: Ints) -> tuple[int, Ints]:
        """The number of buffers and the shape of one."""
        if len(shape) == self.rank + 1:
            return shape[0], shape[1:]
        if len(shape) == self.rank == 1 and not is_power_of_two(shape[0]):
            return shape[0], (1,)  # a row of barriers, one for each stage of a pipeline

        require_shape_rank(shape, self.rank)
        return 1, shape

    def sizes(self, shape: Ints) -> Ints:
        buffers, buffer = self.split(shape)
        require_triton_shape(buffer)

        bases = self.buffer_bases(buffer)
        *outer, inner = (1 << len(bases[axis]) for axis in self.axes)
        return (*outer, inner * buffers)

    def bases(self, shape: Ints) -> Bases | None:
        buffers, buffer = self.split(shape)
        if not is_power_of_two(buffers):
            return None

        bases = self.buffer_bases(buffer)
        if len(shape) > self.rank:
            bases = {axis: [[0, *basis] for basis in rows] for axis, rows in bases.items()}
            bases[self.axes[-1]] += [[1 << bit] + [0] * self.rank for bit in range(log2(buffers))]
        return bases

    def table(self, shape: Ints) -> Table:
        buffers, buffer = self.split(shape)
        bases = self.buffer_bases(buffer)
        single = table_from_bases(bases, buffer)

        starts = np.arange(buffers, dtype=np.int32) * prod(buffer)
        table: Table = (single[..., np.newaxis, :] + starts[:, np.newaxis]).reshape(*single.shape[:-1], -1)

        for number, axis in enumerate(self.axes):
            unused = [bit for bit, basis in enumerate(bases[axis]) if not any(basis)]
            if mask := sum(1 << bit for bit in unused if not self.makes_copies(axis, bit)):
                np.moveaxis(table, number, 0)[np.arange(table.shape[number]) & mask != 0] = -1
        return table

    def describe_cluster(self) -> list[str]:
        return describe_cluster(self.cga_layout, self.rank)

    def describe(self, shape: Ints) -> list[str]:
        buffers, buffer = self.split(shape)
        sentences = self.describe_buffer(buffer) + self.describe_cluster()
        if buffer == shape:
            return sentences
        return [f"This is {count(buffers, 'buffer')} of {by(buffer)}, one after another. In each buffer:", *sentences]
