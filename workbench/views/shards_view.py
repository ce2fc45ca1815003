"""A sharded function's arrays, cut into the parts that the devices hold, over the collectives that it runs."""

import numpy as np

from workbench.layouts.wording import count
from workbench.lowering.shards import Block, Collective, Devices, ShardedArray, Shards, block_text
from workbench.views.drawing import FAINT_INK, Drawing, text_width
from workbench.views.figure import LABEL_INK, MARGIN, WIDTH, Figure, Spot, fitted
from workbench.views.palettes import HUES, Palette, css_colour, tinted

ACROSS, GAP, BOX_HEIGHT, WIDEST_BOX, ARRAY_ROW = 5, 24, 132, 300, 184
COLLECTIVE_ROW, GROUPS_LEFT, CHIP = 26, 440, 22


class ShardsView(Figure):
    hint = "Each colour and number is a device, and stripes are copies. Point at a part or a collective."

    def __init__(self, shards: Shards, most_arrays: int = 20, most_collectives: int = 20) -> None:
        self.shards = shards
        self._arrays = _first_and_last(shards.arrays, most_arrays)
        self._collectives = shards.collectives[:most_collectives]

    def draw(self) -> tuple[Drawing, list[Spot]]:
        drawing = Drawing(WIDTH, 0)
        self._draw_heading(drawing)

        spots: list[Spot] = []
        across = min(max(len(self._arrays), 1), ACROSS)
        width = min((WIDTH - 2 * MARGIN + GAP) / across - GAP, WIDEST_BOX)
        for index, array in enumerate(self._arrays):
            row, column = divmod(index, across)
            spots += _draw_array(drawing, array, MARGIN + column * (width + GAP), 34 + row * ARRAY_ROW, width)

        y = 34 + ARRAY_ROW * -(-len(self._arrays) // across)
        for collective in self._collectives:
            spots.append(_draw_collective(drawing, collective, y))
            y += COLLECTIVE_ROW
        drawing.height = y + 6
        return drawing, spots

    def _draw_heading(self, drawing: Drawing) -> None:
        arrays, collectives = self.shards.arrays, self.shards.collectives
        moving = count(len(collectives), "collective") if collectives else "no collectives"
        drawing.text(MARGIN, 16, f"{count(len(self.shards.devices), 'device')}, {moving}", 14, bold=True)

        hidden = {"array": len(arrays) - len(self._arrays), "collective": len(collectives) - len(self._collectives)}
        if parts := [count(number, noun) for noun, number in hidden.items() if number]:
            drawing.text(WIDTH - MARGIN, 16, f"{' and '.join(parts)} not drawn", fill=FAINT_INK, anchor="end")

    def __repr__(self) -> str:
        return repr(self.shards)


def _first_and_last(arrays: list[ShardedArray], most: int) -> list[ShardedArray]:
    """The last is a result, which is worth more than one more argument."""
    return arrays if len(arrays) <= most else [*arrays[: most - 1], arrays[-1]]


def _draw_array(drawing: Drawing, array: ShardedArray, left: float, top: float, width: float) -> list[Spot]:
    drawing.text(left, top + 8, fitted(array.title, width, bold=True), bold=True)
    drawing.text(left, top + 25, fitted(array.summary, width, 12), 12, FAINT_INK)

    rows, columns = _grid(array)
    cell_width, cell_height = width / columns, (BOX_HEIGHT if len(array.shape) > 1 else 44) / rows
    spots = []
    for index, (block, devices) in enumerate(array.parts.items()):
        row, column = divmod(index, columns)
        box = (left + column * cell_width, top + 36 + row * cell_height, cell_width, cell_height)
        _draw_part(drawing, box, devices)
        spots.append(Spot(*box, _part_sentence(array, block, devices), str(devices)))
    return spots


def _grid(array: ShardedArray) -> tuple[int, int]:
    """The last dimension runs across, unless it is whole and two others are cut. The rest run down."""
    cuts = [pieces for pieces in array.pieces if pieces > 1]
    columns = cuts[-1] if len(cuts) > 1 else array.pieces[-1] if array.shape else 1
    return len(array.parts) // columns, columns


def _draw_part(drawing: Drawing, box: tuple[float, float, float, float], devices: Devices) -> None:
    x, y, width, height = box
    drawing.cells(*box, _colours(devices)[:, np.newaxis, np.newaxis])
    drawing.rect(*box, stroke=LABEL_INK)

    labels = [_device_list(devices), f"{devices[0]},…", ""]
    label = next(text for text in labels if text_width(text, 12, bold=True) <= max(width - 4, 0))
    if label and height >= 13:
        if len(devices) > 1:
            plate = text_width(label, 12, bold=True) + 4
            drawing.rect(x + (width - plate) / 2, y + height / 2 - 7, plate, 14, fill="#ffffff")
        drawing.text(x + width / 2, y + height / 2, label, 12, LABEL_INK, bold=True, anchor="middle")


def _draw_collective(drawing: Drawing, collective: Collective, top: float) -> Spot:
    """Its devices as chips: joined in each group, or with an arrow from each sender to its receiver."""
    middle = top + COLLECTIVE_ROW / 2
    drawing.text(MARGIN, middle, fitted(collective.title, GROUPS_LEFT - 2 * MARGIN))

    x = GROUPS_LEFT - 16
    for device, position in [(device, at) for group in collective.groups for at, device in enumerate(group)]:
        is_receiver = position > 0 and collective.op == "collective-permute"
        x += 16 if position == 0 or is_receiver else 0
        if x > WIDTH - MARGIN - 2 * CHIP:
            drawing.text(x + 4, middle, "…")
            break

        if is_receiver:
            drawing.text(x - 8, middle, "→", anchor="middle")
        drawing.rect(x, middle - 10, CHIP, 20, fill=css_colour(_colours((device,))), stroke=LABEL_INK)
        drawing.text(x + CHIP / 2, middle, str(device), 12, LABEL_INK, anchor="middle")
        x += CHIP
    return Spot(MARGIN / 2, top, WIDTH - MARGIN, COLLECTIVE_ROW, f"{collective}. {collective.meaning}", collective.name)


def _colours(devices: Devices) -> Palette:
    """Past eight devices the hues come round again, in another strength."""
    return tinted(devices, np.array([0.6, 0.3, 0.85])[np.array(devices) // len(HUES) % 3])


def _device_list(devices: Devices) -> str:
    is_run = len(devices) > 2 and devices[-1] - devices[0] == len(devices) - 1
    return f"{devices[0]}–{devices[-1]}" if is_run else ",".join(map(str, devices))


def _part_sentence(array: ShardedArray, block: Block, devices: Devices) -> str:
    holders = f"device {devices[0]}" if len(devices) == 1 else f"each of devices {', '.join(map(str, devices))}"
    return f"{array.name}{block_text(block)} is on {holders}"
