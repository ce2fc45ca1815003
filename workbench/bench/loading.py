"""Opening a saved benchmark, with every member checked against its declared type."""

import json
import math
from dataclasses import is_dataclass, replace
from pathlib import Path
from types import UnionType
from typing import Any, Literal, get_args, get_origin, get_type_hints

from workbench.bench.exports import FORMAT, VERSION
from workbench.bench.results import BenchmarkResult
from workbench.errors import WorkbenchError
from workbench.files import FilePath


def load(path: FilePath) -> BenchmarkResult:
    """Open a result that `save` wrote as .json. It is marked as recorded."""
    try:
        content = json.loads(Path(path).expanduser().read_bytes())
    except OSError as error:
        raise WorkbenchError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError) as error:
        raise WorkbenchError(f"{path} is not a saved benchmark, or is damaged: {error}.") from None

    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise WorkbenchError(f"{path} is not a saved benchmark.")
    if (version := content.pop("version", None)) != VERSION:
        raise WorkbenchError(f"{path} has format version {version}, and this release reads {VERSION}. Upgrade it.")

    try:
        result: BenchmarkResult = _built(BenchmarkResult, content | {"experiment": None}, "the file")
        _check_figures(result)
    except (TypeError, OverflowError) as error:
        raise WorkbenchError(f"{path} is damaged: {error}.") from None
    return replace(result, recorded=True)


def _built(kind: Any, value: Any, name: str) -> Any:
    """The JSON value as the given type. Anything else raises TypeError."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if value is None else _built(arguments[0], value, name)
    if origin is list and isinstance(value, list):
        return [_built(arguments[0], item, name) for item in value]
    if origin is dict and isinstance(value, dict):
        return {key: _built(arguments[1], item, name) for key, item in value.items()}
    if isinstance(kind, type) and is_dataclass(kind) and isinstance(value, dict):
        members = get_type_hints(kind)
        return kind(**{key: _built(members.get(key), item, key) for key, item in value.items()})

    is_number = kind in (int, float) and type(value) in (int, float) and math.isfinite(value) and value >= 0
    if is_number or (kind in (str, bool) and type(value) is kind) or (origin is Literal and value in arguments):
        return value
    raise TypeError(f"{name} cannot be {value!r:.40}")


def _check_figures(result: BenchmarkResult) -> None:
    """What is divided by, or drawn on a logarithmic axis, must not be zero."""
    figures = [result.card.bandwidth, result.card.issue_rate]
    for point in [*result.points, result.limit]:
        if len(point.samples) == 1 or bool(point.samples) != (point.status == "timed"):
            raise TypeError("a timed point needs two samples or more, and any other has none")
        figures += [point.size, *point.samples]
        figures += [point.counts.instructions, point.counts.traffic] if point.counts else []
    if not all(figures):
        raise TypeError("a size, time, count or rate is zero")
