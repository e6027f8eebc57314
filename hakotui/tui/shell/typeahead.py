"""Keeping keys in order when a slow link delivers several at once.

Textual sends each key to the focused widget at once, but runs its binding only after it has
bubbled up. Text that follows `/`, Tab or Backspace would overtake it.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App
from textual.dom import DOMNode

from hakotui.tui.shell.escape_key import EscapeOrAlt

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
