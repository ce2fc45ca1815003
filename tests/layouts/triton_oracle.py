"""Triton's own answers about layouts. Run as a program: one JSON question a line in, one JSON answer a line out.

Triton aborts the process on some layouts, so each question is asked in a forked child, and null means a refusal.
"""

import json
import math
import os
import resource
import sys
import tempfile

import triton
from triton._C.libtriton import amd, gluon_ir, ir, nvidia
from triton.backends.compiler import GPUTarget, Language
from triton.experimental.gluon.language import amd as _amd_layouts  # noqa: F401  (imported once, not in each child)
from triton.experimental.gluon.language.nvidia import blackwell as _tensor_memory_layouts  # noqa: F401

READS_SHARED_BASES = not triton.__version__.startswith("3.6")

context = ir.context()
for dialects in (ir, nvidia, amd):
    dialects.load_dialects(context)
builder = gluon_ir.GluonOpBuilder(context)


def parse_module(arguments, body, warps=4, lanes=32, blocks=1):
    counts = {"num-warps": warps, "threads-per-warp": lanes, "num-ctas": blocks}
    settings = ", ".join(f'"ttg.{name}" = {count} : i32' for name, count in counts.items())
    function = f"tt.func public @f({arguments}) {{\n{body}\ntt.return }}"

    with tempfile.NamedTemporaryFile("w", suffix=".ttgir") as file:
        file.write(f'module attributes {{{settings}, ttg.target = "cuda:90"}} {{ {function} }}')
        file.flush()
        module = ir.parse_mlir_module(file.name, context)
    module.context = context
    return module


def values_of(types, **counts):
    """A value of each type. Splatting to a tensor type makes the verifier check it."""
    arguments = ", ".join(f"%a{number}: {kind}" for number, kind in enumerate(types))
    body = f"%0 = tt.splat %c : f16 -> {types[0]}" if types[0].startswith("tensor") else ""

    module = parse_module(f"{arguments}, %c: f16", body, **counts)
    function = module.get_function("f")
    builder.set_insertion_point_to_start(builder.create_block_with_parent(function.get_region(0), []))
    return [function.args(number) for number in range(len(types))]


def tensor(text, shape, element="f16"):
    return f"tensor<{'x'.join(map(str, shape))}x{element}, {text}>"


def memdesc(text, shape, bits):
    space = "#ttng.tensor_memory" if "tensor_memory" in text else "#ttg.shared_memory"
    return f"!ttg.memdesc<{'x'.join(map(str, shape))}xi{bits}, {text}, {space}>"


def registers(text, shape, **counts):
    [value] = values_of([tensor(text, shape)], **counts)
    gluon = builder.get_gluon_layout_from_tensor(value)
    found = builder.to_linear_layout(gluon._to_ir(builder), shape)
    bases = {"register": found.reg_bases, "lane": found.lane_bases, "warp": found.warp_bases}
    return {"bases": bases | {"block": found.block_bases}, "gluon": repr(gluon), "type": str(value.get_type())}


def shared(text, shape, bits, **counts):
    [value] = values_of([memdesc(text, shape, bits)], **counts)
    answer = {"type": str(value.get_type())}
    if "rotating" not in text:
        gluon = builder.get_gluon_layout_from_memdesc(value)
        answer["gluon"] = repr(gluon)

    if "padded_shared" in text:
        return answer | {"bases": {"offset": gluon.offset_bases}}
    if "rotating" in text or not READS_SHARED_BASES:
        flat = builder.get_gluon_layout_from_memdesc(builder.create_memdesc_reshape(value, [math.prod(shape)]))
        offset, block = (
            [unflatten(index, shape) for [index] in rows] for rows in (flat.offset_bases, flat.block_bases)
        )
    else:
        found = builder.to_linear_layout(gluon._to_ir(builder), shape)
        offset, block = found.offset_bases, found.block_bases
    return answer | {"bases": {"offset": offset} | ({"block": block} if block else {})}


def unflatten(index, shape):
    return [index // math.prod(shape[dim + 1 :]) % size for dim, size in enumerate(shape)]


def tensor_memory(text, shape, bits, **counts):
    [value] = values_of([memdesc(text, shape, bits)], **counts)
    gluon = builder.get_gluon_layout_from_memdesc(value)
    found = builder.to_linear_layout(gluon._to_ir(builder), shape)
    return {"bases": {"row": found.rows, "col": found.cols}, "gluon": repr(gluon), "type": str(value.get_type())}


def excess(text, memory, shape, bits, **counts):
    held, stored = values_of([tensor(text, shape), memdesc(memory, shape, bits)], **counts)
    layouts = builder.get_gluon_layout_from_tensor(held), builder.get_gluon_layout_from_memdesc(stored)
    return builder.get_shared_bank_conflicts(*(layout._to_ir(builder) for layout in layouts), shape, bits)


def is_trivial(text, other, shape, **counts):
    """Whether converting between two layouts at most renames registers."""
    source, target = values_of([tensor(text, shape), tensor(other, shape)], **counts)
    return builder.is_convert_layout_trivial(target.get_type(), source)


def compile_to_ptx(module):
    """Run the stages from TTGIR to PTX by hand, which needs neither the disk cache nor ptxas."""
    backend = triton.compiler.make_backend(GPUTarget("cuda", 90, 32))
    options = backend.parse_options({"num_warps": module.get_int_attr("ttg.num-warps")})
    stages, metadata = {}, {}
    backend.add_stages(stages, options, Language.TRITON)
    return stages["ptx"](stages["llir"](module, metadata), metadata)


def reduction_ptx(text, shape, axis, warps):
    """What a sum along `axis` compiles to. Inline assembly makes the values and uses the results."""
    source = tensor(text, shape, "f32")
    result = tensor(f"#ttg.slice<{{dim = {axis}, parent = {text}}}>", shape[:axis] + shape[axis + 1 :], "f32")
    opaque = (
        'tt.elementwise_inline_asm "mov.b32 $0, $1;" {constraints = "=r,r", packed_element = 1 : i32, pure = false}'
    )
    body = f"""
        %same = tt.splat %c : f32 -> {source}
        %values = {opaque} %same : {source} -> {source}
        %sums = "tt.reduce"(%values) <{{axis = {axis} : i32}}> ({{
        ^bb0(%x: f32, %y: f32):
            %sum = arith.addf %x, %y : f32
            tt.reduce.return %sum : f32
        }}) : ({source}) -> {result}
        %used = {opaque} %sums : {result} -> {result}
    """
    return compile_to_ptx(parse_module("%c: f32", body, warps))


QUESTIONS = {ask.__name__: ask for ask in (registers, shared, tensor_memory, excess, is_trivial, reduction_ptx)}


def in_child(question):
    read, write = os.pipe()
    if not (child := os.fork()):
        try:
            os.write(write, json.dumps(QUESTIONS[question.pop("ask")](**question)).encode())
        finally:
            os._exit(0)

    os.close(write)
    with os.fdopen(read) as pipe:
        answer = pipe.read()
    os.waitpid(child, 0)
    return answer or "null"


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for line in sys.stdin:
        print(in_child(json.loads(line)), flush=True)
