"""What a benchmark found, and its file format."""

import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from statistics import median, quantiles
from typing import Any, Literal, TypeVar

from workbench.display import Displayable
from workbench.errors import WorkbenchError
from workbench.files import FilePath, write_whole

FORMAT = "kernel-workbench benchmark"
VERSION = 1

Record = TypeVar("Record", "Point", "BenchmarkResult")
LimitKind = Literal["copy", "read", "write"]
Status = Literal["timed", "needs-gpu", "wrong", "failed"]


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
    def spread(self) -> tuple[float, float]:
        """The throughput at the lower and the upper quartile."""
        quick, _, slow = quantiles(self.samples, n=4, method="inclusive")
        return self.bytes / slow, self.bytes / quick


@dataclass(frozen=True, repr=False)
class BenchmarkResult(Displayable):
    """Every point of a benchmark, and where, when and how it was measured."""

    view_name = "plot:ThroughputPlot"

    points: list[Point]
    copy: Point
    """A large plain copy, timed in the same way."""
    device: str
    on_gpu: bool
    date: str
    versions: dict[str, str]
    method: str
    size_label: str = "size"
    interrupted: bool = False
    recorded: bool = False
    """Whether this was read from a file, and so says nothing of the machine that shows it."""

    @property
    def provenance(self) -> str:
        versions = ", ".join(f"{name} {version}" for name, version in self.versions.items())
        device = self.device if self.on_gpu else f"the CPU ({self.device})"
        return f"{f'Recorded {self.date}' if self.recorded else 'Measured'} on {device}; {versions}."

    @property
    def notes(self) -> list[str]:
        """Why each missing point is missing, with those that share a reason said once."""
        sizes: dict[tuple[str, str], list[str]] = {}
        for point in [*self.points, self.copy]:
            if point.note:
                label = point.contender if point.status == "needs-gpu" else point.label
                sizes.setdefault((label, point.note), []).extend([f"{point.size:,}"] * (point.status != "needs-gpu"))

        notes = [f"{label}{' at ' * bool(at)}{', '.join(at)}: {note}" for (label, note), at in sizes.items()]
        return notes + ["Interrupted before the end."] * self.interrupted

    def save(self, path: FilePath) -> Path:
        """Write the data as .json, or the plot as .png, .svg or .html."""
        if Path(path).suffix.lower() != ".json":
            return super().save(path)
        content = {"format": FORMAT, "version": VERSION, **asdict(self)}
        del content["recorded"]
        return write_whole(path, json.dumps(content, indent=1).encode())

    def __repr__(self) -> str:
        timed = [point for point in [*self.points, self.copy] if point.throughput]
        width = max((len(point.label) for point in timed), default=0)
        rows = [f"{p.label:{width}}  {p.size:>13,}  {(p.throughput or 0) / 1e9:8.1f} GB/s" for p in timed]
        return "\n".join([self.provenance, *rows, *self.notes])


def load(path: FilePath) -> BenchmarkResult:
    """Open a result that `save` wrote as .json."""
    try:
        content = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise WorkbenchError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"{path} is not a saved benchmark, or is damaged: {error}.") from None

    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise WorkbenchError(f"{path} is not a saved benchmark.")
    if (version := content.pop("version", None)) != VERSION:
        raise WorkbenchError(f"{path} has format version {version}, and this release reads {VERSION}. Upgrade it.")

    try:
        content.update(points=list(map(_point, content["points"])), copy=_point(content["copy"]))
        return _checked(BenchmarkResult(**content, recorded=True))
    except (KeyError, TypeError) as error:
        raise WorkbenchError(f"{path} is damaged: {type(error).__name__}: {error}.") from None


def _point(content: Any) -> Point:
    point = _checked(Point(**content))
    if len(point.samples) == 1 or not all(isinstance(sample, float) and sample > 0 for sample in point.samples):
        raise TypeError("samples must be two or more positive numbers")
    return point


def _checked(record: Record) -> Record:
    kinds: dict[Any, Any] = {str: str, bool: bool, float: int | float, dict[str, str]: dict, list[float]: list}
    for member in fields(record):
        if not isinstance(getattr(record, member.name), kinds.get(member.type, object)):
            raise TypeError(f"{member.name} has the wrong type")
    return record
