"""Threefry2x32-20 and Philox4x32-10, with every operation kept. The kernels take their constants from here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from workbench.algorithms.inputs import read_integer
from workbench.layouts.encoding import require

Words = NDArray[np.uint32]

THREEFRY_ROUNDS = 20
THREEFRY_ROTATIONS = (13, 15, 26, 6, 17, 29, 16, 24)
THREEFRY_PARITY = 0x1BD11BDA

PHILOX_ROUNDS = 10
PHILOX_FACTORS = (0xD2511F53, 0xCD9E8D57)
PHILOX_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)


class Operation(NamedTuple):
    """One word, with what it was made from in this round. `value` has an entry for each counter."""

    formula: str
    value: Words
    inputs: tuple["Operation", ...] = ()


class Round(NamedTuple):
    words: str
    before: list[Operation]
    after: list[Operation]


def threefry_rounds(key: Sequence[int], counter: Words) -> Iterator[Round]:
    """Round 0 only adds the key."""
    keys = (key[0], key[1], key[0] ^ key[1] ^ THREEFRY_PARITY)
    before = _named(counter)
    after = [_plus(before[0], keys[0], "k0"), _plus(before[1], keys[1], "k1")]
    yield Round("Add the key (k0, k1) to the counter.", before, after)

    for number in range(1, THREEFRY_ROUNDS + 1):
        x0, x1 = before = _named([word.value for word in after])
        bits = THREEFRY_ROTATIONS[(number - 1) % 8]
        total = Operation("x0 + x1", x0.value + x1.value, (x0, x1))
        turned = Operation(f"rotate left {bits}", x1.value << np.uint32(bits) | x1.value >> np.uint32(32 - bits), (x1,))
        after = [total, Operation("xor", total.value ^ turned.value, (total, turned))]
        words = f"Add, rotate by {bits} and xor: carries spread a change upwards, and the rotation brings it round."

        if number % 4 == 0:
            turn = number // 4
            first, second = turn % 3, (turn + 1) % 3
            after = [
                _plus(total, keys[first], f"k{first}"),
                _plus(after[1], keys[second] + turn, f"k{second} + {turn}"),
            ]
            words += f" Every fourth round adds key words again, where k2 is k0 xor k1 xor {THREEFRY_PARITY:08x}."
        yield Round(words, before, after)


def philox_rounds(key: Sequence[int], counter: Words) -> Iterator[Round]:
    """Round 0 does nothing."""
    after = _named(counter)
    yield Round("The counter is four words. The key comes in with each round.", after, after)

    for number in range(PHILOX_ROUNDS):
        x0, x1, x2, x3 = before = _named([word.value for word in after])
        key0, key1 = ((word + number * step) % 2**32 for word, step in zip(key, PHILOX_KEY_STEPS, strict=True))
        high0, low0 = _wide_product(x0, PHILOX_FACTORS[0])
        high2, low2 = _wide_product(x2, PHILOX_FACTORS[1])
        after = [_mixed(high2, x1, key0), low2, _mixed(high0, x3, key1), low0]
        words = "Multiply x0 and x2 to 64 bits, and xor each high half with another word and this round's key."
        yield Round(words, before, after)


def _named(values: Words | list[Words]) -> list[Operation]:
    return [Operation(f"x{index}", value) for index, value in enumerate(values)]


def _plus(word: Operation, number: int, name: str) -> Operation:
    return Operation(f"+ {name}", word.value + np.uint32(number % 2**32), (word,))


def _wide_product(word: Operation, factor: int) -> tuple[Operation, Operation]:
    product = word.value.astype(np.uint64) * np.uint64(factor)
    high, low = (product >> 32).astype(np.uint32), product.astype(np.uint32)
    return Operation(f"high × {factor:08x}", high, (word,)), Operation(f"low × {factor:08x}", low, (word,))


def _mixed(high: Operation, word: Operation, key: int) -> Operation:
    return Operation(f"xor, key {key:08x}", high.value ^ word.value ^ np.uint32(key), (high, word))


@dataclass(frozen=True)
class Cipher:
    name: str
    width: int
    """Words in a counter."""
    low_word_first: bool
    """How an integer becomes words: Triton starts with the lowest, and JAX with the highest."""
    rounds: Callable[[Sequence[int], Words], Iterator[Round]]

    def read_words(self, name: str, value: Any, width: int) -> tuple[int, ...]:
        """An integer below 2^32, or all the words."""
        if not isinstance(value, list | tuple) and not getattr(value, "ndim", 0):
            words = (read_integer(f"{name}, unless given as {width} words,", value, 0, 2**32 - 1), *[0] * (width - 1))
            return words if self.low_word_first else words[::-1]

        require(len(value) == width, name, value, f"be one integer or {width} words")
        given = value if isinstance(value, list | tuple) else value.tolist()
        return tuple(read_integer(f"A word of {name}", word, 0, 2**32 - 1) for word in given)

    def states(self, key: Sequence[int], counters: Words) -> Words:
        """From counters as [word, ...], the words after each round as [round, word, ...]."""
        return np.array([[word.value for word in each.after] for each in self.rounds(key, counters)])


THREEFRY = Cipher(f"Threefry2x32-{THREEFRY_ROUNDS}", 2, False, threefry_rounds)
PHILOX = Cipher(f"Philox4x32-{PHILOX_ROUNDS}", 4, True, philox_rounds)
