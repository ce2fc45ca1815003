"""The GPU's timing path, against a stand-in for the driver and for CUPTI."""

import sys
from contextlib import nullcontext
from types import SimpleNamespace

import jax
import pytest

import workbench as wb
from workbench.runtime import cuda, timing


@pytest.fixture
def card(monkeypatch):
    card = SimpleNamespace(events=[], kernels=[("first", 0.25), ("second", 0.5)])

    def stop_recording(finalize):
        card.events.append("stop")
        return card.kernels

    cupti = SimpleNamespace(_cupti_init=lambda: card.events.append("record"), _cupti_get_timings=stop_recording)
    monkeypatch.setitem(sys.modules, "jax._src.lib.mosaic_gpu", SimpleNamespace(_mosaic_gpu_ext=cupti))
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(cuda, "attached_gpu", lambda: cuda.Gpu("a made-up card", 90, l2_bytes=1000))
    monkeypatch.setattr(cuda, "allocation", lambda size: nullcontext(0))
    monkeypatch.setattr(cuda, "clear", lambda address, size: card.events.append(f"clear {size}"))
    monkeypatch.setattr(cuda, "synchronize", lambda: card.events.append("wait"))
    return card


def test_each_sample_sums_one_calls_kernels_after_a_cold_cache(card):
    samples = timing.time_call(lambda: card.events.append("call"))
    assert samples == pytest.approx([0.75e-3] * timing.REPEATS)
    assert card.events == ["call"] * timing.WARM_UPS + ["clear 2000", "record", "call", "wait", "stop"] * timing.REPEATS


def test_a_call_that_stays_on_the_host_is_not_timed_as_nothing(card):
    card.kernels = []
    with pytest.raises(wb.WorkbenchError, match="no kernel on the GPU"):
        timing.time_call(lambda: None)
