"""Timings on one card take turns, whoever owns the notebooks. With no card, so do those of the whole machine."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from workbench.runtime import cuda

LOCK_FILE = "/tmp/kernel-workbench-timing-{}.lock"
"""Not under TMPDIR, which can differ between users. It stays empty, and the lock ends with its holder."""


@contextmanager
def timing_turn() -> Iterator[None]:
    if sys.platform == "win32":
        yield
        return
    import fcntl

    file = LOCK_FILE.format(cuda.card_name() if cuda.attached_gpu() else "cpu")
    with suppress(FileExistsError):
        created = os.open(file, os.O_CREAT | os.O_EXCL)
        os.fchmod(created, 0o444)
        os.close(created)

    lock = os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
    finally:
        os.close(lock)
