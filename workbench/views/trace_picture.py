"""One step of a trace as a static picture."""

from workbench.runtime.trace_accesses import program_name
from workbench.views.arrangement import Size
from workbench.views.drawing import FAINT_INK, INK, PANEL, RULE, Drawing, padded, paragraph, stacked, text_width
from workbench.views.explorer_picture import (
    ALARM,
    ALARM_GROUND,
    MARGIN,
    SELECTED,
    WIDTH,
    Row,
    beside,
    framed,
    header,
    pane,
    text_lines,
)
from workbench.views.grid_drawing import grid_drawing
from workbench.views.listing import SourceRows
from workbench.views.trace_frame import Frame, Program, Strip

SOURCE_WIDTH, MOST_ROWS, MOST_STRIPS, STRIP_HEIGHT = 720, 10, 6, 36
ARRAY_ROOM, SECTORS_ROOM = Size(WIDTH - 2 * MARGIN, 260), Size(WIDTH - 2 * MARGIN, 170)
PROGRAM_INK, ACCESS_INK = "#a9cbee", "#0b62c4"


def trace_picture(program: Program, step: int, source: SourceRows) -> Drawing:
    trace = program.trace
    frame = Frame(program, step) if program.accesses else None
    settings = {"grid": str(trace.grid), **trace.lowering.labels}
    where = (
        f"program {program_name(frame.access.program)}, access {step} of 0–{len(program.accesses) - 1}" if frame else ""
    )
    parts = [
        header(trace.lowering.name, settings, where),
        beside(_source(program, frame, source), _strips(frame.strips if frame else [])),
    ]
    if mistakes := trace.mistakes_so_far:
        parts.append(text_lines([str(mistake) for mistake in mistakes[:6]], ALARM))
    if frame:
        parts.append(padded(_access(frame), MARGIN))
    return framed([*parts, text_lines([trace.verdict], FAINT_INK)])


def _source(program: Program, frame: Frame | None, source: SourceRows) -> Drawing:
    grounds = {frame.access.place: SELECTED} if frame else {}
    grounds |= {mistake.place: ALARM_GROUND for mistake in program.trace.mistakes_so_far}
    rows = [Row(place.line, tokens, grounds.get(place)) for place, tokens in source.tokens.items()]
    first = max(0, min((source.row[frame.access.place] if frame else 0) + 3, len(rows)) - MOST_ROWS)
    return pane(rows[first : first + MOST_ROWS], SOURCE_WIDTH)


def _strips(strips: list[Strip]) -> Drawing:
    """Of many arguments, the first few, with the one that is accessed among them."""
    shown = sorted(strips, key=lambda strip: not strip.access)[:MOST_STRIPS] if len(strips) > MOST_STRIPS else strips
    width = WIDTH - SOURCE_WIDTH - 2 * MARGIN
    drawing = Drawing(width, STRIP_HEIGHT * len(shown))
    for index, strip in enumerate(shown):
        top = index * STRIP_HEIGHT
        drawing.text(0, top + 8, strip.name[:24], 12.5, mono=True, bold=bool(strip.access))
        drawing.text(width, top + 8, strip.kind, 12, FAINT_INK, anchor="end")
        drawing.rect(0, top + 18, width, 10, PANEL, RULE)
        for stretches, ink in [(strip.program, PROGRAM_INK), (strip.access, ACCESS_INK), (strip.mistakes, ALARM)]:
            for start, length in stretches:
                drawing.rect(start * width, top + 18, length * width, 10, ink)
    return padded(drawing, MARGIN)


def _access(frame: Frame) -> Drawing:
    width = ARRAY_ROOM.width
    parts = [paragraph(frame.title, width, 15, bold=True), paragraph(frame.access.explain(), width, 14)]
    parts.append(grid_drawing(frame.grids.array, "thread", ARRAY_ROOM))
    if frame.grids.sectors:
        parts.append(grid_drawing(frame.grids.sectors, "thread", SECTORS_ROOM))
    return stacked(*parts, _legend(frame.legend), gap=6)


def _legend(entries: list[tuple[str, str]]) -> Drawing:
    drawing, x, y = Drawing(ARRAY_ROOM.width, 20), 0.0, 10.0
    for colour, meaning in entries:
        width = 34 + text_width(meaning, 12)
        if x + width > drawing.width:
            x, y, drawing.height = 0, y + 20, drawing.height + 20
        drawing.rect(x, y - 6, 12, 12, colour, RULE)
        drawing.text(x + 17, y, meaning, 12, INK)
        x += width
    return drawing
