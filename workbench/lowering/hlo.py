"""XLA's HLO, read from its text: instructions, their source lines, their arrays' layouts, and fusions."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from workbench.errors import Place, WorkbenchError
from workbench.lowering.origins import Origin
from workbench.lowering.values import Value

if TYPE_CHECKING:
    from workbench.lowering.stage import Stage

COMPUTATION = re.compile(r"(?:ENTRY )?%?([\w.$-]+)(?: \(.*)? \{$")
INSTRUCTION = re.compile(r"\s+(?:ROOT )?(%?[\w.$-]+) = (\(.*?\)|\S+) ([a-z][a-z0-9-]*)\((.*)")
ARRAY = re.compile(r"(\w+)\[([\d,]*)\](\{.+\})?")
TABLE_ROW = re.compile(r"(\d+) (.*)")
INLINE_PLACE = re.compile(r'source_file="([^"]*)" source_line=(\d+)')
PLUMBING = ("parameter", "constant", "tuple", "get-tuple-element", "bitcast")
"""Operations that only name data."""


@dataclass(frozen=True)
class Instruction:
    name: str
    type: str
    op: str
    computation: str
    ir_line: int
    origin: Origin
    rest: str = field(repr=False)
    """Its operands and attributes."""

    def attribute(self, name: str) -> str:
        """An attribute whose value is one word, or "" if there is none."""
        found = re.search(rf'\b{name}"?[=:]"?%?([^\s,"}}]+)', self.rest)
        return found[1] if found else ""


@dataclass(frozen=True)
class Fusion:
    """Operations that XLA computes together, with no array in memory between them."""

    name: str
    kind: str
    """How its code is made: kLoop, kInput or kOutput, or a back end such as __triton."""
    ops: tuple[str, ...]
    places: tuple[Place, ...]
    ir_line: int

    @property
    def lines(self) -> list[int]:
        return sorted({place.line for place in self.places})

    def __repr__(self) -> str:
        where = f", from line{'s' * (len(self.lines) > 1)} {', '.join(map(str, self.lines))}" if self.lines else ""
        return f"{self.name} ({self.kind}{where}): {' '.join(self.ops)}"


def read_instructions(lines: list[str]) -> list[Instruction]:
    origin_of = _origin_reader(lines)
    instructions = []
    computation = ""
    for number, line in enumerate(lines, 1):
        if header := COMPUTATION.match(line):
            computation = header[1]
        elif found := INSTRUCTION.match(line):
            name, type_, op, rest = found.groups()
            instructions.append(Instruction(name, type_, op, computation, number, origin_of(rest), rest))
    return instructions


def hlo_origins(lines: list[str]) -> list[Origin]:
    """XLA gives a fusion the line of one operation in it. Here it has the lines of them all."""
    instructions = read_instructions(lines)
    origins: list[Origin] = [()] * len(lines)
    for each in instructions:
        origins[each.ir_line - 1] = each.origin
    for fusion in fusions_among(instructions):
        origins[fusion.ir_line - 1] = fusion.places
    return origins


def read_hlo_values(hlo: "Stage") -> list[Value]:
    """Each instruction's result, with the order of its elements in memory."""
    instructions = read_instructions(hlo.lines)
    values = []
    for each in instructions:
        array = ARRAY.fullmatch(each.type)
        dtype, sizes, layout = array.groups("") if array else (each.type, "", "")
        shape = tuple(int(size) for size in sizes.split(",") if size)
        line = hlo.source_line(each.ir_line)
        values.append(Value(each.name, each.op, line, each.ir_line, shape, dtype, layout if shape else ""))
    return values


def read_fusions(stages: Mapping[str, "Stage"]) -> list[Fusion]:
    """The fusions of the optimised HLO, in the order that they run within each computation."""
    return fusions_among(read_instructions(needed_stage(stages, "hlo", "Fusions").lines))


def needed_stage(stages: Mapping[str, "Stage"], name: str, what: str) -> "Stage":
    if name not in stages:
        raise WorkbenchError(
            f"{what} come from XLA's compiler, and this lowering has no {name} stage. "
            "Lower a JAX function with fixed shapes for cpu, or for sm_90 with the mosaic extra installed."
        )
    return stages[name]


def fusions_among(instructions: list[Instruction]) -> list[Fusion]:
    bodies = defaultdict(list)
    for each in instructions:
        bodies[each.computation].append(each)

    def inside(fusion: Instruction) -> Iterator[Instruction]:
        for each in bodies[fusion.attribute("calls")]:
            yield from inside(each) if each.op == "fusion" else [each]

    fusions = []
    for each in outside_fusions(instructions):
        if each.op == "fusion":
            working = [part for part in inside(each) if part.op not in PLUMBING]
            places = dict.fromkeys(place for part in [each, *working] for place in part.origin)
            ops = tuple(part.op for part in working)
            fusions.append(Fusion(each.name, fusion_kind(each), ops, tuple(places), each.ir_line))
    return fusions


def outside_fusions(instructions: list[Instruction]) -> list[Instruction]:
    fused = {each.attribute("calls") for each in instructions if each.op == "fusion"}
    return [each for each in instructions if each.computation not in fused]


def fusion_kind(fusion: Instruction) -> str:
    back_end = re.search(r'"kind":"(__[^"]+)"', fusion.rest)
    return back_end[1] if back_end else fusion.attribute("kind")


def _origin_reader(lines: list[str]) -> Callable[[str], Origin]:
    """Follows `stack_frame_id=` through the tables at the top of the module. Older dumps have lines inline."""
    tables: dict[str, dict[str, str]] = defaultdict(dict)
    table = ""
    for line in lines:
        if row := TABLE_ROW.match(line):
            tables[table][row[1]] = row[2]
        elif line.isalpha():
            table = line

    def number(name: str, row: str) -> str:
        found = re.search(rf"\b{name}=(\d+)", row)
        return found[1] if found else "0"

    def frame_origin(frame: int) -> Origin:
        row = tables["StackFrames"].get(str(frame))
        if row is None:
            return ()
        location = tables["FileLocations"].get(number("file_location_id", row), "")
        file = tables["FileNames"].get(number("file_name_id", location), "").strip('"')
        # XLA prints the parent's number plus one.
        parent = int(number("parent_frame_id", row)) - 1
        return (Place(file, int(number("line", location))), *(frame_origin(parent) if parent < frame else ()))

    def origin_of(attributes: str) -> Origin:
        inline = INLINE_PLACE.search(attributes)
        if inline:
            return (Place(inline[1], int(inline[2])),)
        return frame_origin(int(number("stack_frame_id", attributes)))

    return origin_of
