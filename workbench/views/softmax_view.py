"""Online softmax: the row, each tile's reduction, the numbers carried along, and both forms' results."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.algorithms.online_softmax import OnlineSoftmax
from workbench.algorithms.stepping import short
from workbench.layouts import CROSSINGS
from workbench.views.algorithm_view import AlgorithmView
from workbench.views.drawing import FAINT_INK, INK, PANEL, RULE
from workbench.views.holders import Holders
from workbench.views.scene import ALARM, LEFT, RIGHT, Layer, Scene, blue

START = LEFT + 170
CHART, CHART_HEIGHT = 24, 126
HOLDERS, TREE, TREE_HEIGHT = 154, 188, 84
TABLE, LINE = 288, 24
RESULTS, RESULT_HEIGHT = 404, 56
HEIGHT = 566

CARRIED = ("maximum m", "rescale by exp(old - m)", "sum of exp(x - m)", "naive sum of exp(x)")


class SoftmaxView(AlgorithmView[OnlineSoftmax]):
    hint = "Point at an element for its value, its holder and both results."

    def draw(self) -> Scene:
        run = self.algorithm
        self.holders, self.tile = Holders(run.layout), run.layout.shape[0]
        tiles = len(run.steps) - 2
        self.pitch = (RIGHT - START) / (tiles * self.tile)
        scene = Scene(len(run.steps), HEIGHT)

        for tile in range(tiles):
            scene.only(tile + 1).rect(self._x(tile * self.tile), 2, self.tile * self.pitch, TABLE + 3.5 * LINE, PANEL)
        self._draw_row(scene.since(0), tiles)
        for tile in range(tiles):
            layer = scene.since(tile + 1)
            self._draw_tree(layer, tile)
            self._draw_carried(layer, tile)

        layer = scene.since(tiles + 1)
        self._draw_result(layer, run.result, RESULTS)
        self._draw_result(layer, run.naive, RESULTS + RESULT_HEIGHT + 14)
        return scene

    def _x(self, element: float) -> float:
        return START + element * self.pitch

    def _y(self, value: float) -> float:
        """The chart spans the row's own range, and so does not start at zero."""
        finite = self.algorithm.x[np.isfinite(self.algorithm.x)]
        low, high = float(finite.min()) / 2, float(finite.max()) / 2  # halved, so that their gap is finite
        return CHART + 0.85 * CHART_HEIGHT * ((high - float(value) / 2) / (high - low or 1))

    def _draw_row(self, layer: Layer, tiles: int) -> None:
        run, floor = self.algorithm, CHART + CHART_HEIGHT
        for index, value in enumerate(run.x):
            x, y = self._x(index + 0.1), self._y(value) if np.isfinite(value) else floor
            layer.rect(x, y, 0.8 * self.pitch, floor - y, blue(0.45))
            if self.pitch >= 26:
                layer.box(x - 0.1 * self.pitch, floor - 15, self.pitch, 15, blue(0.45), short(value), 10)
            results = f"online {short(run.result[index], 4)}, naive {short(run.naive[index], 4)}"
            sentence = f"x[{index}] = {short(value, 6)}, held by {self.holders.name(index % self.tile)}; {results}"
            layer.spot(self._x(index), CHART, self.pitch, CHART_HEIGHT, sentence, str(index))

        layer.text(START - 10, floor - 8, "x", 14, anchor="end", bold=True)
        if run.x[np.isfinite(run.x)].min() < run.ceiling < run.x.max():
            layer.line(START, self._y(run.ceiling), RIGHT, self._y(run.ceiling), ALARM, 1.5)
            layer.text(START - 10, self._y(run.ceiling), f"exp overflows at {run.ceiling:.1f}", 13, ALARM, anchor="end")

        for tile in range(tiles):
            x = self._x(tile * self.tile)
            self.holders.across(layer, x, HOLDERS, self.pitch)
            layer.line(x, 2, x, TABLE + 3.5 * LINE, RULE)
        labels: dict[float, str] = {TABLE + LINE * row: name for row, name in enumerate(CARRIED)}
        labels |= {HOLDERS + 16: "held by", TREE + TREE_HEIGHT / 2: "maximum, then sum"}
        labels |= {RESULTS + RESULT_HEIGHT - 8: "online softmax", RESULTS + 2 * RESULT_HEIGHT + 6: "naive softmax"}
        for y, label in labels.items():
            layer.text(START - 10, y, label, 13, anchor="end")
        for y in (RESULTS + RESULT_HEIGHT, RESULTS + 2 * RESULT_HEIGHT + 14):
            layer.line(START, y, RIGHT, y, RULE)
        self.holders.legend(layer, HEIGHT - 14, [CROSSINGS.index(step.level) for step in run.tree.steps])

    def _draw_tree(self, layer: Layer, tile: int) -> None:
        """Each partial result is drawn under the first of its elements."""
        steps = self.algorithm.tree.steps
        partials, drop = np.arange(self.tile), TREE_HEIGHT / len(steps)
        for level, step in enumerate(steps):
            firsts = np.unique(step.groups, return_index=True)[1]
            y = TREE + level * drop
            for partial in partials:
                source, target = (
                    self._x(tile * self.tile + at + 0.5) for at in (partial, firsts[step.groups[partial]])
                )
                layer.wire(source, y, target, y + drop, CROSSINGS.index(step.level), min(3, max(self.pitch / 3, 1)))
            partials = firsts

    def _draw_carried(self, layer: Layer, tile: int) -> None:
        before, now = self.algorithm.steps[tile : tile + 2]
        left, right = self._x(tile * self.tile), self._x((tile + 1) * self.tile)
        if np.isfinite(now.largest):
            y = self._y(now.largest)
            layer.line(left, y, right, y, INK, 2.5)
            layer.line(left, self._y(before.largest) if np.isfinite(before.largest) else y, left, y, INK, 2.5)
            layer.text(left + 5, y - 10, "m", 13, bold=True)

        size = 15 if right - left > 90 else 11
        for row, number in enumerate((now.largest, now.rescale, now.total, now.naive_total)):
            broken = row == 3 and np.isinf(number)
            ink = ALARM if broken else FAINT_INK if row == 1 and number == 1 else INK
            text = short(number, 3 if row else 4).replace("e+", "e")
            layer.text(left + 5, TABLE + LINE * row, text, size, ink, bold=bool(broken))

    def _draw_result(self, layer: Layer, result: NDArray[Any], top: float) -> None:
        tallest, floor = float(self.algorithm.result.max()), top + RESULT_HEIGHT
        for index, value in enumerate(result.tolist()):
            height = (RESULT_HEIGHT - 12) * (1 if np.isnan(value) else min(value / tallest, 1))
            layer.rect(
                self._x(index + 0.1), floor - height, 0.8 * self.pitch, height, ALARM if np.isnan(value) else blue(1)
            )
            if self.pitch >= 26 and not 0 < value < 0.005:
                label = "NaN" if np.isnan(value) else "0" if value == 0 else f"{value:.2f}".removeprefix("0")
                layer.text(self._x(index + 0.5), floor - height - 7, label, 11, anchor="middle")
