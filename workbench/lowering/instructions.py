"""The instructions of an assembly stage, by source line and by kind. A loop's body counts once."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from workbench.errors import Place
from workbench.lowering.stage import Stage

OPCODE = {
    "sass": re.compile(r"\s*/\*[0-9a-f]{4,}\*/\s+(?:@!?\w+ )?(?!NOP)([A-Z][\w.]*)"),
    "ptx": re.compile(r"\s*(?:\{ *)?(?:@!?%?\w+ )?([a-z][\w.:]*)(?:\s.*)?;"),
    "amdgcn": re.compile(r"\s+((?:[sv]|ds|buffer|global|flat|scratch)_\w+)"),
}
"""The stages that have instructions, the nearest to the hardware first."""

KINDS = {
    "tensor core": r"[HIDQO]G?MMA|UTC\w*MMA|WARPGROUP|LDTM|STTM|(wg|w)?mma\.|tcgen05|v_(mfma|smfmac|wmma)",
    "global memory": r"LDG(?!DEP)|STG|(LD|ST)\b|ATOM[G.]|RED[G.]|UTMA|UBLK|(ld|st|atom|red)\S*global"
    r"|cp\.async\.[cb][agu]|(buffer|global|flat)_",
    "local memory": r"LDL|STL|(ld|st)\.local|scratch_",
    "shuffle": r"SHFL|C?REDUX|VOTE|MATCH|MOVM|shfl|redux|vote|movmatrix|ds_(b?permute|swizzle)"
    r"|v_(read(first)?|write|perm)lane|v_\w+_dpp",
    "shared memory": r"LDS|STS|STAS|ATOMS|(ld|st|atom|red)\S*shared|(ld|st)matrix|ds_",
    "waiting": r"BAR|(LDG)?DEPBAR|MEMBAR|FENCE|SYNCS|WARPSYNC|UCGABAR|bar(rier)?\.|mbarrier|membar|fence|cp\.async"
    r"|s_(barrier|wait|nop)",
    "special function": r"MUFU|(ex2|lg2|sin|cos|rcp|rsqrt|sqrt|tanh)\.|v_(exp|log|sin|cos|rcp|rsq|sqrt)_",
    "conversion": r"F2[FI]|I2[FI]|FRND|cvt\.|v_cvt_",
    "branch": r"BRA|BRX|EXIT|CALL|RET|BSSY|BSYNC|BREAK|YIELD|bra|ret|call|exit|s_(c?branch|endpgm|setpc)",
    "move": r"U?MOV|IMAD\.MOV|U?LDCU?\b|C?S2U?R|R2UR|U?PRMT|mov\.|ld\.(param|const)|prmt|cvta"
    r"|[sv]_(mov|load|accvgpr|perm)",
    "float": r"F(?!LO)|H(ADD|MUL|FMA|MNMX|SET)|D(ADD|MUL|FMA|SETP)|\S+\.b?f\d+(x2)?$|v_\w+_b?f\d+",
    "integer": r"",
}
"""The first pattern that starts an opcode gives its kind. Selects and logic count as integer work."""


def opcodes_by_place(stage: Stage) -> dict[Place | None, Counter[str]]:
    """Each place's opcodes, with those of the helpers that it calls. `None` has all of the stage's, each once."""
    counts: dict[Place | None, Counter[str]] = defaultdict(Counter)
    for line, origin in zip(stage.lines, stage.origins, strict=True):
        if instruction := OPCODE[stage.name].match(line):
            for place in {None, *origin}:
                counts[place][instruction[1]] += 1
    return counts


def by_kind(opcodes: Counter[str]) -> Counter[str]:
    kinds: Counter[str] = Counter()
    for opcode, count in opcodes.items():
        kinds[kind_of(opcode)] += count
    return kinds


@lru_cache(maxsize=4096)
def kind_of(opcode: str) -> str:
    return next(kind for kind, pattern in KINDS.items() if re.match(pattern, opcode))
