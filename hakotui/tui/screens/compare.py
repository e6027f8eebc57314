"""What changed between two runs."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding

from hakotui.errors import InputError
from hakotui.live.tracked import RunView
from hakotui.metrics.alignment import Divergence
from hakotui.metrics.assessment import Assessment
from hakotui.metrics.comparison import GATED, Change, Comparison
from hakotui.report.turn_text import ending_text
from hakotui.review.text_diff import character_diff
from hakotui.runs.run import Row
from hakotui.tui import phrases
from hakotui.tui.conversation.detail import diff_spans
from hakotui.tui.overview.gates import finding_selection
from hakotui.tui.overview.tab import Selection
from hakotui.tui.screens.live import LiveScreen
from hakotui.tui.screens.runs import GATE_LEGEND
from hakotui.tui.styled import Paragraph, Text, fit, joined, toned, wrap
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.tab_strip import TabStrip
from hakotui.tui.widgets.text_view import Note, TextView

_CHANGE_COLUMNS = (Column("", 34), Column("A"), Column("B"), Column("change", 9, right=True))


@dataclass(frozen=True, eq=False)
class _Line:
    cells: list[Text]
    selection: Selection | None = None
    in_before: bool = False  # its turns are to be found in run A


class CompareScreen(LiveScreen):
    LEGEND = GATE_LEGEND
    AUTO_FOCUS = "#changes"
    BINDINGS = [
        Binding("escape,backspace", "back", "Back", key_display="esc", id="back"),
        Binding("l,right,h,left", "tab", "Tab", tooltip="The other tab", id="compare.tab"),
        Binding("1", "tab(0)", "Changes tab", show=False, id="tab.1"),
        Binding("2", "tab(1)", "Divergences tab", show=False, id="tab.2"),
    ]

    def __init__(self, before: RunView, after: RunView) -> None:
        super().__init__()
        self._views = before, after
        self._comparison: Comparison | None = None
        self._title, self._banner = TitleBar(), Note("Comparing…", id="banner")
        self._strip = TabStrip(["Changes", "First divergences"])
        self._changes = RowList[_Line](_CHANGE_COLUMNS, lambda line: line.cells, id="changes")
        self._divergences = RowList[Divergence](
            (Column("session", 32), Column("turn", 4, right=True), Column(" differs in")),
            lambda at: [at.row.session.label, str(at.row.number), " " + ", ".join(at.fields)],
            empty="No session diverges.",
            id="divergences",
        )
        self._sides = TextView(id="sides", classes="pane")

    def compose(self) -> ComposeResult:
        yield from (self._title, self._banner, self._strip, self._changes)
        yield from (self._divergences, self._sides, KeyBar())

    def on_mount(self) -> None:
        self.run_worker(self._compare, thread=True, exit_on_error=False)

    def show_snapshot(self) -> None:
        """A comparison is of one moment; say so once a run has moved on."""
        runs = self.monitor_app.snapshot.runs
        moved_on = any(runs.get(view.location) is not view for view in self._views)
        names = " → ".join(phrases.short_name(view.location) for view in self._views)
        self._title.show(names, status=toned("a run has changed since" * moved_on, "warn"))

    def _compare(self) -> None:
        before, after = (view.assessment for view in self._views)
        assert before and after
        try:
            self.app.call_from_thread(self._show, Comparison(before, after))
        except InputError as error:
            self.app.call_from_thread(self._banner.show, [toned(str(error), "fail")])

    def _show(self, comparison: Comparison) -> None:
        self._comparison = comparison
        headline = toned(comparison.headline, "bold pass" if comparison.is_identical else "bold")
        sides = (("A", comparison.before), ("B", comparison.after))
        verdicts = (
            joined([toned(name, "bold"), each.run.name, phrases.verdict_text(each)])
            for name, each in sides
        )
        self._banner.show([headline, *comparison.remarks, *verdicts])
        self._changes.empty = "No figure or setting changed."
        self._changes.show(list(_change_lines(comparison)))
        self._divergences.show(comparison.turns.divergences)
        self._show_sides()

    @on(RowList.Highlighted, "#divergences")
    def _show_sides(self) -> None:
        divergence = self._divergences.current
        if self._comparison and divergence:
            self._sides.show(partial(_side_by_side, self._comparison, divergence), from_top=True)

    @on(RowList.Selected)
    def _open_turns(self, message: RowList.Selected) -> None:
        item = message.item
        if isinstance(item, Divergence):
            self.monitor_app.open_turn(self._views[item.after is not None], item.row)
        elif item.selection:
            self.monitor_app.open_turns(self._views[not item.in_before], item.selection)

    @on(TabStrip.Clicked)
    def _tab_clicked(self, message: TabStrip.Clicked) -> None:
        self.action_tab(message.index)

    def action_back(self) -> None:
        self.app.pop_screen()

    def action_tab(self, index: int | None = None) -> None:
        index = 1 - self._strip.active if index is None else index
        self._strip.activate(index)
        self.set_class(index == 1, "-divergences")
        self.set_focus(self._divergences if index else self._changes)


def _change_lines(comparison: Comparison) -> Iterator[_Line]:
    sections = {
        "Gates that flipped": [
            _Line([f"  {new.title}", phrases.badge(old), phrases.badge(new), ""])
            for old, new in comparison.flipped.values()
        ],
        "Findings": [
            _Line([toned(f"  {code}", "warn"), str(a), str(b), ""], finding_selection(code), not b)
            for code, (a, b) in comparison.findings.items()
        ],
        "Settings and hashes": [
            _Line([f"  {name}", a or "–", b or "–", ""])
            for name, (a, b) in comparison.settings.items()
        ],
    }
    for scope, changes in comparison.changed_metrics().items():
        title = "Gated turns" if scope == GATED else f"Condition {scope}"
        sections[title] = [_metric_line(scope, name, change) for name, change in changes.items()]
    for title, lines in sections.items():
        yield from [_Line([toned(title, "bold")]), *lines] if lines else ()


def _metric_line(scope: str, name: str, change: Change) -> _Line:
    def rows(assessment: Assessment) -> list[Row]:
        return assessment.scopes.by_condition.get(scope, assessment.scopes.gated).rows_behind(name)

    values = map(phrases.figure_text, (change.before, change.after))
    cells: list[Text] = [f"  {name}", *values, change.delta_text]
    return _Line(cells, Selection(f"{name} ({scope})", rows), not change.after.value)


def _side_by_side(comparison: Comparison, at: Divergence, width: int) -> list[Paragraph]:
    half = (width - 3) // 2
    pairs = ((comparison.before.run, at.before), (comparison.after.run, at.after))
    try:
        turns = [run.turn(row) if row else None for run, row in pairs]
    except InputError as error:
        return [toned(error.brief, "warn")]
    diffs = character_diff(*((turn and turn.speech) or "" for turn in turns))
    columns = []
    for name, (run, row), turn, pieces in zip("AB", pairs, turns, diffs, strict=True):
        lines: list[Paragraph] = [toned(f"{name}  The session had ended.", "dim")]
        if row and turn:
            lines = [
                [
                    (f"{name}  {row.speaker or '?'}  ", "primary bold"),
                    (ending_text(run, row, turn), "bold"),
                ],
                diff_spans(pieces, "fail" if name == "A" else "pass"),
                *(toned(card, "dim") for card in turn.cards),
                toned("(text cut short by the log)" * turn.text_cut, "dim"),
            ]
        columns.append([line for paragraph in lines for line in wrap(paragraph, half)])
    return [
        [*fit(left, half), (" │ ", "dim"), *fit(right, half)]
        for left, right in zip_longest(*columns, fillvalue=[])
    ]
