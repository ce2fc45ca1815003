"""`workbench export`: run lessons, and write each as one HTML file that needs no network, server or Python."""

import html
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from nbformat import v4

from workbench.course.execution import Run, check_seconds, notebooks_in, read_cells
from workbench.course.handout import INDEX, handout, page, title_of
from workbench.errors import WorkbenchError
from workbench.files import write_whole
from workbench.runtime.workers import in_threads

PRELUDE = """
from workbench.views import explorer as _explorer, widget as _widget
_widget.is_exporting, _explorer.Explorer.page_settings = True, {settings}
"""


def export(sources: list[Path], out: Path, settings: int, seconds: float) -> Iterator[Path | WorkbenchError]:
    """Yield each page as it is written, or the reason that it was not. Several lessons get an index.html too."""
    check_seconds(seconds)
    if settings < 1:
        raise WorkbenchError(f"An explorer needs at least one setting, and --settings is {settings}.")

    titles: dict[str, str] = {}
    lessons, prelude = _by_page_name(sources), PRELUDE.format(settings=settings)
    has_index = len(lessons) > 1 and INDEX not in lessons

    def export_one(name: str) -> Path | WorkbenchError:
        lesson = lessons[name]
        try:
            cells = read_cells(lesson)
            Run([v4.new_code_cell(prelude), *cells], lesson.parent).finish(seconds)
            title = title_of(cells) or lesson.stem
            written = write_whole(out / name, handout(cells, title, lesson.parent, has_index).encode(errors="replace"))
        except WorkbenchError as error:
            return WorkbenchError(f"{lesson} was not exported. {error}")
        titles[name] = title
        return written

    yield from in_threads(export_one, lessons, count=1)  # more would disturb the lessons' timings

    if has_index and titles:
        links = "".join(f'<p><a href="{quote(name)}">{html.escape(title)}</a></p>' for name, title in titles.items())
        yield write_whole(out / INDEX, page(f"<h1>Lessons</h1>{links}", [], "Lessons").encode())


def _by_page_name(sources: list[Path]) -> dict[str, Path]:
    lessons: dict[str, Path] = {}
    for source in sources:
        if not source.exists():
            raise WorkbenchError(f"There is no notebook or folder {source}.")
        for lesson in notebooks_in(source) if source.is_dir() else [source]:
            name = f"{lesson.stem}.html"
            if not lessons.setdefault(name, lesson).samefile(lesson):
                raise WorkbenchError(f"{lessons[name]} and {lesson} would both become {name}. Rename one.")
    return lessons
