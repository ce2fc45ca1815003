"""XLA's generated code as one listing: a heading over each kernel, and a note for each call to a library.

XLA keeps no source lines below HLO, only each kernel's name. So the heading gives the lines of the instruction of
that name, and they hold for the whole kernel.
"""

import re
from collections.abc import Callable

from workbench.errors import Place
from workbench.lowering.hlo import Instruction, fusion_kind, fusions_among, outside_fusions
from workbench.lowering.origins import Origin

HEADING = re.compile(r"(?://|;) Kernel \S+")
NOTE = re.compile(r"(?://|;) No code for ")
PLACE = re.compile(r"([\w-]+\.py):(\d+)")
SYMBOL = re.compile(r'^(?:define .*?@"?|(?:\.visible )?\.entry |_?(?=[\w.-]+:$))([\w.$-]+)', re.MULTILINE)
CODE = re.compile(r"\s+(?:[%@a-z{]|/\*)")

COLLECTIVES = ("all-reduce", "all-gather", "reduce-scatter", "all-to-all", "collective-permute", "collective-broadcast")
RUNTIME = "XLA's CPU runtime"
LIBRARY_OF_OP = {
    "cuda": {"fft": "cuFFT", **dict.fromkeys(COLLECTIVES, "NCCL")},
    "cpu": {"fft": "DUCC", "dot": "Eigen", "convolution": "Eigen", **dict.fromkeys(["sort", *COLLECTIVES], RUNTIME)},
}
LIBRARY_OF_NAME = {
    "ynn": "YNNPACK",
    "xnn": "XNNPACK",
    "onednn": "oneDNN",
    "lapack": "LAPACK",
    "cublas": "cuBLAS",
    "cudnn": "cuDNN",
    "cusolver": "cuSOLVER",
    "cusparse": "cuSPARSE",
    "cub": "CUB",
}


def kernel_listing(modules: list[str], instructions: list[Instruction], platform: str, comment: str = "//") -> str:
    """The notes, then the modules in the order that their instructions run."""
    places = {each.name: each.origin for each in outside_fusions(instructions)}
    places |= {fusion.name: fusion.places for fusion in fusions_among(instructions)}
    names = {_plain(name): name for name in places}

    kernels: dict[str, str] = {}
    for module in modules:
        symbols = SYMBOL.findall(module)
        known = [names[_plain(symbol)] for symbol in symbols if _plain(symbol) in names]
        if symbols:
            kernels[",".join(dict.fromkeys(known or symbols[:1]))] = module.rstrip("\n")

    parts = []
    for each in outside_fusions(instructions):
        if each.name not in kernels and (library := library_of(each, platform)):
            parts.append(f"{comment} No code for {each.name}{_from(places[each.name])}: it calls {library}.")

    order = {name: index for index, name in enumerate(places)}
    for title in sorted(kernels, key=lambda title: order.get(title.partition(",")[0], len(order))):
        origin = tuple(place for name in title.split(",") for place in places.get(name, ()))
        parts.append(f"\n{comment} Kernel {title}{_from(origin)}\n{kernels[title]}")
    return "\n".join(parts).lstrip("\n") or f"{comment} No code for this function: it at most copies memory."


def library_of(instruction: Instruction, platform: str) -> str | None:
    """What an instruction calls if XLA generates no kernel for it."""
    if instruction.op not in ("custom-call", "fusion"):
        return LIBRARY_OF_OP[platform].get(instruction.op.removesuffix("-start"))

    is_fusion = instruction.op == "fusion"
    name = fusion_kind(instruction) if is_fusion else instruction.attribute("custom_call_target")
    libraries = [library for word, library in LIBRARY_OF_NAME.items() if word in name]
    if libraries:
        return f"{libraries[0]} ({name})"
    return None if is_fusion else f"{name}, which is compiled in advance"


def with_headings(read: Callable[[list[str]], list[Origin]]) -> Callable[[list[str]], list[Origin]]:
    """A reader that goes by the headings in one of these listings, and leaves any other text to `read`."""

    def read_either(lines: list[str]) -> list[Origin]:
        is_listing = HEADING.match(lines[0]) or NOTE.match(lines[0])
        return heading_origins(lines) if is_listing else read(lines)

    return read_either


def heading_origins(lines: list[str]) -> list[Origin]:
    origins: list[Origin] = []
    current: Origin = ()
    for line in lines:
        is_title = HEADING.match(line) or NOTE.match(line)
        if is_title:
            current = tuple(Place(file, int(number)) for file, number in PLACE.findall(line))
        origins.append(current if is_title or CODE.match(line) else ())
    return origins


def _from(origin: Origin) -> str:
    return f" (from {', '.join(f'{file}:{line}' for file, line in sorted(set(origin)))})" if origin else ""


def _plain(name: str) -> str:
    """%fusion.7 and its kernel fusion_7 come out the same."""
    return re.sub(r"\W", "_", name.removeprefix("%")).lstrip("_")
