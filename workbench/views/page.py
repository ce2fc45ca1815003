"""Packs the views' JavaScript and CSS so that a browser needs nothing else."""

import base64
import html
import json
import re
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

FOLDER = Path(__file__).parent
RELATIVE_IMPORT = re.compile(r'(?<=from ")\./([\w/]+\.js)(?=";)')


@cache
def bundled_script(name: str) -> str:
    """A module with those that it imports inlined as data URLs.

    anywidget loads a module from a blob, against which a relative import cannot resolve.
    """
    source = (FOLDER / name).read_text(encoding="utf-8")
    return RELATIVE_IMPORT.sub(lambda match: _script_url(match[1]), source)


@cache
def bundled_styles() -> str:
    return "\n".join(sheet.read_text(encoding="utf-8") for sheet in sorted(FOLDER.glob("*.css")))


def standalone_page(script: str, state: dict[str, Any], title: str) -> str:
    """An HTML document that draws `state` with `script`."""
    state_json = json.dumps(state, default=lambda data: {"$bytes": base64.b64encode(data).decode()})
    return Template((FOLDER / "page.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(title),
        styles=bundled_styles(),
        state=state_json.replace("<", "\\u003c"),
        host=_script_url("page.js"),
        script=_script_url(script),
    )


def _script_url(name: str) -> str:
    return "data:text/javascript;base64," + base64.b64encode(bundled_script(name).encode()).decode()
