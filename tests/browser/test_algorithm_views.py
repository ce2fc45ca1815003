"""The stepping view in a browser: in a saved page, and once in JupyterLab for what needs Python."""

import pytest

from workbench import algorithms

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def show(page, tmp_path):
    def shown(run):
        page.goto(run.save(tmp_path / "run.html").as_uri())
        return page.locator(".wb-algorithm")

    return shown


def test_buttons_and_keys_step_and_the_pointer_finds_a_points_sources(show):
    view = show(algorithms.fft(range(8), order="in place"))
    spots, lit = view.locator(".wb-spot"), view.locator(".wb-lit")
    expect(view.get_by_label("radix", exact=True)).to_be_disabled()
    expect(spots).to_have_count(5 * 8)

    view.get_by_label("Point 0 is 28;").hover()
    expect(lit).to_have_count(1 + 2 + 4 + 8 + 8)
    expect(view.locator(".wb-readout")).to_contain_text("warp 0 · lane 0 · register 0")

    view.get_by_role("button", name="reorder").click()
    expect(spots).to_have_count(2 * 8)
    expect(view.locator(".wb-stepper")).to_contain_text("Reverse the bits")
    view.page.keyboard.press("ArrowRight")
    view.page.keyboard.press("ArrowUp")
    expect(lit).to_have_count(1 + 2 + 2)

    for _ in range(3):
        view.get_by_label("Previous step").click()
    expect(spots).to_have_count(8)


def test_many_steps_get_a_slider_and_play_stops_at_the_end(show, page):
    page.clock.install()
    view = show(algorithms.threefry(0, 0))
    slider, play = view.get_by_role("slider"), view.get_by_label("Play")
    slider.fill("17")
    expect(view).to_contain_text("Round 17, all in")
    expect(view.get_by_label("+ k2: 6b200159")).to_have_count(0)

    play.click()
    page.clock.run_for(10_000)
    expect(slider).to_have_value("20")
    expect(play).to_have_attribute("aria-pressed", "false")
    expect(view.get_by_label("+ k2: 6b200159")).to_have_count(1)

    view.get_by_label("Next step").click()
    expect(slider).to_have_value("0")


def test_the_learner_types_input_and_python_follows_the_step(lab):
    lab.open(
        "import workbench as wb\nview = wb.algorithms.top_k().view()\nview",
        "print(view.step, view.algorithm.result[0])\nview.at(0);",
    )
    view = lab.run(0).locator(".wb-algorithm")
    x = view.get_by_label("x", exact=True)

    x.fill("<b>7</b>")
    x.press("Enter")
    expect(view.get_by_role("alert")).to_contain_text("x must be numbers")
    x.fill("3, 1, 4, 1, 5, 9, 2, 6")
    x.press("Enter")
    expect(view).to_contain_text("Bitonic top 4 of 8")
    expect(view.get_by_role("alert")).to_be_hidden()

    view.get_by_label("Previous step").click()
    expect(lab.run(1)).to_contain_text("5 [9. 6. 5. 4.]")
    expect(view.locator(".wb-spot")).to_have_count(8)
