"""One encryption round by round, beside that of a counter which differs in one bit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from workbench.algorithms.ciphers import PHILOX, THREEFRY, Cipher, Round, Words
from workbench.algorithms.inputs import read_integer
from workbench.algorithms.stepping import Algorithm, Step

SAMPLES = 256


@dataclass(frozen=True, eq=False)
class RoundStep(Step):
    operations: Round
    state: Words
    difference: Words
    """The bits in which the other counter's state differs."""

    @property
    def flipped(self) -> int:
        return int(np.bitwise_count(self.difference).sum())


@dataclass(frozen=True, eq=False, repr=False)
class Encryption(Algorithm[RoundStep]):
    view_name = "cipher_view:CipherView"

    cipher: Cipher
    key: tuple[int, ...]

    @cached_property
    def avalanche(self) -> NDArray[np.float64]:
        """How often flipping a counter's bit flips a bit of the state, over SAMPLES random counters.

        It is indexed [round, counter's bit, state's bit], with bit b of word w at 32 w + b.
        """
        width = self.cipher.width
        counters = np.random.RandomState(0).randint(2**32, size=(width, SAMPLES, 1), dtype=np.uint32)
        flips = np.stack([_one_bit(bit, width) for bit in range(32 * width)], axis=1)[:, np.newaxis]
        differences = self.cipher.states(self.key, counters ^ flips) ^ self.cipher.states(self.key, counters)
        counts = [bits_of(np.moveaxis(each, 0, -1)).sum(axis=0, dtype=np.uint16) for each in differences]
        return np.array(counts, np.float64) / SAMPLES


def threefry(key: Any = 42, counter: Any = 0, *, flip: int | None = None) -> Encryption:
    """Threefry2x32, the generator behind `jax.random`, on one counter. `result` is its two words.

    `key` and `counter` are each two words, or an integer that becomes the second, as in JAX. `flip` is the bit of the
    counter to flip, with bit b of word w at 32 w + b. It defaults to the bit that tells element 0 from element 1.
    """
    return _encryption(threefry, THREEFRY, key, counter, flip)


def philox(key: Any = 42, counter: Any = 0, *, flip: int | None = None) -> Encryption:
    """Philox4x32, the generator behind `tl.rand`, on one counter. `result` is its four words.

    `key` is two words and `counter` four; an integer becomes the first, as in Triton. `flip` is as for `threefry`.
    """
    return _encryption(philox, PHILOX, key, counter, flip)


def bits_of(words: Words) -> NDArray[np.uint8]:
    """The last axis as bits, the lowest of the first word first."""
    return np.unpackbits(np.ascontiguousarray(words, "<u4").view(np.uint8), axis=-1, bitorder="little")


def in_hex(words: Any) -> str:
    return " ".join(f"{word:08x}" for word in words)


def _one_bit(bit: int, width: int) -> Words:
    return np.array([1 << bit % 32 if word == bit // 32 else 0 for word in range(width)], np.uint32)


def _encryption(make: Callable[..., Encryption], cipher: Cipher, key: Any, counter: Any, flip: Any) -> Encryption:
    key, counter = cipher.read_words("key", key, 2), cipher.read_words("counter", counter, cipher.width)
    bits = 32 * cipher.width
    lowest = 0 if cipher.low_word_first else bits - 32
    flip = lowest if flip is None else read_integer("flip", flip, 0, bits - 1)

    first = np.array(counter, np.uint32)
    steps = []
    for number, each in enumerate(cipher.rounds(key, np.stack([first, first ^ _one_bit(flip, cipher.width)], axis=1))):
        state, other = np.transpose([word.value for word in each.after])
        words = f"{each.words} The two states differ in {np.bitwise_count(state ^ other).sum()} of {bits} bits."
        steps.append(RoundStep(f"round {number}" if number else "start", words, each, state, state ^ other))

    verdict = (
        f"The result is {in_hex(steps[-1].state)}. Flipping bit {flip % 32} of x{flip // 32} changes "
        f"{steps[-1].flipped} of its {bits} bits, where chance would change about {bits // 2}."
    )
    summary = f"{cipher.name} of counter {in_hex(counter)} with key {in_hex(key)}"
    return Encryption(
        partial(make, key=key, counter=counter, flip=flip), summary, steps, steps[-1].state, verdict, cipher, key
    )
