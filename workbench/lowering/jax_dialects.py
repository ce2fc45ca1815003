"""The stages of JAX and Mosaic GPU, and how each is read."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from workbench.lowering.hlo import hlo_origins, read_hlo_values
from workbench.lowering.hlo_kernels import heading_origins, named_places, with_headings
from workbench.lowering.jaxpr import jaxpr_origins
from workbench.lowering.mosaic import read_mosaic_values
from workbench.lowering.origins import Origin, assembly_origins, llvm_origins, mlir_origins
from workbench.lowering.values import Value

if TYPE_CHECKING:
    from workbench.lowering.stage import Stage

TITLES = {
    "jaxpr": "jaxpr",
    "stablehlo": "StableHLO",
    "hlo": "HLO",
    "shards": "Shards",
    "buffers": "Buffers",
    "asm": "Assembly",
    "mosaic_before": "Before layouts",
    "mosaic": "Mosaic",
    "mosaic_lowered": "Per thread",
}
ORIGIN_READERS: dict[str, Callable[[list[str]], list[Origin]]] = {
    "jaxpr": jaxpr_origins,
    "stablehlo": mlir_origins,
    "hlo": hlo_origins,
    "mosaic_before": mlir_origins,
    "mosaic": mlir_origins,
    "mosaic_lowered": mlir_origins,
    "llir": with_headings(llvm_origins),
    "ptx": with_headings(assembly_origins),
    "asm": heading_origins,
    "buffers": lambda lines: list(map(named_places, lines)),
}
VALUE_READERS: dict[str, Callable[["Stage"], list[Value]]] = {
    "mosaic": read_mosaic_values,
    "hlo": read_hlo_values,
    "stablehlo": lambda _: [],  # nothing has a layout yet, but where it is the last stage it is the one to open on
}
