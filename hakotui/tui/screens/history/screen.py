"""Any metric over the runs: a plot, and under it a row for each run."""

from dataclasses import replace
from typing import Any

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from hakotui.analysis.history import FEWEST_BLOCKS, Entry, History, Mark
from hakotui.analysis.history_groups import GROUPINGS
from hakotui.analysis.list_choices import ListChoices
from hakotui.base.messages import msg
from hakotui.report.styled_text import fit, styled
from hakotui.runs.formats.location import RunLocation
from hakotui.tui import routes
from hakotui.tui.screens.base import BACK, LiveScreen, save_choices
from hakotui.tui.screens.dialogs import Choice, Chooser
from hakotui.tui.screens.history.chart import HistoryPlot
from hakotui.tui.screens.history.series import (
    ChangeItem,
    Item,
    PoolItem,
    Request,
    RunItem,
    Series,
)
from hakotui.tui.screens.runs.run_table import metric_choices
from hakotui.tui.widgets.bars import KeyBar, TitleBar
from hakotui.tui.widgets.loader import Loader
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.text_view import Note, TextView

_BINDINGS: list[BindingType] = [
    Binding("M", "choose_metric", "Metric", tooltip="Choose the metric", id="history.metric"),
    Binding(
        "right_square_bracket",
        "step_metric(1)",
        "Next metric",
        show=False,
        id="history.next_metric",
    ),
    Binding(
        "left_square_bracket",
        "step_metric(-1)",
        "Previous metric",
        show=False,
        id="history.previous_metric",
    ),
    Binding(
        "n",
        "go_to_change(1)",
        "Change",
        tooltip="Next change, in any rate",
        id="history.next_change",
    ),
    Binding("N", "go_to_change(-1)", "Previous change", show=False, id="history.previous_change"),
    Binding("right", "step(1)", "Next point", show=False, id="history.next_point"),
    Binding("left", "step(-1)", "Previous point", show=False, id="history.previous_point"),
    Binding(
        "b",
        "group",
        "Group",
        tooltip="Group by model, scenario, GM version or not",
        id="history.group",
    ),
    Binding(
        "x", "hide", "Hide", tooltip="Hide simulated, tiny or repeated runs", id="history.hide"
    ),
    Binding(
        "c",
        "compare",
        "Compare",
        tooltip="Compare with the run that it is set against",
        id="history.compare",
    ),
    Binding("L", "logs", "Dialogue logs, or runs", show=False, id="runs.dialogue_logs"),
    Binding("B", "pin", "Baseline", tooltip="Pin or unpin the baseline", id="runs.pin"),
    BACK,
]
_LEGEND = (
    ("● │", msg("A run and its 95% interval; a gap has no value")),
    (
        "◇ ○ =",
        msg("A simulated run; a tiny one (under 5 scenario-seed pairs); a repeated one"),
    ),
    ("↑", msg("A simulated or tiny run far above the scale")),
    ("▲ ▼", msg("It really rose or fell, against the latest earlier run that is like it")),
    ("M G S", msg("The model, the GM version or a scenario's hash is new")),
    ("╌ ·· ⚑", msg("The gate's target; the baseline's value; the baseline")),
)
_SHORT_LEGEND = msg(
    "│ 95%  ◇ simulated  ○ tiny  = repeat  ▲▼ change  M G S new model, GM, scenario"
)
_HIDEABLE = (
    Choice(Mark.SIMULATED, msg("Simulated"), msg("No LLM wrote the replies")),
    Choice(
        Mark.TINY,
        msg("Tiny"),
        msg("Fewer than {fewest} scenario-seed pairs", fewest=FEWEST_BLOCKS),
    ),
    Choice(Mark.REPEATED, msg("Repeated"), msg("Every session repeats an earlier run")),
)


class HistoryScreen(LiveScreen):
    LEGEND = _LEGEND
    BINDINGS = _BINDINGS
    SPARE_KEYS = ("runs.pin", "open", "history.hide", "history.compare")
    AUTO_FOCUS = "RowList"
    DEFAULT_CSS = """
    HistoryScreen {
        Note { padding: 0 1; height: 1; }
        HistoryPlot { height: 11; max-height: 50%; }
        RowList { height: 1fr; }
        #details { height: 4; padding: 0 1; background: $surface; }
        &.-tall HistoryPlot { height: 46%; }
        &.-tall #details { height: 5; border-top: solid $foreground 25%; background: $background; }
    }
    """

    def __init__(self, choices: ListChoices, start: RunLocation | None = None) -> None:
        super().__init__()
        self._choices, self._request = choices, Request(of_logs=bool(start and not start.has_gates))
        self._series: Series | None = None
        self._wanted_key: object = start  # the row to go to when the next series is ready
        self._loader: Loader[Series] = Loader(self, self.catch_up, keep=1)
        self._title, self._headline, self._plot = TitleBar(msg("History")), Note(), HistoryPlot()
        self._details = TextView(id="details")
        self.rows: RowList[Item] = RowList(
            (), lambda item: item.cells(), lambda item: item.key, empty=msg("Reading the runs…")
        )

    def compose(self) -> ComposeResult:
        yield from (self._title, self._headline, self._plot)
        yield Note(styled(_SHORT_LEGEND, "dim"))
        yield from (self.rows, self._details, KeyBar())

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "history"  # it is open already

    def show_snapshot(self) -> None:
        views = [
            view
            for location, view in self.snapshot.runs.items()
            if location.has_gates != self._request.of_logs and not location.is_report
        ]
        judged = [view.assessment for view in views if view.assessment]
        request = replace(self._request, baseline=self._choices.baseline(self.snapshot.runs))
        earlier, thresholds = (
            self._series.history if self._series else None,
            self.settings.thresholds,
        )
        series = self._loader.get(
            "series",
            lambda: Series(History(judged, earlier), request, thresholds),
            (request, judged),
        )
        unread = sum(not (view.assessment or view.error) for view in views)
        if isinstance(series, Series):
            if series is not self._series and series.request == request:
                self._show(series, is_complete=not unread)
            self._title.show(*series.trail, status=series.status(unread))

    def _show(self, series: Series, *, is_complete: bool) -> None:
        self._series = series
        if is_complete and series.points:  # until then, a later run may bring a better choice
            self._request = replace(self._request, metric=series.metric.name)
        self._headline.show(lambda width: [fit(series.headline, width)])
        self.rows.columns = series.columns
        self.rows.empty = (
            msg("Every run is hidden; x shows them.")
            if series.history.points
            else msg("No runs yet.")
        )
        keys, current = [item.key for item in series.items], self.rows.current
        wanted = self._wanted_key or (current.key if current else None)
        if isinstance(wanted, RunLocation):  # the first of a log's conditions
            own = (each.entry.key for each in series.points if each.entry.key[0] == wanted)
            wanted = next(own, None)
        if isinstance(current, ChangeItem) and wanted not in keys:
            wanted = current.step.after.key
        was_on_newest = isinstance(current, RunItem) and current is self.rows.items[-1]
        if wanted not in keys or (was_on_newest and not self._wanted_key):
            self.rows.show(series.items, cursor=0 if series.shows_groups else -1)
        else:
            self.rows.show(series.items, cursor=keys.index(wanted))
        self._wanted_key = None
        self._show_current()

    @on(RowList.Highlighted)
    def _show_current(self) -> None:
        item = self.rows.current
        self._details.show(item.details() if item else (), from_top=True)
        if self._series:
            self._plot.show(self._series.chart, item.position if item else 0)

    def _ask(self, **changes: Any) -> None:
        self._request = replace(self._request, **changes)
        self.catch_up()

    @on(RowList.Selected)
    def _open(self) -> None:
        match self.rows.current:
            case PoolItem(pool=pool):
                self._ask(group=pool.name)
            case ChangeItem():
                self.action_compare()
            case RunItem(point=point) if view := self.snapshot.runs.get(point.entry.run.location):
                self.app.post_message(routes.Overview(view))

    def action_compare(self) -> None:
        match self.rows.current:
            case ChangeItem(step=step):
                self._compare(step.before, step.after)
            case RunItem(point=point) if point.step:
                self._compare(point.step.before, point.entry)
            case RunItem():
                self.notify(msg("No earlier run is like this one. The list compares any two."))

    def _compare(self, before: Entry, after: Entry) -> None:
        old, new = (self.snapshot.runs.get(each.run.location) for each in (before, after))
        if old and new:
            self.open_comparison(new, old)

    @on(HistoryPlot.Clicked)
    def _clicked(self, event: HistoryPlot.Clicked) -> None:
        self._go_to_dot(event.index)

    def action_step(self, dots: int) -> None:
        if item := self.rows.current:
            self._go_to_dot(item.position + dots)

    def _go_to_dot(self, position: int) -> None:
        if rows := [at for at, item in enumerate(self.rows.items) if item.position == position]:
            self.rows.action_move(rows[-1] - self.rows.cursor)  # a run comes after its change

    def action_go_to_change(self, direction: int) -> None:
        series = self._series
        found = series.change_after(self.rows.current, direction) if series else None
        if found is None:
            self.notify(msg("No rate changed between comparable runs."))
            return
        self._wanted_key = found.key
        grouping = self._request.grouping if self._request.group else None
        self._ask(metric=found.difference.metric, grouping=grouping)
        if series and series.request.metric == found.difference.metric and not series.shows_groups:
            self._show(series, is_complete=True)

    def action_choose_metric(self) -> None:
        def keep(names: list[str] | None) -> None:
            if names:
                self._ask(metric=names[0])

        if series := self._series:
            choices = metric_choices(series.metrics)
            self.app.push_screen(Chooser(msg("Metric"), choices, [series.metric.name]), keep)

    def action_step_metric(self, step: int) -> None:
        if series := self._series:
            names = list(series.metrics)
            current = self._request.metric if self._request.metric in names else series.metric.name
            self._ask(metric=names[(names.index(current) + step) % len(names)])

    def action_group(self) -> None:
        order = [None, *GROUPINGS]
        following = order[(order.index(self._request.grouping) + 1) % len(order)]
        self._ask(grouping=following, group=None)

    def action_hide(self) -> None:
        def keep(names: list[str] | None) -> None:
            self._ask(hidden=frozenset(map(Mark, names or ())))

        self.app.push_screen(
            Chooser(msg("Hide"), _HIDEABLE, self._request.hidden, several=True), keep
        )

    def action_logs(self) -> None:
        self._ask(of_logs=not self._request.of_logs, metric=None, group=None)

    def action_pin(self) -> None:
        if isinstance(item := self.rows.current, RunItem):
            self._choices.toggle_baseline(item.point.entry.run.location, self.snapshot.runs)
            save_choices(self.app, self._choices)
            self.catch_up()

    def action_back(self) -> None:
        if self._request.group is None:
            self.app.pop_screen()
        else:
            self._wanted_key = self._request.group
            self._ask(group=None)
