"""The operations of an IR in SSA form, with each operand followed to the value that it names."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.lowering.stage import Stage
from workbench.lowering.ttgir_values import NAME
from workbench.lowering.values import Value


class Operation(NamedTuple):
    name: str
    ir_line: int
    text: str
    results: list[Value]
    """Those of a `scf.for` are followed by the variables that it carries, and last by its counter."""
    operands: list[Value]


def read_operations(stage: Stage, values: list[Value]) -> Iterator[Operation]:
    """One for each line that names a value. Regions may reuse a name, so a use is of the latest definition."""
    waiting = values[::-1]
    latest: dict[str, Value] = {}
    for number, line in enumerate(stage.lines, 1):
        results = []
        while waiting and waiting[-1].ir_line <= number:
            results.append(waiting.pop())

        defined = {value.name.partition("#")[0]: value for value in results}
        operands = [latest[name] for name in NAME.findall(line) if name in latest and name not in defined]
        if results or operands:
            name = results[0].op if results else line.split(None, 1)[0].partition("(")[0].strip('"')
            yield Operation(name, number, line, results, operands)
        latest |= {value.name: value for value in results}
