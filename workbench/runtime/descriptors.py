"""`wb.descriptor`: Triton's own way to make a tensor descriptor takes only torch tensors."""

from collections.abc import Sequence
from typing import Any

from workbench.errors import WorkbenchError
from workbench.runtime.arrays import Array, as_argument
from workbench.runtime.launches import require_triton


def descriptor(array: Any, block_shape: Sequence[int], layout: Any = None) -> Any:
    """A tensor descriptor of any kind of array, to pass to a kernel. Gluon's also needs its shared memory `layout`."""
    require_triton()
    from workbench.compilers.triton_descriptors import new_descriptor, rebased

    base = as_argument("array", array)
    if not isinstance(base, Array):
        raise WorkbenchError(f"A descriptor describes an array, and this is a {type(array).__name__}.")
    strides = [stride // base.itemsize for stride in base.strides]
    return rebased(new_descriptor(base.address, base.dtype, base.shape, strides, block_shape, layout), array)
