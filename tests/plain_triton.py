"""Compiles two kernels with Triton alone, as the author of a bug report would."""

import sys

import triton
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

from tests.sample_kernels import softmax, transpose


def aligned_source(kernel, types, constants):
    signature = dict(zip(kernel.arg_names, [*types, *["constexpr"] * len(constants)], strict=True))
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(len(types))}
    return ASTSource(kernel, signature, constants, aligned)


def compile_aligned(kernel, types, constants, target):
    return triton.compile(aligned_source(kernel, types, constants), target=target)


if __name__ == "__main__":
    print("Some other output", file=sys.stderr, flush=True)
    compile_aligned(softmax, ["*fp32", "*fp32", "i32"], {"BLOCK": 1024}, GPUTarget("cuda", 90, 32))
    print("More of it", file=sys.stderr, flush=True)
    compile_aligned(transpose, ["*fp32", "*fp32"], {"N": 32}, GPUTarget("hip", "gfx942", 64))
