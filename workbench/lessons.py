"""The lessons that come with the package, and a learner's copy of them."""

from contextlib import suppress
from pathlib import Path

from workbench.errors import WorkbenchError

PACKAGE = Path(__file__).parent
DEFAULT_FOLDER = "kernel-workbench-lessons"


def shipped(folder: str) -> Path:
    """A wheel has these folders inside the package, and a checkout has them beside it."""
    return PACKAGE / folder if (PACKAGE / folder).is_dir() else PACKAGE.parent / folder


def copy_lessons(folder: Path) -> Path:
    """Put the lessons in `folder`, never over a file that is there, and return the first."""
    lessons = sorted(shipped("notebooks").glob("*.ipynb"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for lesson in lessons:
            with suppress(FileExistsError):
                _write_new(folder / lesson.name, lesson.read_bytes())
    except OSError as error:
        raise WorkbenchError(f"Cannot put the lessons in {folder}: {error.strerror}. Name another folder.") from None
    return folder / lessons[0].name


def _write_new(path: Path, content: bytes) -> None:
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except OSError:
        path.unlink()  # what a full disk leaves would pass for the learner's own version ever after
        raise
