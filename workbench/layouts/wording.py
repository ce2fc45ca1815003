"""Numbers and shapes as they read in a sentence."""

from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    """As in "1 warp", "4 warps"."""
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"


def every(number: int, noun: str) -> str:
    """As in "every row", "every 4 rows"."""
    return f"every {noun}" if number == 1 else f"every {number} {noun}s"


def times(number: int) -> str:
    """As in "once", "twice", "4 times"."""
    return {1: "once", 2: "twice"}.get(number, f"{number} times")


def by(shape: Iterable[int]) -> str:
    """As in "64x16"."""
    return "x".join(map(str, shape)) or "scalar"


def listing(items: Iterable[object]) -> str:
    """As in "1, 2 and 4"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def excerpt(text: str) -> str:
    """The start of the user's own text, on one line, to quote in a message."""
    line = " ".join(text[:200].split())
    return repr(line if len(line) <= 60 else line[:57] + "...")
