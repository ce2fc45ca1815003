"""Whose GPU a kernel is being compiled for, for the few steps that NVIDIA's and AMD's do differently."""

from types import ModuleType

import triton


@triton.constexpr_function
def is_amd(libdevice: ModuleType) -> bool:
    """Pass `triton.language.extra.libdevice`, which the compiler replaces with the target's own.

    Triton's `target_info.is_hip` would do, but in the interpreter it imports torch and goes looking for a GPU.
    """
    return ".hip." in libdevice.__name__
