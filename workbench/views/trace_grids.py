"""One access as two grids: the part of the array that it reaches, and the sectors of each warp instruction.

A cell's number says which element of the access it shows, and in which colour: a thread's, or that of a `Kind`.
"""

import math
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.runtime.arrays import Array
from workbench.runtime.trace_accesses import NOWHERE, Access
from workbench.runtime.trace_launch import SECTOR
from workbench.runtime.trace_mistakes import Mistake
from workbench.runtime.trace_sites import IDLE, LANES
from workbench.views import palettes
from workbench.views.arrangement import Arrangement, Size, matrix
from workbench.views.drawing import INK
from workbench.views.grid import BLANK, CELL_BORDER, Border, Colouring, Digit, Grid, Labelling
from workbench.views.packing import Integers

MOST_ELEMENTS = 1 << 15
MOST_CELLS = 1 << 17
SMALL_ARRAY = 2048
"""One with no more elements than this is drawn whole."""
WIDEST_WINDOW = 512
MOST_INSTRUCTIONS = 512
MOST_THREADS = 1024


class Kind(IntEnum):
    """The colours that come after those of the threads."""

    UNTOUCHED = MOST_THREADS
    MASKED = MOST_THREADS + 1
    STRAY = MOST_THREADS + 2
    RACE = MOST_THREADS + 3
    UNWRITTEN = MOST_THREADS + 4
    WASTED = MOST_THREADS + 5
    NO_THREAD = MOST_THREADS + 6


class Look(NamedTuple):
    colour: tuple[int, int, int]
    mark: str
    meaning: str


LOOKS = {
    Kind.UNTOUCHED: Look((232, 232, 232), "", "not touched"),
    Kind.MASKED: Look((168, 168, 168), "×", "masked"),
    Kind.STRAY: Look((255, 60, 70), "!", "out of bounds"),
    Kind.RACE: Look((255, 70, 200), "!", "race"),
    Kind.UNWRITTEN: Look((255, 190, 190), "?", "never written"),
    Kind.WASTED: Look((255, 255, 255), "", "in a 32-byte sector, but not asked for"),
    Kind.NO_THREAD: Look((190, 180, 230), "", "moved, by no known thread"),
}
FAINT_BORDER = CELL_BORDER._replace(colour="#d0d0d0", smallest=6)
COLOURS = 2048
COLOUR, SIDE, ELEMENT = Digit(1, COLOURS), Digit(COLOURS, 2), Digit(2 * COLOURS, 2 * MOST_ELEMENTS)
"""`SIDE` differs between neighbouring sectors. `ELEMENT` is one more than the element's index, or 0 for none."""

PALETTE = np.concatenate(
    [
        palettes.shaded_hues(MOST_THREADS // LANES, LANES),
        np.array([look.colour for look in LOOKS.values()], np.uint8),
    ]
)
DEEP_PALETTE = PALETTE.copy()
"""For the sectors, where a pale lane in a narrow cell would pass for one that is not asked for."""
DEEP_PALETTE[:MOST_THREADS] = palettes.tinted(np.arange(MOST_THREADS // LANES)[:, None], np.linspace(0.7, 1, LANES))


class Window(NamedTuple):
    """The rows and columns of an array that are drawn. An element's offset is `row * pitch + column`."""

    rows: Integers
    columns: range
    pitch: int
    is_wrapped: bool

    @property
    def offsets(self) -> Integers:
        return np.ravel(np.add.outer(self.rows * self.pitch, np.array(self.columns)))


class AccessGrids:
    def __init__(self, access: Access, array: Array, mistakes: list[Mistake]) -> None:
        self.access = access
        self._size = size = access.record.size
        self._span = range(array.span.start // size, array.span.stop // size)
        strides = sorted(abs(stride) // size for stride, n in zip(array.strides, array.shape, strict=True) if n > 1)
        self._pitch = strides[1] if len(strides) > 1 else 0
        self.offsets = access.offsets.ravel()[:MOST_ELEMENTS]
        self._mask = access.mask.ravel()[:MOST_ELEMENTS]

        def at_fault(kind: str) -> Integers:
            own = [each.offsets for each in mistakes if (each.kind, each.array) == (kind, array.name)]
            return np.concatenate([np.empty(0, np.int64), *(each * array.itemsize // size for each in own)])

        self._raced, self._unwritten = at_fault("race"), at_fault("unwritten")

    @cached_property
    def movers(self) -> Integers:
        """For each element, the first thread that moves it and with which of its instructions. -1 if unknown."""
        movers = np.full((self.access.mask.size + 1, 2), -1)  # the spare row takes the idle
        if self.access.compiled:
            elements = self.access.compiled.elements
            warp, instruction, lane, _ = np.indices(elements.shape).reshape(4, -1)[:, ::-1]
            movers[elements.ravel()[::-1]] = np.stack([warp * LANES + lane, instruction], axis=1)
        return movers[: len(self.offsets)]

    @cached_property
    def values(self) -> tuple[str, ...]:
        """As labels. An element that never reaches memory has its mark instead."""
        values = self.access.values.ravel()[:MOST_ELEMENTS]
        numbers = (values if values.dtype.kind in "biu" else values.astype(np.float64)).tolist()
        marks = {kind.value: LOOKS[kind].mark for kind in (Kind.MASKED, Kind.STRAY, Kind.UNWRITTEN)}
        return tuple(marks.get(c) or _label(number) for c, number in zip(self._colours.tolist(), numbers, strict=True))

    @cached_property
    def array(self) -> Grid:
        window = self._window()
        offsets = window.offsets
        numbers = np.where((offsets >= self._span.start) & (offsets < self._span.stop), Kind.UNTOUCHED, BLANK)
        numbers[np.isin(offsets, self._unwritten)] = Kind.UNWRITTEN

        # Where several elements share a cell the last one set shows: one that is not masked, and of those the first.
        elements = np.lexsort((-np.arange(len(self.offsets)), self._mask))
        cells = np.searchsorted(offsets, self.offsets[elements]).clip(max=len(offsets) - 1)
        is_drawn = offsets[cells] == self.offsets[elements]
        numbers[cells[is_drawn]] = ((elements + 1) * ELEMENT.step + self._colours[elements])[is_drawn]

        is_whole = is_drawn[self._mask[elements]].all() and self.access.mask.size <= MOST_ELEMENTS
        name = self.access.array if is_whole else f"{self.access.array} (too large to draw in full)"
        borders = [FAINT_BORDER, Border(COLOUR, "#4d4d4d", 1, 9)]
        colourings, rows = {"thread": Colouring(COLOUR, PALETTE)}, _arrangement(window)
        return Grid(name, rows, numbers[:, np.newaxis], colourings, borders, self._labellings(), 2, Size(2, 1.5))

    @cached_property
    def sectors(self) -> Grid | None:
        """A row for each warp instruction, with the sectors that it touches side by side."""
        addresses, compiled = self.access.addresses, self.access.compiled
        if addresses is None or compiled is None or not self.access.sectors:
            return None

        warps = min(compiled.warps, MOST_THREADS // LANES)
        instructions = min(addresses.shape[1], MOST_INSTRUCTIONS // warps)
        each = SECTOR // self._size
        assert self.access.instruction_sectors is not None
        columns = max(4, int(self.access.instruction_sectors.max())) * each
        numbers = np.full((warps, instructions, columns), BLANK)
        for warp, instruction in np.ndindex(warps, instructions):
            row = self._sector_row(warp, addresses[warp, instruction], compiled.elements[warp, instruction])
            numbers[warp, instruction, : len(row)] = row

        rows = matrix(warps * instructions, columns, "warp ↓  element of the sectors touched →")
        rows = replace(rows, row_numbers=tuple(np.arange(warps).repeat(instructions).tolist()))
        if instructions > 1:
            rows = replace(rows, directions=rows.directions.replace("↓", f"↓ ({instructions} instructions each)"))
        is_whole = (warps, instructions) == addresses.shape[:2]
        name = "Sectors, a row for each warp instruction" + ("" if is_whole else " (the first of them)")
        between_rows = Border(Digit(columns, of_index=True), INK, 1, 3)
        borders = [FAINT_BORDER, Border(SIDE, INK, 1, 2), Border(SIDE, INK, 2, 12), between_rows]
        colourings, labellings = {"thread": Colouring(COLOUR, DEEP_PALETTE)}, self._labellings()[:2]
        return Grid(name, rows, numbers.reshape(-1, 1), colourings, borders, labellings, 1, Size(2, 4), True)

    @property
    def kinds(self) -> list[Kind]:
        """Those that the grids show, for the legend."""
        grids = [grid for grid in (self.array, self.sectors) if grid]
        return [kind for kind in Kind if any((COLOUR.of(grid.numbers) == kind).any() for grid in grids)]

    @cached_property
    def _colours(self) -> Integers:
        threads = self.movers[:, 0]
        colours = np.where(threads < 0, Kind.NO_THREAD, threads % MOST_THREADS)
        colours[np.isin(self.offsets, self._raced)] = Kind.RACE
        colours[~self._mask] = np.where(
            np.isin(self.offsets[~self._mask], self._unwritten), Kind.UNWRITTEN, Kind.MASKED
        )
        if fault := self.access.record.fault:
            colours[fault.strays.ravel()[:MOST_ELEMENTS]] = Kind.STRAY
        return colours

    def _sector_row(self, warp: int, addresses: Integers, elements: Integers) -> Integers:
        lanes, places = (each[::-1] for each in np.nonzero((addresses != NOWHERE) & (elements != IDLE)))
        addresses, elements = addresses[lanes, places], elements[lanes, places]
        sectors, sector_of = np.unique(addresses // SECTOR, return_inverse=True)

        row = np.full((len(sectors), SECTOR // self._size), Kind.WASTED)
        named = np.where(elements < MOST_ELEMENTS, elements + 1, 0)
        row[sector_of, addresses % SECTOR // self._size] = named * ELEMENT.step + warp * LANES + lanes
        return np.ravel(row + np.arange(len(sectors))[:, np.newaxis] % 2 * SIDE.step)

    def _labellings(self) -> list[Labelling]:
        """A thread's number, then with a T, then the value."""
        used = min(MOST_THREADS, LANES * self.access.compiled.warps) if self.access.compiled else 0
        marks = [*[""] * (MOST_THREADS - used), *(look.mark for look in LOOKS.values())]
        threads = [
            Labelling("{}", (COLOUR,), size, (*(f"{prefix}{thread}" for thread in range(used)), *marks))
            for prefix, size in [("", 9), ("T", 10)]
        ]
        return [*threads, Labelling("{}", (ELEMENT,), 10, ("", *self.values))]

    def _window(self) -> Window:
        """Rows of the array if the access spans several, and else its memory as one long row that is wrapped."""
        reached = self.offsets[self._mask] if self._mask.any() else self.offsets[:1]
        is_near = (self.offsets > reached.min() - MOST_ELEMENTS) & (self.offsets < reached.max() + MOST_ELEMENTS)
        wanted = [self.offsets[is_near], self._unwritten[:1]]
        if 0 < len(self._span) <= SMALL_ARRAY:
            wanted.append(np.array([self._span[0], self._span[-1]]))
        offsets = np.concatenate(wanted)

        if self._pitch and (np.ptp(reached // self._pitch) > 0 or self._pitch <= 128) and not self._is_a_run(reached):
            columns = (offsets if self._pitch <= WIDEST_WINDOW else reached) % self._pitch
            first, stop = int(columns.min()) // 32 * 32, min(self._pitch, int(columns.max()) // 32 * 32 + 32)
            window = range(self._pitch) if self._pitch <= 256 else range(first, stop)
            if len(window) <= WIDEST_WINDOW:
                return Window(_rows(offsets // self._pitch, len(window)), window, self._pitch, False)

        extent = max(int(np.ptp(offsets)) + 1 if np.ptp(offsets) < MOST_CELLS else 0, len(offsets))
        pitch = int(np.clip(2 ** round(math.log2(2 * math.sqrt(extent))), 32, 256))
        return Window(_rows(offsets // pitch, pitch), range(pitch), pitch, True)

    def _is_a_run(self, reached: Integers) -> bool:
        """Whether the kernel takes long rows for one flat vector."""
        return self._pitch > 128 and self.access.mask.ndim == 1 and bool(np.ptp(reached) < len(reached))


def _label(number: float) -> str:
    """With an equals sign, since a bare number in a cell is always a thread's."""
    if isinstance(number, int) or (number.is_integer() and abs(number) < 1e7):
        return f"={int(number)}"
    return f"={number:.3g}"


def _rows(wanted: Integers, columns: int) -> Integers:
    """All from the first that is wanted to the last. If most of those would be empty, only the wanted ones."""
    rows = np.unique(wanted)
    spanned = int(rows[-1] - rows[0]) + 1
    if spanned * columns <= min(MOST_CELLS, max(2 * SMALL_ARRAY, 2 * len(rows) * columns)):
        return np.arange(rows[0], rows[-1] + 1)
    return rows[: MOST_CELLS // columns]


def _arrangement(window: Window) -> Arrangement:
    directions = f"memory →  in rows of {window.pitch}"
    if not window.is_wrapped:
        directions = f"row of {window.pitch} ↓  memory →"
    if np.ptp(window.rows) >= len(window.rows):
        directions += ", without the rows that are not touched"
    numbers = tuple((window.rows * (window.pitch if window.is_wrapped else 1)).tolist())
    rows = matrix(len(window.rows), len(window.columns), directions)
    return replace(rows, row_numbers=numbers, first_column=window.columns.start)
