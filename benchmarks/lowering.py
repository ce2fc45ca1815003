"""How quickly kernels are lowered, loaded and compared, beside the peers: `python -m benchmarks.lowering`.

test_explorer_latency.py has the figures that need a browser.
"""

import itertools
import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import psutil
import triton
from triton.backends.compiler import GPUTarget

import workbench as wb
from benchmarks.layouts import report, seconds
from tests.plain_triton import aligned_source, compile_aligned
from tests.sample_kernels import MATMUL_TILES, matmul, matmul_arguments

H100 = GPUTarget("cuda", 90, 32)
TYPES = ["*fp16"] * 3 + ["i32"] * 3
_fresh = itertools.count(256)


def lowered() -> wb.Lowering:
    """A new limit on registers each time, which is too high to change the code but is in nobody's cache."""
    return wb.lower(matmul, *matmul_arguments(), **MATMUL_TILES, maxnreg=next(_fresh), target="sm_90")


def knob_to_layouts() -> None:
    def ours() -> None:
        wb.lowering.values.read_layout.cache_clear()
        assert all(value.layout for value in lowered().values if value.shape)

    peer = seconds(partial(compile_aligned, matmul, TYPES, MATMUL_TILES, H100), 7)
    report("Knob to every layout, 128x128 matmul", seconds(ours, 15), "triton.compile", peer)


def every_pass() -> None:
    waiting = [lowered() for _ in range(10)]

    def ours() -> None:
        """This compiles again from the source, so it takes nothing from the lowering's own stages."""
        lowering = waiting.pop()
        lowering.passes_for("ttir"), lowering.passes_for("ttgir")

    def peer() -> None:
        """Triton's own stages, stopped at TTGIR as ours are, with the dump going to a file."""
        source, backend = aligned_source(matmul, TYPES, MATMUL_TILES), triton.compiler.make_backend(H100)
        options, context, stages = backend.parse_options({}), triton._C.libtriton.ir.context(), {}
        triton._C.libtriton.ir.load_dialects(context)
        backend.load_dialects(context)
        backend.add_stages(stages, options, source.language)
        module = source.make_ir(H100, options, backend.get_codegen_implementation(options), {}, context)
        stages["ttgir"](stages["ttir"](module, {}), {})

    ours_seconds = seconds(ours, 9)
    with tempfile.TemporaryFile() as log:
        standard_error = os.dup(2)
        os.dup2(log.fileno(), 2)
        os.environ["MLIR_ENABLE_DUMP"] = "1"
        peer_seconds = seconds(peer, 7)
        del os.environ["MLIR_ENABLE_DUMP"]
        os.dup2(standard_error, 2)
    report("Every pass of the matmul to TTGIR", ours_seconds, "MLIR_ENABLE_DUMP", peer_seconds)


def importing() -> None:
    def run(code: str) -> float:
        return seconds(partial(subprocess.run, [sys.executable, "-c", code], check=True), 9)

    report("python -c 'import workbench'", run("import workbench"), "import numpy", run("import numpy"))


def idle_workers() -> None:
    list(lowered().stages.values())
    sizes = [child.memory_info().rss / 1e6 for child in psutil.Process().children()]
    print(f"Idle workers: {', '.join(f'{size:.0f} MB' for size in sizes if size > 50)}")


def long_dump(megabytes: float) -> str:
    """The matmul's TTGIR, with its function repeated under new names."""
    head, function, tail = re.split(r"(?s)(  tt\.func .*\n  \}[^\n]*\n)", lowered().stages["ttgir"].text)
    copies = range(int(megabytes * 1e6 / len(function)))
    return head + "".join(function.replace("@matmul", f"@matmul{copy}") for copy in copies) + tail


def growth(folder: Path) -> None:
    print("Loading a TTGIR dump, reading all its values, and diffing it with one that has every product changed:")
    for megabytes in (1, 10, 50):
        text = long_dump(megabytes)
        (folder / "a.ttgir").write_text(text)
        (folder / "b.ttgir").write_text(text.replace("arith.muli", "arith.shli"))
        a, b = wb.load(folder / "a.ttgir"), wb.load(folder / "b.ttgir")

        works = {
            "load": partial(wb.load, folder / "a.ttgir"),
            "values": partial(getattr, a, "values"),
            "diff": partial(wb.diff(a, b).stage, "ttgir"),
        }
        times = ", ".join(f"{name} {seconds(work, 1):.2f} s" for name, work in works.items())
        print(f"  {megabytes} MB, {text.count(chr(10)):,} lines: {times}")


if __name__ == "__main__":
    os.environ |= {"TRITON_ALWAYS_COMPILE": "1", "TRITON_DEFAULT_FP_FUSION": "1"}
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["TRITON_CACHE_DIR"] = scratch
        knob_to_layouts()
        every_pass()
        importing()
        idle_workers()
        growth(Path(scratch))
