"""Reading a user's file within a limit, and writing one without ever leaving half of it."""

import os
import re
import uuid
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError

FilePath = str | os.PathLike[str]

MOST_BYTES = 128 * 1024**2
FORMULA = re.compile(r"(?!-[\d.]+$)\s*[-=+@]")


def read_whole(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = b"" if (is_large := path.stat().st_size > MOST_BYTES) else file.read(MOST_BYTES + 1)
    except OSError as error:
        raise WorkbenchError(f"Cannot read {path}: {error.strerror}.") from None
    if is_large or len(content) > MOST_BYTES:  # a pipe has no size
        raise WorkbenchError(f"{path} is larger than the limit of {MOST_BYTES >> 20} MiB. Cut out the part to look at.")
    return content


def write_whole(path: FilePath, content: bytes) -> Path:
    """Write beside `path` and rename, so that a failure leaves what was there before."""
    target = Path(path).expanduser()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            draft.write_bytes(content)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WorkbenchError(f"Cannot write {target}: {error.strerror}.") from None
    return target


def as_text(cell: Any) -> Any:
    """A spreadsheet would run a name such as "=1+1" as a formula, unless an apostrophe comes first."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell
