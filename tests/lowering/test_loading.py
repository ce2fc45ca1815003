"""`wb.load` on what Triton itself dumps, and on files as people really have them."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import workbench as wb
from tests.sample_kernels import line_of, softmax, transpose
from workbench import files

OLD = (Path(__file__).parent.parent / "samples/sine_2022.ttgir").read_text()


def loaded(tmp_path, content, name="dump.txt"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return wb.load(tmp_path / name)


def test_a_cache_folder(dumped):
    lowering = wb.load(dumped / "cache", kernel="softmax")
    assert (lowering.name, lowering.target, lowering.settings["num_warps"]) == ("softmax", "sm_90", "4")
    assert list(lowering.stages) == ["ttir", "ttgir", "llir", "ptx", "sass"]

    load, largest = line_of(softmax, "tl.load"), line_of(softmax, "tl.max")
    assert all(stage.lines_for(load) and stage.lines_for(largest) for stage in lowering.stages.values())
    assert lowering.instructions(load)["LDG.E.128"] == 2
    assert {(load, "access"), (largest, "reduction")} <= {(each.line, each.kind) for each in lowering.findings}


@pytest.mark.parametrize("name", ["cache", "log.txt"])
def test_of_several_kernels_the_latest_opens(dumped, name):
    latest = wb.load(dumped / name)
    assert (latest.name, latest.target, latest.settings["kernel"]) == ("transpose", "gfx942", "1 of 0–1")
    assert next(value for value in latest.values if "load" in value.op).line == line_of(transpose, "tl.load")
    assert wb.load(dumped / name, kernel=0).name == "softmax"
    with pytest.raises(wb.WorkbenchError, match=r"Did you mean softmax.*0: softmax, 1: transpose"):
        wb.load(dumped / name, kernel="sofmax")


def test_a_log_has_the_stages_that_the_cache_has(dumped):
    for kernel in ("softmax", "transpose"):
        logged = wb.load(dumped / "log.txt", kernel)
        diff = wb.diff(logged, wb.load(dumped / "cache", kernel))
        assert [name for name in diff.stage_names if not diff.stage(name).changed] == ["ttir", "ttgir"]
        assert "llvm.func" in logged.stages["mlir"].text
        assert not any("More of it" in step.text for step in logged.passes)


@pytest.mark.parametrize("stage", ["ttir", "ttgir", "llir", "ptx", "amdgcn"])
def test_one_file_is_known_by_what_it_holds(dumped, tmp_path, stage):
    file = sorted((dumped / "cache").glob(f"*/*.{stage}"), key=lambda file: file.name)[0]
    lowering = loaded(tmp_path, file.read_bytes())
    assert (list(lowering.stages), lowering.name) == ([stage], file.stem)
    assert lowering.stages[stage].lines_for(line_of({"softmax": softmax, "transpose": transpose}[file.stem], "tl.load"))


def test_an_hlo_file(tmp_path):
    import jax

    text = jax.jit(lambda x: x.T + 1).lower(jax.ShapeDtypeStruct((4, 8), "float32")).compile().as_text()
    lowering = loaded(tmp_path, text)
    assert list(lowering.stages) == ["hlo"]
    assert {(4, 8), (8, 4)} <= {value.layout.shape for value in lowering.values if value.layout}


def test_ttgir_of_2022_with_one_encoding_that_is_not_understood(tmp_path):
    lowering = loaded(tmp_path, OLD)
    values = {value.op: value for value in lowering.values}
    assert lowering.name == "sine_0d1d"
    for op, dtype in [("tt.getelementptr", "!tt.ptr<f32>"), ("triton_gpu.cmpi", "i1"), ("tt.ext_elemwise", "f32")]:
        assert values[op].dtype == dtype
        assert values[op].layout.table[0, 0, 1].tolist() == [2, 3, 258, 259]
    assert (values["select"].dtype, values["tt.load"].dtype) == ("f32", "f32")

    (marked,) = [value for value in lowering.values if value.problem]
    assert (marked.name, marked.layout) == ("%8", None)


@pytest.mark.parametrize(
    "saved",
    [
        OLD.replace("\n", "\r\n").encode("utf-8-sig"),
        OLD.replace("\n", "\r\n").encode("utf-16"),
        OLD.replace("\n", "\r\r\n").encode("utf-16-be"),
        OLD.replace("\n", " \t\n").encode(),
        OLD.replace("\n", "\r").rstrip().encode(),
    ],
    ids=["Notepad", "PowerShell", "doubled returns", "padded", "returns alone"],
)
def test_however_an_editor_saved_it(tmp_path, saved):
    assert loaded(tmp_path, saved, "BUG.TTGIR").stages["ttgir"].text == OLD


@pytest.mark.parametrize(
    "prefix", ["[rank0]: ", "> ", "    ", "2027-01-04T12:00:{:02}.1Z ", "\x1b[36m(Core_0 pid=7{})\x1b[0m "]
)
def test_what_a_log_puts_before_each_line(dumped, tmp_path, prefix):
    def prefixed(text):
        return "".join(f"{prefix.format(number % 60)}{line}\n" for number, line in enumerate(text.splitlines()))

    assert loaded(tmp_path, prefixed(OLD)).stages["ttgir"].text == OLD
    assert loaded(tmp_path, prefixed((dumped / "log.txt").read_text())).passes == wb.load(dumped / "log.txt").passes


def test_two_modules_in_one_file_keep_their_own_aliases(dumped, tmp_path):
    first, second = (wb.load(dumped / "cache", kernel) for kernel in ("softmax", "transpose"))
    loaded(tmp_path, f"Before:\n{first.stages['ttgir'].text}\nAfter:\n{second.stages['ttgir'].text}")
    for expected in (first, second):
        found = wb.load(tmp_path / "dump.txt", expected.name).values
        assert [(each.line, each.encoding) for each in found] == [
            (each.line, each.encoding) for each in expected.values
        ]

    fragment = "\n".join(OLD.split("\n")[index] for index in (0, 4)) + "\n"
    values = loaded(tmp_path, fragment + fragment.replace("Thread = [2]", "Thread = [4]")).values
    assert [value.layout.vector for value in values] == [2, 4]


def test_a_log_that_was_cut_off_ends_at_its_last_whole_module(dumped, tmp_path):
    log = (dumped / "log.txt").read_text()
    cut = log[: log.index("tt.store", log.index("tritongpu-optimize-thread-locality"))]
    reductions = {each.line for each in loaded(tmp_path, cut).findings if each.kind == "reduction"}
    assert reductions == {line_of(softmax, "tl.max"), line_of(softmax, "tl.sum")}


def test_comments_tabs_and_a_legacy_code_page_change_no_value(tmp_path):
    edited = OLD.replace("    %", "\t%").replace("#blocked>\n", "#blocked> // ¿lento?\n").encode("cp1252")
    assert loaded(tmp_path, edited).values == loaded(tmp_path, OLD).values


@given(st.data())
def test_a_dump_cut_anywhere_opens_or_is_refused(dumped, tmp_path_factory, data):
    file = data.draw(st.sampled_from(sorted((dumped / "cache").glob("*/softmax.[tlp]*"), key=lambda file: file.name)))
    text = file.read_text()
    start = data.draw(st.integers(0, len(text)))
    cut = text[:start] + text[start + data.draw(st.sampled_from([1, 7, 300, 10**6])) :]
    try:
        lowering = loaded(tmp_path_factory.getbasetemp(), cut)
    except wb.WorkbenchError:
        return
    assert all(value.layout or value.problem or not value.encoding for value in lowering.values)
    assert all(finding.message for finding in lowering.findings)


def test_aliases_that_never_end(tmp_path):
    doubling = "".join(
        f"#a{n + 1} = #ttg.x<#a{n}, #a{n}>\n#loc{n} = loc(fused[#loc{n + 1}, #loc{n + 1}, #loc0])\n"
        for n in range(2000)
    )
    (value,) = loaded(tmp_path, doubling + "%0 = tt.splat %a : i32 -> tensor<4xi32, #a2000> loc(#loc0)").values
    assert value.problem


def test_what_cannot_be_opened(tmp_path, monkeypatch):
    for content, message in [(b"", "is empty"), (b"\x7fELF\0\0\1", "holds nothing"), (b"import triton", "Give TTIR")]:
        with pytest.raises(wb.WorkbenchError, match=message):
            loaded(tmp_path, content)
    with pytest.raises(wb.WorkbenchError, match="takes a file's path"):
        wb.load(OLD)
    with pytest.raises(wb.WorkbenchError, match="No such file"):
        wb.load(tmp_path / "absent.ttgir")
    with pytest.raises(wb.WorkbenchError, match=r"has no \.ttir"):
        wb.load(tmp_path)

    with (tmp_path / "huge").open("wb") as file:
        file.truncate(files.MOST_BYTES + 1)
    with pytest.raises(wb.WorkbenchError, match="limit of 128 MiB"):
        wb.load(tmp_path / "huge")
