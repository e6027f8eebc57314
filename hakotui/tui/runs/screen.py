"""The list of runs."""

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from hakotui.live.tracked_run import RunView
from hakotui.review.list_choices import ListChoices
from hakotui.runs.location import RunLocation
from hakotui.tui.runs import not_shown, table, texts
from hakotui.tui.runs.metric_columns import MetricColumns
from hakotui.tui.shell import routes
from hakotui.tui.shell.dialogs import TextScreen
from hakotui.tui.shell.list_choices import load_choices, save_choices
from hakotui.tui.shell.live_screen import MATCHER, READ, LiveScreen
from hakotui.tui.widgets import verdicts
from hakotui.tui.widgets.bars import KeyBar, Prompt, TitleBar
from hakotui.tui.widgets.phrases import short_name
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.styled_text import Text, styled
from hakotui.tui.widgets.text_view import Note

_COMPARE = "Compare with the marked run, else the baseline, else the one before"
_LOGS = Binding("L", "logs", "Show or hide dialogue logs", show=False, id="runs.dialogue_logs")
_WHY = Binding("W", "why", "Why entries are not shown", show=False, id="runs.not_shown")


class RunsScreen(LiveScreen):
    LEGEND = (
        *verdicts.LEGEND,
        ("◆", "Marked to compare with"),
        ("⚑ Δ base", "The baseline; a figure minus the baseline's"),
    )
    SPARE_KEYS = ("runs.sort", "open", "search")
    AUTO_FOCUS = "RowList"
    BINDINGS = [
        Binding("l,right", "open", "Open the run", show=False, id="runs.open"),
        READ,
        Binding("t", "turns", "Turns", tooltip="Step through the turns", id="run.turns"),
        Binding("c", "compare", "Compare", tooltip=_COMPARE, id="run.compare"),
        Binding("h", "history", "History", tooltip="Any metric over the runs", id="runs.history"),
        Binding("space", "mark", "Mark a run to compare with", show=False, id="runs.mark"),
        Binding("p", "pin", "Pin or unpin the baseline", show=False, id="runs.pin"),
        Binding("C", "columns", "Choose the metric columns", show=False, id="runs.columns"),
        MATCHER,
        Binding("o", "ort", "ORT", tooltip="Off-topic Return Test", id="runs.ort"),
        Binding("f", "find", "Find", tooltip="Search the turns of every run", id="runs.search"),
        Binding("w", "gaps", "World gaps of the listed runs", show=False, id="runs.gaps"),
        _LOGS,
        _WHY,
        Binding("slash", "filter", "Filter", tooltip="Filter the runs", id="search"),
        Binding("s", "sort", "Sort", tooltip="Sort by the next key", id="runs.sort"),
        Binding("S", "reverse", "Reverse the order", show=False, id="runs.reverse"),
        Binding("escape", "clear_filter", "Clear the filter", show=False, id="back"),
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
        self._sort, self._reversed = table.NEWEST, False
        self._choices = ListChoices()
        self._metrics = MetricColumns.of(self._choices.columns, None)
        self._marked: RunLocation | None = None
        self._shows_logs = True
        self._title = TitleBar(status_share=0.7)
        self.runs = RowList(table.columns(self._metrics), self._cells, lambda view: view.location)
        self._preview = Note(id="run-preview")
        self._prompt = Prompt("Filter by name, model, state or verdict")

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
            self._choices.columns, baseline.assessment if baseline else None
        )
        sorts = table.sorts(self._metrics)
        self._sort = self._sort if self._sort in sorts else table.NEWEST
        wanted = (v for v in self.snapshot.runs.values() if self._shows_logs or v.run.has_gates)
        views = table.listed(wanted, sorts[self._sort], self._prompt.value)
        self.runs.columns = table.columns(self._metrics)
        self.runs.empty = texts.why_empty(self.snapshot, paths)
        self.runs.show(views[::-1] if self._reversed else views, cursor=cursor)
        folders = ", ".join(path.name or str(path) for path in paths)
        self._title.show("runs" if self.host.demo else folders, status=self._status(len(views)))
        self._show_preview()

    def _baseline(self) -> RunView | None:
        pinned = self._choices.baseline(self.snapshot.runs)
        return self.snapshot.runs[pinned] if pinned else None

    def _status(self, shown: int) -> Text:
        views = self.snapshot.runs.values()
        total, read = len(views), sum(bool(view.assessment or view.error) for view in views)
        parts = [f"reading {read + 1} of {total}"] if read < total else []
        count = not_shown.counts_text(self.snapshot, shows_logs=self._shows_logs)
        parts.append(f"{shown} of {count}" if self._prompt.value.strip() else count)
        if left_out := not_shown.count(self.snapshot, shows_logs=self._shows_logs):
            parts.append(f"{left_out} not shown ({self._key_of(_WHY)})")
        if baseline := self._baseline():
            parts.append(f"⚑ {short_name(baseline.location)}")
        if unseen := table.metrics_left_out(self._metrics, self.app.size.width):
            parts.append(f"{unseen} column(s) do not fit")
        parts.append(f"by {self._sort}, reversed" if self._reversed else f"by {self._sort}")
        return styled(" · ".join(parts), "dim")

    @on(RowList.Highlighted)
    def _show_preview(self) -> None:
        view = self.runs.current
        self._preview.display = view is not None
        if view:
            self._preview.show(
                lambda width: texts.preview(view, self.snapshot, width, self._preview.size.height)
            )

    @on(RowList.Selected)
    def action_open(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.overview(view))

    def _cells(self, view: RunView) -> list[Text]:
        return table.cells(view, self._metrics, is_marked=view.location == self._marked)

    def action_read(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.reading(view))

    def action_turns(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.turns(view))

    def action_matcher(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.matcher(view))

    def action_mark(self) -> None:
        if view := self.runs.current:
            self._marked = None if self._marked == view.location else view.location
            self._show_list()

    def action_compare(self) -> None:
        if view := self.runs.current:
            marked = self.snapshot.runs.get(self._marked) if self._marked else None
            others = (each for each in (marked, self._baseline()) if each and each is not view)
            self.open_comparison(view, next(others, None))

    def action_history(self) -> None:
        view = self.runs.current
        self.app.post_message(routes.history(self._choices, view.location if view else None))

    def action_pin(self) -> None:
        if view := self.runs.current:
            self._choices.toggle_baseline(view.location, self.snapshot.runs)
            save_choices(self.app, self._choices)
            self._show_list()

    def action_columns(self) -> None:
        from hakotui.tui.shell.chooser import Chooser, metric_choices

        def keep(names: list[str] | None) -> None:
            if names is not None and tuple(names) != self._choices.columns:
                self._choices.choose_columns(names)
                save_choices(self.app, self._choices)
                self._show_list()

        chooser = Chooser("Columns", metric_choices(), self._choices.columns, several=True)
        self.app.push_screen(chooser, keep)

    def _key_of(self, binding: Binding) -> str:
        return self.host.settings.keys.get(binding.id or "", binding.key).split(",")[0]

    def action_logs(self) -> None:
        self._shows_logs = not self._shows_logs
        self._show_list()

    def action_why(self) -> None:
        logs_key = None if self._shows_logs else self._key_of(_LOGS)
        reasons = not_shown.reasons(self.snapshot, self.host.monitor.absolute_paths, logs_key)
        self.app.push_screen(TextScreen("Not shown", reasons))

    def action_find(self) -> None:
        self.app.post_message(routes.search())

    def action_gaps(self) -> None:
        is_all = len(self.runs.items) == len(self.snapshot.runs)
        self.app.post_message(
            routes.gaps(None if is_all else [v.location for v in self.runs.items])
        )

    def action_ort(self) -> None:
        if self.host.demo:  # real trials must not be shown, or made, under the demo's label
            self.notify("ORT has a demo of its own: hakotui ort --demo")
        else:
            self.app.post_message(routes.ort())

    def action_filter(self) -> None:
        self._prompt.open()

    def action_clear_filter(self) -> None:
        self._prompt.action_cancel()

    @on(Input.Changed)
    def _filter_changed(self) -> None:
        self._show_list()

    @on(Prompt.Closed)
    def _focus_list(self) -> None:
        self.set_focus(self.runs)

    def action_sort(self) -> None:
        names = list(table.sorts(self._metrics))
        self._sort = names[(names.index(self._sort) + 1) % len(names)]
        self._show_list(cursor=0)

    def action_reverse(self) -> None:
        self._reversed = not self._reversed
        self._show_list(cursor=0)
