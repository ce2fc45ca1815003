"""Whatever is wrong with a kernel or its arguments, the error says so in the user's terms."""

import numpy as np
import pytest
import triton
import triton.language as tl

import workbench as wb
from tests.sample_kernels import line_of, rows, softmax


def plain_helper(x):
    return x


@triton.jit
def bad_helper(x):
    return x + tl.arange(0, 8)  # in helper


@triton.jit
def faulty(x_ptr, n, FAULT: tl.constexpr):
    x = tl.load(x_ptr + tl.arange(0, 16))
    if FAULT == "name":
        x = undefined  # noqa: F821
    if FAULT == "size":
        x = tl.arange(0, 100)
    if FAULT == "library":
        x = tl.sum(x, axis=3)
    if FAULT == "helper":
        x = bad_helper(x)
    if FAULT == "assert":
        tl.static_assert(FAULT != "assert", "as asked")
    if FAULT == "syntax":
        x = {"a": x}
    if FAULT == "loop":
        for _ in range(n):
            x = x.to(tl.float16)
    tl.store(x_ptr + tl.arange(0, 16), x)


@pytest.mark.parametrize(
    ("fault", "kernel", "text", "cause"),
    [
        ("name", faulty, "undefined", "undefined is not defined"),
        ("size", faulty, "100", "power of 2"),
        ("library", faulty, "axis=3", "axis"),
        ("helper", bad_helper, "in helper", "incompatible dimensions"),
        ("assert", faulty, "as asked", "as asked"),
        ("syntax", faulty, '"a"', "Dict"),
        ("loop", faulty, "range(n)", "type"),
    ],
)
def test_a_fault_is_at_the_users_line(fault, kernel, text, cause):
    with pytest.raises(wb.CompileError) as caught:
        wb.lower(faulty, rows(), 5, FAULT=fault)

    error = caught.value
    assert (error.line, text in error.excerpt, cause in error.reason) == (line_of(kernel, text), True, True)
    assert error.__cause__ is None
    assert "site-packages" not in "".join(error._render_traceback_())


def test_run_refuses_what_only_the_interpreter_would_accept():
    with pytest.raises(wb.CompileError, match="type"):
        wb.run(faulty, (1,), rows(), 5, FAULT="loop")


def test_a_helper_without_the_decorator_is_named():
    @triton.jit
    def kernel(x_ptr):
        tl.store(x_ptr, plain_helper(1.0))

    with pytest.raises(wb.CompileError, match=r"plain_helper.*@triton.jit"):
        wb.lower(kernel, rows())


X = rows()


@pytest.mark.parametrize(
    ("args", "kwargs", "message"),
    [
        ((X, X), {"BLOCK": 8}, "missing a required argument: 'n'"),
        ((X, X, 8, 8, 8), {}, "too many"),
        ((X, X, 8), {"BLOK": 8}, "Did you mean BLOCK"),
        ((X, X, 8), {"BLOCK": 8, "num_wraps": 4}, "num_wraps.*Did you mean num_warps"),
        ((X, X, 8), {"BLOCK": 8, "colour": 4}, "colour"),
        ((X, X, 8), {"BLOCK": 8, "num_warps": 3}, "num_warps must be a power of 2"),
        ((X, X, 8), {"BLOCK": [8, 16]}, "BLOCK is a list.*wb.explore"),
        ((X, X, 8), {"BLOCK": 8, "target": "sm_999"}, "Unknown target 'sm_999'.*sm_80"),
        ((X, X, 8), {"BLOCK": 8, "target": "gfx924"}, "Did you mean gfx942"),
        (((4,), X, X, 8), {"BLOCK": 8}, "Only wb.run and wb.trace take a grid"),
        ((X, X, {}), {"BLOCK": 8}, "n is a dict"),
        ((X, X, 2**70), {"BLOCK": 8}, "too large"),
        ((X.astype("c8"), X, 8), {"BLOCK": 8}, "x_ptr holds complex64"),
        ((X, X.astype(">f4"), 8), {"BLOCK": 8}, "y_ptr holds >f4"),
        ((X, np.array(["a"]), 8), {"BLOCK": 8}, "y_ptr holds"),
    ],
)
def test_bad_arguments(args, kwargs, message):
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.lower(softmax, *args, **kwargs)


@pytest.mark.parametrize("kernel", [softmax.fn, 3, None])
def test_what_is_not_a_kernel(kernel):
    with pytest.raises(wb.WorkbenchError, match=r"@triton\.jit"):
        wb.lower(kernel, X, X, 8, BLOCK=8)


def test_a_kernel_with_its_grid_attached():
    with pytest.raises(wb.WorkbenchError, match=r"without \[grid\]"):
        wb.lower(softmax[(4,)], X, X, 8, BLOCK=8)


def test_a_failing_pass_gives_the_compilers_words_and_the_stages_reached():
    with pytest.raises(wb.CompileError, match="The compiler said") as caught:
        list(wb.lower(softmax, X, X, 1024, BLOCK=1024, num_ctas=3, target="sm_90").stages.values())
    assert "ttir" in caught.value.stages
    assert len(str(caught.value)) < 1200


def test_the_assemblers_refusal_keeps_the_earlier_stages():
    @triton.jit
    def kernel(x_ptr):
        x = tl.load(x_ptr + tl.arange(0, 32))
        y = tl.inline_asm_elementwise("no.such.op $0, $1;", "=r,r", [x], tl.float32, True, 1)
        tl.store(x_ptr + tl.arange(0, 32), y)

    with pytest.raises(wb.CompileError, match="no") as caught:
        wb.lower(kernel, X, target="sm_90").stages["sass"]
    assert "no.such.op" in caught.value.stages["ptx"].text
    assert "/" not in str(caught.value)


def test_a_stage_that_the_target_lacks():
    stages = wb.lower(softmax, X, X, 8, BLOCK=8, target="gfx942").stages
    assert stages.get("sass") is None
    with pytest.raises(wb.WorkbenchError, match="ttir, ttgir, llir, amdgcn"):
        stages["sass"]
