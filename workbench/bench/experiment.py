"""What a benchmark is to measure, with its arguments checked."""

import inspect
import itertools
import math
import numbers
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from workbench.errors import WorkbenchError, suggestion
from workbench.runtime.compiling import setting_text

Function = Callable[..., Any]
LimitKind = Literal["copy", "read", "write"]

MOST_POINTS = 2000
OPTIONS = ("bytes", "reference", "check", "peers", "limit", "size_label")


@dataclass(frozen=True)
class Experiment:
    """The members are the arguments of `wb.benchmark`."""

    contenders: dict[str, Function]
    sizes: list[float]
    inputs: Function
    bytes: Function | None
    reference: Function | None
    checks: Mapping[str, Function]
    """By contender."""
    peers: list[str] | None
    limit: LimitKind
    size_label: str
    knobs: dict[str, list[Any]]

    def __post_init__(self) -> None:
        for role, function in [("inputs", self.inputs), ("bytes", self.bytes), ("reference", self.reference)]:
            if not callable(function) and (function is not None or role == "inputs"):
                raise WorkbenchError(f"{role} must be a function, and is {function!r:.60}.")
        if not all(map(callable, self.checks.values())):
            raise WorkbenchError("check must be a function of the result and the inputs, or give one for each name.")
        if self.limit not in get_args(LimitKind):
            raise WorkbenchError(f'limit must be "copy", "read" or "write", and is {self.limit!r}.')

        for name in self.peers or []:
            if name not in self.contenders:
                raise WorkbenchError(f"The peer {name!r} is not a contender.{suggestion(str(name), self.contenders)}")
        self._check_knobs()

    def knobs_of(self, contender: str) -> dict[str, list[Any]]:
        return {knob: values for knob, values in self.knobs.items() if _takes(self.contenders[contender], knob)}

    def settings_of(self, contender: str) -> list[dict[str, Any]]:
        knobs = self.knobs_of(contender)
        return [dict(zip(knobs, values, strict=True)) for values in itertools.product(*knobs.values())]

    def values_of(self, contender: str, texts: dict[str, str]) -> dict[str, Any]:
        """The knobs' own values, from their labels in a point."""
        knobs = self.knobs_of(contender)
        return {knob: next(value for value in knobs[knob] if setting_text(value) == texts[knob]) for knob in knobs}

    def inputs_at(self, size: float) -> tuple[Any, ...]:
        inputs = blamed_on("inputs", self.inputs, size)
        if isinstance(inputs, list) and _needs_several(next(iter(self.contenders.values())), self.knobs):
            raise WorkbenchError("The inputs function returned a list, which is one argument. Return a tuple.")
        return inputs if isinstance(inputs, tuple) else (inputs,)

    def _check_knobs(self) -> None:
        for knob, values in self.knobs.items():
            if not any(_takes(function, knob) for function in self.contenders.values()):
                way_out = suggestion(knob, OPTIONS) or " Add it to the function that it is for."
                raise WorkbenchError(f"No contender has a parameter named {knob}.{way_out}")
            if not values:
                raise WorkbenchError(f"{knob} is an empty list. Give it at least one value.")
            if len(set(map(setting_text, values))) < len(values):
                raise WorkbenchError(f"Two values of {knob} have the same name, so a plot could not tell them apart.")

        settings = sum(math.prod(map(len, self.knobs_of(name).values())) for name in self.contenders)
        if (points := settings * len(self.sizes)) > MOST_POINTS:
            raise WorkbenchError(f"That is {points:,} points, and the limit is {MOST_POINTS:,}. Sweep fewer values.")


def experiment_of(
    contenders: Any, sizes: Any, check: Any, peers: Any, knobs: Mapping[str, Any], **as_given: Any
) -> Experiment:
    """From the looser forms that `wb.benchmark` accepts."""
    named = _named(contenders)
    checks = check if isinstance(check, Mapping) else dict.fromkeys(named if check is not None else (), check)
    if peers is not None:
        peers = list(peers) if isinstance(peers, Iterable) and not isinstance(peers, str) else [peers]
    listed = {knob: given if isinstance(given, list) else [given] for knob, given in knobs.items()}
    return Experiment(named, _sorted_sizes(sizes), checks=checks, peers=peers, knobs=listed, **as_given)


def blamed_on(role: str, function: Function, *args: Any) -> Any:
    """Call one of the user's functions, so that a failure names it and not the contender."""
    try:
        return function(*args)
    except Exception as error:
        raise WorkbenchError(f"The {role} function raised {type(error).__name__}: {error}") from None


def _named(contenders: Any) -> dict[str, Function]:
    if callable(contenders):
        contenders = {getattr(contenders, "__name__", "function"): contenders}
    if not isinstance(contenders, Mapping) or not contenders or not all(map(callable, contenders.values())):
        raise WorkbenchError('The first argument must give a function for each name, such as {"mine": my_softmax}.')

    for name, function in contenders.items():
        if hasattr(function, "arg_names"):
            raise WorkbenchError(f"{name} is a bare kernel. Pass a function that launches it and returns its result.")
    return {str(name): function for name, function in contenders.items()}


def _sorted_sizes(sizes: Any) -> list[float]:
    listed = list(itertools.islice(sizes, MOST_POINTS + 1)) if isinstance(sizes, Iterable) else []
    if not listed or not all(isinstance(size, numbers.Real) and 0 < float(size) < math.inf for size in listed):
        raise WorkbenchError(f"sizes must be positive numbers, such as [1024, 4096], and is {sizes!r:.60}.")
    return sorted({np.asarray(size).item() for size in listed})


def _needs_several(function: Function, knobs: Mapping[str, Any]) -> bool:
    parameters = inspect.signature(function).parameters.values() if inspect.isfunction(function) else []
    required = [p for p in parameters if p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD]
    return sum(parameter.name not in knobs for parameter in required) > 1


def _takes(function: Function, parameter: str) -> bool:
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # a built-in function may have no signature
        return False
    takes_any = inspect.isfunction(function) and any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return takes_any or parameter in parameters
