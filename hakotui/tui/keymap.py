"""Every key that the config can remap, found from the screens themselves."""

import pkgutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from importlib import import_module

from textual.binding import Binding
from textual.keys import KEY_ALIASES, Keys, key_to_character

import hakotui.tui
from hakotui.base.errors import InputError
from hakotui.base.messages import english, msg

_MODIFIERS = ("ctrl+", "alt+", "shift+")

# Ids that a release had. A stored config may name one, to no effect, so none is used again.
RETIRED = frozenset({"tab.4"})
# What an id means in general, where its screens each word it in their own way.
_GENERAL_MEANINGS = {
    "back": msg("Back"),
    "flag.label": msg("Label a blind sample of a flag"),
    "history.next_change": msg("Next change"),
    "open": msg("Open"),
    "ort.go_on": msg("Go on"),
    "run.compare": msg("Compare runs"),
    "run.read": msg("Read the dialogue as a script"),
    "runs.dialogue_logs": msg("Dialogue logs, or runs"),
    "search": msg("Search or filter this screen"),
    "tab.1": msg("First tab"),
    "tab.2": msg("Second tab"),
    "turns.next_issue": msg("Next issue"),
    "turns.previous_issue": msg("Previous issue"),
    "turns.scroll_down": msg("Scroll down"),
    "turns.scroll_up": msg("Scroll up"),
}


def declared_bindings() -> Iterator[tuple[type, Binding]]:
    """Every binding, with the class that declares it. Slow: it imports every screen."""
    for module in pkgutil.walk_packages(hakotui.tui.__path__, "hakotui.tui."):
        for member in vars(import_module(module.name)).values():
            if isinstance(member, type) and member.__module__ == module.name:
                for binding in vars(member).get("BINDINGS", ()):
                    if isinstance(binding, Binding):
                        yield member, binding


def all_bindings() -> dict[str, Binding]:
    """For each id, the binding that most screens use, worded so that it holds on all of them."""
    found: dict[str, list[Binding]] = {}
    for _, binding in declared_bindings():
        if binding.id:
            found.setdefault(binding.id, []).append(binding)
    usual = {name: max(same, key=same.count) for name, same in sorted(found.items())}
    for name, meaning in _GENERAL_MEANINGS.items():
        usual[name] = replace(usual[name], tooltip=english(meaning))
    return usual


def check_keymap(keymap: Mapping[str, str]) -> None:
    """Raises `InputError` for an action or a key that does not exist."""
    known = all_bindings()
    for name, keys in keymap.items():
        if name in RETIRED:
            continue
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
