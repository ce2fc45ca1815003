"""Packs the views' JavaScript and CSS so that a browser needs nothing else."""

import base64
import html
import json
import re
import zlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from string import Template
from typing import Any

FOLDER = Path(__file__).parent
IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:class|const|function|async function) (\w+))", re.MULTILINE)

EMBEDDED_VIEW = "application/vnd.workbench.embedded-view+json"
"""The type of a notebook output that holds an `embedded_view`."""

Replies = dict[str, str]
"""What Python would have answered: for each `request`, the `compressed` keys that change."""


class Repeated(dict[str, Any]):
    """A part of a state that may be in it many times, too far apart for deflate to notice. A page holds it once."""


@cache
def bundled_script(name: str) -> str:
    """A module, after one copy of each module that it needs, each in a scope of its own.

    anywidget loads a module from a blob, against which a relative import cannot resolve. Only named imports from
    this folder and exported declarations are understood.
    """
    modules: dict[str, str] = {}
    _collect(Path(name).stem, modules)
    *needed, (_, main) = modules.items()
    return "\n".join([*(_in_own_scope(stem, source) for stem, source in needed), main])


def _collect(stem: str, modules: dict[str, str]) -> None:
    """Add a module after those that it imports, with each import turned into a constant."""
    source = (FOLDER / f"{stem}.js").read_text(encoding="utf-8")
    for _, imported in IMPORT.findall(source):
        if imported not in modules:
            _collect(imported, modules)
    modules[stem] = IMPORT.sub(r"const \1 = \2_module;", source)


def _in_own_scope(stem: str, source: str) -> str:
    exported = ", ".join(name for _, name in EXPORT.findall(source))
    body = EXPORT.sub(r"\1", source)
    return f"const {stem}_module = (() => {{\n{body}\nreturn {{ {exported} }};\n}})();"


@cache
def bundled_styles() -> str:
    return "\n".join(sheet.read_text(encoding="utf-8") for sheet in sorted(FOLDER.glob("*.css")))


def embedded_view(script: str, state: dict[str, Any], replies: Replies) -> str:
    """The element in which page.js will draw `state` with `script`."""
    content = json.dumps({"script": script, "state": compressed(state), "replies": replies}).replace("<", "\\u003c")
    return f'<div class="wb-embedded"><script type="application/json">{content}</script></div>'


def standalone_page(body: str, scripts: Iterable[str], title: str, styles: str = "") -> str:
    """An HTML document around markup with embedded views, holding one copy of each script that they name."""
    return Template((FOLDER / "page.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(title),
        styles=bundled_styles() + styles,
        body=body,
        host=_script_url("page.js"),
        scripts=compressed({name: bundled_script(name) for name in scripts}),
    )


def compressed(state: dict[str, Any]) -> str:
    """As JSON, deflated, in base64."""
    text = json.dumps(_without_repeats(state, {}), default=_bytes_as_json, separators=(",", ":"))
    return base64.b64encode(zlib.compress(text.encode())).decode()


def _bytes_as_json(data: bytes) -> dict[str, str]:
    return {"$bytes": base64.b64encode(data).decode()}


def _without_repeats(value: Any, numbers: dict[int, int]) -> Any:
    if isinstance(value, Repeated):
        first = {} if id(value) in numbers else {"content": value}
        return {"$repeated": numbers.setdefault(id(value), len(numbers)), **first}
    if isinstance(value, dict):
        return {key: _without_repeats(item, numbers) for key, item in value.items()}
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_without_repeats(item, numbers) for item in value]
    return value


def request(key: str, value: Any) -> str:
    """How page.js looks up the reply to a key being set."""
    return json.dumps([key, value], separators=(",", ":"), ensure_ascii=False)


def _script_url(name: str) -> str:
    return "data:text/javascript;base64," + base64.b64encode(bundled_script(name).encode()).decode()
