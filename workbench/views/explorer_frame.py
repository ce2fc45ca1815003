"""What the explorer shows for one setting of its knobs. It comes in parts, each made when it is first looked at."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from workbench.errors import KernelError, WorkbenchError
from workbench.lowering import Finding, Lowering
from workbench.lowering.alignment import Code, aligned
from workbench.lowering.findings import KINDS
from workbench.lowering.instructions import OPCODE
from workbench.lowering.stage import TITLES
from workbench.views.base import State
from workbench.views.explorer_values import ValueChoices
from workbench.views.listing import SourceRows, listing_state
from workbench.views.stage_figures import FIGURES

PART_KINDS = ("values", "listing", "figure", "passes", "pass")
MOST_QUICK_LINES = 5000
"""The values of a longer stage follow its text to the screen, instead of holding it up."""

MOST_FINDINGS = 200
MOST_PAGE_BYTES = 2_000_000
"""A saved page has a stage's passes if their texts come to less than this."""

_frame_numbers = count()


class Part(NamedTuple):
    kind: str
    stage: str = ""
    step: int = 0

    def __str__(self) -> str:
        return f"{self.kind} {self.stage} {self.step}"


class Frame:
    """A lowering whose main stage is ready. What later stages tell is added as they come."""

    def __init__(self, lowering: Lowering) -> None:
        self.lowering = lowering
        self.number = next(_frame_numbers)
        self.source = SourceRows(lowering.sources)
        self.choices = ValueChoices(lowering, self.source)
        self.parts: dict[Part, State] = {}
        self.findings: list[Finding] = []
        self.resources = ""
        self.late_error: WorkbenchError | None = None
        self.is_complete = False
        self._occupancy = ""
        self._mixes: list[tuple[int, str]] = []
        self._code = lru_cache(maxsize=2)(Code)  # each pass starts from what the last one left

        self.state = {
            "number": self.number,
            "name": lowering.name,
            "settings": list(lowering.labels.items()),
            "source": self.source.state(),
            "stages": [[name, TITLES[name]] for name in lowering.stages],
            "mainStage": lowering.main_stage.name,
        }
        if len(lowering.main_stage.lines) <= MOST_QUICK_LINES:
            self.make(Part("values"))

    def parts_for(self, stage: str, step: int | None) -> list[Part]:
        """What is on screen with this stage open, and perhaps one of its passes. The most urgent comes first."""
        parts = [] if step is None else [Part("pass", stage, step)]
        parts += [Part("listing", stage), Part("values")]
        return [*parts, Part("figure" if stage in FIGURES else "passes", stage)]

    def page_parts(self) -> Iterator[Part]:
        for stage in list(self.lowering.stages.ready):
            yield from self.parts_for(stage, None)
            changes = {}
            with suppress(WorkbenchError):  # the part that lists the passes shows it
                changes = {index: step for index, step in enumerate(self.lowering.passes_for(stage)) if step.changed}
            if sum(len(step.text) for step in changes.values()) < MOST_PAGE_BYTES:
                yield from (Part("pass", stage, index) for index in changes)

    def make(self, part: Part) -> State:
        if part not in self.parts:
            self.parts[part] = {"frame": self.number, "key": str(part), **self._content(part)}
        return self.parts[part]

    def fail(self, part: Part, error: WorkbenchError) -> None:
        self.parts[part] = {"frame": self.number, "key": str(part), "error": str(error)}

    def read_resources(self) -> None:
        lowering = self.lowering
        self.findings = sorted(lowering.findings, key=lambda finding: KINDS.index(finding.kind))[:MOST_FINDINGS]
        self.resources = str(lowering.resources or "")
        if occupancy := lowering.occupancy:
            self.resources += f" · {occupancy.fraction:.0%} occupancy"
            self._occupancy = f"Worked out from the resources: {occupancy}."

    def read_instructions(self) -> None:
        stage = next((TITLES[name] for name in OPCODE if name in self.lowering.stages), "")
        self._mixes = [self._mix(stage, place.line, place.file) for place in self.source.row] if stage else []

    def progress(self) -> State:
        return {
            "ready": list(self.lowering.stages.ready),
            "resources": self.resources,
            "occupancy": self._occupancy,
            "mixes": self._mixes,
            "findings": [
                {"row": self.source.row.get(each.place), "irLine": each.ir_line, "kind": each.kind, "text": str(each)}
                for each in self.findings
            ],
            "error": str(self.late_error or ""),
            "isComplete": self.is_complete,
        }

    def _content(self, part: Part) -> State:
        lowering = self.lowering
        match part.kind:
            case "values":
                return self.choices.state()
            case "listing":
                return listing_state(lowering.stages[part.stage], self.source)
            case "figure":
                return {"svg": FIGURES[part.stage](lowering).picture().svg()}
            case "passes":
                return {"steps": [[each.name, each.changed, each.purpose] for each in lowering.passes_for(part.stage)]}
        return self._pass(part)

    def _pass(self, part: Part) -> State:
        """The IR after a pass, with the lines that it added, and those that it removed by the line that follows."""
        step = self.lowering.passes_for(part.stage)[part.step]
        after = self.lowering.after(step)
        before = step.before.split("\n")

        added: list[int] = []
        removed: list[tuple[int, str]] = []
        following = 1
        for pair in aligned(step.before, step.text, self._code) if step.changed else ():
            if pair.left and not pair.is_same:
                removed.append((following, before[pair.left - 1]))
            if pair.right:
                added += [] if pair.is_same else [pair.right]
                following = pair.right + 1 if pair.is_same else following
        return {
            "listing": listing_state(after.main_stage, self.source),
            "values": ValueChoices(after, self.source).state() if after.values else None,
            "added": added,
            "removed": removed,
        }

    def _mix(self, stage: str, line: int, file: str) -> tuple[int, str]:
        opcodes, kinds = self.lowering.instructions(line, file), self.lowering.instruction_mix(line, file)
        by_kind = ", ".join(f"{number} {kind}" for kind, number in kinds.most_common())
        commonest = ", ".join(f"{number} {opcode}" for opcode, number in opcodes.most_common(4))
        return opcodes.total(), f"Line {line} in {stage}: {by_kind}. Commonest: {commonest}." if opcodes else ""


def failure_state(error: WorkbenchError, lowering: Lowering | None) -> State:
    """An error, with the source that it is about, which may not be that of the frame on screen."""
    source = SourceRows(lowering.sources if lowering else ())
    place = error.place if isinstance(error, KernelError) else None
    about = {"name": lowering.name, "source": source.state()} if lowering else {}
    return {"message": str(error), "row": source.row.get(place) if place else None, **about}
