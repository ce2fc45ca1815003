"""Mosaic GPU's MLIR: its values, each with the layout of its `FragmentedArray`, read from the text alone."""

import re
from contextlib import suppress
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError
from workbench.layouts import layout
from workbench.layouts.mosaic import NAMED
from workbench.lowering.origins import mlir_operations
from workbench.lowering.values import Value

if TYPE_CHECKING:
    from workbench.lowering.stage import Stage

MARK = "workbench.register"
"""The attribute that says which array a register belongs to, where the kernel was written a thread at a time."""

ATTRIBUTE = r"#mosaic_gpu\.(Tiled|WGStridedFrag|WGSplatFrag)Layout<(?:[^<>]|<[^<>]*>)*>"
LAYOUT = re.compile(rf"{ATTRIBUTE}|#\w+")
ALIAS = re.compile(r"(#\w+) = (#mosaic_gpu\..*)")
DEFINITION = re.compile(r'\s*(%[^=]*?) = "?([a-z_]+\.[\w.]+)')
RESULT_LAYOUTS = re.compile(r"\bout_layouts = \[((?:[^\[\]]|\[(?:[^\[\]]|\[[^\[\]]*\])*\])*)\]")
REGISTER_OF = re.compile(rf"{MARK} = \{{index = \d+ : i64, layout = (#\w+), of = (vector<\w+>)\}}")
VECTOR = re.compile(r"vector<((?:\d+x)*)(\w+)>")


def with_layout_aliases(text: str) -> str:
    """The same module with each layout written once, at the top. Spelt out, they make lines of 600 characters."""
    aliases: dict[str, str] = {}

    def shortened(found: re.Match[str]) -> str:
        if found[0] not in aliases:
            stem = _known_name(found[0]) or found[1].removeprefix("WG").removesuffix("Frag").lower()
            earlier = [alias for alias in aliases.values() if alias.rstrip("0123456789") == f"#{stem}"]
            aliases[found[0]] = f"#{stem}{len(earlier) or ''}"
        return aliases[found[0]]

    body = re.sub(ATTRIBUTE, shortened, text)
    return "".join(f"{alias} = {attribute}\n" for attribute, alias in aliases.items()) + body


def read_mosaic_values(mosaic: "Stage") -> list[Value]:
    """Every value that has a layout, in the order of the text."""
    aliases = {found[1]: found[2] for found in map(ALIAS.match, mosaic.lines) if found}
    values = []
    for first, last in sorted(mlir_operations(mosaic.lines).items()):
        definition = DEFINITION.match(mosaic.lines[first])
        if not definition:
            continue

        line = mosaic.source_line(first + 1)
        for name, type_, encoding in _arrays(definition, mosaic.lines[first], mosaic.lines[last]):
            sizes, dtype = VECTOR.findall(type_)[0]
            shape = tuple(map(int, sizes.split("x")[:-1]))
            values.append(Value(name, definition[2], line, first + 1, shape, dtype, aliases.get(encoding, encoding)))
    return values


def _arrays(definition: re.Match[str], first_line: str, last_line: str) -> list[tuple[str, str, str]]:
    """The name, type and layout of each array that an operation defines."""
    # It imports Stage, which imports this module.
    from workbench.lowering.ttgir_values import LOOP_ARGUMENT, result_names

    names, op = result_names(definition[1]), definition[2]
    if register := REGISTER_OF.search(last_line):
        return [(names[0], register[2], register[1])]

    written = RESULT_LAYOUTS.search(last_line) or RESULT_LAYOUTS.search(first_line)
    if not written:
        return []

    layouts = [found[0] for found in LAYOUT.finditer(written[1])]
    types = _result_types(op, first_line, last_line, len(names))
    groups = [names, LOOP_ARGUMENT.findall(first_line.partition("iter_args")[2])]
    arrays = []
    for group in groups:
        vectors = [(name, type_) for name, type_ in zip(group, types, strict=False) if VECTOR.fullmatch(type_)]
        arrays += [(*vector, encoding) for vector, encoding in zip(vectors, layouts, strict=False)]
    return arrays


def _result_types(op: str, first_line: str, last_line: str, count: int) -> list[str]:
    """An operation of scf lists its results after an arrow. Any other has its result as the last vector type."""
    if op.startswith("scf."):
        return re.findall(r"[!\w.]+(?:<(?:[^<>]|<[^<>]*>)*>)?", first_line.rpartition("->")[2])[:count]

    types = [found[0] for found in VECTOR.finditer(last_line.rsplit(" loc(", 1)[0])][-count:]
    if op in ("arith.cmpi", "arith.cmpf"):
        return [VECTOR.sub(r"vector<\1i1>", types[0])]
    return types


def _known_name(attribute: str) -> str | None:
    """wgmma_row for WGMMA_ROW_LAYOUT."""
    with suppress(WorkbenchError):
        text = layout(attribute).text
        names = [name for name, known in NAMED.items() if known.text == text]
        return names[0].replace("_LAYOUT", "").lower() if names else None
    return None


def kernel_name(text: str) -> str:
    return str(re.findall(r'func\.func @"?(\S*?)_mosaic_gpu"?\(', text)[0])


def shared_bytes(text: str) -> int:
    """The shared memory that the launch asks for."""
    size = re.findall(r"dynamic_shared_memory_size (%[\w$.-]+)", text)[0]
    return int(re.findall(rf"{re.escape(size)} = arith\.constant (\d+)", text)[0])
