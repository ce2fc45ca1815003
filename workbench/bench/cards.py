"""The two rates that bound a kernel: how fast a card moves bytes, and how fast it issues instructions."""

from dataclasses import dataclass

from workbench.runtime.connection import available_gpu

LANES = 4 * 32
"""In each cycle a multiprocessor's four schedulers can each issue one instruction for a warp."""


@dataclass(frozen=True)
class Card:
    """A card's rates by its specification. No real kernel reaches either."""

    name: str
    target: str
    bandwidth: float
    """Bytes a second."""
    issue_rate: float
    """Instructions a second, counting one for each thread."""

    def least_seconds(self, traffic: float, instructions: float) -> float:
        return max(traffic / self.bandwidth, instructions / self.issue_rate)


H100 = Card("H100 SXM", "sm_90", bandwidth=3.352e12, issue_rate=132 * LANES * 1.98e9)


def card_for_estimates() -> Card:
    """The attached GPU, or an H100 where there is none."""
    gpu = available_gpu()
    return Card(gpu.name, gpu.target, gpu.peak_bandwidth, gpu.multiprocessors * LANES * gpu.hertz) if gpu else H100
