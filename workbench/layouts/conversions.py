"""What the elements of a tensor must cross to get from one layout of registers to another."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.layouts.model import Layout, layouts_of_one_tensor, require_registers
from workbench.layouts.wording import by, count

CROSSINGS = ("nothing", "register", "lane", "warp", "block")
"""From cheapest to dearest. The arrays of a `Conversion` hold indices into this."""

_NOTHING, _REGISTER, _LANE, _WARP, _BLOCK = range(len(CROSSINGS))
_COSTS = {
    "nothing": "They are the same layout, so the conversion is free.",
    "register": "Every thread already holds what it needs and only renames its registers, which is next to free.",
    "lane": "Elements change lanes but never leave their warp, so shuffles can move them, with no barrier. "
    "A compiler may still choose shared memory.",
    "warp": "Elements change warps, so they go through shared memory: a store, a barrier and a load.",
    "block": "Elements change blocks, so they go through distributed shared memory, with a barrier for the cluster.",
}
_SELECTION = (
    "Every thread already holds what it needs, but which registers it keeps depends on the thread. "
    "Triton does not count that as trivial, and may use shuffles or shared memory all the same."
)
_FATES = ("stay in place", "change register", "change lane", "change warp", "change block")


@dataclass(frozen=True, repr=False)
class Conversion(Displayable):
    """The least that must move to turn `source` into `target`. Make one with `conversion()`."""

    view_name = "conversion_view:ConversionView"

    source: Layout
    target: Layout

    @cached_property
    def by_position(self) -> NDArray[np.uint8]:
        """Shaped like `target.table`: what each position's element crosses, coming from its nearest owner."""
        source, target = self.source, self.target
        needed = target.table.reshape(-1, target.sizes[-1])
        threads = np.arange(len(needed), dtype=np.int32)

        first_holders = source.first_positions.ravel() // source.sizes[-1]
        crossed: NDArray[np.uint8] = self.by_thread_difference()[first_holders[needed] ^ threads[:, np.newaxis]]
        crossed = crossed.reshape(target.sizes)

        common = min(source.sizes[-1], target.sizes[-1])
        crossed[..., :common][source.table[..., :common] == target.table[..., :common]] = _NOTHING
        return crossed

    def by_thread_difference(self) -> NDArray[np.uint8]:
        """What an element crosses to reach a thread, by the XOR of that thread's number and its first holder's.

        Copies follow one pattern for all elements: if threads 0 and c hold element 0, then whatever thread t
        holds, thread t XOR c holds too. So the holders of element 0 tell which differences are already covered.
        """
        holds = (self.source.table == 0).any(axis=-1)
        crossed = np.full(holds.shape, _BLOCK, np.uint8)
        crossed[holds.any(axis=(1, 2))] = _WARP
        crossed[holds.any(axis=2)] = _LANE
        crossed[holds] = _REGISTER
        return crossed.ravel()

    @cached_property
    def by_element(self) -> NDArray[np.uint8]:
        """Shaped like the tensor: the most that each element crosses on the way to any of its new owners."""
        crossed = np.zeros(self.target.shape, np.uint8)
        np.maximum.at(crossed.ravel(), self.target.table.ravel(), self.by_position.ravel())
        return crossed

    @property
    def counts(self) -> dict[str, int]:
        """How many elements cross each of `CROSSINGS` and nothing dearer."""
        return {name: int(np.count_nonzero(self.by_element == level)) for level, name in enumerate(CROSSINGS)}

    @property
    def crosses(self) -> str:
        """The dearest boundary that any element crosses: "nothing", "register", "lane", "warp" or "block"."""
        at_least = _NOTHING if self.source.sizes == self.target.sizes else _REGISTER
        return CROSSINGS[max(at_least, int(self.by_position.max()))]

    @property
    def is_renaming(self) -> bool:
        """Whether every thread just renames its registers in the same way: what Triton calls a trivial conversion."""
        held, needed = self.source.table, self.target.table
        register_of = {element: register for register, element in enumerate(held[0, 0, 0].tolist())}
        registers = [register_of.get(element, 0) for element in needed[0, 0, 0].tolist()]
        return np.array_equal(held[..., registers], needed)

    @property
    def summary(self) -> str:
        return f"{self.source.kind} to {self.target.kind}, {by(self.source.shape)}: crosses {self.crosses}"

    def explain(self) -> str:
        fates = [f"{number} {fate}" for number, fate in zip(self.counts.values(), _FATES, strict=True) if number]
        tally = f"Of {count(self.by_element.size, 'element')}, {'; '.join(fates)}."
        cost = _SELECTION if self.crosses == "register" and not self.is_renaming else _COSTS[self.crosses]
        return "\n".join([f"{self.summary}.", cost, tally])

    def __repr__(self) -> str:
        return f"<Conversion {self.summary}; tables {self.source.checksum} and {self.target.checksum}>"


def conversion(source: Any, target: Any, shape: Sequence[int] | str | None = None) -> Conversion:
    """Compare two layouts of one tensor, each given as anything that `layout()` takes."""
    source, target = layouts_of_one_tensor(source, target, shape)
    require_registers(source, "A conversion")
    require_registers(target, "A conversion")

    for axis, before, after in zip(source.axes[:-1], source.sizes, target.sizes, strict=False):
        if before != after:
            raise WorkbenchError(
                f"A conversion keeps the same threads, but the source has {count(before, axis)} "
                f"and the target has {after}."
            )
    return Conversion(source, target)
