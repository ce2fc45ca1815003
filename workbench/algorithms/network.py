"""An algorithm that is a fixed pattern of wires between the positions of a row."""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from workbench.algorithms.placement import Crossings, Positions, crossed
from workbench.algorithms.stepping import Algorithm, Step
from workbench.layouts import Layout

LONGEST = 256


@dataclass(frozen=True, eq=False)
class Wiring:
    """Each gate reads the positions in its row of `inputs`, and writes those in its row of `outputs`."""

    inputs: Positions
    outputs: Positions
    crossings: Crossings
    """The dearest boundary that each gate crosses."""


@dataclass(frozen=True, eq=False)
class NetworkStep(Step):
    wiring: Wiring
    values: NDArray[Any]
    """At every position, after the step. Only those that `wiring` writes still matter."""


AnyNetworkStep = TypeVar("AnyNetworkStep", bound=NetworkStep)


@dataclass(frozen=True, eq=False, repr=False)
class Network(Algorithm[AnyNetworkStep]):
    layout: Layout


def wired(layout: Layout, inputs: Positions, outputs: Positions) -> Wiring:
    pairs = crossed(layout, inputs[:, :, np.newaxis], outputs[:, np.newaxis, :])
    return Wiring(inputs, outputs, pairs.max(axis=(1, 2)))


def at_rest(layout: Layout, positions: Positions) -> Wiring:
    """The wiring of a step that moves nothing."""
    return wired(layout, positions[:, np.newaxis], positions[:, np.newaxis])


def strided_groups(positions: Positions, size: int, stride: int) -> Positions:
    """Rows of `size` positions that lie `stride` apart, which between them take every position once."""
    return positions.reshape(-1, size, stride).transpose(0, 2, 1).reshape(-1, size)
