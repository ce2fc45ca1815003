"""What a kernel is meant to reach on a GPU, and whether a run shows that it does."""

import math
from dataclasses import dataclass
from statistics import geometric_mean

from workbench.bench.results import BenchmarkResult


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

    def verdict(self, result: BenchmarkResult) -> str:
        """The goal, and "met", "missed" or "unmeasured". It is judged on the first contender, at its best setting."""
        sizes = sorted({point.size for point in result.points if self.smallest <= point.size <= self.largest})
        ratios = {size: ratio for size in sizes if result.on_gpu and (ratio := self._ratio_at(size, result))}
        if not ratios:
            return f"{self._wording(result)}: unmeasured"

        worst = min(ratios, key=ratios.__getitem__)
        reached = geometric_mean(ratios.values()) if self.on_average else ratios[worst]
        figure = f"{reached:.3f}×" if self.on_average else f"at worst {reached:.3f}× at {worst:,}"
        if len(ratios) < len(sizes) and (self.on_average or reached >= self.ratio):
            return f"{self._wording(result)}: unmeasured at {len(sizes) - len(ratios)} of {len(sizes)} sizes, {figure}"
        return f"{self._wording(result)}: {'met' if reached >= self.ratio else 'missed'}, {figure}"

    def _ratio_at(self, size: float, result: BenchmarkResult) -> float | None:
        ours = result.fastest([result.points[0].contender], size)
        if ours is None or not (ours.seconds and ours.throughput):
            return None
        if self.against == "limit":
            return ours.throughput / result.limit.throughput if result.limit.throughput else None
        theirs = result.fastest(result.peers if self.against == "peers" else [self.against], size)
        return theirs.seconds / ours.seconds if theirs and theirs.seconds else None

    def _wording(self, result: BenchmarkResult) -> str:
        names = {"limit": f"the {result.limit.contender} bandwidth", "peers": "the fastest peer"}
        words = [f"{self.ratio:g}× {names.get(self.against, self.against)}"]
        words += [f"from {self.smallest:,}"] if self.smallest else []
        words += [f"up to {self.largest:,}"] if self.largest < math.inf else []
        return " ".join(words) + (", on geometric average" if self.on_average else "")
