"""The .wbl format: a ZIP of plain texts and one JSON manifest. docs/formats.md describes it."""

import io
import json
import zipfile
import zlib
from dataclasses import asdict
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from workbench.errors import WorkbenchError
from workbench.files import MOST_BYTES
from workbench.lowering.passes import Pass, chained
from workbench.lowering.resources import Resources
from workbench.lowering.source import Source
from workbench.lowering.stage import TITLES

if TYPE_CHECKING:
    from workbench.lowering.model import Lowering

FORMAT, VERSION = "kernel-workbench-lowering", 1
MANIFEST = "lowering.json"
MOST_UNPACKED_BYTES = 1024**3

DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError)
DAMAGED_MANIFEST = (AttributeError, LookupError, TypeError, ValueError)

Field = TypeVar("Field")


def packed(lowering: "Lowering") -> bytes:
    """Computes every stage and pass that has not been looked at yet."""
    texts: dict[str, str] = {}

    def kept(member: str, text: str) -> str:
        texts[member] = text
        return member

    stages = []
    for name, stage in lowering.stages.items():
        entry: dict[str, Any] = {"name": name, "text": kept(f"stages/{name}.txt", stage.text), "passes": []}
        for index, step in enumerate(lowering.passes_for(name), 1):
            if index == 1:
                entry["start"] = kept(f"passes/{name}/0.txt", step.before)
            member = kept(f"passes/{name}/{index}.txt", step.text) if step.changed else None
            entry["passes"].append({"name": step.name, "options": step.options, "text": member})
        stages.append(entry)

    manifest = {"format": FORMAT, "version": VERSION, "name": lowering.name, "target": lowering.target}
    manifest |= {
        "settings": lowering.settings,
        "resources": lowering.resources and asdict(lowering.resources),
        "sources": list(map(asdict, lowering.sources)),
        "stages": stages,
    }

    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for member, text in {MANIFEST: json.dumps(manifest, indent=1), **texts}.items():
            archive.writestr(zipfile.ZipInfo(member), text, zipfile.ZIP_DEFLATED, compresslevel=3)
        _check_size(archive, "This lowering")
    if stream.tell() > MOST_BYTES:
        raise WorkbenchError(f"This lowering packs to more than the {MOST_BYTES >> 20} MiB that wb.load opens.")
    return stream.getvalue()


def unpacked(content: bytes, label: str) -> dict[str, Any]:
    """The arguments of a `Lowering`. Every checksum is tested now, and each text is decoded when it is first used."""
    try:
        archive = zipfile.ZipFile(io.BytesIO(content))
        _check_size(archive, label)
        manifest = json.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else {}
        if manifest.get("format") != FORMAT:
            raise WorkbenchError(f"{label} is a ZIP file, but not a saved lowering. Unpack it, and open what is in it.")
        if manifest["version"] > VERSION:
            raise WorkbenchError(
                f"{label} has format version {manifest['version']}, and this release reads up to {VERSION}. "
                "Upgrade Kernel Workbench."
            )
        if damaged := archive.testzip():
            raise zipfile.BadZipFile(f"{damaged} fails its checksum")
        return _arguments(manifest, archive)
    except (*DAMAGED_ARCHIVE, *DAMAGED_MANIFEST) as error:
        raise WorkbenchError(f"{label} is damaged ({type(error).__name__}: {error}). Save or copy it again.") from None


def _arguments(manifest: dict[str, Any], archive: zipfile.ZipFile) -> dict[str, Any]:
    def read(member: zipfile.ZipInfo) -> str:
        return archive.read(member).decode(errors="replace")

    def passes(stage: str, start: zipfile.ZipInfo, steps: list[tuple[str, str, Any]]) -> list[Pass]:
        return chained(stage, read(start), [(name, options, text and read(text)) for name, options, text in steps])

    texts, stage_passes = {}, {}
    for stage in manifest["stages"]:
        name = stage["name"]
        if name not in TITLES:
            raise ValueError(f"{name!r} is not a stage")
        texts[name] = partial(read, archive.getinfo(stage["text"]))
        steps = [
            (_a(str, step["name"]), _a(str, step["options"]), step["text"] and archive.getinfo(step["text"]))
            for step in stage["passes"]
        ]
        if steps:
            stage_passes[name] = partial(passes, name, archive.getinfo(stage["start"]), steps)
    if not texts:
        raise ValueError("it has no stages")

    counts = manifest["resources"]
    resources = Resources(**{name: _a(int, count) for name, count in counts.items()}) if counts else None
    sources = [
        Source(_a(str, each["function"]), _a(str, each["file"]), _a(int, each["first_line"]), _a(str, each["text"]))
        for each in manifest["sources"]
    ]
    return {
        "name": _a(str, manifest["name"]),
        "target": _a(str, manifest["target"]),
        "settings": {name: _a(str, value) for name, value in manifest["settings"].items()},
        "sources": tuple(sources),
        "texts": texts,
        "passes": stage_passes,
        "resources": lambda: resources,
    }


def _a(kind: type[Field], value: object) -> Field:
    if not isinstance(value, kind):
        raise TypeError(f"{str(value)[:40]!r} is not of type {kind.__name__}")
    return value


def _check_size(archive: zipfile.ZipFile, label: str) -> None:
    size = sum(member.file_size for member in archive.infolist())
    if size > MOST_UNPACKED_BYTES:
        raise WorkbenchError(
            f"{label} holds {size >> 20:,} MiB of text, and the limit is {MOST_UNPACKED_BYTES >> 20:,}."
        )
