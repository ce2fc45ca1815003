"""A lowering from the texts that a compiler dumped, which come with no source code."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial

from workbench.errors import Place
from workbench.lowering.dialects import name_in, target_in
from workbench.lowering.model import Lowering
from workbench.lowering.passes import Pass
from workbench.lowering.source import Source
from workbench.lowering.stage import Stage

LONGEST_GAP = 10
"""Source lines further apart than this are taken to be of different functions."""

OPERATION = re.compile(r"(?<![\w%#!.@])(?:[a-z]\w*\.[\w.]+|[a-z][a-z-]+(?=\(%))")
LIBRARY_FILE = re.compile(r"-packages[/\\]|^triton/|triton[/\\]language[/\\]|^standard\.py")


def dumped_lowering(
    texts: Mapping[str, str | Callable[[], str]],
    label: str,
    settings: Mapping[str, str] | None = None,
    passes: Mapping[str, list[Pass]] | None = None,
) -> Lowering:
    """`label` names the kernel if no text does."""
    ready = [text for text in texts.values() if isinstance(text, str)]
    makers = {name: partial(str, text) if isinstance(text, str) else text for name, text in texts.items()}
    lowering = partial(
        Lowering,
        next(filter(None, map(name_in, ready)), label),
        next(filter(None, map(target_in, ready)), ""),
        settings or {},
        texts=makers,
        passes={stage: partial(list, steps) for stage, steps in (passes or {}).items()},
    )

    bare = lowering(sources=()).main_stage
    outlined = lowering(sources=_outline(bare))
    outlined.main_stage.lines, outlined.main_stage.recorded = bare.lines, bare.recorded  # to read them only once
    return outlined


def _outline(stage: Stage) -> tuple[Source, ...]:
    """Stands in for the source: each line that the dump names, with what it became. The dump's paths are not opened."""
    samples: dict[Place, list[str]] = defaultdict(list)
    for line, origin in zip(stage.lines, stage.recorded, strict=True):
        for place in reversed(origin):
            if len(samples[place]) < 30:
                samples[place].append(line)

    own = [place for place in samples if place.line and not LIBRARY_FILE.search(place.file)] or list(samples)
    files = {file: rank for rank, file in enumerate(dict.fromkeys(place.file for place in own))}
    groups: list[list[Place]] = []
    for place in sorted(own, key=lambda place: (files[place.file], place.line)):
        if not groups or place.file != groups[-1][-1].file or place.line - groups[-1][-1].line > LONGEST_GAP:
            groups.append([])
        groups[-1].append(place)

    def comment(place: Place) -> str:
        found = (OPERATION.search(line[:300]) for line in samples.get(place, ()))
        return "# " + ", ".join(dict.fromkeys(match[0] for match in found if match)) if place in samples else ""

    def source(first: Place, last: Place) -> Source:
        lines = [comment(Place(first.file, number)) for number in range(first.line, last.line + 1)]
        return Source("", first.file, first.line, "\n".join(lines))

    return tuple(source(group[0], group[-1]) for group in groups)
