"""Keeping keys in order when a slow link delivers several at once.

Textual sends each key to the focused widget at once, but runs its binding only after it has
bubbled up. Text that follows `/`, Tab or Backspace would overtake it.
"""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App
from textual.dom import DOMNode

_PATIENCE_SECONDS = 1  # a stuck widget must not hold the keyboard


class Typeahead:
    """Passes keys to the app, each once the command before it has taken effect."""

    def __init__(self, app: App[Any]) -> None:
        self._app = app
        self.waiting: asyncio.Queue[events.Key | events.Paste] = asyncio.Queue()
        self._task = asyncio.create_task(self._pass_on())

    async def _pass_on(self) -> None:
        while True:
            event = await self.waiting.get()
            is_text = self._is_text(event)
            self._app.post_message(event)
            if not is_text:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._settle(), _PATIENCE_SECONDS)

    def _is_text(self, event: events.Key | events.Paste) -> bool:
        """Text stays in order by itself, in its field's queue."""
        if isinstance(event, events.Paste):
            return True
        focused = self._app.focused if self._app.screen_stack else None
        return bool(focused and focused.check_consume_key(event.key, event.character))

    async def _settle(self) -> None:
        path = self._path_to_app()
        await _pass_through([self._app, *path])  # behind the key
        await _pass_through(path)  # behind the messages that its action sent
        await _pass_through(self._path_to_app())  # behind the start of a screen that they opened

    def _path_to_app(self) -> list[DOMNode]:
        if not self._app.screen_stack:
            return []
        return (self._app.focused or self._app.screen).ancestors_with_self


async def _pass_through(nodes: Iterable[DOMNode]) -> None:
    for node in nodes:
        reached = asyncio.Event()
        if node.call_later(reached.set):  # false for a widget that has been removed
            await reached.wait()
