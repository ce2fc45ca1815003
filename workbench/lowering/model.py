"""One compilation of one kernel or function."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from pathlib import Path

from workbench.display import Displayable
from workbench.errors import Place, WorkbenchError
from workbench.files import FilePath, write_whole
from workbench.lowering import jax_dialects
from workbench.lowering.buffers import Buffers, read_buffers
from workbench.lowering.dialects import stage_of
from workbench.lowering.findings import Finding, launch_findings, spill_findings
from workbench.lowering.hlo import Fusion, read_fusions
from workbench.lowering.instructions import OPCODE, by_kind, opcodes_by_place
from workbench.lowering.operations import Operation, read_operations
from workbench.lowering.passes import Pass
from workbench.lowering.resources import (
    MULTIPROCESSORS,
    Occupancy,
    Resources,
    occupancy_of,
    tensor_columns_in,
    threads_in,
)
from workbench.lowering.saved import packed
from workbench.lowering.shards import Shards, read_shards
from workbench.lowering.source import Source
from workbench.lowering.stage import Stage, Stages
from workbench.lowering.summary import summary
from workbench.lowering.ttgir_findings import read_findings
from workbench.lowering.ttgir_values import read_values
from workbench.lowering.values import Value

VALUE_READERS: dict[str, Callable[[Stage], list[Value]]] = {
    "ttgir": read_values,
    **jax_dialects.VALUE_READERS,
    "ttir": read_values,
}
"""The stages whose values can be read. The first that a lowering has is its main stage."""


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
        """Empty for a dump that does not name one."""
        self.settings = dict(settings)
        """The keyword arguments, as text."""
        self.sources = sources
        """The kernel, then each helper of the user's that it names. A dump may have none."""
        self.stages = Stages(texts, sources)
        self._passes = {stage: cache(compute) for stage, compute in (passes or {}).items()}
        self._resources = resources

    @property
    def labels(self) -> dict[str, str]:
        """What tells this compilation from another of the same code."""
        return self.settings | ({"target": self.target} if self.target else {})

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

    def after(self, step: Pass) -> "Lowering":
        """The IR as a pass left it, as a lowering of one stage, so with its source lines, values and layouts."""
        if not isinstance(step, Pass):
            raise WorkbenchError(
                f"after takes one of this lowering's passes, such as low.passes[8], and not {step!r:.40}."
            )
        texts = {stage_of(step.text) or "mlir": lambda: step.text}
        return Lowering(self.name, self.target, self.settings | {"after": step.name}, self.sources, texts)

    @cached_property
    def resources(self) -> Resources | None:
        """None where there is no single GPU kernel to count for."""
        return self._resources()

    @cached_property
    def occupancy(self) -> Occupancy | None:
        """How many programs fit on a multiprocessor at once. None without resources."""
        if not (self.resources and self._threads and self.assembly and self.target in MULTIPROCESSORS):
            return None
        return occupancy_of(self.resources, self._threads, self.target, tensor_columns_in(self.assembly.text))

    @cached_property
    def _threads(self) -> int:
        return threads_in(self.assembly.text, self.main_stage.text) if self.assembly else 0

    @cached_property
    def operations(self) -> list[Operation]:
        """The operations of the main stage, with their results and operands."""
        return list(read_operations(self.main_stage, self.values))

    @cached_property
    def findings(self) -> list[Finding]:
        """Those about the whole kernel, at its `def`, and then the rest by line."""
        found = read_findings(self.main_stage, self.operations, self.assembly) if "ttgir" in self.stages else []
        found.sort(key=lambda finding: finding.place)

        definition = next((place for source in self.sources for place in source.lines), Place("", 1))
        if self.resources:
            found = spill_findings(self.resources, definition) + found
        if self.resources and self.occupancy:
            found = launch_findings(self.resources, self.occupancy, self._threads, self.target, definition) + found
        return found

    def instructions(self, line: int | None = None, file: str | None = None) -> Counter[str]:
        """The opcodes of the last assembly stage: all of them, or those of one source line. A loop counts once."""
        return Counter(self._opcodes.get(None if line is None else Place(file or self.stages.file, line), {}))

    def instruction_mix(self, line: int | None = None, file: str | None = None) -> Counter[str]:
        """The same instructions by kind, such as "float", "shuffle" or "global memory"."""
        return by_kind(self.instructions(line, file))

    @cached_property
    def _opcodes(self) -> dict[Place | None, Counter[str]]:
        return next((opcodes_by_place(self.stages[name]) for name in OPCODE if name in self.stages), {})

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

    def explain(self) -> str:
        """The stages, resources, layouts and findings, as text."""
        return summary(self)

    def save(self, path: FilePath) -> Path:
        """Write all stages and passes as .wbl, for `wb.load`. Or write the view as .png, .svg or .html."""
        suffix = Path(path).suffix.lower()
        if suffix not in (".wbl", ".png", ".svg", ".html"):
            raise WorkbenchError(f"Cannot tell what to write to {str(path)!r}. End it with .wbl, .png, .svg or .html.")
        return write_whole(path, packed(self)) if suffix == ".wbl" else super().save(path)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value}" for name, value in self.settings.items())
        target = f" for {self.target}" if self.target else ""
        return f"{self.name}({settings}){target}: {' → '.join(self.stages)}"
