"""Stepping through a run's turns."""

from dataclasses import replace
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input

from hakotui.errors import InputError
from hakotui.live.tracked_run import RunView
from hakotui.review.issues import ISSUES, issue_of
from hakotui.review.notes import Notes
from hakotui.review.search import parse_query
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session
from hakotui.tui.conversation import turn_files
from hakotui.tui.conversation.background_search import BackgroundSearch
from hakotui.tui.conversation.bindings import BINDINGS
from hakotui.tui.conversation.note_editor import Draft, NoteEditor
from hakotui.tui.conversation.notes_watch import NotesWatch
from hakotui.tui.conversation.timeline import Timeline
from hakotui.tui.conversation.turn_export import export_turn
from hakotui.tui.conversation.turn_files import LoadedTextScreen
from hakotui.tui.conversation.turn_filter import TurnFilter
from hakotui.tui.conversation.turn_panes import TurnInView, TurnPanes
from hakotui.tui.shell import routes
from hakotui.tui.shell.live_screen import RunScreen
from hakotui.tui.shell.turn_selection import Selection
from hakotui.tui.widgets import phrases, turn_cells
from hakotui.tui.widgets.bars import KeyBar, Prompt, TitleBar
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.styled_text import Text, joined, styled
from hakotui.tui.widgets.turn_list import TurnList


class ConversationScreen(RunScreen):
    LEGEND = turn_cells.LEGEND
    AUTO_FOCUS = "#turns"
    BINDINGS = [*BINDINGS]
    DEFAULT_CSS = """
    ConversationScreen {
        #lists { height: 7; }
        &.-tall #lists { height: 12; }
        #sessions { width: 32; }
        #world { width: 36; }
        TurnPanes { height: 1fr; }
        #turn, #turns { width: 1fr; }
        &.-narrow #sessions, &.-narrow #world, &.-wide.-world #world { display: none; }
        &.-narrow.-sessions #sessions, &.-narrow.-world #world { display: block; }
    }
    """

    def __init__(
        self, view: RunView, selection: Selection | None = None, start: Row | None = None
    ) -> None:
        super().__init__(view)
        self._filter, self._wanted = TurnFilter(selection), start
        self.following = False
        # Whether the run is live is known only once it has been read.
        self._follow_if_live = not (selection or start)
        self._followed: Row | None = None
        self._notes = Notes(view.location)
        self._notes_watch = NotesWatch(self, self._notes, self._notes_changed)
        self._search = BackgroundSearch(self, self._show_title, self._list)
        self._title, self._timeline = TitleBar(), Timeline()
        self._panes = TurnPanes(self.settings)
        self._prompt = Prompt("Words, or scenario: speaker: condition: seed: reason: is:give_up")
        self.turns = TurnList(id="turns", has_note=self._notes.of)
        self.sessions = RowList((Column(""), Column("", 5)), self._session_cells, id="sessions")
        self.sessions.border_title = "Sessions"
        for pane in (self.turns, self.sessions):
            pane.add_class("pane")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._timeline)
        yield Horizontal(self.sessions, self.turns, id="lists")
        yield from (self._panes, self._prompt, KeyBar())

    def on_mount(self) -> None:
        self._notes_watch.start()

    def _notes_changed(self) -> None:
        self._filter = replace(self._filter, matched={})  # the search may be for is:note
        self.show_run()

    def _session_cells(self, session: Session) -> list[Text]:
        rows = self.view.run.sessions.get(session, ())
        troubled = sum(issue_of(row.outcome) is not None for row in rows)
        tone = "fail" if any(row.outcome.give_up for row in rows) else "warn"
        count = styled(f"! {troubled}", tone) if troubled else ""
        return [styled(session.label, "" if session.gm_on else "dim"), count]

    def show_run(self) -> None:
        if self._follow_if_live and self.view.assessment:
            self._follow_if_live = False
            self.following = self.view.is_running
        if self._filter.query is None:
            self._search.cancel()
            self._list(self._filter.candidates(self.view))
        else:
            self._search.request(self._filter, self.view)

    def _list(self, rows: list[Row]) -> None:
        run, narrowed = self.view.run, self._filter.is_narrowing
        self.turns.empty = "No turn matches. Escape goes back." if narrowed else "No turns."
        # The user may have moved a moment ago, with the message about it still on its way.
        self.following &= self._followed in (None, self.turns.current)
        self.turns.show_turns(run, rows)
        newest = (run.unsettled or run.rows)[-1:] if self.following else []
        if target := self._wanted or next(iter(newest), None):
            index = self.turns.index_of(target.key)
            is_awaited = index is None and self.view.assessment is None
            self._wanted = self._wanted if is_awaited else None
            fallback = len(rows) - 1 if self.following else 0
            self.turns.move_to(fallback if index is None else index)
        self._followed = self.turns.current if self.following else None
        is_whole = not (narrowed or run.unsettled)
        sessions = run.sessions if is_whole else dict.fromkeys(row.session for row in rows)
        self.sessions.show(list(sessions))
        self._show_turn()

    def _show_turn(self) -> None:
        row, query = self.turns.current, self._filter.query
        searched, cursor = query.highlights if query else [], self.turns.cursor
        wanted = TurnInView(self.view.run, row, self._notes.of(row), searched) if row else None
        self._panes.show(wanted, neighbours=self.turns.items[max(cursor - 1, 0) : cursor + 2])
        self._timeline.show(self.turns.items, self.turns.cursor)
        if row and (index := self.sessions.index_of(row.session)) != self.sessions.cursor:
            self.sessions.move_to(index or 0)
        self._show_title()

    def _show_title(self) -> None:
        turns, judged = self.turns, self.view.assessment
        position = f"{min(turns.cursor + 1, len(turns.items)):,} of {len(turns.items):,}"
        if self._search.progress is not None:
            position = f"searching {self._search.progress:.0%}"
        mode: Text = ""
        if self.is_gone:
            mode = styled("✗ deleted", "fail bold")
        elif judged is None:
            mode = phrases.state_text(self.view)
        elif self.following or judged.state == "live":
            mode = (
                styled("● following", "accent bold") if self.following else styled("paused", "warn")
            )
        name = phrases.short_name(self.view.location)
        self._title.show(name, self._filter.label, status=joined([mode, position], " · "))

    def _go(self, index: int | None, nothing_more: str = "") -> None:
        if index is None:
            self.notify(nothing_more, timeout=2)
            return
        self.following = self._follow_if_live = False
        self.turns.move_to(index)
        self._show_turn()

    def _narrow(self, wanted: TurnFilter) -> None:
        self._filter, self._wanted = wanted, None if self.following else self.turns.current
        self.show_run()

    @on(RowList.Highlighted, "#turns")
    def _turn_highlighted(self) -> None:
        self._go(self.turns.cursor)

    @on(RowList.Highlighted, "#sessions")
    def _session_highlighted(self, message: RowList.Highlighted) -> None:
        rows = enumerate(self.turns.items)
        self._go(next((index for index, row in rows if row.session == message.item), 0))

    @on(RowList.Selected, "#turns")
    def _turn_selected(self) -> None:
        """In a narrowed list, show the turn among its neighbours; else read it."""
        if self._filter.is_narrowing:
            self.app.post_message(routes.turns(self.view, start=self.turns.current))
        else:
            self.set_focus(self._panes.text)

    @on(RowList.Selected, "#sessions")
    @on(Prompt.Closed)
    def _focus_turns(self) -> None:
        self.remove_class("-sessions")
        self.set_focus(self.turns)

    @on(Input.Submitted)
    def _search_submitted(self, message: Input.Submitted) -> None:
        try:
            query = parse_query(message.value, self._notes.of) if message.value.strip() else None
        except InputError as error:
            self.notify(str(error), severity="warning")
            self.call_after_refresh(self._prompt.open)
            return
        self._narrow(replace(self._filter, query=query, matched={}))

    @on(Input.Changed)
    def _search_edited(self, message: Input.Changed) -> None:
        if not message.value and self._filter.query:
            self._narrow(replace(self._filter, query=None))

    def action_back(self) -> None:
        if self.focused is not self.turns:
            self._focus_turns()
        elif self._prompt.value:
            self._prompt.action_cancel()
        elif self._filter.issues_only:
            self.action_issues()
        else:
            self.app.pop_screen()

    def action_search(self) -> None:
        self._prompt.open()

    def action_issues(self) -> None:
        entering = not self._filter.issues_only
        self._narrow(replace(self._filter, issues_only=entering))
        if entering:
            self._go(0)

    def action_follow(self) -> None:
        self.following, self._followed = not self.following, None
        self._follow_if_live = False
        self.show_run()

    def action_step_session(self, step: int) -> None:
        self.sessions.action_move(step)

    def action_jump(self, issue: str, step: int) -> None:
        rows, applies = self.turns.items, ISSUES.get(issue, issue_of)
        ahead = range(self.turns.cursor + step, len(rows) if step > 0 else -1, step)
        found = next((index for index in ahead if applies(rows[index].outcome)), None)
        self._go(found, f"No {'later' if step > 0 else 'earlier'} {issue}.")

    def action_scroll_turn(self, lines: int) -> None:
        self._panes.text.scroll_relative(y=lines, animate=False)

    def action_sessions(self) -> None:
        self.add_class("-sessions")
        self.set_focus(self.sessions)

    def action_world(self) -> None:
        self.toggle_class("-world")

    def action_note(self) -> None:
        if row := self.turns.current:
            note, on_saved = self._notes.of(row) or "", self._notes_watch.check
            draft = Draft(self._notes, row, note, note, partial(self.call_later, on_saved))
            self.app.push_screen(NoteEditor(draft))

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
