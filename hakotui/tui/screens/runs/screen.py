"""The first screen: the list of runs, with a preview of one."""

from typing import Protocol, cast

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from hakotui.analysis.metric_table import Metrics, metrics_among, metrics_for
from hakotui.base.messages import Words, listed, msg, msg_in, plural
from hakotui.live.tracked_run import RunView
from hakotui.report.styled_text import Text, dotted, styled, width_of
from hakotui.runs.formats.location import RunLocation
from hakotui.tui import routes
from hakotui.tui.new_endings import NewEndings
from hakotui.tui.screens.base import (
    FIND,
    GAPS,
    HISTORY,
    MATCHER,
    READ,
    LiveScreen,
    load_choices,
    save_choices,
)
from hakotui.tui.screens.dialogs import Chooser, TextScreen
from hakotui.tui.screens.runs import captions, run_table
from hakotui.tui.screens.runs.columns import Layout
from hakotui.tui.screens.runs.run_table import MetricColumns
from hakotui.tui.widgets import verdicts
from hakotui.tui.widgets.bars import KeyBar, Prompt, TitleBar
from hakotui.tui.widgets.phrases import short_name
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.text_view import Note

_STATUS_SHARE = 0.7
_BESIDE_TITLE = 14  # cells of the title bar: the program's name, and the margins
_LOGS = Binding("L", "logs", "Show or hide dialogue logs", show=False, id="runs.dialogue_logs")
_WHY = Binding(
    "exclamation_mark", "why", "Why entries are not shown", show=False, id="runs.not_shown"
)


class _KnowsEndings(Protocol):
    new_endings: NewEndings


class RunsScreen(LiveScreen):
    LEGEND = (
        *verdicts.LEGEND,
        (msg_in("before a run's name", "new"), msg("It ended or failed since you last opened it")),
        ("◆", msg("Marked to compare with")),
        (msg("⚑ Δ base"), msg("The baseline; a figure minus the baseline's")),
    )
    SPARE_KEYS = ("runs.sort", "open", "search")
    AUTO_FOCUS = "RowList"
    BINDINGS = [
        Binding("right", "open", "Open the run", show=False, id="runs.open"),
        READ,
        Binding("t", "turns", "Turns", tooltip="Step through the turns", id="run.turns"),
        Binding(
            "c",
            "compare",
            "Compare",
            tooltip="Compare the marked runs; else with the baseline, or the one before",
            id="run.compare",
        ),
        HISTORY,
        Binding("space", "mark", "Mark a run to compare with", show=False, id="runs.mark"),
        Binding("B", "pin", "Pin or unpin the baseline", show=False, id="runs.pin"),
        Binding("C", "columns", "Choose the metric columns", show=False, id="runs.columns"),
        MATCHER,
        Binding("O", "ort", "ORT", show=False, tooltip="Off-topic Return Test", id="runs.ort"),
        FIND,
        GAPS,
        Binding("I", "ask", "Ask", show=False, tooltip="Have a model answer a question", id="ask"),
        _LOGS,
        _WHY,
        Binding("slash", "filter", "Filter", tooltip="Filter the runs", id="search"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next key", id="runs.sort"),
        Binding("S", "reverse", "Reverse the order", show=False, id="runs.reverse"),
        Binding("escape", "clear_filter", "Clear the filter, or the marks", show=False, id="back"),
    ]
    DEFAULT_CSS = """
    RunsScreen {
        #run-preview { height: 10; padding: 0 1; border-top: solid $foreground 25%; }
        &.-tall #run-preview { height: 16; }
    }
    """

    def __init__(self, id: str | None = None, *, is_covered: bool = False) -> None:
        """A list that starts covered by a run is built only when the user comes back to it."""
        super().__init__(id=id)
        self._is_covered = is_covered
        self._sort, self._reversed = run_table.NEWEST, False
        self._choices = self.host.choices
        self._metrics = MetricColumns.of(self._choices.columns, metrics_for(self.settings), None)
        self._marked: set[RunLocation] = set()
        self._shows_logs = True
        self._new_endings = cast(_KnowsEndings, self.app).new_endings
        self._layout = Layout((), self._metrics, 0)
        self._title = TitleBar(status_share=_STATUS_SHARE)
        self.runs = RowList[RunView]((), self._cells, lambda view: view.location)
        self._preview = Note(id="run-preview")
        self._prompt = Prompt(msg("Filter by name, model, state or verdict"))

    def compose(self) -> ComposeResult:
        if not self._is_covered:
            yield from (self._title, self.runs, self._preview, self._prompt, KeyBar())

    def on_mount(self) -> None:
        load_choices(self.app, self._choices, then=self.catch_up)

    def on_resize(self) -> None:
        self.catch_up()

    def show_snapshot(self) -> None:
        if not self._is_covered:
            self._show_list()

    async def on_screen_resume(self) -> None:  # type: ignore[override]
        if self._is_covered and self.snapshot.searched and self.is_active:
            self._is_covered = False
            await self.mount_all(self.compose())
            self.set_focus(self.runs)

    def _show_list(self, cursor: int | None = None) -> None:
        paths = self.host.monitor.paths
        baseline = self._baseline()
        self._metrics = MetricColumns.of(
            self._choices.columns, self._known_metrics(), baseline.assessment if baseline else None
        )
        orders = run_table.orders(self._metrics)
        self._sort = self._sort if self._sort in orders else run_table.NEWEST
        wanted = (v for v in self.snapshot.runs.values() if self._shows_logs or v.run.has_gates)
        views = run_table.matching_runs(wanted, orders[self._sort].key, self._prompt.value)
        self._layout = Layout(views, self._metrics, self.app.size.width, self._signs, self._layout)
        self.runs.columns = self._layout.columns
        self.runs.empty = captions.why_empty(self.snapshot, paths)
        self.runs.show(views[::-1] if self._reversed else views, cursor=cursor)
        folders = listed(path.name or str(path) for path in paths)
        title = msg("runs") if self.host.demo else folders
        room = max(
            self.app.size.width - _BESIDE_TITLE - width_of(title),
            self.app.size.width * _STATUS_SHARE,
        )
        counts = captions.run_counts(self.snapshot, shows_logs=self._shows_logs)
        statuses = [self._status(len(views), count) for count in counts]
        fitting = (each for each in statuses if width_of(each) <= room)
        self._title.show(title, status=next(fitting, statuses[-1]))
        self._show_preview()

    def _known_metrics(self) -> Metrics:
        runs = [view.run for view in self.snapshot.runs.values() if view.assessment]
        return metrics_among(runs) if runs else metrics_for(self.settings)

    def _baseline(self) -> RunView | None:
        pinned = self._choices.baseline(self.snapshot.runs)
        return self.snapshot.runs[pinned] if pinned else None

    def _status(self, shown: int, count: Words) -> Text:
        views = self.snapshot.runs.values()
        total, read = len(views), sum(bool(view.assessment or view.error) for view in views)
        parts: list[Words] = []
        if read < total:
            parts.append(msg("reading {number} of {total}", number=read + 1, total=total))
        if new := len(self._new_endings.runs):
            parts.append(msg("{count} new", count=new))
        is_filtered = bool(self._prompt.value.strip())
        parts.append(msg("{shown} of {runs}", shown=shown, runs=count) if is_filtered else count)
        if left_out := captions.count_not_shown(self.snapshot, shows_logs=self._shows_logs):
            parts.append(msg("{count} not shown ({key})", count=left_out, key=self._key_of(_WHY)))
        if marked := len(self._marked & self.snapshot.runs.keys()):
            parts.append(msg("{count} marked", count=marked))
        if baseline := self._baseline():
            parts.append(f"⚑ {short_name(baseline.location)}")
        if unseen := self._layout.metrics_left_out:
            parts.append(
                plural("{count} column does not fit", "{count} columns do not fit", unseen)
            )
        order = run_table.orders(self._metrics)[self._sort].title
        parts.append(msg("{order}, reversed", order=order) if self._reversed else order)
        return styled(dotted(parts), "dim")

    @on(RowList.Highlighted)
    def _show_preview(self) -> None:
        view = self.runs.current
        self._preview.display = view is not None
        if view:
            is_new = view.location in self._new_endings.runs
            self._preview.show(
                lambda width: captions.preview(
                    view, self.snapshot, width, self._preview.size.height, is_new=is_new
                )
            )

    @on(RowList.Selected)
    def action_open(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.Overview(view))

    def _cells(self, view: RunView) -> list[Text]:
        return self._layout.cells(view)

    def _signs(self, view: RunView) -> list[Text]:
        """What stands before the run's name."""
        signs: list[tuple[Words, bool]] = [
            (msg_in("before a run's name", "new"), view.location in self._new_endings.runs),
            ("◆", view.location in self._marked),
            ("⚑", view.assessment is not None and view.assessment is self._metrics.baseline),
        ]
        return [styled(sign, "accent bold") for sign, is_on in signs if is_on]

    def action_read(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.Reading(view))

    def action_turns(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.Turns(view))

    def action_matcher(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.Matcher(view))

    def action_mark(self) -> None:
        if view := self.runs.current:
            self._marked ^= {view.location}
            self._show_list()

    def action_compare(self) -> None:
        """Two or more marked runs are compared by themselves, wherever the cursor is."""
        marked = [view for location, view in self.snapshot.runs.items() if location in self._marked]
        if len(marked) > 1:
            self.open_comparison(*marked)
        elif view := self.runs.current:
            others = [each for each in (*marked, self._baseline()) if each and each is not view]
            self.open_comparison(view, *others[:1])

    def action_history(self) -> None:
        view = self.runs.current
        self.app.post_message(routes.History(self._choices, view.location if view else None))

    def action_pin(self) -> None:
        view = self.runs.current
        if view and view.location.is_report and view is not self._baseline():
            self.notify(msg("A report has no turns to compare."))
        elif view:
            self._choices.toggle_baseline(view.location, self.snapshot.runs)
            save_choices(self.app, self._choices)
            self._show_list()

    def action_columns(self) -> None:
        def keep(names: list[str] | None) -> None:
            if names is not None and tuple(names) != self._choices.columns:
                self._choices.choose_columns(names)
                save_choices(self.app, self._choices)
                self._show_list()

        chooser = Chooser(
            msg("Columns"),
            run_table.metric_choices(self._known_metrics()),
            self._choices.columns,
            several=True,
        )
        self.app.push_screen(chooser, keep)

    def _key_of(self, binding: Binding) -> str:
        keys = self.host.settings.keys.get(binding.id or "", binding.key)
        return self.app.get_key_display(binding.with_key(keys.split(",")[0].strip()))

    def action_logs(self) -> None:
        self._shows_logs = not self._shows_logs
        self._show_list()

    def action_why(self) -> None:
        logs_key = None if self._shows_logs else self._key_of(_LOGS)
        reasons = captions.why_not_shown(self.snapshot, self.host.monitor.absolute_paths, logs_key)
        self.app.push_screen(TextScreen(msg("Not shown"), reasons))

    def action_find(self) -> None:
        self.app.post_message(routes.Search())

    def action_ask(self) -> None:
        """Of the marked runs, or else of all."""
        marked = [location for location in self.snapshot.runs if location in self._marked]
        self.app.post_message(routes.Ask(marked or None))

    def action_gaps(self) -> None:
        is_all = len(self.runs.items) == len(self.snapshot.runs)
        self.app.post_message(
            routes.Gaps(None if is_all else [v.location for v in self.runs.items])
        )

    def action_ort(self) -> None:
        if self.host.demo:  # real trials must not be shown, or made, under the demo's label
            self.notify(msg("ORT has a demo of its own: hakotui ort --demo"))
        else:
            self.app.post_message(routes.Ort(self.settings))

    def action_filter(self) -> None:
        self._prompt.open()

    def action_clear_filter(self) -> None:
        """With no filter to clear, the marks go."""
        if self._marked and not (self._prompt.value or self._prompt.has_focus):
            self._marked.clear()
            self._show_list()
        self._prompt.action_cancel()

    @on(Input.Changed)
    def _filter_changed(self) -> None:
        self._show_list()

    @on(Prompt.Closed)
    def _focus_list(self) -> None:
        self.set_focus(self.runs)

    def action_sort(self) -> None:
        names = list(run_table.orders(self._metrics))
        self._sort = names[(names.index(self._sort) + 1) % len(names)]
        self._show_list(cursor=0)

    def action_reverse(self) -> None:
        self._reversed = not self._reversed
        self._show_list(cursor=0)
