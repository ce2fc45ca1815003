"""Source and stages as rows of highlighted tokens, each row with the source rows that it is linked to."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from pygments.lexer import Lexer, RegexLexer, bygroups
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String, Text

from workbench.errors import Place
from workbench.lowering import Lowering, Source, Stage

Location = Comment.Location
KINDS = {
    Location: "location",
    Comment: "comment",
    String: "string",
    Number: "number",
    Keyword.Type: "type",
    Keyword: "keyword",
    Operator.Word: "keyword",
    Name.Function: "op",
    Name.Variable: "value",
    Name.Attribute: "encoding",
}

BRACKETED = r'(?:[^()"\n]|"[^"\n]*"|\((?:[^()"\n]|"[^"\n]*"|\([^()\n]*\))*\))*'
INLINE_RULES: list[Any] = [
    (r"[ \t]+(?!loc\()|\n", Text),
    (r"%[\w$.#-]+|U?[RP](?:\d+|Z|T)\b|[vsa](?:\d+\b|\[\d+:\d+\])", Name.Variable),
    (rf" ?loc\({BRACKETED}\)|,? ?!dbg !\d+", Location),
    (r'"(?:[^"\\\n]|\\.)*"', String),
    (r"#[A-Za-z][\w.]*", Name.Attribute),
    (r"(?:\d+x)*(?:!\w+\.[\w.]+|(?:[if]|bf)\d+\w*|tensor|float|half|double|ptr|void)\b", Keyword.Type),
    (r"-?(?:0[xf][0-9a-fA-F]+|\d[\d.]*(?:e[+-]\d+)?)\b", Number),
    (r"(?://|(?<= ); ).*", Comment),
    (r"[\w.$@]+|[^\w\s%#!\"/;,-]+|.", Text),
]


class IrLexer(RegexLexer):
    """For every stage. Pygments has no lexer for MLIR or SASS, and splits a PTX operation at each dot."""

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (
                r"^(?:#loc\d* =|!\d+ =|!llvm|!nvvm|\s*\.(?:loc|file|cfi_\w+)\b|\s*//##|(?:\$L__|\.L)(?:tmp|func)).*",
                Location,
            ),
            (r"^[ \t]*\.section\s+\.debug_(?s:.*?)(?=^\s*\.(?:section\s+(?!\.debug)|amdgpu_metadata)|\Z)", Location),
            (r"^[ \t]*// (?:begin|end) inline asm", Location),
            (r"^[ \t]*(?://|;).*", Comment),
            (r"^[\w.$]+:(?!:)", Text),
            (
                r"^([ \t]*)(?:(/\*[0-9a-f]+\*/ )( *))?((?:@!?%?\w+ )?)(\"?[A-Za-z][\w.:]*\"?)",
                bygroups(Text, Comment, Location, Name.Variable, Name.Function),
            ),
            (
                r"(?<!\S)(= (?:tail )?)(\"?[a-z]\w*\.[\w.]+\"?|(?<=[\w\"] = )[a-z]{2,}(?= )|(?<=tail )call)",
                bygroups(Text, Name.Function),
            ),
            *INLINE_RULES,
        ]
    }


class Row(NamedTuple):
    """One line on screen."""

    number: int
    tokens: list[list[Any]]
    """Each is [kind, text], and for a TTGIR value [kind, text, its index in the lowering's values]."""
    links: list[int]
    """The source rows that it came from, innermost first."""


def source_rows(sources: Iterable[Source]) -> dict[Place, Row]:
    """The kernel and its helpers, one after another. Each row is linked to itself."""
    rows: dict[Place, Row] = {}
    for source in sources:
        for place, tokens in zip(source.lines, _tokens_by_line(PythonLexer(), source.text), strict=False):
            rows.setdefault(place, Row(place.line, tokens, [len(rows)]))
    return rows


def stage_rows(lowering: Lowering, stage: Stage, source: dict[Place, Row]) -> list[Row]:
    lines = zip(_tokens_by_line(IrLexer(stripnl=False), stage.text), stage.origins, strict=False)
    rows = [
        Row(number, tokens, list(dict.fromkeys(source[place].links[0] for place in origin)))
        for number, (tokens, origin) in enumerate(lines, 1)
    ]
    if stage is lowering.main_stage:
        _link_values(lowering, rows)
    return rows


def meanings(stage: Stage, rows: list[Row]) -> dict[str, str]:
    """A sentence for each operation in the rows that the glossary knows."""
    entries = _glossary().get(stage.name, _glossary()["mlir"])
    found = {}
    for op in {token[1] for row in rows for token in row.tokens if token[0] == "op"}:
        name = op.strip('"')
        starts = [name[: part.end()] for part in re.finditer(r"[^._:]+", name)]
        if known := [start for start in starts if start in entries]:
            found[op] = entries[known[-1]]
    return found


def is_location(row: Row) -> bool:
    """Whether the row has nothing to show while locations are hidden."""
    return all(kind == "location" or not text.strip() for kind, text, *_ in row.tokens)


def _tokens_by_line(lexer: Lexer, text: str) -> list[list[list[Any]]]:
    lines: list[list[list[Any]]] = [[]]
    for token_type, piece in lexer.get_tokens(text):
        kind = _kind(token_type)
        for index, part in enumerate(piece.split("\n")):
            if index:
                lines.append([])
            if lines[-1] and not kind and not lines[-1][-1][0]:
                lines[-1][-1][1] += part
            elif part:
                lines[-1].append([kind, part])
    return lines


@cache
def _kind(token_type: Any) -> str:
    return next((kind for family, kind in KINDS.items() if token_type in family), "")


def _link_values(lowering: Lowering, rows: list[Row]) -> None:
    """Regions may reuse a name, so a use belongs to the latest definition above it."""
    waiting = list(enumerate(lowering.values))[::-1]
    latest: dict[str, int] = {}
    for row in rows:
        while waiting and waiting[-1][1].ir_line == row.number:
            index, value = waiting.pop()
            latest[value.name] = index
            if value.name.endswith("#0"):
                latest[value.name.removesuffix("#0")] = index

        is_block_header = "".join(token[1] for token in row.tokens[:2]).lstrip().startswith("^")
        for token in row.tokens:
            if is_block_header:
                latest.pop(token[1], None)
            elif token[0] == "value" and token[1] in latest:
                token.append(latest[token[1]])


@cache
def _glossary() -> dict[str, dict[str, str]]:
    """A table for each stage, and one named mlir for those that have none of their own."""
    tables: dict[str, dict[str, str]] = {}
    for file in Path(__file__).parent.glob("glossary*.toml"):
        for stage, entries in tomllib.loads(file.read_text(encoding="utf-8")).items():
            tables.setdefault(stage, {}).update(entries)
    return tables
