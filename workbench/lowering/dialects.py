"""Finding the IR in a text, and telling which stage, kernel and target it is. A file's suffix may say anything."""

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


COLOUR = re.compile(r"\x1b\[[\d;]*[mK]")
OPENING = re.compile(r"module (?:attributes |@\w+ )?\{|#\w+ = (?:#|loc\()|// -----// IR Dump |HloModule |\.version \d")
ALIAS = re.compile(r"(#\w+) = ")


def unprefixed(text: str) -> str:
    """Without terminal colours, or what a log or a quotation puts before every line, such as a time or a rank."""
    text = COLOUR.sub("", text)
    opening = OPENING.search(text)
    prefix = text[text.rfind("\n", 0, opening.start()) + 1 : opening.start()] if opening else ""
    if not 0 < len(prefix) <= 200:
        return text
    pattern = re.sub(r"\d+", r"\\d+", re.escape(prefix.rstrip()))
    spaces = len(prefix) - len(prefix.rstrip())
    return re.sub(rf"(?m)^{pattern}[ \t]{{0,{spaces}}}", "", text)


def modules_in(text: str) -> list[str]:
    """A file may hold one module after another, each with its own meanings for the same aliases."""
    if text.count("\nmodule ") + text.startswith("module ") < 2:
        return [text]

    modules: list[list[str]] = [[]]
    defined: set[str] = set()
    is_closed = False
    for line in text.split("\n"):
        alias = ALIAS.match(line)
        is_next = line.startswith("module ") or (alias and (alias[1] in defined or not line.startswith("#loc")))
        if is_closed and is_next:
            modules.append([])
            defined, is_closed = set(), False
        modules[-1].append(line)
        defined |= {alias[1]} if alias else set()
        is_closed |= line.startswith("}")
    return ["\n".join(lines).rstrip() + "\n" for lines in modules]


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
