"""Tuned kernels. Each takes a NumPy, JAX, torch or CuPy array and returns the same kind.

Each is also a host function that `wb.lower` and `wb.explore` accept, so `wb.explore(kernels.softmax, x)` shows the
very kernel and settings that `kernels.softmax(x)` would run.
"""

from workbench.runtime.launches import require_triton

require_triton()

from workbench.kernels.plain_copy import copy  # noqa: E402
from workbench.kernels.row_softmax import softmax  # noqa: E402

__all__ = ["copy", "softmax"]
