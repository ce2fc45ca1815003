"""Who holds which element: one model of a layout, its parsers and its analyses, in NumPy alone."""

from workbench.layouts.encoding import Field, Level
from workbench.layouts.model import Layout, Parent, layout

__all__ = ["Field", "Layout", "Level", "Parent", "layout"]
