"""The explorer as a static picture: what it opens on, for a saved notebook or a slide."""

import textwrap
from itertools import groupby
from typing import NamedTuple

from workbench.errors import KernelError, Place, WorkbenchError
from workbench.lowering import Lowering
from workbench.lowering.noise import location_lines
from workbench.views.drawing import FAINT_INK, INK, PANEL, RULE, Drawing, padded, paragraph, side_by_side, stacked
from workbench.views.explorer_frame import Frame
from workbench.views.explorer_values import is_drawable
from workbench.views.layout_panel import panel_drawing
from workbench.views.listing import SourceRows, Token, ir_tokens

WIDTH, MARGIN, BAR, LINE, MOST_ROWS = 1100, 12, 34, 18, 14
TEXT_SIZE = 12.5
CHARACTER = 7.5
"""The width of DejaVu Sans Mono at that size, which is a whole number of pixels in a PNG."""
SOURCE_WIDTH = 520
SELECTED, ALARM, ALARM_GROUND = "#dbeafb", "#c01c28", "#fbe6e7"
INKS = {
    "comment": FAINT_INK,
    "string": "#a31515",
    "number": "#0a7544",
    "type": "#1a6f85",
    "keyword": "#8a2be2",
    "op": "#8a2be2",
    "value": "#0b4fa0",
    "encoding": "#a85400",
}


class Row(NamedTuple):
    number: int
    content: str | list[Token]
    """A line of IR, or the tokens of a line of source."""
    ground: str | None = None


def explorer_picture(
    frame: Frame | None, failure: tuple[WorkbenchError, Lowering | None] | None, knobs: dict[str, str]
) -> Drawing:
    if failure:
        return framed(_failure_parts(*failure, knobs))

    assert frame is not None
    lowering = frame.lowering
    settings = lowering.labels | knobs
    parts = [header(lowering.name, settings, frame.resources), _code(frame)]
    _, value = frame.choices.opening
    if value and value.layout and is_drawable(value):
        parts.append(padded(panel_drawing(value.layout, WIDTH - 2 * MARGIN, value.title), MARGIN))
    return framed([*parts, text_lines([str(finding) for finding in frame.findings[:8]])])


def _failure_parts(error: WorkbenchError, lowering: Lowering | None, knobs: dict[str, str]) -> list[Drawing]:
    parts = [header(lowering.name if lowering else "", knobs, "")]
    if lowering:
        place = error.place if isinstance(error, KernelError) else None
        parts.append(_pane_around(_source_rows(SourceRows(lowering.sources), place, ALARM_GROUND), WIDTH))
    return [*parts, text_lines(str(error).split("\n")[:1], ALARM)]


def header(name: str, settings: dict[str, str], resources: str) -> Drawing:
    text = "   ".join([name, *(f"{knob}={value}" for knob, value in settings.items())])
    lines = textwrap.wrap(text, 140 - len(resources), max_lines=4, placeholder=" …") or [""]
    drawing = Drawing(WIDTH, BAR + LINE * (len(lines) - 1))
    drawing.rect(0, 0, WIDTH, drawing.height, fill=PANEL)
    for index, line in enumerate(lines):
        drawing.text(MARGIN, BAR / 2 + LINE * index, line, size=TEXT_SIZE, mono=True, bold=True)
    drawing.text(WIDTH - MARGIN, BAR / 2, resources, anchor="end")
    return drawing


def _code(frame: Frame) -> Drawing:
    place, value = frame.choices.opening
    stage = frame.lowering.main_stage
    lines = zip(stage.lines, stage.origins, location_lines(stage.lines), strict=True)
    rows = [
        Row(number, line, SELECTED if place in origin or (value and number == value.ir_line) else None)
        for number, (line, origin, is_location) in enumerate(lines, 1)
        if not is_location
    ]
    if not frame.source.row:
        return beside(_pane_around(rows, WIDTH))
    source = _pane_around(_source_rows(frame.source, place, SELECTED), SOURCE_WIDTH)
    return beside(source, _pane_around(rows, WIDTH - SOURCE_WIDTH))


def beside(*panes: Drawing) -> Drawing:
    drawing = side_by_side(*panes)
    drawing.line(panes[0].width, 0, panes[0].width, drawing.height, RULE)
    drawing.line(0, drawing.height, WIDTH, drawing.height, RULE)
    return drawing


def _source_rows(source: SourceRows, chosen: Place | None, ground: str) -> list[Row]:
    return [Row(place.line, tokens, ground if place == chosen else None) for place, tokens in source.tokens.items()]


def _pane_around(rows: list[Row], width: int) -> Drawing:
    """As many rows as fit, down to a little past the last that is marked."""
    last = max((index for index, row in enumerate(rows) if row.ground), default=0)
    first = max(0, min(last + 3, len(rows)) - MOST_ROWS)
    return pane(rows[first : first + MOST_ROWS], width)


def pane(rows: list[Row], width: int) -> Drawing:
    drawing = Drawing(width, LINE * len(rows) + MARGIN)
    gutter = CHARACTER * max([4, *(len(str(row.number)) + 1 for row in rows)])
    for index, row in enumerate(rows):
        y = MARGIN / 2 + LINE * (index + 0.5)
        if row.ground:
            drawing.rect(0, y - LINE / 2, width, LINE, fill=row.ground)
        drawing.text(gutter, y, str(row.number or ""), size=TEXT_SIZE, fill=FAINT_INK, mono=True, anchor="end")
        tokens = ir_tokens(row.content[:2000].expandtabs(2)) if isinstance(row.content, str) else row.content
        _tokens(drawing, tokens, gutter + 10, y, int((width - gutter - 14) / CHARACTER))
    return drawing


def _tokens(drawing: Drawing, tokens: list[Token], left: float, y: float, columns: int) -> None:
    column = 0
    for kind, run in groupby((token for token in tokens if token[0] != "location"), key=lambda token: token[0]):
        text = "".join(piece for _, piece in run)
        if column < columns:
            shown = _cut(text, columns - column)
            x = left + CHARACTER * (column + len(shown) - len(shown.lstrip()))
            drawing.text(x, y, shown.strip(), size=TEXT_SIZE, fill=INKS.get(kind, INK), mono=True)
            column += len(text)


def text_lines(lines: list[str], ink: str = INK) -> Drawing:
    return padded(stacked(Drawing(0, 0), *(paragraph(line, WIDTH - 2 * MARGIN, fill=ink) for line in lines)), MARGIN)


def framed(parts: list[Drawing]) -> Drawing:
    drawing = stacked(*parts)
    drawing.rect(0, 0, drawing.width, drawing.height, stroke=RULE)
    return drawing


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
