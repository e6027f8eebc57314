"""Checking a config file's values with pydantic, and wording what it finds wrong."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from hakotui.base.errors import InputError
from hakotui.config.settings import Settings

_OUT_OF_RANGE = ("greater_than_equal", "less_than_equal")


def validated(values: dict[str, Any], path: Path) -> Settings:
    """Takes the tables read so far. Raises `InputError` on `path` for the first wrong key."""
    try:
        settings = TypeAdapter(Settings).validate_python(values)
    except ValidationError as error:
        raise InputError(_problem(error.errors()[0]), path) from None
    for name, value in values.get("thresholds", {}).items():
        if isinstance(value, bool):  # pydantic would read it as 0 or 1
            raise InputError(f"thresholds.{name}: should be a number, not true or false", path)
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


def _problem(error: Mapping[str, Any]) -> str:
    location = [str(part) for part in error["loc"]]
    if error["type"] == "unexpected_keyword_argument":
        return _unknown_key(location)
    key = ".".join(location)
    about = described_keys().get(key, {})
    if error["type"] in _OUT_OF_RANGE and {"ge", "le"} <= about.keys():
        return f"{key} must be between {about['ge']:,} and {about['le']:,} ({about['description']})"
    message = error["msg"].removeprefix("Value error, ")
    return f"{key}: {message.replace('valid tuple', 'list').replace('Tuple', 'The list')}"


def _unknown_key(location: list[str]) -> str:
    key, known = ".".join(location), list(described_keys())
    close = [name for name in known if name.endswith(f".{location[-1]}")]
    if close := close or get_close_matches(key, known, n=1, cutoff=0.75):
        return f"unknown key {key}; did you mean {close[0]}?"
    siblings = [name for name in known if name.split(".")[:-1] == location[:-1]]
    return f"unknown key {key}; use one of {', '.join(siblings)}"
