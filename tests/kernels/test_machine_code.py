import re

import jax
import pytest

import workbench as wb
from workbench import kernels


@pytest.mark.parametrize(
    ("cols", "dtype"), [(1000, "float32"), (32768, "float32"), (4096, "bfloat16"), (131072, "float32")]
)
def test_softmax_has_wide_accesses_and_no_spills(cols, dtype):
    lowering = wb.lower(kernels.softmax, jax.ShapeDtypeStruct((1024, cols), dtype), target="sm_90")
    accesses = re.findall(r"(?:LDG|STG)\S*", lowering.stages["sass"].text)
    assert accesses
    assert all(".128" in access for access in accesses)
    assert lowering.resources.spill_bytes == 0
