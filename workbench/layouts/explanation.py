"""What can be said of any layout from its table. Each encoding adds what its own fields mean."""

from math import prod
from typing import TYPE_CHECKING

import numpy as np

from workbench.layouts.linear import Table
from workbench.layouts.wording import by, count, listing, times

if TYPE_CHECKING:
    from workbench.layouts.model import Layout

SHOWN_ELEMENTS = 8


def summarise(layout: "Layout") -> str:
    return _summarise_registers(layout) if layout.in_registers else _summarise_memory(layout)


def explain(layout: "Layout") -> str:
    heading = f"{layout.kind} layout of {by(layout.shape)}: {layout.summary}."
    facts = _register_facts(layout) if layout.in_registers else _memory_facts(layout)
    return "\n".join([heading, *layout.encoding.describe(layout.shape), *facts])


def _repeats(layout: "Layout") -> int:
    """How many times the encoding's tile is laid down to cover the tensor."""
    tile = layout.encoding.tile
    covered = prod(map(min, reversed(tile), reversed(layout.shape)))
    return prod(layout.shape) // covered


def _copies(layout: "Layout") -> int:
    return prod(layout.sizes) // prod(layout.shape)


def _summarise_registers(layout: "Layout") -> str:
    blocks, warps, lanes, registers = layout.sizes
    repeats = _repeats(layout)

    line = f"{count(registers // repeats, 'element')} a thread × {lanes} lanes × {count(warps, 'warp')}"
    if blocks > 1:
        line += f" × {blocks} blocks"
    if repeats > 1:
        line += f", {times(repeats)}"
    if _copies(layout) > 1:
        line += f", each element held {times(_copies(layout))}"
    return line


def _summarise_memory(layout: "Layout") -> str:
    nouns = {"block": "block", "offset": "offset", "row": "row", "col": "column slot"}
    line = " × ".join(count(size, nouns[axis]) for axis, size in zip(layout.axes, layout.sizes, strict=True))

    # XLA stores each element once, and its arrays are too large to build a table for this.
    is_xla = layout.encoding.kind == "xla"
    padding = layout.sizes[0] - prod(layout.shape) if is_xla else np.count_nonzero(layout.table < 0)
    return f"{line}, with {padding} of padding" if padding else line


def _register_facts(layout: "Layout") -> list[str]:
    facts = []
    tile = layout.encoding.tile
    if _repeats(layout) > 1:
        facts.append(
            f"The pattern covers {by(tile)}, so it is laid down {times(_repeats(layout))}, in further registers."
        )
    if any(size < covered for size, covered in zip(reversed(layout.shape), reversed(tile), strict=False)):
        facts.append(f"The pattern covers {by(tile)}, which overhangs the tensor, so the overhang wraps round.")

    runs = f", in runs of {layout.vector}" if layout.vector > 1 else ""
    facts.append(f"Each thread holds {count(layout.sizes[-1], 'element')}{runs}.")
    facts += [f"Thread {lane} holds {_elements(layout, layout.table[0, 0, lane])}." for lane in (0, 1)]

    if _copies(layout) == 1:
        return [*facts, "Every element has exactly one owner."]

    owners = np.array(layout.owners([0] * len(layout.shape)))
    differing = [f"{axis}s" for axis, numbers in zip(layout.axes, owners.T, strict=True) if numbers.any()]
    return [*facts, f"Every element has {_copies(layout)} owners, in different {listing(differing)}."]


def _memory_facts(layout: "Layout") -> list[str]:
    first_line = layout.table.reshape(-1, layout.sizes[-1])[0]
    start = "Row 0" if "row" in layout.axes else "Memory"
    return [f"{start} begins with {_elements(layout, first_line)}."]


def _elements(layout: "Layout", indices: Table) -> str:
    names = [_element(layout, index) for index in indices[:SHOWN_ELEMENTS].tolist()]
    if len(indices) > SHOWN_ELEMENTS:
        names.append(f"{len(indices) - SHOWN_ELEMENTS} more")
    return listing(names)


def _element(layout: "Layout", index: int) -> str:
    if index < 0:
        return "padding"
    return str([int(coordinate) for coordinate in np.unravel_index(index, layout.shape)])
