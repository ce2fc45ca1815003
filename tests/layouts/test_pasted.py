"""Text as people paste it, old spellings, and text that must be refused."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.layouts import triton_cases as cases
from tests.layouts.triton_cases import HOPPER, ROWS, blocked_text, swizzled_text
from workbench import WorkbenchError
from workbench.layouts import layout

GLUON = "gl.BlockedLayout([1, 4], [4, 8], [4, 1], [1, 0])"
AMPERE = "#ttg.nvidia_mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2], instrShape = [16, 8]}>"
MFMA = "#ttg.amd_mfma<{version = 2, warpsPerCTA = [2, 2], instrShape = [32, 32, 8], isTransposed = false}>"
LANES = "lane = [[1], [2], [4], [8], [16]]"
TILED = "TiledLayout(Tiling(((64, 8), (16, 8), (8, 8), (2,))), (-7,), (-3, -2), -1)"


@pytest.mark.parametrize(
    "text",
    [
        ROWS.removeprefix("#ttg.blocked"),
        ROWS.replace("ttg", "triton_gpu").replace(" ", ""),
        ROWS.replace(", ", ",\r\n\t").replace(" = ", "\u00a0=\u200b "),
        f"```mlir\n#b = {ROWS}  // rows\n#smem = #ttg.shared_memory\n```",
        f"> error: unexpected layout `{ROWS}` here",
        f"#b = {ROWS}\n#mma = {HOPPER}\n#b",
        f'#loc = loc("k.py":3:0)\n#b = {ROWS}\n#mma = {HOPPER}\n'
        "%x = tt.load %p : tensor<16x32x!tt.ptr<f16, 1>, #b> -> tensor<16x32xf16, #b> loc(#loc)",
        GLUON,
        f">>> from triton.experimental.gluon import language as gl\n>>> rows: gl.constexpr = {GLUON}  # for loads",
        "WARPS = 4\nrows = BlockedLayout(\n    [1, 4],  # a vector\n    [4, 8],\n    order=(1, 0),\n"
        "    warps_per_cta=[WARPS, 1],\n)",
    ],
)
def test_ways_to_paste_one_layout(text):
    assert layout(text) == layout(ROWS, (16, 32))


def test_definitions_alone_mean_the_one_that_no_other_uses():
    assert layout(f"#s = #ttg.slice<{{dim = 0, parent = #b}}>\n#b = {ROWS}").kind == "slice"
    assert layout(f"parent = {GLUON}\ncolumn = gl.SliceLayout(dim=1, parent=parent)").kind == "slice"


def test_a_layout_inside_a_statement():
    assert layout(f"rows = {GLUON}\ncolumns = gl.arange(0, 32, layout=gl.SliceLayout(0, rows))").shape == (32,)


def test_a_given_shape_overrides_the_types():
    assert layout(f"tensor<16x32xf32, {ROWS}>", (64, 64)).shape == (64, 64)


@pytest.mark.parametrize(
    ("old", "today"),
    [
        ("#triton_gpu.mma<{version = 2, warpsPerCTA = [2, 2]}>", AMPERE),
        ("#triton_gpu.mma<{versionMajor = 2, versionMinor = 0, warpsPerCTA = [2, 2]}>", AMPERE),
        (f"#triton_gpu.dot_op<{{opIdx = 1, parent = {AMPERE}}}>", f"DotOperandLayout(1, {AMPERE}, 2)"),
        ("#triton_gpu.mfma<{nonKDim = 32, warpsPerCTA = [2, 2], isTransposed = false}>", MFMA),
        (MFMA.replace("version", "versionMinor = 0, versionMajor").replace("32, 8", "32"), MFMA),
        ("#triton_gpu.amd_wmma<{warpsPerCTA = [2, 2]}>", "AMDWMMALayout(1, False, [[0, 1], [1, 0]])"),
        ("AMDWMMALayout(2, True, [1, 2], [16, 16, 16])", "AMDWMMALayout(2, True, [[0, 1]])"),
        (
            blocked_text(
                [1, 4], [4, 8], [4, 1], [1, 0], ", CTAsPerCGA = [2, 4], CTASplitNum = [2, 2], CTAOrder = [1, 0]"
            ),
            blocked_text([1, 4], [4, 8], [4, 1], [1, 0], ", CGALayout = [[0, 1], [0, 0], [1, 0]]"),
        ),
        (
            "#triton_gpu.shared<{vec = 8, perPhase = 2, maxPhase = 4, order = [0, 1], hasLeadingOffset = true}>",
            "NVMMASharedLayout(64, 16, transposed=True)",
        ),
        (
            "#ttng.tensor_memory_encoding<blockM = 128, blockN = 64, unpacked = true, CTASplitN = 2>",
            "TensorMemoryLayout((128, 64), 2, [[0, 1]])",
        ),
    ],
)
def test_older_spellings(old, today):
    assert layout(f"tensor<128x128xf16, {old}>" if "#" in old else old, (128, 128)) == layout(today, (128, 128))


def test_warps_may_be_swizzled_only_in_a_generic_linear_layout():
    fields = f"register = [], {LANES}, warp = [[33]], block = []"
    swizzled = layout(f"#ttg.generic_linear<{{{fields}}}>")

    assert swizzled.table[0, 1, :2, 0].tolist() == [33, 32]
    assert layout("DistributedLinearLayout([], [[1], [2], [4], [8], [16]], [[33]], [], [64])") == swizzled
    with pytest.raises(WorkbenchError, match="warp"):
        layout(f"#ttg.linear<{{{fields}}}>")


@pytest.mark.parametrize(
    ("spec", "shape", "message"),
    [
        (ROWS.replace("[1, 4]", "[1, 6]"), None, r"sizePerThread is \[1, 6\], but it must hold only powers of two"),
        (GLUON.replace("[1, 4]", "[1, 0]"), None, "size_per_thread: sizePerThread"),
        (ROWS.replace("[4, 8]", "[4, 4]"), None, "threadsPerWarp .* 32 lanes"),
        (ROWS.replace("[4, 1]", "[4]"), None, "warpsPerCTA .* rank is 2"),
        (ROWS.replace("[1, 0]", "[1, 1]"), None, "order .* once"),
        (ROWS.replace("[1, 0]", "[true, 0]"), None, "order .* whole numbers"),
        (ROWS.replace("[1, 0]", "[1, 0], order = [0, 1]"), None, "order"),
        (ROWS.replace(", order = [1, 0]", ""), None, "needs order"),
        (ROWS.replace("order", "ordre"), None, "Did you mean order"),
        (ROWS.replace("blocked", "blokked"), None, "Did you mean blocked"),
        (ROWS.replace("}>", ", CGALayout = [[0, 2]]}>"), None, "CGALayout"),
        (ROWS[:-12], None, "never closed"),
        (ROWS, (16,), "rank 2, but the shape 16 has rank 1"),
        (ROWS, (16, 24), "24, but Triton's must be powers of two"),
        (ROWS, (16, 0), "shape"),
        (ROWS, (16, 2.0), "shape"),
        (ROWS, "16 by 2", "shape"),
        (f"SliceLayout(2, {GLUON})", None, "dim is 2"),
        (f"SliceLayout(0, {swizzled_text(1, 1, 1)})", None, "parent is swizzled_shared"),
        (f"DotOperandLayout(1, {HOPPER}, 2)", None, "opIdx .* shared memory"),
        (f"DotOperandLayout(0, {HOPPER}, 3)", None, "kWidth"),
        (HOPPER.replace("64", "7"), None, "instrShape"),
        (AMPERE.replace("Major = 2", "Major = 1"), None, "versionMajor .* Volta"),
        (f"#ttg.linear<{{register = [[64]], {LANES}, warp = [], block = []}}>", None, "64 of the 128"),
        (swizzled_text(3, 1, 1), None, "vec is 3"),
        (swizzled_text(1, 0, 1), None, "perPhase is 0"),
        ("NVMMASharedLayout(128, 16)", (64, 32), "too small for swizzlingByteWidth = 128"),
        ("SharedLinearLayout([[1], [2]])", (8,), "shape .* be 4"),
        ("TensorMemoryLayout((128, 8), 1)", (64, 8), "blockM"),
        ("WGMMA_LAYOUT", (64, 12), "Level 1 .* 64x8.* 12 is not a multiple of 8"),
        (TILED.replace("(8, 8)", "(5, 8)"), None, "Level 3 .* 5x8.* 16x8"),
        (TILED.replace("(-7,)", "(-5,)"), None, "warp_dims .* multiply to 4"),
        (TILED.replace("(-3, -2)", "(-3, -1)"), None, "lane_dims .* second time"),
        ("WGStridedFragLayout((16, 8), 2)", None, "multiple of 256"),
        ("WGStridedFragLayout((16, 8), 1)", (16, 16), "be 16x8"),
        ("wgmma_rows_layout", None, "Did you mean WGMMA_ROW_LAYOUT"),
        ("f32[8,128]{0,0}", None, "minor_to_major"),
        ("f32[8,128]{1,0:T(0,128)}", None, "tiles"),
        ("f32[8,128]{1,0:D(D,C)}", None, "Cannot read"),
        ("f32[8,128]{1,0:T(2,4)(3,1)}", None, "Level 2 .* 3x1.* 2x4"),
        ("f32[<=8]", None, "shape"),
        ("tensor<8xf32, #missing>", None, "#missing is not defined"),
        ("tensor<8xf32>", None, "has no layout"),
        (f"tensor<?x8xf32, {ROWS}>", None, "shape"),
        (f"#a = {ROWS}\n#b = {HOPPER}", None, "2 different layouts"),
        (f"tensor<8x8xf32, {ROWS}> -> tensor<8x8xf32, {HOPPER}>", None, "2 different layouts"),
        (f"#a = {ROWS}\n#a = {HOPPER}\ntensor<8x8xf32, #a>", None, "#a is defined in two ways"),
        (GLUON.replace("[4, 1]", "[2 * 2, 1]"), None, "never run"),
        ("", None, "no layout"),
        (None, None, "NoneType"),
    ],
)
def test_bad_input_names_the_field_and_the_rule(spec, shape, message):
    with pytest.raises(WorkbenchError, match=message):
        layout(spec, shape)


DOUBLING = "".join(f"a{level + 1} = [a{level}, a{level}]\n" for level in range(25))
PAST_LIMITS = {
    "elements": (ROWS, (2**14, 2**13)),
    "copies": ("TMA_INDICES_4_LAYOUT", 2**20),
    "padding": ("f32[1,1]{1,0:T(65536,65536)}", None),
    "tile": (blocked_text([2**20, 2**20], [4, 8], [4, 1], [1, 0]), None),
    "number": (ROWS.replace("[1, 4]", f"[1, {2**200}]"), None),
    "rank": ("WGMMA_LAYOUT", (1,) * 100),
    "characters": (ROWS + " " * 1_000_000, None),
    "nesting": ("SliceLayout(0, " * 5000 + ")" * 5000, None),
    "cycle": ("#a = #ttg.slice<{dim = 0, parent = #a}>\ntensor<8xf32, #a>", None),
    "expansion": (f"a0 = 1\n{DOUBLING}SliceLayout(a25, 0)", None),
}


@pytest.mark.parametrize("name", PAST_LIMITS)
def test_limits(name):
    with pytest.raises(WorkbenchError, match="limit"):
        layout(*PAST_LIMITS[name])


def test_text_is_never_run(tmp_path):
    mark = tmp_path / "ran"
    with pytest.raises(WorkbenchError):
        layout(f"SliceLayout(open({str(mark)!r}, 'w'), {GLUON})")
    assert not mark.exists()


_RNG = random.Random(0)
VALID = [make(_RNG).text for make in cases.REGISTERS + cases.SHARED + cases.TENSOR_MEMORY]
VALID += [GLUON, TILED, f"#b = {ROWS}\ntensor<8x8xf32, #b>", "f32[3,5]{1,0:T(2,2)}", "WGStridedFragLayout((128,), 1)"]
PIECES = ["", "0", "-1", "3", "64", "[]", "[[]]", "[1]", "true", "None", "1.5", "'a'", "WGMMA_LAYOUT", *"<>{}[](),=#*"]


@settings(max_examples=600)
@given(text=st.sampled_from(VALID), place=st.integers(0, 200), piece=st.sampled_from(PIECES))
def test_damaged_text_is_refused_or_gives_a_whole_table(text, place, piece):
    tokens = re.findall(r"\[[\d, ]*\]|\w+|\s+|.", text)
    tokens[place % len(tokens)] = piece
    try:
        damaged = layout("".join(tokens))
    except WorkbenchError:
        return

    assert damaged.first_positions.max() < damaged.table.size
    assert damaged.table.shape == damaged.sizes
    assert layout(damaged.text, damaged.shape) == damaged
