"""The list of runs."""

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding
from textual.widgets import Input

from hakotui.live.tracked_run import RunView
from hakotui.runs.location import RunLocation
from hakotui.tui.runs import table, texts
from hakotui.tui.shell import routes
from hakotui.tui.shell.live_screen import MATCHER, LiveScreen
from hakotui.tui.widgets import verdicts
from hakotui.tui.widgets.bars import KeyBar, Prompt, TitleBar
from hakotui.tui.widgets.row_list import RowList
from hakotui.tui.widgets.styled_text import Text, styled
from hakotui.tui.widgets.text_view import Note

_COMPARE = "Compare with the marked run, or the one before"


class RunsScreen(LiveScreen):
    LEGEND = verdicts.LEGEND
    AUTO_FOCUS = "RowList"
    BINDINGS = [
        Binding("l,right", "open", "Open the run", show=False, id="runs.open"),
        Binding("t", "turns", "Turns", tooltip="Step through the turns", id="run.turns"),
        Binding("c", "compare", "Compare", tooltip=_COMPARE, id="run.compare"),
        Binding("space", "mark", "Mark a run to compare with", show=False, id="runs.mark"),
        MATCHER,
        Binding("o", "ort", "ORT", tooltip="Off-topic Return Test", id="runs.ort"),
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
        self._sort, self._reversed = "newest", False
        self._marked: RunLocation | None = None
        self._title = TitleBar()
        self.runs = RowList(table.COLUMNS, self._cells, lambda view: view.location)
        self._preview = Note(id="run-preview")
        self._prompt = Prompt("Filter by name, model, state or verdict")

    def compose(self) -> ComposeResult:
        if not self._is_covered:
            yield from (self._title, self.runs, self._preview, self._prompt, KeyBar())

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
        views = table.listed(self.snapshot.runs.values(), self._sort, self._prompt.value)
        self.runs.empty = texts.why_empty(self.snapshot, paths)
        self.runs.show(views[::-1] if self._reversed else views, cursor=cursor)
        folders = ", ".join(path.name or str(path) for path in paths)
        self._title.show("runs" if self.host.demo else folders, status=self._status(len(views)))
        self._show_preview()

    def _status(self, shown: int) -> Text:
        views = self.snapshot.runs.values()
        total, read = len(views), sum(bool(view.assessment or view.error) for view in views)
        parts = [f"reading {read + 1} of {total}"] if read < total else []
        count = "1 run" if total == 1 else f"{total} runs"
        parts.append(f"{shown} of {count}" if self._prompt.value.strip() else count)
        parts.append(f"by {self._sort}, reversed" if self._reversed else f"by {self._sort}")
        return styled(" · ".join(parts), "dim")

    @on(RowList.Highlighted)
    def _show_preview(self) -> None:
        view = self.runs.current
        self._preview.display = view is not None
        if view:
            self._preview.show(texts.preview(view, self.snapshot))

    @on(RowList.Selected)
    def action_open(self) -> None:
        if view := self.runs.current:
            self.app.post_message(routes.overview(view))

    def _cells(self, view: RunView) -> list[Text]:
        return table.cells(view, is_marked=view.location == self._marked)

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
            marked = self.snapshot.runs.get(self._marked or view.location)
            self.open_comparison(view, None if marked is view else marked)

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
        names = list(table.SORTS)
        self._sort = names[(names.index(self._sort) + 1) % len(names)]
        self._show_list(cursor=0)

    def action_reverse(self) -> None:
        self._reversed = not self._reversed
        self._show_list(cursor=0)
