"""Keeping a screen's notes in line with the file that other monitors write to as well."""

import asyncio
from collections.abc import Callable, Sequence

from textual.widget import Widget

from hakotui.errors import InputError
from hakotui.review.notes import Notes

_POLL_SECONDS = 2.0


class NotesWatch:
    def __init__(self, owner: Widget, notes: Notes, on_change: Callable[[], None]) -> None:
        self._owner, self._notes, self._on_change = owner, notes, on_change
        self._shown = notes.texts
        self._is_reading = self._has_warned = False

    def start(self) -> None:
        self.check()
        self._owner.set_interval(_POLL_SECONDS, self.check)

    def check(self) -> None:
        self._show_changes()
        if not self._is_reading:
            self._is_reading = True
            self._owner.run_worker(self._read, group="notes")  # type: ignore[arg-type]

    async def _read(self) -> None:
        try:
            problems: Sequence[Exception] = (await asyncio.to_thread(self._notes.load)).damage
        except (InputError, OSError) as error:
            problems = [error]
        if problems and not self._has_warned:
            self._has_warned = True
            self._owner.notify(str(problems[0]), severity="error")
        self._is_reading = False
        self._show_changes()

    def _show_changes(self) -> None:
        if self._notes.texts != self._shown:
            self._shown = self._notes.texts
            self._on_change()
