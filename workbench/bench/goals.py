"""What a kernel is meant to reach on a GPU."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Goal:
    """`Goal(0.95, "limit", smallest=4096)`: at each size from 4096 up, 95% of the measured bandwidth."""

    ratio: float
    """The least throughput, as a multiple of that of `against`."""
    against: str
    """Either "limit", "peers" for the fastest of them at each size, or the name of a peer or another contender."""
    smallest: float = 0
    largest: float = math.inf
    on_average: bool = False
    """Whether it is enough for the geometric mean over the sizes to reach the ratio."""
