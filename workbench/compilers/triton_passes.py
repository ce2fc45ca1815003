"""Runs Triton's own pipelines one pass at a time, to see the IR after each. It patches Triton, so only in a worker.

Triton's pass manager has no callback. So a stand-in takes its place, and gives each pass a manager of its own.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from typing import Any
from unittest.mock import patch

from triton._C.libtriton import amd, ir, nvidia, passes

from workbench.lowering.passes import Step

PIPELINE = re.compile(r"(?:[\w.]+\()*([\w-]+)(?:\{(.*)\})?", re.DOTALL)

_pass_manager = ir.pass_manager


class Recording:
    """The IR before the first pass, and each pass since."""

    def __init__(self) -> None:
        self.start = ""
        self.steps: list[Step] = []
        self._latest = ""

    def begin(self, text: str) -> None:
        if not self.steps:
            self.start = self._latest = text

    def add(self, name: str, options: str, text: str) -> None:
        self.steps.append((name, options, None if text == self._latest else text))
        self._latest = text


@contextmanager
def passes_recorded(text_of: Callable[[Any], str]) -> Iterator[Recording]:
    """Inside, every pipeline is recorded, with `text_of(module)` for its IR."""
    recording = Recording()
    with ExitStack() as patches:
        patches.enter_context(patch.object(ir, "pass_manager", partial(_Stepper, recording, text_of)))
        for module, name, add in _adders():
            setattr(module, name, partial(_add_to_stepper, add))
            patches.callback(setattr, module, name, add)
        yield recording


class _Stepper:
    def __init__(self, recording: Recording, text_of: Callable[[Any], str], context: Any) -> None:
        self._recording = recording
        self._text_of = text_of
        self._context = context
        self._managers: list[Any] = []

    def enable_debug(self) -> bool:
        return False

    def next_manager(self) -> Any:
        self._managers.append(_pass_manager(self._context))
        return self._managers[-1]

    def run(self, module: Any, label: str) -> None:
        self._recording.begin(self._text_of(module))
        for manager in self._managers:
            if pipeline := PIPELINE.match(manager.get_pipeline_str().removesuffix("()").partition("(")[2]):
                manager.run(module, label)
                self._recording.add(pipeline[1], (pipeline[2] or "").strip(), self._text_of(module))


def _add_to_stepper(add: Callable[..., None], stepper: _Stepper, *args: Any, **kwargs: Any) -> None:
    add(stepper.next_manager(), *args, **kwargs)


@cache
def _adders() -> list[tuple[Any, str, Callable[..., None]]]:
    """Each function that adds a pass to a manager, with its module and name."""
    found, modules = [], [passes, nvidia.passes, amd.passes]
    for module in modules:
        modules += filter(inspect.ismodule, vars(module).values())
        found += [(module, name, add) for name, add in vars(module).items() if name.startswith("add_")]
    return found
