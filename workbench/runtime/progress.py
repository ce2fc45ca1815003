"""Progress through a long launch.

A worker answers only when its job ends, so a long launch goes as several jobs that each run some of the programs.
"""

import sys
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Self

SHORTEST_JOB = 1.0
SECONDS_A_BYTE = 1e-7
"""Each job carries the arrays to the worker and back, so larger arrays get longer jobs."""

shown_by: ContextVar[Callable[[str], None] | None] = ContextVar("shown_by", default=None)
"""What takes the line of progress in place of the cell's output, as a view does after a click."""


class Progress:
    """Counts the programs that are done. From the second job on it shows the count, and at the end wipes it."""

    def __init__(self, doing: str, programs: int) -> None:
        self.programs = programs
        self.done = 0
        self._doing = doing
        self._start = time.monotonic()
        self._show = shown_by.get() or show_progress
        self._is_shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._is_shown:
            self._show("")

    def seconds_for(self, nbytes: int) -> float:
        """How long the next job should be."""
        return max(SHORTEST_JOB, nbytes * SECONDS_A_BYTE if self.done else 0)

    def advance_to(self, done: int) -> None:
        self.done = done
        if done < self.programs:
            left = (time.monotonic() - self._start) * (self.programs - done) / done
            self._show(f"{self._doing}: {done:,} of {self.programs:,} programs, about {left:,.0f} s left")
            self._is_shown = True


def show_progress(text: str) -> None:
    """One line that rewrites itself. Rich's is a widget in a notebook, and would stay behind in the saved file."""
    if sys.stdout.isatty() or "ipykernel" in sys.modules:
        print(f"\r{text:79.79}", end="\r", flush=True)
