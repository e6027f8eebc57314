"""Reading the user-wide config, then `hakotui.toml` in the working folder over it."""

import os
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

from hakotui.config.settings import Settings
from hakotui.errors import InputError
from hakotui.files.limits import MEBIBYTE, TOO_DEEP
from hakotui.files.source import read_text
from hakotui.files.storage import config_folder


def load_settings() -> Settings:
    settings, merged = Settings(), dict[str, Any]()
    for path in (config_folder() / "config.toml", Path("hakotui.toml")):
        if os.path.lexists(path):
            merged = _merge(merged, _read_toml(path))
            settings = _validate(merged, path)
    return settings


def _read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        values = tomllib.loads(read_text(path, MEBIBYTE))
        if isinstance(values.get("keys"), dict):
            values["keys"] = _undotted(values["keys"])
        return values
    except ValueError as error:
        raise InputError(f"not valid TOML: {error}", path) from None
    except RecursionError:
        raise InputError(TOO_DEEP, path) from None


def _undotted(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `runs.sort = "x"` as a table in a table; here it is one name."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        is_table = isinstance(value, dict)
        flat |= _undotted(value, f"{prefix}{key}.") if is_table else {prefix + key: value}
    return flat


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def _validate(values: dict[str, Any], path: Path) -> Settings:
    from pydantic import TypeAdapter, ValidationError

    try:
        settings = TypeAdapter(Settings).validate_python(values)
    except ValidationError as error:
        first = error.errors()[0]
        location = [str(part) for part in first["loc"]]
        if first["type"] == "unexpected_keyword_argument":
            raise InputError(_unknown_key(location), path) from None
        problem = first["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
        raise InputError(f"{'.'.join(location)}: {problem}", path) from None
    for name, value in values.get("thresholds", {}).items():
        if isinstance(value, bool):  # pydantic would read it as 0 or 1
            raise InputError(f"thresholds.{name}: should be a number, not true or false", path)
    return settings


def _unknown_key(location: list[str]) -> str:
    from difflib import get_close_matches

    key = ".".join(location)
    known = _keys(Settings())
    close = [name for name in known if name.endswith(f".{location[-1]}")]
    if close := close or get_close_matches(key, known, n=1, cutoff=0.75):
        return f"unknown key {key}; did you mean {close[0]}?"
    siblings = [name for name in known if name.split(".")[:-1] == location[:-1]]
    return f"unknown key {key}; use one of {', '.join(siblings)}"


def _keys(section: Any, prefix: str = "") -> list[str]:
    names = []
    for entry in fields(section):
        names.append(prefix + entry.name)
        if is_dataclass(value := getattr(section, entry.name)):
            names += _keys(value, f"{prefix}{entry.name}.")
    return names
