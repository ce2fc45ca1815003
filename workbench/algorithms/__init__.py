"""Softmax, FFT, top-k and random numbers, one step at a time, in NumPy alone.

Each function runs its algorithm on your input and keeps every step. The result shows as a view with a step control,
in which each exchange has the colour of what it crosses under a layout.
"""

from workbench.algorithms.bins import approx_top_k
from workbench.algorithms.bitonic import top_k
from workbench.algorithms.fourier import fft
from workbench.algorithms.online_softmax import softmax
from workbench.algorithms.rounds import philox, threefry
from workbench.algorithms.stepping import Algorithm
from workbench.algorithms.streams import counters

__all__ = ["Algorithm", "approx_top_k", "counters", "fft", "philox", "softmax", "threefry", "top_k"]
