"""What checks are made of. Each fails with a sentence that says where the answer differs."""

import math
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from workbench.course.model import WrongAnswer, expect
from workbench.layouts import Layout, layout
from workbench.layouts.wording import by, count
from workbench.lowering import Lowering

SPARE_ELEMENTS = 4096
UNWRITTEN = 0xFB
"""The byte that fills an output before a launch. As a float32 it makes about -2.6e36, which no exercise computes."""


class Wanted(NamedTuple):
    """Stands among a kernel's arguments for an output, with the values that it should end up holding."""

    values: NDArray[Any]
    rtol: float = 1e-4
    atol: float = 1e-6


def whole_numbers(answer: Any, *names: str) -> tuple[int, ...]:
    """The answer as a tuple with one integer for each name."""
    is_fit = isinstance(answer, Sequence | np.ndarray) and len(answer) == len(names)
    is_fit = is_fit and all(isinstance(number, Integral) for number in answer)
    expect(is_fit, f"Answer with {len(names)} whole numbers: ({', '.join(names)}).")
    return tuple(map(int, answer))


def expect_number(answer: Any, truth: float, what: str, within: float = 0.0) -> None:
    """The message says which way the answer is off, and does not give the truth away. `within` is a share of it."""
    expect(isinstance(answer, Real) and math.isfinite(answer), f"Answer with a number: {what}.")
    is_near = abs(answer - truth) <= within * abs(truth)
    expect(is_near, f"{answer} is too {'low' if answer < truth else 'high'} for {what}.")


def expect_layout(answer: Any, shape: tuple[int, ...], kind: str, warps: int = 4) -> Layout:
    """The answer as a layout of this shape and kind. One of registers must have `warps` warps of 32 lanes."""
    given = layout(answer, shape)
    expect(given.kind == kind, f"That is a {given.kind} layout, and the answer must be a {kind} one.")
    if given.in_registers:
        blocks, has_warps, lanes, _ = given.sizes
        has = f"{count(blocks, 'block')} of {count(has_warps, 'warp')} of {count(lanes, 'lane')}"
        expect(given.sizes[:3] == (1, warps, 32), f"It has {has}. Use one block of {count(warps, 'warp')} of 32.")
    return given


def expect_close(found: ArrayLike, wanted: ArrayLike, what: str, rtol: float = 1e-4, atol: float = 1e-6) -> None:
    """Names the first element that differs. Integers must be equal."""
    found, wanted = np.asarray(found), np.asarray(wanted)
    expect(found.shape == wanted.shape, f"{what} has the shape {found.shape}, and should have {wanted.shape}.")

    is_exact = wanted.dtype.kind in "biu"
    wrong = found != wanted if is_exact else ~np.isclose(found, wanted, rtol, atol, equal_nan=True)
    if wrong.any():
        index, share = _first(wrong)
        raise WrongAnswer(f"{what}{list(index)} is {found[index]!s}, and should be {wanted[index]!s}. {share} wrong.")


def expect_stores(kernel: Any, grid: tuple[int, ...], /, *args: Any, **settings: Any) -> None:
    """Launch a Triton kernel, and compare each output with the `Wanted` that stands for it among the arguments."""
    from workbench.runtime.running import run

    outputs = {index: _blank(arg.values) for index, arg in enumerate(args) if isinstance(arg, Wanted)}
    run(kernel, grid, *(outputs.get(index, arg) for index, arg in enumerate(args)), **settings)

    named = dict(zip(kernel.arg_names, args, strict=False)) | settings
    case = ", ".join(f"{name}={value}" for name, value in named.items() if isinstance(value, int | float))
    for index, output in outputs.items():
        _expect_output(output, args[index], f"With {case or 'random input'}: {kernel.arg_names[index]}")


def expect_wide_accesses(lowering: Lowering, bits: int = 128) -> None:
    """Every load and store of a tensor moves at least this many bits at a time. Those of a scalar are let be."""
    accesses = [each for each in lowering.operations if each.name in ("tt.load", "tt.store") and each.operands[0].shape]
    expect(accesses, "The kernel loads and stores no tensor.")
    cause = "".join(f"\n{finding}" for finding in _findings(lowering, "narrow-access"))
    for access in accesses:
        line = lowering.main_stage.source_line(access.ir_line)
        verb, prefix = ("load", "LDG.") if access.name == "tt.load" else ("store", "STG.")
        opcodes = [opcode for opcode in lowering.instructions(line) if opcode.startswith(prefix)]
        widest = max(map(_bits_moved, opcodes), default=0)
        expect(widest >= bits, f"The {verb} on line {line} moves {widest} bits at a time, not {bits}.{cause}")


def expect_no_conversion(lowering: Lowering) -> None:
    """No tensor changes layout in a way that moves it between threads."""
    _expect_no_finding(lowering, "conversion")


def expect_no_spills(lowering: Lowering) -> None:
    """All that a thread holds fits in its registers."""
    _expect_no_finding(lowering, "spill")


def _expect_no_finding(lowering: Lowering, kind: str) -> None:
    found = _findings(lowering, kind)
    expect(not found, f"Compiled for {lowering.target}, " + "\n".join(found))


def _findings(lowering: Lowering, kind: str) -> list[str]:
    return [str(finding) for finding in lowering.findings if finding.kind == kind]


def _bits_moved(opcode: str) -> int:
    """As in LDG.E.128 or STG.E.U16. With no width named, it is 32."""
    widths = [part.lstrip("US") for part in opcode.split(".")]
    return next((int(width) for width in widths if width.isdigit()), 32)


def _blank(wanted: NDArray[Any]) -> NDArray[Any]:
    """With room after the end, since a GPU lets a stray store pass in silence."""
    return np.full((wanted.size + SPARE_ELEMENTS) * wanted.itemsize, UNWRITTEN, np.uint8).view(wanted.dtype)


def _expect_output(output: NDArray[Any], wanted: Wanted, what: str) -> None:
    size, shape = wanted.values.size, wanted.values.shape
    unwritten = np.asarray((output.view(np.uint8).reshape(len(output), -1) == UNWRITTEN).all(axis=1))
    strays = np.count_nonzero(~unwritten[size:])
    expect(not strays, f"{what} has {by(shape)} elements, and the kernel stores {strays:,} more past its end.")

    found = output[:size].reshape(shape)
    missed = unwritten[:size].reshape(shape) & (found != wanted.values)
    if missed.any():
        index, share = _first(missed)
        raise WrongAnswer(f"{what}{list(index)} is never stored to. {share} missed.")
    expect_close(found, wanted.values, what, wanted.rtol, wanted.atol)


def _first(marked: NDArray[np.bool_]) -> tuple[tuple[int, ...], str]:
    """The index of the first element that is marked, and the start of a sentence on how many are."""
    total = np.count_nonzero(marked)
    return tuple(np.argwhere(marked)[0].tolist()), f"{total:,} of {marked.size:,} {'is' if total == 1 else 'are'}"
