"""`%%explore`, in a real kernel."""

from pathlib import Path

import pytest

import workbench as wb

manager = pytest.importorskip("jupyter_client.manager")

DUMP = Path(__file__).parent.parent / "samples/sine_2022.ttgir"
KERNEL = """

@triton.jit
def fill(x_ptr, BLOCK: tl.constexpr):
    tl.store(x_ptr + tl.arange(0, BLOCK), 1.0)
x = np.zeros(512, np.float32)"""


@pytest.fixture(scope="module")
def run():
    """Runs a cell, and gives the text of what it showed or raised."""
    kernel, client = manager.start_new_kernel(startup_timeout=120, kernel_name="python3")

    def run(cell):
        outputs = []
        reply = client.execute_interactive(cell, output_hook=outputs.append, timeout=120)["content"]
        if reply["status"] == "error":
            return f"{reply['ename']}: {reply['evalue']}"
        return "".join(output["content"].get("data", {}).get("text/plain", "") for output in outputs)

    try:
        assert run("%load_ext workbench\nimport numpy as np, triton, triton.language as tl") == ""
        yield run
    finally:
        client.stop_channels()
        kernel.shutdown_kernel()


def test_the_call_is_python_and_lines_are_numbered_as_in_the_cell(run):
    shown = run('%%explore fill(x, **{"BLOCK": [2**n for n in (9, 7)]}, target="sm_80")' + KERNEL)
    assert "fill(BLOCK=512) for sm_80" in shown
    assert "line 5: " in shown
    assert run("view = _\nview.set(BLOCK=128)\nview.settings, x.size") == "({'BLOCK': 128, 'target': 'sm_80'}, 512)"


def test_pasted_ir_shows_as_its_file_does(run):
    assert run(f"%%explore\n{DUMP.read_text()}") == repr(wb.load(DUMP).view())


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("%%explore\nran = 1", "WorkbenchError: This cell holds no IR"),
        ("%%explore fill\nran = 1", "WorkbenchError: fill is not a call"),
        ("%%explore fill(x\nran = 1", "WorkbenchError: Cannot read the first line"),
        ("%%explore missing(1)\npass", "NameError: name 'missing'"),
        ("%%explore fill(ran := 1)\n1 / 0", "ZeroDivisionError"),
    ],
)
def test_mistakes_are_named_and_nothing_runs_after_them(run, cell, message):
    assert run(cell).startswith(message)
    assert run("'ran' in dir()") == "False"
