"""One compilation of one kernel."""

from collections.abc import Callable, Mapping
from functools import cached_property

from workbench.display import Displayable
from workbench.errors import Place
from workbench.lowering.findings import Finding, Resources, read_findings, spill_findings
from workbench.lowering.source import Source
from workbench.lowering.stage import Stage, Stages
from workbench.lowering.values import Value, read_values


class Lowering(Displayable):
    """A kernel compiled for one target. Late stages can take seconds, so each is computed when first used."""

    view_name = "explorer:Explorer"

    def __init__(
        self,
        sources: tuple[Source, ...],
        target: str,
        settings: Mapping[str, str],
        texts: Mapping[str, Callable[[], str]],
        resources: Callable[[], Resources],
    ) -> None:
        self.sources = sources
        """The kernel, then each helper of the user's that it names."""
        self.target = target
        self.settings = dict(settings)
        """The launch's keyword arguments, as text."""
        self.stages = Stages(texts, sources)
        self._resources = resources

    @property
    def name(self) -> str:
        return self.sources[0].function

    @property
    def assembly(self) -> Stage:
        """PTX for NVIDIA, AMDGCN for AMD."""
        return self.stages["ptx" if "ptx" in self.stages else "amdgcn"]

    @cached_property
    def values(self) -> list[Value]:
        """The values of the TTGIR, in order."""
        return read_values(self.stages["ttgir"])

    @cached_property
    def resources(self) -> Resources:
        return self._resources()

    @cached_property
    def findings(self) -> list[Finding]:
        definition = Place(self.sources[0].file, self.sources[0].first_line)
        return spill_findings(self.resources, definition) + read_findings(self.stages["ttgir"], self.assembly)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        return f"{self.name}({settings}) for {self.target}: {' → '.join(self.stages)}"
