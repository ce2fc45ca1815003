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
