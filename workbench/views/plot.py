"""A benchmark's throughput plot. matplotlib draws it once, for the live view and the picture alike."""

import io
import textwrap
from itertools import cycle
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from workbench.bench import BenchmarkResult, Point
from workbench.views.base import Picture, State, View

COLOURS = ["#2a8bd6", "#e07b00", "#00a37a", "#cc6fa6", "#9a7fe0", "#a89200", "#d1495b", "#56b4e9"]
MARKERS = "osD^vPX"
INK = "#1a1a1b"
"""An unlikely shade, which the live view replaces with the theme's own."""
STYLE: dict[Any, Any] = {
    "font.size": 11,
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "workbench",
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"], INK),
}
DOTS_PER_INCH = 96


class ThroughputPlot(View):
    script = "plot.js"

    def __init__(self, result: BenchmarkResult) -> None:
        self.result = result

    def state(self) -> State:
        drawn = _Plot(self.result).svg(transparent=True).replace(INK, "currentColor")
        readouts = {
            _point_id(index): _readout(point) for index, point in enumerate(self.result.points) if point.samples
        }
        return {"svg": drawn, "readouts": readouts, "method": self.result.method}

    def picture(self) -> Picture:
        return _Plot(self.result)

    def __repr__(self) -> str:
        return repr(self.result)


class _Plot:
    width = 9.5 * DOTS_PER_INCH

    def __init__(self, result: BenchmarkResult) -> None:
        captions = [line for text in [result.provenance, *result.notes[:8]] for line in textwrap.wrap(text, 125)]
        with rc_context(STYLE):
            self._figure = Figure(figsize=(9.5, 4.2 + 0.2 * len(captions)), layout="constrained")
            _draw_axes(self._figure.add_subplot(), result)
            self._figure.supxlabel("\n".join(captions), x=0.01, ha="left", fontsize=9.5, linespacing=1.5)

    def png(self) -> bytes:
        return self._rendered(format="png", dpi=1.5 * DOTS_PER_INCH, metadata={"Software": None})

    def svg(self, transparent: bool = False) -> str:
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        return self._rendered(format="svg", transparent=transparent, metadata=metadata).decode()

    def _rendered(self, **options: Any) -> bytes:
        with rc_context(STYLE):
            self._figure.savefig(stream := io.BytesIO(), **options)
        return stream.getvalue()


def _draw_axes(axes: Any, result: BenchmarkResult) -> None:
    labels = dict.fromkeys(point.label for point in result.points if point.samples)
    handles = [
        _draw_series(axes, result, label, {"color": colour, "marker": marker})
        for label, colour, marker in zip(labels, cycle(COLOURS), cycle(MARKERS))
    ]
    names = list(labels)
    if result.copy.throughput:
        handles.append(axes.axhline(result.copy.throughput / 1e9, color=INK, linestyle="--", linewidth=1))
        names.append(f"copy of {result.copy.size / 2**20:.0f} MiB: {result.copy.throughput / 1e9:,.1f} GB/s")
    if handles:
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)

    sizes = sorted({point.size for point in result.points}) or [1]
    ticks = sizes[:: len(sizes) // 10 + 1]
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set(xlabel=result.size_label, ylabel="GB/s", xlim=(sizes[0] / 1.25, sizes[-1] * 1.25))
    axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
    axes.set_title(
        f"Throughput on {result.device if result.on_gpu else 'the CPU, not a GPU'}", loc="left", weight="bold"
    )
    axes.grid(color=INK, alpha=0.12)
    axes.spines[["top", "right"]].set_visible(False)


def _draw_series(axes: Any, result: BenchmarkResult, label: str, look: dict[str, str]) -> Any:
    """A line through the medians, over a band between the quartiles. Each marker has an id, for hovering."""
    points = {index: point for index, point in enumerate(result.points) if point.label == label and point.samples}
    sizes = [point.size for point in points.values()]
    medians = [(point.throughput or 0) / 1e9 for point in points.values()]
    low, high = ([point.spread[end] / 1e9 for point in points.values()] for end in (0, 1))

    axes.fill_between(sizes, low, high, color=look["color"], alpha=0.18, linewidth=0)
    (line,) = axes.plot(sizes, medians, linewidth=2, **look)
    for index, size, median in zip(points, sizes, medians, strict=True):
        axes.plot(size, median, gid=_point_id(index), markersize=8, **look)
    return line


def _point_id(index: int) -> str:
    return f"wb-point-{index}"


def _readout(point: Point) -> str:
    low, high = (bound / 1e9 for bound in point.spread)
    return (
        f"{point.label} at {point.size:,}: {(point.throughput or 0) / 1e9:,.1f} GB/s, "
        f"{(point.seconds or 0) * 1e6:,.1f} µs a call; quartiles {low:,.1f} to {high:,.1f} GB/s"
    )
