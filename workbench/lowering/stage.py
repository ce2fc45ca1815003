"""One stage of a compilation, linked to the source in both directions."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property

from workbench.errors import Place, WorkbenchError
from workbench.lowering import jax_dialects
from workbench.lowering.origins import Origin, assembly_origins, llvm_origins, mlir_origins, sass_origins
from workbench.lowering.source import Source

TITLES = {"ttir": "TTIR", "ttgir": "TTGIR", "llir": "LLVM IR", "ptx": "PTX", "sass": "SASS", "amdgcn": "AMDGCN"}
TITLES |= {"gluon": "Gluon IR", "mlir": "MLIR", **jax_dialects.TITLES}
READERS = {
    "mlir": mlir_origins,
    "gluon": mlir_origins,
    "ttir": mlir_origins,
    "ttgir": mlir_origins,
    "llir": llvm_origins,
    "ptx": assembly_origins,
    "amdgcn": assembly_origins,
    **jax_dialects.ORIGIN_READERS,
}


class Stage:
    """The compiler's text at one stage. Line numbers start at 1, in the stage and in the source."""

    def __init__(self, name: str, text: str, stages: "Stages") -> None:
        self.name = name
        self.text = text
        self._stages = stages

    @cached_property
    def lines(self) -> list[str]:
        return self.text.rstrip("\n").split("\n")

    @cached_property
    def recorded(self) -> list[Origin]:
        """For each line, every place that the compiler recorded for it, innermost first."""
        if self.name == "sass" and "ptx" in self._stages:
            return sass_origins(self.lines, self._stages["ptx"].recorded)
        return READERS[self.name](self.lines) if self.name in READERS else [()] * len(self.lines)

    @cached_property
    def origins(self) -> list[Origin]:
        """For each line, the user's places that it came from, innermost first. Library code is left out."""
        own = {place: place for source in self._stages.sources for place in source.lines}
        # In a dump the source has its path, but the comments that name a caller in assembly give only the file.
        own |= {Place(place.file.rpartition("/")[2], place.line): place for place in own}
        users = {origin: tuple(own[place] for place in origin if place in own) for origin in set(self.recorded)}
        return [users[origin] for origin in self.recorded]

    def lines_for(self, line: int, file: str | None = None) -> list[int]:
        """The lines that came from a line of the kernel's file or cell, or of a helper's `file`."""
        place = (file or self._stages.file, line)
        return [number for number, origin in enumerate(self.origins, 1) if place in origin]

    def source_line(self, line: int) -> int | None:
        """The line of the kernel's file or cell that a line of this stage came from."""
        if not 1 <= line <= len(self.lines):
            raise WorkbenchError(f"{TITLES[self.name]} has lines 1 to {len(self.lines)}, and no line {line}.")
        return next((place.line for place in self.origins[line - 1] if place.file == self._stages.file), None)

    def __repr__(self) -> str:
        return f"<{TITLES[self.name]}, {len(self.lines)} lines>"


class NoSuchStage(WorkbenchError, KeyError):
    __str__ = WorkbenchError.__str__  # KeyError would put the message in quotes


class Stages(Mapping[str, Stage]):
    """A compilation's stages in order. Each is computed when it is first asked for."""

    def __init__(self, texts: Mapping[str, Callable[[], str]], sources: tuple[Source, ...]) -> None:
        self.sources = sources
        self.file = sources[0].file if sources else ""
        self.ready: dict[str, Stage] = {}
        self._texts = texts

    def __getitem__(self, name: str) -> Stage:
        if name not in self:
            raise NoSuchStage(f"There is no stage {name!r} for this target. The stages are {', '.join(self)}.")
        if name not in self.ready:
            self.ready[name] = Stage(name, self._texts[name](), self)
        return self.ready[name]

    def __contains__(self, name: object) -> bool:
        return name in self._texts

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)

    def __repr__(self) -> str:
        return f"<stages {', '.join(self)}>"
