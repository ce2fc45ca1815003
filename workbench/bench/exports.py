"""A benchmark as text: JSON that `load` reads back whole, and CSV for a spreadsheet."""

import csv
import io
import json
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any

from workbench.files import as_text

if TYPE_CHECKING:
    from workbench.bench.results import BenchmarkResult, Point

FORMAT = "kernel-workbench benchmark"
VERSION = 1


def json_text(result: "BenchmarkResult") -> str:
    content = {"format": FORMAT, "version": VERSION, **asdict(replace(result, experiment=None))}
    del content["recorded"], content["experiment"]
    return json.dumps(content, indent=1) + "\n"


def csv_text(result: "BenchmarkResult") -> str:
    """A row for each point and one for the limit. Each names its device, so that files can be joined."""
    points = [*result.points, result.limit]
    knobs = list(dict.fromkeys(knob for point in points for knob in point.knobs))
    rows = [_row(result, point, knobs) for point in points]

    stream = io.StringIO()
    csv.writer(stream).writerows([list(rows[0]), *(map(as_text, row.values()) for row in rows)])
    return stream.getvalue()


def _row(result: "BenchmarkResult", point: "Point", knobs: list[str]) -> dict[str, Any]:
    lower, upper = point.spread or (None, None)
    role = "limit" if point is result.limit else "peer" if point.contender in result.peers else "contender"
    return {
        "name": point.contender,
        "role": role,
        **{f"knob_{knob}": point.knobs.get(knob) for knob in knobs},
        "size": point.size,
        "status": point.status,
        "bytes": point.bytes,
        "median_seconds": point.seconds,
        "bytes_per_second": point.throughput,
        "lower_quartile": lower,
        "upper_quartile": upper,
        "speed_up": result.speed_up(point) if role == "contender" else None,
        "counted_instructions": point.counts and point.counts.instructions,
        "counted_traffic": point.counts and point.counts.traffic,
        "estimated_bound": result.bound(point),
        "estimated_for": point.counts and result.card.name,
        "device": result.device,
        "date": result.date,
        "note": point.note,
    }


EXPORTS = {".json": json_text, ".csv": csv_text}
