"""Why an access is narrow: which addresses run in order, and which arguments spoil their alignment.

The width itself is read from the assembly. This only finds the cause, by a smaller version of the reasoning that
Triton does, which also keeps the names of the arguments at fault.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from workbench.lowering.operations import Operation
from workbench.lowering.values import Value

ANY = 2**30
"""What zero is a multiple of."""

CONSTANT = re.compile(r"arith\.constant (?:dense<)?(-?\d{1,20})\b(?![.x])")
NUMBER_ATTRIBUTE = r"\b{} = (?:dense<\[?)?(\d{{1,20}})"
SAME_ELEMENTS = ("convert_layout", "extsi", "extui", "trunci", "index_cast", "bitcast", "broadcast")
SUMS = ("addi", "subi", "addptr", "getelementptr")


@dataclass(frozen=True)
class Pattern:
    """What is known of a tensor of integers or pointers, in elements."""

    runs: frozenset[int] = frozenset()
    """The axes along which it goes up by one."""
    flat: frozenset[int] = frozenset()
    """The axes along which it does not change."""
    multiple: int = 1
    """What the start of each run is a multiple of."""
    suspects: tuple[str, ...] = ()
    """The arguments that keep `multiple` from being larger."""
    bounds: tuple[tuple[int, str], ...] = ()
    """For a mask: each axis along which it is cut off by a suspect, with that suspect."""
    is_from_branch: bool = False
    """Whether it came out of a conditional, where Triton keeps only what holds on both sides."""


class Patterns:
    """The pattern of every value of a TTGIR module."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        self._known: dict[Value, Pattern] = {}
        branches: dict[int, Operation] = {}
        for operation in operations:
            indent = len(operation.text) - len(operation.text.lstrip())
            if operation.name == "scf.if":
                branches[indent + 2] = operation
            elif operation.name == "scf.yield" and (branch := branches.pop(indent, None)):
                pairs = zip(branch.results, operation.operands, strict=False)
                self._known |= {result: replace(self[value], is_from_branch=True) for result, value in pairs}
            elif operation.name == "argument":
                self._known |= {value: _argument(value, operation.text) for value in operation.results}
            elif operation.name == "scf.for" and operation.results:
                branches.pop(indent + 2, None)  # a conditional with no results never yielded
                self._carry_into_loop(operation)
            elif operation.results:
                self._known[operation.results[0]] = self._result(operation)

    def __getitem__(self, value: Value) -> Pattern:
        return self._known.get(value, Pattern(flat=_constant_axes(value)))

    def sum(self, *values: Value) -> Pattern:
        """A scalar among the values counts as the same along every axis."""
        terms = [self[value] for value in values]
        axes = frozenset(range(max(len(value.shape) for value in values)))
        flats = [term.flat if value.shape else axes for term, value in zip(terms, values, strict=True)]
        runs = frozenset(axis for term in terms for axis in term.runs if sum(axis not in flat for flat in flats) == 1)

        # A term that runs along another axis takes every value, so it is a multiple of nothing.
        multiple = math.gcd(*(1 if runs and term.runs - runs else term.multiple for term in terms))
        is_from_branch = any(term.is_from_branch for term in terms)
        return Pattern(runs, axes.intersection(*flats), multiple, _suspects(terms), (), is_from_branch)

    def _result(self, operation: Operation) -> Pattern:
        result, operands = operation.results[0], operation.operands
        kind = operation.name.rpartition(".")[2]
        terms = [self[value] for value in operands]
        axes = frozenset(range(len(result.shape)))

        if kind == "make_range":
            pattern = Pattern(runs=axes, multiple=_attribute("start", operation.text) or ANY)
        elif constant := CONSTANT.search(operation.text):
            pattern = Pattern(flat=axes, multiple=abs(int(constant[1])) or ANY)
        elif kind == "splat" and terms:
            pattern = replace(terms[0], flat=axes)
        elif kind in ("expand_dims", "reshape", "view") and terms:
            pattern = _with_new_axes(terms[0], operands[0].shape, result.shape)
        elif kind in SAME_ELEMENTS and terms:
            pattern = terms[0]
        elif kind in SUMS and len(terms) == 2:
            pattern = self.sum(*operands)
        elif kind in ("remsi", "remui") and len(terms) == 2 and terms[1].flat == axes:
            pattern = replace(terms[0], multiple=math.gcd(*(t.multiple for t in terms)), suspects=_suspects(terms))
        else:
            is_elementwise = operation.name.startswith("arith.") or kind == "cmpi"
            flat = axes.intersection(*(term.flat for term in terms)) if is_elementwise else frozenset()
            multiple = math.prod(1 if term.runs else term.multiple for term in terms) if kind == "muli" else 1
            suspects = _suspects(terms) if is_elementwise and multiple % 16 else ()
            cuts = [(axis, name) for axis in axes - flat for name in suspects] if kind == "cmpi" else []
            bounds = (*cuts, *(bound for term in terms for bound in term.bounds))
            pattern = Pattern(flat=flat, multiple=math.gcd(multiple, ANY), suspects=suspects, bounds=bounds)

        if promised := _attribute(r"tt\.divisibility", operation.text):
            pattern = replace(pattern, multiple=promised, suspects=())
        if len(axes) == 1 and _attribute(r"tt\.contiguity", operation.text) > 1:
            pattern = replace(pattern, runs=axes)
        return replace(pattern, flat=pattern.flat | _constant_axes(result))

    def _carry_into_loop(self, loop: Operation) -> None:
        """A variable keeps the pattern that it starts with, as pointers do that advance by a stride."""
        *results, counter = loop.results
        for variable, start in zip(results[len(results) // 2 :], loop.operands[3:], strict=False):
            self._known[variable] = self[start]
        if len(loop.operands) >= 3:
            self._known[counter] = self.sum(loop.operands[0], loop.operands[2])


def _argument(value: Value, heading: str) -> Pattern:
    start = heading.find(f"{value.name}: ")
    own_text = heading[start : start + 200].partition(", %")[0]
    if promised := _attribute(r"tt\.divisibility", own_text):
        return Pattern(multiple=promised)
    return Pattern(suspects=(value.name.removeprefix("%"),)) if "func " in heading[:40] else Pattern()


def _with_new_axes(pattern: Pattern, before: tuple[int, ...], after: tuple[int, ...]) -> Pattern:
    """After a reshape that only adds or drops axes of length one. Any other leaves nothing known."""
    old, new = ([axis for axis, length in enumerate(shape) if length > 1] for shape in (before, after))
    if [before[axis] for axis in old] != [after[axis] for axis in new]:
        return Pattern()
    moved = dict(zip(old, new, strict=True))
    runs, flat = (frozenset(moved[axis] for axis in axes & moved.keys()) for axes in (pattern.runs, pattern.flat))
    bounds = tuple((moved[axis], name) for axis, name in pattern.bounds if axis in moved)
    return replace(pattern, runs=runs, flat=flat, bounds=bounds)


def _constant_axes(value: Value) -> frozenset[int]:
    return frozenset(axis for axis, length in enumerate(value.shape) if length == 1)


def _suspects(terms: list[Pattern]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(name for term in terms for name in term.suspects))


def _attribute(name: str, text: str) -> int:
    found = re.search(NUMBER_ATTRIBUTE.format(name), text)
    return int(found[1]) if found else 0
