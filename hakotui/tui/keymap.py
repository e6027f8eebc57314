"""Every key that the config can remap, found from the screens themselves."""

import pkgutil
from collections.abc import Mapping
from difflib import get_close_matches
from importlib import import_module

from textual.binding import Binding
from textual.keys import KEY_ALIASES, Keys, key_to_character

import hakotui.tui
from hakotui.base.errors import InputError

_MODIFIERS = ("ctrl+", "alt+", "shift+")


def all_bindings() -> dict[str, Binding]:
    """The commonest of each id. This imports every screen, so it is not for an ordinary start."""
    found: dict[str, list[Binding]] = {}
    for module in pkgutil.walk_packages(hakotui.tui.__path__, "hakotui.tui."):
        for member in vars(import_module(module.name)).values():
            if isinstance(member, type) and member.__module__ == module.name:
                for binding in vars(member).get("BINDINGS", ()):
                    if isinstance(binding, Binding) and binding.id:
                        found.setdefault(binding.id, []).append(binding)
    return {name: max(same, key=same.count) for name, same in sorted(found.items())}


def check_keymap(keymap: Mapping[str, str]) -> None:
    known = all_bindings()
    for name, keys in keymap.items():
        if name not in known:
            close = get_close_matches(name, known, n=1)
            mend = f"did you mean {close[0]}?" if close else "`hakotui keys` lists them"
            raise InputError(f"config: keys.{name} is not an action; {mend}")
        for key in map(str.strip, keys.split(",")):
            if not _is_key(key):
                mend = 'write it like "x", "ctrl+x", "f2" or "comma"'
                raise InputError(f'config: keys.{name}: "{key}" is not a key; {mend}')


def _is_key(key: str) -> bool:
    for modifier in _MODIFIERS:
        key = key.removeprefix(modifier)
    named = {*(each.value for each in Keys), *KEY_ALIASES}
    return len(key) == 1 or key in named or bool(key and key_to_character(key))
