"""The explorer in a saved page, where each setting of the knobs has to be compiled ahead."""

from collections.abc import Callable, Iterator, Mapping
from itertools import combinations, islice, product
from typing import Any

from workbench.errors import WorkbenchError
from workbench.lowering import Lowering
from workbench.runtime.compiling import two_at_a_time
from workbench.views.base import State
from workbench.views.explorer_frame import Frame, failure_state
from workbench.views.page import Replies, compressed, request

MOST_REPLY_BYTES = 8_000_000
"""No further setting is added to a page once those in it come to this much."""

Setting = tuple[int, ...]
"""The index of each knob's value."""


def nearest_settings(knobs: Mapping[str, list[Any]], start: Setting) -> Iterator[Setting]:
    """Each comes after one that is a single turn from it, so that however many are kept, all can be reached.

    Every kernel has a target knob, which multiplies the settings by four. So the other knobs are combined first.
    """
    others = [sorted(set(range(len(values))) - {at}) for values, at in zip(knobs.values(), start, strict=True)]
    target = list(knobs).index("target") if "target" in knobs else None
    groups = [group for size in range(len(knobs) + 1) for group in combinations(range(len(knobs)), size)]

    for turned in sorted(groups, key=lambda group: len(group) > 1 and target in group):
        yield from product(*(others[knob] if knob in turned else [at] for knob, at in enumerate(start)))


def saved_settings(
    settings: Iterator[Setting], most: int, frames: Mapping[Setting, Frame], plan: Callable[[Setting], Lowering]
) -> Replies:
    """The reply to each of the first settings. `frames` has those that are compiled already."""
    chosen = list(islice(settings, max(most, 0)))
    sizes: list[int] = []

    def planned(setting: Setting) -> Frame | Lowering | WorkbenchError:
        try:
            return frames.get(setting) or plan(setting)
        except WorkbenchError as error:
            return error

    def reply_to(setting: Setting) -> str:
        reply = compressed({"shown": setting, **_result(plans[setting])}) if sum(sizes) < MOST_REPLY_BYTES else ""
        sizes.append(len(reply))
        return reply

    # Planning calls the user's host function, so it stays on this thread.
    plans = {setting: planned(setting) for setting in chosen if len(chosen) > 1}
    replies: Replies = {}
    for setting, reply in zip(plans, two_at_a_time(reply_to, plans), strict=True):
        if sum(map(len, replies.values())) < MOST_REPLY_BYTES:
            replies[request("wanted", setting)] = reply
    return replies


def stored_parts(frame: Frame) -> list[State]:
    """All that can be looked at, with the reason in place of a part that cannot be made."""
    for part in frame.page_parts():
        try:
            frame.make(part)
        except WorkbenchError as error:
            frame.fail(part, error)
    return list(frame.parts.values())


def _result(planned: Frame | Lowering | WorkbenchError) -> State:
    if isinstance(planned, WorkbenchError):
        return {"failure": failure_state(planned, None)}
    try:
        frame = planned if isinstance(planned, Frame) else Frame(planned)
    except WorkbenchError as error:
        return {"failure": failure_state(error, planned if isinstance(planned, Lowering) else None)}

    _complete(frame)
    state = {"frame": frame.state, "progress": frame.progress(), "stored": stored_parts(frame)}
    return state | {"failure": None, "step": None}  # each target has a pipeline of its own


def _complete(frame: Frame) -> None:
    try:
        if not frame.is_complete:
            list(frame.lowering.stages.values())
            frame.read_resources()
            frame.read_instructions()
    except WorkbenchError as error:
        frame.late_error = error
    frame.is_complete = True
