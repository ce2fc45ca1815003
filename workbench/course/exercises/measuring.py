"""Lesson 12: measuring honestly. The devices here are made up, so that every machine gets the same verdict."""

from typing import Any

import numpy as np

from workbench.course.exercises.inputs import random
from workbench.course.expectations import expect_number
from workbench.course.model import exercise, expect

BANDWIDTH = 2e12
FLOPS = 50e12
LAUNCH_SECONDS = 5e-6


class SimulatedDevice:
    """Runs launches in order behind the host's back, on a clock of its own, so no check waits or depends on load."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._now = self._busy_until = 0.0
        self.launches = 0

    def clock(self) -> float:
        return self._now

    def launch(self) -> None:
        self.launches += 1
        self._now += LAUNCH_SECONDS + (0.5 if self.launches == 1 else 0)
        disturbance = 0.05 if self.launches % 7 == 3 else 0
        self._busy_until = max(self._busy_until, self._now) + self._seconds + disturbance

    def wait(self) -> None:
        self._now = max(self._now, self._busy_until)


@exercise(
    stub="least_microseconds = ...",
    hint="Work out the time for the bytes and the time for the arithmetic. They overlap, so the longer one decides.",
)
def least_microseconds(answer: Any) -> str:
    """**Predict.** Suppose that a card moves 2 TB a second and does 50 trillion operations a second. A kernel reads two
    vectors of 100 million `float32`, does 20 operations for each pair, and writes one vector. What is the least time
    that it can take, in microseconds?
    """
    elements = 100e6
    seconds = max(3 * 4 * elements / BANDWIDTH, 20 * elements / FLOPS)
    expect_number(answer, seconds * 1e6, "the microseconds", within=0.02)
    return "The arithmetic could grow fifteen times over before it mattered."


@exercise(
    stub="break_even_elements = ...",
    hint="At half the bandwidth, the launch takes as long as the copying. A copy moves 8 bytes an element.",
)
def break_even_elements(answer: Any) -> str:
    """**Predict.** On the same card, suppose that a launch costs 5 microseconds before any byte moves. How many
    `float32` must a copy have for the bandwidth that you measure to reach half of the card's?
    """
    expect_number(answer, LAUNCH_SECONDS * BANDWIDTH / 8, "the elements", within=0.02)
    return "Well below that size, a benchmark measures the launch and says little about the kernel."


@exercise(
    stub="""
    def honest_seconds(launch, wait, clock):
        start = clock()
        launch()
        return clock() - start
    """,
    hint="Launch and wait once before you start. Then time several launches, each with its wait, and take the median.",
)
def honest_seconds(answer: Any) -> None:
    """**Mend a timer.** It should return the seconds that one launch usually takes. `launch()` queues a kernel and
    returns at once, `wait()` returns when the queue is empty, and `clock()` gives the time. The device is simulated,
    with a real one's habits: the first launch compiles, and now and then another program gets in the way.
    """
    seconds = random.uniform(1e-3, 3e-3)
    device = SimulatedDevice(seconds)
    found = answer(device.launch, device.wait, device.clock)
    expect(found is not None, "It returns nothing.")
    expect(np.ndim(found) == 0, "It returns several numbers. Return one, in seconds.")

    report = f"It says {found * 1e3:.3f} ms for a kernel that takes {seconds * 1e3:.3f} ms."
    expect(found > 0.95 * seconds, f"{report} The clock stopped before the kernel did.")
    expect(found < 1.05 * seconds, f"{report} Compiling or a disturbance was counted.")
    expect(device.launches >= 4, "The figure is right by luck: it rests on too few launches to outvote a disturbance.")
