"""Which source lines each line of a stage came from, read from the stage's own debug information.

An origin is a chain of places, innermost first: a line of `tl.max`, then the line that called it. Each reader
takes a stage's lines and gives an origin for every one, empty where the compiler recorded none.
"""

import re
from collections import defaultdict
from collections.abc import Callable

from workbench.errors import Place

Origin = tuple[Place, ...]

DEEPEST_CHAIN = 100

MLIR_ALIAS = re.compile(r"(#loc\d*) = loc\((.*)\)$")
MLIR_LOCATION = re.compile(r'"((?:[^"\\]|\\.)*)":(\d{1,9}):\d+|(#loc\d*)')
LLVM_NODE = re.compile(r"!(\d+) = (?:distinct )?!DI\w+\((.*)\)$")
LLVM_FIELD = re.compile(r'(\w+): (?:!?(\d+)|"([^"]*)")')
LLVM_USE = re.compile(r"!dbg !(\d+)")
ASSEMBLY_FILE = re.compile(r'\s*\.file\s+(\d+) .*?"([^"]*)"(?:, \d+, \d+)?\s*$')
ASSEMBLY_LOC = re.compile(r"\s*\.loc\s+((\d+) (\d+) \d+)(?:.*inlined_at (\d+ \d+ \d+))?(?:.*?@\[(.*))?")
COMMENTED_PLACE = re.compile(r"([^\s:]+):(\d+)\S*")
INSTRUCTION = re.compile(r"\s*[@a-z{](?!\S*:(?:\s|$))")
SASS_PTX_LINE = re.compile(r'\s*//## File ".nv_debug_ptx_txt[^"]*", line (\d+)')
SASS_FUNCTION = re.compile(r"([\w$]+):$")
SASS_CALL = re.compile(r"`\(([\w$]+)\)")
SASS_INSTRUCTION = re.compile(r"\s*/\*[0-9a-f]{4,}\*/")


def mlir_origins(lines: list[str]) -> list[Origin]:
    """Follows `loc(#loc7)` through names and call sites to `"file":line:column`."""
    aliases = {match[1]: match[2] for match in map(MLIR_ALIAS.match, lines) if match}

    def parts(location: str) -> list[Place | str]:
        found = MLIR_LOCATION.findall(location)
        return [aliases.get(alias, "") if alias else Place(file, int(line)) for file, line, alias in found]

    resolve = _resolver(parts)
    origins: list[Origin] = [()] * len(lines)
    for first, last in mlir_operations(lines).items():
        _, found, location = lines[last].rpartition(" loc(")
        if found and not lines[first].startswith(("#", "module")):
            origins[first] = origins[last] = resolve(location)
    return origins


def mlir_operations(lines: list[str]) -> dict[int, int]:
    """The index of each operation's last line, by its first. One with regions has its type and location there."""
    last_lines: dict[int, int] = {}
    open_operations: list[int] = []
    for index, line in enumerate(lines):
        closes, opens = line.lstrip().startswith("}"), line.endswith("{")
        if closes and open_operations:
            last_lines[open_operations[-1] if opens else open_operations.pop()] = index
        elif opens:
            open_operations.append(index)
        else:
            last_lines[index] = index
    return last_lines


def llvm_origins(lines: list[str]) -> list[Origin]:
    """Follows `!dbg !20` through `inlinedAt`, and each location's scope to its file."""
    nodes = {
        match[1]: {name: number or text for name, number, text in LLVM_FIELD.findall(match[2])}
        for match in map(LLVM_NODE.match, lines)
        if match
    }

    def parts(number: str) -> list[Place | str]:
        node = nodes.get(number, {})
        scope = node if "file" in node else nodes.get(node.get("scope", ""), {})
        file = nodes.get(scope.get("file", ""), {})
        if "filename" not in file:
            return []
        path = "/".join(filter(None, [file.get("directory"), file["filename"]]))
        return [Place(path, int(node.get("line", 0))), node.get("inlinedAt", "")]

    resolve = _resolver(parts)
    return [resolve(match[1]) if match else () for match in map(LLVM_USE.search, lines)]


def assembly_origins(lines: list[str]) -> list[Origin]:
    """For PTX and AMDGCN, where a `.loc` holds for the instructions after it.

    Triton 3.9's PTX names the caller with `inlined_at`. Its AMDGCN, and all of 3.6, have the chain in the comment.
    Inside inline assembly 3.9 counts on by one source line for each instruction, which would put a masked load
    three lines too low, so those directives are passed over.
    """
    origins: list[Origin] = []
    current: Origin = ()
    by_position: dict[str, Origin] = {}
    files = {match[1]: match[2] for match in map(ASSEMBLY_FILE.match, lines) if match}
    is_inline = False
    for line in lines:
        if "inline asm" in line:
            is_inline = "begin" in line
        elif not is_inline and (match := ASSEMBLY_LOC.match(line)):
            position, file, number, caller, comment = match.groups("")
            callers = tuple(Place(name, int(at)) for name, at in COMMENTED_PLACE.findall(comment))
            current = (Place(files.get(file, ""), int(number)), *(callers or by_position.get(caller, ())))
            by_position[position] = current
        elif line.startswith(("$L__func_end", ".Lfunc_end")):
            current = ()
        origins.append(current if INSTRUCTION.match(line) else ())
    return origins


def sass_origins(lines: list[str], ptx_origins: list[Origin]) -> list[Origin]:
    """Goes by way of the PTX line, because on Triton 3.6 the binary's own table leaves out who called inlined code.

    The assembler adds routines of its own after the kernel, such as a division's slow path, and gives them the kernel's
    last line. Here each belongs to its caller, or to no line if it has several.
    """
    origins: list[Origin] = []
    current: Origin = ()
    callers: dict[str, set[Origin]] = defaultdict(set)
    is_added = False
    for line in lines:
        if label := SASS_FUNCTION.match(line):
            is_added = label[1].startswith("$__internal")
            current = next(iter(callers[label[1]])) if is_added and len(callers[label[1]]) == 1 else ()
        elif (match := SASS_PTX_LINE.match(line)) and not is_added:
            current = ptx_origins[number - 1] if (number := int(match[1])) <= len(ptx_origins) else ()
        elif "CALL" in line and (call := SASS_CALL.search(line)):
            callers[call[1]].add(current)
        is_padding = line.rstrip("; ").endswith("NOP")
        origins.append(current if SASS_INSTRUCTION.match(line) and not is_padding else ())
    return origins


def _resolver(parts: Callable[[str], list[Place | str]]) -> Callable[..., Origin]:
    """Follows references to their places, each once. A damaged dump may have a loop or a chain with no end."""
    known: dict[str, Origin] = {}

    def resolve(reference: str, depth: int = 0) -> Origin:
        if reference not in known and depth < DEEPEST_CHAIN:
            known[reference] = ()
            chains = [(part,) if isinstance(part, Place) else resolve(part, depth + 1) for part in parts(reference)]
            known[reference] = tuple(place for chain in chains for place in chain)[-DEEPEST_CHAIN:]
        return known.get(reference, ())

    return resolve
