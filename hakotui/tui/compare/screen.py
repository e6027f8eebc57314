"""What changed between two runs."""

from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding

from hakotui.errors import InputError
from hakotui.live.tracked_run import RunView
from hakotui.metrics.comparison import Comparison
from hakotui.metrics.session_changes import SessionChange
from hakotui.runs.turn import Turn
from hakotui.tui.compare import changes, sessions
from hakotui.tui.compare.changes import ChangeLine
from hakotui.tui.shell import routes
from hakotui.tui.shell.live_screen import BACK, LiveScreen
from hakotui.tui.shell.turn_selection import Side
from hakotui.tui.widgets import differences, phrases, verdicts
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.styled_text import joined, styled
from hakotui.tui.widgets.tab_bar import TabBar
from hakotui.tui.widgets.text_view import Note, TextView


class CompareScreen(LiveScreen):
    LEGEND = (*verdicts.LEGEND, *differences.LEGEND)
    AUTO_FOCUS = "#changes"
    BINDINGS = [
        BACK,
        Binding("v", "read", "Read", tooltip="Read the session side by side", id="run.read"),
        Binding("l,right,h,left", "tab", "Tab", tooltip="The other tab", id="compare.tab"),
        Binding("1", "tab(0)", "Changes tab", show=False, id="tab.1"),
        Binding("2", "tab(1)", "Sessions tab", show=False, id="tab.2"),
    ]
    DEFAULT_CSS = """
    CompareScreen {
        #banner { padding: 0 1; max-height: 9; }
        &.-tall #banner { padding: 1 1; max-height: 12; }
        #changes { max-width: 120; }
        #sides { height: 9; }
        &.-tall #sides { height: 14; }
        #sessions, #sides, &.-sessions #changes { display: none; }
        &.-sessions #sessions, &.-sessions #sides { display: block; }
    }
    """

    def __init__(self, before: RunView, after: RunView) -> None:
        super().__init__()
        self._views = before, after
        self._comparison: Comparison | None = None
        self._title, self._banner = TitleBar(), Note("Comparing…", id="banner")
        self._tab_bar = TabBar(["Changes", "Sessions"])
        self._changes = RowList[ChangeLine](changes.COLUMNS, lambda line: line.cells, id="changes")
        self._sessions = RowList[SessionChange](
            sessions.COLUMNS, sessions.session_cells, id, empty="No session differs.", id="sessions"
        )
        self._turns = Loader[list[Turn | None]](self, self._show_sides, keep=8)
        self._sides = TextView(id="sides", classes="pane")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._banner, self._tab_bar, self._changes)
        yield from (self._sessions, self._sides, KeyBar())

    def on_mount(self) -> None:
        self.run_worker(self._compare, thread=True, exit_on_error=False)

    def show_snapshot(self) -> None:
        """A comparison is of one moment; say so once a run has moved on."""
        runs = self.snapshot.runs
        moved_on = any(runs.get(view.location) is not view for view in self._views)
        names = " → ".join(phrases.short_name(view.location) for view in self._views)
        self._title.show(
            names, status=styled("a run has changed since" if moved_on else "", "warn")
        )

    def _compare(self) -> None:
        before, after = (view.assessment for view in self._views)
        assert before and after
        try:
            self.app.call_from_thread(self._show, Comparison(before, after))
        except InputError as error:
            self.app.call_from_thread(self._banner.show, [styled(str(error), "fail")])

    def _show(self, comparison: Comparison) -> None:
        self._comparison = comparison
        headline = styled(comparison.headline, "bold pass" if comparison.is_identical else "bold")
        sides = (("Before", comparison.before), ("After ", comparison.after))
        runs = (
            joined(
                [
                    styled(name, "bold"),
                    phrases.short_name(each.run.location),
                    verdicts.verdict_text(each),
                ]
            )
            for name, each in sides
        )
        self._banner.show([headline, *comparison.remarks, *runs])
        self._changes.empty = "No figure or setting changed."
        self._changes.show(list(changes.change_lines(comparison)))
        self._sessions.show(comparison.sessions)
        self._show_sides()

    @on(RowList.Highlighted, "#sessions")
    def _show_sides(self) -> None:
        change = self._sessions.current
        if self._comparison and change and change.divergence:
            self._sides.set_title(f"{change.label}, turn {change.divergence.row.number}")
            at = (self._comparison, change.divergence)
            turns = self._turns.get(id(change), partial(sessions.read_turns, *at))
            if isinstance(turns, InputError):
                self._sides.show([styled(turns.brief, "warn")])
            else:
                layout = partial(sessions.side_by_side, *at, turns) if turns else ()
                self._sides.show(layout, from_top=True)
        elif change:
            self._sides.set_title(change.label)
            self._sides.show([styled("The turns that both logs kept are the same.", "dim")])

    @on(RowList.Selected, "#sessions")
    def _open_session(self, message: RowList.Selected) -> None:
        change: SessionChange = message.item
        if at := change.divergence:
            self.app.post_message(routes.turns(self._views[at.after is not None], start=at.row))
        else:
            self.app.post_message(
                routes.turns(self._views[1], start=self._views[1].run.sessions[change.after][0])
            )

    @on(RowList.Selected, "#changes")
    def _open_turns(self, message: RowList.Selected) -> None:
        line: ChangeLine = message.item
        if line.selection:
            self.app.post_message(
                routes.turns(self._views[0 if line.in_before else 1], line.selection)
            )

    @on(TabBar.Clicked)
    def _tab_clicked(self, message: TabBar.Clicked) -> None:
        self.action_tab(message.index)

    def action_read(self) -> None:
        """The session under the cursor of the Sessions tab; at first, the one that got worst."""
        if change := self._sessions.current:
            before, after = self._views
            sides = Side(before, change.before), Side(after, change.after)
            self.app.post_message(routes.side_by_side(*sides))
        elif self._comparison:
            self.notify("No session differs.", timeout=2)

    def action_back(self) -> None:
        self.app.pop_screen()

    def action_tab(self, index: int | None = None) -> None:
        index = 1 - self._tab_bar.active if index is None else index
        self._tab_bar.activate(index)
        self.set_class(index == 1, "-sessions")
        self.set_focus(self._sessions if index else self._changes)
