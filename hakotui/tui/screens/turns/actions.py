"""What can be done with the turn under the cursor: a note, an export, a look at its files."""

import asyncio
import re
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import orjson
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input

from hakotui.analysis.breakdown import Breakdown, Found
from hakotui.analysis.query import parse_query
from hakotui.base.errors import InputError
from hakotui.base.storage import data_folder, write_atomically
from hakotui.labelling.notes import NoteChangedError, Notes
from hakotui.language.terminal import one_line
from hakotui.report.styled_text import Paragraph, styled
from hakotui.report.turn import turn_markdown
from hakotui.runs.run import Row, Run
from hakotui.tui.screens.breakdown import BREAKDOWN, BreakdownScreen
from hakotui.tui.screens.dialogs import TextScreen
from hakotui.tui.screens.turns.bindings import BINDINGS
from hakotui.tui.screens.turns.cursor import CursorScreen
from hakotui.tui.screens.turns.prompt import PromptScreen
from hakotui.tui.widgets.bars import TextInput
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.text_view import Note, TextView


async def export_turn(app: App[Any], run: Run, row: Row, notes: Notes, *, to_file: bool) -> None:
    """Reads and writes in a thread, then says how it went."""
    try:
        markdown = await asyncio.to_thread(lambda: turn_markdown(run, row, notes.of(row)))
        if to_file:
            app.notify(f"Saved {await asyncio.to_thread(_save, run, row, markdown)}", timeout=10)
        else:
            app.copy_to_clipboard(markdown)
            app.notify("Copied as Markdown. In tmux this needs set-clipboard on; Y saves a file.")
    except (InputError, OSError) as error:
        app.notify(str(error), severity="error")


def _save(run: Run, row: Row, markdown: str) -> Path:
    """Under hakotui's own folder, since the working folder may be the run itself."""
    stem = re.sub(r"[^\w.-]+", "_", f"{run.name}-{row.session.label}")[:70]
    folder, data = data_folder() / "turns", markdown.encode()
    path, copy = folder / f"{stem}-turn{row.number}.md", 1
    while path.is_file() and path.read_bytes() != data:  # the user may have added to it
        copy += 1
        path = folder / f"{stem}-turn{row.number}-{copy}.md"
    write_atomically(path, data)
    return path


_MOST_LINES = 5000


class LoadedTextScreen(TextScreen):
    """Opens at once; its text follows from the disk."""

    def __init__(self, title: str, load: Callable[[], list[Paragraph]]) -> None:
        super().__init__(title, [styled("Reading…", "dim")])
        self._load = load
        self._loader = Loader[list[Paragraph]](self, self._show_text)

    def on_mount(self) -> None:
        self._show_text()

    def _show_text(self) -> None:
        text = self._loader.get("text", self._load)
        if text is not None:
            shown = [styled(str(text), "fail")] if isinstance(text, InputError) else text
            self.query_one(TextView).show(shown)


def record_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    texts = {
        name: orjson.dumps(record, option=orjson.OPT_INDENT_2).decode()
        for name, record in run.records(row).items()
    }
    return _sections(texts)


def artifact_paragraphs(run: Run, row: Row) -> list[Paragraph]:
    none_kept = styled("The run kept no artifacts of this turn.", "dim")
    return _sections(run.artifacts(row)) or [none_kept]


def _sections(texts: dict[str, str]) -> list[Paragraph]:
    paragraphs: list[Paragraph] = []
    for name, text in texts.items():
        paragraphs += [styled(f"── {name}", "primary bold"), *text.split("\n", _MOST_LINES), ""]
    return paragraphs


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


class TurnsScreen(CursorScreen):
    BINDINGS = [*BINDINGS, BREAKDOWN]

    def action_breakdown(self) -> None:
        rows: Sequence[Row] = self.turns.items
        if self._filter.query:  # a view may list every turn and only mark the matches
            rows = [row for row in rows if self._filter.matched.get(row)]
        title = self._searched or self._filter.label
        selection, assessment = self._filter.selection, self.view.assessment
        pool = selection.among(assessment) if selection and assessment else None
        found = Found(self.view.run, self._filter.query or parse_query(""), rows, pool)
        self.app.push_screen(BreakdownScreen(title, Breakdown.of([found])))

    def action_note(self) -> None:
        if row := self.turns.current:
            note, on_saved = self._notes.of(row) or "", self._notes_watch.check
            draft = Draft(self._notes, row, note, note, partial(self.call_later, on_saved))
            self.app.push_screen(NoteEditor(draft))

    def action_prompt(self) -> None:
        if row := self.turns.current:
            self.app.push_screen(PromptScreen(self.view.run, row))

    def action_record(self) -> None:
        if row := self.turns.current:
            load = partial(record_paragraphs, self.view.run, row)
            self.app.push_screen(LoadedTextScreen("Raw record", load))

    def action_artifacts(self) -> None:
        if row := self.turns.current:
            load = partial(artifact_paragraphs, self.view.run, row)
            self.app.push_screen(LoadedTextScreen("Artifacts", load))

    def action_export(self, to_file: bool) -> None:
        if row := self.turns.current:
            # The app's worker: leaving the screen must not cancel a save.
            self.app.run_worker(
                export_turn(self.app, self.view.run, row, self._notes, to_file=to_file)
            )
