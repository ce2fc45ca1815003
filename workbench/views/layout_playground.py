"""A layout with a control for each of its fields."""

from collections.abc import Sequence
from typing import Any

from workbench.errors import WorkbenchError
from workbench.layouts import Field, Layout, layout
from workbench.layouts.encoding import are_ints
from workbench.layouts.wording import by
from workbench.views.arrangement import Size
from workbench.views.base import State
from workbench.views.drawing import Drawing, paragraph
from workbench.views.layout_view import WORDS, LayoutView

Shape = Sequence[int] | str | None

BLOCKED = "#ttg.blocked<{sizePerThread = [1, 4], threadsPerWarp = [4, 8], warpsPerCTA = [4, 1], order = [1, 0]}>"
MMA = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 8]}>"
SWIZZLED = "#ttg.swizzled_shared<{vec = 4, perPhase = 1, maxPhase = 4, order = [1, 0]}>"

EXAMPLES = {
    "Blocked": f"tensor<16x64xf32, {BLOCKED}>",
    "Slice": f"tensor<16xf32, #ttg.slice<{{dim = 1, parent = {BLOCKED}}}>>",
    "MMA accumulator": f"tensor<32x32xf32, {MMA}>",
    "MMA operand": f"tensor<32x32xf16, #ttg.dot_op<{{opIdx = 0, parent = {MMA}, kWidth = 2}}>>",
    "Swizzled shared memory": f"tensor<8x16xf16, {SWIZZLED}>",
    "Mosaic WGMMA": "WGMMA_LAYOUT",
    "XLA tiles": "f32[8,12]{1,0:T(4,4)}",
}


class Playground(LayoutView):
    """`layout` is always the one on show: the last that was valid."""

    script = "layout_playground.js"
    room = Size(1080, 300)

    def __init__(self, first: Layout) -> None:
        super().__init__(first)
        self.detail = WORDS

    def set(self, spec: Any = None, shape: Shape = None, **fields: Any) -> None:
        """Show another layout, or change the shape or some fields of this one."""
        self.layout = (self.layout if spec is None else layout(spec, shape)).replace(shape, **fields)
        self.publish(sheet=self.sheet(), form=self._form(), error="")

    def receive(self, key: str, value: Any) -> None:
        if key != "request":
            super().receive(key, value)
            return

        try:
            self.set(value.get("text"), value.get("shape"), **value.get("fields", {}))
        except WorkbenchError as error:
            self.publish(error=str(error))

    def state(self) -> State:
        return super().state() | {"form": self._form(), "examples": EXAMPLES, "error": "", "request": {}}

    def _form(self) -> State:
        controls = [_control(field) for field in self.layout.fields]
        return {"text": self.layout.text, "shape": by(self.layout.shape), "controls": controls}

    def _picture_parts(self) -> list[Drawing]:
        return [paragraph(self.layout.text, self.room.width), *super()._picture_parts()]


def playground(spec: Any = EXAMPLES["Blocked"], shape: Shape = None) -> Playground:
    """A layout to play with: change a field or the shape, or paste any other, and the picture and words follow.

    `spec` and `shape` are as for `layout()`.
    """
    return Playground(layout(spec, shape))


def _control(field: Field) -> State:
    """A menu for a number or a flag, one for each entry of a list of numbers, and a text box for anything else."""
    entries = field.value if are_ints(field.value) else [field.value]
    has_menus = field.choices and all(isinstance(entry, int) for entry in entries)
    menus = [_menu(entry, field.choices) for entry in entries] if has_menus else []
    return {
        "name": field.name,
        "meaning": field.meaning,
        "text": field.text,
        "menus": menus,
        "list": are_ints(field.value),
    }


def _menu(value: int, choices: tuple[int, ...]) -> State:
    options = sorted({value, *choices})
    return {"options": [str(option).lower() for option in options], "chosen": options.index(value)}
