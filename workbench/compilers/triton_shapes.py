"""Makes the interpreter work out each shape once. It patches Triton, so it runs only in a worker.

Every operation makes several types and tensors, and each wraps, checks and prints its shape anew. On small blocks
that is more of a program's time than its arithmetic. A kernel cannot change a shape, so they can share one.
"""

from typing import Any

import triton.language as tl


def share_shapes() -> None:
    build_type, build_tensor = tl.block_type.__init__, tl.tensor.__init__
    types: dict[tuple[Any, ...], dict[str, Any]] = {}
    tensors: dict[tuple[Any, ...], dict[str, Any]] = {}

    def init_type(self: Any, element_ty: Any, shape: Any) -> None:
        key = (element_ty.name, *[getattr(length, "value", length) for length in shape])
        if key not in types:
            build_type(self, element_ty, shape)
            types[key] = dict(vars(self))
        vars(self).update(types[key], element_ty=element_ty)

    def init_tensor(self: Any, handle: Any, type: Any) -> None:
        key = tuple(type.shape.values) if type.is_block() else ()
        if key not in tensors:
            build_tensor(self, None, type)
            tensors[key] = dict(vars(self))
        vars(self).update(tensors[key], handle=handle, type=type, dtype=type.scalar)

    tl.block_type.__init__, tl.tensor.__init__ = init_type, init_tensor
