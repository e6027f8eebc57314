"""What the characters reach for and the worlds lack, across runs."""

import time
from collections.abc import Collection

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.worker import get_current_worker

from hakotui.errors import InputError
from hakotui.live.screen_priority import ScreenPriority
from hakotui.matcher.gap_survey import GapSurvey
from hakotui.matcher.gaps import Gap, GapReport
from hakotui.matcher.labels import Labels
from hakotui.matcher.reports.gaps import summary_line
from hakotui.matcher.reports.scenario_lines import mends
from hakotui.metrics.assessment import Assessment, started_at
from hakotui.runs.borrowing import Lenders
from hakotui.runs.location import RunLocation
from hakotui.tui.matcher import gap_panes
from hakotui.tui.matcher.gap_turns import GapTurns
from hakotui.tui.matcher.suggestions import screen_matcher
from hakotui.tui.shell.live_screen import BACK, LiveScreen
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.styled_text import Text, styled
from hakotui.tui.widgets.text_view import Note, TextView

_NO_GAPS = "\nNo gaps: no blocked target names something that a world lacks."
_PROGRESS_SECONDS = 0.3


class GapsScreen(LiveScreen):
    LEGEND = gap_panes.LEGEND
    AUTO_FOCUS = "RowList"
    BINDINGS = [
        BACK,
        Binding("y", "copy", "Copy lines", tooltip="Copy the lines to paste", id="gaps.copy"),
        Binding(
            "a", "all", "All runs", tooltip="Every watched run, or those chosen", id="gaps.all"
        ),
    ]
    DEFAULT_CSS = """
    GapsScreen {
        #gaps-summary { padding: 0 1; }
        #gap { height: 10; }
        &.-tall #gap { height: 14; }
    }
    """

    def __init__(self, chosen: Collection[RunLocation] | None) -> None:
        """With `None`, every watched run, those that appear later included."""
        super().__init__()
        self._chosen, self._shows_all = chosen, chosen is None
        self._survey = GapSurvey(screen_matcher(self.settings))
        self._surveyed_for: object = None
        self._is_surveying = False
        self.report = GapReport([], [], 0, 0, 0, 0)
        self._title, self._summary = TitleBar(), Note(id="gaps-summary")
        self.gaps = RowList(
            gap_panes.COLUMNS,
            self._cells,
            lambda gap: (gap.name, gap.kind, gap.object),
            empty="\nReading turns…",
        )
        self._detail = TextView(id="gap", classes="pane")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._summary, self.gaps, self._detail, KeyBar())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "all" or self._chosen is not None

    def show_snapshot(self) -> None:
        """One survey at a time: a fast live run would otherwise cancel every one."""
        views = self.snapshot.runs.values()
        watched = [view.assessment for view in views if view.assessment and view.run.has_gates]
        if self._is_surveying or self._surveyed_for == (watched, self._shows_all):
            return
        self._is_surveying, self._surveyed_for = True, (watched, self._shows_all)
        chosen = set(self._chosen or ())
        runs = [each for each in watched if self._shows_all or each.run.location in chosen]
        runs.sort(key=lambda each: started_at(each.run), reverse=True)
        if not self.gaps.items:
            self._show_title("reading…")
        self._find(runs, Lenders(each.run for each in watched))

    @work(thread=True, exit_on_error=False)
    def _find(self, runs: list[Assessment], lenders: Lenders) -> None:
        worker, priority, shown_at = get_current_worker(), ScreenPriority(), time.monotonic()
        outcome: GapReport | str
        try:
            for done in self._survey.read(runs, lenders):
                if worker.is_cancelled:
                    return
                if time.monotonic() - shown_at > _PROGRESS_SECONDS:
                    self.call_later(self._show_title, f"reading {done} of {len(runs)} runs")
                    shown_at = time.monotonic()
                priority.give_way()
            outcome = self._survey.report(runs, Labels())
        except Exception as error:  # a failure is shown; it must not leave "reading…" for ever
            outcome = str(error) if isinstance(error, InputError) else repr(error)
        self.call_later(self._found, outcome)

    def _found(self, outcome: GapReport | str) -> None:
        self._is_surveying = False
        if isinstance(outcome, GapReport):
            is_at_top = self.gaps.cursor == 0
            self.report, self.gaps.empty = outcome, _NO_GAPS
            self.gaps.show([*outcome.gaps, *outcome.others], cursor=0 if is_at_top else None)
            self._summary.show([styled(summary_line(outcome), "dim")])
        else:
            self._summary.show([styled(f"The gaps could not be found: {outcome}", "fail")])
        self._show_title(f"{len(self.report.gaps)} gap(s)")
        self._show_gap()
        if self.is_active:
            self.show_snapshot()

    def _show_title(self, status: str) -> None:
        chosen = [] if self._shows_all else list(self._chosen or ())
        scope = phrases.short_name(chosen[0]) if len(chosen) == 1 else f"{len(chosen)} runs"
        self._title.show(
            scope if chosen else "all runs", "world gaps", status=styled(status, "dim")
        )

    def _cells(self, gap: Gap) -> list[Text]:
        return gap_panes.gap_cells(gap, self.report)

    @on(RowList.Highlighted)
    def _moved(self) -> None:
        self._show_gap(from_top=True)

    def _show_gap(self, *, from_top: bool = False) -> None:
        gap = self.gaps.current
        self._detail.display = gap is not None
        self._detail.show(gap_panes.gap_lines(gap, self.report) if gap else (), from_top=from_top)

    @on(RowList.Selected)
    def _open(self, message: RowList.Selected) -> None:
        self.app.push_screen(GapTurns(message.item))

    def action_copy(self) -> None:
        found = mends(self.gaps.current) if self.gaps.current else []
        if not found:
            self.notify("There is nothing to paste for this one.")
            return
        self.app.copy_to_clipboard("\n".join(found[0].lines) + "\n")
        self.notify(f"Copied the lines for {found[0].scenario or 'the scenario'}.")

    def action_all(self) -> None:
        self._shows_all = not self._shows_all
        self.show_snapshot()

    def action_back(self) -> None:
        self.app.pop_screen()
