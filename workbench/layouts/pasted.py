"""Finding the one layout in whatever was pasted: an attribute, a line of IR with its aliases, source, a repr."""

import operator
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from workbench.errors import WorkbenchError
from workbench.layouts import xla
from workbench.layouts.encoding import Encoding
from workbench.layouts.limits import MAX_CHARACTERS, MAX_POSITIONS, MAX_RANK, MAX_VALUES, check_limit
from workbench.layouts.linear import Ints
from workbench.layouts.syntax import Reader, end_of_term
from workbench.layouts.wording import excerpt, listing

_NOISE = re.compile(
    r"""
      ```\w*$ | `                       # Markdown fences
    | ^[ ]*(?:>>>|\.\.\.|>)[ ]          # prompts and quotes
    | ^[ ]*//.* | (?<=>)[ ]+//.*        # MLIR comments
    | \#[ ].*                           # Python comments
    | ^[ ]*(?:from|import)[ ].*
    | [\u200b\ufeff]                    # spaces of no width
    """,
    re.VERBOSE | re.MULTILINE,
)
"""What is passed over."""

_LANDMARK = re.compile(
    r"""
      (?P<defined>\#\w+|^[ ]*[A-Za-z_]\w*) (?:[ ]*:[ ]*[\w.]+)? [ ]*=\s*
    | \b(?P<type>tensor|memdesc|tensordesc)<
    | (?P<attribute>\#\w+\.\w+\s*<)
    | (?P<call>(?<![\w.])[\w.]{0,80}Layout[\w.]{0,30}\()
    """,
    re.VERBOSE | re.MULTILINE,
)
"""The start of a definition (`#name =` or `name: annotation =`), a type, an attribute or a layout's call."""

_BARE_FIELDS = re.compile(r"<?\{(\s*[A-Za-z]\w*\s*=.*)\}>?", re.DOTALL)
_TELLING_FIELDS = {
    "opIdx": "dot_op",
    "dim": "slice",
    "sizePerThread": "blocked",
    "isTransposed": "amd_mfma",
    "isTranspose": "amd_wmma",
    "versionMajor": "nvidia_mma",
    "perPhase": "swizzled_shared",
    "swizzlingByteWidth": "nvmma_shared",
    "lane": "linear",
}
"""A field that gives each kind away. The kinds that have a parent come first, as they hold its fields too."""

_DIMENSIONS = re.compile(r"\s*((?:\d{1,20}\s*x\s*){0,64})(?:b?f|i|tf)?(\d\d?)?")
"""The start of a type: its shape, then the width of its elements."""

_ALLOCATION = re.compile(r",\s*(\d{1,20}(?:x\d{1,20})*)\s*>$")
_LAYOUT_TERM = re.compile(r"#\w+\.\w+\s*<|#\w+$|[\w.]{0,80}(?:Layout|LAYOUT)")
_MENTION = re.compile(r"#?\b\w+(?![\w.]| *=)")


class Spec(NamedTuple):
    encoding: Encoding
    shape: Ints | None


def read_spec(spec: Any) -> Spec:
    """The encoding in some text or in a compiler's object, and the shape that came with it."""
    text = _clean(spec if isinstance(spec, str) else _text_of(spec))
    if bare := _BARE_FIELDS.fullmatch(text):
        return _read_term(Reader({}), f"{_kind_with_fields(bare[1])}({bare[1]})")
    if re.match(r"\{\s*[\d:}]", text):
        return Spec(xla.read_braces(text), None)
    if arrays := list(islice(xla.ARRAY.finditer(text), MAX_VALUES)):
        return _only({_read_array(array): array[0] for array in arrays})

    definitions, types, terms = _scan(text)
    reader = Reader(definitions)
    if types:
        return _only({_read_type(reader, term): term for term in types})
    if terms:
        return _only({_read_term(reader, term): term for term in terms})
    if definitions:
        return _read_definitions(reader, text)
    return _read_term(reader, text)


def read_shape(shape: Any) -> Ints:
    """A shape from a sequence of sizes, one size, or text such as "64x16"."""
    try:
        if isinstance(shape, str):
            shape = [int(size) for size in re.split(r"\s*[x×,]\s*|\s+", shape.strip("()[], "), maxsplit=MAX_RANK)]
        found = read_numbers(shape)
    except (TypeError, ValueError):
        raise WorkbenchError('shape must be whole numbers, such as (64, 16) or "64x16".') from None

    check_limit(max(map(abs, found), default=0), MAX_POSITIONS, "elements in a shape")
    return found


def read_numbers(numbers: Any) -> Ints:
    """One whole number or several, as a tuple. Anything else raises TypeError."""
    several = numbers if np.iterable(numbers) else [numbers]
    found = tuple(map(operator.index, islice(several, MAX_RANK + 1)))
    check_limit(len(found), MAX_RANK, "dimensions")
    return found


def read_setting(name: str, value: Any) -> Any:
    """A new value for a field, given as itself or as text."""
    plain = value.tolist() if isinstance(value, np.ndarray) else value
    try:
        return Reader({}).read(_clean(plain if isinstance(plain, str) else repr(plain)))
    except (WorkbenchError, ValueError) as error:
        raise WorkbenchError(f"{name}: {error}") from None


def _text_of(spec: Any) -> str:
    """Gluon's and Mosaic's layouts are dataclasses, whose reprs read like the source that makes them."""
    if type(spec).__name__ == "constexpr":
        spec = spec.value
    if "Layout" not in type(spec).__name__:
        raise WorkbenchError(f"A layout is text, a Gluon or Mosaic layout, or a name; not {type(spec).__name__}.")

    if hasattr(spec, "to_mgpu"):
        try:
            spec = spec.to_mgpu()
        except (TypeError, ValueError, AssertionError) as error:
            raise WorkbenchError(f"Pallas cannot make a layout of {spec} as it stands: {error}") from None
    return repr(spec)


def _clean(text: str) -> str:
    check_limit(len(text), MAX_CHARACTERS, "characters of text")
    plain = re.sub(r"[^\S\n]", " ", text.replace("\r", "\n"))
    return _NOISE.sub("", plain).strip()


def _landmarks(text: str) -> Iterator[tuple[re.Match[str], str]]:
    """Each definition, type and layout that is not inside another, with its text."""
    position = 0
    while landmark := _LANDMARK.search(text, position):
        start = landmark.end() if landmark["defined"] else landmark.start()
        end = position = end_of_term(text, start)

        if landmark["defined"] and not landmark["defined"].startswith("#"):
            # Python may go on past the first term, as in `2 * 4`, or hold a layout inside, as in `arange(..., layout)`.
            end = _end_of_line(text, end)
            position = end if _LAYOUT_TERM.match(text, start) else start
        yield landmark, text[start:end].strip()


def _end_of_line(text: str, position: int) -> int:
    end = text.find("\n", position)
    return len(text) if end < 0 else end


def _scan(text: str) -> tuple[dict[str, set[str]], list[str], list[str]]:
    """The definitions by name, the tensor and memdesc types, and the layouts that stand alone."""
    definitions: dict[str, set[str]] = {}
    types, terms = [], []
    for number, (landmark, term) in enumerate(_landmarks(text)):
        check_limit(number, MAX_VALUES, "definitions and types in the text")
        if landmark["type"]:
            types.append(term)
        elif not landmark["defined"]:
            terms.append(term)
        else:
            definitions.setdefault(landmark["defined"].strip(), set()).add(term)

    with_layouts = [term for term in types if "#" in term]
    if types and not (with_layouts or terms or definitions):
        raise WorkbenchError(f"{excerpt(types[0])} has no layout. Tensors get theirs in TTGIR, the stage after TTIR.")
    return definitions, list(dict.fromkeys(with_layouts)), terms


def _read_term(reader: Reader, term: str) -> Spec:
    encoding = reader.read(term) if term else None
    if not isinstance(encoding, Encoding):
        raise WorkbenchError(
            f"There is no layout in {excerpt(term)}. Give one such as #ttg.blocked<{{...}}>, BlockedLayout(...), "
            "WGMMA_LAYOUT or f32[8,128]{1,0}."
        )
    return Spec(encoding, encoding.tile if encoding.has_own_shape else None)


def _kind_with_fields(fields: str) -> str:
    """The kind of attribute, when only its braces were pasted."""
    names = set(re.findall(r"\w+", fields))
    return next((kind for name, kind in _TELLING_FIELDS.items() if name in names), "blocked")


def _read_array(array: re.Match[str]) -> Spec:
    """Read XLA's `f32[8,128]{1,0}`. Without braces the array is row-major."""
    shape = xla.read_list("shape", array[1])
    return Spec(xla.read_braces(array[2]) if array[2] else xla.Xla(tuple(reversed(range(len(shape))))), shape)


def _read_type(reader: Reader, term: str) -> Spec:
    """Read `tensor<64x16xf32, #layout>` or `memdesc<64x16xf16, #layout, #smem, mutable, 2x64x16>`."""
    dimensions = _DIMENSIONS.match(term, term.index("<") + 1)
    if not dimensions or not dimensions[1] or "?" in term:
        raise WorkbenchError(f"The type {excerpt(term)} must begin with a shape of whole numbers, such as 64x16.")
    shape = read_shape(dimensions[1].rstrip("x \n"))

    # A view into a larger allocation is laid out as that allocation is, and its type does not say where it starts.
    if allocation := _ALLOCATION.search(term):
        shape = read_shape(allocation[1])[-len(shape) :]

    reader.bits = int(dimensions[2] or 0) or None
    start = term.index("#")
    return Spec(_read_term(reader, term[start : end_of_term(term, start)]).encoding, shape)


def _read_definitions(reader: Reader, text: str) -> Spec:
    """With only definitions, the layout meant is the one named last on its own, or the one no other uses."""
    last_line = text.rpartition("\n")[2].strip()
    if re.fullmatch(r"#?\w+", last_line):
        return _read_term(reader, last_line)

    layouts = [(name, term) for name, terms in reader.definitions.items() for term in terms if _LAYOUT_TERM.match(term)]
    mentioned = {name for _, term in layouts for name in _MENTION.findall(term)}
    unused = {_read_term(reader, name): name for name, _ in layouts if name not in mentioned}
    return _only(unused) if unused else _read_term(reader, text)


def _only(candidates: dict[Spec, str]) -> Spec:
    if len(candidates) > 1:
        names = listing(map(excerpt, list(candidates.values())[:3]))
        raise WorkbenchError(
            f"The text holds {len(candidates)} different layouts, among them {names}. "
            "Keep the aliases and only the type that you want, or open a whole dump with load()."
        )
    return next(iter(candidates))
