"""Telling Escape followed by a key from Alt with that key.

A terminal sends both as the same two characters, and a slow link delivers them together. Textual
takes them for Alt, so both keys would be lost.
"""

from collections.abc import Container, Iterable

from textual import events
from textual._xterm_parser import XTermParser
from textual.drivers import linux_driver

_ESCAPE = "\x1b"
_SEQUENCE_STARTS = ("[", "O")  # arrows, function keys, the mouse


class EscapeOrAlt(events.Key):
    """Reads as the Alt key, unless it is split."""

    def __init__(self, as_alt: events.Key, following: events.Key) -> None:
        super().__init__(as_alt.key, as_alt.character)
        self._following = following

    def resolve(self, bound_keys: Container[str]) -> list[events.Key]:
        """The Alt key if something is bound to it, else Escape and the key after it."""
        if self.key != self._following.key and self.key in bound_keys:
            return [events.Key(self.key, self.character)]
        return [events.Key("escape", _ESCAPE), self._following]


class _Parser(XTermParser):
    def _sequence_to_key_events(self, sequence: str, alt: bool = False) -> Iterable[events.Key]:
        keys_of = super()._sequence_to_key_events
        if len(sequence) != 2 or sequence[0] != _ESCAPE or sequence[1] in _SEQUENCE_STARTS:
            return keys_of(sequence, alt)
        as_alt = [*keys_of(sequence), *keys_of(sequence[1], True)]
        return [EscapeOrAlt(as_alt[0], following) for following in keys_of(sequence[1])]


def keep_escape_before_keys() -> None:
    """Make Textual's terminal driver send `EscapeOrAlt` for such a pair."""
    linux_driver.XTermParser = _Parser  # type: ignore[attr-defined]
