"""Tensor descriptors, which Triton and Gluon make on the host from an array."""

import copy
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import ml_dtypes  # noqa: F401 - teaches NumPy the names of the narrow floats
import numpy as np
from triton.experimental.gluon.nvidia import hopper
from triton.tools import tensor_descriptor

from workbench.errors import WorkbenchError


def is_descriptor(value: object) -> bool:
    return type(value).__name__.startswith("TensorDescriptor") and hasattr(value, "base")


def rebased(descriptor: Any, base: Any) -> Any:
    """A copy that describes another array. Its constructor would take only a torch tensor."""
    other = copy.copy(descriptor)
    other.base, other.shape = base, list(descriptor.shape)
    return other


def new_descriptor(
    address: int, dtype: str, shape: Sequence[int], strides: Sequence[int], block_shape: Sequence[int], layout: Any
) -> Any:
    """Triton's, or with a `layout` Gluon's, checked by its own constructor. Strides are in elements."""
    base = SimpleNamespace(data_ptr=lambda: address, dtype=np.dtype(dtype))
    fields = (base, list(shape), list(strides), list(block_shape))
    try:
        return (
            tensor_descriptor.TensorDescriptor(*fields) if layout is None else hopper.TensorDescriptor(*fields, layout)
        )
    except (AssertionError, TypeError, ValueError) as error:
        reason = "the block needs one length for each axis" if len(block_shape) != len(shape) else error
        raise WorkbenchError(
            f"Cannot describe a {dtype}{list(shape)} array in blocks of {fields[3]}: {reason}."
        ) from None
