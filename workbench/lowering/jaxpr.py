"""The source lines of a printed jaxpr."""

import re

from workbench.errors import Place
from workbench.lowering.origins import Origin

COMMENT = re.compile(r"# (\S+?):(\d+)(?::\d+)? \(")


def jaxpr_origins(lines: list[str]) -> list[Origin]:
    """JAX comments each equation's first line. Its parameters, and any jaxpr among them, are indented under that."""
    origins: list[Origin] = []
    enclosing: list[tuple[int, Origin]] = []
    for line in lines:
        # An equation's closing bracket stands level with its first line.
        depth = len(line) - len(line.lstrip()) + line.lstrip().startswith("]")
        enclosing = [(start, origin) for start, origin in enclosing if start < depth]

        origin = enclosing[-1][1] if enclosing else ()
        if comment := COMMENT.search(line):
            origin = (Place(comment[1], int(comment[2])), *origin)
            enclosing.append((depth, origin))
        origins.append(origin)
    return origins
