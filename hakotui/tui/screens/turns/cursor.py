"""A screen with a cursor on a run's turns, which follows a live run and its notes."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from textual import on
from textual.widget import Widget
from textual.widgets import Input

from hakotui.analysis.issues import ISSUES, issue_of
from hakotui.analysis.query import parse_query
from hakotui.base.errors import InputError
from hakotui.labelling.notes import Notes
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Span, Text, joined, styled
from hakotui.runs.run import Row
from hakotui.tui.screens.base import RunScreen
from hakotui.tui.screens.turns.filtering import BackgroundSearch, TurnFilter
from hakotui.tui.selection import Place, Selection
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets import turns as turn_cells
from hakotui.tui.widgets.bars import Prompt, TitleBar
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.text_view import Line, StyledView
from hakotui.tui.widgets.turns import FLAG, outcome_mark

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


class Timeline(StyledView, can_focus=False):
    DEFAULT_CSS = "Timeline { height: 1; padding: 0 1; overflow-y: hidden; }"

    def __init__(self) -> None:
        super().__init__()
        self._rows: Sequence[Row] = ()
        self._cursor = 0
        self._drawn: dict[int, list[Span]] = {}  # by width

    def show(self, rows: Sequence[Row], cursor: int) -> None:
        self._rows, self._cursor, self._drawn = rows, cursor, {}
        self.repaint_changes()

    def line_at(self, y: int) -> Line:
        width = self.size.width
        if width not in self._drawn:
            stretches = groupby(self._cells(width), lambda cell: cell[1])
            self._drawn[width] = [("".join(s for s, _ in same), tone) for tone, same in stretches]
        return self._drawn[width], False

    def _cells(self, width: int) -> list[Span]:
        rows = self._rows
        cells: list[Span] = []
        at = 0
        # Half a line on either side of the cursor, or more on one side near an end.
        first = max(min(self._cursor - width // 2, len(rows) - width) - 1, 0)
        for index in range(first, min(first + width + 2, len(rows))):
            if cells and rows[index].session != rows[index - 1].session:
                cells.append((" ", ""))
            symbol, word, tone = outcome_mark(rows[index].outcome)
            if not word and rows[index].outcome.flags:
                symbol, tone = FLAG, "fail"
            if index == self._cursor:
                at, tone = len(cells), f"{tone} reverse bold"
            cells.append((symbol, tone))
        start = max(min(at - width // 2, len(cells) - width), 0)
        return cells[start : start + width]


class CursorScreen(RunScreen):
    """A subclass sets `turns` (with that id), and fills in the methods that raise."""

    LEGEND = turn_cells.LEGEND
    SPARE_KEYS = ("turns.breakdown", "open", "turns.issues", "run.matcher", "turns.next_issue")
    AUTO_FOCUS = "#turns"

    turns: RowList[Row]

    def __init__(self, view: RunView, selection: Selection | None, place: Place) -> None:
        super().__init__(view)
        self._filter, self._wanted = TurnFilter(selection), place.row
        self.following = place.following
        # Whether the run is live is known only once it has been read.
        self._follow_if_live = not (selection or place.row)
        self._followed: Row | None = None
        self._notes = Notes(view.location)
        self._notes_watch = NotesWatch(self, self._notes, self._notes_changed)
        self._search = BackgroundSearch(self, self._show_title, self.show_found)
        self._title, self._timeline = TitleBar(), Timeline()
        self._prompt = Prompt("Words, or scenario: speaker: condition: seed: reason: is:give_up")
        self._searched = ""
        self._set_search(place.search)

    def show_rows(self, rows: Sequence[Row]) -> None:
        """Put these rows in `turns`."""
        raise NotImplementedError

    def show_found(self, rows: list[Row]) -> None:
        """A search has ended with these rows."""
        raise NotImplementedError

    def show_turn(self) -> None:
        """Bring the rest of the screen in line with the cursor."""
        self._timeline.show(self.turns.items, self.turns.cursor)
        self._show_title()

    @property
    def trail(self) -> str:
        """The end of the title."""
        return self._filter.label

    @property
    def position_text(self) -> str:
        total = len(self.turns.items)
        return f"{min(self.turns.cursor + 1, total):,} of {total:,}"

    @property
    def searched_words(self) -> list[str]:
        return self._filter.query.highlights if self._filter.query else []

    @property
    def place(self) -> Place:
        return Place(self.turns.current, self.following, self._searched)

    def go_to_place(self, place: Place) -> None:
        """Take up where another view of this run left off."""
        self.following, self._followed = place.following, None
        is_listed = place.row and self.turns.index_of(place.row.key) is not None
        may_be_listed = is_listed or place.search != self._searched
        self._wanted = place.row if may_be_listed and not place.following else None
        self._set_search(place.search)
        self.show_run()

    def on_mount(self) -> None:
        self.turns.when_moved = self._turn_highlighted
        self._notes_watch.start()

    def _notes_changed(self) -> None:
        self._filter = replace(self._filter, matched={})  # the search may be for is:note
        self.show_run()

    def start_following_if_live(self) -> None:
        if self._follow_if_live and self.view.assessment:
            self._follow_if_live = False
            self.following = self.view.is_running

    def show_run(self) -> None:
        self.start_following_if_live()
        if self._filter.query is None:
            self._search.cancel()
            self.list_rows(self._filter.candidates(self.view))
        else:
            self._search.request(self._filter, self.view)

    def list_rows(self, rows: Sequence[Row]) -> None:
        """Show these rows, with the cursor on the newest, on the one wanted, or where it was."""
        run = self.view.run
        # The user may have moved a moment ago, with the message about it still on its way.
        self.following &= self._followed in (None, self.turns.current)
        self.show_rows(rows)
        newest = (run.unsettled or run.rows)[-1:] if self.following else []
        if target := self._wanted or next(iter(newest), None):
            index = self.turns.index_of(target.key)
            is_awaited = index is None and self.view.assessment is None
            self._wanted = self._wanted if is_awaited else None
            fallback = len(rows) - 1 if self.following else 0
            self.turns.move_to(fallback if index is None else index)
        self._followed = self.turns.current if self.following else None
        self.show_turn()

    def _show_title(self) -> None:
        judged, position = self.view.assessment, self.position_text
        if self._search.progress is not None:
            position = f"searching {self._search.progress:.0%}"
        mode: Text = ""
        if self.is_gone:
            mode = styled("✗ deleted", "fail bold")
        elif judged is None:
            mode = phrases.state_text(self.view)
        elif self.following:
            mode = styled("● following", "accent bold")
        elif judged.state == "live":
            mode = styled("paused", "warn")
        name = phrases.short_name(self.view.location)
        self._title.show(name, self.trail, status=joined([mode, position], " · "))

    def go(self, index: int) -> None:
        """Move the cursor as the user would, which stops following."""
        self.following = self._follow_if_live = False
        self.turns.move_to(index)
        self.show_turn()

    def go_to_next(self, applies: Callable[[Row], object], step: int, what: str) -> None:
        rows = self.turns.items
        ahead = range(self.turns.cursor + step, len(rows) if step > 0 else -1, step)
        found = next((index for index in ahead if applies(rows[index])), None)
        if found is None:
            self.notify(f"No {'later' if step > 0 else 'earlier'} {what}.", timeout=2)
        else:
            self.go(found)

    def _show_again(self) -> None:
        self._wanted = None if self.following else self.turns.current
        self.show_run()

    def search_changed(self) -> None:
        self._show_again()

    def _set_search(self, text: str) -> None:
        """Raises `InputError` for a filter that does not exist."""
        if text.strip() == self._searched:
            return
        query = parse_query(text, self._notes.of) if text.strip() else None
        self._filter, self._searched = replace(self._filter, query=query, matched={}), text.strip()
        self._prompt.preset(text)

    def _turn_highlighted(self) -> None:
        self.go(self.turns.cursor)

    @on(Prompt.Closed)
    def _focus_turns(self) -> None:
        self.set_focus(self.turns)

    @on(Input.Submitted)
    def _search_submitted(self, message: Input.Submitted) -> None:
        try:
            self._set_search(message.value)
        except InputError as error:
            self.notify(str(error), severity="warning")
            self.call_after_refresh(self._prompt.open)
        else:
            self.search_changed()

    @on(Input.Changed)
    def _search_edited(self, message: Input.Changed) -> None:
        if not message.input.value and self._filter.query:
            self._set_search("")
            self.search_changed()

    def action_back(self) -> None:
        if self.focused is not self.turns:
            self.set_focus(self.turns)
        elif self._prompt.value:
            self._prompt.action_cancel()
        elif self._filter.issues_only:
            self.action_issues()
        else:
            self.leave()

    def leave(self) -> None:
        self.app.pop_screen()

    def action_search(self) -> None:
        self._prompt.open()

    def action_issues(self) -> None:
        self._filter = replace(self._filter, issues_only=not self._filter.issues_only)
        self._show_again()
        if self._filter.issues_only:
            self.go(0)

    def action_follow(self) -> None:
        self.following, self._followed = not self.following, None
        self._follow_if_live = False
        self.show_run()

    def action_jump(self, issue: str, step: int) -> None:
        applies = ISSUES.get(issue, issue_of)
        self.go_to_next(lambda row: applies(row.outcome), step, issue)

    def action_jump_to_flag(self, step: int) -> None:
        self.go_to_next(lambda row: row.outcome.flags, step, "dialogue flag")
