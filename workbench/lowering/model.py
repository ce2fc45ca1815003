"""One compilation of one kernel or function."""

from collections.abc import Callable, Mapping
from functools import cache, cached_property

from workbench.display import Displayable
from workbench.errors import Place
from workbench.lowering import jax_dialects
from workbench.lowering.buffers import Buffers, read_buffers
from workbench.lowering.findings import Finding, Resources, read_findings, spill_findings
from workbench.lowering.hlo import Fusion, read_fusions
from workbench.lowering.passes import Pass
from workbench.lowering.shards import Shards, read_shards
from workbench.lowering.source import Source
from workbench.lowering.stage import Stage, Stages
from workbench.lowering.ttgir_values import read_values
from workbench.lowering.values import Value

VALUE_READERS: dict[str, Callable[[Stage], list[Value]]] = {"ttgir": read_values, **jax_dialects.VALUE_READERS}
"""The stages whose values have layouts. The first that a lowering has is its main stage."""


class Lowering(Displayable):
    """Code compiled for one target. Late stages can take seconds, so each is computed when first used.

    It holds only sources, texts and resources. All else is read from the texts, so a saved lowering or a dump
    shows as much as a live one.
    """

    view_name = "explorer:Explorer"

    def __init__(
        self,
        name: str,
        target: str,
        settings: Mapping[str, str],
        sources: tuple[Source, ...],
        texts: Mapping[str, Callable[[], str]],
        passes: Mapping[str, Callable[[], list[Pass]]] | None = None,
        resources: Callable[[], Resources | None] = lambda: None,
    ) -> None:
        self.name = name
        self.target = target
        self.settings = dict(settings)
        """The keyword arguments, as text."""
        self.sources = sources
        """The kernel, then each helper of the user's that it names. A dump may have none."""
        self.stages = Stages(texts, sources)
        self._passes = {stage: cache(compute) for stage, compute in (passes or {}).items()}
        self._resources = resources

    @property
    def first_stage(self) -> Stage:
        return self.stages[next(iter(self.stages))]

    @property
    def main_stage(self) -> Stage:
        """The stage that has the layouts, or else the first."""
        return self.stages[next(name for name in [*VALUE_READERS, *self.stages] if name in self.stages)]

    @property
    def assembly(self) -> Stage | None:
        """PTX for NVIDIA, AMDGCN for AMD."""
        return next((self.stages[name] for name in ("ptx", "amdgcn") if name in self.stages), None)

    @cached_property
    def values(self) -> list[Value]:
        """The values of the main stage, in order."""
        read = VALUE_READERS.get(self.main_stage.name)
        return read(self.main_stage) if read else []

    @property
    def passes(self) -> list[Pass]:
        """Every pass, in the order run."""
        return [step for stage in self.stages for step in self.passes_for(stage)]

    def passes_for(self, stage: str) -> list[Pass]:
        """The passes that make one stage from the one before."""
        return self._passes[stage]() if stage in self._passes else []

    @cached_property
    def resources(self) -> Resources | None:
        """None where there is no single GPU kernel to count for."""
        return self._resources()

    @cached_property
    def findings(self) -> list[Finding]:
        if "ttgir" not in self.stages or not (self.resources and self.assembly):
            return []
        definition = Place(self.sources[0].file, self.sources[0].first_line)
        return spill_findings(self.resources, definition) + read_findings(self.stages["ttgir"], self.assembly)

    @cached_property
    def fusions(self) -> list[Fusion]:
        """For a JAX function, the operations that XLA computes together."""
        return read_fusions(self.stages)

    @cached_property
    def buffers(self) -> Buffers:
        """For a JAX function, where each array is kept and for how long."""
        return read_buffers(self.stages)

    @cached_property
    def shards(self) -> Shards:
        """For a JAX function on several devices, who holds which part, and the collectives."""
        return read_shards(self.stages)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        return f"{self.name}({settings}) for {self.target}: {' → '.join(self.stages)}"
