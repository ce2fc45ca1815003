"""JAX functions, Mosaic kernels and the FragmentedArray playground, in a saved page and in real JupyterLab."""

import jax
import pytest

import workbench as wb
from tests.sample_jax import floats, layers

expect = pytest.importorskip("playwright.sync_api").expect


def opened(page, result, tmp_path):
    page.goto(result.save(tmp_path / "view.html").as_uri())
    return page.locator(".wb-view")


def test_a_register_an_instruction_and_an_element_lead_to_one_another(page, tmp_path):
    view = opened(page, wb.fragments(lambda x: (-x + 42.0).cos(approx=True), shape=(64, 16)), tmp_path)
    registers, instructions = view.get_by_role("listbox").get_by_role("option"), view.get_by_role("listitem")
    expect(registers).to_have_count(4)

    registers.nth(2).click()
    expect(instructions.filter(has_text="negf")).to_contain_text(["%x[2]"])
    expect(instructions.filter(has_text="cos.approx")).to_have_count(2)
    expect(instructions.filter(has_text="4.2")).to_contain_text("for 4 registers")

    page.keyboard.press("ArrowDown")
    expect(view.get_by_role("option", selected=True).filter(has_text="←")).to_contain_text("8,88,9 ← x[3]")

    view.get_by_label("show", exact=True).select_option("whole function")
    instructions.filter(has_text="%x[1]").click()
    expect(view.get_by_text("Register 1: 1 negf, 1 addf, 2 cos.approx.f32")).to_be_visible()

    view.locator(".wb-grid-stage").first.hover(position={"x": 60, "y": 100})
    expect(view.locator(".wb-readout")).to_contain_text("Element [")
    readout = view.locator(".wb-readout").text_content()
    row, column = map(int, readout.partition("[")[2].partition("]")[0].split(","))
    expect(view.get_by_text(f"Thread {32 * (row // 16) + 4 * (row % 8) + column % 8 // 2}: 4 reg")).to_be_visible()
    expect(view.get_by_role("listbox").get_by_role("option", selected=True)).to_contain_text(f"{row},{column}")


def test_pointing_at_a_buffer_reads_it_out(page, tmp_path):
    buffers = wb.lower(layers, floats(64, 128), floats(128, 256), floats(256, 32), target="cpu").buffers
    largest = max(buffers.arrays, key=lambda array: array.size)

    view = opened(page, buffers, tmp_path)
    view.get_by_label(str(largest)).hover()
    expect(view.locator(".wb-readout")).to_have_text(str(largest))


def test_pointing_at_a_shard_lights_that_device_everywhere_and_names_stay_text(page, tmp_path):
    sharding = jax.NamedSharding(jax.sharding.AbstractMesh((4,), ("x",)), jax.P("x"))
    arrays = {"<img src=x>": floats(8, 8).update(sharding=sharding)}

    view = opened(page, wb.lower(lambda named: -named["<img src=x>"], arrays, target="cpu").shards, tmp_path)
    view.get_by_label("result[4:6, 0:8] is on device 2").hover()
    expect(view.locator(".wb-lit")).to_have_count(2)
    expect(view).to_contain_text("<img src=x>")
    expect(view.locator("img")).to_have_count(0)


def test_the_playground_follows_its_menus(lab):
    lab.open('import workbench as wb\nwb.fragments(lambda x: x.exp() - x.reduce("max", 1).broadcast_minor(x.shape[1]))')
    view = lab.run(0)

    view.get_by_label("columns").select_option("80")
    expect(view).to_contain_text("Thread 0: 20 registers")

    view.get_by_label("dtype").select_option("int32")
    expect(view.get_by_role("alert")).to_contain_text("FragmentedArray.exp does not support")
    view.get_by_label("dtype").select_option("bfloat16")
    expect(view).to_contain_text("64x80 bfloat16")
    expect(view.get_by_role("alert", include_hidden=True)).to_be_empty()
