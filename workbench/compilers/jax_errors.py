"""JAX's exceptions as errors at the user's line, and its texts without this machine's paths."""

import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from jax.extend.core import JaxprEqn

import workbench
from workbench.errors import CompileError, Place, WorkbenchError
from workbench.lowering import Source
from workbench.lowering.source import excerpt

LONGEST_REASON = 700
MENTIONED_PLACE = re.compile(r'([\w-]+\.py)"?:(\d+)')
LIBDEVICE_FOLDER = re.compile(r"[^\s{\"=]*/(?=libdevice\.\d+\.bc)")
ADVICE = {
    "xla.sdy.GlobalToLocalShape": "Give an argument a NamedSharding over the mesh, so that the function has devices.",
    "scratch must be provided": "In wb.fragments, a parameter named scratch gets the shared memory to pass for it.",
    "Unknown backend: 'gpu'": "jax.debug.print and interpret= call back into Python. Remove them, or use target cpu.",
}
"""The way out, by a part of a message that gives none."""


def library_roots() -> set[str]:
    """How the file names of libraries begin. In a worker only the user's code has bare ones."""
    return {Path(folder).anchor for folder in [__file__, *sys.path]} - {""} | {"<"}


def without_paths(text: str) -> str:
    """Installed files are named from their package down."""
    folders = {*sys.path, str(Path(workbench.__file__).parent.parent)}
    for folder in sorted(folders, key=len, reverse=True):
        if len(Path(folder).parts) > 1:
            text = text.replace(f"{folder}/", "").replace(f"{folder}\\", "")
    return LIBDEVICE_FOLDER.sub("", text) if "libdevice." in text else text


@contextmanager
def errors_explained(sources: tuple[Source, ...]) -> Iterator[None]:
    """Inside, whatever JAX or the user's function raises becomes a `CompileError`."""
    try:
        yield
    except WorkbenchError:
        raise
    except Exception as error:
        own = {place for source in sources for place in source.lines}
        place = next(filter(own.__contains__, _places(error)), None)
        raise CompileError(_reason(error), place, excerpt(sources, place)) from None


def _places(error: BaseException) -> Iterator[Place]:
    """The likeliest first. For a fault in lowering, JAX gives as its cause the stack that traced the operation."""
    if error.__cause__:
        yield from _places(error.__cause__)
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        yield Place(frame.f_code.co_filename, line)
        # Pallas gives no cause, but the equation that it was lowering knows where it was traced.
        if isinstance(equation := frame.f_locals.get("eqn"), JaxprEqn) and equation.source_info.traceback:
            yield from (Place(each.file_name, each.line_num) for each in equation.source_info.traceback.frames)
    for file, line_text in MENTIONED_PLACE.findall(str(error)):
        yield Place(file, int(line_text))


def _reason(error: Exception) -> str:
    first_paragraph = without_paths(str(error)).strip().partition("\n\n")[0]
    if isinstance(error, NotImplementedError) and " " not in first_paragraph:
        first_paragraph = f"{_called_by_user(error)} does not support these types or layouts."
    reason = f"{type(error).__name__}: {first_paragraph[:LONGEST_REASON]}".removesuffix(": ")
    return "\n".join([reason, *(advice for sign, advice in ADVICE.items() if sign in reason)])


def _called_by_user(error: Exception) -> str:
    """The outermost function of the library's frames that the traceback ends with."""
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    is_library = [code.co_filename.startswith(tuple(library_roots())) for code in codes]
    called = [code for code, caller_is_library in zip(codes[1:], is_library, strict=False) if not caller_is_library]
    return called[-1].co_qualname if called else "JAX"
