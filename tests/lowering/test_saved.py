"""A saved lowering opens whole, with no compiler, and a damaged one says so."""

import io
import json
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import workbench as wb
from tests.sample_kernels import rows, softmax
from workbench.lowering import saved

SAMPLE = Path(__file__).parent.parent / "samples/version_1.wbl"


def everything(lowering):
    stages = {name: (stage.text, stage.origins) for name, stage in lowering.stages.items()}
    parts = (lowering.sources, lowering.values, lowering.resources, lowering.findings, lowering.occupancy)
    return repr(lowering), stages, lowering.passes, parts


@pytest.mark.parametrize("target", ["sm_90", "gfx942"])
def test_everything_comes_back(tmp_path, target):
    lowering = wb.lower(softmax, rows(), rows(), 1001, BLOCK=1024, target=target)
    assert everything(wb.load(lowering.save(tmp_path / "a.wbl"))) == everything(lowering)


def test_version_1_opens_whole_with_neither_compiler(tmp_path):
    script = f"""
import sys
sys.modules.update(triton=None, jax=None)
import workbench as wb
low = wb.load({str(SAMPLE)!r})
assert repr(low) == "double(BLOCK=512) for sm_90: ttir → ttgir → llir → ptx → sass", low
assert (low.resources.registers, len(low.passes), low.sources[1].function) == (16, 73, "scaled")
assert [finding.kind for finding in low.findings] == ["narrow-access"] * 2
assert next(v for v in low.values if v.op == "tt.load").layout.table[0, 0, 1].tolist() == [4, 5, 6, 7]
low.save("again.wbl"), low.save("page.html"), low.save("picture.png")
"""
    subprocess.run([sys.executable, "-c", script.replace('save("', f'save("{tmp_path}/')], check=True)
    assert everything(wb.load(tmp_path / "again.wbl")) == everything(wb.load(SAMPLE))


def with_manifest(**changes):
    stream = io.BytesIO()
    with zipfile.ZipFile(SAMPLE) as old, zipfile.ZipFile(stream, "w") as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, json.dumps(json.loads(content) | changes) if name == "lowering.json" else content)
    return stream.getvalue()


def flipped(content):
    middle = len(content) // 2
    return content[:middle] + bytes(byte ^ 255 for byte in content[middle : middle + 200]) + content[middle + 200 :]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: content[:-100], "damaged"),
        (lambda content: b"", "damaged"),
        (flipped, "damaged"),
        (lambda _: with_manifest(version=2), "format version 2.*Upgrade"),
        (lambda _: with_manifest(format="other"), "not a saved lowering"),
        (lambda _: with_manifest(stages=[]), "no stages"),
        (lambda _: with_manifest(stages=[{"name": "ptx", "text": "gone", "passes": []}]), "damaged.*gone"),
        (lambda _: with_manifest(name=3), "damaged.*not of type str"),
        (lambda _: with_manifest(resources={"registers": 1}), "damaged"),
    ],
)
def test_a_damaged_or_newer_file(tmp_path, damage, message):
    (tmp_path / "a.wbl").write_bytes(damage(SAMPLE.read_bytes()))
    with pytest.raises(wb.WorkbenchError, match=message):
        wb.load(tmp_path / "a.wbl")


def test_past_the_limit_nothing_is_unpacked_or_overwritten(tmp_path, monkeypatch):
    lowering = wb.load(SAMPLE)
    (tmp_path / "a.wbl").write_text("kept")
    monkeypatch.setattr(saved, "MOST_UNPACKED_BYTES", 1000)
    for attempt in (lambda: wb.load(SAMPLE), lambda: lowering.save(tmp_path / "a.wbl")):
        with pytest.raises(wb.WorkbenchError, match="limit"):
            attempt()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["kept"]
