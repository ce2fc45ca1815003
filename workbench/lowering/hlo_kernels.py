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

COLLECTIVES = {
    "all-reduce": "The devices of a group combine their arrays, and each gets the whole result.",
    "all-gather": "Each device of a group gets the parts of them all, joined.",
    "reduce-scatter": "The devices of a group combine their arrays, and each gets one part of the result.",
    "all-to-all": "Each device of a group cuts its array up, and sends one piece to each.",
    "collective-permute": "Each sender passes its array to its receiver.",
    "collective-broadcast": "The first device of a group sends its array to the others.",
}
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
    places = places_by_name(instructions)
    # A sort's kernel is named after the sort itself, even if that is inside a fusion.
    callers = {each.attribute("calls"): each.name for each in instructions if each.op == "fusion"}
    names = {_plain(each.name): callers.get(each.computation, each.name) for each in instructions}

    kernels: dict[str, str] = {}
    for module in modules:
        symbols = SYMBOL.findall(module)
        known = [name for symbol in symbols if (name := _instruction_of(symbol, names))]
        if symbols:
            kernels[",".join(dict.fromkeys(known or symbols[:1]))] = module.rstrip("\n")

    parts = []
    generated = {name for title in kernels for name in title.split(",")}
    for each in outside_fusions(instructions):
        if each.name not in generated and (library := library_of(each, platform)):
            parts.append(f"{comment} No code for {each.name}{from_lines(places[each.name])}: it calls {library}.")

    order = {name: index for index, name in enumerate(places)}
    for title in sorted(kernels, key=lambda title: order.get(title.partition(",")[0], len(order))):
        origin = tuple(place for name in title.split(",") for place in places.get(name, ()))
        parts.append(f"\n{comment} Kernel {title}{from_lines(origin)}\n{kernels[title]}")
    return "\n".join(parts).lstrip("\n") or f"{comment} No code for this function: it at most copies memory."


def places_by_name(instructions: list[Instruction]) -> dict[str, Origin]:
    """The source lines of each instruction that is not inside a fusion."""
    places = {each.name: each.origin for each in outside_fusions(instructions)}
    return places | {fusion.name: fusion.places for fusion in fusions_among(instructions)}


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
            current = named_places(line)
        origins.append(current if is_title or CODE.match(line) else ())
    return origins


def named_places(line: str) -> Origin:
    """Reads what `from_lines` wrote."""
    return tuple(Place(file, int(number)) for file, number in PLACE.findall(line))


def from_lines(origin: Origin) -> str:
    return f" (from {', '.join(f'{file}:{line}' for file, line in sorted(set(origin)))})" if origin else ""


def _instruction_of(symbol: str, names: dict[str, str]) -> str | None:
    """Some of XLA's emitters add an ending to the instruction's name: dot_kernel, sort_4_1."""
    return names.get(_plain(symbol)) or names.get(re.sub(r"_(?:kernel|fusion|\d+)$", "", _plain(symbol)))


def _plain(name: str) -> str:
    """%fusion.7 and its kernel fusion_7 come out the same."""
    return re.sub(r"\W", "_", name.removeprefix("%")).lstrip("_")
