"""The bitonic network, with the row beside it as bars, so that its rising and falling runs show."""

from workbench.algorithms.bitonic import BitonicTopK
from workbench.algorithms.stepping import short
from workbench.views.drawing import FAINT_INK, text_width
from workbench.views.network_view import NetworkView
from workbench.views.scene import Layer, blue

LONGEST_BAR = 90


class BitonicView(NetworkView[BitonicTopK]):
    margin = 160
    hint = "Point at a value to follow it back. The true winners are deep blue."

    def node_width(self) -> float:
        return 8 + max(text_width(short(value), 12) for value in self.algorithm.steps[0].values)

    def draw_node(self, layer: Layer, step: int, position: int, x: float, width: float) -> None:
        rows, label = self.rows, short(self.algorithm.steps[step].values[position])
        size = 12 if text_width(label, 12) < width - 1 else 9
        colour = self._colour(step, position)
        layer.box(x, rows.y(position) - rows.cell / 2, width, rows.cell, colour, label if rows.labelled else "", size)

    def draw_values(self, layer: Layer, step: int, x: float) -> None:
        rows, now = self.rows, self.algorithm.steps[step]
        layer.text(x, 13, "■ takes the larger", 12, FAINT_INK)
        for position in now.wiring.outputs.ravel().tolist():
            length = LONGEST_BAR * (1 - self.algorithm.ranks[now.elements[position]] / rows.length)
            layer.rect(x, rows.y(position) - rows.cell / 2, length, rows.cell, self._colour(step, position))
            if rows.labelled:
                layer.text(x + length + 5, rows.y(position), short(now.values[position]), 13)

    def describe(self, step: int, position: int) -> str:
        now = self.algorithm.steps[step]
        element = now.elements[position]
        name = f"x[{element}]" if element < len(self.algorithm.settings["x"]) else "padding"
        return f"{name} = {short(now.values[position], 6)}, number {self.algorithm.ranks[element] + 1} by size"

    def sources(self, step: int, inputs: list[int], position: int) -> list[int]:
        before, now = self.algorithm.steps[step - 1 : step + 1]
        return [each for each in inputs if before.elements[each] == now.elements[position]]

    def _colour(self, step: int, position: int) -> str:
        rank, k = self.algorithm.ranks[self.algorithm.steps[step].elements[position]], len(self.algorithm.result[0])
        return blue(1 - 0.85 * rank / k) if k == self.rows.length else blue(1 if rank < k else 0.25)
