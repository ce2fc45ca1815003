"""Approximate top-k: the row dealt into bins, each bin's best, the selection, and recall against the number of bins."""

import numpy as np

from workbench.algorithms.bins import SHUFFLES, BinnedTopK
from workbench.algorithms.placement import IN_A_THREAD
from workbench.algorithms.stepping import short
from workbench.views.algorithm_view import AlgorithmView
from workbench.views.drawing import FAINT_INK, INK, PANEL, RULE
from workbench.views.figure import LABEL_INK
from workbench.views.holders import Holders
from workbench.views.scene import ALARM, LEFT, RIGHT, Layer, Scene, blue

START, GRID_WIDTH, TOP, GRID_HEIGHT, CELL = LEFT + 70, 660, 26, 256, 28
CHART_LEFT, CHART_TOP, CHART_HEIGHT = RIGHT - 280, 40, 250
LOSER = "#f3b3b8"


class BinsView(AlgorithmView[BinnedTopK]):
    hint = "Point at a bin's best to find it in the row. True winners are blue, and those that are lost turn red."

    def draw(self) -> Scene:
        run = self.algorithm
        self.bins, self.k, self.holders = run.recall.bins, len(run.crossings), Holders(run.layout)
        depth = -(-len(run.x) // self.bins)
        self.pitch, self.drop = GRID_WIDTH / self.bins, min(CELL, GRID_HEIGHT / depth)
        self.best_top = TOP + depth * self.drop + 26
        scene = Scene(len(run.steps), max(self.best_top + 2 * CELL + 148, 430))

        frame = scene.since(0)
        self._draw_row(frame, depth)
        self._draw_recalls(frame)
        self.holders.legend(frame, scene.height - 14, [IN_A_THREAD, *run.crossings.tolist()])
        for number in range(1, len(run.steps)):
            self._draw_bests(scene.only(number), number)
        self._draw_selection(scene.only(scene.last))
        return scene

    def _cell(self, layer: Layer, element: int, x: float, y: float, height: float, colour: str | None = None) -> None:
        run = self.algorithm
        gap = 1 if min(self.pitch, height) > 6 else 0
        colour = colour or blue(1 if run.ranks[element] < self.k else 0.2)
        label = short(run.x[element]) if self.pitch >= 18 else ""
        layer.box(x, y, self.pitch - gap, height - gap, colour, label, 13 if self.pitch > 38 else 9)

        place = f"number {run.ranks[element] + 1} by size, in bin {element % self.bins}"
        sentence = (
            f"x[{element}] = {short(run.x[element], 6)}, {place}, held by {self.holders.name(element % self.bins)}"
        )
        layer.spot(x, y, self.pitch, height, sentence, str(element))

    def _corner(self, element: int) -> tuple[float, float]:
        return START + element % self.bins * self.pitch, TOP + element // self.bins * self.drop

    def _draw_row(self, layer: Layer, depth: int) -> None:
        """Where cells are too small to read, only the winners are drawn."""
        run = self.algorithm
        layer.heading(START, 12, f"The row, in lines of {self.bins}: each column is a bin, and its best is boxed")
        layer.rect(START, TOP, GRID_WIDTH, depth * self.drop, PANEL, RULE)
        for element in np.flatnonzero((run.ranks < self.k) | (len(run.x) <= 1024)).tolist():
            self._cell(layer, element, *self._corner(element), self.drop)
        for line in range(0, depth, -(-14 // int(self.drop))):
            layer.text(START - 8, TOP + (line + 0.5) * self.drop, str(line * self.bins), 11, FAINT_INK, anchor="end")

        layer.rect(START, self.best_top, GRID_WIDTH, CELL, PANEL, RULE)
        self.holders.across(layer, START, self.best_top + CELL + 2, self.pitch)
        for offset, label in [(CELL / 2, "best"), (CELL + 18, "held by"), (1.5 * CELL + 104, "result")]:
            layer.text(START - 8, self.best_top + offset, label, 13, anchor="end")

    def _draw_bests(self, layer: Layer, number: int) -> None:
        run, step = self.algorithm, self.algorithm.steps[number]
        for element in np.setdiff1d(np.flatnonzero(run.ranks[: step.read] < self.k), step.best).tolist():
            self._cell(layer, element, *self._corner(element), self.drop, LOSER)
            layer.rect(
                *self._corner(element), self.pitch - 1, self.drop - 1, stroke=ALARM, thickness=min(2, self.pitch / 4)
            )

        for element in step.best.tolist():
            x, y = self._corner(element)
            if self.pitch >= 10 and self.drop >= 8:
                layer.rect(x + 1.5, y + 1.5, self.pitch - 4, self.drop - 4, stroke=LABEL_INK, thickness=1.5)
            middle = x + self.pitch / 2
            layer.wire(middle, self.best_top - 22, middle, self.best_top, IN_A_THREAD, min(4, self.pitch / 3))
            self._cell(layer, element, x, self.best_top, CELL)

        read = TOP + -(-step.read // self.bins) * self.drop
        layer.line(START - 4, read, START + GRID_WIDTH + 4, read, INK, 2.5)

    def _draw_selection(self, layer: Layer) -> None:
        top = self.best_top + CELL + 34
        for place, element in enumerate(self.algorithm.result[1].tolist()):
            source, target = self._corner(element)[0], START + place * self.pitch
            crossing, middle = self.algorithm.crossings[place], self.pitch / 2
            layer.wire(source + middle, top, target + middle, top + 70, crossing, min(3, self.pitch / 3))
            self._cell(layer, element, target, top + 70, CELL)

    def _draw_recalls(self, layer: Layer) -> None:
        recalls, floor = self.algorithm.recalls, CHART_TOP + CHART_HEIGHT
        spacing = (RIGHT - CHART_LEFT) / len(recalls)
        across = [CHART_LEFT + (index + 0.5) * spacing for index in range(len(recalls))]
        lowest = min(int(10 * min(min(recall[1:]) for recall in recalls)), 8)

        def y(share: float) -> float:
            return floor - CHART_HEIGHT * (10 * share - lowest) / (10 - lowest)

        layer.heading(CHART_LEFT - 30, 12, f"Recall: the share of the true {self.k} found")
        layer.rect(
            across[recalls.index(self.algorithm.recall)] - spacing / 2,
            CHART_TOP - 12,
            spacing,
            CHART_HEIGHT + 38,
            PANEL,
            RULE,
        )
        for tenth in range(lowest, 11):
            layer.line(CHART_LEFT, y(tenth / 10), RIGHT, y(tenth / 10), RULE)
            layer.text(CHART_LEFT - 6, y(tenth / 10), f"{tenth / 10:.1f}", 12, FAINT_INK, anchor="end")
        for index in range(1, len(recalls)):
            layer.line(
                across[index - 1], y(recalls[index - 1].predicted), across[index], y(recalls[index].predicted), INK, 2
            )

        for x, recall in zip(across, recalls, strict=True):
            _draw_marks(layer, x, y(recall.predicted), y(recall.measured), y(recall.this_row))
            layer.text(x, floor + 15, str(recall.bins), 12, anchor="middle")
            sentence = (
                f"With {recall.bins} bins: predicted {recall.predicted:.3f}, "
                f"measured {recall.measured:.3f}, this row {recall.this_row:.3f}"
            )
            layer.spot(x - spacing / 2, CHART_TOP, spacing, CHART_HEIGHT, sentence, f"{recall.bins} bins")

        layer.text((CHART_LEFT + RIGHT) / 2, floor + 36, "bins", 13, anchor="middle")
        heights = [floor + 58 + 20 * row for row in range(3)]
        _draw_marks(layer, CHART_LEFT, *heights)
        for height, name in zip(
            heights, ["predicted for a long row", f"measured over {SHUFFLES} shuffles", "this row"], strict=True
        ):
            layer.text(CHART_LEFT + 16, height, name, 13)


def _draw_marks(layer: Layer, x: float, predicted: float, measured: float, this_row: float) -> None:
    layer.rect(x - 5, measured - 5, 10, 10, blue(1))
    layer.rect(x - 7, this_row - 7, 14, 14, stroke=FAINT_INK, thickness=1.5)
    layer.line(x - 9, predicted, x + 9, predicted, INK, 2)
