"""The reading view: a run's sessions as one flowing script."""

from collections.abc import Callable, Sequence

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from hakotui.analysis.issues import issue_of
from hakotui.base.messages import Words, msg, plural
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Hanging, Span, dotted, styled, wrap_all
from hakotui.runs.run import Row
from hakotui.tui import routes
from hakotui.tui.screens.reading import rulings, script
from hakotui.tui.screens.reading.script import BINDINGS, Folding, Script, ScriptList, rule
from hakotui.tui.screens.reading.side_by_side import SideBySideScreen, choose_counterpart
from hakotui.tui.screens.turn_base.screen import BaseTurnScreen
from hakotui.tui.selection import Place, Side
from hakotui.tui.widgets import turns as turn_widgets
from hakotui.tui.widgets.bars import KeyBar
from hakotui.tui.widgets.block_list import Block
from hakotui.tui.widgets.row_list import RowList

_READ_AHEAD = 20  # turns on either side of the cursor


class ReadingScreen(BaseTurnScreen):
    LEGEND = (*turn_widgets.LEGEND, *script.LEGEND)
    BINDINGS = [
        *BINDINGS,
        Binding("t", "turns", "List", tooltip="This turn in the turn list", id="reading.turns"),
    ]
    DEFAULT_CSS = """
    ReadingScreen {
        #page { align-horizontal: center; }
        #turns { max-width: 140; }
        &.-tall #turns { margin-top: 1; }
    }
    """

    turns: ScriptList[Row]

    def __init__(
        self, view: RunView, place: Place, on_leave: Callable[[Place], None] | None
    ) -> None:
        """`on_leave` is told where the reader ended up, so that the turn list can follow."""
        super().__init__(view, None, place)
        self._tell_place = on_leave
        self._matches: set[Row] | None = None  # none while there is no search
        self._goes_to_match = False
        self._folding = Folding()
        self.turns = ScriptList(self._block_at, lambda row: row.key, id="turns")
        self._script = Script(self, self.turns.redraw, self._folding, self.settings.words.apology)

    def compose(self) -> ComposeResult:
        yield from (self._title, self._timeline, Container(self.turns, id="page"))
        yield from (self._digits, self._prompt, KeyBar())

    @property
    def trail(self) -> Words:
        row = self.turns.current
        session = row.session.label if row else msg("reading")
        return dotted([session, msg("issues")]) if self._filter.issues_only else session

    @property
    def position_text(self) -> Words:
        position = super().position_text
        if self._matches is None:
            return position
        return dotted([plural("{count} match", "{count:,} matches", len(self._matches)), position])

    def show_run(self) -> None:
        """A search marks its turns and hides none, so that the dialogue still flows."""
        self.start_following_if_live()
        if self._filter.query is None:
            self._search.cancel()
            self._matches = None
        else:
            self.request_search()
        rows = self.view.run.in_reading_order()
        if self._filter.issues_only:
            rows = [row for row in rows if issue_of(row.outcome)]
        self.list_rows(rows)

    def search_changed(self) -> None:
        self._goes_to_match = self._filter.query is not None
        super().search_changed()

    def show_found(self, rows: list[Row]) -> None:
        self._matches = set(rows)
        if self._goes_to_match and rows:
            items, cursor = self.turns.items, self.turns.cursor
            onwards = (index % len(items) for index in range(cursor, cursor + len(items)))
            self.go(next((index for index in onwards if items[index] in self._matches), cursor))
        self._goes_to_match = False
        self.turns.redraw()
        self.show_turn()

    def show_rows(self, rows: Sequence[Row]) -> None:
        no_issue = msg("No turn has an issue. Escape goes back.")
        self.turns.empty = no_issue if self._filter.issues_only else msg("No turns.")
        self.turns.show(rows)

    def show_turn(self) -> None:
        cursor = self.turns.cursor
        nearby = self.turns.items[max(cursor - _READ_AHEAD, 0) : cursor + _READ_AHEAD]
        self._script.read_ahead(self.view.run, nearby)
        super().show_turn()

    def _block_at(self, index: int, width: int) -> Block:
        row = self.turns.items[index]
        annotation = self._notes.annotation(row)
        body = self._script.lines(self.view.run, row, width - 1, self._filter.query, annotation)
        is_match = self._matches is not None and row in self._matches
        mark = ("»", "primary bold") if is_match else (" ", "")
        lines = [[mark, *body[0]], *([(" ", ""), *line] for line in body[1:])]
        return Block(
            lines, self._heading(row, self.turns.items[index - 1] if index else None, width)
        )

    def _heading(self, row: Row, before: Row | None, width: int) -> list[list[Span]]:
        """The session's name above its first turn; a line where turns are left out."""
        session = row.session
        if before is None or before.session != session:
            count = len(self.view.run.sessions.get(session, ()))
            about: Words = plural("{count} turn", "{count:,} turns", count)
            if self.view.run.location.is_report:
                about = ""
            elif self.view.run.has_gates and not session.gm_on:
                about = dotted([msg("GM off"), about])
            judged = rulings.judge_lines(self.view.run, session)
            below = wrap_all((Hanging("   ", line) for line in judged), width)
            return [rule(session.label, about, width), *below, []]
        if (skipped := row.number - before.number - 1) > 0:
            left_out = msg("{count:,} not shown", count=skipped)
            return [[("    ⋮ ", "dim"), *styled(left_out, "dim")], []]
        return []

    def leave(self) -> None:
        if self._tell_place:
            self._tell_place(self.place)
        super().leave()

    def action_turns(self) -> None:
        if self._tell_place:
            self.leave()
        else:
            self.app.post_message(routes.Turns(self.view, start=self.place, replace=True))

    @on(RowList.Selected)
    def action_unfold(self) -> None:
        row = self.turns.current
        if row and rulings.has_trace(row):
            self._folding.unfolded ^= {row.key}
            self.turns.show_cursor()
        elif row and not self.show_quotation():
            self.notify(
                msg("This turn has no retry to unfold. n goes to the next issue."), timeout=2
            )

    def action_thoughts(self) -> None:
        self._folding.shows_thoughts = not self._folding.shows_thoughts
        self.turns.show_cursor()

    def action_scroll_lines(self, lines: int) -> None:
        self.turns.scroll_lines(lines)

    def action_jump(self, issue: str, step: int) -> None:
        if issue == "issue" and self._matches is not None:
            self.go_to_next(self._matches.__contains__, step, "match")
        else:
            super().action_jump(issue, step)

    def action_step_session(self, step: int) -> None:
        """To the first turn of the next session, or of the one before."""
        rows, index = self.turns.items, self.turns.cursor
        if not rows:
            return
        session = rows[index].session
        while 0 <= index + step < len(rows) and rows[index].session == session:
            index += step
        if step > 0 and rows[index].session == session:
            self.notify(msg("No later session."), timeout=2)
            return
        while index and rows[index - 1].session == rows[index].session:
            index -= 1
        self.turns.jump_to(index)
        self.go(index)

    def action_beside(self) -> None:
        if row := self.turns.current:
            side = Side(self.view, row.session)

            def read_beside(other: Side) -> None:
                self.app.push_screen(SideBySideScreen(side, other, self._folding))

            choose_counterpart(self, side, read_beside)

    def on_screen_resume(self) -> None:
        self.turns.redraw()  # the side-by-side view may have changed the folding
