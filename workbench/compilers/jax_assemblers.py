"""Machine code as text: PTX through NVIDIA's assembler and back, and a CPU's object files."""

import re
import shutil
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path

from workbench.errors import CompileError
from workbench.lowering import Resources
from workbench.lowering.hlo_kernels import HEADING, NOTE

NO_DISASSEMBLER = "// To see this kernel's assembly, install objdump (GNU binutils) or llvm-objdump."
OBJDUMP_NOISE = re.compile(r"^(?:.*file format .*|Disassembly of .*|)\n", re.MULTILINE)


def cpu_assembly(object_file: Path) -> str:
    program = shutil.which("llvm-objdump") or shutil.which("objdump")
    if program is None:
        name = object_file.stem.partition("obj-file.")[2].removeprefix("__compute_module_")
        return f"{name.removesuffix('_kernel_module')}:\n{NO_DISASSEMBLER}"

    listing = _output(program, "--disassemble", "--reloc", "--no-show-raw-insn", object_file)
    listing = re.sub(r"^[0-9a-f]+ <(.*)>:$", r"\1:", OBJDUMP_NOISE.sub("", listing), flags=re.MULTILINE)
    listing = re.sub(r"^\t+[0-9a-f]+:\s+((?:R|ARM64|X86_64|IMAGE)_)", r"\t// \1", listing, flags=re.MULTILINE)
    return re.sub(r"^ *([0-9a-f]+):\s+", lambda address: f"  /*{address[1]:0>4}*/ ", listing, flags=re.MULTILINE)


def assembled(ptx: str) -> tuple[str, list[Resources]]:
    """The SASS and the resources of each module in a PTX stage. Shared memory is only what the PTX itself sizes."""
    lines = ptx.split("\n")
    starts = [index for index, line in enumerate(lines) if HEADING.match(line)] or [0]
    listings = [line for line in lines if NOTE.match(line)]
    resources = []
    for start, end in zip(starts, [*starts[1:], len(lines)], strict=True):
        # The blank lines keep the SASS's references to PTX lines true of the whole stage.
        module = "\n" * start + "\n".join(lines[start:end]) + "\n"
        if architecture := re.search(r"^\.target (\w+)", module, re.MULTILINE):
            sass, report = _assembled_module(module, architecture[1])
            listings += [lines[start], sass] if HEADING.match(lines[start]) else [sass]
            resources.append(_read_resources(report))
    return "\n".join(listings), resources


def _assembled_module(ptx: str, architecture: str) -> tuple[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        source, binary = Path(folder, "kernel.ptx"), Path(folder, "kernel.cubin")
        source.write_text(ptx)
        ptxas = _wheel_program("nvidia-cuda-nvcc", "ptxas")
        report = _output(ptxas, "--verbose", "--generate-line-info", f"--gpu-name={architecture}", source, "-o", binary)

        nvdisasm = _wheel_program("nvidia-cuda-nvdisasm", "nvdisasm")
        return _output(nvdisasm, "--print-code", "--print-line-info-ptx", binary), report


def _read_resources(report: str) -> Resources:
    def largest(pattern: str) -> int:
        return max(map(int, re.findall(pattern, report)), default=0)

    return Resources(largest(r"Used (\d+) registers"), largest(r"(\d+) bytes spill st"), largest(r"(\d+) bytes smem"))


def _wheel_program(wheel: str, name: str) -> Path:
    """A toolkit on the system may be too old for the PTX, so only the wheel's own copy will do."""
    return next(Path(file.locate()) for file in metadata.files(wheel) or [] if file.name == name)


def _output(program: str | Path, *arguments: str | Path) -> str:
    run = subprocess.run([program, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if run.returncode:
        raise CompileError(f"{Path(program).name} failed: {run.stdout.replace(tempfile.gettempdir(), '')[:600]}")
    return run.stdout
