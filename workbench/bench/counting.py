"""Giving a point the counts of its machine code."""

from dataclasses import dataclass, replace

from workbench.bench.estimates import estimate_launches
from workbench.bench.experiment import Experiment
from workbench.bench.jobs import note_for
from workbench.bench.results import Counts, Point
from workbench.compilers.parcels import Parcel
from workbench.errors import CompileError, WorkbenchError
from workbench.runtime.hosts import launches_of
from workbench.runtime.launches import Launch


@dataclass(frozen=True)
class Counting:
    unknown_trips: int | None = None
    """The trips of a loop that the data ends."""
    batches: int = 1
    """Count as a share of a call with so many times the rows. In a tiny call, a table can outweigh the data."""

    def counted(self, point: Point, launches: Parcel, experiment: Experiment, target: str) -> Point:
        try:
            larger = self._with_more_rows(point, experiment)
            cost = estimate_launches(larger or launches.open(), target, self.unknown_trips)
        except WorkbenchError as error:
            # The interpreter runs much that cannot be compiled.
            if isinstance(error, CompileError) and not point.samples:
                return replace(point, status="failed", note=note_for(error))
            return point.noting(f"Its instructions were not counted: {note_for(error).partition('. ')[0]}.")

        share = 1 / self.batches if larger else 1
        counts = Counts(share * cost.instructions, max(share * cost.traffic, point.bytes), cost.spill_bytes)
        return replace(point, counts=counts) if cost.instructions else point

    def _with_more_rows(self, point: Point, experiment: Experiment) -> list[Launch]:
        """The launches for a taller first input, of which only the shape is made. None if it is not a matrix."""
        import jax

        first, *others = experiment.inputs_at(point.size) if self.batches > 1 else [None]
        if not isinstance(first, jax.Array) or first.ndim != 2:
            return []
        taller = jax.ShapeDtypeStruct((len(first) * self.batches, first.shape[1]), first.dtype)
        values = experiment.values_of(point.contender, point.knobs)
        return launches_of(experiment.contenders[point.contender], (taller, *others), values)
