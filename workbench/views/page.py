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
IMPORT = re.compile(r'^import (\{[^}]*\}) from "\./(\w+)\.js";', re.MULTILINE)
EXPORT = re.compile(r"^export ((?:class|const|function|async function) (\w+))", re.MULTILINE)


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
