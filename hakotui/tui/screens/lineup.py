"""Several runs or dialogue logs side by side: one table, and the differences in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding

from hakotui.analysis.assessment import Assessment
from hakotui.analysis.difference import Difference
from hakotui.analysis.judge_scores import score_called
from hakotui.analysis.lineup import Lineup, Member, Pairing
from hakotui.base.errors import InputError
from hakotui.base.messages import Words, msg, plural
from hakotui.live.tracked_run import RunView
from hakotui.report import lineup as words
from hakotui.report.plain import as_pane
from hakotui.report.styled_text import Text, styled
from hakotui.runs.formats.location import RunLocation
from hakotui.runs.run import Row
from hakotui.tui import routes
from hakotui.tui.screens.base import BACK, LiveScreen
from hakotui.tui.selection import Selection, Side
from hakotui.tui.widgets.bars import KeyBar, TabBar, TitleBar
from hakotui.tui.widgets.briefs import copy_brief
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import Column, RowList
from hakotui.tui.widgets.text_view import Note, TextView

_MOST_ABOVE = 3  # answers; more would push the table out of view
_COLUMNS = (
    Column("", 24, until=110),
    Column("", 30, needs=110),
    Column(msg("before"), 7, right=True, needs=100),
    Column(msg("after"), 7, right=True, needs=100),
    Column(msg("difference (95%)"), 25),
    Column("", widest=40),
    Column(msg("to tell"), 7, right=True, needs=110),
)


@dataclass(frozen=True, eq=False)
class Line:
    """A row of the Differences tab: a pairing's heading, or one of its differences."""

    pairing: Pairing
    cells: list[Text]
    answer: Words
    difference: Difference | None = None


def _lines(lineup: Lineup) -> Iterator[Line]:
    for pairing in lineup.pairings:
        yield Line(pairing, [styled(pairing.title, "bold")], words.answer(lineup, pairing))
        sides = pairing.before.variant, pairing.after.variant
        for each in lineup.differences_shown(pairing):
            cells: list[Text] = [
                *[f"  {each.title}"] * 2,
                *(side.figure(each.metric).text for side in sides),
                each.text,
                styled(each.sentence, "accent bold" if each.significant else "dim"),
                words.to_tell_cell(pairing.to_tell(each)),
            ]
            yield Line(pairing, cells, words.difference_answer(pairing, each), each)


def _selection(member: Member, difference: Difference) -> Selection:
    name, condition = difference.metric, member.variant.name

    def rows(now: Assessment) -> list[Row]:
        scope, score = now.scopes.by_condition.get(condition), score_called(name)
        if scope is None:
            return []
        return score.rows(scope) if score else scope.rows_behind(name)

    def among(now: Assessment) -> list[Row]:
        scope = now.scopes.by_condition.get(condition)
        return scope.rows_where(bool) if scope else []

    title = msg("{metric} ({scope})", metric=difference.title, scope=member.label)
    return Selection(title, rows, among=among)


class LineupScreen(LiveScreen):
    LEGEND = (
        (msg("to tell"), msg("The conversations a side that would tell a difference of that size")),
    )
    AUTO_FOCUS = "#table"
    BINDINGS = [
        BACK,
        Binding("right,left", "tab", "Tab", tooltip="The other tab", id="compare.tab"),
        Binding("v", "read", "Read", tooltip="Read the two side by side", id="run.read"),
        Binding("c", "compare", "Compare", tooltip="The two runs turn by turn", id="run.compare"),
        Binding("y", "copy", "Copy", tooltip="Copy a one-page brief", id="compare.copy"),
        Binding("1", "tab(0)", "Table tab", show=False, id="tab.1"),
        Binding("2", "tab(1)", "Differences tab", show=False, id="tab.2"),
    ]
    DEFAULT_CSS = """
    LineupScreen {
        #table { height: 1fr; padding: 0 1; }
        #answer { height: 4; padding: 0 1; background: $surface; }
        #differences, #answer, &.-differences #table { display: none; }
        &.-differences #differences, &.-differences #answer { display: block; }
    }
    """

    def __init__(self, views: Sequence[RunView]) -> None:
        super().__init__()
        self._views = {view.assessment: view for view in views if view.assessment}
        self._loader = Loader[tuple[Lineup, list[Line]]](self, self.catch_up, keep=1)
        self._is_shown = False
        self._title, self._tab_bar = TitleBar(), TabBar([msg("Table"), msg("Differences")])
        self._table, self._answer = TextView(msg("Comparing…"), id="table"), Note(id="answer")
        self._differences = RowList[Line](
            _COLUMNS, lambda line: line.cells, empty=msg("Nothing to compare."), id="differences"
        )

    def compose(self) -> ComposeResult:
        yield from (self._title, self._tab_bar, self._table)
        yield from (self._differences, self._answer, KeyBar())

    def show_snapshot(self) -> None:
        """A comparison is of one moment; say so once a run has moved on."""
        runs = self.snapshot.runs
        moved_on = any(runs.get(view.location) is not view for view in self._views.values())
        self._title.show(
            plural("{count} run compared", "{count} runs compared", len(self._views)),
            status=styled(msg("a run has changed since") if moved_on else "", "warn"),
        )
        compared = self._loader.get("lineup", self._compare)
        if isinstance(compared, InputError):
            self._table.show([styled(compared.message, "fail")])
        elif compared and not self._is_shown:
            self._show(*compared)

    def _compare(self) -> tuple[Lineup, list[Line]]:
        lineup = Lineup(list(self._views))
        list(words.table_document(lineup))  # works out the figures here, off the screen's thread
        return lineup, list(_lines(lineup))

    def _show(self, lineup: Lineup, lines: list[Line]) -> None:
        self._is_shown = True
        headings = [line for line in lines if line.difference is None]
        answers: list[Text] = []
        for line in headings:
            answers += [line.cells[0], line.answer, *words.other_changes(line.pairing), ""]

        def laid_out(width: int) -> list[Text]:
            table = as_pane(words.table_document(lineup, width), width)
            return [*answers, *table] if len(headings) <= _MOST_ABOVE else [*table, "", *answers]

        self._table.show(laid_out)
        self._differences.show(lines)
        self._show_answer()

    @on(RowList.Highlighted)
    def _show_answer(self) -> None:
        line = self._differences.current
        self._answer.show([line.answer] if line else [])

    @on(RowList.Selected)
    def _open_turns(self) -> None:
        """Those behind the later side's figure; if it has none, the earlier side's."""
        line = self._differences.current
        if line is None or line.difference is None:
            self.action_read()
            return
        before, after = line.pairing.before, line.pairing.after
        member = after if after.variant.figure(line.difference.metric).value else before
        selection = _selection(member, line.difference)
        self.app.post_message(routes.Turns(self._views[member.assessment], selection))

    def action_read(self) -> None:
        if line := self._differences.current:
            members = line.pairing.before, line.pairing.after
            old, new = (member.variant.arm.blocks for member in members)
            if block := next((each for each in old if each in new), None):
                left, right = (
                    Side(self._views[member.assessment], blocks[block][0].session)
                    for member, blocks in zip(members, (old, new), strict=True)
                )
                self.app.post_message(routes.SideBySide(left, right))
            else:
                self.notify(msg("The two have no scenario and seed in common."), timeout=2)

    def action_compare(self) -> None:
        if line := self._differences.current:
            before, after = line.pairing.before.assessment, line.pairing.after.assessment
            self.app.post_message(routes.Compare(self._views[before], self._views[after]))

    @on(TabBar.Clicked)
    def _tab_clicked(self, message: TabBar.Clicked) -> None:
        self.action_tab(message.index)

    def action_tab(self, index: int | None = None) -> None:
        index = 1 - self._tab_bar.active if index is None else index
        self._tab_bar.activate(index)
        self.set_class(index == 1, "-differences")
        self.set_focus(self._differences if index else self._table)

    @property
    def runs_in_view(self) -> Sequence[RunLocation]:
        return [view.location for view in self._views.values()]

    def action_copy(self) -> None:
        copy_brief(self, list(self._views), self.settings)

    def action_back(self) -> None:
        self.app.pop_screen()
