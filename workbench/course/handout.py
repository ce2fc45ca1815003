"""An executed notebook as one page. Pictures, formulas and views are all inside it."""

import base64
import html
import io
import mimetypes
import re
from collections.abc import Iterable, Mapping
from itertools import groupby
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import mistune
from matplotlib.font_manager import FontProperties
from matplotlib.mathtext import math_to_image
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from workbench.errors import WorkbenchError
from workbench.files import read_whole
from workbench.views.page import EMBEDDED_VIEW, standalone_page

COLOUR_CODES = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
NEIGHBOUR = re.compile(r"^([^:/#]+)\.ipynb(?=#|$)")
FORMULA_POINTS = 13
INDEX = "index.html"
NOTICE = (
    "This is a saved copy, with every cell already run. You can hover, step through the pictures and turn an "
    "explorer's knobs. To change code or check an exercise, open the notebook."
)


def handout(cells: list[NotebookNode], title: str, folder: Path, has_index: bool = False) -> str:
    """`folder` is where the prose's pictures are."""
    scripts = [view["script"] for cell in cells for view in _views_in(cell)]
    way_back = f'<nav><a href="{INDEX}">All lessons</a></nav>' if has_index else ""
    parts = [way_back, f'<p class="wb-notice">{NOTICE}</p>', *(_cell(cell, folder) for cell in cells), way_back]
    return page("\n".join(parts), scripts, title)


def page(body: str, scripts: Iterable[str], title: str) -> str:
    light, dark = (HtmlFormatter(style=style).get_token_style_defs(".wb-input") for style in ("default", "github-dark"))
    styles = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    for scheme, rules in [("light", light), ("dark", dark)]:
        styles += f"@media (prefers-color-scheme: {scheme}) {{{''.join(rules)}}}"
    return standalone_page(f'<article class="wb-handout">{body}</article>', scripts, title, styles)


def title_of(cells: list[NotebookNode]) -> str:
    """The first heading of the top level, if there is one."""
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    heading = re.search(r"^# +(.+)", prose, re.MULTILINE)
    return heading[1].replace("`", "") if heading else ""


class _Prose(mistune.HTMLRenderer):
    """The notebook has just been run, so its own HTML is trusted as its code was."""

    def __init__(self, folder: Path, attachments: Mapping[str, Mapping[str, str]]) -> None:
        super().__init__(escape=False)
        self._folder, self._attachments = folder, attachments

    def link(self, text: str, url: str, title: str | None = None) -> str:
        return super().link(text, NEIGHBOUR.sub(r"\1.html", url), title)

    def image(self, text: str, url: str, title: str | None = None) -> str:
        name, alt = unquote(url), mistune.util.striptags(text)
        if attached := self._attachments.get(name.removeprefix("attachment:")):
            kind, content = next(iter(attached.items()))
            url = f"data:{kind};base64,{''.join(content)}"
        elif re.match("https?:|//", url):
            raise WorkbenchError(f"Its picture {url} needs the network. Put a copy beside the notebook, and use that.")
        elif not url.startswith("data:"):
            url = _data_url(mimetypes.guess_type(name)[0] or "image/png", read_whole(self._folder / name))
        return f'<img src="{html.escape(url)}" alt="{alt}">'

    def inline_math(self, text: str) -> str:
        """Set by matplotlib, which knows most of TeX's mathematics. What it does not know is shown as written."""
        picture, font = io.BytesIO(), FontProperties(size=FORMULA_POINTS, math_fontfamily="cm")
        try:
            depth = math_to_image(f"${' '.join(text.split())}$", picture, font, format="svg")
        except ValueError:
            return f"<code>{html.escape(text)}</code>"
        source = _data_url("image/svg+xml", picture.getvalue())
        return f'<img class="wb-formula" src="{source}" alt="{html.escape(text)}" style="vertical-align:{-depth}pt">'

    def block_math(self, text: str) -> str:
        return f'<span class="wb-display-formula">{self.inline_math(text)}</span>'


def _cell(cell: NotebookNode, folder: Path) -> str:
    if cell.cell_type == "markdown":
        return _markdown(cell.source, folder, cell.get("attachments", {}))
    if cell.cell_type == "raw" or not cell.source.strip():
        return ""
    code = highlight(cell.source, PythonLexer(), HtmlFormatter(nowrap=True))
    parts = [f'<pre class="wb-input">{code}</pre>']
    for is_printed, outputs in groupby(cell.outputs, lambda output: output.output_type == "stream"):
        if is_printed:
            parts.append(_text("".join(output.text for output in outputs)))
        else:
            parts += [_output(output, folder) for output in outputs]
    return "".join(parts)


def _markdown(text: str, folder: Path, attachments: Mapping[str, Any]) -> str:
    render = mistune.create_markdown(renderer=_Prose(folder, attachments), plugins=["math", "strikethrough", "table"])
    return f'<div class="wb-prose">{render(text)}</div>'


def _output(output: NotebookNode, folder: Path) -> str:
    """In the richest form that it has."""
    data = output.get("data", {})
    if EMBEDDED_VIEW in data:
        return str(data[EMBEDDED_VIEW]["markup"])
    if "text/html" in data:
        return f'<div class="wb-output">{data["text/html"]}</div>'
    if "text/markdown" in data:
        return _markdown(data["text/markdown"], folder, {})

    for kind in filter(data.__contains__, ["image/svg+xml", "image/png", "image/jpeg"]):
        content = data[kind].encode() if kind == "image/svg+xml" else base64.b64decode(data[kind])
        width = output.metadata.get(kind, {}).get("width", "")
        return f'<img class="wb-output" src="{_data_url(kind, content)}" width="{html.escape(str(width))}" alt="">'

    return _text(data.get("text/plain") or "\n".join(output.get("traceback", [])))


def _text(text: str) -> str:
    """As a terminal would leave it, less the colours."""
    lines = [line.rpartition("\r")[2] for line in COLOUR_CODES.sub("", text).replace("\r\n", "\n").split("\n")]
    shown = "\n".join(lines).rstrip()
    return f'<pre class="wb-output">{html.escape(shown)}</pre>' if shown else ""


def _views_in(cell: NotebookNode) -> list[Any]:
    bundles = [output.get("data", {}) for output in cell.get("outputs", [])]
    return [data[EMBEDDED_VIEW] for data in bundles if EMBEDDED_VIEW in data]


def _data_url(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
