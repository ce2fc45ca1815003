"""The butterfly network, with each complex number as a dial, and the magnitudes beside it."""

import numpy as np

from workbench.algorithms.fourier import FourierNetwork
from workbench.algorithms.network import Wiring
from workbench.algorithms.stepping import short
from workbench.views.drawing import FAINT_INK
from workbench.views.figure import LABEL_INK
from workbench.views.network_view import NetworkView
from workbench.views.scene import Layer, blue

LONGEST_BAR = 56
SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class FourierView(NetworkView[FourierNetwork]):
    margin = 200
    hint = "Point at a dial to see all that it was made from. Its hand is the complex number, to its column's scale."

    def node_width(self) -> float:
        return max(self.rows.cell, 12)

    def is_crossed(self, wiring: Wiring) -> bool:
        return bool(wiring.inputs.shape[1] <= 2)

    def draw_node(self, layer: Layer, step: int, position: int, x: float, width: float) -> None:
        rows, hand = self.rows, self._scaled(step, position)
        y, centre, radius = rows.y(position), x + width / 2, rows.cell / 2
        layer.rect(x, y - radius, width, rows.cell, blue(0.2 + 0.8 * abs(hand)))
        if rows.labelled:
            layer.line(centre, y, centre + radius * hand.real, y - radius * hand.imag, LABEL_INK, 2)
            layer.rect(centre - 1.5, y - 1.5, 3, 3, LABEL_INK)

    def annotate(self, layer: Layer, step: int, left: float) -> None:
        twiddles = self.algorithm.steps[step].twiddles
        for position in np.flatnonzero(twiddles) if self.rows.labelled else []:
            layer.text(left + 2, self.rows.y(position) - 7, _power(twiddles[position]), 13)

    def draw_values(self, layer: Layer, step: int, x: float) -> None:
        rows, steps = self.rows, self.algorithm.steps
        title = "signal" if step == 0 else "spectrum" if step == len(steps) - 1 else "so far"
        layer.text(x, 13, f"{title}; ω = exp(-2πi/{rows.length})", 12, FAINT_INK)
        for position in range(rows.length):
            length = abs(self._scaled(step, position)) * LONGEST_BAR * (1 if rows.labelled else 3)
            layer.rect(x, rows.y(position) - rows.cell / 2, max(length, 1), rows.cell, blue(1))
            if rows.labelled:
                layer.text(x + length + 6, rows.y(position), self._written(step, position), 13)

    def describe(self, step: int, position: int) -> str:
        steps = self.algorithm.steps
        twiddle = steps[step + 1].twiddles[position] if step + 1 < len(steps) else 0
        fate = f", to be multiplied by {_power(twiddle)}" if twiddle else ""
        return f"Point {position} is {self._written(step, position)}{fate}"

    def _scaled(self, step: int, position: int) -> complex:
        values = self.algorithm.steps[step].values
        return complex(values[position]) / (float(np.abs(values).max()) or 1)

    def _written(self, step: int, position: int) -> str:
        """A part that is only rounding error is left out."""
        value, scaled = self.algorithm.steps[step].values[position], self._scaled(step, position)
        real = short(value.real) if abs(scaled.real) > 1e-12 else ""
        if abs(scaled.imag) <= 1e-12:
            return real or "0"
        return f"{real}{'+' if real and value.imag > 0 else ''}{short(value.imag)}i"


def _power(exponent: int) -> str:
    return "ω" + str(exponent).translate(SUPERSCRIPTS)
