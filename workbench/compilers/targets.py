"""The GPUs that a kernel can be compiled for. Triton aborts on one that it does not know, so the list is closed."""

from dataclasses import dataclass

from workbench.errors import WorkbenchError, suggestion


@dataclass(frozen=True)
class Target:
    name: str
    backend: str
    arch: int | str
    lanes: int

    @property
    def stages(self) -> tuple[str, ...]:
        return ("ttir", "ttgir", "llir", *(("ptx", "sass") if self.backend == "cuda" else ("amdgcn",)))


NVIDIA = {f"sm_{arch}": Target(f"sm_{arch}", "cuda", arch, 32) for arch in (75, 80, 86, 89, 90, 100, 120)}
AMD = {arch: Target(arch, "hip", arch, 64) for arch in ("gfx90a", "gfx942", "gfx950")}
TARGETS = NVIDIA | AMD
CARDS = {"t4": "sm_75", "a100": "sm_80", "a10": "sm_86", "l4": "sm_89", "h100": "sm_90", "h200": "sm_90"}
CARDS |= {"b200": "sm_100", "mi250": "gfx90a", "mi300x": "gfx942", "mi355x": "gfx950"}
USUAL_TARGETS = ("sm_80", "sm_90", "sm_100", "gfx942")


def find_target(name: object) -> Target:
    """Also takes the spellings that compilers print: "sm90" and "sm_90a", and the names of some cards."""
    spelling = str(name).strip().lower()
    spelling = CARDS.get(spelling, spelling)
    if spelling.startswith("sm"):
        spelling = "sm_" + spelling[2:].removeprefix("_").removesuffix("a")
    if spelling not in TARGETS:
        hint = suggestion(spelling, TARGETS)
        raise WorkbenchError(f"Unknown target {name!r}.{hint} The targets are {', '.join(TARGETS)}.")
    return TARGETS[spelling]
