"""A contender over two knobs. Each cell carries its figure, so colour is never the only way to read it."""

from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from workbench.bench import BenchmarkResult, Point
from workbench.views.palettes import NEUTRAL, css_colour, ramp
from workbench.views.plot_data import HeatMap, gigabytes
from workbench.views.plot_figure import origin_of, plain, point_id

SHADES = ramp(64)
"""From the best to the worst."""
LEAST_RANGE = 0.25
"""The shades span at least this share of the best figure, so that noise does not look like a landscape."""
GAPS = {"needs-gpu": "not counted", "skipped": "not run"}


def draw_heat_map(figure: Figure, result: BenchmarkResult, heat_map: HeatMap) -> None:
    points = {place: result.points[index] for place, index in heat_map.cells.items()}
    rows, columns = (list(dict.fromkeys(labels)) for labels in zip(*points, strict=True))
    is_timed = any(point.samples for point in points.values())
    merits = {place: merit for place, point in points.items() if (merit := _merit(point, is_timed))}
    best = max(merits.values(), default=1)
    span = max(best - min(merits.values(), default=1), LEAST_RANGE * best)

    axes = figure.add_subplot()
    for place, point in points.items():
        x, y = columns.index(place[1]), rows.index(place[0])
        shade = SHADES[round((best - merits[place]) / span * (len(SHADES) - 1))] if place in merits else NEUTRAL[0]
        look = {"facecolor": css_colour(shade), "gid": point_id(heat_map.cells[place])}
        axes.add_patch(Rectangle((x - 0.49, y - 0.48), 0.98, 0.96, **look))  # type: ignore[arg-type]

        lettering = {"weight": "bold" if merits.get(place) == best else "normal", "size": min(13, 90 / len(columns))}
        axes.text(x, y, _cell_text(point, is_timed), lettering, color="black", ha="center", va="center")

    axes.set_xticks(range(len(columns)), [plain(column, 16) for column in columns])
    axes.set_yticks(range(len(rows)), [plain(row, 24) for row in rows])
    axes.set(xlim=(-0.5, len(columns) - 0.5), ylim=(len(rows) - 0.5, -0.5), frame_on=False)
    axes.set(ylabel=plain(heat_map.axes[0]), xlabel=plain(heat_map.axes[1]))
    axes.tick_params(length=0)

    counted = f"Instructions a byte, counted for {plain(result.card.target)} and not timed; yellow is fewest"
    what = f"GB/s, {origin_of(result)}; yellow is fastest" if is_timed else counted
    axes.set_title(f"{plain(heat_map.name, 90)}\n{what}")


def _merit(point: Point, is_timed: bool) -> float | None:
    if is_timed:
        return point.throughput
    return 1 / point.counts.intensity if point.counts else None


def _cell_text(point: Point, is_timed: bool) -> str:
    spills = "\nspills" if point.counts and point.counts.spill_bytes else ""
    if point.throughput:
        return gigabytes(point.throughput) + spills
    if point.counts and not is_timed:
        return f"{point.counts.intensity:.2f}{spills}"
    return GAPS.get(point.status, point.status)
