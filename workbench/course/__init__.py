"""Exercises that check themselves, and the instructor's commands.

A lesson's exercises are written once, in `exercises/`. `cells(2)` gives lesson 2's as notebook cells, to go under its
"Exercises" heading unchanged. First comes one code cell with the imports that the stubs need:

    from workbench import course

Then each exercise has a Markdown cell with its prompt, and a code cell with its stub and its check:

    blocked_owner = ...  # (warp, lane, register)

    course.check("blocked_owner", blocked_owner)

A check shows its verdict and never raises. An untouched stub is recognised with no compile, and always gives:

    ○ blocked_owner: not tried yet. Change the code above, and run this cell again.

An exercise's name is the variable or function that the learner defines, so a lesson must not use it for anything else.
`LESSONS[2]` lists lesson 2's exercises. docs/teaching.md shows how to write your own, with `exercise` and `expect`.
"""

from workbench.course.catalogue import LESSONS, cells, check
from workbench.course.expectations import (
    Wanted,
    expect_close,
    expect_layout,
    expect_no_conversion,
    expect_no_spills,
    expect_number,
    expect_stores,
    expect_wide_accesses,
    whole_numbers,
)
from workbench.course.model import Exercise, Verdict, exercise, expect

__all__ = [
    "LESSONS",
    "Exercise",
    "Verdict",
    "Wanted",
    "cells",
    "check",
    "exercise",
    "expect",
    "expect_close",
    "expect_layout",
    "expect_no_conversion",
    "expect_no_spills",
    "expect_number",
    "expect_stores",
    "expect_wide_accesses",
    "whole_numbers",
]
