"""How much input is accepted. Each limit is checked before anything of that size is allocated."""

from workbench.errors import WorkbenchError

MAX_POSITIONS = 2**26
"""Elements of a tensor, and entries of a table with copies and padding counted: 8192x8192."""

MAX_RANK = 26
MAX_CHARACTERS = 1_000_000
MAX_NESTING = 64
MAX_VALUES = 20_000
"""Numbers, lists and names in one layout, with its aliases expanded."""


def check_limit(amount: int, limit: int, what: str) -> None:
    """Refuse an amount past its limit. `what` completes "the limit of 64 ..."."""
    if amount > limit:
        raise WorkbenchError(f"This is past the limit of {limit:,} {what}. Use something smaller.")
