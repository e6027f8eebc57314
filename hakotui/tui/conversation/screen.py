"""The turn list: stepping through a run's turns, each shown in full beside the world."""

from collections.abc import Sequence

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content

from hakotui.language.terminal import one_line
from hakotui.live.tracked_run import RunView
from hakotui.review.breakdown import speakers_text
from hakotui.review.issues import issue_of
from hakotui.runs.run import Row
from hakotui.runs.sessions import Session
from hakotui.tui.conversation.turn_panes import TurnInView, TurnPanes
from hakotui.tui.shell import routes
from hakotui.tui.shell.live_screen import READ
from hakotui.tui.shell.turn_selection import Place, Selection
from hakotui.tui.turns.base_screen import TurnsScreen
from hakotui.tui.turns.bindings import turn_key
from hakotui.tui.widgets.bars import KeyBar, Prompt
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.shown_turn import FLAG
from hakotui.tui.widgets.styled_text import Text, both_ends_of, joined, styled
from hakotui.tui.widgets.turn_list import TurnList


class ConversationScreen(TurnsScreen):
    BINDINGS = [
        READ,
        turn_key("s", "sessions", "sessions", "Go to the list of sessions"),
        turn_key("J,space", "scroll_turn(6)", "scroll_down", "Scroll the turn down"),
        turn_key("K", "scroll_turn(-6)", "scroll_up", "Scroll the turn up"),
        turn_key("w", "world", "world", "Show or hide the world", "World"),
    ]
    DEFAULT_CSS = """
    ConversationScreen {
        #lists { height: 7; }
        &.-tall #lists { height: 31vh; }
        #sessions { width: 34; }
        #world { width: 36; }
        TurnPanes { height: 1fr; }
        #turn, #turns { width: 1fr; }
        &.-narrow #sessions, &.-narrow #world, &.-wide.-world #world { display: none; }
        &.-narrow.-sessions #sessions, &.-narrow.-world #world { display: block; }
    }
    """

    turns: TurnList

    def __init__(self, view: RunView, selection: Selection | None, place: Place) -> None:
        super().__init__(view, selection, place)
        self._panes = TurnPanes(self.settings)
        self.turns = TurnList(id="turns", has_note=self._notes.of)
        self.sessions = RowList(
            (Column("", shorten=both_ends_of), Column("", 7, right=True)),
            self._session_cells,
            id="sessions",
        )
        self._who = ""
        self.sessions.border_title = "Sessions"
        for pane in (self.turns, self.sessions):
            pane.add_class("pane")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._timeline)
        yield Horizontal(self.sessions, self.turns, id="lists")
        yield from (self._panes, self._prompt, KeyBar())

    def _session_cells(self, session: Session) -> list[Text]:
        rows = self.view.run.sessions.get(session, ())
        troubled = sum(issue_of(row.outcome) is not None for row in rows)
        tone = "fail" if any(row.outcome.give_up for row in rows) else "warn"
        flagged = sum(bool(row.outcome.flags) for row in rows)
        marks = [(f"{FLAG}{flagged}", "fail", flagged), (f"!{troubled}", tone, troubled)]
        count = joined(styled(text, tone) for text, tone, number in marks if number)
        return [styled(session.label, "" if session.gm_on else "dim"), count]

    def show_found(self, rows: list[Row]) -> None:
        self.list_rows(rows)

    def show_rows(self, rows: Sequence[Row]) -> None:
        run, narrowed = self.view.run, self._filter.is_narrowing
        self.turns.empty = "No turn matches. Escape goes back." if narrowed else "No turns."
        self.turns.show_turns(run, rows)
        who = f"{speakers_text(rows)} · % for more" if narrowed and rows else ""
        if who != self._who:  # a new title repaints the pane
            self._who, self.turns.border_subtitle = who, Content(one_line(who))
        is_whole = not (narrowed or run.unsettled)
        sessions = run.sessions if is_whole else dict.fromkeys(row.session for row in rows)
        self.sessions.show(list(sessions))

    def show_turn(self) -> None:
        run, row, cursor = self.run_with_worlds, self.turns.current, self.turns.cursor
        wanted = TurnInView(run, row, self._notes.of(row), self.searched_words) if row else None
        self._panes.show(wanted, neighbours=self.turns.items[max(cursor - 1, 0) : cursor + 2])
        if row and (index := self.sessions.index_of(row.session)) != self.sessions.cursor:
            self.sessions.move_to(index or 0)
        super().show_turn()

    @on(RowList.Highlighted, "#sessions")
    def _session_highlighted(self, message: RowList.Highlighted) -> None:
        rows = enumerate(self.turns.items)
        self.go(next((index for index, row in rows if row.session == message.item), 0))

    @on(RowList.Selected, "#turns")
    def _turn_selected(self) -> None:
        """In a narrowed list, show the turn among its neighbours; else go to its text."""
        if self._filter.is_narrowing:
            self.app.post_message(routes.turns(self.view, start=self.turns.current))
        else:
            self.set_focus(self._panes.text)

    @on(RowList.Selected, "#sessions")
    @on(Prompt.Closed)
    def _close_sessions(self) -> None:
        self.remove_class("-sessions")
        self.set_focus(self.turns)

    def action_back(self) -> None:
        super().action_back()
        self.remove_class("-sessions")

    def action_read(self) -> None:
        self.app.post_message(routes.reading(self.view, self.place, self.go_to_place))

    def action_step_session(self, step: int) -> None:
        self.sessions.action_move(step)

    def action_scroll_turn(self, lines: int) -> None:
        self._panes.text.scroll_relative(y=lines, animate=False)

    def action_sessions(self) -> None:
        self.add_class("-sessions")
        self.set_focus(self.sessions)

    def action_world(self) -> None:
        self.toggle_class("-world")
