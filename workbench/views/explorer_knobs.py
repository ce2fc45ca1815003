"""The explorer's knobs: those that the user gave as lists, and those that the kernel itself offers."""

from typing import Any

from workbench.errors import WorkbenchError
from workbench.runtime.compiling import setting_text
from workbench.runtime.dispatch import is_for_jax, usual_targets
from workbench.runtime.hosts import launches_of
from workbench.runtime.launches import take_index


class Labelled(int):
    """An index that shows as what it picks."""

    label = ""

    def __str__(self) -> str:
        return f"{int(self)}: {self.label}"


def split_knobs(
    kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[dict[str, list[Any]], dict[str, Any]]:
    """The knobs with their values, and the other keyword arguments."""
    knobs = {name: list(values) for name, values in kwargs.items() if isinstance(values, list)}
    for name, values in knobs.items():
        if not values:
            raise WorkbenchError(f"{name} is an empty list. A knob needs at least one value.")

    fixed = {name: value for name, value in kwargs.items() if name not in knobs}
    if not is_for_jax(kernel):
        first = {name: value for name, value in fixed.items() if name != "target"}
        first |= {name: values[0] for name, values in knobs.items() if name != "target"}
        knobs |= {name: values for name, values in _own_knobs(kernel, args, first).items() if name not in kwargs}
    if "target" not in knobs:
        knobs["target"] = usual_targets(kernel, fixed.pop("target", None))
    return knobs, fixed


def index_among(choices: list[Any], value: Any) -> int:
    """Where `value` is among a knob's choices, after adding it if it is new. An array equals only itself."""
    for index, choice in enumerate(choices):
        text = setting_text(int(choice) if isinstance(choice, Labelled) else choice)
        if choice is value or (not getattr(value, "shape", ()) and text == setting_text(value)):
            return index
    choices.append(value)
    return len(choices) - 1


def _own_knobs(kernel: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, list[Any]]:
    """A host function's launches, and the configs of `@triton.autotune`."""
    take_index("launch", kernel, kwargs)
    launches = launches_of(kernel, args, kwargs, take_index("config", kernel, kwargs))
    labels = {"launch": [launch.kernel.__name__ for launch in launches]}

    # One knob serves every autotuned kernel, so it can name the configs only if they all have the same.
    lists = {launch.configs for launch in launches if launch.configs}
    labels["config"] = [*lists.pop()] if len(lists) == 1 else ["each kernel's own"] * max(map(len, lists), default=0)
    return {name: list(map(_labelled, range(len(texts)), texts)) for name, texts in labels.items() if len(texts) > 1}


def _labelled(index: int, label: str) -> Labelled:
    choice = Labelled(index)
    choice.label = label
    return choice
