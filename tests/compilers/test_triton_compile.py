"""`wb.lower` against Triton's own launch path, run here with a driver that only names a target."""

import re
import subprocess
import sys

import jax
import ml_dtypes
import numpy as np
import pytest
import triton
import triton.language as tl
from triton.backends.amd.compiler import HIPBackend
from triton.backends.compiler import GPUTarget

import workbench as wb
from tests.sample_kernels import MATMUL_TILES, double, line_of, matmul, matmul_arguments, rows, sine, softmax

TARGETS = {
    "sm_80": GPUTarget("cuda", 80, 32),
    "sm_90": GPUTarget("cuda", 90, 32),
    "sm_100": GPUTarget("cuda", 100, 32),
    "gfx942": GPUTarget("hip", "gfx942", 64),
}


class Tensor:
    def __init__(self, array):
        self.dtype, self.data_ptr, self.ptr_range = array.dtype, lambda: array.ctypes.data, lambda: array.nbytes


@pytest.fixture
def launch_compiles(monkeypatch, tmp_path):
    """What `kernel[grid](...)` would compile on the target."""
    monkeypatch.setattr(HIPBackend, "is_within_2gb", staticmethod(lambda tensor: True))

    def compile_for(target, kernel, *args, **kwargs):
        class Driver:
            get_current_target = staticmethod(lambda: TARGETS[target])
            get_current_device = staticmethod(lambda: target)
            get_current_stream = staticmethod(lambda device: 0)

        monkeypatch.setattr(triton.runtime.driver, "_active", Driver)
        with triton.knobs.cache.scope():
            triton.knobs.cache.dir = str(tmp_path)
            return kernel.warmup(*(Tensor(a) if isinstance(a, np.ndarray) else a for a in args), grid=(1,), **kwargs)

    return compile_for


def code(text):
    """Without what names a file: locations, debug sections and comments."""
    text = re.split(r"\n\s*\.(?:file\s+1 .*\n\s*\.(?:file|section)|section\s+\.debug)", text)[0]
    lines = [re.sub(r"(//|;).*", "", line).rstrip() for line in text.split("\n")]
    return [line for line in lines if line and not re.match(r"#loc|!\d|\s*\.(loc|file)", line)]


def assert_same_code(lowering, compiled):
    for name in lowering.stages.keys() - {"sass"}:
        assert code(lowering.stages[name].text) == code(compiled.asm[name]), name


@pytest.mark.parametrize("target", TARGETS)
def test_each_stage_and_resource_is_the_launchs_own(target, launch_compiles, tmp_path):
    x = rows()
    lowering = wb.lower(softmax, x, x, 1024, BLOCK=1024, num_warps=8, target=target)
    compiled = launch_compiles(target, softmax, x, x, 1024, BLOCK=1024, num_warps=8)

    assert_same_code(lowering, compiled)
    assert lowering.resources.shared_bytes == compiled.metadata.shared > 0
    if target == "gfx942":
        assert f"; TotalNumVgprs: {lowering.resources.registers}\n" in compiled.asm["amdgcn"]
    else:
        (tmp_path / "k.cubin").write_bytes(compiled.asm["cubin"])
        usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage", tmp_path / "k.cubin"])
        assert f"REG:{lowering.resources.registers} ".encode() in usage


def test_a_matmul_is_the_launchs_own(launch_compiles):
    lowering = wb.lower(matmul, *matmul_arguments(), **MATMUL_TILES, num_stages=2, target="sm_90")
    assert_same_code(lowering, launch_compiles("sm_90", matmul, *matmul_arguments(), **MATMUL_TILES, num_stages=2))


@pytest.mark.parametrize(
    ("offset", "n", "dtype"),
    [(1, 1024, "f4"), (4, 1024, "f4"), (0, 1000, "f4"), (0, 1, "f2"), (0, 2**31, "f4"), (0, 16, ml_dtypes.bfloat16)],
)
def test_alignment_and_integers_specialise_as_in_a_launch(offset, n, dtype, launch_compiles):
    x = np.zeros(2048, dtype)[offset:]
    lowering = wb.lower(softmax, x, x, n, BLOCK=1024, target="sm_90")
    assert code(lowering.stages["ttgir"].text) == code(
        launch_compiles("sm_90", softmax, x, x, n, BLOCK=1024).asm["ttgir"]
    )


def test_decorator_options_are_kept(launch_compiles):
    kernel = triton.jit(softmax.fn, do_not_specialize=["n"], do_not_specialize_on_alignment=["y_ptr"])
    x = rows()
    lowering = wb.lower(kernel, x, x, 1024, BLOCK=1024, target="sm_90")
    assert_same_code(lowering, launch_compiles("sm_90", kernel, x, x, 1024, BLOCK=1024))


@pytest.mark.parametrize("kind", ["jax", "shape", "torch", "meta"])
def test_every_kind_of_array_compiles_as_numpys_does(kind):
    x = rows()
    if kind in ("torch", "meta"):
        other = pytest.importorskip("torch").from_numpy(x).to("cpu" if kind == "torch" else "meta")
    else:
        other = jax.numpy.asarray(x) if kind == "jax" else jax.ShapeDtypeStruct(x.shape, x.dtype)

    expected = wb.lower(softmax, x, x, 1024, BLOCK=1024).stages["ttgir"].text
    found = wb.lower(softmax, other, other, np.int64(1024), BLOCK=np.int32(1024), num_warps=np.int8(4))
    assert found.stages["ttgir"].text == expected


def test_a_cupy_array_is_read_by_its_address(monkeypatch):
    class ndarray:
        dtype, itemsize, shape, strides = np.dtype("f4"), 4, (1024,), (4,)
        data, device = type("Pointer", (), {"ptr": 0x7F0000000004}), type("Device", (), {"id": 0})

    monkeypatch.setitem(sys.modules, "cupy", type("cupy", (), {"ndarray": ndarray}))
    text = wb.lower(softmax, ndarray(), rows(), 1024, BLOCK=1024).stages["ttir"].text
    assert "%x_ptr: !tt.ptr<f32> loc" in text
    assert "%y_ptr: !tt.ptr<f32> {tt.divisibility = 16" in text


def test_an_array_past_2_gib_loses_amds_32_bit_offsets():
    def loads(length):
        x = jax.ShapeDtypeStruct((length,), np.float32)
        return {value.op for value in wb.lower(double, x, x, 1024, target="gfx942").values if "load" in value.op}

    assert (loads(2**20), loads(2**30)) == ({"amdg.buffer_load"}, {"tt.load"})


@pytest.mark.parametrize(("target", "symbol"), [("sm_90", "__nv_sinf"), ("gfx942", "__ocml_sin_f32")])
def test_libdevice_is_the_targets_own_and_maps_to_the_calling_line(target, symbol):
    lowering = wb.lower(sine, rows(), rows(), BLOCK=128, target=target)
    assert symbol in lowering.stages["ttir"].text
    last = list(lowering.stages.values())[-1]
    assert len(last.lines_for(line_of(sine, "libdevice.sin"))) > 20
    assert lowering.resources.spill_bytes == 0  # on NVIDIA it has a stack frame, which is not a spill


def test_no_text_names_a_folder_of_this_machine():
    for target in ("sm_90", "gfx942"):
        for stage in wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, target=target).stages.values():
            assert not re.search(r'"/\w', stage.text), stage


def test_static_print_shows_once(capsys):
    @triton.jit
    def chatty(x_ptr, N: tl.constexpr):
        tl.static_print("N is", N)

    assert wb.lower(chatty, rows(), N=7).resources.registers > 0
    assert capsys.readouterr().out == "N is 7\n"
