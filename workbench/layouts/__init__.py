"""Who holds which element: one model of a layout, its parsers and its analyses, in NumPy alone.

Text goes through `pasted` (find the layout), `syntax` (parse it) and `spellings` (name its fields) to an
`Encoding`. With a shape that makes a `Layout`, and `conversions`, `banks` and `reductions` read only its table.
"""

from workbench.layouts.banks import Access, BankConflicts, bank_conflicts
from workbench.layouts.conversions import CROSSINGS, Conversion, conversion
from workbench.layouts.encoding import Field, Level
from workbench.layouts.model import Layout, Parent, layout
from workbench.layouts.reductions import Reduction, Step, reduction

__all__ = [
    "CROSSINGS",
    "Access",
    "BankConflicts",
    "Conversion",
    "Field",
    "Layout",
    "Level",
    "Parent",
    "Reduction",
    "Step",
    "bank_conflicts",
    "conversion",
    "layout",
    "reduction",
]
