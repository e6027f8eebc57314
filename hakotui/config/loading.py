"""Reading the user-wide config, then `hakotui.toml` in the working folder over it."""

import os
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import platformdirs
from platformdirs.unix import Unix

from hakotui.base.catalogue import Language, language_of_locale
from hakotui.base.errors import InputError
from hakotui.base.files import read_text
from hakotui.base.limits import MEBIBYTE, TOO_DEEP
from hakotui.base.messages import msg
from hakotui.config.section import may_be_shared
from hakotui.config.settings import Settings

_LOCAL_FILE = Path("hakotui.toml")


def config_files() -> list[Path]:
    """Every place for a config file; a later one overrides an earlier one key by key."""
    # The two differ on macOS only, where terminal users expect ~/.config to work as well.
    folders = (Unix("hakotui").user_config_path, platformdirs.user_config_path("hakotui"))
    return [*(folder / "config.toml" for folder in dict.fromkeys(folders)), _LOCAL_FILE]


def load_settings() -> Settings:
    """The defaults with each config file over them. Raises `InputError` for a wrong file."""
    settings, merged = Settings(), dict[str, Any]()
    for path in filter(os.path.lexists, config_files()):
        from hakotui.config.validation import validated  # imports pydantic

        values = _read_toml(path)
        if path == _LOCAL_FILE:
            _refuse_unshareable(values, settings)
        merged = _merge(merged, values)
        if isinstance(flags := values.get("flags"), dict):
            merged["flags"] |= flags  # whole: another file's `among` would change what it counts
        masked = settings.ort.mask_words
        settings = validated(merged, path)
        if path == _LOCAL_FILE:  # it may hide more words, but not bring any to light
            masked = tuple(dict.fromkeys(masked + settings.ort.mask_words))
            settings = replace(settings, ort=replace(settings.ort, mask_words=masked))
    return settings


def configured_language() -> Language:
    """Read ahead of the other keys, so that what is wrong with them is said in this language."""
    named = None
    for path in filter(os.path.lexists, config_files()):
        with suppress(InputError):  # `load_settings` reports it
            named = _read_toml(path).get("language", named)
    return "ja" if named == "ja" else "en" if named == "en" else language_of_locale()


def _refuse_unshareable(values: dict[str, Any], section: Any, prefix: str = "") -> None:
    for key in fields(section):
        value, inner = values.get(key.name), getattr(section, key.name)
        if is_dataclass(inner):
            if isinstance(value, dict):
                _refuse_unshareable(value, inner, f"{prefix}{key.name}.")
        elif value is not None and not may_be_shared(key, value):
            problem = msg(
                "{key} may not be set in a file that can come with a repository; "
                "if you trust it, move it to {path}",
                key=prefix + key.name,
                path=config_files()[0],
            )
            raise InputError(problem, _LOCAL_FILE)


def _read_toml(path: Path) -> dict[str, Any]:
    import tomllib

    try:
        values = tomllib.loads(read_text(path, MEBIBYTE))
        if isinstance(values.get("keys"), dict):
            values["keys"] = _undotted(values["keys"])
        return values
    except ValueError as error:
        raise InputError(msg("not valid TOML: {cause}", cause=error), path) from None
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
