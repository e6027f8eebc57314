"""Every key that the config can remap, found from the screens themselves."""

import pkgutil
from collections.abc import Mapping
from difflib import get_close_matches
from importlib import import_module

from textual.binding import Binding
from textual.keys import KEY_ALIASES, Keys, key_to_character

import hakotui.tui
from hakotui.base.errors import InputError
from hakotui.base.messages import msg

_MODIFIERS = ("ctrl+", "alt+", "shift+")


def all_bindings() -> dict[str, Binding]:
    """For each id, the binding that most screens use. Slow: it imports every screen."""
    found: dict[str, list[Binding]] = {}
    for module in pkgutil.walk_packages(hakotui.tui.__path__, "hakotui.tui."):
        for member in vars(import_module(module.name)).values():
            if isinstance(member, type) and member.__module__ == module.name:
                for binding in vars(member).get("BINDINGS", ()):
                    if isinstance(binding, Binding) and binding.id:
                        found.setdefault(binding.id, []).append(binding)
    return {name: max(same, key=same.count) for name, same in sorted(found.items())}


def check_keymap(keymap: Mapping[str, str]) -> None:
    """Raises `InputError` for an action or a key that does not exist."""
    known = all_bindings()
    for name, keys in keymap.items():
        if name not in known:
            close = get_close_matches(name, known, n=1)
            mend = (
                msg("did you mean {name}?", name=close[0])
                if close
                else msg("`hakotui keys` lists them")
            )
            raise InputError(
                msg("config: keys.{name} is not an action; {mend}", name=name, mend=mend)
            )
        for key in map(str.strip, keys.split(",")):
            if not _is_key(key):
                raise InputError(
                    msg(
                        'config: keys.{name}: "{key}" is not a key; '
                        'write it like "x", "ctrl+x", "f2" or "comma"',
                        name=name,
                        key=key,
                    )
                )


def _is_key(key: str) -> bool:
    for modifier in _MODIFIERS:
        key = key.removeprefix(modifier)
    named = {*(each.value for each in Keys), *KEY_ALIASES}
    return len(key) == 1 or key in named or bool(key and key_to_character(key))
