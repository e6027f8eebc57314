"""The base of the turn list and the reading view: what can be done with the turns in view."""

from collections.abc import Sequence
from functools import partial

from hakotui.review.breakdown import Breakdown, Found
from hakotui.review.search import parse_query
from hakotui.runs.run import Row
from hakotui.tui.shell.breakdown import BREAKDOWN, BreakdownScreen
from hakotui.tui.turns import turn_files
from hakotui.tui.turns.bindings import BINDINGS
from hakotui.tui.turns.cursor_screen import CursorScreen
from hakotui.tui.turns.note_editor import Draft, NoteEditor
from hakotui.tui.turns.prompt_screen import PromptScreen
from hakotui.tui.turns.turn_export import export_turn
from hakotui.tui.turns.turn_files import LoadedTextScreen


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
            load = partial(turn_files.record_paragraphs, self.view.run, row)
            self.app.push_screen(LoadedTextScreen("Raw record", load))

    def action_artifacts(self) -> None:
        if row := self.turns.current:
            load = partial(turn_files.artifact_paragraphs, self.view.run, row)
            self.app.push_screen(LoadedTextScreen("Artifacts", load))

    def action_export(self, to_file: bool) -> None:
        if row := self.turns.current:
            # The app's worker: leaving the screen must not cancel a save.
            self.app.run_worker(
                export_turn(self.app, self.view.run, row, self._notes, to_file=to_file)
            )
