"""Pydantic for files that people write by hand: any spelling of a key, numbers in quotes."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator

from hakotui.base.errors import BadValueError, InputError, cause_of
from hakotui.base.messages import Words, msg
from hakotui.base.values import as_integer, as_number, as_text, field_name


def _text(value: Any) -> str | None:
    return (as_text(value) or "").strip() or None


def as_sequence(value: Any) -> tuple[Any, ...]:
    if value not in (None, "") and not isinstance(value, list | tuple):
        raise BadValueError(msg('not a list; write ["…", "…"]'))
    return tuple(value or ())


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(filter(None, map(_text, as_sequence(value))))


Text = Annotated[str, BeforeValidator(_text)]
OptionalText = Annotated[str | None, BeforeValidator(_text)]
Texts = Annotated[tuple[str, ...], BeforeValidator(_texts)]
Number = Annotated[float, BeforeValidator(as_number)]
Whole = Annotated[int, BeforeValidator(as_integer)]


def with_plain_keys(document: dict[str, Any]) -> dict[str, Any]:
    return {field_name(key): value for key, value in document.items()}


class Handwritten(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, given: Any) -> Any:
        return cls.filled_in(with_plain_keys(given)) if isinstance(given, dict) else given

    @classmethod
    def filled_in(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """The fields as given, with the defaults that depend on other fields."""
        return fields

    @classmethod
    def of(cls, fields: dict[str, Any], source: Path | None = None) -> Self:
        """From values as they were typed. An `InputError` names the key at fault."""
        try:
            return cls.model_validate(fields)
        except ValidationError as error:
            raise InputError(_problem_in(error), source) from None


def _problem_in(error: ValidationError) -> Words:
    """The first fault, as one line that names its key."""
    fault = error.errors()[0]
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"])
    key = "".join(parts).removeprefix(".")
    if fault["type"] in ("missing", "too_short") or fault["input"] is None:
        return msg("{key} is missing or empty; add it", key=key)
    context = fault.get("ctx", {})
    match fault["type"]:
        case "extra_forbidden":
            return msg("unknown key {key}; correct or remove it", key=key)
        case "model_type" | "dict_type":
            return msg("{key} must be a table of keys and values", key=key)
        case "value_error":
            problem = cause_of(context["error"])
        case "greater_than":
            return msg("{key} must be greater than {bound}", key=key, bound=_plain(context["gt"]))
        case "greater_than_equal":
            least = _plain(context["ge"])
            return msg("{key} must be greater than or equal to {bound}", key=key, bound=least)
        case "less_than_equal":
            most = _plain(context["le"])
            return msg("{key} must be less than or equal to {bound}", key=key, bound=most)
        case "literal_error":
            return msg("{key} must be {choices}", key=key, choices=context["expected"])
        case "bool_type" | "bool_parsing":
            return msg("{key} must be true or false", key=key)
        case _:
            problem = fault["msg"]
    return msg("{key}: {problem}", key=key, problem=problem) if key else problem


def _plain(bound: float) -> float:
    """1.0 as 1."""
    return int(bound) if bound == int(bound) else bound
