"""Checking a config file's values with pydantic, and wording what it finds wrong."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hakotui.base.errors import BadValueError, InputError
from hakotui.base.messages import Words, listed, msg, plural, translated
from hakotui.config.flags import FlagSettings, check_flag_names
from hakotui.config.settings import Settings

_OUT_OF_RANGE = ("greater_than_equal", "less_than_equal")
_WRONG_TYPES = {
    "tuple_type": msg("Input should be a list"),
    "string_type": msg("Input should be a valid string"),
    "finite_number": msg("Input should be a finite number"),
    **dict.fromkeys(("dict_type", "dataclass_type"), msg("Input should be a table")),
    **dict.fromkeys(("bool_type", "bool_parsing"), msg("Input should be a valid boolean")),
    **dict.fromkeys(("float_type", "float_parsing"), msg("Input should be a valid number")),
    **dict.fromkeys(
        ("int_type", "int_parsing", "int_from_float"), msg("Input should be a valid integer")
    ),
}


def validated(values: dict[str, Any], path: Path) -> Settings:
    """Takes the tables read so far. Raises `InputError` on `path` for the first wrong key."""
    try:
        settings = TypeAdapter(Settings).validate_python(values)
        check_flag_names(values.get("flags", ()))
    except BadValueError as error:
        raise InputError(error.message, path) from None
    except ValidationError as error:
        raise InputError(_problem(error.errors()[0]), path) from None
    for name, value in values.get("thresholds", {}).items():
        if isinstance(value, bool):  # pydantic would read it as 0 or 1
            problem = msg("{key}: should be a number, not true or false", key=f"thresholds.{name}")
            raise InputError(problem, path)
    return settings


def described_keys(section: Any = None, prefix: str = "") -> dict[str, Mapping[str, Any]]:
    """Each key's dotted name, with its description and constraints."""
    section = section or Settings()
    keys: dict[str, Mapping[str, Any]] = {}
    for entry in fields(section):
        keys[prefix + entry.name] = entry.metadata
        if is_dataclass(value := getattr(section, entry.name)):
            keys |= described_keys(value, f"{prefix}{entry.name}.")
    return keys


def _problem(error: Mapping[str, Any]) -> Words:
    location = [str(part) for part in error["loc"]]
    if error["type"] == "unexpected_keyword_argument":
        return _unknown_key(location)
    key = ".".join(location)
    about = described_keys().get(key, {})
    if error["type"] in _OUT_OF_RANGE and {"ge", "le"} <= about.keys():
        return msg(
            "{key} must be between {least:,} and {most:,} ({description})",
            key=key,
            least=about["ge"],
            most=about["le"],
            description=translated(about["description"]),
        )
    return msg("{key}: {problem}", key=key, problem=_wrong_value(error))


def _wrong_value(error: Mapping[str, Any]) -> Words:
    """By pydantic's code for the error. For a rare one, its own English sentence."""
    kind, context = error["type"], error.get("ctx", {})
    if isinstance(own := context.get("error"), BadValueError):
        return own.message
    if kind == "literal_error":
        others, _, last = context["expected"].rpartition(" or ")
        if others:
            return msg("Input should be {others} or {last}", others=others, last=last)
        return msg("Input should be {choices}", choices=last)
    if kind == "greater_than_equal":
        return msg("Input should be greater than or equal to {least:g}", least=context["ge"])
    if kind == "less_than_equal":
        return msg("Input should be less than or equal to {most:g}", most=context["le"])
    if kind == "too_short":
        return plural(
            "The list should have at least {count} item",
            "The list should have at least {count} items",
            context["min_length"],
        )
    return _WRONG_TYPES.get(kind) or str(error["msg"])


def _unknown_key(location: list[str]) -> Words:
    key, known = ".".join(location), list(described_keys())
    if location[0] == "flags":
        known = [f"flags.{location[1]}.{each.name}" for each in fields(FlagSettings)]
    close = [name for name in known if name.endswith(f".{location[-1]}")]
    if close := close or get_close_matches(key, known, n=1, cutoff=0.75):
        return msg("unknown key {key}; did you mean {close}?", key=key, close=close[0])
    siblings = [name for name in known if name.split(".")[:-1] == location[:-1]]
    return msg("unknown key {key}; use one of {keys}", key=key, keys=listed(siblings))
