"""Every way of writing each encoding: MLIR from 2022 to today, Gluon's classes, and Mosaic's.

A call's arguments are first gathered by name. Where a spelling differs from today's by more than its names, a
function in `translation` takes it from there.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from workbench.errors import WorkbenchError, suggestion
from workbench.layouts import translation
from workbench.layouts.distributed import Blocked, GenericLinear, Linear, Slice
from workbench.layouts.encoding import (
    Encoding,
    require,
)
from workbench.layouts.mosaic import NAMED, Replicated, Splat, Strided, Unreduced
from workbench.layouts.swizzled import Rotating
from workbench.layouts.translation import Fields

CONSTANTS: dict[str, Any] = {
    **NAMED,
    **{name.replace("_LAYOUT", ""): known for name, known in NAMED.items()},  # as members of Pallas's `Layout`
    **{name.removeprefix("TCGEN05_"): known for name, known in NAMED.items()},  # as in the module `tcgen05`
    "TCGEN05_TMEM_NATIVE": NAMED["TMEM_NATIVE_LAYOUT"],
    "true": True,
    "false": False,
}


def _only_argument(name: str, fields: Fields) -> Any:
    require(list(fields) == [name], "The list of fields", tuple(fields), f"be just {name}")
    return fields[name]


class Spelling(NamedTuple):
    names: str
    positional: str
    """The names of the arguments that may be given by position."""
    build: Callable[[Fields], Any] | type[Encoding]


_SPELLINGS = [
    Spelling("blocked BlockedLayout", "size_per_thread threads_per_warp warps_per_cta order cga_layout", Blocked),
    Spelling("slice SliceLayout", "dim parent", Slice),
    Spelling("linear", "", Linear),
    Spelling("DistributedLinearLayout", "reg_bases lane_bases warp_bases block_bases shape", translation.gluon_linear),
    Spelling("generic_linear", "", GenericLinear),
    Spelling("nvidia_mma mma NVMMADistributedLayout", "version warps_per_cta instr_shape cga_layout", translation.mma),
    Spelling("dot_op DotOperandLayout", "operand_index parent k_width", translation.dot_operand),
    Spelling(
        "amd_mfma mfma AMDMFMALayout",
        "version instr_shape transposed warps_per_cta element_bitwidth tiles_per_warp cga_layout",
        translation.mfma,
    ),
    Spelling(
        "amd_wmma AMDWMMALayout",
        "version transposed warp_bases reg_bases instr_shape cga_layout rank",
        translation.wmma,
    ),
    Spelling(
        "swizzled_shared shared SwizzledSharedLayout", "vec per_phase max_phase order cga_layout", translation.shared
    ),
    Spelling("amd_rotating_shared", "", Rotating),
    Spelling(
        "nvmma_shared NVMMASharedLayout",
        "swizzle_byte_width element_bitwidth rank transposed fp4_padded cga_layout",
        translation.nvmma,
    ),
    Spelling(
        "padded_shared PaddedSharedLayout", "interval_padding_pairs offset_bases cga_layout shape", translation.padded
    ),
    Spelling("with_identity_for", "interval_padding_pairs shape order", translation.padded),
    Spelling("shared_linear SharedLinearLayout", "offset_bases block_bases alignment", translation.shared_linear),
    Spelling(
        "tensor_memory_encoding TensorMemoryLayout",
        "block col_stride cga_layout two_ctas fp4_padded",
        translation.tensor_memory,
    ),
    Spelling("tensor_memory_scales_encoding TensorMemoryScalesLayout", "cga_layout", translation.scales),
    Spelling("TiledLayout TILED", "tiling warp_dims lane_dims vector_dim unreduced_operation", translation.tiled),
    Spelling("WGStridedFragLayout WG_STRIDED", "shape vec_size", Strided),
    Spelling("WGSplatFragLayout WG_SPLAT", "shape", Splat),
    Spelling("Layout", "major_to_minor tiling sub_byte_element_size_in_bits", translation.jax_layout),
    Spelling("Tiling", "tiles", lambda fields: _only_argument("tiles", fields)),
    Spelling("Replicated", "times", lambda fields: Replicated(_only_argument("times", fields))),
    Spelling("Unreduced", "times", lambda fields: Unreduced(_only_argument("times", fields))),
    Spelling("constexpr int32 int64", "value", lambda fields: _only_argument("value", fields)),
    Spelling("dict", "", lambda fields: fields),
]
_BY_NAME = {name: spelling for spelling in _SPELLINGS for name in spelling.names.split()}
_REFUSALS = {
    "AutoLayout": "stands for a layout that the compiler has yet to choose. Lower the kernel to see its choice",
    "CoalescedLayout": "stands for a layout that the compiler has yet to choose. Lower the kernel to see its choice",
    "TMEMLayout": "is Mosaic's layout of tensor memory, which is not supported. Its layouts of registers are",
}


def find(name: str) -> Spelling:
    if name in _REFUSALS:
        raise WorkbenchError(f"{name} {_REFUSALS[name]}.")
    if name not in _BY_NAME:
        raise WorkbenchError(f"{name[:60]} is not a known kind of layout.{suggestion(name[:60], _BY_NAME)}")
    return _BY_NAME[name]


def build(name: str, arguments: list[Any], keywords: dict[str, Any], bits: int | None) -> Any:
    """The value of a call."""
    spelling = find(name)
    positional = spelling.positional.split()[: len(arguments)]
    if len(arguments) > len(positional) or keywords.keys() & positional:
        raise WorkbenchError(f"{name} has too many arguments. By position it takes: {spelling.positional or 'none'}.")

    given = dict(zip(positional, arguments, strict=True)) | keywords
    fields = Fields({key: value for key, value in given.items() if value is not None})
    fields.bits = bits
    translation.modernise_cluster(fields)

    return fields.make(spelling.build) if isinstance(spelling.build, type) else spelling.build(fields)
