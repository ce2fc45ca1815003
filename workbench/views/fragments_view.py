"""The FragmentedArray playground: the result's registers beside the instructions for each, over the layout."""

from typing import Any

import numpy as np

from workbench.errors import WorkbenchError
from workbench.layouts import Layout
from workbench.layouts.mosaic import NAMED, Strided
from workbench.lowering.fragments import Fragments, Instruction, count_text, layout_name
from workbench.views.arrangement import Size
from workbench.views.base import State, View
from workbench.views.drawing import FAINT_INK, INK, RULE, Drawing, padded, paragraph, side_by_side, stacked
from workbench.views.figure import MARGIN, WIDTH, fitted
from workbench.views.layout_panel import panel_drawing, panel_state

ROOM = Size(1080, 220)
PANEL_AXES = ("block", "warp", "lane", "slot")
"""The panel counts single elements as registers, and here a register is a whole vector."""

STRIDED = "strided"
ROWS, COLUMNS = (64, 128), (8, 16, 32, 64, 80, 128, 256)
DTYPES = ("float32", "float16", "bfloat16", "int32", "uint32", "int16")
TARGETS = ("sm_90", "sm_100")
LINE, MOST_LINES, REGISTERS_WIDTH, CHOSEN = 18, 12, 500, "#dbeafb"


class FragmentsView(View):
    """`fragments` is always the result on show: the last that Mosaic accepted."""

    script = "fragments_view.js"

    def __init__(self, fragments: Fragments) -> None:
        self.fragments = fragments
        self._first_layout = fragments.layout

    def set(self, **changes: Any) -> None:
        """Show the same function with another `layout`, `shape`, `dtype` or `target`."""
        self.fragments = self.fragments.replace(**changes)
        self.publish(sheet=self._sheet(), error="")

    def receive(self, key: str, value: Any) -> None:
        """The browser sends every menu's choice, so one that is wrong alone stays until the next makes it right."""
        if key != "request":
            return
        shape = tuple(map(int, value["shape"]))
        try:
            self.set(
                layout=self._layout_named(value["layout"]), shape=shape, dtype=value["dtype"], target=value["target"]
            )
        except WorkbenchError as error:
            self.publish(error=str(error))

    def state(self) -> State:
        return {"sheet": self._sheet(), "error": "", "request": {}}

    def _layout_named(self, name: str) -> Any:
        if name == layout_name(self._first_layout):
            return self._first_layout
        return Layout(Strided((256,), 2), (256,)) if name == STRIDED else name

    def _sheet(self) -> State:
        fragments = self.fragments
        registers = fragments.registers
        uses = np.zeros((len(registers), len(fragments.instructions)), bool)
        for register in registers:
            uses[register.number, list(register.instructions)] = True

        users = uses.sum(axis=0).tolist()
        return {
            "title": fragments.title,
            "summary": fragments.summary,
            "total": f"Each thread: {count_text(fragments.counts)}",
            "menus": self._menus(),
            "registers": [{"origin": each.origin, "counts": count_text(each.counts)} for each in registers],
            "instructions": [_instruction_state(*pair) for pair in zip(fragments.instructions, users, strict=True)],
            "uses": np.packbits(uses, axis=1, bitorder="little").tobytes(),
            "panel": panel_state(fragments.result_layout, ROOM) | {"axes": PANEL_AXES},
        }

    def _menus(self) -> list[State]:
        given = self.fragments.layout
        fitting = [name for name, known in NAMED.items() if len(known.tile) == len(given.shape)]
        layouts = [*fitting, STRIDED, layout_name(self._first_layout)]

        is_matrix = len(given.shape) == 2
        axes = [("rows", ROWS), ("columns", COLUMNS)] if is_matrix else [("size", COLUMNS)] * len(given.shape)
        return [
            _menu("layout", layout_name(given), layouts),
            *(_menu(name, size, sorted({size, *sizes})) for (name, sizes), size in zip(axes, given.shape, strict=True)),
            _menu("dtype", self.fragments.dtype, [*DTYPES, self.fragments.dtype]),
            _menu("target", self.fragments.target, [*TARGETS, self.fragments.target]),
        ]

    def picture(self) -> Drawing:
        fragments, width = self.fragments, WIDTH - 2 * MARGIN
        heading = stacked(
            paragraph(fragments.title, width, 15, bold=True),
            paragraph(f"{fragments.summary}. Each thread: {count_text(fragments.counts)}", width),
        )
        lists = side_by_side(_registers_drawing(fragments), _instructions_drawing(fragments, width - REGISTERS_WIDTH))
        panel = panel_drawing(fragments.result_layout, width, "result", ROOM.height)
        return padded(stacked(heading, lists, panel, gap=10), MARGIN)

    def __repr__(self) -> str:
        return repr(self.fragments)


def _menu(name: str, chosen: object, options: list[Any]) -> State:
    return {"name": name, "chosen": str(chosen), "options": list(dict.fromkeys(map(str, options)))}


def _instruction_state(instruction: Instruction, users: int) -> State:
    """Its text, cut in three round the operation's name."""
    parts = instruction.text.partition(instruction.op.partition("+")[0])
    return {"parts": parts, "is_work": instruction.is_work, "users": users}


def _registers_drawing(fragments: Fragments) -> Drawing:
    lines = []
    for register in fragments.registers[: MOST_LINES + 1]:
        held = " ".join(",".join(map(str, index)) for index in fragments.elements(register.number)[:8])
        lines.append((f"{register.number:>2}  [{held}]  ← {register.origin}", INK))
    return _list_drawing("Thread 0's registers", lines, len(fragments.registers), REGISTERS_WIDTH, first_fill=CHOSEN)


def _instructions_drawing(fragments: Fragments, width: float) -> Drawing:
    """Where they do not all fit, the bookkeeping goes first."""
    first = fragments.registers[0]
    used = [fragments.instructions[index] for index in first.instructions]
    if len(used) > MOST_LINES:
        used = [each for each in used if each.is_work]

    lines = [(each.text.partition("\n")[0], INK if each.is_work else FAINT_INK) for each in used]
    return _list_drawing(f"Register 0: {count_text(first.counts)}", lines, len(lines), width)


def _list_drawing(
    title: str, lines: list[tuple[str, str]], total: int, width: float, first_fill: str | None = None
) -> Drawing:
    if total > MOST_LINES:
        lines = [*lines[: MOST_LINES - 1], (f"… and {total - MOST_LINES + 1} more", FAINT_INK)]

    drawing = Drawing(width, LINE * (len(lines) + 1) + 6)
    drawing.text(0, LINE / 2, fitted(title, width - 12, bold=True), bold=True)
    drawing.line(0, LINE + 2, width - 12, LINE + 2, RULE)
    drawing.rect(0, LINE + 4, width - 12, LINE, fill=first_fill)
    for index, (text, ink) in enumerate(lines, 1):
        drawing.text(2, LINE * (index + 0.5) + 4, fitted(text, width - 14, 12, mono=True), 12, ink, mono=True)
    return drawing
