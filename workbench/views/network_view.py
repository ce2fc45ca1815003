"""A network of gates: a wire for each position, a column of values for each step, and the gates between columns."""

from abc import abstractmethod
from typing import Any, ClassVar, TypeVar

import numpy as np

from workbench.algorithms.network import Network, Wiring
from workbench.algorithms.placement import FATES
from workbench.views.algorithm_view import AlgorithmView
from workbench.views.drawing import FAINT_INK, INK, PANEL, RULE, text_width
from workbench.views.holders import BAND, Holders
from workbench.views.scene import CROSSING_COLOURS, LEFT, RIGHT, Layer, Scene

AnyNetwork = TypeVar("AnyNetwork", bound=Network[Any])

TOP, USUAL_HEIGHT, WIDEST_PITCH, NARROWEST_PITCH = 26, 600, 27, 3
START = LEFT + 2 * BAND + 28
SMALLEST_LABELLED = 14
"""The pitch below which a row has no room for text."""


class Rows:
    """Where each position of a network lies down the page."""

    def __init__(self, network: Network[Any]) -> None:
        self.holders = Holders(network.layout)
        self.length = len(self.holders.threads)
        self.pitch = min(WIDEST_PITCH, max(USUAL_HEIGHT / self.length, NARROWEST_PITCH))
        self.bottom = TOP + self.length * self.pitch
        self.labelled = self.pitch >= SMALLEST_LABELLED
        self.thickness = min(3, self.pitch / 3)
        self.cell = self.pitch * 0.8
        self._crossings = np.concatenate([step.wiring.crossings for step in network.steps]).tolist()

    def y(self, position: Any) -> float:
        return TOP + (int(position) + 0.5) * self.pitch

    def frame(self, layer: Layer) -> None:
        """The holders and the indices at the left, and the legend underneath."""
        self.holders.down(layer, TOP, self.pitch)
        self.holders.legend(layer, self.bottom + 20, self._crossings)
        for position in range(0, self.length, 1 if self.labelled else 8):
            layer.text(START - 5, self.y(position), str(position), 11, FAINT_INK, anchor="end")


class NetworkView(AlgorithmView[AnyNetwork]):
    margin: ClassVar[float]
    """The room at the right for `draw_values`."""

    @abstractmethod
    def node_width(self) -> float:
        """How wide a value would like to be."""

    @abstractmethod
    def draw_node(self, layer: Layer, step: int, position: int, x: float, width: float) -> None: ...

    @abstractmethod
    def draw_values(self, layer: Layer, step: int, x: float) -> None:
        """The state after a step, enlarged."""

    @abstractmethod
    def describe(self, step: int, position: int) -> str: ...

    def is_crossed(self, wiring: Wiring) -> bool:
        """Whether the gates are drawn as slanting wires, and not as upright bars."""
        return False

    def sources(self, step: int, inputs: list[int], position: int) -> list[int]:
        """Those of a gate's inputs that the value at this output came from."""
        return inputs

    def annotate(self, layer: Layer, step: int, left: float) -> None:
        """Label a step's input wires, which start at `left`."""

    def draw(self) -> Scene:
        self.rows = rows = Rows(self.algorithm)
        steps = self.algorithm.steps
        scene = Scene(len(steps), rows.bottom + 34)
        width, edges = self._columns()

        names = [step.name for step in steps]
        if any(
            text_width(name, 12, bold=True) > room - 6 for name, room in zip(names[1:], np.diff(edges)[1:], strict=True)
        ):
            names = list(map(str, range(len(steps))))
        for number in range(len(steps)):
            scene.only(number).rect(edges[number], 2, edges[number + 1] - edges[number], rows.bottom, PANEL, RULE)

        outline = scene.since(0)
        rows.frame(outline)
        for number, step in enumerate(steps):
            left, right = edges[number], edges[number + 1] - width
            outline.text((left + right + width) / 2, 13, names[number], 12, FAINT_INK, anchor="middle")
            layer = scene.since(number)
            if number:
                self._draw_gates(outline, layer, step.wiring, left, right, width)
                self.annotate(layer, number, left)
            self._draw_nodes(scene, layer, number, right, width)
            self.draw_values(scene.only(number), number, RIGHT - self.margin + 16)
        return scene

    def _columns(self) -> tuple[float, list[float]]:
        """How wide the values are, and the edges of the columns. A column has its gates and then its values."""
        steps, room = self.algorithm.steps, RIGHT - self.margin - START
        width = min(self.node_width(), 0.6 * room / len(steps))
        wirings = [step.wiring for step in steps[1:]]
        needs = np.array([0, *(6 if self.is_crossed(each) else max(_tracks(each)) + 2.5 for each in wirings)])
        gaps = needs * (room - width * len(steps)) / needs.sum()
        return width, [START, *(START + np.cumsum(gaps + width)).tolist()]

    def _draw_gates(
        self, outline: Layer, layer: Layer, wiring: Wiring, left: float, right: float, width: float
    ) -> None:
        """In `outline` the faint gates that show before their step, and in `layer` the coloured ones."""
        rows, tracks = self.rows, _tracks(wiring)
        lead = min(24, (right - left) / 3) if self.is_crossed(wiring) or wiring.inputs.shape[1] > 2 else 0
        spacing = (right - left - lead) / (max(tracks) + 2)

        for inputs, outputs, crossing, track in zip(
            wiring.inputs, wiring.outputs, wiring.crossings, tracks, strict=True
        ):
            starts, ends = [rows.y(each) for each in inputs], [rows.y(each) for each in outputs]
            x = left + lead + spacing * (track + 1)
            leaves, arrives = (left + lead, right) if self.is_crossed(wiring) else (x, x)
            for y in starts:
                outline.line(left, y, leaves, y, RULE)
            for y in ends:
                outline.line(arrives, y, right + width, y, RULE)

            if self.is_crossed(wiring):
                for start, end in [(start, end) for start in starts for end in ends]:
                    outline.line(leaves, start, arrives, end, RULE)
                    layer.wire(leaves, start, arrives, end, 0 if start == end else crossing, rows.thickness * 0.85)
            else:
                outline.line(x, min(starts), x, max(starts), RULE)
                layer.wire(x, min(starts), x, max(starts), crossing, min(rows.thickness * 1.4, max(spacing * 0.6, 1)))
                self._draw_taps(
                    layer, x, starts if len(starts) > 2 else ends[:1], min(spacing, rows.cell / 2), crossing
                )

    def _draw_taps(self, layer: Layer, x: float, heights: list[float], size: float, crossing: int) -> None:
        """Mark every wire of a wide gate, or the first output of a gate of two."""
        for y in heights if size >= 3 else []:
            layer.rect(x - size / 2, y - size / 2, size, size, CROSSING_COLOURS[crossing], INK)

    def _draw_nodes(self, scene: Scene, layer: Layer, step: int, x: float, width: float) -> None:
        rows, wiring = self.rows, self.algorithm.steps[step].wiring
        for inputs, outputs, crossing in zip(
            wiring.inputs.tolist(), wiring.outputs.tolist(), wiring.crossings, strict=True
        ):
            for position in outputs:
                self.draw_node(layer, step, position, x, width)
                origin = f"; after an exchange {FATES[crossing]}" if crossing else ""
                sentence = f"{self.describe(step, position)}; held by {rows.holders.name(position)}{origin}"
                layer.spot(x, rows.y(position) - rows.cell / 2, width, rows.cell, sentence, f"{step} {position}")
                if step:
                    scene.sources[f"{step} {position}"] = [
                        f"{step - 1} {i}" for i in self.sources(step, inputs, position)
                    ]


def _tracks(wiring: Wiring) -> list[int]:
    """For each gate, the leftmost upright track on which it overlaps no other. The gates come from the top down."""
    lowest: list[int] = []
    tracks = []
    for top, bottom in zip(wiring.inputs.min(axis=1), wiring.inputs.max(axis=1), strict=True):
        track = next((index for index, end in enumerate(lowest) if end < top), len(lowest))
        lowest[track : track + 1] = [bottom]
        tracks.append(track)
    return tracks
