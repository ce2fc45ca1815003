"""The stages that have a picture of their own, which the explorer shows under their text."""

from collections.abc import Callable

from workbench.lowering import Lowering
from workbench.views.base import View
from workbench.views.buffers_view import BuffersView
from workbench.views.shards_view import ShardsView

FIGURES: dict[str, Callable[[Lowering], View]] = {
    "buffers": lambda lowering: BuffersView(lowering.buffers),
    "shards": lambda lowering: ShardsView(lowering.shards, most_arrays=5, most_collectives=4),
}
