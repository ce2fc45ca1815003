"""Bank conflicts: the tensor and shared memory coloured by bank, and how one phase of one access is served."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from workbench.layouts import Access, BankConflicts
from workbench.layouts.banks import BANKS, WORD_BITS
from workbench.layouts.wording import count
from workbench.views import palettes
from workbench.views.arrangement import Arrangement, Size, arrange, matrix
from workbench.views.base import State, View
from workbench.views.drawing import INK, Drawing, padded, paragraph, side_by_side, stacked
from workbench.views.grid import BLANK, CELL_BORDER, Border, Colouring, Digit, Grid, Labelling, coordinate_digits
from workbench.views.grid_drawing import FINEST_CELL, Marks, grid_drawing
from workbench.views.layout_panel import GAP, MARGIN, PAIR_ROOM, heights
from workbench.views.packing import Integers, packed

ROOM = Size(PAIR_ROOM.width, 288)

MOST_PHASES = 1024
"""How many are offered. They are all worked out at once, so that choosing one never waits for Python."""

BANK = Digit(1, BANKS)
BY_COLUMN = Colouring(BANK._replace(of_index=True), palettes.shaded_hues(len(palettes.HUES), 4))
"""A hue for each 128 bits, which is the widest access, and a shade for each bank in them."""


class Phase(NamedTuple):
    """The lanes of an access that are served together."""

    elements: Integers
    words: Integers
    served: Integers
    """By [wavefront, bank]: the first lane that is served, or BLANK."""
    wavefronts: int


class BankView(View):
    script = "bank_view.js"

    def __init__(self, conflicts: BankConflicts) -> None:
        self.conflicts = conflicts

    def state(self) -> State:
        phases = self._phases
        return {
            "words": self.conflicts.explain().splitlines(),
            "shape": self.conflicts.shared.shape,
            "menus": self._menus(),
            "first": self._worst,
            "verdicts": [_verdict(phase) for phase in phases],
            "elements": packed(np.stack([phase.elements for phase in phases])),
            "touched": packed(np.stack([phase.words for phase in phases])),
            "served": packed(np.stack([phase.served for phase in phases])),
            "logical": self._logical_grid().state(),
            "physical": self._physical_grid().state(),
            "wavefronts": self._wavefronts_grid(phases[0]).state(),
            "heights": heights(ROOM) | {"lowest": 0, "tallest": 0},
            "wavefronts_heights": {"lowest": 0, "usual": self._wavefronts_room.height, "tallest": 0},
        }

    def picture(self) -> Drawing:
        """The phase with the worst conflict."""
        phase, menus = self._phases[self._worst], self._menus()
        chosen = np.unravel_index(self._worst, [len(options) for _, options in menus])
        name = ", ".join(f"{label} {options[index]}" for (label, options), index in zip(menus, chosen, strict=True))

        verdict, *others = self.conflicts.explain().splitlines()
        words = [paragraph(f"{name}: {_verdict(phase)}", PAIR_ROOM.width, 14, bold=True)]
        words += [paragraph(line, PAIR_ROOM.width, 14) for line in others]

        logical = grid_drawing(self._logical_grid(), "bank", ROOM, marks=Marks(lit=phase.elements))
        physical = grid_drawing(self._physical_grid(), "bank", ROOM, marks=Marks(lit=phase.words))
        wavefronts = grid_drawing(self._wavefronts_grid(phase), "bank", self._wavefronts_room)
        rows = [side_by_side(logical, physical, gap=GAP), side_by_side(stacked(*words, gap=6), wavefronts, gap=GAP)]
        return padded(stacked(paragraph(verdict, 2 * PAIR_ROOM.width, 16, bold=True), *rows, gap=10), MARGIN)

    @property
    def _offered(self) -> tuple[int, int, int]:
        """How many warps, instructions and phases there are to choose from."""
        _, warps, lanes, _ = self.conflicts.registers.sizes
        phases = lanes // self.conflicts.lanes_per_phase
        return warps, min(self.conflicts.accesses, max(1, MOST_PHASES // (warps * phases))), phases

    def _menus(self) -> list[tuple[str, list[str]]]:
        warps, instructions, phases = self._offered
        lanes = self.conflicts.lanes_per_phase
        return [
            ("warp", [str(warp) for warp in range(warps)]),
            ("instruction", [str(number) for number in range(instructions)]),
            ("lanes", [f"{phase * lanes}–{(phase + 1) * lanes - 1}" for phase in range(phases)]),
        ]

    @cached_property
    def _phases(self) -> list[Phase]:
        """In the order of the menus' choices."""
        warps, instructions, phases = self._offered
        accesses = [self.conflicts.access(number, warp) for warp, number in np.ndindex(warps, instructions)]
        return [self._phase(access, phase) for access in accesses for phase in range(phases)]

    @property
    def _worst(self) -> int:
        return int(np.argmax([phase.wavefronts for phase in self._phases]))

    def _phase(self, access: Access, number: int) -> Phase:
        lanes = np.flatnonzero(access.phases == number)
        turns = access.wavefronts[lanes] - access.wavefronts[lanes].min()
        words_each = max(1, self.conflicts.vector * self.conflicts.bits // WORD_BITS)
        words = np.add.outer(self._word_at(access.offsets[lanes, 0]), np.arange(words_each))

        served = np.full((self.conflicts.ways, BANKS), lanes[-1] + 1)
        np.minimum.at(served, (turns[:, np.newaxis], words % BANKS), lanes[:, np.newaxis])
        served[served > lanes[-1]] = BLANK
        return Phase(access.elements[lanes], words, served, int(turns.max()) + 1)

    def _word_at(self, offsets: Integers) -> Integers:
        return offsets.astype(np.int64) * self.conflicts.bits // WORD_BITS

    def _logical_grid(self) -> Grid:
        """Each element holds the word that it begins in."""
        shared = self.conflicts.shared
        words = self._word_at(shared.first_positions.reshape(-1, 1) % shared.sizes[-1])
        colourings = {"bank": BY_COLUMN._replace(digit=BANK)}
        labellings = [Labelling("{}", (BANK,), 9)]
        rows = arrange(shared.shape, ROOM)
        opening = _opening(self._phases[self._worst].elements, rows)
        return Grid("Tensor, by bank", rows, words, colourings, labellings=labellings, opening=opening, rows_apart=True)

    def _physical_grid(self) -> Grid:
        """Each word of the first block's memory holds the elements that lie in it."""
        shared, bits = self.conflicts.shared, self.conflicts.bits
        elements = shared.table.reshape(-1, shared.sizes[-1])[0].repeat(max(1, bits // WORD_BITS))
        each = max(1, WORD_BITS // bits)
        words = np.pad(elements, (0, -len(elements) % each), constant_values=BLANK).reshape(-1, each)

        rows = Arrangement(math.ceil(len(words) / BANKS), BANKS, len(words), "128-byte row ↓  bank →")
        coordinates = coordinate_digits(shared.shape)
        labellings = [Labelling(",".join(["{}"] * len(coordinates)), coordinates, 9)]
        opening = _opening(self._phases[self._worst].words, rows)
        return Grid("Shared memory", rows, words, {"bank": BY_COLUMN}, labellings=labellings, opening=opening)

    def _wavefronts_grid(self, phase: Phase) -> Grid:
        lane = Digit(1)
        return Grid(
            "Lane served",
            matrix(self.conflicts.ways, BANKS, "wavefront ↓  bank →"),
            phase.served.reshape(-1, 1),
            {"bank": BY_COLUMN},
            [CELL_BORDER, Border(lane, INK, 1, 4)],
            [Labelling("{}", (Digit(1, self.conflicts.registers.sizes[2]),), 9)],
        )

    @property
    def _wavefronts_room(self) -> Size:
        ways = self.conflicts.ways
        return Size(PAIR_ROOM.width, ways * (20 if ways <= 8 else 12))

    def __repr__(self) -> str:
        return repr(self.conflicts)


def _opening(cells: Integers, rows: Arrangement) -> Size:
    """Rows as high as they can be with all these cells still in view."""
    spanned = int(cells.max()) // rows.columns + 1
    return Size(FINEST_CELL, max(FINEST_CELL, ROOM.height / (16 * math.ceil(spanned / 16))))


def _verdict(phase: Phase) -> str:
    conflict = f"{phase.wavefronts}-way conflict" if phase.wavefronts > 1 else "no conflict"
    return f"{conflict}, served in {count(phase.wavefronts, 'wavefront')}"
