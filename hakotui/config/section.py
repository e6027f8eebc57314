"""What every table of the config file shares."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

_Value = TypeVar("_Value")
LARGEST = 1_000_000


class Section:
    """A table is a dataclass that pydantic validates. Importing pydantic would slow every start,
    so only reading a config file does."""

    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


@dataclass(frozen=True)
class Bounds:
    """For `Annotated`: the range of a list's items, which `setting` cannot reach."""

    ge: float
    le: float

    def __get_pydantic_core_schema__(self, source: Any, handler: Callable[[Any], Any]) -> Any:
        return handler(source) | vars(self)


def setting(default: _Value, description: str, **constraints: float) -> _Value:
    """One key. `constraints` are those of `pydantic.Field`, such as `ge` and `le`."""
    return field(default=default, metadata={"description": description, **constraints})


def fraction(default: float, description: str) -> float:
    return setting(default, description, ge=0, le=1)


def table(make: Callable[[], _Value], description: str) -> _Value:
    """A key that holds a table; `make` gives its default."""
    return field(default_factory=make, metadata={"description": description})
