"""Each thread's counters, their encryptions, and the wires that take the words to their elements."""

from workbench.algorithms.placement import IN_A_THREAD
from workbench.algorithms.rounds import in_hex
from workbench.algorithms.streams import Stream
from workbench.views.algorithm_view import AlgorithmView
from workbench.views.drawing import FAINT_INK, PANEL, RULE
from workbench.views.network_view import START, Rows
from workbench.views.scene import Layer, Scene, blue

COUNTERS, WORDS, ELEMENTS = (START + 10, 130), (START + 230, 310), (START + 780, 130)
"""The left edge and the width of each column."""


class StreamView(AlgorithmView[Stream]):
    hint = "Point at an element to see its counter."

    def draw(self) -> Scene:
        stream = self.algorithm
        self.rows = rows = Rows(stream)
        scene = Scene(len(stream.steps), rows.bottom + 34)
        outline, counting, encrypting, placing = (scene.since(step) for step in range(len(stream.steps)))

        rows.frame(outline)
        for (x, width), title in zip((COUNTERS, WORDS, ELEMENTS), ("counter", "its encryption", "result"), strict=True):
            outline.text(x + width / 2, 13, title, 13, FAINT_INK, anchor="middle")
        for element in range(rows.length):
            outline.rect(ELEMENTS[0], rows.y(element) - rows.cell / 2, ELEMENTS[1], rows.cell, PANEL, RULE)

        crossings = stream.steps[-1].wiring.crossings.reshape(stream.elements.shape)
        for number, elements in enumerate(stream.elements.tolist()):
            home, y = elements[0], rows.y(elements[0])
            counter, words = str(tuple(stream.counters[number].tolist())), in_hex(stream.encrypted[number])
            self._cell(counting, COUNTERS, home, counter, number, f"counter {number}")
            encrypting.wire(sum(COUNTERS), y, WORDS[0], y, IN_A_THREAD, rows.thickness)
            self._cell(encrypting, WORDS, home, words, number, f"counter {number}")

            for element, crossing in zip(elements, crossings[number], strict=True):
                placing.wire(sum(WORDS), y, ELEMENTS[0], rows.y(element), crossing, rows.thickness)
                self._cell(placing, ELEMENTS, element, f"{stream.result[element]:08x}", number, f"element {element}")
                scene.sources[f"element {element}"] = [f"counter {number}"]
        return scene

    def _cell(self, layer: Layer, column: tuple[int, int], position: int, text: str, number: int, group: str) -> None:
        """Neighbouring counters differ in shade."""
        rows = self.rows
        x, y, width = column[0], rows.y(position) - rows.cell / 2, column[1]
        layer.box(x, y, width, rows.cell, blue(0.6 if number % 2 else 0.25), text, 14)
        layer.spot(x, y, width, rows.cell, f"{group.capitalize()}: {text}, in {rows.holders.name(position)}", group)
