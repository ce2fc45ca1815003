"""Findings about a Triton kernel's operations: TTGIR says what each does, and the assembly what it became."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from workbench.errors import Place, WorkbenchError
from workbench.layouts import bank_conflicts, conversion, reduction
from workbench.lowering.addresses import Pattern, Patterns
from workbench.lowering.findings import Finding
from workbench.lowering.operations import Operation
from workbench.lowering.stage import Stage
from workbench.lowering.values import Value

WIDEST_BITS = 128
PTX_ACCESS = re.compile(r"\b(ld|st)\.[\w.:]*?global[\w.:]*?(?:\.v(\d))?\.[bfsu](\d{1,3})\s")
PTX_COPY = re.compile(r"\bcp\.async\.c[ag]\.shared\.global.*\], (?:0x)?(4|8|10|16)\b")
AMD_ACCESS = re.compile(r"\b(?:global|buffer)_(load|store)_(?:lds_)?[us]?(byte|short|dword)(?:x(\d))?")
AMD_BITS = {"byte": 8, "short": 16, "dword": 32}
SHARED_INSTRUCTIONS = {"load": ("ld.shared", "ldmatrix"), "store": ("st.shared", "stmatrix")}
ANY_SHARED_STORE = re.compile(r"\b(?:st\.shared|stmatrix|ds_write)")
SHUFFLE = re.compile(r"\b(?:shfl\.sync|ds_bpermute|ds_swizzle|v_permlane|v_\w+_dpp)")
AXIS = re.compile(r"\baxis = (\d)")
NUMBERS = ["no", "one", "two", "three", "four", "five", "six", "seven", "eight"]

VERBS = {"load": "load", "buffer_load": "load", "store": "store", "buffer_store": "store"}
VERBS |= {"async_copy_global_to_local": "load", "buffer_load_to_local": "load"}


def read_findings(ttgir: Stage, operations: list[Operation], assembly: Stage | None) -> list[Finding]:
    """Counts are of instructions in the code, so a loop counts once. With no assembly there are fewer findings."""
    reader = _Reader(ttgir, operations, assembly)
    found = [finding for operation in operations for finding in reader.findings_of(operation)]
    narrow = {finding.place for finding in found if finding.kind == "narrow-access"}
    found += [finding for finding in reader.accesses(operations) if finding.place not in narrow]
    return list({(finding.place, finding.message): finding for finding in reversed(found)}.values())[::-1]


class _Reader:
    def __init__(self, ttgir: Stage, operations: list[Operation], assembly: Stage | None) -> None:
        self._ttgir = ttgir
        self._patterns = Patterns(operations if assembly else [])
        self._code: dict[Place, list[str]] = defaultdict(list)
        for line, origin in zip(assembly.lines, assembly.origins, strict=True) if assembly else ():
            if origin:
                self._code[origin[0]].append(line)
        self._widths = {place: access_widths(lines) for place, lines in self._code.items()}

    def accesses(self, operations: list[Operation]) -> Iterator[Finding]:
        in_loop = self._shares_in_loop(operations)
        for place, widths in self._widths.items():
            if widths:
                yield Finding("access", place, _accesses_text(widths, in_loop.get(place, Fraction(0))))

    def _shares_in_loop(self, operations: list[Operation]) -> dict[Place, Fraction]:
        """Pipelining copies a load to before its loop, and each copy has the original's location."""
        copies: dict[Place, dict[str, list[Operation]]] = defaultdict(lambda: defaultdict(list))
        for operation in operations:
            origin = self._ttgir.origins[operation.ir_line - 1]
            if origin and VERBS.get(operation.name.rpartition(".")[2]) == "load":
                copies[origin[0]][operation.text.rpartition(" loc(")[2]].append(operation)

        shares: dict[Place, Fraction] = {}
        for place, loads in copies.items():
            depths = [[len(each.text) - len(each.text.lstrip()) for each in same] for same in loads.values()]
            alike = {Fraction(sum(depth > each[0] for depth in each), len(each)) for each in depths}
            shares |= {place: alike.pop()} if len(alike) == 1 else {}
        return shares

    def findings_of(self, operation: Operation) -> Iterator[Finding]:
        origin = self._ttgir.origins[operation.ir_line - 1]
        place = origin[0] if origin else Place("TTGIR", operation.ir_line)
        dialect, _, name = operation.name.rpartition(".")

        kind, message = "", ""
        with suppress(WorkbenchError):  # from layouts that do not pair up, as for a view of a larger buffer
            if name in VERBS and dialect != "llvm":
                kind, message = "narrow-access", self._narrow_access(operation, VERBS[name], place)
            elif name == "convert_layout":
                kind, message = "conversion", self._conversion(operation, place)
            elif operation.name == "tt.reduce":
                kind, message = "reduction", _reduction(operation)
            elif name in ("local_load", "local_store", "local_alloc"):
                kind, message = "bank-conflict", self._bank_conflict(operation, place)
        if message:
            yield Finding(kind, place, message, operation.ir_line)

    def _narrow_access(self, operation: Operation, verb: str, place: Place) -> str:
        emitted = [bits for kind, bits in self._widths.get(place, ()) if kind == verb]
        pointers = next((value for value in operation.operands if "ptr" in value.dtype), None)
        if not emitted or pointers is None:
            return ""

        # AMD's buffer instructions take one pointer and a tensor of offsets.
        after = operation.operands[operation.operands.index(pointers) :]
        address = after[:2] if "buffer_" in operation.name else after[:1]
        layout, bits = address[-1].layout, _bits(pointers)
        pattern = self._patterns.sum(*address)
        if layout is None or not pattern.runs or not bits:
            return ""

        share = math.prod(layout.shape) // math.prod(layout.sizes[:-1])
        possible = min(WIDEST_BITS, bits * share, bits * max(layout.shape[axis] for axis in pattern.runs))
        width, vector = min(emitted), possible // bits
        if width >= possible:
            return ""

        # Where a line has accesses of several widths, this one is surely narrow only if its layout is.
        is_this_one = len(set(emitted)) == 1 or layout.vector < vector
        mask = next((self._patterns[value] for value in operation.operands if value.dtype == "i1"), None)
        is_plain = "blocked" in address[-1].encoding
        cause = _narrowness(pattern, mask, vector, is_this_one, is_plain)
        return f"the {verb} moves {width} bits at a time where it could move {possible}. {cause}" if cause else ""

    def _conversion(self, operation: Operation, place: Place) -> str:
        if not operation.operands or not operation.results:
            return ""
        source, target = operation.operands[0], operation.results[0]
        if not (source.layout and target.layout and source.layout.in_registers and target.layout.in_registers):
            return ""
        crosses = conversion(source.layout, target.layout).crosses
        if crosses in ("nothing", "register"):
            return ""

        code = "\n".join(self._code.get(place, ()))
        route = "through shared memory" if crosses != "lane" else ""
        if crosses == "lane" and bool(SHUFFLE.search(code)) != bool(ANY_SHARED_STORE.search(code)):
            route = "by shuffles" if SHUFFLE.search(code) else "through shared memory"
        article = "an" if source.type_text.startswith("8") else "a"
        moves = f"{article} {source.type_text} tensor changes layout, moving between {crosses}s {route}".rstrip()
        return f"{moves}. {_conversion_cause(source, target)}".rstrip()

    def _bank_conflict(self, operation: Operation, place: Place) -> str:
        """Only for plain loads and stores: ldmatrix and stmatrix pair lanes with addresses in their own way."""
        verb = "load" if operation.name.endswith("load") else "store"
        tensors = [value for value in [*operation.operands, *operation.results] if value.layout]
        code = "\n".join(self._code.get(place, ()))
        plain, by_matrices = SHARED_INSTRUCTIONS[verb]
        if len(tensors) != 2 or plain not in code or by_matrices in code:
            return ""

        registers, shared = tensors[::-1] if verb == "load" else tensors
        ways = bank_conflicts(registers.layout, shared.layout, bits=_bits(registers)).ways
        if ways == 1:
            return ""
        return (
            f"a {verb} of shared memory has {ways}-way bank conflicts, so it is served in {ways} turns. "
            "Lanes want different words of one bank; swizzle or pad the shared layout."
        )


def _narrowness(address: Pattern, mask: Pattern | None, vector: int, is_surely_narrow: bool, is_plain: bool) -> str:
    """The cause and its remedy, or nothing if neither alignment nor a mask is to blame."""
    bounds = tuple(dict.fromkeys(name for axis, name in mask.bounds if axis in address.runs)) if mask else ()
    if address.multiple % vector and address.suspects:
        others = tuple(name for name in bounds if name not in address.suspects)
        also = f" The mask is in the way too: {_misaligned(others)}." if others else ""
        return f"{_misaligned(address.suspects)}, so a vector might start unaligned. Pad or align the data.{also}"
    if address.is_from_branch and is_plain and not bounds and address.multiple % vector == 0:
        return (
            "Its offsets come out of a branch or a flattened loop, where the compiler loses track of their order. "
            "Carry only their start, and add tl.arange to it next to the access."
        )
    if not is_surely_narrow:
        return ""
    if address.multiple % vector:
        return f"Its start is not known to be a multiple of {vector} elements; if it is, use tl.multiple_of."
    if mask is None or mask.flat >= address.runs:
        return ""
    cause = _misaligned(bounds) if bounds else f"Its bound is not known to be a multiple of {vector}"
    return f"{cause}, so the mask might end inside a vector. Pad the data, unless this is only the last block."


def _reduction(operation: Operation) -> str:
    axis = AXIS.search(operation.text)
    layout = operation.operands[0].layout if operation.operands else None
    if not axis or layout is None or reduction(layout, int(axis[1])).crosses not in ("warp", "block"):
        return ""
    return "the reduction crosses warps through shared memory. With the whole axis in one warp, shuffles would do."


def _conversion_cause(source: Value, target: Value) -> str:
    if "dot_op" in target.encoding:
        return "The tensor cores want their operands in a layout of their own."
    if all(re.search("mma|mfma", value.encoding) for value in (source, target)):
        return "Two dots arrange their warps differently."
    if re.search("mma|mfma", source.encoding):
        return "It leaves the tensor cores' layout for one that suits what comes next."
    if re.search("mma|mfma", target.encoding):
        return "It must match the layout of a dot's result."
    orders = [re.findall(r"order = \[(\d)", value.encoding) for value in (source, target)]
    if len(source.shape) > 1 and all(orders) and orders[0] != orders[1]:
        return "It is made along one axis and used along another, as in a transpose."
    return ""


def access_widths(lines: list[str]) -> Counter[tuple[str, int]]:
    """The global loads and stores among these instructions, by their bits."""
    counts: Counter[tuple[str, int]] = Counter()
    for line in lines:
        if ptx := PTX_ACCESS.search(line):
            counts["load" if ptx[1] == "ld" else "store", int(ptx[2] or 1) * int(ptx[3])] += 1
        elif copy := PTX_COPY.search(line):
            counts["load", {"4": 32, "8": 64}.get(copy[1], 128)] += 1
        elif amd := AMD_ACCESS.search(line):
            counts[amd[1], int(amd[3] or 1) * AMD_BITS[amd[2]]] += 1
    return counts


def _bits(value: Value) -> int:
    """Of an element, or of what it points to."""
    number = re.search(r"\d{1,3}", value.dtype)
    return max(8, int(number[0])) if number else 0


def _misaligned(names: tuple[str, ...]) -> str:
    return f"{' and '.join(names)} {'is not a multiple' if len(names) == 1 else 'are not multiples'} of 16"


def _accesses_text(widths: Counter[tuple[str, int]], share_in_loop: Fraction) -> str:
    each_turn = widths.total() * share_in_loop
    if len(widths) > 1 or each_turn == 0 or each_turn.denominator > 1:
        return " and ".join(_counted(count, verb, bits) for (verb, bits), count in widths.items()) + " a thread"

    ((verb, bits),) = widths
    ahead = int(widths.total() - each_turn)
    return (
        f"{_counted(int(each_turn), verb, bits)} a thread in each turn of the loop, "
        f"and {NUMBERS[ahead] if ahead < len(NUMBERS) else ahead} more before it to fill the pipeline"
    )


def _counted(count: int, verb: str, bits: int) -> str:
    if count >= len(NUMBERS):
        return f"{count} {verb}s of {bits} bits"
    return f"{NUMBERS[count]} {bits}-bit {verb}{'s' * (count != 1)}"
