"""Writing a user's file without ever leaving half of one."""

import os
import uuid
from pathlib import Path

from workbench.errors import WorkbenchError

FilePath = str | os.PathLike[str]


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
