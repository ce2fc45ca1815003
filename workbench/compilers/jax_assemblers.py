"""Machine code as text: PTX through NVIDIA's assembler and back, and a CPU's object files."""

import re
import shutil
import subprocess
import tempfile
from importlib import metadata
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from workbench.errors import CompileError
from workbench.lowering.hlo_kernels import HEADING, NOTE

NO_DISASSEMBLER = "// To see this kernel's assembly, install objdump (GNU binutils) or llvm-objdump."
OBJDUMP_NOISE = re.compile(r"^(?:.*file format .*|Disassembly of .*|)\n", re.MULTILINE)
DEFINITION = re.compile(r"\s*(?:\.\w+\s+)?\.(?:entry|func|file)\s+([\w$]*)")


def cpu_assembly(object_file: Path) -> str:
    program = shutil.which("llvm-objdump") or shutil.which("objdump")
    if program is None:
        name = object_file.stem.partition("obj-file.")[2].removeprefix("__compute_module_")
        return f"{name.removesuffix('_kernel_module')}:\n{NO_DISASSEMBLER}"

    listing = _output(program, "--disassemble", "--reloc", "--no-show-raw-insn", object_file)
    listing = re.sub(r"^[0-9a-f]+ <(.*)>:$", r"\1:", OBJDUMP_NOISE.sub("", listing), flags=re.MULTILINE)
    listing = re.sub(r"^\t+[0-9a-f]+:\s+((?:R|ARM64|X86_64|IMAGE)_)", r"\t// \1", listing, flags=re.MULTILINE)
    return re.sub(r"^ *([0-9a-f]+):\s+", lambda address: f"  /*{address[1]:0>4}*/ ", listing, flags=re.MULTILINE)


class _Module(NamedTuple):
    """One module of a PTX stage, by the indices of its lines."""

    start: int
    entry: int
    end: int
    kernel: str


def assembled(ptx: str) -> tuple[str, str]:
    """The SASS of each module in a PTX stage, and what the assembler reported."""
    lines = ptx.split("\n")
    listings: dict[_Module, str] = {}
    reports = ""
    for group in _groups(lines):
        # The blank lines keep the SASS's references to PTX lines true of the whole stage.
        text = [""] * group[0].start + lines[group[0].start : group[0].end]
        for module in group[1:]:
            text += [""] * (module.entry - len(text)) + lines[module.entry : module.end]
        sass, report = _assembled_module("\n".join([*text, ""]))
        reports += report
        for module in group:
            listings[module] = _section_of(module.kernel, sass) if len(group) > 1 else sass

    parts = [line for line in lines if NOTE.match(line)]
    for module, sass in sorted(listings.items()):
        parts += [lines[module.start], sass] if HEADING.match(lines[module.start]) else [sass]
    return "\n".join(parts), reports


def _section_of(kernel: str, sass: str) -> str:
    """One kernel's part of a listing, under the listing's own head."""
    head, *sections = re.split(r"(?m)^(?=//-----)", sass)
    return head + next(section for section in sections if section.split(None, 2)[1] == f".text.{kernel}")


def _groups(lines: list[str]) -> list[list[_Module]]:
    """Modules that can be assembled as one, since each is the same declarations and then a single kernel.

    The disassembler takes half a second to start, and XLA makes a module for each of dozens of small kernels.
    """
    starts = [index for index, line in enumerate(lines) if HEADING.match(line)] or [0]
    groups: dict[object, list[_Module]] = {}
    for start, end in pairwise([*starts, len(lines)]):
        found = [(index, match) for index in range(start, end) if (match := DEFINITION.match(lines[index]))]
        if found:
            entry, first = found[0]
            declarations = tuple(line for line in lines[start:entry] if line.partition("//")[0].strip())
            key = declarations if len(found) == 1 else start
            groups.setdefault(key, []).append(_Module(start, entry, end, first[1]))
    return list(groups.values())


def _assembled_module(ptx: str) -> tuple[str, str]:
    architecture = re.findall(r"^\.target (\w+)", ptx, re.MULTILINE)[0]
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        source.write_text(ptx)
        ptxas = _wheel_program("nvidia-cuda-nvcc", "ptxas")
        report = _output(ptxas, "--verbose", "--generate-line-info", f"--gpu-name={architecture}", source, "-o", binary)

        nvdisasm = _wheel_program("nvidia-cuda-nvdisasm", "nvdisasm")
        return _output(nvdisasm, "--print-code", "--print-line-info-ptx", binary), report


def _wheel_program(wheel: str, name: str) -> Path:
    """A toolkit on the system may be too old for the PTX, so only the wheel's own copy will do."""
    return next(Path(file.locate()) for file in metadata.files(wheel) or [] if file.name == name)


def _output(program: str | Path, *arguments: str | Path) -> str:
    run = subprocess.run([program, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if run.returncode:
        raise CompileError(f"{Path(program).name} failed: {run.stdout.replace(tempfile.gettempdir(), '')[:600]}")
    return run.stdout
