"""A NumPy user's first mistakes, as the installed Triton refuses them."""

import math

import numpy as np
import pytest
import triton
import triton.language as tl
from triton.experimental import gluon
from triton.experimental.gluon import language as gl
from triton.experimental.gluon.language.nvidia import hopper

import workbench as wb

MISTAKES = {
    "x = x_ptr[at]": "pointer, not an array",
    "n = len(x_ptr)": "pointer, not an array",
    "x_ptr[at] = x": "tl.store",
    "at = n + np.arange(0, 16)": "NumPy and math",
    "x = np.exp(x)": "NumPy and math",
    "x = math.exp(x)": "NumPy and math",
    "x = x.to(np.float16)": "NumPy and math",
    "x = 2.0 * x_ptr": "tl.load for its values",
    "x = tl.load(x_ptr + at / 2)": "// to divide",
    "at = tl.arange(0, n)": "rounded up to a power of two",
    "at = tl.arange(0, 1000)": "rounded up to a power of two",
    "x = tl.zeros((10,), tl.float32)": "rounded up to a power of two",
    "if at < n: x += 1": "tl.where",
    "x = tl.log1p(x)": "libdevice.log1p",
    "x = tl.maximun(x, 0)": "Did you mean maximum?",
    "x = x.astype(tl.float16)": "x.to(",
    "x = x**2": "x * x",
    "x = x[1:4]": "only : and None",
    "x = x[:, None] @ x[None, :]": "tl.dot",
    "x = tl.exp(x.to(tl.float16))": ".to(tl.float32)",
    "x = sum(x)": "tl.sum",
    "x = tl.load(x_ptr, at < n)": "Add the offsets",
}


@pytest.mark.parametrize(("line", "advice"), MISTAKES.items())
def test_a_mistake_is_told_its_way_out(line, advice, tmp_path):
    file = tmp_path / "mistaken.py"
    file.write_text(f"def kernel(x_ptr, n):\n    at = tl.arange(0, 16)\n    x = tl.load(x_ptr + at)\n    {line}\n")
    names = {"__name__": "mistaken", "tl": tl, "np": np, "math": math}
    exec(compile(file.read_text(), file, "exec"), names)

    with pytest.raises(wb.CompileError) as caught:
        wb.lower(triton.jit(names["kernel"]), np.ones(16, "f4"), 5)
    assert advice in caught.value.reason
    assert caught.value.line == 4
    assert not any(noise in caught.value.reason for noise in ("@triton.jit", "0x"))


def test_hoppers_instruction_on_another_target():
    @gluon.jit
    def square(x_ptr):
        tile = gl.allocate_shared_memory(gl.float16, [64, 64], gl.NVMMASharedLayout(128, 16))
        zeros = gl.zeros([64, 64], gl.float32, gl.NVMMADistributedLayout([3, 0], [4, 1], [16, 64, 16]))
        gl.store(x_ptr, gl.sum(gl.sum(hopper.warpgroup_mma(tile, tile, zeros), 0), 0))

    with pytest.raises(wb.CompileError, match="Only sm_90 has warpgroup_mma"):
        wb.lower(square, np.ones(1, "f4"), target="sm_80").stages["ptx"]
