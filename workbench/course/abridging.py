"""What grading need not run. Most of a notebook, and of its time, is the lesson as it was handed out.

Every cell that a learner wrote or changed stays, and so does each of the lesson's cells that it may depend on.
"""

import ast
import re
import symtable
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from workbench.course.catalogue import BY_NAME
from workbench.course.execution import notebooks_in, read_cells
from workbench.lessons import shipped

INSTALLER = r"(?:pip[\d.]*|conda|mamba|micromamba|uv|apt|apt-get)"
INSTALL = re.compile(rf"^([ \t]*)(?:%|!(?!=)(?:.*[ /!])?){INSTALLER} (?:.*\\\n)*.*", re.MULTILINE)
"""Such a line would change the instructor's own packages, or wait for a network."""
OWN_CHECK = re.compile(r'^(?:course\.check\("(\w+)", \1\)|\w+\.(\w+)\.check\(\2\))$', re.MULTILINE)


def words(source: str) -> set[str]:
    return set(re.findall(r"\w+", source))


def abridged(sources: list[str]) -> list[str]:
    """The code to run in place of each cell's."""
    sources = [OWN_CHECK.sub("", INSTALL.sub(r"\1pass", source)) for source in sources]
    cells = [_Names.of(source) for source in sources]
    variables = {name for cell in cells for name in cell.assigned}
    kept = {index for index, cell in enumerate(cells) if sources[index] not in _lesson_cells() or not cell.is_python}

    def wanted_after(index: int) -> set[str]:
        """A function can be called at any time, so what it reads is wanted everywhere."""
        read_later = [cells[other].read for other in kept if other > index]
        return set().union(*read_later, *(cells[other].read_when_called for other in kept))

    def is_needed(index: int) -> bool:
        """A cell that only reads a variable may still change it, as wb.run fills an array."""
        return bool((cells[index].assigned | cells[index].read) & variables & wanted_after(index))

    while needed := {index for index in range(len(cells)) if index not in kept and is_needed(index)}:
        kept |= needed
    return [text if index in kept else _imports_of(text, wanted_after(index)) for index, text in enumerate(sources)]


@cache
def _lesson_cells() -> set[str]:
    """Less the exercises, and the cells that change a setting for the whole process."""
    cells = [cell for lesson in notebooks_in(shipped("notebooks")) for cell in read_cells(lesson)]
    needed = {*BY_NAME, "config", "environ"}
    return {cell.source for cell in cells if cell.cell_type == "code" and needed.isdisjoint(words(cell.source))}


@dataclass
class _Names:
    """The global names in a cell."""

    assigned: set[str] = field(default_factory=set)
    read: set[str] = field(default_factory=set)
    """As it runs, and before it has assigned to them itself."""
    read_when_called: set[str] = field(default_factory=set)
    is_python: bool = True

    @classmethod
    def of(cls, source: str) -> "_Names":
        try:
            statements = [(statement, _scope(statement)) for statement in ast.parse(source).body]
        except (RecursionError, SyntaxError, ValueError):  # such as a magic, which may read any of its words
            return cls(read_when_called=words(source), is_python=False)

        names, fresh = cls(), set[str]()
        for statement, scope in statements:
            symbols = scope.get_symbols()
            assigned = {symbol.get_name() for symbol in symbols if symbol.is_assigned()}
            read = {symbol.get_name() for symbol in symbols if symbol.is_referenced()}
            if isinstance(statement, ast.Assign | ast.FunctionDef):
                names.read |= read - fresh
                fresh |= assigned
            else:  # `total += 1` reads what it assigns, and an `if` may not assign at all
                names.read |= (read | assigned) - fresh
            names.assigned |= assigned
            names.read_when_called.update(_globals_inside(scope))
        return names


def _scope(statement: ast.stmt) -> symtable.SymbolTable:
    return symtable.symtable(ast.unparse(statement), "cell", "exec")


def _globals_inside(scope: symtable.SymbolTable) -> Iterator[str]:
    for inner in scope.get_children():
        yield from (symbol.get_name() for symbol in inner.get_symbols() if symbol.is_global())
        yield from _globals_inside(inner)


def _imports_of(source: str, wanted: set[str]) -> str:
    imports = [each for each in ast.parse(source).body if isinstance(each, ast.Import | ast.ImportFrom)]
    return "\n".join(ast.unparse(each) for each in imports if wanted.intersection(_scope(each).get_identifiers()))
