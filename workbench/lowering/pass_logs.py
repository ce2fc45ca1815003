"""What Triton writes under MLIR_ENABLE_DUMP=1: the whole module before each pass, for one kernel after another."""

import re
from itertools import pairwise, takewhile
from typing import NamedTuple

from workbench.lowering.dialects import name_in
from workbench.lowering.passes import Pass

HEADING = re.compile(r"// -----// (.*)\n")
# Triton 3.9 writes "CSEPass: cse{options}", 3.6 "CSE (cse)", and older ones only "CSE".
PASS = re.compile(r"IR Dump (Before|After) (\w+)(?:: ([\w-]+)(?:\{(.*)\})?| \(([\w-]+)\))?")
MODULE_LINE = re.compile(r"[#!}]|module|\"builtin|\{-#|  |(?:\w+\.)?func ")
FIRST_TTGIR_PASS = re.compile("to-?triton-?gpu$|gluon-inline", re.IGNORECASE)
FIRST_LLVM_PASS = re.compile("allocate-warp-groups|update-async-wait-count|scf-?to-?(cf|controlflow)", re.IGNORECASE)


class Logged(NamedTuple):
    """One compilation. A log stops short of LLVM IR, so its last stage is MLIR's LLVM dialect."""

    name: str
    texts: dict[str, str]
    passes: dict[str, list[Pass]]


class _Dump(NamedTuple):
    name: str
    options: str
    is_before: bool
    text: str


def is_pass_log(text: str) -> bool:
    return "// -----// IR Dump " in text


def read_log(log: str) -> list[Logged]:
    compilations: list[list[_Dump]] = []
    for dump in _dumps(log):
        latest = compilations[-1][-1].text if compilations else ""
        goes_back = not latest or ("llvm.func" in latest and "llvm.func" not in dump.text)
        if goes_back or (dump.name in ("inline", "Inliner") and 'num-warps"' in latest):
            compilations.append([])
        compilations[-1].append(dump)
    return list(map(_compilation, compilations))


def _dumps(log: str) -> list[_Dump]:
    """Leaves out what a pass prints on its way, such as the pipeliner's steps and the clean-ups that some run."""
    _, *parts = HEADING.split(log)
    dumps: list[_Dump] = []
    previous = ""
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        if found := PASS.match(heading):
            name = found[3] or found[5] or found[2]
            is_in_inliner = "func' operation" in heading and dumps and "inline" in dumps[-1].name.lower()
            is_inner = is_in_inliner or (previous, name) == ("tritongpu-optimize-dot-operands", "canonicalize")
            if not is_inner and (text := _module(body)):
                dumps.append(_Dump(name, (found[4] or "").strip(), found[1] == "Before", text))
            previous = name
    return dumps[:-1] if len(dumps) > 1 and not _is_whole(dumps[-1].text) else dumps


def _is_whole(module: str) -> bool:
    """A log that was cut off ends in a module that lacks its closing brace, or the locations after that."""
    defined = set(re.findall(r"(?m)^(#loc\d*) = .*\)$", module))
    return "\n}" in module and defined >= set(re.findall(r"#loc\d*", module))


def _module(body: str) -> str:
    """Without whatever else the program printed after it, which follows a blank line."""
    module = "\n\n".join(takewhile(MODULE_LINE.match, body.strip("\n").split("\n\n")))
    return module + "\n" if module else ""


def _compilation(dumps: list[_Dump]) -> Logged:
    stage = "ttgir" if 'num-warps"' in dumps[0].text else "ttir"
    texts = {stage: dumps[0].text}
    passes: dict[str, list[Pass]] = {}
    for earlier, later in pairwise(dumps):
        step = earlier if earlier.is_before else later
        if stage == "ttir" and FIRST_TTGIR_PASS.search(step.name):
            stage = "ttgir"
        if stage == "ttgir" and (FIRST_LLVM_PASS.search(step.name) or "llvm.func" in later.text):
            stage = "mlir"
        passes.setdefault(stage, []).append(Pass(step.name, stage, later.text, earlier.text, step.options))
        texts[stage] = later.text
    return Logged(name_in(dumps[0].text) or "kernel", texts, passes)
