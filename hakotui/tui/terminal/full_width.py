"""Keys typed with a Japanese input method on."""

import unicodedata

from textual import events
from textual.keys import _character_to_key
from textual.widget import Widget

_SPACE = "\u3000"
# What those keys give in kana mode, where they have no full-width form of their own.
_KANA_MODE = dict(zip("・ー、。「」〜", "/-,.[]~", strict=True))


def as_meant(key: events.Key, focused: Widget | None) -> events.Key | events.Paste:
    """The plain key for a full-width one, except in a text field."""
    typed = key.character or ""
    is_full_width = "！" <= typed <= "～" or typed == _SPACE
    plain = unicodedata.normalize("NFKC", typed) if is_full_width else _KANA_MODE.get(typed)
    if not plain:
        return key
    name = "space" if plain == " " else _character_to_key(plain)
    if not (focused and focused.check_consume_key(name, plain)):
        return events.Key(name, plain)
    # Python calls this space unprintable, so Textual's fields would drop it as a key.
    return events.Paste(typed) if typed == _SPACE else key
