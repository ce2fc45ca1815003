"""The values of a TTGIR module, each with its type and layout, read from the text alone."""

import re
from functools import cache, lru_cache

from workbench.lowering.origins import mlir_operations
from workbench.lowering.stage import Stage
from workbench.lowering.values import Value

LONGEST_ENCODING = 100_000
"""Aliases that name one another can double in length with each line, so a longer one is left as its name."""

ALIAS_DEFINITION = re.compile(r"\s*([#!](?!loc)\w+) = (.*)")
ALIAS_USE = re.compile(r"[#!]\w+(?![\w.<])")
DEFINITION = re.compile(r'\s*(%[^=]*) = "?([a-z_][\w.]*)')
REGION_HEADING = re.compile(r"\s*(?:\^|partition\d|(?:\w+\.)?func )")
ARGUMENT = re.compile(r"(%[\w$.-]+): (!?[\w.]+)")
LOOP_ARGUMENT = re.compile(r"(%[\w$.-]+) = %")
LOOP_COUNTER = re.compile(r"scf\.for (%[\w$.-]+) = ")
LOOP_COUNTER_TYPE = re.compile(r" : (i\d+) \{$")
NAME = re.compile(r"%[\w$.#-]+")
SHAPED_TYPE = re.compile(r"(?:tensor|!\w+\.memdesc)<((?:\d+x)+)(.*?)(, #.*)?>$")
PUNCTUATION = re.compile(r'"[^"]*"|->| : |, |[<({\[\])}>]')
POINTER = re.compile(r"!tt\.ptr<(\w+)[^>]*>")
BLOCK_POINTER = re.compile(r"!tt\.ptr<(tensor<.*>)(?:, \d)?>$")

Type = tuple[tuple[int, ...], str, str]
"""A shape, an element type and an encoding."""


def read_values(ttgir: Stage) -> list[Value]:
    """Every value, in the order of the text. This also reads TTIR, whose values have no layouts."""
    lines = [line.partition(" // ")[0].rstrip() for line in ttgir.lines]
    aliases = Aliases()
    last_lines = mlir_operations(lines)

    values = []
    for index, line in enumerate(lines):
        aliases.note(line)
        if definition := DEFINITION.match(line):
            op = definition[2]
            typed = _results(op, result_names(definition[1]), line, lines[last_lines.get(index, index)])
        elif REGION_HEADING.match(line):
            op, typed = "argument", [(match[1], _argument_type(match)) for match in ARGUMENT.finditer(line)]
        else:
            op, typed = "scf.for", []
        if counter := LOOP_COUNTER.search(line):
            typed.append((counter[1], width[1] if (width := LOOP_COUNTER_TYPE.search(line)) else "index"))
        values += [
            Value(name, op, ttgir.source_line(index + 1), index + 1, *aliases.read_type(type_)) for name, type_ in typed
        ]
    return values


class Aliases:
    """What names such as `#blocked` stand for, after the lines noted so far. A later one may define a name again."""

    def __init__(self) -> None:
        self._meanings: dict[str, str] = {}
        self.read_type = cache(self._read_type)

    def note(self, line: str) -> str | None:
        """The meaning of the alias that this line defines, if it defines one."""
        if alias := ALIAS_DEFINITION.match(line):
            self._meanings[alias[1]] = self.written_out(alias[2])
            self.read_type.cache_clear()
        return self._meanings[alias[1]] if alias else None

    def written_out(self, text: str) -> str:
        if sum(len(self._meanings.get(name, "")) for name in ALIAS_USE.findall(text)) > LONGEST_ENCODING:
            return text
        return ALIAS_USE.sub(lambda use: self._meanings.get(use[0], use[0]), text)

    def _read_type(self, text: str) -> Type:
        text = self.written_out(text)
        shaped = SHAPED_TYPE.match(text)
        if not shaped:
            return (), text, ""
        shape = tuple(int(length[:18]) for length in shaped[1].split("x")[:-1])
        return shape, shaped[2], text if text.startswith("!") else (shaped[3] or "").removeprefix(", ")


def _results(op: str, names: list[str], first_line: str, last_line: str) -> list[tuple[str, str]]:
    """The name and type of each result, and of each variable of a loop."""
    line = first_line if op in ("scf.for", "scf.if", "scf.while") else last_line.lstrip().removeprefix("}").lstrip(")")
    line = NAME.sub("", line.removesuffix("{").rsplit(" loc(", 1)[0])
    types = _result_types(op, line, len(names))
    typed = list(zip(names, types, strict=False))
    if op == "scf.for":
        typed += zip(LOOP_ARGUMENT.findall(first_line.partition("iter_args")[2]), types, strict=False)
    if op == "scf.while":
        inputs = _split(_split(line, "->")[0], " : ")[-1]
        typed += zip(LOOP_ARGUMENT.findall(first_line), _split(inputs[1:-1], ", "), strict=False)
    return typed


def _argument_type(argument: re.Match[str]) -> str:
    line, depth = argument.string, 0
    if line.startswith("<", argument.end()):
        for mark in PUNCTUATION.finditer(line, argument.end(), argument.end() + LONGEST_ENCODING):
            depth += (mark[0] == "<") - (mark[0] == ">")
            if depth == 0:
                return line[argument.start(2) : mark.end()]
    return argument[2]


def result_names(text: str) -> list[str]:
    """`%a, %b:2` defines %a, %b#0 and %b#1."""
    names = []
    for group in text.split(", "):
        name, _, count = group.partition(":")
        names += [f"{name}#{index}" for index in range(int(count))] if count.isdecimal() and len(count) < 5 else [name]
    return names


@lru_cache(maxsize=4096)
def _result_types(op: str, line: str, count: int) -> list[str]:
    """MLIR prints only the types that it cannot infer, so each family of operations needs its rule."""
    *operands, results = _split(line, "->")
    results = _split(results, " : ")[0 if operands else -1].removesuffix(" attributes")
    types = _split(results[1:-1] if results.startswith("(") else results, ", ")

    if op.startswith("ttg.async_") or op in ("ttng.tc_gen5_mma", "ttng.tc_gen5_mma_scaled", "ttng.tmem_store"):
        return ["!ttg.async.token"] * count
    if op == "ttng.tmem_load":
        return [*types, "!ttg.async.token"][:count]
    if op in ("tt.load", "tt.atomic_load"):
        return [block[1] if (block := BLOCK_POINTER.match(types[0])) else POINTER.sub(r"\1", types[0])]
    if op in ("arith.cmpi", "arith.cmpf"):
        shaped = SHAPED_TYPE.match(types[0])
        return [f"tensor<{shaped[1]}i1{shaped[3] or ''}>" if shaped else "i1"]
    if op == "arith.constant" and results.endswith(("true", "false")):
        return ["i1"]
    if op in ("arith.select", "select") or " to " in results:
        return [types[-1].rpartition(" to ")[2]]
    return types if len(types) == count else [types[0]] * count


def _split(text: str, separator: str) -> list[str]:
    """Split at each `separator` that stands outside all brackets and quotes."""
    parts, depth, start = [], 0, 0
    for mark in PUNCTUATION.finditer(text):
        depth += (mark[0] in "<({[") - (mark[0] in "])}>")
        if depth == 0 and mark[0] == separator:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    return [*parts, text[start:].strip()]
