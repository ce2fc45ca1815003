"""The part of Mosaic GPU's compiler that is in the CUDA plugin: from a kernel's MLIR, pass by pass, to PTX."""

import os
import re
import tempfile
import uuid
from pathlib import Path
from typing import Any
from unittest.mock import patch

import jax
from jaxlib.mlir import ir

from workbench.compilers.jax_devices import described_gpus
from workbench.compilers.jax_errors import errors_explained, without_paths
from workbench.compilers.jax_targets import JaxTarget
from workbench.compilers.mosaic_capture import DUMP_NAME, parse_module
from workbench.lowering import Source
from workbench.lowering.passes import Step

PASS_HEADER = re.compile(r"^// -----// IR Dump Before \w+:? \(?([\w-]+)(?:\{(.*)\})?.*\n", re.MULTILINE)
NONCE = re.compile(r', workbench\.nonce = "\w+"')
CODE_BLOB = re.compile(r'\b(assembly|bin) = "(?:[^"\\]|\\.)*"|(?<=, )"\\7FELF(?:[^"\\]|\\.)*"')


def compiled_kernel(module: str, target: JaxTarget, sources: tuple[Source, ...]) -> tuple[str, str, list[Step]]:
    """The PTX, the module before the first pass, and the passes."""
    with tempfile.TemporaryDirectory() as folder:
        with errors_explained(sources), patch.dict(os.environ, MOSAIC_GPU_DUMP_TO=folder):
            _compile_alone(parse_module(module), target)
        ptx = next(Path(folder).glob("*.ptx")).read_text()
        log = next(Path(folder).glob("*.mlir-passes.log")).read_text()
    return without_paths(ptx), *_passes(without_paths(log))


def _compile_alone(module: Any, target: JaxTarget) -> None:
    """As a function of its own, so that no other kernel is dumped. Compiling never looks at the buffers."""
    from jax.experimental.mosaic.gpu.core import mosaic_gpu_p

    # Mosaic neither compiles nor dumps a module that it has seen before.
    module.operation.attributes["workbench.nonce"] = ir.StringAttr.get(uuid.uuid4().hex, module.context)

    def launch() -> Any:
        return mosaic_gpu_p.bind(module=module, out_types=(jax.ShapeDtypeStruct((1,), "float32"),), inout_types=())

    traced = jax.jit(launch).trace()
    with jax.default_device(described_gpus(target.capability)[0]):
        traced.lower(lowering_platforms=("cuda",)).compile()


def _passes(log: str) -> tuple[str, list[Step]]:
    """The log has the module before each pass, so a pass's result is in the next entry, and the last has none."""
    log = CODE_BLOB.sub(lambda blob: f'{blob[1]} = "..."' if blob[1] else '"..."', log)
    _, *parts = PASS_HEADER.split(DUMP_NAME.sub("", NONCE.sub("", log)))
    names, options, texts = parts[0::3], parts[1::3], [text.strip() + "\n" for text in parts[2::3]]

    steps: list[Step] = []
    for name, option, before, after in zip(names, options, texts, texts[1:], strict=False):
        steps.append((name, " ".join((option or "").split()), None if after == before else after))
    return texts[0], steps
