"""A cipher's rounds: the operations of one, a flipped bit spreading through all, and the avalanche of every bit."""

from itertools import pairwise

import numpy as np

from workbench.algorithms.ciphers import Operation, Round
from workbench.algorithms.placement import IN_A_THREAD
from workbench.algorithms.rounds import SAMPLES, Encryption, bits_of, in_hex
from workbench.views import palettes
from workbench.views.algorithm_view import AlgorithmView
from workbench.views.drawing import FAINT_INK, INK, PANEL, RULE
from workbench.views.figure import LABEL_INK
from workbench.views.holders import draw_crossings
from workbench.views.scene import LEFT, RIGHT, Layer, Scene, blue

HEIGHT = 604
CIRCUIT_WIDTH, CIRCUIT_TOP, CIRCUIT_HEIGHT, GATE = 750, 30, 214, (132, 36)
TRAIL_LEFT, TRAIL_TOP, TRAIL_WIDTH, TRAIL_HEIGHT = LEFT + 28, 330, 640, 236
MATRIX_LEFT, MATRIX_TOP, MATRIX_SIDE = RIGHT - 256, 50, 256

CHANCES = ("never", "seldom", "about half the time", "mostly", "always")
HALF = (0.35, 0.65)
"""Nearly five standard deviations either side of one half, for SAMPLES counters."""


class CipherView(AlgorithmView[Encryption]):
    hint = "Point at a word to see what it was made from, or at a row for that round's state."

    def draw(self) -> Scene:
        steps = self.algorithm.steps
        scene = Scene(len(steps), HEIGHT)
        self._draw_frame(scene.since(0))
        for number, step in enumerate(steps):
            self._draw_trail(scene.since(number), number)
            layer = scene.only(number)
            layer.heading(LEFT, 12, f"{step.name.capitalize()}, all in one thread's registers")
            _draw_circuit(scene, layer, step.operations, number)
            self._draw_matrix(layer, number)
        return scene

    @property
    def _pitch(self) -> float:
        return TRAIL_HEIGHT / len(self.algorithm.steps)

    def _draw_frame(self, layer: Layer) -> None:
        words, right = self.algorithm.cipher.width, TRAIL_LEFT + TRAIL_WIDTH
        layer.heading(LEFT, TRAIL_TOP - 32, "Flip one bit of the counter: the bits that differ after each round")
        layer.rect(TRAIL_LEFT, TRAIL_TOP, TRAIL_WIDTH, TRAIL_HEIGHT, PANEL, RULE)
        for word in range(words):
            x = TRAIL_LEFT + (word + 0.5) * TRAIL_WIDTH / words
            layer.text(x, TRAIL_TOP - 10, f"x{word}, bits 31 to 0", 12, FAINT_INK, anchor="middle")
        for number in range(0, len(self.algorithm.steps), 1 if self._pitch > 14 else 2):
            layer.text(TRAIL_LEFT - 6, TRAIL_TOP + (number + 0.5) * self._pitch, str(number), 11, anchor="end")
        layer.text(right + 60, TRAIL_TOP - 10, "half", 12, FAINT_INK, anchor="middle")
        layer.line(right + 60, TRAIL_TOP, right + 60, TRAIL_TOP + TRAIL_HEIGHT, FAINT_INK)
        draw_crossings(layer, HEIGHT - 14, [IN_A_THREAD])

        layer.heading(MATRIX_LEFT, 12, "Every bit's avalanche")
        layer.text(MATRIX_LEFT, 34, "A row for each bit of the counter", 12, FAINT_INK)
        y = MATRIX_TOP + MATRIX_SIDE + 14
        layer.text(MATRIX_LEFT, y, "A column for each bit of the state", 12, FAINT_INK)
        layer.text(MATRIX_LEFT, y + 30, f"Over {SAMPLES} counters, flipping the", 13)
        layer.text(MATRIX_LEFT, y + 48, "row's bit flips the column's", 13)
        for index, (name, colour) in enumerate(zip(CHANCES, _chance_colours(), strict=True)):
            layer.rect(MATRIX_LEFT, y + 64 + 22 * index, 24, 16, palettes.css_colour(colour), RULE)
            layer.text(MATRIX_LEFT + 32, y + 72 + 22 * index, name, 13)

    def _draw_trail(self, layer: Layer, number: int) -> None:
        step, words = self.algorithm.steps[number], self.algorithm.cipher.width
        y, height, side = TRAIL_TOP + number * self._pitch, self._pitch - 1, TRAIL_WIDTH / (32 * words)
        for column in np.flatnonzero(bits_of(step.difference)[_as_written(words)]):
            layer.rect(TRAIL_LEFT + column * side + 0.5, y, side - 1, height, blue(1))
        for word in range(1, words):
            layer.line(TRAIL_LEFT + 32 * word * side, y, TRAIL_LEFT + 32 * word * side, y + self._pitch, INK)

        right = TRAIL_LEFT + TRAIL_WIDTH + 10
        layer.rect(right, y, 100 * step.flipped / (32 * words), height, blue(0.6))
        layer.text(right + 100, y + height / 2, str(step.flipped), 11, anchor="end")
        other = in_hex(step.state ^ step.difference)
        sentence = f"After round {number} the state is {in_hex(step.state)}, and the other {other}"
        layer.spot(TRAIL_LEFT, y, TRAIL_WIDTH, height, sentence, f"round {number}")

    def _draw_matrix(self, layer: Layer, number: int) -> None:
        order = _as_written(self.algorithm.cipher.width)
        shares = self.algorithm.avalanche[number][np.ix_(order, order)]
        chances = np.digitize(shares, [0.5 / SAMPLES, *HALF, 1])
        layer.cells(MATRIX_LEFT, MATRIX_TOP, MATRIX_SIDE, MATRIX_SIDE, _chance_colours()[chances][np.newaxis])
        layer.rect(MATRIX_LEFT, MATRIX_TOP, MATRIX_SIDE, MATRIX_SIDE, stroke=RULE)
        even = f"{np.mean(chances == 2):.0%} of the pairs are at about half"
        layer.text(MATRIX_LEFT, MATRIX_TOP + MATRIX_SIDE + 206, even, 13, bold=True)


def _chance_colours() -> palettes.Palette:
    """Blue up to an even chance, and beyond it the indigo of a bit that is merely copied."""
    return palettes.tinted([0, 0, 0, 6, 6], [0, 0.3, 1, 0.6, 1])


def _as_written(words: int) -> list[int]:
    """The bits of a state from left to right, with the highest of each word first."""
    return [32 * word + bit for word in range(words) for bit in reversed(range(32))]


def _draw_circuit(scene: Scene, layer: Layer, this: Round, number: int) -> None:
    places = _places(this)
    columns = max(column for _, column, _ in places.values()) + 1
    width, height = GATE

    across, down = (CIRCUIT_WIDTH - width) / max(columns - 1, 1), CIRCUIT_HEIGHT / len(this.before)

    def corner(operation: Operation) -> tuple[float, float]:
        _, column, row = places[id(operation)]
        return LEFT + column * across, CIRCUIT_TOP + (row + 0.5) * down - height / 2 + 12

    names = {key: f"{number} {index}" for index, key in enumerate(places)}
    for operation, _, _ in places.values():
        x, y = corner(operation)
        for source_x, source_y in map(corner, operation.inputs):
            start, end = (source_x + width, source_y + height / 2), (x, y + height / 2)
            # A wire that skips a column runs between the rows, or it would seem to enter the boxes there.
            between = start[1] - down / 2
            bends = [(start[0] + 40, between), (x - 40, between)] if x - source_x > 1.5 * across else []
            for here, there in pairwise([start, *bends, end]):
                layer.wire(*here, *there, IN_A_THREAD)

    for key, (operation, _, _) in places.items():
        (x, y), value = corner(operation), f"{operation.value[0]:08x}"
        is_result = any(operation is word for word in this.after)
        layer.rect(x, y, width, height, blue(0.6 if is_result else 0.25))
        layer.text(x + width / 2, y + 10, operation.formula, 13, LABEL_INK, anchor="middle")
        layer.text(x + width / 2, y + 26, value, 13, LABEL_INK, mono=True, bold=True, anchor="middle")
        layer.spot(
            x,
            y,
            width,
            height,
            f"{operation.formula}: {value}; for the other counter {operation.value[1]:08x}",
            names[key],
        )
        scene.sources[names[key]] = [names[id(source)] for source in operation.inputs]
    for index, word in enumerate(this.after if columns > 1 else []):
        x, y = corner(word)
        layer.text(x + width + 5, y + 5, f"x{index}", 13, bold=True)


def _places(this: Round) -> dict[int, tuple[Operation, int, int]]:
    """By its id, each operation with its column and its row, which is that of the word that it leads to."""
    places = {id(word): (word, 0, row) for row, word in enumerate(this.before)}

    def place(operation: Operation, row: int) -> int:
        if id(operation) not in places:
            places[id(operation)] = (operation, 1 + max(place(source, row) for source in operation.inputs), row)
        return places[id(operation)][1]

    for row, word in enumerate(this.after):
        place(word, row)
    return places
