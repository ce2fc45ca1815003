"""What SASS's integer instructions compute: enough to follow a loop's counter from the kernel's arguments.

Anything else, such as a float, a loaded value or a thread's number, is unknown, and so is all that is made from it.
"""

import operator
import re
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

Known = dict[str, int]
"""The registers, predicates and constants whose values are known, by their names in SASS."""

WORD = 2**32 - 1
PREDICATE = re.compile(r"U?P[\dT]")
REGISTER = re.compile(r"U?R(\d+|Z)")
FIXED = {"RZ": 0, "URZ": 0, "SRZ": 0, "PT": 1, "UPT": 1}
RELATIONS = {name: getattr(operator, name.lower()) for name in ("LT", "LE", "GT", "GE", "EQ", "NE")}
CONNECTIVES = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}


@dataclass(frozen=True)
class Instruction:
    """`@!P0 IADD3.X R1, R2, R3, RZ, P1, !PT` has the guard "!P0", the name "IADD3" and the modifier "X"."""

    guard: str
    name: str
    modifiers: tuple[str, ...]
    operands: tuple[str, ...]

    def has(self, *modifiers: str) -> bool:
        return any(modifier in self.modifiers for modifier in modifiers)

    @cached_property
    def results(self) -> int:
        """How many operands are written. They come first: at most one register, among predicates."""
        if "SETP" in self.name or "PLOP" in self.name:
            return 2
        if self.name in ("BRA", "CALL", "EXIT", "NANOSLEEP", "RET", "WARPSYNC"):
            return 0

        kinds = "".join("p" if PREDICATE.fullmatch(o) else "r" if REGISTER.fullmatch(o) else "-" for o in self.operands)
        written = re.match("r?p" if "VOTE" in self.name else "p" if self.name == "FCHK" else "p*r?p*", kinds)
        return written.end() if written else 0

    @cached_property
    def written(self) -> list[str]:
        """Every register and predicate that it writes, the registers first."""
        if self.name == "R2P":
            return [f"P{number}" for number in range(7)]
        results = self.operands[: self.results]
        registers = [_following(name, word) for name in results if "R" in name for word in range(self.words)]
        return registers + [name for name in results if "R" not in name]

    @property
    def words(self) -> int:
        if self.name.endswith("GMMA"):
            return int(self.modifiers[0].split("x")[1]) // 2
        if self.has("128", "4") or self.name.endswith("MMA"):
            return 4
        is_double = self.name in ("DADD", "DFMA", "DMUL") or self.modifiers[:1] == ("F64",)
        return 2 if self.has("64", "WIDE", "2") or is_double or (self.name == "CS2R" and not self.has("32")) else 1


def truth(predicate: str, known: Known) -> bool | None:
    try:
        return bool(_read(predicate, known))
    except KeyError:
        return None


def execute(instruction: Instruction, known: Known) -> None:
    """Bring `known` up to date with what the instruction writes."""
    runs = truth(instruction.guard, known)
    if runs is False:
        return

    try:
        meaning = MEANINGS[instruction.name.removeprefix("U")]
        values = meaning(instruction, instruction.operands[instruction.results :], known)
    except KeyError:
        values = []

    computed = {name: value & WORD for name, value in zip(instruction.written, values, strict=False)}
    for name in instruction.written:
        if name in computed and (runs or known.get(name) == computed[name]):
            known[name] = computed[name]
        else:
            known.pop(name, None)


def _read(operand: str, known: Known) -> int:
    """An unknown operand raises KeyError. A negated one can have a 33rd bit, which is how subtraction carries."""
    if operand in FIXED:
        return FIXED[operand]
    match operand[0]:
        case "!":
            return 1 - _read(operand[1:], known)
        case "~":
            return WORD - _read(operand[1:], known)
        case "-":
            return WORD - _read(operand[1:], known) + 1
    return int(operand, 16) if operand.startswith("0x") else known[operand]


def _following(operand: str, words: int) -> str:
    """The register or constant so many words after this one."""
    if register := re.fullmatch(r"(U?R)(\d+)", operand):
        return f"{register[1]}{int(register[2]) + words}"
    if constant := re.fullmatch(r"c\[0x0\]\[(0x\w+)\]", operand):
        return f"c[0x0][{int(constant[1], 16) + 4 * words:#x}]"
    return operand if operand in FIXED else "unknown"


def _signed(value: int, bits: int = 32) -> int:
    return value - (value >> (bits - 1) << bits)


def _numbers(instruction: Instruction, operands: tuple[str, ...], known: Known) -> list[int]:
    words = [_read(operand, known) & WORD for operand in operands]
    return words if instruction.has("U32") else list(map(_signed, words))


def _with_carries(total: int) -> list[int]:
    return [total, total >> 32 >= 1, total >> 32 >= 2]


def _move(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    if instruction.has("U8", "S8", "U16", "S16"):
        return []
    further = [_following(sources[0], word) for word in range(1, instruction.words)]
    return [_read(source, known) for source in [sources[0], *further]]


def _halves(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    """The assembler also sets a register with the half-precision unit, as 0 × 0 plus a pair of constants."""
    if sources[:2] != ("-RZ", "RZ") or len(sources) != 4 or "NAN" in "".join(sources) or instruction.has("BF16_V2"):
        return []
    return [int.from_bytes(struct.pack(">ee", float(sources[2]), float(sources[3])))]


def _add(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    return [] if instruction.has("64", "16x2") else _with_carries(sum(_read(source, known) for source in sources))


def _multiply_add(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    left, right = _numbers(instruction, sources[:2], known)
    total = left * right + sum(_read(source, known) for source in sources[2:])
    if not instruction.has("WIDE", "HI"):
        return [total]
    total += _read(_following(sources[2], 1), known) << 32
    return [total, total >> 32] if instruction.has("WIDE") else [total >> 32]


def _shift_add(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    low, addend, *rest = (_read(source, known) for source in sources)
    carry = rest.pop() if instruction.has("X") else 0
    if not instruction.has("HI"):
        return _with_carries((low << rest[-1] & WORD) + addend + carry)
    wide = _signed(low & WORD) if instruction.has("SX32") else rest[0] << 32 | low & WORD
    return _with_carries((wide << rest[-1] >> 32 & WORD) + addend + carry)


def _funnel_shift(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    low, distance, high = (_read(source, known) & WORD for source in sources)
    bits = 64 if instruction.has("U64", "S64") else 32
    distance = distance % bits if instruction.has("W") else min(distance, bits)
    wide = _signed(high << 32 | low, 64) if instruction.has("S32", "S64") else high << 32 | low
    shifted = wide << distance if instruction.has("L") else wide >> distance
    return [shifted >> 32 if instruction.has("HI") else shifted]


def _low_bits(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    value, bits = (_read(source, known) for source in sources)
    bits = bits % 32 if instruction.has("W") else min(bits, 32)
    field = value % 2**bits
    return [field if instruction.has("U32") or not bits else _signed(field, bits)]


def _compare(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    if instruction.has("S64", "U64"):
        return []
    left, right = _numbers(instruction, sources[:2], known)
    low_words_decide = instruction.has("EX") and left == right
    holds = _read(sources[3], known) if low_words_decide else RELATIONS[instruction.modifiers[0]](left, right)
    connective = next(CONNECTIVES[name] for name in instruction.modifiers if name in CONNECTIVES)
    return [connective(int(outcome), _read(sources[2], known)) for outcome in (holds, not holds)]


def _logic(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    """Any function of three bits, given as its truth table."""
    a, b, c, table = (_read(source, known) for source in sources[:4])
    rows = [row for row in range(8) if table >> row & 1]
    result = sum((a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c) & WORD for row in rows)
    return [result & 1] if "PLOP" in instruction.name else [result, result != 0]


def _extreme(instruction: Instruction, sources: tuple[str, ...], known: Known) -> list[int]:
    if instruction.has("S64", "U64", "S16x2", "U16x2"):
        return []
    *addends, other = _numbers(instruction, sources[:-1], known)
    total = sum(addends) & WORD if instruction.has("U32") else _signed(sum(addends) & WORD)
    extreme = min(total, other) if _read(sources[-1], known) else max(total, other)
    return [max(extreme, 0) if instruction.has("RELU") else extreme]


MEANINGS: dict[str, Callable[[Instruction, tuple[str, ...], Known], list[int]]] = {
    **dict.fromkeys(["MOV", "LDC", "LDCU", "R2UR", "S2R", "S2UR", "CS2R"], _move),
    **dict.fromkeys(["IADD3", "IADD", "VIADD"], _add),
    **dict.fromkeys(["IMNMX", "VIMNMX", "VIADDMNMX"], _extreme),
    **dict.fromkeys(["LOP3", "PLOP3"], _logic),
    "HFMA2": _halves,
    "IMAD": _multiply_add,
    "LEA": _shift_add,
    "SHF": _funnel_shift,
    "SGXT": _low_bits,
    "ISETP": _compare,
    "IABS": lambda _, sources, known: [abs(_signed(_read(sources[0], known)))],
    "SEL": lambda _, sources, known: [_read(sources[0] if _read(sources[2], known) else sources[1], known)],
    "SYNCS": lambda instruction, *_: [1] * instruction.has("TRYWAIT"),  # a wait is taken to succeed at once
}
"""The same instruction on the uniform datapath has a U in front."""
