"""Which counter each thread encrypts, and where its words go, in each of the kernels' three streams."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from workbench.algorithms.ciphers import PHILOX, THREEFRY, Words
from workbench.algorithms.inputs import read_power_of_two
from workbench.algorithms.network import LONGEST, Network, NetworkStep, at_rest, wired
from workbench.algorithms.placement import IN_A_THREAD, Positions, placed, tally
from workbench.algorithms.rounds import in_hex
from workbench.layouts.encoding import require_one_of

RULES = {
    "philox": "Element 4i + j is word j of counter i.",
    "threefry": "Element i is the xor of the two words of counter (0, i).",
    "threefry legacy": "Counter (i, half + i) gives element i and element half + i.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Stream(Network[NetworkStep]):
    view_name = "stream_view:StreamView"

    counters: Words
    """As [encryption, word]."""
    encrypted: Words
    elements: Positions
    """For each encryption, the elements that it gives. The thread that holds the first of them does the work."""


def counters(generator: str = "philox", count: int = 16, key: Any = 42, *, layout: Any = None) -> Stream:
    """How threads share out `count` random words. `result` is what `kernels.random_bits` gives for the same key.

    `generator` is "philox", "threefry" or "threefry legacy", which is JAX's stream that is not partitionable.
    `layout` is that of the result.
    """
    require_one_of("generator", generator, list(RULES))
    count = read_power_of_two("count", count, 8, LONGEST)
    cipher = PHILOX if generator == "philox" else THREEFRY
    key_words = cipher.read_words("key", key, 2)
    chosen = placed(layout, count, run=2 if generator == "threefry legacy" else 4, threads=count // 4)

    elements, taken = _share_out(generator, count)
    encrypted = cipher.states(key_words, taken.T)[-1].T
    result = np.empty(count, np.uint32)
    result[elements] = encrypted[:, :1] ^ encrypted[:, 1:] if generator == "threefry" else encrypted

    moves = wired(chosen, elements[:, :1].repeat(elements.shape[1], axis=1).reshape(-1, 1), elements.reshape(-1, 1))
    np.maximum(moves.crossings, IN_A_THREAD, out=moves.crossings)  # even the first word is new to its register
    verdict = f"{len(elements)} encryptions give {tally(moves.crossings, 'element')}."
    advice = "No thread needs another."
    if moves.crossings.max() > IN_A_THREAD:
        advice = "Under this layout a kernel must move words between threads, or encrypt a counter more than once."

    resting, nothing = at_rest(chosen, elements[:, 0]), np.zeros(count, np.uint32)
    steps = [
        NetworkStep("start", "There is no state to share or to advance, only a key.", resting, nothing),
        NetworkStep("count", "Each thread works out its counters from the elements that it holds.", resting, nothing),
        NetworkStep("encrypt", f"Each thread runs {cipher.name} on its counters, in its registers.", resting, nothing),
        NetworkStep("place", f"{RULES[generator]} {advice}", moves, result),
    ]
    call = partial(counters, generator=generator, count=count, key=key, layout=layout)
    summary = f"Counters of the {generator} stream for {count} words, with key {in_hex(key_words)}"
    return Stream(call, summary, steps, result, verdict, chosen, taken, encrypted, elements)


def _share_out(generator: str, count: int) -> tuple[Positions, Words]:
    """For each encryption, the elements that it gives and its counter."""
    indices = np.arange(count)
    if generator == "philox":
        return indices.reshape(-1, 4), np.outer(indices[: count // 4], [1, 0, 0, 0]).astype(np.uint32)
    if generator == "threefry":
        return indices.reshape(-1, 1), np.outer(indices, [0, 1]).astype(np.uint32)
    pairs = indices.reshape(2, -1).T
    return pairs, pairs.astype(np.uint32)
