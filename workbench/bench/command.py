"""`workbench bench`: the built-in kernels beside their peers."""

import sys
from pathlib import Path

from workbench.bench.suites import FAMILIES, cases_of
from workbench.bench.sweep import benchmark
from workbench.errors import WorkbenchError


def run_suite(folder: Path, families: list[str]) -> int:
    """Run the cases of some families, or of all, and give the command's exit status."""
    is_sound = True
    for case in [case for family in families or FAMILIES for case in cases_of(family)]:
        contenders = {name: function for name, function in {**case.contenders, **case.peers}.items() if function}
        try:
            result = benchmark(
                contenders, case.sizes, case.inputs, case.bytes, case.reference, case.size_label, **case.knobs
            )
        except WorkbenchError as error:
            print(f"{case.name}: {error}", file=sys.stderr)
            is_sound = False
            continue

        print(f"{case.name}\n{result}")
        for suffix in (".json", ".png"):
            print(f"Wrote {result.save(folder / (case.name + suffix))}", flush=True)
        if result.interrupted:
            return 130
        is_sound &= not any(point.status in ("failed", "wrong") for point in [*result.points, result.copy])
    return 0 if is_sound else 1
