"""Writing a note on a turn. It is saved off the screen's thread."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from hakotui.errors import InputError
from hakotui.language.terminal import one_line
from hakotui.review.notes import NoteChangedError, Notes
from hakotui.runs.run import Row
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.styled_text import styled
from hakotui.tui.widgets.text_view import Note

_HINT = "Enter saves; an empty note is removed. Escape cancels."


@dataclass(frozen=True)
class Draft:
    notes: Notes
    row: Row
    text: str
    replacing: str  # the saved note that the user has seen
    on_saved: Callable[[], object]  # called from the saving thread
    problem: str | None = None  # why the last try did not save it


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
            box.border_title = Content(one_line(f"Note on {row.session.label}, turn {row.number}"))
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
        theirs = f"saved “{changed.saved}”" if changed.saved else "removed this note"
        problem = f"Another monitor has {theirs}. Enter saves yours instead; Escape keeps that."
        again = replace(draft, replacing=changed.saved, problem=problem)
    except InputError as error:
        again = replace(draft, problem=str(error))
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
