"""The explorer as a static picture: what it opens on, for a saved notebook or a slide."""

from contextlib import suppress

from workbench.errors import KernelError, WorkbenchError
from workbench.lowering import Lowering
from workbench.views.drawing import INK, Drawing, padded, paragraph, stacked
from workbench.views.explorer_frame import Frame
from workbench.views.layout_panel import panel_drawing
from workbench.views.listing import Row, is_location, source_rows

WIDTH, MARGIN, BAR, LINE, MOST_ROWS = 1100, 12, 34, 18, 14
TEXT_SIZE = 12.5
CHARACTER = 7.5
"""The width of DejaVu Sans Mono at that size, which is a whole number of pixels in a PNG."""
SOURCE_WIDTH = 520
PANEL, RULE, FAINT, SELECTED, ALARM, ALARM_GROUND = "#f3f3f3", "#d0d0d0", "#666666", "#dbeafb", "#c01c28", "#fbe6e7"
INKS = {
    "comment": FAINT,
    "string": "#a31515",
    "number": "#0a7544",
    "type": "#1a6f85",
    "keyword": "#8a2be2",
    "op": "#8a2be2",
    "value": "#0b4fa0",
    "encoding": "#a85400",
}


def explorer_picture(
    frame: Frame | None, failure: tuple[WorkbenchError, Lowering | None] | None, knobs: dict[str, str]
) -> Drawing:
    if failure:
        return _framed(_failure_parts(*failure, knobs))

    assert frame is not None
    lowering = frame.lowering
    settings = lowering.settings | {"target": lowering.target} | knobs
    parts = [_header(lowering.name, settings, str(frame.resources or "")), _code(frame)]
    if frame.opening in frame.main_values:
        value = lowering.values[frame.main_values[frame.opening]]
        with suppress(WorkbenchError):
            if value.layout is not None:
                parts.append(padded(panel_drawing(value.layout, WIDTH - 2 * MARGIN, value.title), MARGIN))
    return _framed([*parts, _lines([str(finding) for finding in frame.findings[:8]])])


def _failure_parts(error: WorkbenchError, lowering: Lowering | None, knobs: dict[str, str]) -> list[Drawing]:
    parts = [_header(lowering.name if lowering else "", knobs, "")]
    if lowering:
        rows = source_rows(lowering.sources)
        place = error.place if isinstance(error, KernelError) else None
        at_fault = rows[place].links[0] if place is not None and place in rows else None
        parts.append(_pane(list(rows.values()), at_fault, WIDTH, ALARM_GROUND))
    return [*parts, _lines(str(error).split("\n")[:1], ALARM)]


def _header(name: str, settings: dict[str, str], resources: str) -> Drawing:
    drawing = Drawing(WIDTH, BAR)
    drawing.rect(0, 0, WIDTH, BAR, fill=PANEL)
    text = "   ".join([name, *(f"{knob}={value}" for knob, value in settings.items())])
    drawing.text(MARGIN, BAR / 2, _cut(text, 96), size=TEXT_SIZE, mono=True, bold=True)
    drawing.text(WIDTH - MARGIN, BAR / 2, resources, anchor="end")
    return drawing


def _code(frame: Frame) -> Drawing:
    selected = frame.source[frame.opening].links[0]
    source = _pane(list(frame.source.values()), selected, SOURCE_WIDTH, SELECTED)
    rows = [row for row in frame.rows(frame.lowering.main_stage.name) if not is_location(row)]
    stage = _pane(rows, selected, WIDTH - SOURCE_WIDTH, SELECTED)

    drawing = Drawing(WIDTH, max(source.height, stage.height))
    drawing.place(source, 0, 0)
    drawing.place(stage, SOURCE_WIDTH, 0)
    drawing.line(SOURCE_WIDTH, 0, SOURCE_WIDTH, drawing.height, RULE)
    drawing.line(0, drawing.height, WIDTH, drawing.height, RULE)
    return drawing


def _pane(rows: list[Row], selected: int | None, width: int, highlight: str) -> Drawing:
    """As many rows as fit, down to a little past the last that is linked to the selected source row."""
    last = max((index for index, row in enumerate(rows) if selected in row.links), default=0)
    first = max(0, min(last + 3, len(rows)) - MOST_ROWS)
    rows = rows[first : first + MOST_ROWS]

    drawing = Drawing(width, LINE * len(rows) + MARGIN)
    for index, row in enumerate(rows):
        y = MARGIN / 2 + LINE * (index + 0.5)
        if selected in row.links:
            drawing.rect(0, y - LINE / 2, width, LINE, fill=highlight)
        drawing.text(30, y, str(row.number), size=TEXT_SIZE, fill=FAINT, mono=True, anchor="end")
        _tokens(drawing, row, y, int((width - 44) / CHARACTER))
    return drawing


def _tokens(drawing: Drawing, row: Row, y: float, columns: int) -> None:
    column = 0
    for kind, text, *_ in row.tokens:
        if kind != "location" and column < columns:
            shown = _cut(text, columns - column)
            x = 40 + CHARACTER * (column + len(shown) - len(shown.lstrip()))
            drawing.text(x, y, shown.strip(), size=TEXT_SIZE, fill=INKS.get(kind, INK), mono=True)
            column += len(text)


def _lines(lines: list[str], ink: str = INK) -> Drawing:
    return padded(stacked(Drawing(0, 0), *(paragraph(line, WIDTH - 2 * MARGIN, fill=ink) for line in lines)), MARGIN)


def _framed(parts: list[Drawing]) -> Drawing:
    drawing = stacked(*parts)
    drawing.rect(0, 0, drawing.width, drawing.height, stroke=RULE)
    return drawing


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
