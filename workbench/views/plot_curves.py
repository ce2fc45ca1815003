"""Throughput against size, speed-up over the peers, and the roofline."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from workbench.bench import BenchmarkResult, Point
from workbench.views.plot_data import Measure, gigabytes, series_of
from workbench.views.plot_figure import INK, origin_of, plain, point_id

COLOURS = ["#2a8bd6", "#e07b00", "#00a37a", "#cc6fa6", "#9a7fe0", "#a89200", "#d1495b", "#56b4e9"]
MARKERS = "osD^vPX"
HOLLOW_SIZES = (7, 12, 17)
"""Estimates often meet at memory's peak, where markers of one size would hide each other."""
RULE: dict[str, Any] = {"color": INK, "linestyle": "--", "linewidth": 1}


def draw_throughput(figure: Figure, result: BenchmarkResult) -> None:
    """With no GPU, the estimates get axes of their own, so that they are never read against the CPU's figures."""
    lines = _Lines(result)
    has_estimates = any(point.counts and not point.samples for point in result.points)
    has_timings = any(point.samples for point in result.points) or not has_estimates
    panels = list(figure.subplots(1, has_timings + has_estimates, squeeze=False)[0])

    if has_timings:
        lines.draw(panels[0], _size, lambda point: point.throughput and point.throughput / 1e9)
        lines.shade_quartiles(panels[0])
        panels[0].set_title(f"Throughput, {origin_of(result)}")
        if rate := result.limit.throughput:
            _rule(panels[0], rate / 1e9, _limit_label(result))
    if has_estimates:
        lines.draw(panels[-1], _size, lambda point: None if point.samples else (result.bound(point) or 0) / 1e9)
        panels[-1].set_title(f"Bound on {plain(result.card.name)}, estimated")
        _rule(panels[-1], result.card.bandwidth / 1e9, _peak_label(result))

    for panel in panels:
        _against_size(panel, result, "GB/s")
    lines.add_legend(figure)


def draw_speed_up(figure: Figure, result: BenchmarkResult) -> None:
    lines, axes = _Lines(result), figure.add_subplot()
    lines.draw(axes, _size, lambda point: None if point.contender in result.peers else result.speed_up(point))

    peers = plain(", ".join(result.peers), 90)
    _rule(axes, 1, f"the fastest of {peers}" if len(result.peers) > 1 else peers)
    axes.set_title(f"Speed-up, {origin_of(result)}")
    _against_size(axes, result, "times as fast")
    lines.add_legend(figure)


def draw_roofline(figure: Figure, result: BenchmarkResult) -> None:
    """The work is instructions and not flops, since a hash or a comparison takes an issue slot as an addition does."""
    card = result.card
    bandwidth = result.limit.throughput if result.on_gpu and result.limit.throughput else card.bandwidth
    ridge = card.issue_rate / bandwidth

    def intensity(point: Point) -> float | None:
        return point.counts.intensity if point.counts else None

    def rate(point: Point) -> float | None:
        if point.counts is None:
            return None
        seconds = point.seconds or card.least_seconds(point.counts.traffic, point.counts.instructions)
        return point.counts.instructions / seconds / 1e12

    lines, axes = _Lines(result), figure.add_subplot()
    lines.draw(axes, intensity, rate, linestyle="none")

    intensities = [point.counts.intensity for point in result.points if point.counts]
    corners = np.array([min(*intensities, ridge / 8) / 2, ridge, max(*intensities, 2 * ridge) * 2])
    roof = np.minimum(corners * bandwidth, card.issue_rate) / 1e12
    axes.plot(corners, roof, color=INK, linewidth=1.5, zorder=1)

    memory = _peak_label(result) if bandwidth == card.bandwidth else _limit_label(result)
    _label(axes, memory, (ridge / 2, roof[1] / 2), (-12, 8))
    _label(axes, f"peak issue rate: {roof[1]:.1f} T/s", (corners[2], roof[1]), (-4, 10))

    axes.set(xscale="log", yscale="log", xlim=corners[[0, 2]], xlabel="instructions a byte of memory traffic")
    axes.set(ylabel="trillion instructions a second", ylim=(None, roof[1] * 1.6))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_locator=NullLocator())
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.grid()
    estimated = f"on {plain(card.name)}, estimated: each kernel is drawn at its bound"
    axes.set_title(f"Roofline, {origin_of(result)}" if result.on_gpu else f"Roofline {estimated}")
    lines.add_legend(figure)


class _Lines:
    """A contender has one colour and marker in every plot. An estimate's marker is hollow and its line dotted."""

    def __init__(self, result: BenchmarkResult) -> None:
        self._series = series_of(result)
        self._looks = dict(zip(self._series, zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
        self._drawn: dict[str, Line2D] = {}

    def draw(self, axes: Any, across: Measure, up: Measure, **changes: Any) -> None:
        hollow_sizes = cycle(HOLLOW_SIZES)
        for name, points in self._series.items():
            places = {index: (across(point), up(point)) for index, point in points.items() if up(point)}
            if not places:
                continue

            colour, marker = self._looks[name]
            look = {"color": colour, "marker": marker, "markersize": 8, "linewidth": 2}
            if not any(points[index].samples for index in places):
                look |= {"markerfacecolor": "none", "markeredgewidth": 1.8, "linestyle": ":"}
                look["markersize"] = next(hollow_sizes)
            look |= changes

            (self._drawn[name],) = axes.plot(*zip(*places.values(), strict=True), markevery=[], **look)
            for index, place in places.items():
                axes.plot(*place, gid=point_id(index), **look)

    def shade_quartiles(self, axes: Any) -> None:
        for name, points in self._series.items():
            if spreads := {point.size: point.spread for point in points.values() if point.spread}:
                low, high = np.array(list(spreads.values())).T / 1e9
                axes.fill_between(list(spreads), low, high, color=self._looks[name][0], alpha=0.18, linewidth=0)

    def add_legend(self, figure: Figure) -> None:
        if names := [name for name in self._series if name in self._drawn]:
            labels = [plain(name) for name in names]
            columns = max(1, 100 // (max(map(len, labels)) + 6))
            figure.legend([self._drawn[name] for name in names], labels, loc="outside upper left", ncols=columns)


def _size(point: Point) -> float:
    return point.size


def _limit_label(result: BenchmarkResult) -> str:
    limit = result.limit
    return f"a plain {plain(limit.contender)} of {limit.size / 2**20:.3g} MiB: {gigabytes(limit.throughput or 0)} GB/s"


def _peak_label(result: BenchmarkResult) -> str:
    return f"memory's peak: {gigabytes(result.card.bandwidth)} GB/s"


def _rule(axes: Any, height: float, name: str) -> None:
    axes.axhline(height, **RULE)
    axes.update_datalim([(1, height)], updatex=False)
    _label(axes, name, (1, height), (-2, 11), xycoords=axes.get_yaxis_transform())


def _label(axes: Any, text: str, place: tuple[float, float], offset: tuple[int, int], **options: Any) -> None:
    axes.annotate(text, place, offset, textcoords="offset points", ha="right", fontsize=10, **options)


def _against_size(axes: Any, result: BenchmarkResult, unit: str) -> None:
    sizes = sorted({point.size for point in result.points}) or [1]
    ticks = sizes[:: len(sizes) * len(axes.figure.axes) // 12 + 1]
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel=plain(result.size_label), ylabel=unit, xlim=(sizes[0] / 1.25, sizes[-1] * 1.25))
    axes.set_ylim(0, 1.13 * axes.dataLim.ymax if 0 < axes.dataLim.ymax < np.inf else 1)
    axes.grid()
