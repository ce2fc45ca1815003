"""A reduction step by step: which elements have been combined, and which threads hold each partial result."""

import math
from typing import NamedTuple

import numpy as np

from workbench.layouts import Reduction, Step
from workbench.layouts.linear import Ints, log2
from workbench.views.arrangement import Size, arrange
from workbench.views.base import State, View
from workbench.views.drawing import Drawing, padded, paragraph, side_by_side, stacked
from workbench.views.grid import CELL_BORDER, MOST_STRIPES, Grid, Labelling
from workbench.views.grid_drawing import Marks, Part
from workbench.views.layout_grids import (
    Position,
    owner_borders,
    owner_colourings,
    sharers,
    thread_labellings,
    threads_grid,
)
from workbench.views.layout_panel import GAP, MARGIN, THREADS_WIDTH, heights, threads_height
from workbench.views.packing import Integers, packed

ROOM = Size(726, 360)
WIDTH = ROOM.width + GAP + THREADS_WIDTH

MOST_LINES = 32
"""Along each other dimension. Every line is reduced alike, and fewer leave room for labels."""

START = "Before the first step, each element is a partial result of its own."


class Stage(NamedTuple):
    """The state of things after a step."""

    name: str
    words: str
    groups: Integers
    """For each coordinate along the axis, the partial result that it is in."""
    team: Integers
    """The threads that hold the same partial results as thread 0, in rising order. XOR them with t for thread t's."""

    def leaders(self, threads: Integers) -> Integers:
        """The lowest thread of each one's team. The members at places 1, 2, 4, ... are a basis of the team."""
        for bit in reversed(range(log2(len(self.team)))):
            threads = np.minimum(threads, threads ^ self.team[1 << bit])
        return threads


class ReductionView(View):
    script = "reduction_view.js"

    def __init__(self, reduction: Reduction) -> None:
        self.reduction = reduction

    def state(self) -> State:
        layout, axis = self.reduction.layout, self.reduction.axis
        shape = self._shown_shape(MOST_LINES)
        room = Size(THREADS_WIDTH, threads_height(layout, ROOM.height))
        return {
            "summary": self.reduction.summary,
            "totals": self._totals(),
            "shape": shape,
            "line": {"step": math.prod(shape[axis + 1 :]), "length": shape[axis]},
            "sizes": layout.sizes,
            "stages": [self._stage_state(stage, shape) for stage in self._stages()],
            "heights": heights(ROOM) | {"lowest": 0},
            "threads": threads_grid(layout, room).state(),
            "threads_heights": {"lowest": 0, "usual": room.height, "tallest": 0},
        }

    def picture(self) -> Drawing:
        """The first line after every step, with the partial result of its first element marked."""
        layout, line = self.reduction.layout, self._shown_shape(1)
        room = Size(ROOM.width, 26 if math.prod(line) <= 64 else 104)
        threads_room = Size(THREADS_WIDTH, threads_height(layout, ROOM.height) * 2 / 3)
        threads = Part(threads_grid(layout, threads_room), threads_room)

        parts = [paragraph(self.reduction.summary, WIDTH, 16, bold=True)]
        start, *steps = self._stages()
        stages = steps or [start]
        for stage in stages:
            tensor = Part(self._tensor_grid(stage, line, room), room)
            parts += [Drawing(0, 8), paragraph(stage.words, WIDTH, 14), Drawing(0, 3)]
            if stage is stages[0]:
                parts.append(side_by_side(tensor.heading(), threads.heading(), gap=GAP))

            combined = Marks(ringed=np.flatnonzero(stage.groups == stage.groups[0]))
            bodies = [tensor.body("warp", combined), threads.body("warp", Marks(lit=stage.team))]
            parts.append(side_by_side(*bodies, gap=GAP))
        return padded(stacked(*parts, Drawing(0, 8), paragraph(self._totals(), WIDTH, 14)), MARGIN)

    def _totals(self) -> str:
        return " ".join(self.reduction.explain().splitlines()[1 + len(self.reduction.steps) :])

    def _stages(self) -> list[Stage]:
        layout = self.reduction.layout
        team = np.flatnonzero((layout.table == 0).any(axis=-1)).astype(np.int32)

        stages = [Stage("start", START, np.arange(layout.shape[self.reduction.axis]), team)]
        for number, step in enumerate(self.reduction.steps, start=1):
            team = np.unique(np.bitwise_xor.outer(team, self._partner_threads(step)))
            stages.append(Stage(f"{number}. {_step_name(step)}", f"{number}. {step.words}", step.groups, team))
        return stages

    def _partner_threads(self, step: Step) -> Integers:
        """The threads that thread 0 combines with in this step."""
        _, warps, lanes, _ = self.reduction.layout.sizes
        threads_apart = {"register": 0, "lane": 1, "warp": lanes, "block": warps * lanes}[step.level]
        return np.array(step.partners, np.int32) * threads_apart

    def _shown_shape(self, lines: int) -> Ints:
        shape, axis = self.reduction.layout.shape, self.reduction.axis
        return tuple(size if dim == axis else min(size, lines) for dim, size in enumerate(shape))

    def _stage_state(self, stage: Stage, shape: Ints) -> State:
        return {
            "name": stage.name,
            "words": stage.words,
            "groups": packed(stage.groups),
            "team": stage.team.tolist(),
            "grid": self._tensor_grid(stage, shape, ROOM).state(),
        }

    def _tensor_grid(self, stage: Stage, shape: Ints, room: Size) -> Grid:
        """The corner of the tensor with this shape. Each cell holds a thread from each warp of its team."""
        layout = self.reduction.layout
        position = Position.of(layout)
        registers = position.register.radix

        _, members = np.unique(stage.team // position.lane.radix, return_index=True)
        leaders = stage.leaders(layout.first_positions[tuple(map(slice, shape))].ravel() // registers)
        numbers = np.bitwise_xor.outer(leaders, stage.team[members[:MOST_STRIPES]]) * registers
        names = sharers(numbers[:, 0], lambda cell: (leaders[cell] ^ stage.team) * registers, position.thread)

        cut = ", ".join(":" if shown == size else f":{shown}" for shown, size in zip(shape, layout.shape, strict=True))
        return Grid(
            "Tensor" if shape == layout.shape else f"Tensor[{cut}]",
            arrange(shape, room, run=layout.vector),
            numbers,
            {"warp": owner_colourings(position)["warp"]},
            [CELL_BORDER, *owner_borders(position)],
            [Labelling("{}", (position.thread,), 9), *thread_labellings(position, names)],
        )

    def __repr__(self) -> str:
        return repr(self.reduction)


def _step_name(step: Step) -> str:
    shuffle = f"lane XOR {step.partners[1]}"
    return {"register": "in a thread", "lane": shuffle, "warp": "across warps", "block": "across blocks"}[step.level]
