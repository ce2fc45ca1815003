"""Run the lessons and store their outputs as they are committed: text and pictures, and no widgets.

A stored widget has no kernel behind it, and would open as "model not found".
"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

LESSONS = Path(__file__).parent.parent / "notebooks"
WIDGET = "application/vnd.jupyter.widget-view+json"


def execute(path: Path) -> None:
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, record_timing=False, store_widget_state=False, coalesce_streams=True).execute()
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if is_kept(output)]
    notebook.metadata.language_info = {"name": "python"}
    nbformat.write(notebook, path)


def is_kept(output: nbformat.NotebookNode) -> bool:
    """Neither a widget, nor the blank that a progress line leaves."""
    return WIDGET not in output.get("data", {}) and not output.get("text", "-").isspace()


if __name__ == "__main__":
    for lesson in map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(LESSONS.glob("*.ipynb")):
        execute(lesson)
