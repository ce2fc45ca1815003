"""Telling from a text which stage it is, and which kernel and target it is for. A file's suffix may say anything."""

import re

SIGNS = {
    "hlo": ("HloModule ", r"^HloModule "),
    "ptx": (".version ", r"^\s*\.version \d"),
    "amdgcn": (".amdgcn_target ", r"^\s*\.amdgcn_target "),
    "sass": ("/*0000*/", r"^\s*/\*0000\*/"),
    "llir": ("define ", r"^define .*\{$"),
    "mlir": ("llvm.func", r"^\s*llvm\.func .*nvvm\.kernel|^\s*llvm\.func .*\{$"),
    "mosaic": ("out_layouts", r"out_layouts = "),
    "mosaic_before": ("mosaic_gpu.", r"mosaic_gpu\.\w"),
    "stablehlo": ("hlo.", r"= \"?(?:stablehlo|mhlo)\.\w"),
    "ttgir": ("#t", r"#(?:ttg|ttng|triton_gpu)\.\w"),
    "ttir": ("tt.", r"\btt\.\w"),
    "jaxpr": ("{ lambda ", r"^\{ lambda "),
}
"""For each stage, a word that is quick to look for, and then a pattern that settles it. The first to match wins."""

ANY_MLIR = re.compile(r'^[ \t]*(?:module\b.*\{|"builtin\.module"|%\w+ = "?\w+\.\w)', re.MULTILINE)
NAME = re.compile(
    r'func public @"?([\w.$]+)|\.entry (\w+)|^HloModule ([\w.-]+)|\.amdhsa_kernel (\w+)|^define .*?@(\w+)', re.MULTILINE
)
TARGET = re.compile(r'"cuda:(\d+)"|compute-capability" = (\d+)|\.target sm_(\d+)|(?:"hip:|amdhsa--)(gfx\w+)')


def stage_of(text: str) -> str | None:
    for stage, (word, pattern) in SIGNS.items():
        if word in text and re.search(pattern, text, re.MULTILINE):
            is_without_tensors = stage == "ttir" and 'num-warps" = ' in text
            return "ttgir" if is_without_tensors else stage
    return "mlir" if ANY_MLIR.search(text) else None


def name_in(text: str) -> str | None:
    found = NAME.search(text)
    return found[found.lastindex or 0] if found else None


def target_in(text: str) -> str | None:
    found = TARGET.search(text)
    return (found[4] or f"sm_{found[found.lastindex or 0]}") if found else None
