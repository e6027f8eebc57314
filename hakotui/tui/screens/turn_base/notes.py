"""Notes on turns: editing one, and following the changes that other monitors make."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.timer import Timer
from textual.widget import Widget
from textual.widgets import Input

from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg
from hakotui.labelling.notes import NoteChangedError, Notes
from hakotui.language.terminal import one_line
from hakotui.report.styled_text import styled
from hakotui.runs.run import Row
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.text_view import Note

_POLL_SECONDS = 2.0
_HINT = msg("Enter saves; an empty note is removed. Escape cancels.")


class NotesWatch:
    """Reads notes and tags in a thread every few seconds; calls `on_change` if they differ."""

    def __init__(self, owner: Widget, notes: Notes, on_change: Callable[[], None]) -> None:
        self._owner, self._notes, self._on_change = owner, notes, on_change
        self._shown = notes.texts, notes.all_tags
        self._is_reading = self._has_warned = False
        self._timer: Timer | None = None

    def start(self) -> None:
        self.check()
        self._timer = self._owner.set_interval(_POLL_SECONDS, self.check)

    def pause(self) -> None:
        """For while the screen is covered: each of its ticks would repaint the one over it."""
        if self._timer:
            self._timer.pause()

    def resume(self) -> None:
        if self._timer:
            self._timer.resume()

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
        if (self._notes.texts, self._notes.all_tags) != self._shown:
            self._shown = self._notes.texts, self._notes.all_tags
            self._on_change()


@dataclass(frozen=True)
class Draft:
    """A note as it is being edited."""

    notes: Notes
    row: Row
    text: str
    replacing: str  # the saved note that the user has seen
    on_saved: Callable[[], object]  # called from the saving thread
    problem: Words | None = None  # why the last try did not save it


class NoteEditor(ModalScreen[None]):
    """Closes on Enter, and opens again with the same text if that could not be saved."""

    BINDINGS = [Binding("escape", "cancel", "Cancel")]

    def __init__(self, draft: Draft) -> None:
        super().__init__()
        self._draft = draft
        self._input = TextInput(one_line(draft.text), select_on_focus=False)
        self._is_decided = False

    def compose(self) -> ComposeResult:
        row, problem = self._draft.row, self._draft.problem
        with Vertical(classes="dialog") as box:
            title = msg(
                "Note on {session}, turn {turn}", session=row.session.label, turn=row.number
            )
            box.border_title = Content(one_line(title))
            yield self._input
            yield Note(styled(problem, "fail") if problem else styled(_HINT, "dim"))

    def on_input_submitted(self, message: Input.Submitted) -> None:
        draft = replace(self._draft, text=message.value.strip())
        threading.Thread(target=_save_or_ask, args=(draft, self.app)).start()
        self.action_cancel()

    def action_cancel(self) -> None:
        self._is_decided = True
        self.dismiss()

    def on_unmount(self) -> None:
        """The app is closing under the user, so what they typed is kept."""
        text = self._input.value.strip()
        if not self._is_decided and text not in ("", one_line(self._draft.replacing)):
            threading.Thread(target=_save_unasked, args=(replace(self._draft, text=text),)).start()


def _save_or_ask(draft: Draft, app: App[Any]) -> None:
    try:
        draft.notes.set(draft.row, draft.text, replacing=draft.replacing)
    except NoteChangedError as changed:
        if changed.saved:
            problem = msg(
                "Another monitor has saved “{note}”. Enter saves yours instead; Escape keeps that.",
                note=changed.saved,
            )
        else:
            problem = msg(
                "Another monitor has removed this note. "
                "Enter saves yours instead; Escape keeps that."
            )
        again = replace(draft, replacing=changed.saved, problem=problem)
    except InputError as error:
        again = replace(draft, problem=error.message)
    else:
        draft.on_saved()
        return
    if not app.call_later(lambda: app.push_screen(NoteEditor(again))):
        _save_unasked(draft)


def _save_unasked(draft: Draft) -> None:
    """With nobody to ask, another monitor's note and this one are both kept."""
    with suppress(InputError):
        try:
            draft.notes.set(draft.row, draft.text, replacing=draft.replacing)
        except NoteChangedError as changed:
            draft.notes.set(draft.row, " / ".join(filter(None, (changed.saved, draft.text))))
