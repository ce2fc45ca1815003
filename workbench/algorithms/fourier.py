"""The FFT as a network of butterflies.

A pass of radix r joins r transforms of length `done` into one that is r times as long. Each butterfly takes point k of
all r, multiplies the m-th by the twiddle factor exp(-2 pi i m k / (r done)), and makes an r-point transform of them.
The two orders do the same arithmetic, and differ only in where they keep the points.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.algorithms.inputs import read_power_of_two, read_row
from workbench.algorithms.network import LONGEST, Network, NetworkStep, at_rest, strided_groups, wired
from workbench.algorithms.placement import Positions, placed, tally
from workbench.layouts import Layout
from workbench.layouts.encoding import require, require_one_of

Signal = NDArray[np.complex128]

LARGEST_RADIX = 32
LARGEST_POINT = float(np.finfo(np.float32).max)
SQUARE_WAVE = (1,) * 4 + (-1,) * 8 + (1,) * 4
ORDERS = {"stockham": "in Stockham's order", "in place": "in place"}


@dataclass(frozen=True, eq=False)
class FourierStep(NetworkStep):
    twiddles: Positions
    """For each position, the power of exp(-2 pi i / N) that its value is multiplied by on the way in."""

    @property
    def reorders(self) -> bool:
        return bool(self.wiring.inputs.shape[1] == 1)


@dataclass(frozen=True, eq=False, repr=False)
class FourierNetwork(Network[FourierStep]):
    view_name = "fourier_view:FourierView"


def fft(x: Any = None, radix: int = 2, *, order: str = "stockham", layout: Any = None) -> FourierNetwork:
    """The Fourier transform of up to 256 points, a pass of butterflies at a time. `result` is the spectrum.

    `order` is "stockham", as in the kernels, which reorders after each pass, or "in place", as in textbooks, which
    reorders once at the start. The default layout is the kernels': of T threads, thread t holds t, t + T, t + 2T, ...
    """
    row = read_row(SQUARE_WAVE if x is None else x, LONGEST, np.complex128)
    length = read_power_of_two("The length of x", len(row), 2, LONGEST)
    require(bool((np.abs(row) <= LARGEST_POINT).all()), "x", x, "hold only numbers that are finite in float32")
    radix = read_power_of_two("radix", radix, 2, min(LARGEST_RADIX, length))
    require_one_of("order", order, list(ORDERS))
    chosen = placed(layout, length, run=1, threads=length // radix)

    opening = f"The signal. Each dial is a complex number, and ω is exp(-2πi/{length})."
    start = FourierStep("start", opening, at_rest(chosen, np.arange(length)), row, np.zeros(length, np.intp))
    passes = _stockham if order == "stockham" else _in_place
    steps = [start, *passes(chosen, row, _radices(length, radix))]

    summary = f"Radix-{radix} FFT of {length} points, {ORDERS[order]}"
    call = partial(fft, x=row if row.imag.any() else row.real, radix=radix, order=order, layout=layout)
    return FourierNetwork(call, summary, steps, steps[-1].values, _verdict(steps[1:]), chosen)


def _radices(length: int, radix: int) -> list[int]:
    """The last pass takes fewer points at a time if the length is not a power of the radix."""
    return [length] if length <= radix else [radix, *_radices(length // radix, radix)]


def _stockham(layout: Layout, values: Signal, radices: list[int]) -> Iterator[FourierStep]:
    positions, done = np.arange(len(values)), 1
    for radix in radices:
        groups = strided_groups(positions, radix, len(values) // radix)
        step = _butterflies(layout, values, groups, done)
        yield step

        if done * radix < len(values):
            purpose = f"Bring the {done * radix} points of each transform together, in order."
            targets = strided_groups(positions, radix, done)
            step = _reordering(layout, step.values, groups.ravel(), targets.ravel(), purpose)
            yield step
        values, done = step.values, done * radix


def _in_place(layout: Layout, values: Signal, radices: list[int]) -> Iterator[FourierStep]:
    positions, done = np.arange(len(values)), 1
    if len(radices) > 1:
        digits = "bits" if radices[0] == 2 else f"base-{radices[0]} digits"
        purpose = f"Reverse the {digits} of each index, so that every pass can write where it reads."
        step = _reordering(layout, values, positions.reshape(radices).transpose().ravel(), positions, purpose)
        yield step
        values = step.values

    for radix in radices:
        step = _butterflies(layout, values, strided_groups(positions, radix, done), done)
        yield step
        values, done = step.values, done * radix


def _butterflies(layout: Layout, values: Signal, groups: Positions, done: int) -> FourierStep:
    """Row i of `groups` holds point i % done of each of the transforms that it joins."""
    length, radix = len(values), groups.shape[1]
    members, points = np.arange(radix), np.arange(len(groups)) % done

    twiddles = np.empty(length, np.intp)
    twiddles[groups] = np.outer(points, members) * (length // (done * radix))
    turned = values * np.exp(-2j * np.pi * twiddles / length)

    results = np.empty_like(values)
    results[groups] = turned[groups] @ np.exp(-2j * np.pi * np.outer(members, members) / radix)

    wiring = wired(layout, groups, groups)
    arithmetic = "gives a + wb and a - wb" if radix == 2 else f"makes a {radix}-point transform"
    factors = "every twiddle w is 1" if done == 1 else "the twiddles w are on the wires"
    words = (
        f"Join transforms of length {done} into length {done * radix}. Each butterfly takes points "
        f"{groups[0, 1]} apart and {arithmetic}; {factors}. That is {tally(wiring.crossings, 'butterfly')}."
    )
    return FourierStep(f"length {done * radix}", words, wiring, results, twiddles)


def _reordering(layout: Layout, values: Signal, sources: Positions, targets: Positions, purpose: str) -> FourierStep:
    moved = np.empty_like(values)
    moved[targets] = values[sources]
    wiring = wired(layout, sources[:, np.newaxis], targets[:, np.newaxis])
    words = f"{purpose} No arithmetic, and {tally(wiring.crossings, 'point')}."
    return FourierStep("reorder", words, wiring, moved, np.zeros(len(values), np.intp))


def _verdict(steps: list[FourierStep]) -> str:
    butterflies = np.concatenate([step.wiring.crossings for step in steps if not step.reorders])
    moves = [step.wiring.crossings for step in steps if step.reorders]
    reordering = f"Reordering takes {tally(np.concatenate(moves), 'point')}." if moves else "Nothing is reordered."
    return f"In all, {tally(butterflies, 'butterfly')}. {reordering}"
