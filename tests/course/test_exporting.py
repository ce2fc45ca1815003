import base64
import io

import pytest
from PIL import Image

from workbench.cli import main

nbformat = pytest.importorskip("nbformat")


def test_a_lesson_that_fails_costs_only_its_own_page(notebook, tmp_path, capsys):
    picture = io.BytesIO()
    Image.new("RGB", (2, 2)).save(picture, "png")
    (tmp_path / "a picture.png").write_bytes(picture.getvalue())
    prose = "# One & only\n\n![dots](a%20picture.png) [next](3.ipynb#top) $x_1^2$ $\\unknown{<b>}$\n\n|a|\n|-|\n|b|"
    notebook("1.ipynb", nbformat.v4.new_markdown_cell(prose), "print('50%\\r\\x1b[31m<script>done')")
    notebook("2.ipynb", "1", "1 / 0")
    notebook("3.ipynb", "6 * 7")

    assert main(["export", str(tmp_path), "--out", str(tmp_path / "out")]) == 1
    assert "2.ipynb was not exported. It failed at cell 2 with ZeroDivisionError" in capsys.readouterr().err
    pages = {path.name: path.read_text() for path in (tmp_path / "out").iterdir()}
    assert sorted(pages) == ["1.html", "3.html", "index.html"]

    assert '<a href="1.html">One &amp; only</a>' in pages["index.html"]
    assert '<pre class="wb-output">42</pre>' in pages["3.html"]
    for markup in [
        base64.b64encode(picture.getvalue()).decode(),
        'href="3.html#top"',
        '<a href="index.html">All lessons</a>',
        '<img class="wb-formula" src="data:image/svg+xml',
        "<code>\\unknown{&lt;b&gt;}</code>",
        "<td>b</td>",
        '<pre class="wb-output">&lt;script&gt;done</pre>',
    ]:
        assert markup in pages["1.html"]


def test_a_picture_on_the_network_is_refused(tmp_path):
    from workbench.course.handout import handout
    from workbench.errors import WorkbenchError

    with pytest.raises(WorkbenchError, match="needs the network"):
        handout([nbformat.v4.new_markdown_cell("![](https://example.invalid/a.png)")], "", tmp_path)


def test_two_lessons_cannot_share_a_page(notebook, tmp_path, capsys):
    assert main(["export", str(notebook("a/1.ipynb")), str(notebook("b/1.ipynb")), "--out", str(tmp_path)]) == 1
    assert "would both become 1.html" in capsys.readouterr().err
