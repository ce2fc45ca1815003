"""What a worker has compiled lately, so that the same code is compiled once. It is in the worker's memory alone."""

import pickle
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import TypeVar

Result = TypeVar("Result")

ENTRY_BYTES = 400
"""About what a key and its place in the table take."""


class ResultsCache:
    """Bounded by size, since one kernel's text can be a thousand times another's. The least recently used go first."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._pickled: OrderedDict[Hashable, bytes] = OrderedDict()
        self._bytes = 0

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        if key in self._pickled:
            self._pickled.move_to_end(key)
            known: Result = pickle.loads(self._pickled[key])
            return known

        result = compute()
        pickled = pickle.dumps(result)
        if len(pickled) <= self._most_bytes // 4:
            self._pickled[key] = pickled
            self._bytes += ENTRY_BYTES + len(pickled)
        while self._bytes > self._most_bytes:
            self._bytes -= ENTRY_BYTES + len(self._pickled.popitem(last=False)[1])
        return result
