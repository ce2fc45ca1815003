"""From the fields of an older attribute, or the arguments of a Gluon class, to today's encoding."""

import dataclasses
from typing import Any

from workbench.errors import WorkbenchError
from workbench.layouts.amd import GridWmma, Mfma, Wmma
from workbench.layouts.distributed import GenericLinear, Linear
from workbench.layouts.encoding import (
    Encoding,
    are_ints,
    require,
    require_order,
    require_own_shape,
    require_powers_of_two,
    require_rank,
)
from workbench.layouts.linear import Ints, Matrix, Tile
from workbench.layouts.matmul import DotOperand, NvidiaMma
from workbench.layouts.mosaic import Tiled
from workbench.layouts.shared_linear import Padded, SharedLinear, plain_bases
from workbench.layouts.swizzled import Nvmma, Swizzled
from workbench.layouts.tensor_memory import TensorMemory, TensorMemoryScales
from workbench.layouts.xla import Xla


class Fields(dict[str, Any]):
    """A call's arguments by name, with the width of an element where the pasted type gave one."""

    bits: int | None = None

    def take_ints(self, name: str, length: int | None = None) -> Ints:
        """Remove and return a list of numbers."""
        value = self.pop(name, None)
        valid = are_ints(value) and length in (None, len(value))
        require(valid, name, value, f"be a list of {length or 'whole'} numbers")
        return tuple(value)

    def make(self, kind: type[Encoding]) -> Encoding:
        values = {kind.attribute(name): value for name, value in self.items()}
        if len(values) < len(self):
            raise WorkbenchError(f"The {kind.kind} layout is given one field twice, under both of its names.")

        for field in kind.declared():
            if field.name not in values and field.default is dataclasses.MISSING:
                raise WorkbenchError(f"The {kind.kind} layout needs {field.metadata.get('name', field.name)}.")

        try:
            return kind(**values)
        except WorkbenchError as error:
            for field in kind.declared():
                name = field.metadata.get("name", field.name)
                if field.name in self and name != field.name and str(error).startswith(f"{name} "):
                    raise WorkbenchError(f"{field.name}: {error}") from None
            raise


def _cluster(fields: Fields) -> Matrix:
    """The bases of a cluster written as CTAsPerCGA, CTASplitNum and CTAOrder."""
    blocks = fields.take_ints("CTAsPerCGA")
    parts = fields.take_ints("CTASplitNum", len(blocks))
    order = fields.take_ints("CTAOrder", len(blocks))
    require_powers_of_two("CTAsPerCGA", blocks)
    require_powers_of_two("CTASplitNum", parts)
    require_order("CTAOrder", order)

    tile = Tile(len(blocks), ["block"])
    for dim in order:
        require(parts[dim] <= blocks[dim], "CTASplitNum", parts, "divide CTAsPerCGA")
        tile.spread("block", dim, parts[dim])
        tile.copy("block", blocks[dim] // parts[dim])
    return tuple(map(tuple, tile.bases["block"]))


def _with_shape(kind: type[Encoding], fields: Fields) -> Encoding:
    """Gluon gives a shape beside bases that already imply it."""
    shape = fields.take_ints("shape") if "shape" in fields else None
    encoding = fields.make(kind)
    require_own_shape(shape or encoding.tile, encoding.tile)
    return encoding


def gluon_linear(fields: Fields) -> Encoding:
    """Gluon has one class for both linear attributes, and picks the plain one where it can."""
    try:
        return _with_shape(Linear, Fields(fields))
    except WorkbenchError:
        return _with_shape(GenericLinear, fields)


def mma(fields: Fields) -> Encoding:
    if isinstance(fields.get("version"), tuple):
        fields["versionMajor"], fields["versionMinor"] = fields.take_ints("version", 2)
    fields.setdefault("versionMinor", 0)

    if fields.get("versionMajor", fields.get("version")) != 3 and "instr_shape" not in fields:
        fields.setdefault("instrShape", (16, 8))
    return fields.make(NvidiaMma)


def dot_operand(fields: Fields) -> Encoding:
    """Before kWidth was written, a thread's run along K filled one 32-bit register."""
    fields.pop("isMMAv1Row", None)
    if isinstance(fields.get("parent"), NvidiaMma) and "k_width" not in fields and fields.bits:
        fields.setdefault("kWidth", max(1, 32 // fields.bits))
    return fields.make(DotOperand)


def mfma(fields: Fields) -> Encoding:
    """Older dumps give no K, which moves no element."""
    if "nonKDim" in fields:
        fields["instrShape"] = (fields.pop("nonKDim"),) * 2
    if isinstance(instruction := fields.get("instrShape"), tuple) and len(instruction) == 2:
        fields["instrShape"] = (*instruction, 8 if instruction[0] == 32 else 16)

    fields.pop("versionMinor", None)
    fields.setdefault("version", fields.pop("versionMajor", 2))
    if "transposed" not in fields:
        fields.setdefault("isTransposed", False)
    return fields.make(Mfma)


def wmma(fields: Fields) -> Encoding:
    fields.setdefault("version", 1)
    if "transposed" not in fields:
        fields.setdefault("isTranspose", False)

    if are_ints(fields.get("warp_bases")) and fields["warp_bases"]:  # Triton 3.6's third and fourth arguments
        fields["warps_per_cta"] = fields.pop("warp_bases")
        if "reg_bases" in fields:
            fields["instr_shape"] = fields.pop("reg_bases")
    if "warpsPerCTA" in fields or "warps_per_cta" in fields:
        return fields.make(GridWmma)

    arrangement = fields.pop("ctaLayout", {})
    require(isinstance(arrangement, dict), "ctaLayout", arrangement, "be bases such as {warp = [[0, 1], [1, 0]]}")
    fields.update(arrangement)
    _infer_rank(fields, "warp", "register")
    return fields.make(Wmma)


def _infer_rank(fields: Fields, *names: str) -> None:
    """Triton leaves the rank out where bases show it."""
    for bases in map(fields.get, (*names, "CGALayout")):
        if isinstance(bases, tuple) and bases and isinstance(bases[0], tuple):
            fields.setdefault("rank", len(bases[0]))


def nvmma(fields: Fields) -> Encoding:
    fields.setdefault("transposed", False)
    _infer_rank(fields)
    return fields.make(Nvmma)


def shared(fields: Fields) -> Encoding:
    """One attribute once covered both swizzles, with hasLeadingOffset marking the tensor cores' kind."""
    leading = fields.pop("hasLeadingOffset", False)
    require(isinstance(leading, bool), "hasLeadingOffset", leading, "be true or false")
    plain = fields.make(Swizzled)
    if not leading or not isinstance(plain, Swizzled):
        return plain

    valid = plain.rank == 2 and plain.per_phase * plain.max_phase == 8 and plain.max_phase > 1
    require(valid, "hasLeadingOffset", True, "go with rank 2 and perPhase, maxPhase of 1, 8 or 2, 4 or 4, 2")
    return Nvmma(16 * plain.max_phase, plain.order[0] == 0, 128 // plain.vec, cga_layout=plain.cga_layout)


def padded(fields: Fields) -> Encoding:
    if "block_bases" in fields:
        fields["block"] = fields.pop("block_bases")
    if "order" in fields:
        order, shape = fields.take_ints("order"), fields.take_ints("shape")
        require_order("order", order)
        require_rank("shape", shape, len(order))
        fields["offset"] = plain_bases(shape, order)
    return _with_shape(Padded, fields)


def shared_linear(fields: Fields) -> Encoding:
    if "block_bases" in fields:
        fields["block"] = fields.pop("block_bases")
    return fields.make(SharedLinear)


def _split_tensor_memory(fields: Fields) -> None:
    """Up to Triton 3.6, tensor memory gave its cluster as a split along M and one along N."""
    if are_ints(fields.get("cga_layout")) and fields["cga_layout"]:
        fields["cta_split_num"] = fields.pop("cga_layout")
    split = fields.pop("cta_split_num", (fields.pop("CTASplitM", 1), fields.pop("CTASplitN", 1)))
    if split != (1, 1):
        fields["CGALayout"] = _cluster(Fields(CTAsPerCGA=split, CTASplitNum=split, CTAOrder=(0, 1)))


def tensor_memory(fields: Fields) -> Encoding:
    _split_tensor_memory(fields)
    if "block" in fields:
        fields["blockM"], fields["blockN"] = fields.take_ints("block", 2)
    if "unpacked" in fields:
        unpacked = fields.pop("unpacked")
        require(
            not unpacked or bool(fields.bits), "unpacked", unpacked, "come in a memdesc type, for the element width"
        )
        fields["colStride"] = 32 // fields.bits if unpacked and fields.bits else 1
    return fields.make(TensorMemory)


def scales(fields: Fields) -> Encoding:
    _split_tensor_memory(fields)
    return fields.make(TensorMemoryScales)


def tiled(fields: Fields) -> Encoding:
    fields.pop("_check_canonical", None)
    if "warp_dim" in fields:
        fields["warp_dims"] = (fields.pop("warp_dim"),)
    return fields.make(Tiled)


def jax_layout(fields: Fields) -> Encoding:
    """JAX's `Layout` lists the dimensions the other way round from XLA."""
    fields.pop("sub_byte_element_size_in_bits", None)
    fields["minor_to_major"] = fields.take_ints("major_to_minor")[::-1]
    fields["tiles"] = fields.pop("tiling", ())
    return fields.make(Xla)


def modernise_cluster(fields: Fields) -> None:
    """Replace the three lists that once described a cluster with its bases."""
    gluon = {"ctas_per_cga": "CTAsPerCGA", "cta_split_num": "CTASplitNum", "cta_order": "CTAOrder"}
    if "ctas_per_cga" in fields:
        fields.update({new: fields.pop(old) for old, new in gluon.items() if old in fields})
    if "CTAsPerCGA" in fields:
        require("CGALayout" not in fields, "CGALayout", fields.get("CGALayout"), "not be given beside CTAsPerCGA")
        fields["CGALayout"] = _cluster(fields)
