"""Source and stages as the browser gets them: the text, and for each line the source rows that it is linked to.

A stage can have 50,000 lines, so it is not split into tokens here. The browser applies `SYNTAX` to the lines in sight.
"""

import re
import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from workbench.errors import Place
from workbench.lowering import Source, Stage
from workbench.lowering.noise import INLINE_LOCATION, location_lines
from workbench.views.base import State
from workbench.views.page import Repeated

Token = tuple[str, str]
"""A kind, which is empty for plain text, and the text."""

PYTHON_KINDS: dict[Any, str] = {
    Comment: "comment",
    String: "string",
    Number: "number",
    Keyword: "keyword",
    Operator.Word: "keyword",
    Name.Function: "op",
}

RULES = {
    r"^([ \t]*(?://|;).*)": ["comment"],
    r"^([\w.$]+:)(?!:)": [""],
    r'^([ \t]*)(?:(/\*[0-9a-f]+\*/ )( *))?((?:@!?%?\w+ )?)("?[A-Za-z][\w.:]*"?)(?![\w.:\[=])': [
        *("", "comment", "location", "value", "op")
    ],
    r'(?<=[\w"\]] )(= (?:tail )?)([a-z]\w*\.[\w.]+|"[a-z][\w.]+"(?=\()|[a-z_]{2,}(?= )|(?<=\] = )\w+)': ["", "op"],
    f"({INLINE_LOCATION})": ["location"],
    r"(?<=[\]})] )([a-z][a-z0-9-]+)(?=\()": ["op"],
    r"(%[\w$.#-]+|U?[RP](?:\d+|Z|T)\b|[vsa](?:\d+\b|\[\d+:\d+\]))": ["value"],
    r'("(?:[^"\\]|\\.)*")': ["string"],
    r"(#[A-Za-z][\w.]*)": ["encoding"],
    r"((?:\d+x)*(?:!\w+\.[\w.]+|(?:[if]|bf)\d+\w*|tensor|float|half|double|ptr|void)\b)": ["type"],
    r"(-?(?:0[xf][0-9a-fA-F]+|\d[\d.]*(?:e[+-]\d+)?)\b)": ["number"],
    r"((?://|(?<= )(?<!lambda ); ).*)": ["comment"],
    r"([\w.$@]+|.)": [""],
}
"""One syntax for every stage, with a kind for each group. Pygments has no lexer for MLIR or SASS."""

SYNTAX = Repeated(pattern="|".join(RULES), kinds=[kind for kinds in RULES.values() for kind in kinds])


class SourceRows:
    """The kernel and its helpers, one after another. A row is an index into them."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.tokens: dict[Place, list[Token]] = {}
        self.starts: list[int] = []
        self._is_outline = not any(source.function for source in sources)
        for source in sources:
            self.starts.append(len(self.tokens))
            self.tokens |= zip(source.lines, _python_tokens(source.text), strict=False)
        self.row = {place: index for index, place in enumerate(self.tokens)}

    def state(self) -> State:
        rows = [[place.line, tokens] for place, tokens in self.tokens.items()]
        return {"rows": rows, "helpers": self.starts[1:], "isOutline": self._is_outline}


def listing_state(stage: Stage, source: SourceRows) -> State:
    """Each line has the index of its chain of source rows, innermost first."""
    chains: dict[tuple[Place, ...], int] = {}
    indices = [chains.setdefault(origin, len(chains)) for origin in stage.origins]
    return {
        "text": stage.text.rstrip("\n").encode(),
        "chains": [list(dict.fromkeys(source.row[place] for place in origin)) for origin in chains],
        "chainOfLine": np.array(indices, "<i4").tobytes(),
        "isLocation": bytes(location_lines(stage.lines)),
        "syntax": SYNTAX,
        "meanings": _glossary().get(stage.name, _glossary()["mlir"]),
    }


def ir_tokens(line: str) -> list[Token]:
    groups = (zip(SYNTAX["kinds"], match.groups(), strict=True) for match in re.finditer(SYNTAX["pattern"], line))
    return [(kind, text) for group in groups for kind, text in group if text]


def _python_tokens(text: str) -> list[list[Token]]:
    lines: list[list[Token]] = [[]]
    for token_type, piece in PythonLexer(stripnl=False).get_tokens(text):
        kind = next((kind for family, kind in PYTHON_KINDS.items() if token_type in family), "")
        first, *others = piece.split("\n")
        lines[-1] += [(kind, first)] if first else []
        lines += [[(kind, part)] if part else [] for part in others]
    return lines


@cache
def _glossary() -> dict[str, dict[str, str]]:
    """A table for each stage, and one named mlir for those that have none of their own."""
    tables: dict[str, dict[str, str]] = {}
    for file in Path(__file__).parent.glob("glossary*.toml"):
        for stage, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
            tables.setdefault(stage, Repeated()).update(entries)
    return tables
