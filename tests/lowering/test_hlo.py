"""HLO read from text alone, as a dump has it."""

from workbench.lowering import Lowering, Source

SOURCE = Source("f", "model.py", 1, "def f(x):\n    y = exp(x)\n    return y.T\n")
MODULE = """\
HloModule jit_f, is_scheduled=true

%inner (p: f32[2,3]) -> f32[2,3] {
  %p = f32[2,3]{1,0} parameter(0)
  ROOT %e = f32[2,3]{1,0} exponential(%p), metadata={source_file="model.py" source_line=2}
}

%outer (q: f32[2,3]) -> f32[3,2] {
  %q = f32[2,3]{1,0} parameter(0)
  %nested = f32[2,3]{1,0} fusion(%q), kind=kLoop, calls=%inner
  ROOT %t = f32[3,2]{0,1} transpose(%nested), dimensions={1,0}, metadata={source_file="model.py" source_line=3}
}

ENTRY %main (x: f32[2,3]) -> (f32[3,2], f32[2,3]) {
  %x = f32[2,3]{1,0} parameter(0)
  %fusion.1 = f32[3,2]{0,1} fusion(%x), kind=kInput, calls=%outer
  ROOT %both = (f32[3,2]{0,1}, f32[2,3]{1,0}) tuple(%fusion.1, %x)
}
"""


def lowering_of(text, sources=(SOURCE,)):
    return Lowering("f", "cpu", {}, sources, {"hlo": lambda: text})


def test_a_fusion_has_the_operations_and_lines_of_all_inside_it():
    lowering = lowering_of(MODULE)
    (fusion,) = lowering.fusions

    assert (fusion.name, fusion.kind, fusion.ops) == ("%fusion.1", "kInput", ("exponential", "transpose"))
    assert fusion.lines == [2, 3]
    assert lowering.stages["hlo"].lines_for(2) == [5, fusion.ir_line]


def test_values_have_layouts_with_no_source_at_hand():
    values = {value.name: value for value in lowering_of(MODULE, sources=()).values}

    assert values["%fusion.1"].layout.table.tolist() == [0, 2, 4, 1, 3, 5]
    assert values["%both"].layout is None
    assert values["%e"].line is None
