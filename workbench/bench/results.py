"""What a benchmark found."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median, quantiles
from typing import Literal

from workbench.bench.cards import Card
from workbench.bench.experiment import Experiment
from workbench.bench.exports import EXPORTS
from workbench.bench.fingerprints import changed_since
from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.files import FilePath, write_whole

Status = Literal["timed", "needs-gpu", "wrong", "failed", "skipped"]


@dataclass(frozen=True)
class Counts:
    """What the machine code of a call's Triton kernels adds up to."""

    instructions: float
    """Of all threads."""
    traffic: float
    """The bytes that must cross the memory bus, if one launch leaves nothing in the cache for the next."""
    spill_bytes: int

    @property
    def intensity(self) -> float:
        """Instructions a byte."""
        return self.instructions / self.traffic


@dataclass(frozen=True)
class Point:
    """One contender, with one setting of its knobs, at one size."""

    contender: str
    knobs: dict[str, str]
    size: float
    status: Status
    bytes: float = 0
    samples: list[float] = field(default_factory=list)
    """The seconds that each timed call took."""
    note: str = ""
    counts: Counts | None = None
    kernels: dict[str, float] = field(default_factory=dict)
    """On a GPU, the mean seconds that a call spent in each kernel, by name."""

    @property
    def label(self) -> str:
        return ", ".join([self.contender, *(f"{name}={value}" for name, value in self.knobs.items())])

    @property
    def seconds(self) -> float | None:
        """The median."""
        return median(self.samples) if self.samples else None

    @property
    def throughput(self) -> float | None:
        """Bytes a second, at the median."""
        return self.bytes / self.seconds if self.seconds else None

    @property
    def spread(self) -> tuple[float, float] | None:
        """The throughput at the lower and the upper quartile."""
        if not self.samples:
            return None
        quick, _, slow = quantiles(self.samples, n=4, method="inclusive")
        return self.bytes / slow, self.bytes / quick

    def noting(self, note: str) -> "Point":
        return replace(self, note=f"{self.note} {note}".strip())


@dataclass(frozen=True, repr=False)
class BenchmarkResult(Displayable):
    """Every point of a benchmark, and where, when and how it was measured."""

    view_name = "plot:BenchmarkView"

    points: list[Point]
    limit: Point
    """A plain copy, read or write of a large array, timed in the same way."""
    peers: list[str]
    """The contenders that the others' speed-up is taken over."""
    device: str
    on_gpu: bool
    card: Card
    """What the counts and estimates are for."""
    date: str
    versions: dict[str, str]
    method: str
    size_label: str = "size"
    sources: dict[str, str] = field(default_factory=dict)
    """For built-in kernels, a fingerprint of each module that they were made from."""
    recorded: bool = False
    """Whether this was read from a file, and so says nothing of the machine that shows it."""
    experiment: Experiment | None = field(default=None, compare=False)
    """The functions themselves, which a file does not keep."""

    @property
    def stale(self) -> bool:
        """Whether a built-in kernel has changed since this was measured."""
        return bool(changed_since(self.sources))

    @property
    def provenance(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        device = self.device if self.on_gpu else f"the CPU ({self.device})"
        origin = f"{f'Recorded {self.date}' if self.recorded else 'Measured'} on {device}; {versions}."
        changed = ", ".join(changed_since(self.sources))
        return f"{origin} Stale: the code of {changed} has changed since." if changed else origin

    @property
    def notes(self) -> list[str]:
        """Why each missing point is missing, and what to beware of. A reason that points share is given once."""
        sharing: dict[tuple[str, str], list[Point]] = {}
        for point in [*self.points, self.limit]:
            if point.note and point.status != "skipped":
                sharing.setdefault((point.contender, point.note), []).append(point)

        notes = [f"{self._naming(points)}: {note}" for (_, note), points in sharing.items()]
        if skipped := [point for point in self.points if point.status == "skipped"]:
            notes.append(f"{len(skipped)} of {len(self.points)} points were not measured. {skipped[0].note}")
        return notes

    def fastest(self, contenders: list[str], size: float) -> Point | None:
        """The quickest timed point of these contenders at this size, with any setting."""
        timed = [point for point in self.points if point.contender in contenders and point.size == size]
        return min((point for point in timed if point.seconds), key=lambda point: point.seconds or 0, default=None)

    def speed_up(self, point: Point) -> float | None:
        """How many times as fast a point is as the fastest peer at its size."""
        peer = self.fastest(self.peers, point.size)
        return peer.seconds / point.seconds if peer and peer.seconds and point.seconds else None

    def bound(self, point: Point) -> float | None:
        """The most throughput that a point's bytes and instructions allow on `card`. An estimate, not a timing."""
        counts = point.counts
        return point.bytes / self.card.least_seconds(counts.traffic, counts.instructions) if counts else None

    def save(self, path: FilePath) -> Path:
        """Write the data as .json or .csv, or the plot as .png, .svg or .html."""
        suffix = Path(path).suffix.lower()
        if suffix in EXPORTS:
            return write_whole(path, EXPORTS[suffix](self).encode(errors="replace"))
        if suffix not in (".png", ".svg", ".html"):
            raise WorkbenchError(
                f"Cannot tell what to write to {str(path)!r}. End it with .json or .csv, or with .png, .svg or .html."
            )
        return super().save(path)

    def __repr__(self) -> str:
        width = max(len(point.label) for point in [*self.points, self.limit])

        def row(point: Point, rate: float | None) -> str:
            return f"{point.label:{width}}  {point.size:>13,}  {(rate or 0) / 1e9:8.1f} GB/s"

        lines = [self.provenance]
        lines += [row(point, point.throughput) for point in [*self.points, self.limit] if point.samples]
        if estimated := [(point, point.counts) for point in self.points if point.counts and not point.samples]:
            lines.append(f"Estimated bound on {self.card.name}, from bytes and instructions; not measured.")
        for point, counts in estimated:
            lines.append(f"{row(point, self.bound(point))}  {counts.intensity:6.2f} instructions a byte")
        return "\n".join([*lines, *self.notes])

    def _naming(self, points: list[Point]) -> str:
        """Some points of one contender, by the knobs and sizes that set them apart from its others."""
        own = [point for point in self.points if point.contender == points[0].contender]
        shared = {knob: value for knob, value in _common_knobs(points).items() if knob not in _common_knobs(own)}
        alike = [point for point in own if point.knobs.items() >= shared.items()]
        sizes = dict.fromkeys(point.size for point in points)

        name = replace(points[0], knobs=shared).label
        if any(point.size not in sizes for point in alike):
            name += " at " + ", ".join(f"{size:,}" for size in sizes)
        return name + ", in some settings" * (sum(point.size in sizes for point in alike) > len(points))


def _common_knobs(points: list[Point]) -> dict[str, str]:
    first = points[0].knobs if points else {}
    return {knob: value for knob, value in first.items() if all(point.knobs.get(knob) == value for point in points)}
