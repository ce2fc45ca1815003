"""The stages of JAX and Mosaic GPU, and how each is read."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from workbench.lowering.origins import Origin, mlir_origins
from workbench.lowering.values import Value

if TYPE_CHECKING:
    from workbench.lowering.stage import Stage

TITLES = {"stablehlo": "StableHLO"}
ORIGIN_READERS: dict[str, Callable[[list[str]], list[Origin]]] = {"stablehlo": mlir_origins}
VALUE_READERS: dict[str, Callable[["Stage"], list[Value]]] = {}
