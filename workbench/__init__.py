"""See how GPU kernels work: layouts, lowering stages and timings, in JupyterLab.

Each public name is imported on first use, so `import workbench` loads neither Triton, JAX nor Jupyter.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from workbench.errors import CompileError, RunError, WorkbenchError

if TYPE_CHECKING:
    from workbench import algorithms as algorithms
    from workbench.bench import benchmark as benchmark
    from workbench.layouts import Layout as Layout
    from workbench.layouts import bank_conflicts as bank_conflicts
    from workbench.layouts import conversion as conversion
    from workbench.layouts import layout as layout
    from workbench.layouts import reduction as reduction
    from workbench.loading import load as load
    from workbench.lowering import Lowering as Lowering
    from workbench.lowering.differences import diff as diff
    from workbench.runtime.connection import connect as connect
    from workbench.runtime.descriptors import descriptor as descriptor
    from workbench.runtime.dispatch import lower as lower
    from workbench.runtime.fragmenting import fragments as fragments
    from workbench.runtime.running import run as run
    from workbench.runtime.tracing import trace as trace
    from workbench.views.explorer import explore as explore

__version__ = "0.2.0"

_HOMES = {
    "Layout": "layouts",
    "bank_conflicts": "layouts",
    "conversion": "layouts",
    "layout": "layouts",
    "reduction": "layouts",
    "Lowering": "lowering",
    "connect": "runtime.connection",
    "descriptor": "runtime.descriptors",
    "lower": "runtime.dispatch",
    "fragments": "runtime.fragmenting",
    "run": "runtime.running",
    "trace": "runtime.tracing",
    "benchmark": "bench",
    "load": "loading",
    "diff": "lowering.differences",
    "explore": "views.explorer",
    "playground": "views.layout_playground",
}

__all__ = ["CompileError", "RunError", "WorkbenchError"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "algorithms":
        return import_module("workbench.algorithms")
    if name not in _HOMES:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    return getattr(import_module(f"workbench.{_HOMES[name]}"), name)


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext workbench` calls this, which adds the `%%explore` cell magic."""
    import_module("workbench.views.magic").register(shell)


def __dir__() -> list[str]:
    return [*__all__, "algorithms"]
