"""The frame of every plot. matplotlib draws it once, for the live view and the picture alike."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure

from workbench.bench import BenchmarkResult

INK = "#1a1a1b"
"""An unlikely shade, which the live view replaces with the theme's own."""
STYLE: dict[str, Any] = {
    "font.size": 11,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "workbench",
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 12,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.alpha": 0.12,
    "legend.frameon": False,
    **dict.fromkeys(["text.color", "axes.labelcolor", "axes.edgecolor", "grid.color"], INK),
    **dict.fromkeys(["xtick.color", "ytick.color"], INK),
}
DOTS_PER_INCH = 96
INCHES = 10
MOST_NOTES = 6


class Plot:
    """A picture that `draw(figure)` fills, under which go `captions`."""

    width: float = INCHES * DOTS_PER_INCH

    def __init__(self, draw: Callable[[Figure], None], captions: list[str]) -> None:
        lines = [line for caption in captions for line in textwrap.wrap(plain(caption, 400), 135)]
        with _styled():
            self._figure = Figure(figsize=(INCHES, 4.6 + 0.2 * len(lines)), layout="constrained")
            if lines:
                self._figure.supxlabel("\n".join(lines), x=0.01, ha="left", fontsize=9.5, linespacing=1.5)
            draw(self._figure)

    def png(self) -> bytes:
        return self._rendered(format="png", dpi=1.5 * DOTS_PER_INCH, metadata={"Software": None})

    def svg(self, transparent: bool = False) -> str:
        metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        return self._rendered(format="svg", transparent=transparent, metadata=metadata).decode()

    def _rendered(self, **options: Any) -> bytes:
        with _styled():
            self._figure.savefig(stream := io.BytesIO(), **options)
        return stream.getvalue()


def captions_of(result: BenchmarkResult) -> list[str]:
    notes = result.notes
    more = [f"result.notes has {len(notes) - MOST_NOTES} more."] if len(notes) > MOST_NOTES else []
    return [result.provenance, *notes[:MOST_NOTES], *more]


def origin_of(result: BenchmarkResult) -> str:
    """For a title, which a picture keeps when its caption is cropped."""
    how = "stale recording" if result.stale else "recorded" if result.recorded else "measured"
    return f"{how} on {plain(result.device) if result.on_gpu else 'the CPU'}"


def point_id(index: int) -> str:
    return f"wb-point-{index}"


def plain(text: str, longest: int = 60) -> str:
    """A user's text on one short line, without the control characters that SVG cannot hold."""
    line = "".join(character if character.isprintable() else " " for character in text)
    return line if len(line) <= longest else line[: longest - 1] + "…"


@contextmanager
def _styled() -> Iterator[None]:
    """The user's own matplotlib settings are set aside. A letter that its font lacks still shows in the browser."""
    with style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield
