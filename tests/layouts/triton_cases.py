"""Layouts in Triton's text, written without the code under test: a few fixed ones, and seeded random ones."""

from dataclasses import dataclass, replace
from importlib.metadata import PackageNotFoundError, version

try:
    IS_3_6 = version("triton").startswith("3.6")
except PackageNotFoundError:
    IS_3_6 = False


@dataclass(frozen=True)
class Case:
    text: str
    rank: int
    warps: int = 4
    lanes: int = 32
    blocks: int = 1
    bits: int = 16
    shape: list[int] | None = None

    @property
    def counts(self):
        return {"warps": self.warps, "lanes": self.lanes, "blocks": self.blocks}


def blocked_text(per_thread, lanes, warps, order, more=""):
    fields = f"sizePerThread = {per_thread}, threadsPerWarp = {lanes}, warpsPerCTA = {warps}, order = {order}"
    return f"#ttg.blocked<{{{fields}{more}}}>"


def swizzled_text(vec, per_phase, max_phase):
    return f"#ttg.swizzled_shared<{{vec = {vec}, perPhase = {per_phase}, maxPhase = {max_phase}, order = [1, 0]}}>"


ROWS = blocked_text([1, 4], [4, 8], [4, 1], [1, 0])
HOPPER = "#ttg.nvidia_mma<{versionMajor = 3, versionMinor = 0, warpsPerCTA = [4, 1], instrShape = [16, 64, 16]}>"


def split(rng, total, rank):
    """Powers of two, one for each dimension, whose product is `total`."""
    parts = [1] * rank
    for _ in range(total.bit_length() - 1):
        parts[rng.randrange(rank)] *= 2
    return parts


def shape_of(rng, rank, low=0, high=13):
    return split(rng, 2 ** rng.randint(low, high), rank)


def steps(rng, count, rank, zeros=0.2):
    """`count` bases, each zero or the next unused bit of some dimension."""
    extent, bases = [1] * rank, []
    for _ in range(count):
        basis, dim = [0] * rank, rng.randrange(rank)
        if rng.random() >= zeros:
            basis[dim], extent[dim] = extent[dim], 2 * extent[dim]
        bases.append(basis)
    return bases, extent


def cluster(rng, rank, chance=0.25):
    """The text of a CGALayout field, often none, and its number of blocks."""
    if rng.random() >= chance:
        return "", 1
    bases, _ = steps(rng, rng.choice([1, 2]), rank)
    return f", CGALayout = {bases}", 2 ** len(bases)


def flag(rng):
    return rng.choice(["true", "false"])


def blocked(rng, rank=None, warps=None, lanes=None, clustered=0.25):
    rank = rank or rng.randint(1, 5)
    warps, lanes = warps or rng.choice([1, 2, 4, 8]), lanes or rng.choice([32, 32, 64])
    cga, blocks = cluster(rng, rank, clustered)
    fields = (
        f"sizePerThread = {shape_of(rng, rank, high=4)}, threadsPerWarp = {split(rng, lanes, rank)}, "
        f"warpsPerCTA = {split(rng, warps, rank)}, order = {rng.sample(range(rank), rank)}{cga}"
    )
    return Case(f"#ttg.blocked<{{{fields}}}>", rank, warps, lanes, blocks)


def mma_v2(rng):
    rank, warps = rng.choice([2, 2, 3]), rng.choice([1, 2, 4, 8])
    instruction = [1] * (rank - 2) + [16 if IS_3_6 else rng.choice([16, 16, 8]), 8]
    cga, blocks = cluster(rng, rank)
    fields = f"versionMajor = 2, versionMinor = 0, warpsPerCTA = {split(rng, warps, rank)}{cga}"
    return Case(f"#ttg.nvidia_mma<{{{fields}, instrShape = {instruction}}}>", rank, warps, 32, blocks)


def mma_v3(rng):
    rows, columns = shape_of(rng, 2, high=2)
    instruction = [16, 2 ** rng.randint(3, 8), rng.choice([8, 16, 32])]
    cga, blocks = cluster(rng, 2)
    fields = f"versionMajor = 3, versionMinor = 0, warpsPerCTA = {[4 * rows, columns]}{cga}"
    return Case(f"#ttg.nvidia_mma<{{{fields}, instrShape = {instruction}}}>", 2, 4 * rows * columns, 32, blocks)


def tiles_per_warp(rng, rank):
    return rng.choice(["", f", tilesPerWarp = {[1] * (rank - 2) + shape_of(rng, 2, high=2)}"])


def mfma(rng):
    rank, warps = rng.choice([2, 2, 3]), rng.choice([1, 2, 4, 8])
    instruction = rng.choice([[32, 32, 8], [16, 16, 16], [16, 16, 4], [64, 4, 64], [4, 64, 64]])
    cga, blocks = cluster(rng, rank)
    fields = (
        f"version = {rng.randint(1, 4)}, warpsPerCTA = {split(rng, warps, rank)}, instrShape = {instruction}, "
        f"isTransposed = {'true' if instruction[0] == 64 else flag(rng)}{cga}{tiles_per_warp(rng, rank)}"
        f"{', elementBitWidth = 64' if instruction[2] == 4 else ''}"
    )
    return Case(f"#ttg.amd_mfma<{{{fields}}}>", rank, warps, 64, blocks)


def wmma(rng, generation=None):
    generation = generation or rng.randint(1, 3)
    rank, warp_bits = rng.choice([2, 2, 3]), rng.randint(0, 3)
    instructions = {1: [[16, 16, 16]], 2: [[16, 16, 16], [16, 16, 32]], 3: [[16, 16, 32], [16, 16, 128]]}[generation]
    if IS_3_6:
        warps = f"warpsPerCTA = {split(rng, 2**warp_bits, rank)}{tiles_per_warp(rng, rank) if generation > 1 else ''}"
    else:
        instructions += [[32, 16, 128]] if generation == 3 else []
        bases, _ = steps(rng, warp_bits + rng.randint(warp_bits == 0, 2), rank, zeros=0)
        rng.shuffle(bases)
        warps = f"rank = {rank}, ctaLayout = {{register = {bases[warp_bits:]}, warp = {bases[:warp_bits]}}}"

    cga, blocks = cluster(rng, rank)
    fields = f"version = {generation}, isTranspose = {flag(rng)}, {warps}{cga}, instrShape = {rng.choice(instructions)}"
    return Case(f"#ttg.amd_wmma<{{{fields}}}>", rank, 2**warp_bits, 32, blocks)


def operand_of(rng, parent, widths, indices=(0, 1)):
    width = f", kWidth = {rng.choice(widths)}" if widths else ""
    return replace(parent, text=f"#ttg.dot_op<{{opIdx = {rng.choice(indices)}, parent = {parent.text}{width}}}>")


def mma_operand(rng):
    if rng.random() < 0.3:
        return operand_of(rng, mma_v3(rng), [1, 2, 4], indices=[0])
    return operand_of(rng, mma_v2(rng), [1, 2, 4, 8])


def mfma_operand(rng):
    return operand_of(rng, mfma(rng), [1, 4, 8, 16])


def wmma_operand(rng):
    generation = rng.randint(1, 3)
    return operand_of(rng, wmma(rng, generation), {1: [8, 16], 2: [4, 8, 16], 3: [2, 8, 16]}[generation])


def fma_operand(rng):
    return operand_of(rng, blocked(rng, rank=rng.choice([2, 3])), [])


def linear(rng, rank=None):
    rank, registers, warps, blocks = rank or rng.randint(1, 3), rng.randint(0, 4), rng.randint(0, 3), rng.randint(0, 1)
    bases, _ = steps(rng, registers + 5 + warps + blocks, rank)
    rng.shuffle(bases)

    counts = {"register": registers, "lane": 5, "warp": warps, "block": blocks}
    fields = ", ".join(f"{axis} = {[bases.pop() for _ in range(count)]}" for axis, count in counts.items())
    return Case(f"#ttg.linear<{{{fields}}}>", rank, 2**warps, 32, 2**blocks)


def sliced(rng):
    makers = [mma_v2, mma_v3, mfma, wmma, mma_operand, mfma_operand]
    case = rng.choice([blocked(rng, rank=rng.randint(2, 4)), linear(rng, rank=3), rng.choice(makers)(rng)])
    for _ in range(rng.randint(1, case.rank - 1)):
        text = f"#ttg.slice<{{dim = {rng.randrange(case.rank)}, parent = {case.text}}}>"
        case = replace(case, text=text, rank=case.rank - 1)
    return case


def swizzled(rng, name="swizzled_shared", rank=None, clustered=0.25):
    rank = rank or rng.randint(1, 4)
    cga, blocks = cluster(rng, rank, 0 if IS_3_6 else clustered)  # 3.6 shows its bases only by a reshape
    fields = (
        f"vec = {2 ** rng.randint(0, 4)}, perPhase = {2 ** rng.randint(0, 3)}, maxPhase = {2 ** rng.randint(0, 4)}, "
        f"order = {rng.sample(range(rank), rank)}{cga}"
    )
    return Case(f"#ttg.{name}<{{{fields}}}>", rank, blocks=blocks, shape=shape_of(rng, rank, low=4))


def rotating(rng):
    return swizzled(rng, "amd_rotating_shared", rank=rng.choice([2, 2, 3]), clustered=0)


def nvmma(rng):
    rank, width, bits = rng.choice([2, 2, 3, 4]), rng.choice([0, 32, 64, 128]), rng.choice([8, 16, 32, 64])
    # With no swizzle, 3.6 ignores `transposed`, and above rank 2 3.9 gives bases that do not fit the tensor.
    transposed = flag(rng) if width or (rank == 2 and not IS_3_6) else "false"
    padded = ", fp4Padded = true" if (width, bits) == (128, 8) and rng.random() < 0.7 else ""
    cga, blocks = cluster(rng, rank, 0 if IS_3_6 else 0.25)
    fields = f"swizzlingByteWidth = {width}, transposed = {transposed}, elementBitWidth = {bits}{padded}{cga}"

    shape = shape_of(rng, rank, low=3, high=9)
    shape[0 if transposed == "true" else -1] *= 32
    return Case(f"#ttg.nvmma_shared<{{{fields}, rank = {rank}}}>", rank, blocks=blocks, bits=bits, shape=shape)


def shared_linear(rng):
    rank = rng.randint(1, 3)
    bases, shape = steps(rng, rng.randint(4, 10), rank, zeros=0)
    rng.shuffle(bases)
    bases[-1] = [high ^ low for high, low in zip(bases[-1], bases[0], strict=True)]
    return Case(f"#ttg.shared_linear<{{offset = {bases}, block = []}}, alignment = 16>", rank, shape=shape)


def tensor_memory(rng):
    cga, blocks = cluster(rng, 2)
    paired = ", twoCTAs = true" if "[[1, 0]" in cga and rng.random() < 0.7 else ""
    stride = rng.choice([1, 2, 4])
    padded = ", fp4Padded = true" if stride == 1 and rng.random() < 0.2 else ""
    fields = f"blockM = {rng.choice([64, 128])}, blockN = {2 ** rng.randint(1, 8)}, colStride = {stride}"

    shape = [2 ** rng.randint(6, 9), 2 ** rng.randint(3, 8)]
    text = f"#ttng.tensor_memory_encoding<{fields}{cga}{paired}{padded}>"
    return Case(text, 2, blocks=blocks, bits=8, shape=shape)


def scales(rng):
    cga, blocks = cluster(rng, 2)
    text = f"#ttng.tensor_memory_scales_encoding<{cga.removeprefix(', ')}>"
    return Case(text, 2, blocks=blocks, bits=8, shape=[2 ** rng.randint(4, 9), 2 ** rng.randint(0, 5)])


REGISTERS = [blocked, sliced, linear, mma_v2, mma_v3, mfma, wmma, mma_operand, mfma_operand, wmma_operand, fma_operand]
SHARED = [swizzled, rotating, nvmma, shared_linear]
TENSOR_MEMORY = [tensor_memory, scales]
