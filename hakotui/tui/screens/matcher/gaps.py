"""What the characters reach for and the worlds lack, across runs, and the turns behind each."""

import time
from collections.abc import Collection
from functools import cached_property

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.worker import get_current_worker

from hakotui.analysis.assessment import Assessment, started_at
from hakotui.analysis.figure import format_value
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, listed, msg, msg_in, plural
from hakotui.live.screen_priority import ScreenPriority
from hakotui.matcher.gaps import Gap, GapReport, GapSurvey
from hakotui.matcher.intended import store_marks
from hakotui.matcher.labels import Labels
from hakotui.matcher.reaches import KIND_TITLES, Kind, Reach
from hakotui.report.matcher import gaps as texts
from hakotui.report.matcher.gaps import summary_line
from hakotui.report.matcher.mends import mends
from hakotui.report.styled_text import (
    Paragraph,
    Span,
    Text,
    both_ends_of,
    end_of,
    joined,
    styled,
)
from hakotui.runs.borrowing import Lenders
from hakotui.runs.formats.location import RunLocation
from hakotui.tui import routes
from hakotui.tui.screens.base import BACK, LiveScreen
from hakotui.tui.screens.matcher.panes import INFERRED_MARK, fact
from hakotui.tui.widgets import phrases
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.suggestions import screen_matcher
from hakotui.tui.widgets.text_view import Note, TextView

_GAP_COLUMNS = (
    Column(msg("Turns"), 5, right=True),
    Column(msg("Distinct"), 8, right=True, needs=100),
    Column("", 20, needs=120),
    Column(msg("Reached for"), shorten=end_of),
    Column(msg("Kind"), 16),
    Column(msg("Scenario"), 30, needs=100),
    Column(msg("Scenario"), 14, until=100),
    Column(msg("Rate falls"), 12, right=True),
)
_LEGEND = (
    INFERRED_MARK,
    ("*", msg("Looked up in a world borrowed from another run")),
    ("?", msg("Maybe intended: its scenario is a trap whose notes are not at hand")),
    (msg("pt"), msg("Points of missing_object_rate, if this gap alone were mended")),
)
_KIND_TONES = {
    Kind.MISSING: "fail",
    Kind.ALIAS: "accent",
    Kind.ELSEWHERE: "warn",
    Kind.INTENDED: "pass",
}
_TURN_COLUMNS = (
    Column(msg("Run"), 24, needs=110, shorten=both_ends_of),
    Column(msg("Run"), 14, until=110, shorten=both_ends_of),
    Column(msg("Session"), 19, shorten=both_ends_of),
    Column("#", 3, right=True),
    Column(msg("Who"), 5),
    Column(msg_in("of an action", "Target"), shorten=end_of),
)
_IN_BRIEF = 3
_PROGRESS_SECONDS = 0.3


class GapsScreen(LiveScreen):
    LEGEND = _LEGEND
    AUTO_FOCUS = "RowList"
    BINDINGS = [
        BACK,
        Binding("y", "copy", "Copy lines", tooltip="Copy the lines to paste", id="gaps.copy"),
        Binding(
            "x",
            "intended",
            "Intended",
            tooltip="Mark or unmark the gap as intended by its scenario",
            id="gaps.intended",
        ),
        Binding(
            "asterisk",
            "all",
            "All runs",
            tooltip="Every watched run, or those chosen",
            id="gaps.all",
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
        self._surveyed_for: object = None
        self._is_surveying = False
        self._follows: tuple[str, str | None] | None = (
            None  # the noun just marked, and its scenario
        )
        self.report = GapReport([], [], 0, 0, 0, 0)
        self._title, self._summary = TitleBar(), Note(id="gaps-summary")
        self.gaps = RowList(
            _GAP_COLUMNS,
            self._cells,
            lambda gap: (gap.name, gap.kind, gap.object),
            empty=msg("\nReading turns…"),
        )
        self._detail = TextView(id="gap", classes="pane")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._summary, self.gaps, self._detail, KeyBar())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "gaps" and (action != "all" or self._chosen is not None)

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
            self._show_title(msg("reading…"))
        self._find(runs, Lenders(each.run for each in watched))

    @work(thread=True, exit_on_error=False)
    def _find(self, runs: list[Assessment], lenders: Lenders) -> None:
        worker, priority, shown_at = get_current_worker(), ScreenPriority(), time.monotonic()
        outcome: GapReport | Words
        try:
            for done in self._survey.read(runs, lenders):
                if worker.is_cancelled:
                    return
                if time.monotonic() - shown_at > _PROGRESS_SECONDS:
                    self.call_later(
                        self._show_title,
                        plural(
                            "reading {done} of {count} run",
                            "reading {done} of {count} runs",
                            len(runs),
                            done=done,
                        ),
                    )
                    shown_at = time.monotonic()
                priority.give_way()
            outcome = self._survey.report(runs, Labels())
        except Exception as error:  # a failure is shown; it must not leave "reading…" for ever
            outcome = error.message if isinstance(error, InputError) else repr(error)
        self.call_later(self._found, outcome)

    @cached_property
    def _survey(self) -> GapSurvey:
        """Made in the surveying thread, since making a matcher touches the disk."""
        return GapSurvey(screen_matcher(self.settings))

    def _found(self, outcome: GapReport | Words) -> None:
        self._is_surveying = False
        if isinstance(outcome, GapReport):
            is_at_top = self.gaps.cursor == 0
            self.report, self.gaps.empty = outcome, msg("\n{notice}", notice=texts.NO_GAPS)
            rows = [*outcome.gaps, *outcome.others]
            marked = self._place_of_marked(rows)
            self.gaps.show(rows, cursor=0 if is_at_top and marked is None else marked)
            self._summary.show([styled(summary_line(outcome), "dim")])
        else:
            self._summary.show(
                [styled(msg("The gaps could not be found: {cause}", cause=outcome), "fail")]
            )
        self._show_title(plural("{count} gap", "{count} gaps", len(self.report.gaps)))
        self._show_gap()
        if self.is_active:
            self.show_snapshot()

    def _place_of_marked(self, rows: list[Gap]) -> int | None:
        """The cursor stays on a gap that changes its kind, so that the same key undoes that."""
        if self._follows is None or self._surveyed_for is None:
            return None
        (name, scenario), self._follows = self._follows, None
        places = (
            place
            for place, gap in enumerate(rows)
            if any((reach.name, reach.scenario) == (name, scenario) for reach in gap.reaches)
        )
        return next(places, None)

    def _show_title(self, status: Words) -> None:
        chosen = [] if self._shows_all else list(self._chosen or ())
        scope: Words = (
            plural("{count} run", "{count} runs", len(chosen)) if chosen else msg("all runs")
        )
        if len(chosen) == 1:
            scope = phrases.short_name(chosen[0])
        self._title.show(scope, msg("world gaps"), status=styled(status, "dim"))

    def _cells(self, gap: Gap) -> list[Text]:
        return _gap_cells(gap, self.report)

    @on(RowList.Highlighted)
    def _moved(self) -> None:
        self._show_gap(from_top=True)

    def _show_gap(self, *, from_top: bool = False) -> None:
        gap = self.gaps.current
        self._detail.display = gap is not None
        self._detail.show(_gap_lines(gap, self.report) if gap else (), from_top=from_top)

    @on(RowList.Selected)
    def _open(self, message: RowList.Selected) -> None:
        self.app.push_screen(GapTurnsScreen(message.item))

    def action_copy(self) -> None:
        found = mends(self.gaps.current) if self.gaps.current else []
        if not found:
            self.notify(msg("There is nothing to paste for this one."))
            return
        self.app.copy_to_clipboard("\n".join(found[0].lines) + "\n")
        if scenario := found[0].scenario:
            self.notify(msg("Copied the lines for {scenario}.", scenario=scenario))
        else:
            self.notify(msg("Copied the lines for the scenario."))

    def action_intended(self) -> None:
        gap = self.gaps.current
        if gap is None or not (gap.kind.is_gap or gap.kind is Kind.INTENDED):
            self.notify(msg("Only a gap can be intended."))
            return
        scenario, reaches = next(iter(gap.by_scenario().items()))
        self._store_mark(scenario, [reach.name for reach in reaches], intended=gap.kind.is_gap)

    @work(thread=True, exit_on_error=False)
    def _store_mark(self, scenario: str | None, names: list[str], *, intended: bool) -> None:
        try:
            store_marks(scenario, names, intended=intended)
        except InputError as error:
            self.call_later(self.notify, error.message, severity="error")
        else:
            self.call_later(self._marked, scenario, names[0], intended=intended)

    def _marked(self, scenario: str | None, name: str, *, intended: bool) -> None:
        where = scenario or msg("(none)")
        self.notify(
            msg("{name} is intended in {scenario}.", name=name, scenario=where)
            if intended
            else msg("{name} is a gap in {scenario}.", name=name, scenario=where)
        )
        self._follows, self._surveyed_for = (name, scenario), None
        self.show_snapshot()

    def action_all(self) -> None:
        self._shows_all = not self._shows_all
        self.show_snapshot()

    def action_back(self) -> None:
        self.app.pop_screen()


class GapTurnsScreen(LiveScreen):
    AUTO_FOCUS = "RowList"
    BINDINGS = [BACK]

    def __init__(self, gap: Gap) -> None:
        super().__init__()
        self._gap, self._title = gap, TitleBar()
        self._turns = RowList(_TURN_COLUMNS, _turn_cells)

    def compose(self) -> ComposeResult:
        yield from (self._title, self._turns, KeyBar())

    def show_snapshot(self) -> None:
        status = styled(plural("{count} turn", "{count:,} turns", self._gap.count), "dim")
        self._title.show(msg("world gaps"), self._gap.name, status=status)
        self._turns.show(self._gap.reaches)

    @on(RowList.Selected)
    def _open(self, message: RowList.Selected) -> None:
        sample = message.item.sample
        if view := self.snapshot.runs.get(sample.location):
            self.app.post_message(routes.Turns(view, start=sample.row))
        else:
            self.notify(msg("That run has been deleted."))

    def action_back(self) -> None:
        self.app.pop_screen()


def in_brief(report: GapReport) -> list[Span]:
    """The top gaps on one line."""
    named = (
        [(gap.name, _KIND_TONES[gap.kind]), (f" {gap.count}", "dim")]
        for gap in report.gaps[:_IN_BRIEF]
    )
    more = len(report.gaps) - _IN_BRIEF
    rest = styled(msg("{count} more", count=more), "dim") if more > 0 else ""
    top = joined([*named, rest], " · ")
    return joined([styled(msg("World gaps:"), "dim"), top]) if top else []


def _gap_cells(gap: Gap, report: GapReport) -> list[Text]:
    tone = _KIND_TONES.get(gap.kind, "dim")
    most = report.gaps[0].count if report.gaps else 1
    bar = "━" * -(-gap.count * 19 // most) if gap.kind.is_gap else ""
    scenarios = styled(texts.scenarios_text(gap), "dim")
    return [
        styled(f"{gap.count:,}", "" if gap.kind.is_gap else "dim"),
        styled(f"{gap.distinct_count:,}", "dim"),
        styled(bar, tone),
        [
            ("~" if gap.is_inferred else "", "warn"),
            (gap.name, "bold" if gap.kind.is_gap else "dim"),
        ],
        [
            *styled(KIND_TITLES[gap.kind], tone),
            ("?" if gap.may_be_intended_in else "", "warn"),
            ("*" if gap.borrowed_from else "", "dim"),
        ],
        scenarios,
        scenarios,
        styled(texts.fall_text(gap, report), "" if gap.mended else "dim"),
    ]


def _gap_lines(gap: Gap, report: GapReport) -> list[Paragraph]:
    kind = styled(texts.kind_text(gap), _KIND_TONES.get(gap.kind, "dim"))
    lines: list[Paragraph] = [joined([styled(gap.name, "bold"), kind], "  ")]
    if gap.kind.is_gap:
        lines.append(fact(msg("Rate"), _rate_text(gap, report)))
        lines += [fact("", styled(texts.shared_text(gap), "dim"))] if gap.shared_with else []
    else:
        lines.append(texts.why_no_gap(gap))
    for mend in mends(gap):
        lines.append(fact(msg("Mend"), mend.instruction))
        lines += [fact("", styled(line, "accent bold")) for line in mend.lines]
    if gap.may_be_intended_in:
        lines.append(fact(msg("Mend"), styled(texts.doubt_text(gap), "warn")))
    for scenario, notes in gap.notes().items():
        said = joined([styled(scenario or "", "dim"), texts.notes_text(notes)], "  ")
        lines.append(fact(msg("Notes"), said))
    if gap.borrowed_from:
        lines.append(
            fact(msg("World"), msg("borrowed from {runs}", runs=listed(gap.borrowed_from)))
        )
    for index, reach in enumerate(gap.examples(texts.EXAMPLES_SHOWN)):
        example = joined([reach.sample.query, styled(texts.example_text(reach), "dim")], "  ")
        lines.append(fact("" if index else msg("Turns"), example))
    return lines


def _rate_text(gap: Gap, report: GapReport) -> Words:
    if gap.is_wrong_location:
        return texts.NOT_IN_RATE
    now, mended = (
        format_value(report.rate(turns), "rate")
        for turns in (report.missing, report.missing - gap.mended)
    )
    fall = plural(
        "{now} → {after} if mended: {mended} of {count} MISSING_OBJECT turn",
        "{now} → {after} if mended: {mended} of {count} MISSING_OBJECT turns",
        report.missing,
        now=now,
        after=mended,
        mended=gap.mended,
    )
    if not gap.maybe_mended:
        return fall
    return msg("{fall}, and perhaps {count} that kept no reason", fall=fall, count=gap.maybe_mended)


def _turn_cells(reach: Reach) -> list[Text]:
    location, row = reach.sample.location, reach.sample.row
    assert location and row
    name = phrases.short_name(location)
    return [
        *(name, name, styled(row.session.label, "dim"), str(row.number)),
        styled(row.speaker or "?", "secondary" if row.number % 2 else "primary"),
        [("~" if reach.sample.inferred else "", "warn"), (reach.sample.query, "")],
    ]
