import runpy
from itertools import count

import pytest

from workbench.course.catalogue import IMPORTS


@pytest.fixture
def define(tmp_path):
    """Runs code as a learner's cell would be run, and gives what it calls `name`."""
    numbers = count()

    def run(code, name):
        file = tmp_path / f"cell_{next(numbers)}.py"
        file.write_text("\n".join([*(line for short, line in IMPORTS.items() if f"{short}." in code), code]))
        return runpy.run_path(str(file))[name]

    return run


@pytest.fixture
def notebook(tmp_path):
    """Writes a notebook of cells, in which a string is a cell of code."""
    nbformat = pytest.importorskip("nbformat")

    def write(name, *cells):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        cells = [nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
        made = nbformat.v4.new_notebook(cells=cells)
        made.metadata.kernelspec = {"name": "not-on-this-machine", "display_name": "Theirs"}
        nbformat.write(made, path)
        return path

    return write
