"""`wb.load`: opens what the workbench saved, and what compilers dump. What a file holds decides, not its name."""

import json
import os
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.errors import WorkbenchError, suggestion
from workbench.files import FilePath, read_whole
from workbench.lowering import Lowering
from workbench.lowering.dialects import modules_in, name_in, stage_of, unprefixed
from workbench.lowering.dumps import dumped_lowering
from workbench.lowering.pass_logs import is_pass_log, read_log
from workbench.lowering.saved import unpacked

if TYPE_CHECKING:
    from workbench.bench import BenchmarkResult

CACHED_STAGES = {"ttir": "ttir", "glir": "gluon", "ttgir": "ttgir", "llir": "llir", "ptx": "ptx", "amdgcn": "amdgcn"}
CACHED_SETTINGS = ("num_warps", "num_stages", "num_ctas", "shared")

Choice = tuple[str, Callable[[dict[str, str]], Lowering]]
"""A kernel's name, and what opens it with some more settings."""


def load(path: FilePath, kernel: int | str = -1) -> "Lowering | BenchmarkResult":
    """Open a saved lowering or benchmark, an IR or assembly file, an MLIR_ENABLE_DUMP log or a Triton cache folder.

    Of several kernels in a log or a folder, `kernel` picks one by name or by index. The default is the latest.
    """
    if not isinstance(path, str | os.PathLike) or "\n" in str(path):
        raise WorkbenchError("wb.load takes a file's path. Write IR to a file first; wb.layout reads a pasted layout.")
    path = Path(path).expanduser()
    if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises for a name that is too long
        return _chosen(_cached_kernels(path), kernel, path)

    content = read_whole(path)
    if content.startswith(b"PK") or path.suffix.lower() == ".wbl":
        return Lowering(**unpacked(content, str(path)))

    text = unprefixed(_decoded(content))
    if re.match(r'\s*\{\s*"', text):
        from workbench import bench

        return bench.load(path)
    if is_pass_log(text) and (logged := read_log(text)):
        choices = [(name, partial(dumped_lowering, texts, name, passes=passes)) for name, texts, passes in logged]
        return _chosen(choices, kernel, path)
    if texts := [{stage: module} for module in modules_in(text) if (stage := stage_of(module))]:
        names = [name_in(*each.values()) or path.stem for each in texts]
        choices = [(name, partial(dumped_lowering, each, name)) for name, each in zip(names, texts, strict=True)]
        return _chosen(choices, kernel, path)
    raise WorkbenchError(
        f"{path} {'holds nothing that can be opened' if text.strip() else 'is empty'}. "
        "Give TTIR, TTGIR or other MLIR, LLVM IR, PTX, HLO, an MLIR_ENABLE_DUMP log, or a saved .wbl or .json."
    )


def _decoded(content: bytes) -> str:
    """Line ends become plain, since an editor or a terminal may have changed or padded them."""
    text = content.decode(json.detect_encoding(content), errors="replace")
    lines = text.rstrip().replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n").split("\n")
    return "\n".join(map(str.rstrip, lines)) + "\n"


def _chosen(choices: Sequence[Choice], kernel: int | str, path: Path) -> Lowering:
    names = [name for name, _ in choices]
    index = {name: index for index, name in enumerate(names)}.get(kernel) if isinstance(kernel, str) else kernel
    if index is None or index not in range(-len(names), len(names)):
        listed = ", ".join(f"{index}: {name}" for index, name in enumerate(names[:20]))
        hint = suggestion(str(kernel), names)
        raise WorkbenchError(f"{path} has no kernel {kernel!r}.{hint} It has {len(names)}, starting {listed}.")
    return choices[index][1]({"kernel": f"{index % len(names)} of 0–{len(names) - 1}"} if len(names) > 1 else {})


def _cached_kernels(folder: Path) -> list[Choice]:
    """Triton keeps each compilation in a folder of its own, in files named for the kernel."""
    files = [file for suffix in CACHED_STAGES for depth in ("", "*/") for file in folder.glob(f"{depth}*.{suffix}")]
    stems = dict.fromkeys(file.with_suffix("") for file in sorted(files, key=lambda file: file.lstat().st_mtime_ns))
    if not stems:
        raise WorkbenchError(f"{folder} has no .ttir, .ttgir or .ptx file. Name Triton's cache, or a folder in it.")
    return [(stem.name, partial(_cached_kernel, stem)) for stem in stems]


def _cached_kernel(stem: Path, settings: dict[str, str]) -> Lowering:
    texts: dict[str, str | Callable[[], str]] = {}
    for suffix, stage in CACHED_STAGES.items():
        if (file := Path(f"{stem}.{suffix}")).exists():
            texts[stage] = _decoded(read_whole(file))

    if (cubin := Path(f"{stem}.cubin")).exists() and find_spec("triton"):
        from workbench.runtime.compiling import disassemble

        texts["sass"] = partial(disassemble, read_whole(cubin))
    with suppress(WorkbenchError, ValueError, TypeError):  # the stages are worth having without it
        metadata = json.loads(read_whole(Path(f"{stem}.json")))
        settings = {name: str(metadata[name]) for name in CACHED_SETTINGS if name in metadata} | settings
    return dumped_lowering(texts, stem.name, settings)
