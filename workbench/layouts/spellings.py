"""Every way of writing each encoding."""

from typing import Any

from workbench.errors import WorkbenchError
from workbench.layouts.distributed import Blocked, Linear, Slice
from workbench.layouts.encoding import Encoding

CONSTANTS: dict[str, Encoding] = {}
CALLS: dict[str, type[Encoding]] = {"blocked": Blocked, "fields": Blocked, "slice": Slice, "linear": Linear}


def require_known(name: str) -> None:
    if name not in CALLS:
        raise WorkbenchError(f"{name} is not a known layout.")


def build(name: str, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    kind = CALLS[name]
    return kind(**{kind.attribute(key): value for key, value in keywords.items()})
