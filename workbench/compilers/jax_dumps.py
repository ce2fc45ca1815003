"""The files that XLA writes while it compiles, gathered into stages and passes."""

import re
from pathlib import Path

from workbench.compilers.jax_assemblers import cpu_assembly
from workbench.compilers.jax_errors import without_paths
from workbench.lowering.buffers import buffer_listing
from workbench.lowering.hlo import read_instructions
from workbench.lowering.hlo_kernels import kernel_listing
from workbench.lowering.passes import Step

PASS_FILE = re.compile(r"(module_\d+)\..*?\.\d{4,}\.(.*)\.after_(.*)\.before_.*\.txt")
FAMILY = re.compile(r"(float-normalization|apply-xla-transforms)-(?:\d+|(\w+))")
"""Passes whose names end in the type that they handle, or in a count of the compilations so far."""


def is_for(folder: Path, platform: str) -> bool:
    """Whether it was this platform's compiler that ran."""
    return any(folder.glob(f"*{'gpu' if platform == 'cuda' else platform}_after_optimizations.txt"))


def stage_texts(folder: Path, platform: str) -> dict[str, str]:
    hlo = _main_files(folder, "_after_optimizations.txt")[0].read_text()
    buffer_files = _main_files(folder, "-buffer-assignment.txt") + _main_files(folder, "-live-range.txt")
    instructions = read_instructions(hlo.split("\n"))
    texts = {"hlo": hlo, "buffers": buffer_listing("\n".join(map(Path.read_text, buffer_files)), instructions)}

    modules = [file.read_text() for file in _main_files(folder, ".ir-with-opt.ll")]
    texts["llir"] = kernel_listing(modules, instructions, platform, comment=";")
    if platform == "cuda":
        modules = [file.read_text() for file in _main_files(folder, ".ptx")]
        return texts | {"ptx": kernel_listing(modules, instructions, platform)}

    modules = [cpu_assembly(file) for file in _main_files(folder, ".o")]
    return texts | {"asm": kernel_listing(modules, instructions, platform)}


def passes(folder: Path) -> tuple[str, list[Step]]:
    """The module before the first pass, and each pass. Its options are the name of the pipeline that ran it."""
    start = last = _main_files(folder, ".before_optimizations.txt")[0].read_text()
    dumps = [(file, named) for file in _main_files(folder, ".txt") if (named := PASS_FILE.fullmatch(file.name))]
    pipelines = {named[2] for _, named in dumps}

    steps: list[Step] = []
    for file, named in dumps:
        text, (_, pipeline, name) = file.read_text(), named.groups()
        if name == "pipeline-start" or name in pipelines:
            if text == last:
                continue
            # XLA schedules between two pipelines, and dumps nothing under that step's own name.
            is_scheduling = "is_scheduled=true" in text and "is_scheduled=true" not in last
            name = "scheduling" if is_scheduling else name.replace("pipeline-start", "between-pipelines")
        if family := FAMILY.fullmatch(name):
            name, pipeline = family[1], f"{pipeline} {family[2] or ''}".strip()
        steps.append((name, pipeline, None if text == last else without_paths(text)))
        last = text
    return without_paths(start), steps


def _main_files(folder: Path, ending: str) -> list[Path]:
    """In the order written. XLA also compiles small modules to choose among kernels, and those are left out."""
    module = min(folder.glob("*pu_after_optimizations.txt")).name.partition(".")[0]
    files = folder.glob(f"{module}.*{ending}")
    return sorted(files, key=lambda file: [int(number) for number in re.findall(r"\.(\d+)(?=\.)", file.name)])
