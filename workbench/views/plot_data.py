"""Which of a benchmark's points go in which plot, and what each one reads out as."""

from collections.abc import Callable
from dataclasses import dataclass

from workbench.bench import BenchmarkResult, Point

Measure = Callable[[Point], float | None]
Numbered = dict[int, Point]
"""Points by their index in the result, which is their id in a drawing."""

MOST_LINES = 8
MOST_MAPS = 12


def series_of(result: BenchmarkResult) -> dict[str, Numbered]:
    """A line for each contender and setting. If those are too many to read, each contender's best at each size."""
    varied = _varied_knobs(result)
    series: dict[str, Numbered] = {}
    for index, point in enumerate(result.points):
        if point.samples or point.counts:
            name = ", ".join([point.contender, *(f"{knob}={point.knobs[knob]}" for knob in varied[point.contender])])
            series.setdefault(name, {})[index] = point
    if len(series) <= MOST_LINES:
        return series

    def merit(entry: tuple[int, Point]) -> tuple[float, float, float]:
        _, point = entry
        return point.throughput or 0, result.bound(point) or 0, -point.counts.instructions if point.counts else 0

    best: dict[str, dict[float, tuple[int, Point]]] = {}
    for points in series.values():
        for index, point in points.items():
            sizes = best.setdefault(point.contender + ", best setting" * bool(varied[point.contender]), {})
            sizes[point.size] = max(sizes.get(point.size, (index, point)), (index, point), key=merit)
    return {name: dict(sizes[size] for size in sorted(sizes)) for name, sizes in best.items()}


@dataclass(frozen=True)
class HeatMap:
    """One contender over two knobs, or over its one knob and the size."""

    name: str
    """The contender, and the size and knobs that are held fixed."""
    axes: tuple[str, str]
    cells: dict[tuple[str, str], int]
    """The index of a point, by its row and column."""


def heat_maps(result: BenchmarkResult) -> list[HeatMap]:
    """The largest size comes first."""
    varied = _varied_knobs(result)
    maps: dict[str, HeatMap] = {}
    for index, point in enumerate(result.points):
        if knobs := varied[point.contender]:
            places = [*((knob, point.knobs[knob]) for knob in knobs), (result.size_label, f"{point.size:,}")]
            (down, row), (across, column), *fixed = places
            name = ", ".join([point.contender, *(f"{axis} = {value}" for axis, value in fixed)])
            maps.setdefault(name, HeatMap(name, (down, across), {})).cells[row, column] = index

    def size(found: HeatMap) -> float:
        return max(result.points[index].size for index in found.cells.values())

    return sorted(maps.values(), key=size, reverse=True)[:MOST_MAPS]


def readout(result: BenchmarkResult, point: Point) -> str:
    facts = []
    if point.throughput and point.seconds and point.spread:
        low, high = map(gigabytes, point.spread)
        facts += [f"{gigabytes(point.throughput)} GB/s (quartiles {low} to {high})", f"{point.seconds * 1e6:,.1f} µs"]
    if len(point.kernels) > 1:
        facts.append(f"{len(point.kernels)} different kernels")
    if point.contender not in result.peers and (speed_up := result.speed_up(point)):
        facts.append(f"{speed_up:.2f}× the fastest peer")
    if point.counts:
        facts.append(f"{point.counts.intensity:.2f} instructions a byte")
        facts += [f"{point.counts.spill_bytes:,} B spilled"] if point.counts.spill_bytes else []
    if not point.samples and (bound := result.bound(point)):
        facts.append(f"at most {gigabytes(bound)} GB/s on {result.card.name}, by estimate")
    return f"{point.label} at {point.size:,}: {' · '.join(facts) or point.note}"


def gigabytes(rate: float) -> str:
    return f"{rate / 1e9:,.0f}" if rate >= 1e11 else f"{rate / 1e9:.3g}"


def _varied_knobs(result: BenchmarkResult) -> dict[str, list[str]]:
    """By contender, the knobs that all its points have, with more than one value among them."""
    settings: dict[str, list[dict[str, str]]] = {}
    for point in result.points:
        settings.setdefault(point.contender, []).append(point.knobs)

    def is_varied(knob: str, among: list[dict[str, str]]) -> bool:
        values = {setting.get(knob) for setting in among}
        return len(values) > 1 and None not in values

    return {name: [knob for knob in among[0] if is_varied(knob, among)] for name, among in settings.items()}
