"""A lowering in a screenful of plain text."""

from collections import defaultdict
from typing import TYPE_CHECKING

from workbench.layouts.wording import count
from workbench.lowering.stage import TITLES
from workbench.lowering.values import Value

if TYPE_CHECKING:
    from workbench.lowering.model import Lowering

MOST_LISTED = 20


def summary(lowering: "Lowering") -> str:
    mix = ", ".join(f"{number:,} {kind}" for kind, number in lowering.instruction_mix().most_common())
    sections = {
        "Stages": [_stage_line(lowering, name) for name in lowering.stages],
        "Resources": [str(each) for each in (lowering.resources, lowering.occupancy) if each],
        "Instructions": [mix] if mix else [],
        "Layouts": _layout_lines(lowering.values),
        "Findings": _first([f"{finding} [{finding.kind}]" for finding in lowering.findings]),
    }
    listed = ["\n  ".join([title, *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([repr(lowering), *listed])


def _stage_line(lowering: "Lowering", name: str) -> str:
    passes = lowering.passes_for(name)
    made = f", by {len(passes)} passes of which {sum(step.changed for step in passes)} change it" if passes else ""
    return f"{TITLES[name]}: {count(len(lowering.stages[name].lines), 'line')}{made}"


def _layout_lines(values: list[Value]) -> list[str]:
    sharing: dict[tuple[object, ...], list[Value]] = defaultdict(list)
    for value in values:
        if value.encoding:
            sharing[value.shape, value.encoding].append(value)

    lines = []
    for first, *others in list(sharing.values())[:MOST_LISTED]:
        names = first.name + (f" and {len(others):,} more" if others else "")
        meaning = first.layout.summary if first.layout else f"not understood. {first.problem}"
        lines.append(f"{names} ({' × '.join(map(str, first.shape))}): {meaning}")
    return lines + _rest(len(sharing))


def _first(lines: list[str]) -> list[str]:
    return lines[:MOST_LISTED] + _rest(len(lines))


def _rest(total: int) -> list[str]:
    return [f"and {total - MOST_LISTED:,} more"] if total > MOST_LISTED else []
