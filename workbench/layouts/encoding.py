"""An encoding is a rule with fields, such as `#ttg.blocked<{...}>`. Given a shape, it yields a table."""

import dataclasses
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, NamedTuple

from workbench.errors import WorkbenchError, suggestion
from workbench.layouts.limits import MAX_RANK, check_limit
from workbench.layouts.linear import Bases, Ints, Matrix, Table, bases_from_table, is_power_of_two
from workbench.layouts.wording import by

THREAD_AXES = ("block", "warp", "lane", "register")


class Field(NamedTuple):
    """One setting of an encoding, for a control in the playground."""

    name: str
    """As the text spells it. A parent's fields are "parent.warpsPerCTA" and so on."""
    value: Any
    """An int, a bool, a tuple of ints, or something deeper that is best edited as `text`."""
    text: str
    """The value as it is typed. `Layout.replace` takes this form too."""
    meaning: str
    choices: tuple[Any, ...]
    """Sensible values of an int or bool, or of each entry of a tuple of ints. Empty where any may be typed."""


class Level(NamedTuple):
    """One level of a tiling: it cuts each piece of the level before, or the whole tensor, into smaller pieces."""

    extent: Ints
    """The shape of a piece, with the tensor's rank. The last level's pieces are single elements."""
    counts: Ints
    """How many pieces that makes along each dimension."""
    roles: tuple[str, ...]
    """For each dimension, what tells those pieces apart: "warp", "lane", "register" or "vector"; "" if uncut."""
    words: str


def about(name: str, meaning: str, choices: Iterable[Any] = ()) -> dict[str, Any]:
    """The metadata of a field: its name in text, what it means, and the values worth trying."""
    return {"name": name, "meaning": meaning, "choices": tuple(choices)}


@dataclasses.dataclass(frozen=True)
class Encoding(ABC):
    """A frozen dataclass that validates itself. Attributes have the names that Gluon or Mosaic give them."""

    kind: ClassVar[str]
    has_own_shape: ClassVar[bool] = False
    """Whether the text fixes the shape, which is then `tile`."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            _check_type(field.metadata.get("name", field.name), getattr(self, field.name), field.type)
        self.check()

    @abstractmethod
    def check(self) -> None:
        """Raise if the fields break a rule."""

    @property
    @abstractmethod
    def text(self) -> str: ...

    @property
    @abstractmethod
    def axes(self) -> tuple[str, ...]:
        """The names of the table's axes, slowest first."""

    @property
    @abstractmethod
    def tile(self) -> Ints:
        """The shape that the pattern covers once, which is used when none is given."""

    @abstractmethod
    def sizes(self, shape: Ints) -> Ints:
        """The table's shape, without building it. Raises if the encoding cannot hold `shape`."""

    @abstractmethod
    def table(self, shape: Ints) -> Table: ...

    @abstractmethod
    def describe(self, shape: Ints) -> list[str]:
        """Sentences on what the fields mean for this shape."""

    def bases(self, shape: Ints) -> Bases | None:
        return bases_from_table(self.table(shape), self.axes, shape)

    def vector(self, shape: Ints) -> int:
        return 1

    def levels(self, shape: Ints) -> tuple[Level, ...]:
        return ()

    def reshaped(self, shape: Ints) -> "Encoding":
        """The same rule for another shape. Only those that spell the shape out in their text change."""
        return self

    def spell(self, value: Any) -> str:
        """A field's value as this encoding's text writes it."""
        return repr(value)

    @classmethod
    def declared(cls) -> list[dataclasses.Field[Any]]:
        """The dataclass's fields, with those that a base class adds by keyword last."""
        return sorted(dataclasses.fields(cls), key=lambda field: field.kw_only is True)

    def fields(self) -> list[Field]:
        found = []
        for field in self.declared():
            value = getattr(self, field.name)
            if isinstance(value, Encoding):
                found += [inner._replace(name=f"{field.name}.{inner.name}") for inner in value.fields()]
            elif field.metadata:
                choices = (False, True) if field.type is bool else field.metadata["choices"]
                found.append(
                    Field(field.metadata["name"], value, self.spell(value), field.metadata["meaning"], choices)
                )
        return found

    def replace(self, changes: dict[str, Any]) -> "Encoding":
        """A copy with the fields that `fields()` names changed, all at once."""
        own: dict[str, Any] = {}
        inherited = {}
        parent = getattr(self, "parent", None)
        for name, value in changes.items():
            if parent and name.startswith("parent."):
                inherited[name.removeprefix("parent.")] = value
            else:
                own[self.attribute(name)] = value

        if parent and inherited:
            own["parent"] = parent.replace(inherited)
        return dataclasses.replace(self, **own)

    @classmethod
    def attribute(cls, name: str) -> str:
        """The attribute for a field's name in either spelling."""
        known = {field.name: field.name for field in dataclasses.fields(cls)}
        known |= {field.metadata["name"]: field.name for field in dataclasses.fields(cls) if field.metadata}
        if name not in known:
            raise WorkbenchError(f"The {cls.kind} layout has no field {name[:60]}.{suggestion(name, known)}")
        return known[name]


def are_ints(value: Any) -> bool:
    return isinstance(value, tuple) and all(type(entry) is int for entry in value)


def _check_type(name: str, value: Any, expected: Any) -> None:
    if expected is int:
        require(type(value) is int, name, value, "be a whole number")
    elif expected is bool:
        require(type(value) is bool, name, value, "be true or false")
    elif expected == Ints:
        require(are_ints(value), name, value, "be a list of whole numbers")
        check_limit(len(value), MAX_RANK, f"entries in {name}")
    elif expected == Matrix:
        require(isinstance(value, tuple) and all(map(are_ints, value)), name, value, "be a list of lists of numbers")
        check_limit(max(map(len, value), default=0), MAX_RANK, f"dimensions in {name}")


def require(condition: bool, name: str, value: Any, rule: str) -> None:
    """Raise an error that names the field, its value and the rule. `rule` completes "it must ..."."""
    if not condition:
        shown = value.kind if isinstance(value, Encoding) else reprlib.repr(_as_lists(value))
        raise WorkbenchError(f"{name} is {shown}, but it must {rule}.")


def require_one_of(name: str, value: Any, allowed: Sequence[Any]) -> None:
    require(value in allowed, name, value, "be " + " or ".join(str(_as_lists(option)) for option in allowed))


def require_powers_of_two(name: str, value: int | Ints) -> None:
    if isinstance(value, int):
        require(is_power_of_two(value), name, value, "be a power of two")
    else:
        require(all(map(is_power_of_two, value)), name, value, "hold only powers of two")


def require_rank(name: str, value: Sequence[Any], rank: int) -> None:
    require(len(value) == rank, name, value, f"have one entry for each dimension, and the rank is {rank}")


def require_order(name: str, order: Ints) -> None:
    dims = list(range(max(1, len(order))))
    require(sorted(order) == dims, name, order, f"name each of the dimensions {dims} once")


def require_own_shape(shape: Ints, own: Ints) -> None:
    require(shape == own, "shape", shape, f"be {by(own)}, the shape that this layout is written for")


def require_shape_rank(shape: Ints, rank: int) -> None:
    if len(shape) != rank:
        raise WorkbenchError(f"The layout has rank {rank}, but the shape {by(shape)} has rank {len(shape)}.")


def _as_lists(value: Any) -> Any:
    """A value as messages show it. Python refuses to print an int of thousands of digits."""
    if isinstance(value, int) and value.bit_length() > 64:
        return "a huge number"
    return [_as_lists(entry) for entry in value] if type(value) is tuple else value
