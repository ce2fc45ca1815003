"""The values of a TTGIR module, each with its type and layout, read from the text alone."""

import re

from workbench.lowering.origins import mlir_operations
from workbench.lowering.stage import Stage
from workbench.lowering.values import Value

ALIAS_DEFINITION = re.compile(r"(#(?!loc)\w+) = (.*)")
ALIAS_USE = re.compile(r"#\w+(?![\w.<])")
DEFINITION = re.compile(r'\s*(?:(%[^=]*?) = )?"?([a-z_]+\.[\w.]+)')
LOOP_ARGUMENT = re.compile(r"(%[\w$.-]+) = %")
SHAPED_TYPE = re.compile(r"(?:tensor|!ttg\.memdesc)<((?:\d+x)+)(.*?)(, #.*)?>$")
PUNCTUATION = re.compile(r'"[^"]*"|->| : |, |[<({\[\])}>]')
POINTER = re.compile(r"!tt\.ptr<(\w+)[^>]*>")


def read_values(ttgir: Stage) -> list[Value]:
    """Every value, in the order of the text."""
    aliases: dict[str, str] = {}

    def written_out(text: str) -> str:
        return ALIAS_USE.sub(lambda use: aliases.get(use[0], use[0]), text)

    values = []
    for first, last in sorted(mlir_operations(ttgir.lines).items()):
        line = ttgir.lines[first]
        if alias := ALIAS_DEFINITION.match(line):
            aliases[alias[1]] = written_out(alias[2])
        elif (definition := DEFINITION.match(line)) and definition[1]:
            op, names = definition[2], _result_names(definition[1])
            types = _result_types(op, line, ttgir.lines[last], len(names))
            typed = list(zip(names, types, strict=True))
            if op == "scf.for":
                typed += zip(LOOP_ARGUMENT.findall(line.partition("iter_args")[2]), types, strict=True)
            values += [_value(name, op, written_out(type_), ttgir, first + 1) for name, type_ in typed]
    return values


def _value(name: str, op: str, type_: str, ttgir: Stage, ir_line: int) -> Value:
    shaped = SHAPED_TYPE.match(type_)
    if not shaped:
        return Value(name, op, ttgir.source_line(ir_line), ir_line, (), type_)

    shape = tuple(map(int, shaped[1].split("x")[:-1]))
    encoding = type_ if type_.startswith("!ttg.memdesc") else (shaped[3] or "").removeprefix(", ")
    return Value(name, op, ttgir.source_line(ir_line), ir_line, shape, shaped[2], encoding)


def _result_names(text: str) -> list[str]:
    """`%a, %b:2` defines %a, %b#0 and %b#1."""
    names = []
    for group in text.split(", "):
        name, _, count = group.partition(":")
        names += [f"{name}#{index}" for index in range(int(count))] if count else [name]
    return names


def _result_types(op: str, first_line: str, last_line: str, count: int) -> list[str]:
    """MLIR prints only the types that it cannot infer, so each family of operations needs its rule."""
    line = first_line if op in ("scf.for", "scf.if", "scf.while") else last_line.lstrip().removeprefix("}").lstrip(")")
    line = line.removesuffix("{").rsplit(" loc(", 1)[0]
    *operands, results = _split(line, "->")
    results = _split(results, " : ")[0 if operands else -1].removesuffix(" attributes")
    types = _split(results[1:-1] if results.startswith("(") else results, ", ")

    if op.startswith("ttg.async_") or op in ("ttng.tc_gen5_mma", "ttng.tc_gen5_mma_scaled", "ttng.tmem_store"):
        return ["!ttg.async.token"] * count
    if op == "ttng.tmem_load":
        return [*types, "!ttg.async.token"][:count]
    if op in ("tt.load", "tt.atomic_load"):
        return [POINTER.sub(r"\1", types[0])]
    if op in ("arith.cmpi", "arith.cmpf"):
        shaped = SHAPED_TYPE.match(types[0])
        return [f"tensor<{shaped[1]}i1{shaped[3] or ''}>" if shaped else "i1"]
    if op == "arith.constant" and results.endswith(("true", "false")):
        return ["i1"]
    if op == "arith.select" or " to " in results:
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
