"""What every table of the config file shares."""

from collections.abc import Callable
from dataclasses import Field, dataclass, field
from typing import Any, ClassVar, Literal, TypeVar, get_origin

_Value = TypeVar("_Value")
LARGEST = 1_000_000


class Section:
    """A table of the config file: a dataclass that pydantic validates.

    Importing pydantic would slow every start, so that happens only when there is a config file.
    """

    __pydantic_config__: ClassVar[dict[str, Any]] = {"extra": "forbid", "allow_inf_nan": False}


@dataclass(frozen=True)
class Bounds:
    """For `Annotated`: the range of a list's items, which `setting` cannot reach."""

    ge: float
    le: float

    def __get_pydantic_core_schema__(self, source: Any, handler: Callable[[Any], Any]) -> Any:
        return handler(source) | vars(self)


def setting(
    default: _Value,
    description: str,
    *,
    shareable: bool | Callable[[Any], bool] = False,
    **constraints: float,
) -> _Value:
    """One key. `constraints` are those of `pydantic.Field`, such as `ge` and `le`.

    `shareable` is for text or a switch, or those values of it, that anyone's repository may set.
    """
    about = {"description": description, "shareable": shareable, **constraints}
    return field(default=default, metadata=about)


def fraction(default: float, description: str) -> float:
    return setting(default, description, ge=0, le=1)


def table(make: Callable[[], _Value], description: str, *, shareable: bool = False) -> _Value:
    """A key that holds a table; `make` gives its default."""
    about = {"description": description, "shareable": shareable}
    return field(default_factory=make, metadata=about)


def may_be_shared(key: Field[Any], value: Any) -> bool:
    """Whether a file that came with a repository may give the key this value.

    A number or a fixed choice cannot name a server, a key, a model, a path or a command. Any other
    setting is the user's alone, unless it is declared `shareable`.
    """
    if key.type in (int, float, int | None, float | None) or get_origin(key.type) is Literal:
        return True
    shareable = key.metadata.get("shareable", False)
    return bool(shareable(value) if callable(shareable) else shareable)
