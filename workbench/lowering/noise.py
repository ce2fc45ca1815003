"""The debug information in a stage's text, which a reader seldom wants to see and a comparison should ignore."""

import re

_BRACKETED = r'(?:[^()"\n]|"[^"\n]*"|\((?:[^()"\n]|"[^"\n]*"|\([^()\n]*\))*\))*'
INLINE_LOCATION = "|".join(
    [
        rf" loc\({_BRACKETED}\)",
        r",? !dbg !\d+",
        r', metadata=\{(?:[^}"\n]|"[^"\n]*")*\}',
        r"  # \S+:\d+\S* \(.*",
        r" \{workbench\.register = \{[^}\n]*\}\}|, workbench\.register = \{[^}\n]*\}",
    ]
)
"""In MLIR, LLVM IR, HLO, a jaxpr and Mosaic. JavaScript reads this pattern too."""

LOCATION_LINE = re.compile(
    r"#(?:loc|di_\w+?)\d* =|!\d+ =|!llvm|!nvvm|(?:\$L__|\.L)(?:tmp|func)"
    r"|\s*(?:\.(?:loc|file|cfi_\w+)\b|//##|// (?:begin|end) inline asm|$)"
    r"|File(?:Names|Locations)$|FunctionNames$|StackFrames$|\d+ [\"{]"
)
SECTION = re.compile(r"\s*\.(?:section\s+(\.debug)?|amdgpu_metadata)")


def location_lines(lines: list[str]) -> list[bool]:
    """For each line, whether it has nothing else to show. A blank line counts as one."""
    found = [match is not None for match in map(LOCATION_LINE.match, lines)]
    if any(".debug_" in line for line in lines):
        is_inside = False
        for index, section in enumerate(map(SECTION.match, lines)):
            is_inside = bool(section[1]) if section else is_inside
            found[index] |= is_inside
    return found


def without_locations(text: str) -> str:
    """Takes them from the ends of lines. Every line keeps its number."""
    return re.sub(INLINE_LOCATION, "", text)
