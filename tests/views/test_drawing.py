import io
import re
from xml.etree import ElementTree

import numpy as np
from PIL import Image

from workbench.views.drawing import (
    FAINT_INK,
    INK,
    PANEL,
    RULE,
    Drawing,
    padded,
    paragraph,
    side_by_side,
    stacked,
    text_width,
)
from workbench.views.page import bundled_styles
from workbench.views.scene import ALARM

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


def painted(drawing):
    return Image.open(io.BytesIO(drawing.png())).convert("RGB")


def square(colour):
    drawing = Drawing(10, 10)
    drawing.rect(0, 0, 10, 10, fill=colour)
    return drawing


def test_placed_drawings_add_their_offsets_and_a_png_has_twice_the_pixels():
    image = painted(padded(stacked(square("#ff0000"), side_by_side(Drawing(10, 1), square("#0000ff"), gap=2)), 5))

    assert image.size == (64, 60)
    assert [image.getpixel((x, 10)) for x in (9, 10, 29, 30)] == [WHITE, RED, RED, WHITE]
    assert [image.getpixel((34, y)) for y in (29, 30, 49, 50)] == [WHITE, BLUE, BLUE, WHITE]


def test_cells_with_two_layers_show_both_in_every_row():
    drawing = Drawing(40, 10)
    drawing.cells(0, 0, 40, 10, np.array([[[RED]], [[BLUE]]], np.uint8))

    for row in np.asarray(painted(drawing)):
        assert {tuple(pixel) for pixel in row} == {RED, BLUE}


def test_text_is_anchored_and_centred_on_its_y():
    drawing = Drawing(100, 40)
    drawing.text(90, 20, "HEH", size=20, anchor="end")

    rows, columns = np.nonzero(np.asarray(painted(drawing))[..., 0] < 128)
    assert abs(rows.min() + rows.max() - 80) <= 2
    assert 2 * (90 - text_width("HEH", 20)) <= columns.min() < columns.max() <= 180


def test_any_text_stays_text_in_svg():
    drawing = Drawing(100, 20)
    drawing.text(0, 10, "</text><script>&\x00\n")
    drawing.text(0, 10, "")

    assert [node.text for node in ElementTree.fromstring(drawing.svg())[1:]] == ["</text><script>&  ", None]
    assert painted(drawing).size == (200, 40)


def test_a_paragraph_keeps_its_words_within_its_width():
    words = "each lane combines its value with that of another lane"
    lines = [node.text for node in ElementTree.fromstring(paragraph(words, 120).svg())[1:]]

    assert " ".join(lines) == words
    assert max(map(text_width, lines)) <= 120


def test_a_run_of_lines_with_one_stroke_is_one_path_and_the_order_is_kept():
    drawing = Drawing(10, 10)
    for x, stroke, thickness in [(1, "red", 1), (2, "red", 1), (3, "red", 2), (4, "blue", 2), (5, "red", 2)]:
        drawing.line(x, 0, x, 9, stroke, thickness)

    paths = [path.get("d") for path in ElementTree.fromstring(drawing.svg()).iterfind(".//{*}path")]
    assert paths == ["M1 0L1 9M2 0L2 9", "M3 0L3 9", "M4 0L4 9", "M5 0L5 9"]


def test_the_colours_that_the_theme_replaces_are_those_that_are_drawn():
    replaced = set(re.findall(r'\[(?:fill|stroke)="(#\w+)"\]', bundled_styles()))
    assert {INK, FAINT_INK, RULE, PANEL, ALARM} <= replaced
