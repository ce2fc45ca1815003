from itertools import product

from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.sample_kernels import rows, softmax
from workbench.views import explorer_page
from workbench.views.explorer_page import nearest_settings


@given(st.lists(st.integers(1, 4), min_size=1, max_size=4), st.data())
def test_every_setting_comes_once_and_a_single_turn_after_an_earlier_one(lengths, data):
    knobs = {name: [None] * length for name, length in zip(["target", "a", "b", "c"], lengths, strict=False)}
    start = tuple(data.draw(st.integers(0, length - 1)) for length in lengths)
    settings = list(nearest_settings(knobs, start))

    assert settings[0] == start
    assert sorted(settings) == list(product(*map(range, lengths)))
    for index, setting in enumerate(settings[1:], 1):
        assert any(sum(a != b for a, b in zip(setting, earlier, strict=True)) == 1 for earlier in settings[:index])


def test_the_users_knobs_are_combined_before_any_is_combined_with_the_target():
    settings = list(nearest_settings({"a": [1, 2, 3], "b": [1, 2, 3], "target": [1, 2, 3, 4]}, (0, 0, 0)))
    assert set(settings[:12]) == {*product(range(3), range(3), [0]), *product([0], [0], range(4))}


def test_a_page_stops_taking_settings_at_its_size_limit(monkeypatch):
    view = wb.explore(softmax, rows(), rows(), 1024, BLOCK=[128, 256], target="sm_90")
    monkeypatch.setattr(explorer_page, "MOST_REPLY_BYTES", 1)
    assert list(view.page_replies()) == ['["wanted",[0,0]]']
