"""One parser for MLIR attributes, Gluon source and Mosaic reprs. Nothing is evaluated.

MLIR is first rewritten as a Python call, so that `ast` can parse all three:

    #ttg.slice<{dim = 0, parent = #mma}>    becomes    ttg.slice(dim = 0, parent = mlir_alias_mma)

The tree is then walked, and only numbers, lists, names and the calls in `spellings` mean anything.
"""

import ast
import re
from typing import Any

from workbench.errors import WorkbenchError, suggestion
from workbench.layouts import spellings
from workbench.layouts.limits import MAX_NESTING, MAX_POSITIONS, MAX_VALUES, check_limit
from workbench.layouts.mosaic import NAMED
from workbench.layouts.wording import excerpt

_ALIAS = "mlir_alias_"
_BRACKET = re.compile(r"[<(\[{]|[>)\]}]")
_HEAD = re.compile(r"[#!]?[\w.\-]*(?:\s*(?=<\{))?")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\s+", " "),
        (r"(\d{1,20}) ?: ?\+ ?(\d{1,20})", r"(\1, \2)"),  # the interval:+padding pairs of a padded layout...
        (r"\] ?\{", "], "),  # ...and the fields after them
        (r"#(\w+)\b(?![.<])", _ALIAS + r"\1"),
        (r"#", ""),
        (r"\}(?= ?, ?alignment)", ""),  # shared_linear has one field outside its braces
        (r"< ?\{|<", "("),
        (r"\} ?>|>|\}", ")"),
        (r"\{", "dict("),
    ]
]


def end_of_term(text: str, start: int) -> int:
    """Where the name or number at `start` ends, with the brackets that follow it if there are any."""
    head = _HEAD.match(text, start)
    position = head.end() if head else start
    if not text.startswith(("<", "(", "[", "{"), position):
        return position

    depth = 0
    for bracket in _BRACKET.finditer(text, position):
        depth += 1 if bracket[0] in "<([{" else -1
        check_limit(depth, MAX_NESTING, "levels of nesting")
        if depth == 0:
            return bracket.end()
    raise WorkbenchError(f"A bracket in {excerpt(text[start:])} is never closed. Paste the whole layout.")


class Reader:
    """Turns terms into values and encodings, looking names up among the definitions pasted with them."""

    def __init__(self, definitions: dict[str, set[str]]) -> None:
        self.definitions = definitions
        self.bits: int | None = None
        """The width of an element, where the type being read gives one. Some older spellings depend on it."""
        self._values = 0

    def read(self, term: str, depth: int = 0) -> Any:
        check_limit(term.count(",") + term.count("."), MAX_VALUES, "values in a layout")
        source = term
        for pattern, replacement in _REWRITES:
            source = pattern.sub(replacement, source)

        # Backslashes and numbers that run into letters belong in no layout, and would make `ast` print warnings.
        if stray := re.search(r"[^\w\s.,=()\[\]*/+\-'\"]|\b\d+\.?[^\W\d]", source):
            raise WorkbenchError(f"Cannot read {excerpt(term)}: {stray[0]!r} does not belong in a layout.")

        try:
            tree = ast.parse(source.strip(), mode="eval")
        except (SyntaxError, RecursionError, MemoryError) as error:
            reason = error.msg if isinstance(error, SyntaxError) else "it is past the limit of nesting"
            raise WorkbenchError(f"Cannot read {excerpt(term)} as a layout: {reason[:80]}") from None
        return self._value(tree.body, depth)

    def _value(self, node: ast.expr, depth: int) -> Any:
        self._values += 1
        check_limit(self._values, MAX_VALUES, "values in a layout")
        check_limit(depth, MAX_NESTING, "levels of nesting")

        match node:
            case ast.Constant(value=int() as number):
                check_limit(number, MAX_POSITIONS, "for a number in a layout")
                return number
            case ast.Constant(value=None | float() | str() as other):
                return other
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int()) as operand):
                return -self._value(operand, depth + 1)
            case ast.List(elts=entries) | ast.Tuple(elts=entries):
                return tuple(self._value(entry, depth + 1) for entry in entries)
            case ast.Subscript(value=ast.Name(id="constexpr"), slice=inner):
                return self._value(inner, depth + 1)
            case ast.Name(id=name) | ast.Attribute(attr=name):
                return self._named(name, depth + 1)
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)):
                return self._call(name, node, depth + 1)
        raise WorkbenchError(
            "A layout may hold only numbers, lists and other layouts. "
            "Its text is never run, so write out the value of any expression."
        )

    def _call(self, name: str, call: ast.Call, depth: int) -> Any:
        spellings.find(name)
        arguments = [self._value(argument, depth) for argument in call.args]

        keywords = {}
        for keyword in call.keywords:
            if keyword.arg is None or keyword.arg in keywords:
                raise WorkbenchError(f"{name} must have each field written out once; {keyword.arg or '**'} is not.")
            keywords[keyword.arg] = self._value(keyword.value, depth)
        return spellings.build(name, arguments, keywords, self.bits)

    def _named(self, name: str, depth: int) -> Any:
        name = name.replace(_ALIAS, "#")
        if name in self.definitions:
            term, *others = self.definitions[name]
            if others:
                raise WorkbenchError(f"{name[:60]} is defined in two ways. Paste only the one that applies.")
            return self.read(term, depth)
        if name in spellings.CONSTANTS:
            return spellings.CONSTANTS[name]

        name = name[:60]
        hint = (
            suggestion(name, self.definitions) or suggestion(name.upper(), NAMED) or suggestion(name, ["true", "false"])
        )
        raise WorkbenchError(f"{name} is not defined.{hint or f' Paste the line `{name} = ...` with it.'}")
