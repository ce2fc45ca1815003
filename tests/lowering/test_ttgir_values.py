"""Values read from the text, against the types that Triton's own parser gives them."""

import re
from collections import Counter

import pytest
from triton._C.libtriton import amd, ir, nvidia

import workbench as wb
from tests.sample_kernels import (
    MATMUL_TILES,
    descriptor_matmul,
    descriptors,
    line_of,
    matmul,
    matmul_arguments,
    medley,
    rows,
    softmax,
    transpose,
)

KERNELS = {
    "matmul": (matmul, matmul_arguments(), MATMUL_TILES),
    "medley": (medley, (rows(), rows(), 5), {"N": 64}),
    "descriptors": (descriptor_matmul, (*descriptors(), 256), {}),
    "transpose": (transpose, (rows(), rows()), {"N": 64}),
}


def tritons_results(text, folder):
    context = ir.context()
    for dialects in (ir, nvidia, amd):
        dialects.load_dialects(context)
    (folder / "k.ttgir").write_text(text)
    module = ir.parse_mlir_module(str(folder / "k.ttgir"), context)
    results = []
    module.walk(
        lambda op: results.extend(
            (op.get_name(), str(op.get_result(i).get_type())) for i in range(op.get_num_results())
        )
    )
    return results


def spelled(value):
    if not value.shape or value.encoding.startswith("!"):
        return value.encoding or value.dtype
    return f"tensor<{'x'.join(map(str, value.shape))}x{value.dtype}, {value.encoding}>"


@pytest.mark.parametrize("target", ["sm_80", "sm_90", "sm_100", "gfx942"])
@pytest.mark.parametrize("name", KERNELS)
def test_every_value_has_tritons_type_and_every_tensor_a_layout(name, target, tmp_path):
    kernel, args, kwargs = KERNELS[name]
    options = {"SPECIALIZE": target == "sm_100"} if name == "descriptors" else {}
    lowering = wb.lower(kernel, *args, **kwargs, **options, target=target)
    lines = lowering.stages["ttgir"].lines

    def is_result(value):
        results = lines[value.ir_line - 1].partition(" = ")[0].strip()
        return results.startswith("%") and re.search(rf"{re.escape(value.name.partition('#')[0])}\b", results)

    found = Counter(
        (value.op, spelled(value)) for value in lowering.values if value.op != "argument" and is_result(value)
    )
    assert found == Counter(tritons_results(lowering.stages["ttgir"].text, tmp_path))
    assert all(value.layout is not None for value in lowering.values if value.shape)


def test_the_loaded_row():
    values = wb.lower(softmax, rows(), rows(), 1024, BLOCK=1024, target="sm_90").values
    (loaded,) = [value for value in values if value.op == "tt.load"]
    assert (loaded.line, loaded.shape, loaded.dtype) == (line_of(softmax, "tl.load"), (1024,), "f32")
    assert loaded.layout.table[0, 1, 2].tolist() == [136, 137, 138, 139, 648, 649, 650, 651]
    assert [value.layout for value in values if value.op == "tt.reduce"] == [None, None]


def test_the_arguments_of_a_specialized_partition_have_layouts():
    values = wb.lower(descriptor_matmul, *descriptors(), 256, True, target="sm_100").values
    buffers = [value for value in values if value.op == "argument" and value.shape]
    assert {(3, 128, 64), (1, 128, 128)} <= {value.shape for value in buffers}
    assert all(value.layout is not None for value in buffers)


def test_the_variables_of_a_while_loop_have_layouts():
    values = wb.lower(medley, rows(), rows(), 5, N=64).values
    first = next(value for value in values if value.op == "scf.while")
    on_its_line = [value.shape for value in values if value.ir_line == first.ir_line]
    assert on_its_line.count((64,)) == 2  # a result, and the variable that the condition sees
