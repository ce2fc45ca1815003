"""A compilation as plain data: its stages, their source lines, its values and what it uses. No compiler is needed."""

from workbench.lowering.findings import Finding
from workbench.lowering.model import Lowering
from workbench.lowering.passes import Pass
from workbench.lowering.resources import Resources
from workbench.lowering.source import Source
from workbench.lowering.stage import Stage
from workbench.lowering.values import Value

__all__ = ["Finding", "Lowering", "Pass", "Resources", "Source", "Stage", "Value"]
