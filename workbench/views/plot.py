"""A benchmark's plots, with a tab for each that its points can fill."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from matplotlib.figure import Figure

from workbench.bench import BenchmarkResult, Point
from workbench.errors import WorkbenchError
from workbench.views.base import Picture, State, View
from workbench.views.plot_curves import draw_roofline, draw_speed_up, draw_throughput
from workbench.views.plot_data import heat_maps, readout
from workbench.views.plot_figure import INK, Plot, captions_of, point_id
from workbench.views.plot_heat_map import draw_heat_map

if TYPE_CHECKING:
    from workbench.views.explorer import Explorer
    from workbench.views.widget import Slot

Drawing = Callable[[Figure], None]

HEAT_MAP = "heat map"
COUNTING = "Instructions are counted in the machine code; a bound is the larger of their time and the bytes'."
NEEDS = {
    "speed-up": "a timed contender and a timed peer",
    "roofline": "a Triton kernel whose instructions were counted",
    HEAT_MAP: "a knob with a list of values",
}


class BenchmarkView(View):
    script = "plot.js"

    def __init__(self, result: BenchmarkResult) -> None:
        self.result = result
        self.explorer: Explorer | None = None
        """The one that a click on the heat map last opened."""
        self._drawings = _drawings_of(result)
        self._shown = ("throughput", 0)
        self._slot: Slot | None = None

    @property
    def plots(self) -> list[str]:
        return list(self._drawings)

    def open(self, plot: str, number: int = 0) -> Self:
        """Show "throughput", "speed-up", "roofline" or "heat map", in every form. `number` picks among heat maps."""
        if plot not in self._drawings:
            reason = f"It needs {NEEDS[plot]}." if plot in NEEDS else f"Choose from {', '.join(self.plots)}."
            raise WorkbenchError(f"This benchmark has no {plot!r} plot. {reason}")
        if number not in range(count := len(self._drawings[plot])):
            raise WorkbenchError(f"number must be from 0 to {count - 1}, and is {number!r}.")

        self._shown = (plot, number)
        self.publish(shown=self._shown)
        return self

    def explore(self, point: Point) -> "Explorer":
        """The explorer on a point's kernel, at its size and setting. The knobs keep the sweep's other values."""
        from workbench.views.explorer import explore

        experiment = self.result.experiment
        if experiment is None:
            raise WorkbenchError("A saved benchmark does not keep its kernels. Run it again to explore them.")

        chosen = experiment.values_of(point.contender, point.knobs)
        knobs = {
            knob: sorted(values, key=lambda value: value is not chosen[knob]) if len(values) > 1 else values[0]
            for knob, values in experiment.knobs_of(point.contender).items()
        }
        return explore(experiment.contenders[point.contender], *experiment.inputs_at(point.size), **knobs)

    def state(self) -> State:
        def drawn(draw: Drawing) -> str:
            return Plot(draw, captions=[]).svg(transparent=True).replace(INK, "currentColor")

        result = self.result
        return {
            "plots": {
                plot: [[name, drawn(draw)] for name, draw in tab.items()] for plot, tab in self._drawings.items()
            },
            "shown": self._shown,
            "readouts": {point_id(index): readout(result, point) for index, point in enumerate(result.points)},
            "captions": [result.provenance, *result.notes],
            "method": f"{result.method} {COUNTING}" if "roofline" in self._drawings else result.method,
            "explorable": self._is_explorable,
            "clicked": None,
            "answer": None,
        }

    def receive(self, key: str, value: Any) -> None:
        if key == "shown":
            self._shown = (value[0], value[1])
        elif key == "clicked":
            self.publish(answer={"turn": value["turn"], "error": self._open_explorer(value["index"])})

    def picture(self) -> Picture:
        plot, number = self._shown
        return Plot(list(self._drawings[plot].values())[number], captions_of(self.result))

    def __repr__(self) -> str:
        return repr(self.result)

    def _ipython_display_(self) -> None:
        from workbench.views.widget import Slot

        super()._ipython_display_()
        if self._is_explorable and self._widget is not None:
            self._slot = Slot()

    @property
    def _is_explorable(self) -> bool:
        return HEAT_MAP in self._drawings and self.result.experiment is not None

    def _open_explorer(self, index: int) -> str:
        """An exception here would reach no cell, so its message is the answer."""
        try:
            self.explorer = self.explore(self.result.points[index])
        except Exception as error:
            return str(error)
        if self._slot:
            self._slot.show(self.explorer)
        return ""


def _drawings_of(result: BenchmarkResult) -> dict[str, dict[str, Drawing]]:
    """By tab, and then by the name in that tab's menu."""
    drawings: dict[str, dict[str, Drawing]] = {"throughput": {"": partial(draw_throughput, result=result)}}
    if any(result.speed_up(point) for point in result.points if point.contender not in result.peers):
        drawings["speed-up"] = {"": partial(draw_speed_up, result=result)}
    if any(point.counts for point in result.points):
        drawings["roofline"] = {"": partial(draw_roofline, result=result)}
    if maps := heat_maps(result):
        drawings[HEAT_MAP] = {each.name: partial(draw_heat_map, result=result, heat_map=each) for each in maps}
    return drawings
