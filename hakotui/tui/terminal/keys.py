"""Keys that a slow link delivers together: telling Escape from Alt, and keeping their order.

A terminal sends both as the same two characters, and a slow link delivers them together. Textual
takes them for Alt, so both keys would be lost.

Textual sends each key to the focused widget at once, but runs its binding only after it has
bubbled up. Text that follows `/`, Tab or Backspace would overtake it.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Container, Iterable
from contextlib import suppress
from typing import Any

from textual import events
from textual._xterm_parser import XTermParser
from textual.app import App
from textual.dom import DOMNode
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


_PAINT_SECONDS = 0.03  # with no key waiting, the last one's result is painted first
_PATIENCE_SECONDS = 1  # a stuck widget must not hold the keyboard


class Typeahead:
    """Passes keys to the app, each once the command before it has taken effect."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self._waiting: deque[events.Key | events.Paste] = deque()
        self._is_any_waiting = asyncio.Event()
        self._task = asyncio.create_task(self._pass_on())

    def add(self, event: events.Key | events.Paste) -> None:
        self._waiting.append(event)
        self._is_any_waiting.set()

    async def _pass_on(self) -> None:
        while await self._is_any_waiting.wait():
            event = self._next_event()
            if not self._waiting:
                self._is_any_waiting.clear()
            is_text, path = self._is_text(event), self._path_to_app()
            self._app.post_message(event)
            if not is_text:
                await _at_most(_PAINT_SECONDS, self._is_any_waiting.wait())
                await _at_most(_PATIENCE_SECONDS, self._settle(path))

    def _next_event(self) -> events.Key | events.Paste:
        event = self._waiting.popleft()
        if not isinstance(event, EscapeOrAlt):
            return event
        first, *rest = event.resolve(self._app.active_bindings if self._app.screen_stack else ())
        self._waiting.extendleft(rest)
        return first

    def _is_text(self, event: events.Key | events.Paste) -> bool:
        """Text stays in order by itself, in its field's queue."""
        if isinstance(event, events.Paste):
            return True
        focused = self._app.focused if self._app.screen_stack else None
        return bool(focused and focused.check_consume_key(event.key, event.character))

    async def _settle(self, path: list[DOMNode]) -> None:
        await _pass_through([self._app, *path])  # behind the key
        await _pass_through(path)  # behind the messages that its action sent
        if (new_path := self._path_to_app()) != path:
            await _pass_through(new_path)  # behind the start of a screen that they opened

    def _path_to_app(self) -> list[DOMNode]:
        if not self._app.screen_stack:
            return []
        return (self._app.focused or self._app.screen).ancestors_with_self


async def _at_most(seconds: float, work: Awaitable[object]) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await work


async def _pass_through(nodes: Iterable[DOMNode]) -> None:
    for node in nodes:
        reached = asyncio.Event()
        if node.call_later(reached.set):  # false for a widget that has been removed
            await reached.wait()
