"""Occupancy, against NVIDIA's calculator and against what AMD's compiler writes."""

import random
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import triton.backends.nvidia

import workbench as wb
from tests.sample_kernels import MATMUL_TILES, matmul, matmul_arguments, rows, softmax
from workbench.errors import Place
from workbench.lowering import Resources
from workbench.lowering.findings import launch_findings
from workbench.lowering.resources import MULTIPROCESSORS, occupancy_of


@pytest.mark.skipif(not shutil.which("g++"), reason="needs g++")
def test_occupancy_is_nvidias(tmp_path):
    headers = Path(triton.backends.nvidia.__path__[0], "include")
    source = Path(__file__).with_name("occupancy_oracle.cpp")
    subprocess.run(["g++", f"-I{headers}", source, "-o", tmp_path / "oracle"], check=True)

    draw = random.Random(0)
    questions, ours = [], []
    for target, has in MULTIPROCESSORS.items():
        for _ in range(500 * target.startswith("sm_")):
            threads, registers = 32 * draw.choice([1, 2, 4, 8, 12, 16, 32, 64]), draw.randint(8, 255)
            shared = draw.randrange(2 ** draw.randint(0, 18))
            device = (*divmod(int(target[3:]), 10), has.warps, has.shared_bytes, has.reserved_bytes)
            questions.append(" ".join(map(str, (*device, threads, registers, shared))))
            ours.append(occupancy_of(Resources(registers, 0, shared), threads, target).programs)

    theirs = subprocess.check_output([tmp_path / "oracle"], input="\n".join(questions), text=True).split()
    assert dict(zip(questions, ours, strict=True)) == dict(zip(questions, map(int, theirs), strict=True))


def test_occupancy_by_registers_is_amds():
    lowering = wb.lower(matmul, *matmul_arguments(), **MATMUL_TILES, target="gfx942")
    waves = int(re.search(r"; Occupancy: (\d+)", lowering.assembly.text)[1])
    assert (lowering.occupancy.limit, lowering.occupancy.warps) == ("registers", 4 * waves)


def test_a_small_kernel_fills_the_multiprocessor():
    occupancy = wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, num_warps=8, target="sm_90").occupancy
    assert (occupancy.programs, occupancy.fraction, occupancy.limit) == (8, 1, "warps")


def test_tensor_memory_limits_a_blackwell_matmul():
    tiles = {"BM": 128, "BN": 256, "BK": 16, "num_stages": 1, "maxnreg": 128}
    occupancy = wb.lower(matmul, *matmul_arguments(), **tiles, target="sm_100").occupancy
    assert (occupancy.programs, occupancy.limit) == (2, "tensor memory")  # 256 of 512 columns each


def test_too_many_registers_for_one_program():
    resources = Resources(72, 0, 0)
    (finding,) = launch_findings(resources, occupancy_of(resources, 1024, "sm_90"), 1024, "sm_90", Place("k.py", 1))
    assert "1,024 threads have 72 registers each" in finding.message
