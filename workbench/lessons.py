"""The lessons that come with the package, and a learner's copy of them."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from workbench.errors import WorkbenchError
from workbench.files import read_whole

PACKAGE = Path(__file__).parent
DEFAULT_FOLDER = "kernel-workbench-lessons"
EDITION = "workbench_edition"
"""In a copy's metadata: a checksum of the lesson as it was then, which tells an upgrade from a learner's edit."""


def shipped(folder: str) -> Path:
    """A wheel has these folders inside the package, and a checkout has them beside it."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parent / folder


def copy_lessons(folder: Path) -> Path:
    """Put the lessons in `folder`, never over a file that is there, and return the first."""
    lessons = _lessons()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, lesson in lessons.items():
            with suppress(FileExistsError):
                _write_new(folder / name, json.dumps(lesson, ensure_ascii=False, indent=1).encode())
    except OSError as error:
        raise WorkbenchError(f"Cannot put the lessons in {folder}: {error.strerror}. Name another folder.") from None
    return folder / min(lessons)


def outdated_lessons(folder: Path) -> list[str]:
    """The copies in `folder` of lessons that have changed in the package since."""
    outdated = []
    for name, lesson in _lessons().items():
        with suppress(KeyError, TypeError, ValueError, WorkbenchError):  # a learner's file may hold anything
            if json.loads(read_whole(folder / name))["metadata"][EDITION] != lesson["metadata"][EDITION]:
                outdated.append(name)
    return outdated


def _lessons() -> dict[str, Any]:
    lessons = {path.name: json.loads(path.read_bytes()) for path in sorted(shipped("notebooks").glob("*.ipynb"))}
    for lesson in lessons.values():
        text = "\n".join("".join(cell["source"]) for cell in lesson["cells"])
        lesson["metadata"][EDITION] = hashlib.sha256(text.encode()).hexdigest()[:12]
    return lessons


def _write_new(path: Path, content: bytes) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except OSError:
        path.unlink()  # what a full disk leaves would pass for the learner's own version ever after
        raise
