"""Lines up two texts of IR, ignoring how values, registers, labels and locations happen to be numbered.

difflib alone takes minutes on long, repetitive code. So the texts are walked together, and it gets only the gaps.
"""

import re
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from workbench.lowering.noise import location_lines, without_locations
from workbench.lowering.ttgir_values import ALIAS_DEFINITION, NAME, Aliases

LARGEST_GAP = 250_000
"""The most pairs of lines that difflib is given at once."""

RUN = 4
"""How many lines in a row must agree to end a gap."""

NUMBERED = re.compile(
    r"(?=[%URP.vsa/^$#!\d])"  # the first characters of all that follows, so that most others cost one test
    r"(?:%(?![cn]*t[ia]+d|laneid|warpid|cluster)[\w$.#-]+|\bU?[RP]\d+\b|\.reuse|\b[vsa](?:\d+\b|\[\d+:\d+\])"
    r"|/\*[0-9a-f]+\*/|(?:\^bb|\$L__BB\d+_|\.L_x_|\.LBB\d+_|[#!]|^)\d+\b)",
    re.MULTILINE,
)
DEFINED = re.compile(r"(%[\w$.-]+)(?=:[ \d]| = |(?:, %[\w$.:-]+){1,50} = )")


class Pair(NamedTuple):
    """A line of each text, numbered from 1. One is None where only the other text has the line."""

    left: int | None
    right: int | None
    is_same: bool


Definition = tuple[int, str]
"""The index of the line that defines a value, and which of that line's results it is."""


class Code:
    """A text, read for lining up."""

    def __init__(self, text: str) -> None:
        lines = without_locations(text).split("\n")
        hidden = location_lines(lines)
        self.numbers = [
            number
            for number, line in enumerate(lines, 1)
            if line.strip() and not hidden[number - 1] and not ALIAS_DEFINITION.match(line)
        ]
        kept = [lines[number - 1] for number in self.numbers]

        aliases = Aliases()
        meanings = enumerate(map(aliases.note, lines), 1)
        self.aliases = {meaning: number for number, meaning in meanings if meaning and not hidden[number - 1]}
        keys = NUMBERED.sub("", "\n".join(kept)).replace(" ", "").replace("\t", "").split("\n") if kept else []
        hashes = {key: hash(aliases.written_out(key)) for key in set(keys)}
        self.keys = [hashes[key] for key in keys]
        self.operands = list(_operands(kept))


def aligned(left: str, right: str, read: Callable[[str], Code] = Code) -> list[Pair]:
    """Every line that has more than a location. Aliases come first, and each counts as what it stands for."""
    a, b = read(left), read(right)
    matches = list(_matches(a.keys, b.keys))
    partners = dict(matches)
    matched = set(partners.values())

    pairs = [Pair(number, b.aliases[meaning], True) for meaning, number in a.aliases.items() if meaning in b.aliases]
    only = ([number for meaning, number in x.aliases.items() if meaning not in y.aliases] for x, y in ((a, b), (b, a)))
    pairs += [Pair(first, second, False) for first, second in zip_longest(*only)]
    pairs.sort(key=lambda pair: pair.left or pair.right or 0)
    i = j = 0
    for next_i, next_j in [*matches, (len(a.keys), len(b.keys))]:
        for offset in range(max(next_i - i, next_j - j)):
            first = a.numbers[i + offset] if i + offset < next_i else None
            pairs.append(Pair(first, b.numbers[j + offset] if j + offset < next_j else None, False))
        if next_i < len(a.keys):
            is_same = _same_operands(a.operands[next_i], b.operands[next_j], partners, matched)
            pairs.append(Pair(a.numbers[next_i], b.numbers[next_j], is_same))
        i, j = next_i + 1, next_j + 1
    return pairs


def _operands(lines: list[str]) -> Iterator[list[Definition]]:
    """Assembly reuses its registers and defines none with "=", so it has no operands here."""
    latest: dict[str, Definition] = {}
    for index, line in enumerate(lines):
        defined = DEFINED.findall(line)
        uses = (use.partition("#") for use in (NAME.findall(line) if latest else ()) if use not in defined)
        yield [(latest[name][0], latest[name][1] + result) for name, _, result in uses if name in latest]
        for position, name in enumerate(defined):
            latest[name] = (index, f"{position}#")


def _same_operands(
    left: list[Definition], right: list[Definition], partners: dict[int, int], matched: set[int]
) -> bool:
    """Lines that read alike still differ if they use different values. A value whose own line changed is not one."""
    for (i, left_result), (j, right_result) in zip(left, right, strict=False):
        if (i in partners or j in matched) and (partners.get(i), left_result) != (j, right_result):
            return False
    return True


def _matches(a: list[int], b: list[int]) -> Iterator[tuple[int, int]]:
    i = j = 0
    while i < len(a) and j < len(b):
        is_small = (len(a) - i) * (len(b) - j) <= LARGEST_GAP
        if a[i] == b[j] and not (is_small and a[i:] != b[j:] and a[i : i + RUN] != b[j : j + RUN]):
            yield i, j
            i, j = i + 1, j + 1
            continue

        end_i, end_j = (len(a), len(b)) if is_small else _end_of_gap(a, b, i, j)
        yield from _matches_in_gap(a[i:end_i], b[j:end_j], i, j)
        i, j = end_i, end_j


def _end_of_gap(a: list[int], b: list[int], i: int, j: int) -> tuple[int, int]:
    """The nearest place where the texts agree again. Finding it costs no more than the gap's own length."""
    seen_a: dict[tuple[int, ...], int] = {}
    seen_b: dict[tuple[int, ...], int] = {}
    for step in range(max(len(a) - i, len(b) - j)):
        run_a, run_b = tuple(a[i + step : i + step + RUN]), tuple(b[j + step : j + step + RUN])
        seen_a.setdefault(run_a, i + step)
        seen_b.setdefault(run_b, j + step)
        for run in (run_a, run_b):
            if run and run in seen_a and run in seen_b:
                return seen_a[run], seen_b[run]
    return len(a), len(b)


def _matches_in_gap(a: list[int], b: list[int], i: int, j: int) -> Iterator[tuple[int, int]]:
    """A long gap is cut into equal numbers of pieces on both sides."""
    pieces = int((len(a) * len(b) / LARGEST_GAP) ** 0.5 * 4) + 1 if len(a) * len(b) > LARGEST_GAP else 1
    for piece in range(pieces if a and b else 0):
        (start_a, end_a), (start_b, end_b) = (
            (len(x) * piece // pieces, len(x) * (piece + 1) // pieces) for x in (a, b)
        )
        matcher = SequenceMatcher(None, a[start_a:end_a], b[start_b:end_b], autojunk=False)
        for first_a, first_b, length in matcher.get_matching_blocks():
            for offset in range(length):
                yield i + start_a + first_a + offset, j + start_b + first_b + offset
