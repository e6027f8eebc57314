"""What changed between two runs: gates, findings and figures, then session by session."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding

from hakotui.analysis.alignment import Divergence
from hakotui.analysis.assessment import Assessment
from hakotui.analysis.comparison import GATED, Change, Comparison, SessionChange
from hakotui.analysis.dialogue_diff import character_diff
from hakotui.analysis.scopes import shown_name
from hakotui.base.errors import InputError
from hakotui.base.messages import clauses, listed, msg
from hakotui.live.tracked_run import RunView
from hakotui.report.interval_bar import reach_of
from hakotui.report.styled_text import (
    Paragraph,
    Text,
    beside,
    both_ends_of,
    diff_spans,
    fit,
    half_of,
    joined,
    styled,
    width_of,
    wrap_all,
)
from hakotui.report.turn import TEXT_CUT, ending_text
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Row, Run
from hakotui.runs.turn import Turn
from hakotui.tui import routes
from hakotui.tui.screens.base import BACK, LiveScreen
from hakotui.tui.selection import Selection, Side, finding_selection
from hakotui.tui.widgets import phrases, verdicts
from hakotui.tui.widgets.bars import KeyBar, TabBar, TitleBar
from hakotui.tui.widgets.briefs import copy_brief
from hakotui.tui.widgets.differences import bar_text, sentence_text
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note, TextView

_CHANGE_COLUMNS = (
    Column("", 34),
    Column(msg("before")),
    Column(msg("after")),
    Column(msg("change"), 9, right=True),
)
_BAR_WIDTH = 15
_SESSION_COLUMNS = (
    Column(msg("session, worst first"), 24, shorten=both_ends_of),
    Column("", 8),
    Column(msg("parts at"), 8),
    Column(msg("before → after")),
)
_LOOKS = {
    "worse": (msg("▲ worse"), "fail"),
    "better": (msg("▼ better"), "pass"),
    "level": (msg("· level"), "dim"),
}
_SIDES = ((msg("before"), "fail"), (msg("after"), "pass"))


@dataclass(frozen=True, eq=False)
class ChangeLine:
    """A row of the Changes tab, and the turns that Enter opens."""

    cells: list[Text]
    selection: Selection | None = None
    in_before: bool = False  # its turns are to be found in the earlier run


def change_lines(comparison: Comparison) -> Iterator[ChangeLine]:
    """Gates, findings, figures and settings that differ, each kind under its heading."""
    gates = [
        ChangeLine([f"  {new.title}", verdicts.badge(old), verdicts.badge(new), ""])
        for old, new in comparison.flipped.values()
    ]
    findings = [
        ChangeLine(
            [styled(f"  {code}", "warn"), str(old), str(new), ""],
            finding_selection(code),
            in_before=not new,
        )
        for code, (old, new) in comparison.findings.items()
    ]
    settings = [
        ChangeLine([f"  {name}", old or "–", new or "–", ""])
        for name, (old, new) in comparison.settings.items()
    ]
    sections = [(msg("Gates that flipped"), gates), (msg("Findings"), findings)]
    for scope, changes in comparison.changed_metrics().items():
        title = (
            msg("Gated turns")
            if scope == GATED
            else msg("Condition {name}", name=shown_name(scope))
        )
        if any(each.paired and each.paired.delta is not None for each in changes.values()):
            title = msg("{scope} (bars: mean difference per scenario and seed)", scope=title)
        sections.append((title, list(_metric_lines(scope, changes))))
    for title, lines in [*sections, (msg("Settings and hashes"), settings)]:
        if lines:
            yield from (ChangeLine([styled(title, "bold")]), *lines)


def _metric_lines(scope: str, changes: Mapping[str, Change]) -> Iterator[ChangeLine]:
    """Rates that can be paired come first, each with a second line for its interval."""
    paired = {
        name: change.paired
        for name, change in changes.items()
        if change.paired and change.paired.delta is not None
    }
    reach = reach_of(paired.values())
    for name in sorted(changes, key=lambda name: name not in paired):
        change = changes[name]
        selection, in_before = _selection(scope, name), not change.after.value
        values = map(phrases.figure_text, (change.before, change.after))
        yield ChangeLine([f"  {name}", *values, change.delta_text], selection, in_before)
        if difference := paired.get(name):
            parts: list[Text] = [
                [("    ", ""), *bar_text(difference, reach, _BAR_WIDTH)],
                difference.text,
                sentence_text(difference),
                styled(msg("scenario-seed pairs: {counts}", counts=difference.blocks_text), "dim"),
            ]
            yield ChangeLine([joined(parts, "  ")], selection, in_before)


def _selection(scope: str, name: str) -> Selection:
    def rows(assessment: Assessment) -> list[Row]:
        return assessment.scopes.by_condition.get(scope, assessment.scopes.gated).rows_behind(name)

    def among(assessment: Assessment) -> list[Row]:
        return assessment.scopes.by_condition.get(scope, assessment.scopes.gated).rows_where(bool)

    title = msg("{metric} ({scope})", metric=name, scope=shown_name(scope))
    return Selection(title, rows, among=among)


def _session_cells(change: SessionChange) -> list[Text]:
    at = change.divergence
    summary = change.summary
    if at and not change.counts:
        summary = clauses([summary, msg("differs in {fields}", fields=listed(at.fields))])
    return [
        change.label,
        styled(*_LOOKS[change.verdict]),
        msg("turn {number}", number=at.row.number) if at else "",
        styled(summary, "" if change.counts else "dim"),
    ]


def _read_turns(comparison: Comparison, at: Divergence) -> list[Turn | None]:
    """The two sides' turns. Reads the disk, and may raise `InputError`."""
    return [run.turn(row) if row else None for run, row in _sides_of(comparison, at)]


def _sides_of(comparison: Comparison, at: Divergence) -> list[tuple[Run, Row | None]]:
    return [(comparison.before.run, at.before), (comparison.after.run, at.after)]


def _side_by_side(
    comparison: Comparison, at: Divergence, turns: list[Turn | None], width: int
) -> list[Paragraph]:
    pairs = _sides_of(comparison, at)
    diffs = character_diff(*((turn and turn.speech) or "" for turn in turns))
    columns = []
    for (side, tone), (run, row), turn, pieces in zip(_SIDES, pairs, turns, diffs, strict=True):
        lines: list[Paragraph] = [
            joined([styled(side, "dim"), styled(msg("The session had ended."), "dim")], "  ")
        ]
        if row and turn:
            speaker = (f"{side}  {row.speaker or '?'}  ", "primary bold")
            lines = [
                [speaker, *styled(ending_text(run, row, turn), "bold")],
                diff_spans(pieces, tone),
            ]
            lines += [styled(card, "dim") for card in turn.cards]
            if turn.text_cut:
                lines.append(styled(TEXT_CUT, "dim"))
        columns.append(wrap_all(lines, half_of(width)))
    return [*beside(columns[0], columns[1], width=width)]


class CompareScreen(LiveScreen):
    LEGEND = (*verdicts.LEGEND, *verdicts.DIFFERENCE_LEGEND)
    AUTO_FOCUS = "#changes"
    BINDINGS = [
        BACK,
        Binding("v", "read", "Read", tooltip="Read the session side by side", id="run.read"),
        Binding("right,left", "tab", "Tab", tooltip="The other tab", id="compare.tab"),
        Binding("y", "copy", "Copy", tooltip="Copy a one-page brief", id="compare.copy"),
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
        self._title, self._banner = TitleBar(), Note(msg("Comparing…"), id="banner")
        self._tab_bar = TabBar([msg("Changes"), msg("Sessions")])
        self._changes = RowList[ChangeLine](_CHANGE_COLUMNS, lambda line: line.cells, id="changes")
        self._sessions = RowList[SessionChange](
            _SESSION_COLUMNS, _session_cells, id, empty=msg("No session differs."), id="sessions"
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
            names, status=styled(msg("a run has changed since") if moved_on else "", "warn")
        )

    def _compare(self) -> None:
        before, after = (view.assessment for view in self._views)
        assert before and after
        try:
            self.app.call_from_thread(self._show, Comparison(before, after))
        except InputError as error:
            self.app.call_from_thread(self._banner.show, [styled(error.message, "fail")])

    def _show(self, comparison: Comparison) -> None:
        self._comparison = comparison
        headline = styled(comparison.headline, "bold pass" if comparison.is_identical else "bold")
        sides = ((msg("Before"), comparison.before), (msg("After"), comparison.after))
        widest = max(width_of(name) for name, _ in sides)
        runs = (
            joined(
                [
                    fit(styled(name, "bold"), widest),
                    phrases.short_name(each.run.location),
                    verdicts.verdict_text(each),
                ]
            )
            for name, each in sides
        )
        self._banner.show([headline, *comparison.remarks, *runs])
        self._changes.empty = msg("No figure or setting changed.")
        self._changes.show(list(change_lines(comparison)))
        self._sessions.show(comparison.sessions)
        self._show_sides()

    @on(RowList.Highlighted, "#sessions")
    def _show_sides(self) -> None:
        change = self._sessions.current
        if self._comparison and change and change.divergence:
            self._sides.set_title(
                msg(
                    "{session}, turn {number}",
                    session=change.label,
                    number=change.divergence.row.number,
                )
            )
            at = (self._comparison, change.divergence)
            turns = self._turns.get(id(change), partial(_read_turns, *at))
            if isinstance(turns, InputError):
                self._sides.show([styled(turns.brief, "warn")])
            else:
                layout = partial(_side_by_side, *at, turns) if turns else ()
                self._sides.show(layout, from_top=True)
        elif change:
            self._sides.set_title(change.label)
            self._sides.show([styled(msg("The turns that both logs kept are the same."), "dim")])

    @on(RowList.Selected, "#sessions")
    def _open_session(self, message: RowList.Selected) -> None:
        change: SessionChange = message.item
        if at := change.divergence:
            self.app.post_message(routes.Turns(self._views[at.after is not None], start=at.row))
        else:
            self.app.post_message(
                routes.Turns(self._views[1], start=self._views[1].run.sessions[change.after][0])
            )

    @on(RowList.Selected, "#changes")
    def _open_turns(self, message: RowList.Selected) -> None:
        line: ChangeLine = message.item
        if line.selection:
            self.app.post_message(
                routes.Turns(self._views[0 if line.in_before else 1], line.selection)
            )

    @on(TabBar.Clicked)
    def _tab_clicked(self, message: TabBar.Clicked) -> None:
        self.action_tab(message.index)

    def action_read(self) -> None:
        """Reads the session at the Sessions tab's cursor, which starts on the most worsened."""
        if change := self._sessions.current:
            before, after = self._views
            sides = Side(before, change.before), Side(after, change.after)
            self.app.post_message(routes.SideBySide(*sides))
        elif self._comparison:
            self.notify(msg("No session differs."), timeout=2)

    @property
    def runs_in_view(self) -> Sequence[RunLocation]:
        return [view.location for view in self._views]

    def action_copy(self) -> None:
        judged = [view.assessment for view in self._views if view.assessment]
        copy_brief(self, judged, self.settings)

    def action_back(self) -> None:
        self.app.pop_screen()

    def action_tab(self, index: int | None = None) -> None:
        index = 1 - self._tab_bar.active if index is None else index
        self._tab_bar.activate(index)
        self.set_class(index == 1, "-sessions")
        self.set_focus(self._sessions if index else self._changes)
